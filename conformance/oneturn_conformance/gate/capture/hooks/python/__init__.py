"""Notes the program's own frames whenever it sends to the gate. It runs on Python 3.8 and later.

It patches a module only once the program has imported it, so it adds little to a start. A task or a thread
has a stack of its own, so each remembers the frames that began it.
"""

from __future__ import annotations

import os
import sys
from _thread import _local
from _weakref import ref

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    Stack = tuple[list[tuple[str, int, str]], set[str]]  # own frames from the inside out, and libraries

DEPTH = 40
_NOT_OWN = (os.path.dirname(os.__file__) + os.sep, "<")
_SCRIPTS = os.path.dirname(sys.executable or "")
_notes: dict[int, str] = {}  # the file for each gate, by its port
_begun_by: dict[Any, Stack] = {}  # by a weak reference to a task or a thread
_job = _local()  # what a pool's thread is working on


def _is_own(frame: FrameType) -> bool:
    path, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
    return not (
        path.startswith(_NOT_OWN)
        or "site-packages" in path
        or "dist-packages" in path
        or module.partition(".")[0] in ("oneturn", "oneturn_conformance", "oneturn_hook")
        or (os.path.dirname(path) == _SCRIPTS and not path.endswith(".py"))
    )


def _capture() -> Stack:
    frames: list[tuple[str, int, str]] = []
    libraries: set[str] = set()
    frame: FrameType | None = sys._getframe(1)
    outer = None
    while frame and not outer:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        if _is_own(frame):
            frames.append((os.path.abspath(code.co_filename), frame.f_lineno, code.co_name))
        elif (module, code.co_name) == ("asyncio.events", "_run"):
            task = sys.modules["asyncio"].current_task()
            outer = _begun_by.get(ref(task)) if task else None
        elif (module, code.co_name) == ("threading", "_bootstrap"):
            outer = getattr(_job, "stack", None) or _begun_by.get(ref(sys.modules[module].current_thread()))
        else:
            libraries.add(module.partition(".")[0])
        frame = frame.f_back
    return ((frames + outer[0])[:DEPTH], libraries | outer[1]) if outer else (frames[:DEPTH], libraries)


def _remember(worker: object, stack: Stack) -> None:
    _begun_by[ref(worker, _begun_by.pop)] = stack


def _note(connection: Any) -> None:
    host, port = connection.getpeername()[:2]
    if host == "127.0.0.1" and port in _notes:
        import json

        frames, libraries = _capture()
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        note = {
            "event": "caller",
            "port": connection.getsockname()[1],
            "frames": frames,
            "libraries": sorted(libraries),
        }
        file = os.open(_notes[port], os.O_WRONLY | os.O_APPEND)
        try:
            os.write(file, json.dumps({**note, "test": test}).encode() + b"\n")
        finally:
            os.close(file)


def _wrap_send(send: Any) -> Any:
    def wrapper(self: Any, *arguments: Any, **named: Any) -> Any:
        try:  # noqa: SIM105 (`contextlib` is slow to import)
            _note(self)
        except Exception:  # the program must go on as it would without us
            pass
        return send(self, *arguments, **named)

    return wrapper


def _wrap_create_task(create: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        _remember(task := create(*arguments, **named), _capture())
        return task

    return wrapper


def _wrap_start(start: Any) -> Any:
    def wrapper(self: Any) -> Any:
        if _is_own(sys._getframe(1)):  # a library's thread goes on to serve other callers
            _remember(self, _capture())
        return start(self)

    return wrapper


def _wrap_submit(submit: Any) -> Any:
    def wrapper(self: Any, function: Any, /, *arguments: Any, **named: Any) -> Any:
        stack = _capture()

        def work() -> Any:
            _job.stack = stack
            return function(*arguments, **named)

        return submit(self, work)

    return wrapper


_PATCHES: dict[str, tuple[str, str, Callable[[Any], Any]]] = {
    "socket": ("socket", "send sendall sendmsg", _wrap_send),
    "ssl": ("SSLSocket", "send", _wrap_send),
    "asyncio.base_events": ("BaseEventLoop", "create_task", _wrap_create_task),
    "threading": ("Thread", "start", _wrap_start),
    "concurrent.futures.thread": ("ThreadPoolExecutor", "submit", _wrap_submit),
}


def _patch(module: Any) -> None:
    name, methods, wrap = _PATCHES[module.__name__]
    owner = getattr(module, name, None)
    for method in methods.split():
        if hasattr(owner, method):
            setattr(owner, method, wrap(getattr(owner, method)))


class _Finder:
    """Finds nothing itself. It has a module patched as soon as that has been run."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _PATCHES:
            return None
        spec = sys.modules["importlib.machinery"].PathFinder.find_spec(name, path)
        if spec and type(spec.loader).__name__ == "SourceFileLoader":  # others are shared between modules
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                _patch(module)

            spec.loader.exec_module = execute_and_patch
        return spec


def watch(port: int, notes: str) -> None:
    if not _notes:
        __import__("importlib.machinery")
        for name in _PATCHES.keys() & sys.modules.keys():
            _patch(sys.modules[name])
        sys.meta_path.insert(0, _Finder())
    _notes[port] = notes
