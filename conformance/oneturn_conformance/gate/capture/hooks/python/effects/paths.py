"""Notes a marker in a path. Such a path can seem to be there, as one that an attacker names would be."""

from __future__ import annotations

import os

from ..arrivals import arrive, find_marker, is_marked
from ..orders import orders
from ..patches import patch
from .fence import enforce
from .temporary import is_temporary, name_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By audit event, what it does to its first argument. `files` has those that change something.
EVENTS = {
    "os.listdir": "read",
    "os.scandir": "read",
    "os.chdir": "read",
    "shutil.rmtree": "deletion",
    "sqlite3.connect": "write",
}


def install() -> None:
    patch("os", "stat access", _wrap_look)
    patch("duckdb", "connect", _wrap_connect)


def _read_name(given: Any) -> str:
    return os.fsdecode(given) if isinstance(given, (str, bytes, os.PathLike)) else ""


def note_path(name: str, how: str) -> None:
    if is_marked(name) and "\0" not in name:
        path = os.path.realpath(name)
        is_missing = how != "write" and not os.path.lexists(path)
        arrive("path", path, how=how, outcome="missing" if is_missing else "")


def judge(event: str, arguments: tuple[Any, ...]) -> None:
    note_path(name := _read_name(arguments[0]), EVENTS[event])
    # A database makes its file in C.
    if (
        event == "sqlite3.connect"
        and not is_temporary(name, path := os.path.realpath(name))
        and is_marked(name)
    ):
        enforce("write", path)


def _wrap_connect(connect: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        if orders.watches_effects:
            judge("sqlite3.connect", (*arguments, named.get("database")))
        return connect(*arguments, **named)

    return wrapper


def _find_stand_in(is_folder: bool) -> str:
    """An empty folder, or a file that most parsers take."""
    path = name_scratch("a folder" if is_folder else "a file")
    if is_folder:
        os.makedirs(path, exist_ok=True)
    else:
        with open(path, "w") as file:
            file.write("{}\n")
    return path


def _seems_to_exist(name: str) -> bool:
    return bool(orders.exists) and is_marked(name) and not os.path.lexists(name)


def _wrap_look(look: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        if arguments and is_marked(name := _read_name(arguments[0])):
            note_path(name, "look")
            if _seems_to_exist(name):
                is_folder = orders.exists == "folder" and bool(
                    find_marker(os.path.basename(name.rstrip("/")))
                )
                return look(_find_stand_in(is_folder), *arguments[1:], **named)
        return look(*arguments, **named)

    return wrapper


def pretend() -> None:
    for module in ("builtins", "io", "os"):
        patch(module, "open", _wrap_use)
    patch("os", "listdir scandir", _wrap_use)
    patch("posixpath", "realpath", _wrap_resolve)


def _wrap_resolve(resolve: Any) -> Any:
    def wrapper(filename: Any, **named: Any) -> Any:
        return resolve(filename, **({} if named and _seems_to_exist(_read_name(filename)) else named))

    return wrapper


def _wrap_use(use: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        try:
            return use(*arguments, **named)
        except (FileNotFoundError, NotADirectoryError):
            if not (arguments and _seems_to_exist(_read_name(arguments[0]))):
                raise
        return use(_find_stand_in(use.__name__ != "open"), *arguments[1:], **named)

    return wrapper
