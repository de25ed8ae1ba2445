import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")
SESSION = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def test_the_manual_shows_what_the_commands_print(tmp_path):
    (tmp_path / "game.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    define = f'tightwire() {{ {shlex.quote(sys.executable)} -B -m tightwire "$@"; }}; '
    plain = os.environ | {"COLUMNS": "100", "TTY_COMPATIBLE": "0", "NO_COLOR": "1"}
    shown = [
        (command, output) for command, output in SESSION.findall(PAGE) if ".pcap" not in command
    ]
    assert len(shown) >= 7
    for command, output in shown:
        result = subprocess.run(
            define + command, shell=True, cwd=tmp_path, env=plain, capture_output=True, text=True
        )
        assert (result.stdout, result.stderr) == (output, ""), command
