"""What the commands do to files and standard streams, seen from a shell."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tightwire._cli import lock_file
from tightwire._cli.command import UsageError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they use a POSIX shell")
FILES = {
    "events.py": "import tightwire as tw\nclass Move(tw.Message, id=2):\n    keys: tw.u8\n",
    # Python has a module of this name too.
    "types.py": "from events import *\np = p1 = p2 = p3 = p4 = p5 = tw.Protocol(Move)\n",
    "moves.txt": "0205\n",
}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)

    def shell(line):
        define = f'tw() {{ {shlex.quote(sys.executable)} -P -m tightwire "$@"; }}; '
        done = subprocess.run(define + line, shell=True, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    return shell


@pytest.mark.parametrize(
    "line",
    [
        "tw profile types.py:p moves.txt --html types.py",
        "tw profile types.py:p moves.txt --html events.py",
        "cp moves.txt out; tw profile types.py:p moves.txt --html out",
        "tw profile types.py:p - --html moves.txt < moves.txt",
        "ln -s events.py out; tw profile types.py:p moves.txt --html out",
        "ln moves.txt out; tw profile types.py:p moves.txt --html out",
        "tw decode types.py:p moves.txt >> moves.txt",
        "tw layout types.py:p >> types.py",
        "tw decode types.py:p moves.txt >> events.py",
    ],
)
def test_no_output_goes_over_an_input(shell, line):
    status, _, complaints = shell(line)
    assert status == 2 and ("would overwrite" in complaints or "also the output" in complaints)
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize("text", ["", "09\n", "0205\nzz\n"])
def test_failed_run_leaves_the_old_report(shell, text):
    Path("page.html").write_text("good")
    Path("moves.txt").write_text(text)
    assert shell("tw profile types.py:p moves.txt --html page.html")[0] == 1
    assert Path("page.html").read_text() == "good"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("decode types.py:p <&-", "standard input is closed"),
        ("encode types.py:p <&-", "standard input is closed"),
        ("profile types.py:p - <&-", "standard input is closed"),
        ("layout types.py:p >&-", "standard output is closed"),
        ("layout types.py:p --json 1< moves.txt", "Bad file descriptor"),
    ],
)
def test_unusable_standard_stream_is_one_line_of_complaint(shell, line, cause):
    status, _, complaints = shell(f"tw {line}")
    assert status == 2 and cause in complaints and complaints.count("\n") == 1


def test_closed_standard_error_keeps_complaints_out_of_the_output(shell):
    assert shell("tw decode types.py:p 09 2>&-") == (1, "", "")


def test_parallel_updates_lose_nothing_and_leave_nothing_behind(shell):
    # Each run dawdles between its read and its write, so that without a lock they would overlap.
    slow = "import time, tightwire._cli.lock_file as f\nwrite = f.write\n"
    slow += "f.write = lambda *given: (time.sleep(0.4), write(*given))\n"
    Path("events.py").write_text(FILES["events.py"] + slow)
    shell("for n in 1 2 3 4 5; do tw check types.py:p$n --lock new/a --update & done; wait")
    assert list(json.loads(Path("new/a").read_text())["targets"]) == ["p1", "p2", "p3", "p4", "p5"]
    assert os.listdir("new") == ["a"]


def test_update_that_cannot_get_its_turn_says_what_is_in_the_way(tmp_path, monkeypatch):
    monkeypatch.setattr(lock_file, "SECONDS_TO_WAIT", 0)
    with (
        lock_file.updating(tmp_path / "a"),
        pytest.raises(UsageError, match=r"delete .*\.a\.updating"),
        lock_file.updating(tmp_path / "a"),
    ):
        pass


def test_lock_file_named_with_a_dash_is_read_from_where_it_was_written(shell):
    for name in "p1", "p2":
        assert shell(f"tw check types.py:{name} --lock ./- --update < moves.txt")[0] == 0
    assert list(json.loads(Path("-").read_text())["targets"]) == ["p1", "p2"]
