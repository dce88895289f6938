"""In a parent: imports the libraries as the cold run did, and says if a fork could differ from it."""

from __future__ import annotations

import builtins
import fcntl
import os
import sys
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder
from stat import S_ISCHR

from ..own_code import HOOK, is_own
from ..patches import hide_frames, patch
from . import leave, look_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_seen: dict[str, dict[str, Any]] = {}  # by package or later module, the surroundings that it was imported in
_offsets: dict[int, int] = {}  # of the files that libraries keep open for reading
_set_by_libraries = {"PYTEST_CURRENT_TEST"}  # variables. A fork has them from its start
_added_paths: set[str] = set()


class Doubt(BaseException):
    """Not an Exception, which a library might catch. It completes a sentence that ends in "since"."""


class _Barrier:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        spec = PathFinder.find_spec(name, path) if path is None else None
        if spec and spec.origin and is_own(spec.origin):
            raise Doubt(f"a library imports the program's own module {name}")


def _wrap_getcwd(asked: list[bool], getcwd: Any) -> Any:
    def wrapper() -> Any:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.endswith(
            (f"{HOOK}patches.py", "posixpath>", "posixpath.py")
        ):
            frame = frame.f_back
        # `inspect` makes up a path for code that has no file.
        asked[-1] |= frame.f_globals.get("__name__") != "inspect" and not frame.f_code.co_filename.startswith(
            HOOK
        )
        return getcwd()

    return wrapper


def _enter(around: dict[str, Any]) -> None:
    for name in set(os.environ) - set(around["variables"]):
        del os.environ[name]
    os.environ.update(around["variables"])
    sys.path[:] = around["path"]
    if os.path.isdir(around["folder"]):
        os.chdir(around["folder"])


def import_all(steps: list[Any]) -> None:
    """Raises Doubt."""
    start, descriptors, asked = look_around(), _list_descriptors(), [False]
    patch("os", "getcwd", partial(_wrap_getcwd, asked))
    # It would warn that a plugin was imported before it could rewrite its assertions.
    patch(
        "_pytest.assertion.rewrite",
        "AssertionRewritingHook._warn_already_imported",
        lambda _: lambda *_: None,
    )
    sys.meta_path.insert(0, _Barrier)
    for around, names in steps:
        _enter(around)
        for name in names:
            before = dict(os.environ)
            asked[:], package = [False], name.partition(".")[0]
            first = name if package in sys.modules else package
            try:
                import_module(name)
            except Exception as error:
                raise Doubt(f"importing {name} by itself raised {type(error).__name__}") from None
            if package not in sys.stdlib_module_names:
                _seen.setdefault(first, {**around, "folder": around["folder"] if asked[-1] else None})
            start["variables"].update(set(os.environ.items()) - set(before.items()))  # a library has set them
            _set_by_libraries.update(key for key, _ in set(os.environ.items()) - set(before.items()))
        _added_paths.update(added := [each for each in map(str, sys.path) if each not in around["path"]])
        start["path"] += added
    sys.meta_path.remove(_Barrier)
    _enter(start)
    if len(sys._current_frames()) > 1:
        raise Doubt("a library starts a thread as it is imported")
    for number in _list_descriptors() - descriptors:
        _check_descriptor(number)


def _list_descriptors() -> set[int]:
    """Without that of the listing itself, whose number a library takes next."""
    return {int(each) for each in os.listdir("/dev/fd") if os.path.exists(f"/dev/fd/{each}")}


def _check_descriptor(number: int) -> None:
    mode, flags = os.fstat(number).st_mode, fcntl.fcntl(number, fcntl.F_GETFL)
    if not S_ISCHR(mode):
        if flags & (os.O_WRONLY | os.O_RDWR):
            raise Doubt("a library keeps a socket or a writable file open from its import")
        _offsets[number] = os.lseek(number, 0, os.SEEK_CUR)


def begin_fork() -> None:
    """Checks, as the program comes to import each library, that it would have seen the same in this run."""
    for number, offset in _offsets.items():
        os.lseek(number, offset, os.SEEK_SET)
    original = builtins.__import__

    def check(name: str, *arguments: Any, **named: Any) -> Any:
        is_relative, package = arguments[3:] and arguments[3], name.partition(".")[0]
        if not is_relative and (then := _seen.pop(package, None) or _seen.pop(name, None)):
            if what := _compare(then, look_around()):
                leave("doubt", f"{what} is not the same in each run when {package} is imported")
            if not _seen and builtins.__import__ is checking:
                builtins.__import__ = original
        return original(name, *arguments, **named)

    builtins.__import__ = checking = hide_frames(check)


def _compare(then: dict[str, Any], now: dict[str, Any]) -> str:
    """Names what differs. A folder counts only if the library has asked for it."""
    changed = {name for name, _ in set(then["variables"].items()) ^ set(now["variables"].items())}
    paths = [[entry for entry in each["path"] if entry not in _added_paths] for each in (then, now)]
    if changed - _set_by_libraries:
        return f"the variable {min(changed - _set_by_libraries)}"
    return (
        "sys.path"
        if paths[0] != paths[1]
        else ""
        if then["folder"] in (None, now["folder"])
        else "the folder"
    )
