"""A file is replaced whole or not at all."""

import errno
import os
from pathlib import Path

import pytest

from oneturn_conformance.core.files import check_writable, replace_file


def test_the_mode_and_a_symbolic_link_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to("real")
    replace_file(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o640)
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]  # noqa: PTH208


def test_a_file_that_is_named_by_its_descriptor_stays_the_same_file(tmp_path):
    (tmp_path / "out").write_text("a longer old text")
    with (tmp_path / "out").open("r+") as file:
        replace_file(Path(f"/dev/fd/{file.fileno()}"), b"new")
        assert file.read() == "new"


def test_a_file_that_is_mounted_alone_is_written_in_place(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EBUSY, "busy")

    (tmp_path / "out").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    replace_file(tmp_path / "out", b"a longer text")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["a longer text"]


def test_a_check_leaves_no_file_behind(tmp_path):
    check_writable(tmp_path / "new")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(IsADirectoryError):
        check_writable(tmp_path)
