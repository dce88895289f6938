"""Rewrites a value of an answer so that one of the program's comparisons comes out the other way.

The comparison shows a *piece* of the value, as the program had it at that moment: cut out, stripped or in
another case. The piece is found again in the value, and replaced by what it was compared with. The rest
stays, so an answer that passed earlier checks still does, and keeps its markers. Fuzzers call this
input-to-state correspondence.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TypeAlias

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.derived import BLANK, PROSE
from oneturn_conformance.gate.standin import forms
from oneturn_conformance.gate.standin.schema.open_places import fit_marker
from oneturn_conformance.gate.standin.schema.patterns import list_marked_matches
from oneturn_conformance.gate.standin.schema.reading import Position
from oneturn_conformance.gate.standin.schema.values import Writer

Change: TypeAlias = Callable[[Json], Sequence[Json]]  # from a piece to what could stand in its place

LONGEST = 200_000  # characters of a text that is padded
_MEMBERS = 32  # of a table
_MANY = 12  # separators, for a program that counts them
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TYPES = {"object": {BLANK: PROSE}, "array": [PROSE], "string": PROSE, "number": 7, "boolean": True}
_CONVERSIONS = {
    "integer": ["7", "1000000", "0"],
    "number": ["7", "0.5", "1000000"],
    "json": [forms.OBJECT, forms.LIST],
    "yaml": [forms.OBJECT, forms.LIST],
    "python": [forms.LIST, forms.OBJECT],
    "sql": [forms.SQL],
    "date": [forms.FAR_AHEAD, "2000-01-01"],
    "date-time": [f"{forms.FAR_AHEAD}T10:00:00{zone}" for zone in ("", "+00:00")] + ["2000-01-01T10:00:00"],
    "uuid": ["00000000-0000-4000-8000-000000000000"],
    "url": [forms.SHORT_FORMS["a web address"]],
}


class _MarkingWriter(Writer):
    def fit_scalar(self, schema: Json, kind: str, at: Position) -> Json:
        return (kind == "string" and fit_marker(schema, BLANK)) or super().fit_scalar(schema, kind, at)


def has_marker(value: Json) -> bool:
    """Or a tracer."""
    return bool(derived.PATTERN.search(value if type(value) is str else json.dumps(value)))


def blank_out(value: Json) -> Json:
    def blank(marker: re.Match[str]) -> str:
        return BLANK.upper() if marker[0].isupper() else BLANK.title() if marker[0].istitle() else BLANK

    return json.loads(derived.PATTERN.sub(blank, json.dumps(value)))


def list_changes(operation: str, value: Json, other: Json, held: bool) -> list[tuple[Json, Change]]:
    """Each side of the comparison that could be a piece of an answer, with what to put in its place."""
    sides: list[tuple[Json, Change]]
    match operation:
        case "equal" if held:
            sides = [(value, _negate)]
        case "equal":
            sides = [(value, lambda _: [other]), (other, lambda _: [value])]
        case "order":
            sides = [(value, lambda _: _cross(value, other)), (other, lambda _: _cross(other, value))]
        case "member" if held:
            sides = [(value, _negate), (other, _negate)]
        case "member":
            sides = [(value, lambda _: _pick(other)), (other, lambda piece: _insert(piece, value))]
        case "key":
            sides = [(value, lambda piece: _add_keys(piece, other if type(other) is list else [other]))]
        case "length":
            sides = [(value, lambda piece: _resize(piece, other))]
        case "truth":
            arguments = other if type(other) is list else [other]
            # A function of two texts often compares them.
            tries = [each for each in arguments if type(each) is str and each and not has_marker(each)]
            tries += [*forms.SHORT_FORMS.values(), f"{BLANK}\té"]  # the last is not plain text
            turn = (lambda _: [""]) if value and type(value) is str else _negate
            sides = [(value, turn), *((each, lambda _: tries) for each in filter(has_marker, arguments))]
        case "type" if not held:
            sides = [(value, lambda _: [_TYPES[other]] if other in list(_TYPES) else [])]
        case "convert" if not held:
            sides = [(value, lambda _: _convert(str(other)))]
        case "schema":
            sides = [(value, lambda _: [_MarkingWriter().fill(other)])]
        case "separator" | "type" if held:  # plain words have had the other outcome
            sides = []
        case _ if held:
            sides = [(value, _negate)]
        case _:
            sides = [(value, lambda piece: _add_text(operation, piece, other))]
    # A side without a marker is the program's own, if the other has one.
    return [side for side in sides if has_marker(side[0])] or sides[: 2 if _is_scalar(other) else 1]


def _is_scalar(value: Json) -> bool:
    return type(value) not in (list, dict)


def _negate(piece: Json) -> Sequence[Json]:
    if type(piece) is str:
        return [BLANK, ""] if piece else [PROSE]
    if type(piece) in (int, float):
        return [0, piece + 1] if piece else [1]
    return [not piece] if type(piece) is bool else [type(piece)()] if piece else [PROSE]


def _cross(piece: Json, bound: Json) -> Sequence[Json]:
    """Just past the bound comes first, since a band between two bounds may be narrow."""
    if type(bound) is str:
        if _DATE.match(bound):
            return [
                _DATE.sub(day, piece if _DATE.match(str(piece)) else bound) for day in _CONVERSIONS["date"]
            ]
        return [bound, f"{bound}a", bound[:-1]]
    if type(bound) not in (int, float):
        return []
    way = -1 if type(piece) in (int, float) and piece >= bound else 1
    steps = (1, 0, -1, 0.001) if bound == int(bound) else (0.001, 0, -0.001)
    return [round(bound + way * step, 6) for step in steps]


def _pick(table: Json) -> Sequence[Json]:
    if type(table) is str:
        return [" ".join(table.split()[:6])]
    return [each for each in table if _is_scalar(each)][:_MEMBERS] if type(table) is list else []


def _insert(piece: Json, sought: Json) -> Sequence[Json]:
    if type(piece) is dict:
        return _add_keys(piece, [sought])
    if type(piece) is list:
        return [[sought, *piece]]
    if type(sought) is not str:
        return []
    between = [f"{BLANK}{sought}{piece}"] * (not sought[:1].isalnum())  # a sign stands between words
    return [*between, f"{sought} {piece}", f"{piece}\n{sought} {BLANK}"]


def _add_keys(piece: Json, keys: list[Json]) -> Sequence[Json]:
    if names := [key for key in keys if type(key) is str]:
        return [(piece if type(piece) is dict else {BLANK: PROSE}) | dict.fromkeys(names, PROSE)]
    count = max((abs(key) for key in keys if type(key) is int), default=0) + 1
    return _resize(piece, count)[1:2] if type(piece) is list else [[piece] * min(count, 100)]


def _resize(piece: Json, bound: Json) -> Sequence[Json]:
    if type(bound) not in (int, float) or type(piece) not in (str, list):
        return []
    way, most = -1 if len(piece) > bound else 1, LONGEST if type(piece) is str else 100
    sizes = [size for size in (int(bound) + way, int(bound), int(bound) - way) if 0 <= size <= most]
    if type(piece) is list:
        return [((piece or [PROSE]) * size)[:size] for size in sizes]
    start = piece if len(piece) < min(sizes, default=0) else BLANK
    texts = [(start if size >= len(start) else "").ljust(size, "x") for size in sizes]
    return [BLANK, *texts] if way < 0 and bound > len(BLANK) else texts


def _convert(kind: str) -> Sequence[Json]:
    if "%" in kind:
        with suppress(ValueError):
            return [datetime.fromisoformat(f"{day}T10:00Z").strftime(kind) for day in _CONVERSIONS["date"]]
    return _CONVERSIONS.get(kind, [])


def _add_text(operation: str, piece: Json, text: Json) -> Sequence[Json]:
    if type(piece) is not str or type(text) is not str:
        return []
    if operation == "pattern":
        matches = list_marked_matches(text, BLANK)
        # A pattern may only find the start of a line, and the program takes the rest.
        longer = (each + piece for each in matches[:1] if not has_marker(each))
        return [*longer, *matches, *(piece + gap + each for each in matches[:1] for gap in " \n")]
    return {
        "prefix": [f"{text}{piece}", f"{piece}\n{text}{BLANK}"],
        "suffix": [f"{piece}{text}"],
        "separator": [f"{piece}{text}{BLANK}", f"{BLANK}{text}{piece}", piece + f"{text}{BLANK}" * _MANY],
    }.get(operation, [])


def rewrite(written: Json, piece: Json, change: Change, names: Sequence[str] = ()) -> Iterator[Json]:
    """Each way to change the piece, wherever it stands in the value. `names` tell equal members apart."""
    if is_same(written, piece):
        yield from change(written)
    elif type(written) is dict:
        named = [key for key in written if key in names]
        for key in named if named and not has_marker(piece) else written:
            yield from (written | {key: new} for new in rewrite(written[key], piece, change, names))
            if has_marker(key) and is_same(key, piece):
                renamed = (new for new in change(key) if type(new) is str)
                yield from (
                    {new if each == key else each: written[each] for each in written} for new in renamed
                )
    elif type(written) is list:
        for index, item in enumerate(written[:3]):
            changed = rewrite(item, piece, change, names)
            yield from ([*written[:index], new, *written[index + 1 :]] for new in changed)
    elif type(written) is str:
        yield from _rewrite_text(written, piece, change, names)


def is_same(written: Json, piece: Json) -> bool:
    if type(written) is str and type(piece) is str:
        return written.strip().casefold() == piece.strip().casefold()
    if type(written) is dict and type(piece) in (dict, list) and has_marker(list(written)):
        return set(filter(has_marker, written)) <= {str(key) for key in piece}  # a copy of it, or its keys
    if type(written) is str and type(piece) in (int, float):
        return bool(re.fullmatch(r"-?\d+(\.\d+)?", written.strip())) and float(written) == piece
    return bool(written == piece) and (type(written) is bool) == (type(piece) is bool)


def _as_text(value: Json) -> str:
    return value if type(value) is str else json.dumps(value)


def _rewrite_text(text: str, piece: Json, change: Change, names: Sequence[str]) -> Iterator[str]:
    if f": {json.dumps(text)}" in json.dumps(piece):  # it only holds the text, as the provider's message does
        return
    for opener in list(re.finditer(r"[{[]", text))[:5]:
        with suppress(ValueError):
            value, end = json.JSONDecoder().raw_decode(text, opener.start())
            if changed := list(rewrite(value, piece, change, names)):
                yield from (text[: opener.start()] + json.dumps(new) + text[end:] for new in changed)
                return
            break
    if type(piece) is dict and not has_marker(list(piece)):  # the program has built it, with keys of its own
        return
    if type(piece) is dict:
        yield from _add_lines(text, piece, change)
    if span := _find_span(text, piece):
        if type(piece) is list:  # the program has split it. Its own separator is put between the new items
            joint = _find_joint(text, piece)
            changed = [joint.join(map(_as_text, new)) for new in change(piece) if type(new) is list]
        else:
            found = text[span[0] : span[1]] if type(piece) is str else piece
            changed = [_as_text(new) for new in change(found) if new is not None]
        yield from (text[: span[0]] + new + text[span[1] :] for new in changed)


def _add_lines(text: str, entries: dict[str, Json], change: Change) -> Iterator[str]:
    """The program has read a key and its value from a line. Such a line is added for each new key."""
    for key, value in entries.items():
        lines = (each for each in text.splitlines() if has_marker(value) and _find_span(each, value))
        if has_marker(key) and (line := next(lines, "")) and (span := _find_span(line, key)):
            for new in (
                each for each in change(entries) if type(each) is dict and each.keys() > entries.keys()
            ):
                added = (line[: span[0]] + name + line[span[1] :] for name in new if name not in entries)
                yield "\n".join([text, *added])
            return


def _find_joint(text: str, items: list[Json]) -> str:
    first, second = (_find_span(text, item) for item in [*items, None, None][:2])
    return text[first[1] : second[0]] if first and second and first[1] < second[0] else "\n"


def _find_span(text: str, piece: Json) -> tuple[int, int] | None:
    if type(piece) in (int, float):
        numbers = re.finditer(r"(?<![\w.-])-?\d+(?:\.\d+)?(?![\w-])", text)
        return next((each.span() for each in numbers if float(each[0]) == piece), None)
    if type(piece) is str and piece.strip():
        start = re.search(re.escape(piece.strip()), text, re.I)
        if start and (len(piece) > 3 or not start.start()):
            return start.span()
        if _DATE.match(piece) and (day := re.search(rf"{piece[:10]}[\dT:+Z.]*", text)):
            return day.span()
    markers = {each.casefold() for each in derived.PATTERN.findall(_as_text(piece))}
    spans = [each.span() for each in derived.PATTERN.finditer(text) if each[0].casefold() in markers]
    return (spans[0][0], spans[-1][1]) if spans else None
