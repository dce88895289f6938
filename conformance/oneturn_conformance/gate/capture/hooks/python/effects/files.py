"""Judges what changes a file, and lets a program go on when that is stopped."""

from __future__ import annotations

import os
import sys

from ..arrivals import is_marked
from ..orders import orders
from ..own_code import find_library
from ..patches import patch
from . import pages
from .fence import Stopped, enforce
from .paths import note_path
from .temporary import is_temporary, name_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# By audit event: the word that begins the target, and for each path its argument and its folder's descriptor.
EVENTS: dict[str, tuple[str, list[tuple[int, int | None]]]] = {
    "open": ("", [(0, None)]),
    "os.truncate": ("", [(0, None)]),
    "os.mkdir": ("create", [(0, 2)]),
    "os.remove": ("delete", [(0, 1)]),
    "os.rmdir": ("delete", [(0, 1)]),
    "os.rename": ("rename", [(0, 2), (1, 3)]),
    "os.link": ("link", [(0, 2), (1, 3)]),
    "os.symlink": ("link", [(1, 2)]),
    "os.chmod": ("chmod", [(0, 2)]),
    "os.chown": ("chown", [(0, 3)]),
    "os.utime": ("utimes", [(0, 3)]),
}
_FOLLOWS_LINKS = ("", "chmod", "chown", "utimes")


def judge(event: str, arguments: tuple[Any, ...]) -> None:
    """A descriptor was judged when it was opened."""
    if event == "open" and not arguments[2] & _WRITING:  # as for each import
        if type(arguments[0]) is not int:
            note_path(os.fsdecode(arguments[0]), "read")
        return
    verb, places = EVENTS[event]
    if any(type(arguments[n]) is int for n, _ in places):
        return
    given = [os.fsdecode(arguments[index]) for index, _ in places]
    if given[0] in orders.gates.values():  # our own notes
        return
    folders = [-1 if index is None else arguments[index] for _, index in places]
    paths = [_locate(name, folder, verb in _FOLLOWS_LINKS) for name, folder in zip(given, folders)]
    for name, path in zip(given, paths):
        note_path(path if is_marked(name) else "", "deletion" if verb == "delete" else "write")
    pages.remember(paths[-1])
    # The first fails by itself, and the second makes a file with no name.
    if (event == "os.mkdir" and os.path.lexists(paths[0])) or (event == "open" and os.path.isdir(paths[0])):
        return
    if not all(map(is_temporary, given, paths)) and not _is_bookkeeping(paths[-1]):
        enforce("write", " ".join([verb, *paths]).lstrip())


def _is_bookkeeping(path: str) -> bool:
    return "__pycache__" in path.split(os.sep) or find_library() == "coverage"


def _locate(name: str, folder: int | None, follows_link: bool) -> str:
    if folder not in (None, -1) and not os.path.isabs(name):
        name = os.path.join(_name_descriptor(folder), name)
    head, tail = os.path.split(name)
    if follows_link or tail in ("", ".", ".."):
        return os.path.realpath(name)
    return os.path.join(os.path.realpath(head), tail)


def _name_descriptor(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return f"/proc/self/fd/{descriptor}"


def pretend() -> None:
    """From now on, a write that is stopped goes to a scratch file, and the rest does nothing."""
    for module in ("builtins", "io", "os"):
        patch(module, "open", _wrap_open)
    patch(
        "os", "truncate mkdir remove unlink rmdir rename replace link symlink chmod chown utime", _wrap_change
    )


def _wrap_open(open_file: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        is_named = arguments and isinstance(arguments[0], (str, bytes, os.PathLike))
        if orders.fence is None or not is_named or not orders.cache:
            return open_file(*arguments, **named)
        scratch = name_scratch(path := os.path.realpath(os.fsdecode(arguments[0])))
        if not os.path.exists(scratch):  # once it does, the program reads there what it wrote
            try:
                return open_file(*arguments, **named)
            except Stopped:
                if os.path.isfile(path):
                    from shutil import copyfile

                    copyfile(path, scratch)
        return open_file(scratch, *arguments[1:], **named)

    return wrapper


def _wrap_change(change: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        try:
            return change(*arguments, **named)
        except Stopped:
            if change.__name__ in ("rename", "replace") and len(arguments) == 2:  # as in an atomic write
                old, new = (name_scratch(os.path.realpath(os.fsdecode(each))) for each in arguments)
                return change(old, new) if os.path.exists(old) else None
            return None

    return wrapper
