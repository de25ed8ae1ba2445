"""What has changed since a lock was made that its clients would not understand."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from tightwire._declare.errors import DecodeError, Error
from tightwire._declare.format import Format
from tightwire._inspect.lock import Json, layout_at, versions_of
from tightwire._wire.events import show_id

# A path, and what has happened there.
_Found = Iterator[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Change:
    """A change at `path` that breaks the clients of these `versions`."""

    __module__ = "tightwire.inspect"

    path: str
    description: str
    versions: tuple[int, ...]


def check(target: object, locked: Json, *, format: Format | None = None) -> list[Change]:
    """Each change since `locked = lock(target)` that would break a client of a recorded version.

    New names and new versions break none. Raises `SchemaError` for a bad target, and `DecodeError`
    if `locked` is not a result of `lock`.

        assert check(to_server, json.loads(Path("wire.json").read_text())) == []
    """
    declared = versions_of(target, format)
    found: dict[tuple[str, str], list[int]] = {}
    try:
        recorded = {int(version): each for version, each in locked["versions"].items()}
        oldest, newest = min(recorded), max(recorded)
        # A version between two that are recorded was the same as the one before it.
        for version in sorted({*recorded, *(x for x in declared if oldest < x < newest)}):
            old = recorded[max(each for each in recorded if each <= version)]
            new = layout_at(target, format, version)
            gone = [("", "it no longer exists in this version")]
            for change in dict.fromkeys(_Comparison(old, new, newest + 1).all() if new else gone):
                found.setdefault(change, []).append(version)
    except (LookupError, TypeError, AttributeError, RecursionError, ValueError) as error:
        if isinstance(error, Error):
            raise
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DecodeError(f"the lock is damaged: {cause}") from None
    return [Change(path, words, tuple(versions)) for (path, words), versions in found.items()]


class _Comparison:
    def __init__(self, old: Json, new: Json, next_version: int) -> None:
        self._old, self._new, self._next = old, new, next_version
        self._seen: set[tuple[int, int]] = set()

    def all(self) -> _Found:
        old, new = self._old, self._new
        if ("events" in old) != ("events" in new):
            yield "", "it was a protocol" if "events" in old else "it was not a protocol"
            return
        yield from _bit_order("", old, new)
        if "root" in old:
            yield from self._nodes("", old["root"], new["root"])
            return
        yield from self._nodes("ids", old["ids"], new["ids"])
        absent = {"says": "absent", "wire": "absent"}
        yield from self._nodes("size", old["size"] or absent, new["size"] or absent)
        yield from self._by_id("", "event", old["events"], new["events"])

    def _nodes(self, path: str, old: Json, new: Json) -> _Found:
        if old.get("checks") != new.get("checks"):
            before, now = (each.get("checks", "none") for each in (old, new))
            yield path, f"its further limits were {before} and are {now}"
        if "type" in old and "type" in new:
            pair = id(self._old["types"][old["type"]]), id(self._new["types"][new["type"]])
            if pair in self._seen:
                return
            self._seen.add(pair)
            if "fields" in self._new["types"][new["type"]]:
                path = new["type"].partition("#")[0]  # where the fix is to be made
        old = self._old["types"][old["type"]] if "type" in old else old
        new = self._new["types"][new["type"]] if "type" in new else new
        if _kind(old) != _kind(new):
            yield path, _was_and_is(old, new)
            return
        if "fields" in old:
            yield from self._fields(path, old["fields"], new["fields"])
            return
        inside = list(_members(path, old.get("members", {}), new.get("members", {}), old, new))
        inside += self._by_id(path, "member", old.get("variants", []), new.get("variants", []))
        if old["wire"] != new["wire"] and not any(where == path for where, _ in inside):
            yield path, _was_and_is(old, new)
        yield from inside
        labels = {"sequence": ["[]"], "mapping": ["[key]", "[]"]}.get(_kind(old), [""])
        for label, before, now in zip(labels, old.get("of", []), new.get("of", []), strict=False):
            yield from self._nodes(path + label, before, now)

    def _fields(self, path: str, old: list[Json], new: list[Json]) -> _Found:
        before, now = ({each["name"]: each for each in fields} for fields in (old, new))
        kept = [name for name in before if name in now]
        if kept != (order := [name for name in now if name in before]):
            yield path, f"the order of its fields was {', '.join(kept)} and is {', '.join(order)}"
        pairs: list[tuple[Json | None, Json | None]] = [(before[x], now[x]) for x in kept]
        # Between the same two fields, one that has gone and one that has come are a new name.
        for gone, come in zip(_gaps(old, set(kept)), _gaps(new, set(kept)), strict=True):
            pairs += zip_longest(gone, come)
        for was, field in pairs:
            name = (field or was or {})["name"]
            where = f"{path}[{name}]" if name.isdigit() else f"{path}.{name}"
            if was and field:
                yield from self._nodes(where, was, field)
            elif was:
                yield where, "the field is gone, but they still send and expect it"
            elif name.isdigit():
                yield where, "the item is new"
            else:
                fix = f"mark it tw.Since({self._next}) and give it a default"
                yield where, f"the field is new to them: {fix}"

    def _by_id(self, path: str, noun: str, old: list[Json], new: list[Json]) -> _Found:
        before, now = ({tuple(each["id"]): each for each in items} for items in (old, new))
        left = {
            each["name"]: id for id, each in before.items() if _name_at(now, id) != each["name"]
        }
        come = {
            each["name"]: id for id, each in now.items() if _name_at(before, id) != each["name"]
        }

        def about(name: str, words: str) -> tuple[str, str]:
            return (path, f"its member {name}: {words}") if noun == "member" else (name, words)

        for name in [name for name in left if name in come]:
            yield about(name, f"its id was {show_id(left[name])} and is {show_id(come[name])}")
            yield from self._nodes(name, before.pop(left[name]), now.pop(come[name]))
        for id in sorted(before.keys() | now.keys()):
            if id not in now:
                yield about(before[id]["name"], f"the {noun} with id {show_id(id)} is gone")
            elif id not in before:
                fix = f"declare it with since={self._next}"
                yield about(now[id]["name"], f"the {noun} is new to them: {fix}")
            else:
                if self._old["bit_order"] == self._new["bit_order"]:
                    yield from _bit_order(now[id]["name"], before[id], now[id])
                yield from self._nodes(now[id]["name"], before[id], now[id])


def _name_at(items: dict[tuple[int, ...], Json], id: tuple[int, ...]) -> str | None:
    return items[id]["name"] if id in items else None


def _gaps(fields: list[Json], kept: set[str]) -> list[list[Json]]:
    gaps: list[list[Json]] = [[]]
    for field in fields:
        if field["name"] in kept:
            gaps.append([])
        else:
            gaps[-1].append(field)
    return gaps


def _kind(node: Json) -> str:
    return str(node["wire"].split()[0])


def _was_and_is(old: Json, new: Json) -> str:
    if old["says"] != new["says"]:
        return f"it was {old['says']} and is {new['says']}"
    if _kind(old) == _kind(new) == "closed":
        return f"it is still {new['says']}, but the values in it have changed"
    return f"it is still {new['says']}, but is written or checked in another way"


def _bit_order(path: str, old: Json, new: Json) -> _Found:
    if old.get("bit_order") != new.get("bit_order"):
        yield path, f"the bit order was {old['bit_order']} and is {new['bit_order']}"


def _members(path: str, before: Json, now: Json, old: Json, new: Json) -> _Found:
    """A member that keeps its number may change its name."""
    numbers_before, numbers_now = set(before.values()), set(now.values())
    for name, number in before.items():
        if now.get(name, number) != number:
            yield path, f"{name} was sent as {number} and is sent as {now[name]}"
        elif number not in numbers_now and old["wire"] != new["wire"]:
            yield path, f"{name} is gone, but they may still send it"
    for name, number in now.items():
        if name not in before and number not in numbers_before and old["wire"] != new["wire"]:
            yield path, f"{name} is new to them"
