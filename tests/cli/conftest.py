import sys
from pathlib import Path

import pytest

from tightwire import _cli


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Gives the status, the output and the complaints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.delitem(sys.modules, "game", raising=False)
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, file=None):
        if file is not None:
            Path("input").write_bytes(file if isinstance(file, bytes) else file.encode())
            arguments += ("input",)
        try:
            status = _cli.main(arguments)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    yield run
    sys.modules.pop("game", None)
