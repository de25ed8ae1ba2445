import os
import stat
import sys

import pytest

from tightwire._codegen.output import NOTICE, replace_files, stale_files, write_files

FILES = {"a.ts": f"// {NOTICE}\na\n", "b.ts": f"// {NOTICE}\nb\n"}


def contents(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def test_only_stale_files_are_written(tmp_path):
    out = tmp_path / "new" / "folder"
    assert write_files(out, FILES) == [out / "a.ts", out / "b.ts"]
    changed = FILES | {"b.ts": f"// {NOTICE}\nc\n"}
    assert write_files(out, changed) == [out / "b.ts"]
    assert contents(out) == changed


def test_a_checkout_with_crlf_and_a_bom_is_not_stale(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert stale_files(tmp_path, FILES) == []


def test_a_users_own_file_stops_every_write(tmp_path):
    (tmp_path / "b.ts").write_text("mine")
    with pytest.raises(FileExistsError, match=r"b\.ts was not generated"):
        write_files(tmp_path, FILES)
    assert contents(tmp_path) == {"b.ts": "mine"}


def test_a_write_that_fails_changes_nothing(tmp_path):
    write_files(tmp_path, FILES)
    with pytest.raises(UnicodeEncodeError):
        write_files(tmp_path, {"a.ts": "new", "b.ts": "\ud800"})
    assert contents(tmp_path) == FILES


@pytest.mark.skipif(sys.platform == "win32", reason="links and permissions differ there")
def test_a_file_keeps_its_link_and_its_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    replace_files({link: "new"})
    assert link.is_symlink() and real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.skipif(sys.platform == "win32", reason="it has no named pipes of this kind")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        replace_files({pipe: "new"})
        assert reader.read() == "new" and pipe.is_fifo()


def test_a_folder_in_the_way_stops_every_write_and_is_named(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(OSError) as caught:
        replace_files({tmp_path / "a": "new", tmp_path / "b": "new"})
    assert caught.value.filename == str(tmp_path / "b") and os.listdir(tmp_path) == ["b"]
