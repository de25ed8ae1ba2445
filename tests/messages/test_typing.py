import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "typed_user" / "game.py"

MISTAKES = [
    'Player("ada", Point(0, 0), yaw="north")',
    'Player("ada", Point(0, 0), 0, target=1.5)',
    'Player("ada", Point(0, 0), 0, mana=1)',
    'Player("ada")',
    'Player("ada", Point(0, 0), 0).health = "full"',
    'Login(UUID(int=1), "positional")',
    'Login(account=UUID(int=1), password="").password = "frozen"',
    'name: str = tw.decode(b"", Player).health',
    'tw.Packet().write_u8("1")',
    'tw.decode("text", Player)',
]


def run(folder, *command):
    """What a checker prints. It exits with 1 when it has found errors."""
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def mypy(folder):
    output = run(folder, "mypy", "--strict", "--output=json", "game.py")
    errors = [json.loads(line) for line in output.splitlines()]
    return {error["line"]: error["message"] for error in errors}


def pyright(folder):
    (folder / "pyrightconfig.json").write_text('{"typeCheckingMode": "strict"}')
    output = run(folder, "pyright", "--outputjson", "--pythonpath", sys.executable, "game.py")
    errors = json.loads(output)["generalDiagnostics"]
    return {error["range"]["start"]["line"] + 1: error["message"] for error in errors}


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_strict_checker_reports_each_mistake_and_nothing_else(checker, tmp_path):
    correct = SAMPLE.read_text().splitlines()
    (tmp_path / "game.py").write_text("\n".join([*correct, *MISTAKES]))
    errors = checker(tmp_path)
    assert {line: text for line, text in errors.items() if line <= len(correct)} == {}
    assert [m for line, m in enumerate(MISTAKES, len(correct) + 1) if line not in errors] == []


def test_sample_also_runs():
    runpy.run_path(str(SAMPLE))["main"]()
