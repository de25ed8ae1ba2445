"""`tightwire check`: fails when a change to the declarations would break existing clients."""

import argparse
import dataclasses
import json
from contextlib import nullcontext
from pathlib import Path

from tightwire._cli import lock_file, targets
from tightwire._cli.command import BAD_DATA, Command, UsageError, until_reader_leaves
from tightwire._events.protocol import Protocol
from tightwire._inspect.changes import Change, check
from tightwire._inspect.lock import Json, lock
from tightwire._inspect.printing import printable


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    targets.add_target(parser, version=False)
    parser.add_argument(
        "--lock",
        metavar="FILE",
        type=Path,
        required=True,
        help="the recorded layouts; one file can hold several targets",
    )
    parser.add_argument(
        "--update", action="store_true", help="record every version as it is declared now"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _run(arguments: argparse.Namespace) -> int:
    target = targets.load_chosen(arguments)
    name, path = arguments.target.rpartition(":")[2], arguments.lock
    format = target.options["format"]
    current = lock(target.declared, format=format)
    is_tied = isinstance(target.declared, Protocol) and target.declared.version is not None
    with lock_file.updating(path) if arguments.update else nullcontext():
        recorded = lock_file.read(path) if path.exists() else {}
        if name not in recorded and not arguments.update:
            state = f"has no record of {name}" if path.exists() else "does not exist"
            raise UsageError(f"{path} {state}: run the same command with --update")
        # At a release the targets are updated one by one, so the others may then be ahead.
        ahead = None if arguments.update or is_tied else _catch_up(recorded, name)
        changes = check(target.declared, recorded[name], format=format) if name in recorded else []
        if arguments.update:
            recorded[name] = current
            lock_file.write(path, recorded)
    versions = sorted(map(int, recorded[name]["versions"]))
    unrecorded = [each for each in map(int, current["versions"]) if each > versions[-1]]
    with until_reader_leaves():
        if arguments.json:
            report = {"versions": versions, "unrecorded_versions": unrecorded}
            print(json.dumps(report | {"changes": list(map(dataclasses.asdict, changes))}))
        else:
            for line in _report(arguments, name, changes, versions, unrecorded, ahead):
                print(printable(line))
    return BAD_DATA if changes and not arguments.update else 0


def _catch_up(recorded: Json, name: str) -> str | None:
    """Carries a record on to the file's newest version, and names the target that has it.

    Both directions share their version numbers: a release that changed one also released the other.
    """
    ahead = max(recorded, key=lambda each: lock_file.newest(recorded[each]))
    own, released = (lock_file.newest(recorded[each]) for each in (name, ahead))
    if own == released:
        return None
    layouts = {int(version): each for version, each in recorded[name]["versions"].items()}
    recorded[name]["versions"][str(released)] = layouts[own]
    return ahead


def _report(
    arguments: argparse.Namespace,
    name: str,
    changes: list[Change],
    versions: list[int],
    unrecorded: list[int],
    ahead: str | None,
) -> list[str]:
    lines = []
    for broken in dict.fromkeys(each.versions for each in changes):
        lines.append(f"Clients of {_listed(list(broken))} would break:")
        lines += [
            f"  {each.path or name}: {each.description}"
            for each in changes
            if each.versions == broken
        ]
    if arguments.update:
        lines.append(f"Recorded {_listed(versions)} of {name} in {arguments.lock}.")
    elif changes:
        if ahead:
            lines.append(f"Version {versions[-1]} counts as released, since {ahead} records it.")
        lines.append("If no such client is left, accept this with --update.")
    else:
        lines.append(f"{name} still suits clients of {_listed(versions)}.")
    if unrecorded:
        lines.append(f"Record {_listed(unrecorded)} with --update before it is released.")
    return lines


def _listed(versions: list[int]) -> str:
    *others, last = versions
    return f"versions {', '.join(map(str, others))} and {last}" if others else f"version {last}"


COMMAND = Command(
    "check",
    "Fail if the declarations have changed in a way that would break an existing client.",
    "tightwire check game.py:to_server --lock wire.lock",
    _add_arguments,
    _run,
)
