"""Compares JSON values, and shows where they part."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import brief, visible, visible_json

ABSENT = object()
_SHOWN = 3
_CONTEXT = 30


class Difference(NamedTuple):
    path: tuple[str | int, ...]
    expected: Json
    actual: Json

    @property
    def pointer(self) -> str:
        return "".join("/" + str(step)[:80].replace("~", "~0").replace("/", "~1") for step in self.path)


def differences(expected: Json, actual: Json, path: tuple[str | int, ...] = ()) -> Iterator[Difference]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | actual:
            yield from differences(expected.get(key, ABSENT), actual.get(key, ABSENT), (*path, key))
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, item in enumerate(expected):
            yield from differences(item, actual[index], (*path, index))
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):  # to Python, True == 1
        yield Difference(path, expected, actual)


def same(expected: Json, actual: Json) -> bool:
    return next(differences(expected, actual), None) is None


def show(value: Json, whole: bool) -> str:
    if value is ABSENT:
        return "(no such key)"
    return visible_json(value, None) if whole else brief(value)


def describe(found: list[Difference], whole: bool = False) -> str:
    shown = found if whole else found[:_SHOWN]
    lines = [line for difference in shown for line in _lines(difference, whole)]
    if len(found) > len(shown):
        lines.append("and more")
    return "\n".join(lines)


def _lines(difference: Difference, whole: bool) -> list[str]:
    expected, actual, where = (
        difference.expected,
        difference.actual,
        visible(difference.pointer) or "the output",
    )
    if isinstance(expected, str) and isinstance(actual, str):
        at = _parting(expected, actual)
        where += f", after {at} equal characters: {_code(actual, at)} where {_code(expected, at)} belongs"
        shown = _window(expected, at), _window(actual, at)
    elif isinstance(expected, list) and isinstance(actual, list):
        at = _parting(expected, actual)
        where += f": length {len(actual)}, not {len(expected)}" + (f"; from item {at} on" if at else "")
        shown = show(expected[at:], whole), show(actual[at:], whole)
    else:
        shown = show(expected, whole), show(actual, whole)
    return [f"at {where}", f"expected {shown[0]}", f"     got {shown[1]}"]


def _parting(expected: Sequence[Json], actual: Sequence[Json]) -> int:
    pairs = enumerate(zip(expected, actual, strict=False))
    return next((index for index, pair in pairs if not same(*pair)), min(len(expected), len(actual)))


def _code(text: str, at: int) -> str:
    """By number, since two characters can look alike."""
    return f"U+{ord(text[at]):04X}" if at < len(text) else "the end"


def _window(text: str, at: int) -> str:
    start, end = max(0, at - _CONTEXT), at + _CONTEXT
    return "..." * (start > 0) + brief(text[start:end], 12 * _CONTEXT + 2) + "..." * (end < len(text))
