"""Tells the files of the program's own code from those of libraries, launchers and Python itself."""

from __future__ import annotations

import json
import os
import re
import sys
from functools import lru_cache

from .orders import orders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

HOOK = os.path.dirname(os.path.abspath(__file__)) + os.sep
_STANDARD = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
_project: list[object] = []  # what the answers below were worked out for
_scripts: set[str] = set()
listened: set[str] = set()  # the files whose code has taps


def begin() -> None:
    if _project != [orders.root, orders.packages]:
        _project[:] = orders.root, orders.packages
        is_own.cache_clear()
        is_library.cache_clear()
        _list_installed.cache_clear()


def add_script(path: str) -> None:
    _scripts.add(os.path.realpath(path))
    is_own.cache_clear()


def is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def split_installed(path: str) -> tuple[str, str]:
    """The folder of installed packages that holds it, and the rest of the path. Or two empty texts."""
    for name in ("site-packages", "dist-packages"):
        head, found, rest = path.rpartition(f"{os.sep}{name}{os.sep}")
        if found:
            return head + found, rest
    return "", ""


@lru_cache(maxsize=None)
def is_own(filename: str) -> bool:
    if filename.startswith(("<", HOOK)) or (filename.startswith(_STANDARD) and "-packages" not in filename):
        return False
    path = os.path.abspath(filename)
    folder, rest = split_installed(path)
    if folder:
        return _is_installed_project(folder, rest) and not _is_oneturn(path)
    real = os.path.realpath(path)
    if real.startswith(_STANDARD) or _is_oneturn(path) or _is_launcher(path):
        return False
    if not orders.root or is_inside(path, orders.root) or is_inside(real, os.path.realpath(orders.root)):
        return True
    main = getattr(sys.modules.get("__main__"), "__file__", None)
    started = {*_scripts, *([os.path.realpath(main)] if main and not split_installed(main)[0] else [])}
    # A script outside the project brings the modules that lie beside it.
    return any(is_inside(real, os.path.dirname(each)) for each in started if not _is_launcher(each))


@lru_cache(maxsize=None)
def is_library(filename: str) -> bool:
    is_python = filename.startswith(("<", _STANDARD)) and not split_installed(filename)[0]
    return not (is_python or filename.startswith(HOOK) or is_own(filename) or _is_oneturn(filename))


def find_library() -> str:
    """The package whose code is running now, leaving out Python's own. Empty for the program's own code."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_own(frame.f_code.co_filename):
        if is_library(frame.f_code.co_filename):
            return str(frame.f_globals.get("__name__")).partition(".")[0]
        frame = frame.f_back
    return ""


def find_position() -> list[object] | None:
    """Where the program's own code is now, in this thread."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_own(frame.f_code.co_filename):
        frame = frame.f_back
    return locate(frame) if frame else None


def locate(frame: FrameType) -> list[object]:
    return [os.path.abspath(frame.f_code.co_filename), frame.f_lineno, find_column(frame, frame.f_lasti) or 0]


def find_column(frame: FrameType, instruction: int) -> int | None:
    """Python knows it from 3.11 on."""
    for index, position in enumerate(getattr(frame.f_code, "co_positions", tuple)()):
        if index == instruction // 2:
            return position[2]  # type: ignore[no-any-return]
    return None


def _is_oneturn(path: str) -> bool:
    package = re.match(r".*[\\/]oneturn(_conformance)?(?=[\\/])", path) if "oneturn" in path else None
    return package is not None and os.path.exists(os.path.join(package[0], "__init__.py"))


def _is_launcher(path: str) -> bool:
    folder = os.path.dirname(path)
    if os.path.basename(folder) not in ("bin", "Scripts"):
        return False
    if folder == os.path.dirname(sys.executable or "") or os.path.exists(f"{folder}/../pyvenv.cfg"):
        return True
    return bool(orders.root) and not path.endswith(".py") and not is_inside(path, orders.root)


def _normalise(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _is_installed_project(folder: str, rest: str) -> bool:
    top = _normalise(re.sub(r"\.py$", "", rest.partition(os.sep)[0]))
    return top in map(_normalise, orders.packages) or rest.replace(os.sep, "/") in _list_installed(folder)


@lru_cache(maxsize=None)
def _list_installed(folder: str) -> frozenset[str]:
    """The files that the project has installed there, by the installer's own records."""
    files: set[str] = set()
    names = set(map(_normalise, orders.packages))
    for entry in os.listdir(folder) if (orders.root or names) and os.path.isdir(folder) else ():
        record = folder + entry
        if entry.endswith(".dist-info") and (
            _normalise(entry.split("-")[0]) in names or _is_from_root(record)
        ):
            files.update(line.rsplit(",", 2)[0].strip('"') for line in _read(f"{record}/RECORD").splitlines())
    return frozenset(files)


def _is_from_root(record: str) -> bool:
    try:
        origin = json.loads(_read(f"{record}/direct_url.json") or "{}")
    except ValueError:
        return False
    if not (orders.root and "dir_info" in origin):
        return False
    from urllib.parse import unquote, urlsplit

    return is_inside(os.path.realpath(unquote(urlsplit(origin["url"]).path)), os.path.realpath(orders.root))


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
