"""Notes the program's own frames whenever it sends to the gate.

A task or a thread has a stack of its own, so each remembers the frames that began it.
"""

from __future__ import annotations

import os
import sys
from _thread import _local
from _weakref import ref

from . import notes
from .orders import orders
from .own_code import HOOK, is_own, listened
from .patches import once, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    Stack = tuple[list[tuple[str, int, str]], set[str]]  # own frames from the inside out, and libraries

DEPTH = 40
_INTERPRETERS = "concurrent.futures.interpreter"
before_request: list[Callable[[], None]] = []  # for other parts of the hook to add to
before_job: list[Callable[[], None]] = []  # these run in a pool's thread
_begun_by: dict[Any, Stack] = {}  # by a weak reference to a task or a thread
_job = _local()  # what a pool's thread is working on


@once
def install() -> None:
    patch("socket", "socket.send socket.sendall socket.sendmsg", _wrap_send)
    patch("ssl", "SSLSocket.send", _wrap_send)
    patch("asyncio.base_events", "BaseEventLoop.create_task", _wrap_create_task)
    # uvloop sends and schedules in C.
    patch("uvloop", "Loop.create_task", _wrap_create_task)
    patch(
        "uvloop.loop", "TCPTransport.write TCPTransport.writelines _SSLProtocolTransport.write", _wrap_write
    )
    patch("threading", "Thread.start", _wrap_start)
    patch("concurrent.futures.thread", "ThreadPoolExecutor.submit", _wrap_submit)


def capture() -> Stack:
    frames: list[tuple[str, int, str]] = []
    libraries: set[str] = set()
    frame: FrameType | None = sys._getframe(1)
    outer = None
    while frame and not outer:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        if is_own(code.co_filename):
            frames.append((os.path.abspath(code.co_filename), frame.f_lineno, code.co_name))
        elif (module, code.co_name) == ("asyncio.events", "_run"):
            outer = _find_task_stack()
        elif (module, code.co_name) == ("threading", "_bootstrap"):
            outer = getattr(_job, "stack", None) or _begun_by.get(ref(sys.modules[module].current_thread()))
        elif not code.co_filename.startswith(HOOK):
            libraries.add(module.partition(".")[0])
        if not outer and (module, code.co_name) == ("asyncio.runners", "run") and "uvloop" in sys.modules:
            outer = _find_task_stack()
        frame = frame.f_back
    return ((frames + outer[0])[:DEPTH], libraries | outer[1]) if outer else (frames[:DEPTH], libraries)


def _find_task_stack() -> Stack | None:
    asyncio = sys.modules["asyncio"]
    task = asyncio._get_running_loop() and asyncio.current_task()
    return _begun_by.get(ref(task)) if task else None


def _remember(worker: object, stack: Stack) -> None:
    _begun_by[ref(worker, _begun_by.pop)] = stack


def _note(connection: Any) -> None:
    host, port = connection.getpeername()[:2]
    if host == "127.0.0.1" and port in orders.gates:
        frames, libraries = capture()
        notes.note_always(
            orders.gates[port],
            "caller",
            port=connection.getsockname()[1],
            frames=frames,
            libraries=sorted(libraries),
            listening=orders.listen and all(frame[0] in listened for frame in frames),
            test=os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0],
        )
        for act in before_request:
            act()


def _wrap_send(send: Any) -> Any:
    def wrapper(self: Any, *arguments: Any, **named: Any) -> Any:
        try:  # noqa: SIM105 (`contextlib` is slow to import)
            _note(self)
        except Exception:  # the program must go on as it would without us
            pass
        return send(self, *arguments, **named)

    return wrapper


def _wrap_write(write: Any) -> Any:
    def wrapper(self: Any, data: Any) -> Any:
        try:  # noqa: SIM105
            _note(self.get_extra_info("socket"))
        except Exception:
            pass
        return write(self, data)

    return wrapper


def _wrap_create_task(create: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        _remember(task := create(*arguments, **named), capture())
        return task

    return wrapper


def _wrap_start(start: Any) -> Any:
    def wrapper(self: Any) -> Any:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith(HOOK):
            frame = frame.f_back
        if is_own(frame.f_code.co_filename):  # a library's thread goes on to serve other callers
            _remember(self, capture())
        return start(self)

    return wrapper


def _wrap_submit(submit: Any) -> Any:
    def wrapper(self: Any, function: Any, /, *arguments: Any, **named: Any) -> Any:
        # Its work is copied to another interpreter, which has a hook of its own and can take no closure.
        if isinstance(self, getattr(sys.modules.get(_INTERPRETERS), "InterpreterPoolExecutor", ())):
            return submit(self, function, *arguments, **named)
        stack = capture()

        def work() -> Any:
            _job.stack = stack
            for act in before_job:
                act()
            return function(*arguments, **named)

        return submit(self, work)

    return wrapper
