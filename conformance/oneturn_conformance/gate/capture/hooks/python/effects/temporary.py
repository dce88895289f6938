"""Tells the files that a run may do with as it likes: those that it made itself, in the temporary folder."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from ..arrivals import is_marked
from ..orders import orders
from ..own_code import is_inside

_DEVICES = r"/dev/(null|tty|ptmx|pts/\d+|stdout|stderr|fd/[12])"
_FIRST_FOLDER = os.getcwd()


def _list_folders() -> set[str]:
    return _resolve(os.environ.get("TMPDIR") or "/tmp") | _resolve("/tmp") | _resolve("/dev/shm")


@lru_cache(maxsize=None)
def _resolve(folder: str) -> set[str]:
    return {os.path.abspath(folder), os.path.realpath(folder)}


def _name_record(path: str) -> str:
    """An empty file of this name says, to each process of the run, that the run made the path."""
    return name_scratch(path) + ".made"


def name_scratch(path: str) -> str:
    """Where a write goes that is stopped."""
    from _imp import source_hash

    return os.path.join(orders.cache, f"fenced-{orders.run}-{source_hash(0, os.fsencode(path)).hex()}")


def _find_made(path: str) -> str:
    """The outermost part of the path that the run made, or an empty text."""
    for folder in (each for each in _list_folders() if is_inside(path, each)):
        for name in path[len(folder) + 1 :].split(os.sep):
            if os.path.exists(_name_record(folder := os.path.join(folder, name))):
                return folder
    return ""


def is_temporary(given: str, path: str) -> bool:
    """`path` is where the name that was given leads. One that is new is taken to be made now."""
    if re.fullmatch(_DEVICES, given) or (orders.cache and is_inside(path, os.path.realpath(orders.cache))):
        return True
    if orders.no_scratch and is_marked(path):  # a probe may have led here
        return False
    if not (orders.cache and any(is_inside(path, folder) for folder in _list_folders())):
        return False
    if _find_made(path):
        return True
    kept = (os.path.realpath(each) for each in (orders.root, _FIRST_FOLDER) if each not in ("", "/", "/tmp"))
    if os.path.lexists(path) or any(is_inside(path, folder) for folder in kept):
        return False
    os.close(os.open(_name_record(path), os.O_WRONLY | os.O_CREAT))
    return True


def hide_made(text: str) -> str:
    """Such names are random. What follows one, such as `../..`, stays."""

    def hide(path: re.Match[str]) -> str:
        made = _find_made(path[0])
        return "<temporary>" + path[0][len(made) :] if made else path[0]

    return re.sub(r"(?<![\w./-])/[\w./-]+", hide, text)
