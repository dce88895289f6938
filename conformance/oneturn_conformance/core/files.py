"""Reads the small text files that users hand us."""

import os
from pathlib import Path


class BadFile(Exception):
    """The message names the file, the line if there is one, and the cause."""


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise BadFile(f"{path}: larger than the limit of {limit // 2**20} MiB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFile(f"{path}, line {line}: not UTF-8. Save the file in that encoding.") from None


def find_repository(folder: Path) -> Path:
    """The top of the Git checkout that holds the folder, or else the folder."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def name_in_repository(path: str) -> Path:
    """From the top of the checkout, as code hosts want it. A file outside it keeps its absolute path."""
    whole, top = Path(os.path.abspath(path)), find_repository(Path.cwd())  # noqa: PTH100 (links stay)
    return whole.relative_to(top) if whole.is_relative_to(top) else whole
