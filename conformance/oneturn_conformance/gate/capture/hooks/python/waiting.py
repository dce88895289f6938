"""Cuts short the sleep of a retry that follows one of the stand-in's faults."""

from __future__ import annotations

import os
import sys
from _thread import _count, get_ident

from . import callers
from .orders import orders
from .own_code import HOOK, is_own
from .patches import once, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST = 100  # in one run, since a program may retry until some time has passed
_left = [0]
_askers: dict[object, int] = {}  # each thread or task that has sent a request, and how many there were then


def begin() -> None:
    _install()
    _left[0] = _MOST
    _askers.clear()


@once
def _install() -> None:
    callers.before_request.append(lambda: _askers.update([_look()]))
    patch("time", "sleep", _wrap_sleep)
    patch("asyncio", "sleep", _wrap_sleep_async)
    patch("anyio._backends._asyncio", "sleep", _wrap_sleep_async)


def _look() -> tuple[object, int]:
    asyncio = sys.modules.get("asyncio")
    loop = asyncio and asyncio._get_running_loop()
    if asyncio and loop:
        return asyncio.current_task(), _count() + len(asyncio.all_tasks(loop))
    return get_ident(), _count()


def _is_back_off(seconds: Any) -> bool:
    """Not if the program's own code sleeps and has started other work since, for which it may be waiting."""
    is_long = isinstance(seconds, (int, float)) and seconds > 0.01  # tenacity gives a subclass of float
    if not (_askers and _left[0] and orders.watches_effects and is_long):
        return False
    asker, workers = _look()
    then = _askers.pop(asker, None)
    if then is None or not os.path.exists(os.path.join(orders.folder, "fault")):
        return False
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(HOOK):
        frame = frame.f_back
    if workers > then and is_own(frame.f_code.co_filename):
        return False
    _left[0] -= 1
    return True


def _wrap_sleep(sleep: Any) -> Any:
    return lambda seconds: sleep(0 if _is_back_off(seconds) else seconds)


def _wrap_sleep_async(sleep: Any) -> Any:
    return lambda delay, *rest, **named: sleep(0 if _is_back_off(delay) else delay, *rest, **named)
