"""Finds the library files that handle an answer, by watching functions return for a while after a request."""

from __future__ import annotations

import os
import sys

from ..notes import note
from ..orders import orders
from ..own_code import is_library
from .values import has_marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_EVENTS_EACH, _EVENTS_IN_ALL = 100_000, 400_000
_PARSING = frozenset(
    [
        "split",
        "splitlines",
        "partition",
        "strip",
        "lower",
        "upper",
        "startswith",
        "find",
        "search",
        "match",
        "findall",
    ]
)
# A client reads a text with these in it, and no parser does.
_ENVELOPES = (
    '"choices"',
    '"candidates"',
    '"model"',
    '"role"',
    '"delta"',
)
_may_parse: dict[CodeType, bool] = {}
_left = {"now": 0, "in all": 0}


def begin() -> None:
    _left.update({"now": 0, "in all": _EVENTS_IN_ALL})


def after_request() -> None:
    if not orders.listen:
        return
    frame: FrameType | None = sys._getframe(1)
    while frame:  # the code that asks may compare the answer without calling any of its methods
        _may_parse[frame.f_code] = is_library(frame.f_code.co_filename)
        frame = frame.f_back
    more = min(_EVENTS_EACH - _left["now"], _left["in all"])
    _left.update({"now": _left["now"] + more, "in all": _left["in all"] - more})
    in_this_thread()


def in_this_thread() -> None:
    if _left["now"] > 0 and sys.getprofile() is None:
        sys.setprofile(_watch)


def end() -> None:
    _left["now"] = 0
    if sys.getprofile() is _watch:
        sys.setprofile(None)


def _watch(frame: FrameType, event: str, _: Any) -> None:
    _left["now"] -= 1
    if _left["now"] <= 0:
        end()
    elif event == "return":
        if (may_parse := _may_parse.get(code := frame.f_code)) is None:
            may_parse = not _PARSING.isdisjoint(code.co_names) and is_library(code.co_filename)
            _may_parse[code] = may_parse
        if may_parse and any(map(_is_answer, frame.f_locals.values())):
            note("library", path=os.path.abspath(code.co_filename))


def _is_answer(value: Any) -> bool:
    return has_marker(value) and not any(key in value for key in _ENVELOPES)
