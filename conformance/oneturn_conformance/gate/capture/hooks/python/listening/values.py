"""Looks at the program's values without running any of its code: no property, and no method of a subclass."""

from __future__ import annotations

import sys
from itertools import islice

from ..arrivals import find_marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST, MOST_ITEMS = 3000, 100
_MOST_VISITS, _DEEPEST = 300, 6
_COLLECTIONS: tuple[Any, ...] = (list, tuple, set, frozenset, dict, type({}.keys()), type({}.values()))
_SCALARS = (str, bool, int, float, type(None))


def is_a(value: Any, module: str, name: str) -> bool:
    """`isinstance` would ask the value for its `__class__`."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and type.__subclasscheck__(kind, type(value))


def read_members(value: Any) -> dict[str, Any]:
    """The attributes that an object has stored."""
    try:
        members = (
            {} if callable(value) or type(value) is type(sys) else object.__getattribute__(value, "__dict__")
        )
    except AttributeError:
        return {}
    return members if type(members) is dict else {}


def simplify(value: Any) -> Any:
    """The builtin value that it stands for, if there is one: an enumeration's value, a date's text."""
    if (kind := type(value)) in _SCALARS or kind in _COLLECTIONS:
        return value
    if is_a(value, "enum", "Enum"):
        return simplify(read_members(value).get("_value_"))
    if issubclass(kind, str):
        return str.__str__(value)
    for name in ("datetime", "date"):
        if is_a(value, "datetime", name):
            return getattr(sys.modules["datetime"], name).isoformat(value)
    if is_a(value, "decimal", "Decimal"):
        return sys.modules["decimal"].Decimal.__float__(value)
    if is_a(value, "enum", "EnumMeta"):
        return list(map(simplify, vars(value)["_member_map_"].values()))
    return float.__float__(value) if issubclass(kind, float) else value


def read_bytes(value: Any) -> Any:
    """Bytes as a text, since a check may be given an answer so. Any other value as it is."""
    return value.decode("latin-1") if type(value) in (bytes, bytearray) and len(value) <= LONGEST else value


def is_scalar(value: Any) -> bool:
    return type(value) in _SCALARS


def find_base(value: Any) -> Any:
    """The builtin collection that it is one of, or None."""
    return next((each for each in _COLLECTIONS if issubclass(type(value), each)), None)


def list_items(value: Any) -> list[Any]:
    """The first items of a collection, or the first keys of a dictionary. Those of a set are put in order."""
    base = find_base(value)
    if base in (set, frozenset):
        items = map(simplify, islice(base.__iter__(value), 100 * MOST_ITEMS))
        return sorted(filter(is_scalar, items), key=str)[:MOST_ITEMS]
    return list(islice(base.__iter__(value), MOST_ITEMS)) if base else []


def has_marker(value: Any) -> bool:
    return type(value) is str and find_marker(value) is not None


def holds_marker(root: Any, *, in_objects: bool = False) -> bool:
    waiting = [root]
    for value in islice(waiting, _MOST_VISITS):
        if has_marker(value):
            return True
        if not is_scalar(value) and len(waiting) < _MOST_VISITS:
            base = find_base(value)
            waiting += islice(base.__iter__(value), MOST_ITEMS) if base else ()
            members = value if base is dict else read_members(value) if in_objects else {}
            waiting += islice(dict.values(members), MOST_ITEMS)
    return False


def describe(root: Any) -> Any:
    """As JSON, cut short. An object of the program's own is `{}`."""
    room = LONGEST

    def convert(value: Any, depth: int) -> Any:
        nonlocal room
        value, room = simplify(value), room - 4
        if type(value) is str:
            value = value[: max(room, 100)]
            room -= len(value)
        if is_scalar(value):
            return value if type(value) not in (int, float) or abs(value) < 1e300 else None
        base, items = find_base(value), list_items(value) if depth < _DEEPEST else []
        if base is dict:
            keys = (key for key in items if type(key) is str and room > 0)
            return {convert(key, depth): convert(dict.get(value, key), depth + 1) for key in keys}
        return [convert(each, depth + 1) for each in items if room > 0] if base else {}

    return convert(root, 0)
