"""Notes that a marker has come to an effect, with the stack that brought it."""

from __future__ import annotations

import os
import re
import sys

from .callers import capture
from .notes import note
from .orders import is_gates_thread, orders
from .own_code import is_library, is_own

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

MARKER = re.compile("zuvq[a-z]{8}", re.IGNORECASE)
find_marker = MARKER.search
LONGEST = 2**20  # characters of a text
_DEPTH = 30


def is_marked(*texts: str) -> bool:
    return orders.watches_effects and any(map(find_marker, texts)) and not is_gates_thread()


def take_stack() -> dict[str, object]:
    inside: list[tuple[str, int, str]] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_own(name := frame.f_code.co_filename) and len(inside) < _DEPTH:
        if is_library(name):
            inside.append((os.path.abspath(name), frame.f_lineno, frame.f_code.co_name))
        frame = frame.f_back
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
    return {"frames": capture()[0], "inside": inside, "test": test}


def arrive(kind: str, text: str, stack: dict[str, object] | None = None, **members: object) -> None:
    """The caller has seen that there is a marker."""
    found = find_marker(text) if len(text) > LONGEST else None
    start = max(found.start() - LONGEST // 2, 0) if found else 0
    note("arrival", kind=kind, text=text[start : start + LONGEST], **members, **(stack or take_stack()))
