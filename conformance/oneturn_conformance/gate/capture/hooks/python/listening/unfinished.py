"""Notes work on an answer that was still going on in the program's own code when the program ended.

Work counts if it holds an answer, or if it was started after one and is no endless loop, as a heartbeat is.
"""

from __future__ import annotations

import atexit
import sys
from _weakref import ref

from ..notes import note
from ..orders import orders
from ..own_code import find_position, is_own
from ..patches import patch
from .values import holds_marker, read_members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

_WAITING = {("selectors", "select"), ("socket", "accept"), ("multiprocessing.connection", "_recv")}
_QUEUES = {
    ("queue", "get"): "queue",
    ("asyncio.queues", "get"): "_queue",
}  # with the member that has the items
_started: dict[Any, Work] = {}  # by a weak reference to the thread, the process or the task
_asked: list[bool] = []


class Work:
    def __init__(self, what: str, function: Any = None, given: Any = None) -> None:
        self.what, self.at, self.is_after_answer = what, find_position(), bool(_asked)
        self.code, self.is_given_answer = getattr(function, "__code__", None), holds_marker(given)


def install() -> None:
    patch("threading", "Thread.start", _wrap_start)
    patch("multiprocessing.process", "BaseProcess.start", _wrap_start)
    patch("asyncio.base_events", "BaseEventLoop.create_task", _wrap_create_task)
    patch("asyncio.runners", "_cancel_all_tasks", _wrap_cancel)


def begin() -> None:
    _started.clear()
    _asked.clear()


def after_request() -> None:
    _asked[:] = [True]


def end() -> None:
    for key, work in list(_started.items()):
        if work.what != "task" and _is_alive(worker := key()):
            _judge(worker, work)


def _remember(worker: Any, work: Work) -> None:
    if work.at:
        _started[ref(worker, lambda gone: _started.pop(gone, None))] = work
        atexit.unregister(end)
        atexit.register(end)  # anew, so that it runs before multiprocessing ends its children


def _wrap_start(start: Any) -> Any:
    def wrapper(self: Any) -> Any:
        members = read_members(self)
        function = (
            members.get("function") or members.get("_target") or type(self).run
        )  # a timer has the first
        given = [members.get(name) for name in ("args", "kwargs", "_args", "_kwargs")]
        work = orders.listen and Work("thread" if "_ident" in members else "process", function, given)
        start(self)
        if work:
            _remember(self, work)

    return wrapper


def _wrap_create_task(create: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        task = create(*arguments, **named)
        code = getattr(task.get_coro(), "cr_code", None)
        if orders.listen and code and is_own(code.co_filename):
            _remember(task, Work("task"))
        return task

    return wrapper


def _wrap_cancel(cancel: Any) -> Any:
    def wrapper(loop: Any) -> Any:
        for task in sys.modules["asyncio"].all_tasks(loop):
            if work := _started.get(ref(task)):
                _judge(task, work)
        return cancel(loop)

    return wrapper


def _is_alive(worker: Any) -> bool:
    try:
        is_cancelled = isinstance(worker, sys.modules["threading"].Timer) and worker.finished.is_set()
        return bool(worker.is_alive()) and not is_cancelled
    except (AssertionError, AttributeError, ValueError):  # it is another process's, or is closed or gone
        return False


def _judge(worker: Any, work: Work) -> None:
    frames = list(_list_frames(worker, work.what))
    own = [each for each in frames if is_own(each.f_code.co_filename)]
    codes = [each.f_code for each in own] + [work.code] * bool(work.code and is_own(work.code.co_filename))
    if orders.listen and codes and not any(map(waits_for_work, frames)):
        holds_answer = work.is_given_answer or holds_marker([dict(each.f_locals) for each in own])
        if holds_answer or (work.is_after_answer and not any(map(is_endless, codes))):
            note("unfinished", at=work.at, what=work.what)


def _list_frames(worker: Any, what: str) -> Iterator[FrameType]:
    frame = sys._current_frames().get(worker.ident) if what == "thread" else None
    while frame:
        yield frame
        frame = frame.f_back
    yield from list_task_frames(worker) if what == "task" else ()


def list_task_frames(task: Any) -> Iterator[FrameType]:
    awaited = task.get_coro()
    while frame := getattr(awaited, "cr_frame", None):
        yield frame
        awaited = awaited.cr_await


def waits_for_work(frame: FrameType) -> bool:
    place = (str(frame.f_globals.get("__name__")), frame.f_code.co_name)
    return (
        not getattr(frame.f_locals["self"], _QUEUES[place], None) if place in _QUEUES else place in _WAITING
    )


def is_endless(code: Any) -> bool:
    from linecache import getline

    lines = {line for _, _, line in code.co_lines() if line}
    return any(getline(code.co_filename, line).lstrip().startswith("while ") for line in lines)
