import os
import subprocess
import sys

import pytest

GAME = '''\
import enum
import tightwire as tw

class Team(enum.Enum):
    RED, BLUE = "red", "blue"

class Join(tw.Message, id=1):
    team: Team = Team.RED
    """Zoë's side."""

to_server = tw.Protocol(Join)
'''


@pytest.fixture
def generate(tmp_path):
    (tmp_path / "game.py").write_text(GAME, encoding="utf-8")

    def generate(source, *flags, language="typescript", **environment):
        done = subprocess.run(
            [sys.executable, "-Bm", "tightwire", "generate", language, source, "-o", "out", *flags],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    return generate


def test_check_fails_until_the_files_are_written_and_again_after_a_change(generate, tmp_path):
    status, said = generate("game.py", "--check")
    assert (status, "game.ts is missing" in said, (tmp_path / "out").exists()) == (1, True, False)
    assert generate("game.py")[0] == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["game.ts", "tightwire.js", "tightwire.ts"]
    assert generate("game.py", "--check") == (0, "")
    (tmp_path / "game.py").write_text(GAME.replace("id=1", "id=2"), encoding="utf-8")
    status, said = generate("game.py", "--check")
    assert (status, "game.ts is out of date" in said, "tightwire.ts" in said) == (1, True, False)


def test_what_tsc_compiled_in_place_is_kept_until_the_runtime_changes(generate, tmp_path):
    generate("game.py")
    entry, runtime = tmp_path / "out" / "tightwire.js", tmp_path / "out" / "tightwire.ts"
    written = entry.read_text()
    entry.unlink()
    assert generate("game.py", "--check") == (0, "")
    compiled = runtime.read_text().partition("\n")[0] + "\nexport class Reader {}"
    entry.write_text(compiled)
    assert (generate("game.py"), entry.read_text()) == ((0, ""), compiled)
    runtime.write_text(compiled)
    assert (generate("game.py")[0], entry.read_text()) == (0, written)
    runtime.unlink()
    entry.write_text('"use strict";')
    assert (generate("game.py")[0], entry.read_text()) == (0, '"use strict";')


def test_the_namespace_can_be_chosen_for_csharp_alone(generate, tmp_path):
    assert generate("game.py", "--namespace", "Zoë.Net", language="csharp")[0] == 0
    assert "\nnamespace Zoë.Net\n" in (tmp_path / "out" / "Game.cs").read_text(encoding="utf-8")
    assert generate("game.py", "--namespace", "", language="csharp")[0] == 2
    assert generate("game.py", "--namespace", "Net")[0] == 2


def test_a_users_class_and_file_keep_the_modules_name(generate, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "Game.cs").write_text("class Game { }")
    assert generate("game.py", language="csharp")[0] == 0
    assert "\nnamespace GameNet\n" in (tmp_path / "out" / "GameNet.cs").read_text(encoding="utf-8")
    assert generate("game.py", "--check", language="csharp") == (0, "")


def test_the_output_depends_on_the_declarations_alone(generate, tmp_path):
    generate("game.py", PYTHONHASHSEED="1")
    (tmp_path / "game.py").write_text(GAME, encoding="utf-8-sig", newline="\r\n")
    assert generate("game", "--check", PYTHONHASHSEED="2") == (0, "")


def test_a_field_that_cannot_be_generated_is_named_and_nothing_is_written(generate, tmp_path):
    summed = "class Summed(tw.Message):\n    crc: Annotated[tw.u8, tw.Checksum(sum)]\n"
    (tmp_path / "bad.py").write_text(f"from typing import Annotated\nfrom game import *\n{summed}")
    status, said = generate("bad.py")
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert said.startswith("tightwire: Summed.crc: a Checksum field runs Python code")


@pytest.mark.parametrize(
    ("path", "name"),
    [("my/net/types.py", "my.net.types"), ("my/net/__init__.py", "my.net"), ("my/a.py", "my.a")],
)
def test_a_file_in_a_package_gives_what_its_name_does(generate, tmp_path, path, name):
    (tmp_path / "my" / "net").mkdir(parents=True)
    files = {"__init__": "", "a": "from my.net import *", "net/types": GAME}
    for stem, text in (files | {"net/__init__": "from .types import *"}).items():
        (tmp_path / "my" / f"{stem}.py").write_text(text, encoding="utf-8")
    assert generate(path, PYTHONSAFEPATH="1")[0] == 0
    assert generate(name, "--check") == (0, "")
    written = tmp_path / "out" / f"{name.rpartition('.')[2]}.ts"
    assert "Zoë's side." in written.read_text(encoding="utf-8")
