"""In a server, which lives through many runs: takes each run's orders, and says if it is at work."""

from __future__ import annotations

import os
import sys
import threading
import time

from . import effects
from .listening.unfinished import is_endless, list_task_frames, waits_for_work
from .listening.values import holds_marker
from .orders import orders
from .own_code import is_own

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

_POLL = 0.004  # seconds


def begin(begin_run: Callable[[], None]) -> None:
    def start() -> None:
        _answer("", "idle")  # so that the gate knows of this process
        threading.Thread(
            target=_serve, args=[begin_run, _read_question()], name="oneturn flow", daemon=True
        ).start()

    start()
    os.register_at_fork(after_in_child=start)


def _read_question() -> str:
    try:
        with open(os.path.join(orders.folder, "question")) as file:
            return file.read()
    except OSError:  # the gate has ended
        return ""


def _answer(question: str, state: str) -> None:
    watches, orders.watches_effects = orders.watches_effects, orders.watches_effects and bool(question)
    try:
        with open(draft := os.path.join(orders.folder, f"draft-{os.getpid()}"), "w") as file:
            file.write(f"{question} {state}")
        os.replace(draft, os.path.join(orders.folder, f"answer-{os.getpid()}"))
    except OSError:
        pass
    if not question:
        orders.watches_effects = watches


def _serve(begin_run: Callable[[], None], first: str) -> None:
    run, last = first.partition(" ")[0], f"{first.partition(' ')[0]} 0"
    resting: set[object] = set()
    while True:
        time.sleep(_POLL)
        if (question := _read_question()) == last or not question:
            continue
        if question.partition(" ")[0] != run:
            run = question.partition(" ")[0]
            begin_run()
            resting = {_locate(frame) for frames in _list_stacks() for frame in frames}
        is_busy = _has_timer() or any(_is_at_work(frames, resting) for frames in _list_stacks())
        if not is_busy:
            effects.end()
        _answer(last := question, "busy" if is_busy else "idle")


def _locate(frame: FrameType) -> object:
    return frame, frame.f_lineno


def _list_stacks() -> Iterator[list[FrameType]]:
    """Of each thread and task, from the inside out."""
    loops: set[Any] = set()
    for top in sys._current_frames().values():
        frames: list[FrameType] = []
        frame: FrameType | None = top
        while frame:
            frames.append(frame)
            if frame.f_code.co_name in ("run", "run_forever") and "asyncio" in frame.f_code.co_filename:
                owner = frame.f_locals.get("self")
                loops.add(getattr(owner, "_loop", owner))
                frames = frames[:-1]
                break  # what lies further out only runs the loop
            frame = frame.f_back
        yield frames
    for loop in filter(None, loops):
        yield from (list(list_task_frames(task))[::-1] for task in sys.modules["asyncio"].all_tasks(loop))


def _is_at_work(frames: list[FrameType], resting: set[object]) -> bool:
    """A worker that waits for a job is not, and nor is an endless loop that holds no answer."""
    own = [each for each in frames if is_own(each.f_code.co_filename) and _locate(each) not in resting]
    own = [each for each in own if each.f_code.co_name != "<module>"]
    if not own or any(map(waits_for_work, frames)):
        return False
    return not is_endless(own[0].f_code) or holds_marker([dict(each.f_locals) for each in own])


def _has_timer() -> bool:
    timers = (each for each in threading.enumerate() if isinstance(each, threading.Timer))
    codes = (getattr(each.function, "__code__", None) for each in timers if each.interval <= 30)
    return any(code and is_own(code.co_filename) and "Timer" not in code.co_names for code in codes)
