"""Reads the small text files that users hand us, and replaces files whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class BadFile(Exception):
    """The message names the file, the line if there is one, and the cause."""


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}.") from None
    if len(data) > limit:
        raise BadFile(f"{path}: larger than the limit of {limit // 2**20} MiB.")
    return data


def read_text(path: Path, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFile(f"{path}, line {line}: not UTF-8. Save the file in that encoding.") from None


def replace_file(path: Path, data: bytes) -> None:
    """If this raises OSError, the file is as it was. Its mode stays, and so does a symbolic link to it."""
    old = _find_writable(path)
    if old and not stat.S_ISREG(old.st_mode):  # a device or a pipe, which has nothing to lose
        path.write_bytes(data)
    elif old and _is_descriptor(path):  # whoever opened it would be left holding the old file
        _overwrite(path, data)
    else:
        try:
            _swap(path.resolve(), data, old)
        except OSError as error:
            # The file can be written and its folder cannot, or it is mounted alone into a container.
            if not old or error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY):
                raise
            _overwrite(path, data)


def check_writable(path: Path) -> None:
    """Raises the OSError that `replace_file` would, as far as can be told now. It makes missing folders."""
    if not _find_writable(path):
        with _drafting(path.resolve()) as draft:
            draft.write_bytes(b"\n")


def _find_writable(path: Path) -> os.stat_result | None:
    """None if there is no such file yet. Renaming would get round a read-only mode, so that is checked."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return status


def _is_descriptor(path: Path) -> bool:
    """Whether it leads to a name such as /dev/fd/3."""
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return True
    return path.is_symlink() and _is_descriptor(path.parent / path.readlink())


@contextmanager
def _drafting(target: Path) -> Iterator[Path]:
    """A free name in the same folder, since only there is a rename atomic."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".oneturn-{os.urandom(6).hex()}.tmp")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _swap(target: Path, data: bytes, old: os.stat_result | None) -> None:
    with _drafting(target) as draft:
        with draft.open("xb") as file:
            if old:
                with suppress(OSError, AttributeError):  # only root may give a file away, and not on Windows
                    os.chown(draft, old.st_uid, old.st_gid)
                draft.chmod(stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only now
        draft.replace(target)


def _overwrite(path: Path, data: bytes) -> None:
    """In place. The file grows first, so that a full disk shows before any old byte is lost."""
    with path.open("r+b", buffering=0) as raw:
        size = raw.seek(0, os.SEEK_END)
        try:
            with path.open("ab") as file:
                file.write(data[size:])
        except OSError:
            raw.truncate(size)
            raise
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def find_repository(folder: Path) -> Path:
    """The top of the Git checkout that holds the folder, or else the folder."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def name_in_repository(path: str) -> Path:
    """From the top of the checkout, as code hosts want it. A file outside it keeps its absolute path."""
    whole, top = Path(os.path.abspath(path)), find_repository(Path.cwd())  # noqa: PTH100 (links stay)
    return whole.relative_to(top) if whole.is_relative_to(top) else whole
