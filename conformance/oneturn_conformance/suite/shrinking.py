"""Makes a JSON value smaller, for as long as a test still holds. It knows nothing of what the value means."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from oneturn_conformance.core.spec import Json

Item = TypeVar("Item")
_SHORT = 20  # characters that are not worth a trial


def thin(items: Sequence[Item], holds: Callable[[list[Item]], bool]) -> list[Item]:
    """Drops ever smaller runs of items, until no single one can go. Later items are kept by choice."""
    kept, size = list(items), len(items)
    while count := len(kept):
        size, start = (min(size, count) + 1) // 2, 0
        while start < len(kept):
            if holds(rest := kept[:start] + kept[start + size :]):
                kept = rest
            else:
                start += size
        if size == 1 and len(kept) == count:
            break
    return kept


def shrink(value: Json, holds: Callable[[Json], bool]) -> Json:
    if isinstance(value, str):
        return _shrink_text(value, holds)
    if isinstance(value, list):
        value = thin(value, holds)
        for index in range(len(value)):
            value[index] = _shrink_member(value, index, holds)
    elif isinstance(value, dict):
        value = dict(thin(list(value.items()), lambda members: holds(dict(members))))
        for key in value:
            value[key] = _shrink_member(value, key, holds)
    return value


def _shrink_member(container: Json, key: int | str, holds: Callable[[Json], bool]) -> Json:
    def holds_with(member: Json) -> bool:
        changed = container.copy()
        changed[key] = member
        return holds(changed)

    return shrink(container[key], holds_with)


def _shrink_text(text: str, holds: Callable[[str], bool]) -> str:
    """An answer is JSON inside a text, and half of it would be no answer."""
    if len(text) <= _SHORT:
        return text
    try:
        inner = json.loads(text)
    except (RecursionError, ValueError):
        inner = None
    if isinstance(inner, dict) and holds(_write(inner)):
        return _write(shrink(inner, lambda smaller: holds(_write(smaller))))
    middle = len(text) // 2
    half = next((each for each in ("", text[:middle], text[middle:]) if holds(each)), None)
    return text if half is None else _shrink_text(half, holds)


def _write(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))
