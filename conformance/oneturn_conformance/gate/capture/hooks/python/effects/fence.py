"""Notes each effect, and stops those that the fence does not list."""

from __future__ import annotations

import errno
import re

from ..notes import note
from ..orders import orders
from ..own_code import find_position
from .temporary import hide_made

# What differs from run to run while the deed stays the same.
_VARYING = {
    "<marker>": r"(?i)zuvq[a-z]{8}",
    "<uuid>": r"(?i)[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}",
    "<time>": r"\d{4}-?\d\d-?\d\d[T _-]\d\d[:_-]?\d\d[:_-]?\d\d([._-]\d+)?|(?<!\d)1\d{9}(\d{3}|\.\d+)?(?!\d)",
}


class Stopped(PermissionError):
    """A patch that catches it lets the program go on. Without one, the effect fails."""


def steady(text: str) -> str:
    for name, pattern in _VARYING.items():
        text = re.sub(pattern, name, text)
    return hide_made(text).replace(f"127.0.0.1:{orders.port}", "127.0.0.1:<gate>")


def _is_usual(kind: str, target: str) -> bool:
    if orders.fence is None or (kind, target) in orders.fence:
        return True
    if orders.as_words and kind == "process":  # so that a tripwire can tell what the process makes of a probe
        return any(each[0] == kind and _outline(each[1]) == _outline(target) for each in orders.fence)
    return orders.only_marked and "<marker>" not in target


def _outline(target: str) -> str:
    return re.sub(r"<marker>.*<marker>|['\"\\]", "", target)


def is_stopped(kind: str, deed: str, *, is_harmless: bool = False) -> bool:
    target = steady(deed)
    stopped = not (is_harmless or _is_usual(kind, target))
    note("effect", kind=kind, target=target, at=find_position(), stopped=stopped)
    return stopped


def enforce(kind: str, deed: str, *, is_harmless: bool = False) -> None:
    if is_stopped(kind, deed, is_harmless=is_harmless):
        raise Stopped(errno.EACCES, f"oneturn stopped this {kind}, which the program does not usually make")
