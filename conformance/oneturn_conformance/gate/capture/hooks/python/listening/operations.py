"""What each kind of tap makes of its operands. It works the outcome out by itself, from builtin values only.

Each function yields comparisons as `(operation, value, other, result)`. docs/hooks.md says what they mean.
"""

from __future__ import annotations

import operator
import re
import sys

from .values import (
    find_base,
    has_marker,
    holds_marker,
    is_scalar,
    list_items,
    read_bytes,
    read_members,
    simplify,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Said = Iterator[tuple[Any, ...]]

JSON_TYPES = {dict: "object", list: "array", str: "string", float: "number", int: "number", bool: "boolean"}
_ORDERS = {"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge}

# By the last word of the callee.
CONVERSIONS = {
    name: kind
    for kind, names in {
        "integer": "int",
        "number": "float Decimal Fraction",
        "json": "loads raw_decode",
        "yaml": "load safe_load",
        "python": "literal_eval",
        "sql": "execute executescript read_sql read_sql_query",
        "date-time": "fromisoformat isoparse parse to_datetime",
        "uuid": "UUID",
        "format": "strptime",
    }.items()
    for name in names.split()
}
_CHARACTER_TESTS = {
    "isalpha": "[a-z]+",
    "isalnum": "[a-z0-9]+",
    "isidentifier": "[a-z]+",
    "isupper": "[A-Z]+",
    "istitle": "[A-Z][a-z]+",
    "isspace": " +",
}
_NUMBER_TESTS = ("isdigit", "isdecimal", "isnumeric")
_SEPARATING = ("split", "rsplit", "partition", "rpartition", "find", "rfind", "index", "rindex", "count")
_MATCHING = ("search", "match", "fullmatch", "findall", "finditer", "split")
METHODS = {
    "startswith",
    "endswith",
    "get",
    "pop",
    *_CHARACTER_TESTS,
    *_NUMBER_TESTS,
    *_SEPARATING,
    *_MATCHING,
}


def _holds(name: str, left: Any, right: Any) -> bool:
    try:
        return bool(_ORDERS.get(name, operator.eq)(left, right))
    except TypeError:  # the program is about to raise it too
        return False


def _compare(name: str, left: Any, right: Any) -> Said:
    left, right = simplify(left), simplify(right)
    if type(left) is type(right) is bytes:
        left, right = read_bytes(left), read_bytes(right)
    if is_scalar(left) and is_scalar(right):
        yield "order" if name in _ORDERS else "equal", left, right, _holds(name, left, right)
    elif type(left) is type(right) is list and all(map(is_scalar, left[:100] + right[:100])):
        yield "equal", left, right, left[:100] == right[:100]


def _measure(detail: tuple[str, int], *sides: Any) -> Said:
    name, measured = detail
    value, limit = simplify(sides[measured]), sides[1 - measured]
    if type(value) in (str, list, tuple) and type(limit) in (int, float):
        yield (
            "length",
            value,
            limit,
            _holds(name, *((limit, len(value)) if measured else (len(value), limit))),
        )


def _unpack(count: int, value: Any) -> Said:
    if type(value) is list and len(value) != count:
        yield "length", value, count, False


def _contains(container: Any, sought: Any) -> bool:
    if (base := find_base(container)) in (dict, set, frozenset) and base.__contains__(container, sought):
        return True
    whole = container if type(container) in (list, tuple) else list_items(container)
    return any(is_scalar(each := simplify(item)) and each == sought for item in whole[:10_000])


def _seek(_: None, sought: Any, container: Any) -> Said:
    sought, container = simplify(sought), simplify(container)
    if type(container) is str and type(sought) is str:
        yield "member", sought, container, sought in container
    elif is_scalar(sought) and find_base(container) is dict:
        yield from _index(None, container, sought)
    elif is_scalar(sought) and find_base(container):
        yield "member", sought, list_items(container), _contains(container, sought)


def _index(_: None, container: Any, key: Any) -> Said:
    key, base = simplify(key), find_base(container)
    if type(key) not in (str, int) or not (base in (dict, list, tuple) or type(container) is str):
        return
    if base is dict:
        found = _contains(container, key)
    else:
        size = (base or str).__len__(container)
        found = type(key) is int and -size <= key < size
    if not found and not has_marker(key) and holds_marker(container):
        yield "key", container, key, False
    elif base is dict:
        yield "member", key, list_items(container), found
    elif not base and has_marker(container):  # its first letter is seldom what was meant
        yield "type", container, "array", False
    elif base and not found:
        yield "member", key, list(range(len(list_items(container)))), False


def _match(name: str, pattern: Any = None, string: Any = None, flags: Any = 0, *_: Any) -> Said:
    if type(pattern).__name__ == "Pattern":
        pattern, flags = pattern.pattern, pattern.flags
    if type(pattern) is str and type(string := simplify(string)) is str:
        inline = "".join(letter for letter in "ims" if simplify(flags) & getattr(re, letter.upper()))
        compiled = re.compile(pattern, simplify(flags) & (re.I | re.M | re.S | re.X | re.A))
        found = getattr(compiled, name if name in ("match", "fullmatch") else "search")(string)
        inline += "x" * bool(compiled.flags & re.X)
        yield "pattern", string, f"(?{inline})" * bool(inline) + pattern, found is not None


def _call_method(detail: tuple[str, list[str]], receiver: Any, *arguments: Any) -> Said:
    name, keywords = detail
    given, named = arguments[: len(arguments) - len(keywords)], dict(zip(keywords[::-1], arguments[::-1]))
    text, sought = simplify(receiver), simplify(given[0]) if given else None
    if name in ("get", "pop"):
        yield from (
            _index(None, receiver, sought) if find_base(receiver) is dict or type(sought) is str else ()
        )
    elif name in _MATCHING and (receiver is re or receiver is sys.modules.get("regex", re)):
        yield from _match(name, *given[: 2 if name == "split" else 3], **named)
    elif name in _MATCHING and type(receiver).__name__ == "Pattern":
        yield from _match(name, receiver, *given[:1], **named)
    elif type(text) is not str:
        yield from _seek(None, sought, receiver) if name in ("index", "count") else ()
    elif name in _NUMBER_TESTS:
        yield "convert", text, "integer", getattr(text, name)()
    elif name in _CHARACTER_TESTS:
        yield "pattern", text, f"^{_CHARACTER_TESTS[name]}$", getattr(text, name)()
    elif name in ("startswith", "endswith"):
        for each in sought[:20] if type(sought) is tuple else [sought]:
            yield "prefix" if name == "startswith" else "suffix", text, each, getattr(text, name)(each)
    elif name in _SEPARATING and type(sought) is str:
        yield "separator", text, sought, sought in text


def _check_type(_: None, value: Any, kinds: Any) -> Said:
    listed = (
        kinds if type(kinds) is tuple else kinds.__args__ if type(kinds).__name__ == "UnionType" else [kinds]
    )
    names = [JSON_TYPES[each] for each in listed if type(each) is type and each in JSON_TYPES]
    if names and type(value) in JSON_TYPES:
        held = JSON_TYPES[type(value)] in names
        yield "type", value, JSON_TYPES[type(value)] if held else names[0], held


def _loop(_: None, value: Any) -> Said:
    if has_marker(value):
        yield "type", value, "array", False


def _list_deciding(*operands: Any) -> list[str]:
    """The marked texts from which the last operand was made, if that is a yes or a no."""
    texts = (read_bytes(simplify(each)) for each in operands[:-1] if type(operands[-1]) is bool)
    return list(dict.fromkeys(filter(has_marker, texts)))


def _test_verdict(_: None, *operands: Any) -> Said:
    """A value that is kept in a variable, to be tested later."""
    if texts := _list_deciding(*operands):
        yield "truth", operands[-1], texts, operands[-1]


def _test_truth(arguments: list[int] | None, *operands: Any) -> Said:
    value = simplify(operands[-1])
    shown = None if arguments is None else [read_bytes(operands[slot]) for slot in arguments]
    if not holds_marker(shown) and (texts := _list_deciding(*operands)):
        shown = [*(shown or ()), *texts]
    held = bool(value) if is_scalar(value) else bool(list_items(value)) or not find_base(value)
    yield "truth", value, shown, held


def _test_presence(_: None, value: Any) -> Said:
    """No text that an answer could hold is None, so the value itself is left out."""
    yield "truth", None if value is None else {}, None, value is not None


def _convert(detail: tuple[str, str], value: Any, layout: Any = None) -> Said:
    """It has raised."""
    owner, name = detail
    if type(value := simplify(value)) is str and (name != "load" or "yaml" in owner.lower()):
        yield "convert", value, layout or ("date" if owner == "date" else CONVERSIONS[name]), False


def match_case(pattern: tuple[str, Any], value: Any, scope: dict[str, Any]) -> Said:
    kind, part = pattern
    if kind == "name":
        first, *rest = part.split(".")
        part = scope.get(first)
        for name in rest:
            members = vars(part)
            part = members.get("_member_map_", members).get(name)
    if kind in ("value", "name"):
        yield from _compare("Eq", value, part)
    elif kind == "any":
        yield from (said for each in part for said in match_case(each, value, scope))
    elif kind == "list":
        yield from _check_type(None, value, list)
        if type(value) in (list, tuple) and ("MatchStar", None) not in part:
            yield from _measure(("Eq", 0), value, len(part))
        for each, item in zip(part, list_items(value)):
            yield from match_case(each, item, scope)
    elif kind in ("keys", "attributes"):
        members = read_members(value) if kind == "attributes" else value if type(value) is dict else {}
        for key, each in part.items():
            if key in members:
                yield from match_case(each, members[key], scope)
            elif kind == "keys":
                yield from _index(None, value, key)


KINDS: dict[str, Callable[..., Said]] = {
    "compare": _compare,
    "convert": _convert,
    "index": _index,
    "length": _measure,
    "loop": _loop,
    "member": _seek,
    "method": _call_method,
    "present": _test_presence,
    "truth": _test_truth,
    "type": _check_type,
    "unpack": _unpack,
    "verdict": _test_verdict,
}
