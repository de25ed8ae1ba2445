import errno
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tightwire as tw
from tightwire import _cli

SAMPLES = Path(__file__).parents[1] / "inspect"
TARGET = f"{SAMPLES / 'game.py'}:to_server"
MOVE = "01 49960c06181901"
EVIL = "\x1b[2J\x9b1m[red]<b>:smile:\u202e\r\n"


def say(run, text):
    event = {"Say": {"text": text, "marks": {text: None}, "weapon": {"Bow": {"arrows": 3}}}}
    return run("encode", TARGET, file=json.dumps(event))[1].strip()


def test_explain_shows_each_field_with_its_bits(run):
    status, out, _ = run("explain", TARGET, *MOVE.split())
    assert status == 0
    assert re.search(r"^ +10 +2 +\.\.\.\.10\.\. +Move\.stance +PRONE$", out, re.M)
    assert "01001001 10010110" in out
    assert "\x1b" not in out


def test_explain_colours_a_field_and_its_bits_alike(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    out = run("explain", TARGET, MOVE)[1]
    coloured = re.findall("\x1b\\[(\\d+)m([^\x1b]*)", out[: out.index("width")])
    colour = re.search("\x1b\\[(\\d+)mMove.stance", out)[1]
    assert next(bits for code, bits in coloured if code == colour) == "10"
    assert colour != re.search("\x1b\\[(\\d+)mMove.buttons", out)[1]


def test_explain_shows_what_it_could_read_and_then_the_fault(run):
    status, out, _ = run("explain", TARGET, "01 0d")
    assert status == 1
    assert out.index("Move.buttons") < out.index("Failed at bit 10 (byte 1): Move.stance: 3 does")
    status, out, _ = run("explain", TARGET, "--json", "01 0d")
    report = json.loads(out)
    assert (status, report["error"]["path"], report["error"]["bit_offset"]) == (
        1,
        "Move.stance",
        10,
    )
    assert report["entries"][1] == {
        "path": "Move.buttons",
        "kind": "value",
        "value": ["UP"],
        "meaning": None,
        "bit_offset": 8,
        "bits": 2,
        "bit_order": "lsb",
    }


@pytest.mark.parametrize("command", [["explain"], ["explain", "--json"], ["decode"]])
def test_text_in_a_packet_stays_text(run, command):
    data = say(run, EVIL)
    # The second packet ends where the key's value should be, so the key is in the error's path.
    for each in (data, data[:-4]):
        _, out, complaints = run(*command, TARGET, each)
        assert "[red]<b>:smile:" in out + complaints
        assert (out + complaints).replace("\n", "").isprintable()


def test_decode_and_encode_undo_each_other_whatever_the_files_line_endings(run):
    packets = [MOVE.replace(" ", ""), "b''", say(run, "é\u2028漢!") + MOVE.replace(" ", "")]
    status, lines, _ = run("decode", TARGET, file="\ufeff" + "\r\n\r\n".join(packets))
    assert (status, len(lines.splitlines())) == (0, 3)
    windows = "\ufeff" + lines.replace("\n", "\r\n\r\n")
    assert run("encode", TARGET, file=windows) == (0, "\n".join(packets) + "\n", "")


def test_a_bad_packet_is_reported_and_the_rest_are_decoded(run):
    status, out, complaints = run("decode", TARGET, file=f"{MOVE}\n09\n{MOVE}\nzz\n")
    assert (status, len(out.splitlines())) == (1, 2)
    assert complaints.splitlines() == [
        "tightwire: line 2, bit 0: no event has the id 9",
        "tightwire: line 4: 'z' in 'zz' is not a hex digit",
    ]


def test_wrapped_lines_are_joined_on_request(run):
    data = say(run, "a" * 40)
    wrapped = "\n".join(re.findall(".{1,60}", data))
    assert run("decode", TARGET, "--join", file=wrapped) == run("decode", TARGET, data)


@pytest.mark.parametrize("command", ["decode", "explain"])
def test_lines_that_may_be_wrapped_are_refused_even_if_each_decodes(run, command):
    full = say(run, "a" * 12).replace(" ", "")
    assert len(full) == 60
    status, out, complaints = run(command, TARGET, file=f"{full}\n{full}\n")
    assert (status, out) == (1, "") and "xxd -p" in complaints


def test_what_encode_prints_is_never_taken_for_wrapped_lines(run):
    full = say(run, "a" * 12)
    assert len(bytes.fromhex(full)) == 30
    lines = run("decode", TARGET, full)[1] * 3
    assert run("decode", TARGET, file=run("encode", TARGET, file=lines)[1]) == (0, lines, "")


def test_json_files_that_were_joined_may_each_have_a_bom(run):
    assert run("encode", TARGET, file="\ufeff[]\r\n" * 2) == (0, "b''\n" * 2, "")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["decode", TARGET], f"# a move\n{MOVE}"),
        (["explain", TARGET], MOVE),
        (["profile", TARGET], MOVE),
        (["encode", TARGET], "[]"),
        (["check", TARGET, "--lock"], "{}"),
    ],
)
def test_utf_16_is_refused_with_its_cause_and_remedy(run, arguments, text, encoding):
    status, out, complaints = run(*arguments, file=f"{text}\r\n".encode(encoding))
    assert (status, out) == (1, "")
    assert "UTF-16" in complaints and "save it as UTF-8" in complaints


def test_declarations_in_utf_16_are_refused_with_the_cause(run):
    Path("wide.py").write_text("x = 1", encoding="utf-16")
    status, _, complaints = run("layout", "wide.py:x")
    assert status == 2 and "UTF-16" in complaints
    sys.modules.pop("wide")


def test_version_is_that_of_the_package(run):
    assert re.fullmatch(r"\d+\.\d+\.\d+\S*", tw.__version__)
    assert run("--version") == (0, f"tightwire {tw.__version__}\n", "")


def test_joining_no_lines_gives_no_packet(run):
    assert run("decode", TARGET, "--join", file="\n") == (0, "", "")


def test_hex_that_is_also_a_files_name_is_not_guessed_at(run):
    data = MOVE.replace(" ", "")
    Path(data).write_text("b''")
    status, _, complaints = run("decode", TARGET, data)
    assert status == 2 and f"write 0x{data} or ./{data}" in complaints
    assert "Move" in run("decode", TARGET, f"0x{data}")[1]
    assert run("decode", TARGET, f"./{data}")[1] == "[]\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{,", "bad JSON at column 2"),
        (b"[\n  1\n]", "must be on one line"),
        (b'{"Move": {}, "Move": {}}', "the key 'Move' comes twice"),
        (b"[1e999]", "too large for a float"),
        (b"[" * 100_000, "bad JSON"),
        (b'"\xe9"', "not text in UTF-8"),
        (b'{"Move": {}}', "Move.buttons: the field is missing"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_line_of_json_is_reported_with_its_number(run, line, cause):
    status, out, complaints = run("encode", TARGET, file=b"\n" + line)
    assert (status, out) == (1, "")
    assert complaints.startswith("tightwire: line 2: ") and cause in complaints


def test_a_message_type_takes_a_format_and_a_version(run):
    target = f"{SAMPLES / 'game.py'}:Say"
    event = {"text": "a", "marks": {}, "weapon": {"Bow": {"arrows": 3}}}
    assert run("encode", target, "--format", "java", file=json.dumps(event))[1][:6] == "000161"
    assert "armour" not in run("layout", TARGET, "--version", "2")[1]


def test_layout_flags_what_can_pass_a_datagram(run):
    status, out, _ = run("layout", TARGET)
    assert status == 0
    assert "Move (id 1): 8 bytes\n" in out and out.endswith("Say can pass 1,200 bytes.\n")
    lines = run("layout", TARGET, "--json", "--max-bytes", "8")[1].splitlines()
    assert [json.loads(each)["can_pass_max_bytes"] for each in lines] == [False, True]


def test_check_records_then_guards(run):
    source = (SAMPLES / "game.py").read_text(encoding="utf-8")
    Path("net.py").write_text(source)
    check = ("check", "net.py:to_server", "--lock", "wire.lock")
    assert run(*check)[0] == 2
    assert run(*check, "--update")[1] == "Recorded versions 1 and 3 of to_server in wire.lock.\n"
    assert Path("wire.lock").read_text() == (SAMPLES / "golden.lock").read_text()
    assert run("check", "net.py:Point", "--lock", "wire.lock", "--update")[0] == 0
    recorded = Path("wire.lock").read_bytes()
    Path("wire.lock").write_bytes(b"\xef\xbb\xbf" + recorded.replace(b"\n", b"\r\n"))
    assert run(*check)[:2] == (0, "to_server still suits clients of versions 1 and 3.\n")

    Path("net.py").write_text(source.replace("0, 100", "0, 1000"))
    status, out, _ = run(*check)
    assert status == 1 and "  Move.health: it was int 0..100 and is int 0..1000\n" in out
    assert json.loads(run(*check, "--json")[1])["changes"][0]["versions"] == [1, 3]
    assert run(*check, "--update")[0] == run(*check)[0] == 0
    sys.modules.pop("net")


def test_a_version_that_one_direction_has_released_is_released_for_the_other(run):
    def declare(since):
        late = f"    late: Annotated[bool, tw.Since({since})] = False\n" * bool(since)
        back = f"class Ping(tw.Message, id=1):\n    n: int\n{late}to_client = tw.Protocol(Ping)\n"
        Path("net.py").write_text((SAMPLES / "game.py").read_text(encoding="utf-8") + back)
        sys.modules.pop("net", None)

    check = ("check", "net.py:to_client", "--lock", "wire.lock")
    declare(None)
    run("check", TARGET, "--lock", "wire.lock", "--update")
    run(*check, "--update")
    assert run(*check)[:2] == (0, "to_client still suits clients of versions 1 and 3.\n")
    declare(4)
    assert run(*check)[0] == 0
    declare(2)
    status, out, _ = run(*check)
    assert status == 1 and "versions 2 and 3 would break" in out and "tw.Since(4)" in out
    assert "Version 3 counts as released, since to_server records it" in out
    assert run(*check, "--update")[1].startswith("Recorded")
    assert run(*check)[0] == 0
    sys.modules.pop("net")


@pytest.mark.parametrize(
    "text",
    ["print()", "{}", '{"tightwire_lock": 2}', '{"tightwire_lock": 1, "targets": {"x": {}}}'],
)
def test_update_leaves_a_file_alone_that_is_not_its_own(run, text):
    Path("other").write_text(text)
    assert run("check", TARGET, "--lock", "other", "--update")[0] == 1
    assert Path("other").read_text() == text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["layout", "missing.py:x"], "cannot load missing.py"),
        (["layout", "no_such_module:x"], "No module named"),
        (["layout", str(SAMPLES / "game.py")], "it has to_server, Point,"),
        (["layout", TARGET + "s"], "has no to_servers; it has to_server"),
        (["layout", f"{SAMPLES / 'game.py'}:enum"], "not a protocol or a field type; it has to_s"),
        (["layout", TARGET, "--max-bytes", "-1"], "0 or more"),
        (["layout", TARGET, "--max", "9"], "unrecognized arguments"),
        (["check", TARGET, "--update", "--lock", str(SAMPLES / "game.py" / "x")], "game.py"),
        (["layout", TARGET, "--format", "java"], "has its own format"),
        (["layout", TARGET, "--version", "-1"], "version"),
        (["decode", TARGET, "packets.txt"], "there is no file packets.txt"),
        (["encode", TARGET, "packets.json"], "tightwire: packets.json: No such file"),
    ],
)
def test_bad_usage_has_the_status_2(run, arguments, cause):
    status, _, complaints = run(*arguments)
    assert status == 2 and cause in complaints


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import sys; sys.exit('no display')", "it exits with 'no display' when it is imported"),
        ("import asyncio; raise asyncio.CancelledError", "CancelledError\n"),
    ],
)
def test_a_target_that_stops_on_import_is_bad_usage(run, source, cause):
    Path("stops.py").write_text(source)
    status, _, complaints = run("layout", "stops.py:x")
    assert status == 2 and f"cannot load stops.py (line 1): {cause}" in complaints
    sys.modules.pop("stops")


def test_check_sees_an_edit_made_within_the_same_second(run, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    source = (SAMPLES / "game.py").read_text(encoding="utf-8")
    for limit, status in ("100", 0), ("200", 1):
        Path("net.py").write_text(source.replace("0, 100", f"0, {limit}"))
        os.utime("net.py", (1e9, 1e9))
        assert run("check", "net.py:to_server", "--lock", str(SAMPLES / "golden.lock"))[0] == status
        sys.modules.pop("net")


def test_a_lock_that_cannot_be_written_is_left_as_it_was(run, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    recorded = (SAMPLES / "golden.lock").read_bytes()
    Path("wire.lock").write_bytes(recorded)
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    status, _, complaints = run("check", TARGET, "--lock", "wire.lock", "--update")
    assert status == 2 and "wire.lock: No space left" in complaints
    assert (os.listdir(), Path("wire.lock").read_bytes()) == (["wire.lock"], recorded)


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
@pytest.mark.parametrize(
    ("arguments", "given", "status"),
    [
        (["decode", TARGET], MOVE, 0),
        (["decode", TARGET], f"09\n{MOVE}", 1),
        (["explain", TARGET], "09", 1),
        (["encode", TARGET], "{}\n[]", 1),
        (["profile", TARGET, "-"], "09", 1),
        (["check", TARGET, "--lock", "wire.lock"], "", 1),
    ],
)
def test_a_closed_pipe_is_quiet_and_hides_no_failure(run, arguments, given, status):
    Path("wire.lock").write_text((SAMPLES / "golden.lock").read_text().replace("0..100", "0..99"))
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        result = subprocess.run(
            [sys.executable, "-m", "tightwire", *arguments],
            input=given.encode(),
            stdout=closed,
            stderr=subprocess.PIPE,
        )
    assert result.returncode == status and b"pipe" not in result.stderr


def test_layout_of_a_type_without_fields_has_no_empty_table(run):
    assert run("layout", f"{SAMPLES / 'game.py'}:Coord")[1].startswith("float -512..512 by 0.01: 3")


def test_a_failure_in_the_users_code_is_one_line_with_its_place(run):
    Path("faulty.py").write_text(
        "import tightwire as tw\n"
        "class Ping(tw.Message):\n"
        "    number: int = tw.field(default_factory=lambda: 1 // 0)\n"
    )
    status, _, complaints = run("encode", "faulty.py:Ping", file="{}")
    assert status == 2
    assert re.fullmatch(r"tightwire: ZeroDivisionError: .*faulty.py, line 3\)\n", complaints)
    sys.modules.pop("faulty")


@pytest.mark.parametrize("command", _cli.COMMANDS, ids=lambda each: each.name)
def test_help_shows_an_example_that_parses(run, command):
    assert command.example in run(command.name, "--help")[1]
    words = shlex.split(command.example)
    assert _cli._parse(words[words.index("tightwire") + 1 :]).run is command.run


def test_standard_input_and_a_module_work_on_an_ascii_terminal(run):
    result = subprocess.run(
        [sys.executable, "-m", "tightwire", "explain", "game:to_server"],
        input=say(run, "漢").encode(),
        capture_output=True,
        cwd=SAMPLES,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"'\\u6f22'" in result.stdout
