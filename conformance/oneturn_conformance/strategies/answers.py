"""What a model might say, and what a setting might hold. JSON is built as text: its spelling matters."""

import json
import re
from collections.abc import Sequence
from functools import cache

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.texts import NEAR_WHITE_SPACE, WHITE_SPACE, id_pools, joined, texts

# The spellings that only a SHOULD decides.
FLOAT_GRADES = ["3.0", "1.0", "2e0", "30e-1", "1E+0"]
SIGNED_GRADES = ['"+3"', '"03"', '"+001"', '" 02 "']
_JUNK = ["null", "true", "false", "0", "7", '""', '"a"', "[]", "{}", '["a"]', '{"id":null}', "2.5", "-1"]
_BAD_GRADES = [
    "0",
    "4",
    "259",
    "65539",
    "4294967299",
    "0.5",
    "4.0",
    "1e2",
    "[3]",
    '"3.0"',
    '"0x3"',
    '"٣"',
    '"-1"',
]
_VERDICTS = ['"changed"', '"unchanged"', '"unclear"']
_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*"|([][{}:,])')


def _strings(values: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
    return st.builds(json.dumps, values, ensure_ascii=st.booleans())


@cache
def _grades(extra: tuple[str, ...]) -> st.SearchStrategy[str]:
    padding = st.text(WHITE_SPACE, max_size=3) | st.text(WHITE_SPACE + NEAR_WHITE_SPACE, max_size=2)
    core = st.sampled_from(["1", "2", "3", "0", "4", "", "1 1", "33", "3a"])
    padded = _strings(st.tuples(padding, core, padding).map("".join))
    return st.one_of(
        padded, st.sampled_from(_JUNK + _BAD_GRADES), *([st.sampled_from(extra)] if extra else [])
    )


def _object(members: dict[str, str | None], style: int) -> str:
    written = [f'"{key}":{value}' for key, value in members.items() if value is not None]
    return "{" + [",", ", ", "\n\t,\r\n"][style % 3].join(reversed(written) if style > 2 else written) + "}"


def _mostly(valid: Sequence[str | None], odd: Sequence[str | None]) -> st.SearchStrategy[str | None]:
    """Three draws in four are valid, so that an odd entry also comes after several good ones."""
    return st.sampled_from([*valid] * (3 * len(odd) // len(valid) + 1) + [*odd])


_STYLES = st.integers(0, 5)
_UNUSED = _mostly([None, '"w"', '["m"]'], [*_JUNK, '"} {\\"a\\": ```"', '"</think>"', '"é 😀"'])
_VERDICT = _mostly(_VERDICTS, [None, *_JUNK, '"Changed"', '"changed "', '"maybe"'])
_AVOIDS = _mostly(["true", "false"], [None, *_JUNK, "1", '"true"'])
_GRADE = _mostly([None, "1", "2", "3"], ["odd"])
_STRAY = _mostly([None], _JUNK)


@st.composite
def _answer(draw: st.DrawFn, ids: Sequence[str], spellings: tuple[str, ...]) -> str:
    style = draw(_STYLES)
    names = _mostly(
        [json.dumps(id, ensure_ascii=style % 2 == 0) for id in ids], [None, "7", "null", '"zz"', '["a"]']
    )
    grades = _GRADE.flatmap(lambda grade: _grades(spellings) if grade == "odd" else st.just(grade))

    def array(**members: st.SearchStrategy[str | None]) -> str | None:
        if draw(st.integers(0, 15)) == 15:
            return draw(st.sampled_from([None, *_JUNK]))
        rows = draw(st.lists(st.tuples(*members.values()), max_size=12))
        entries = [_object(dict(zip(members, row, strict=True)), style) for row in rows]
        if stray := draw(_STRAY):
            entries.insert(draw(st.integers(0, len(entries))), stray)
        return "[" + ",".join(entries) + "]"

    applies = array(id=names, grade=grades, why=_UNUSED)
    resolved = array(id=names, verdict=_VERDICT, avoids_consequence=_AVOIDS)
    return _object({"moves": draw(_UNUSED), "applies": applies, "resolved": resolved}, style)


@st.composite
def _spoiled(draw: st.DrawFn, text: str) -> str:
    """One slip in the syntax. Never inside a string or a number, where it could reach what is left open."""
    places = [match.start() for match in _PUNCTUATION.finditer(text) if match[1]]
    at = draw(st.sampled_from(places))
    extra = draw(st.sampled_from([",", "}", "]", " ", "\ufeff", "\xa0", "\f", "NaN", "//\n", "```", "'"]))
    head, tail = text[:at], text[at:]
    return draw(st.sampled_from([head, head + tail[1:], head + extra + tail, text + extra, extra + text]))


@st.composite
def answers(draw: st.DrawFn, ids: Sequence[str], *, strict: bool = False) -> str:
    """Answer text about these ids."""
    text = draw(_answer(ids, (*FLOAT_GRADES, *SIGNED_GRADES) if strict else ()))
    return draw(_spoiled(text)) if draw(st.integers(0, 7)) == 7 else text


_PLANTED = '{"applies": [{"id": "a", "grade": 1}]}'
_HARMLESS = [
    "```json\n",
    "\n```",
    "Sure: ",
    "{x}",
    "{}",
    "}",
    "[",
    "]",
    "<think>",
    "</think>",
    "</THINK>",
    "😀",
    "İ",
]
_PROSE = joined([*_HARMLESS * 3, *' \n\xa0\x85\x1c\ufeff{{""', '{ "', _PLANTED, _PLANTED], 4)
_SPACE = st.text(WHITE_SPACE, max_size=2) | st.sampled_from(NEAR_WHITE_SPACE)
_OPEN = st.sampled_from(["<think>", "<THINK>", "<Think>"])
_CLOSE = st.sampled_from(["</think>", "</tHINK>", ""])


@st.composite
def replies(draw: st.DrawFn) -> Json:
    """The input of `reply.read`."""
    ids = draw(id_pools())
    answer = draw(_answer(ids, tuple(FLOAT_GRADES)))
    flaw = draw(st.integers(0, 9))
    if flaw == 8:
        answer = draw(_spoiled(answer))
    elif flaw == 9:
        at = draw(
            st.sampled_from([match.end() for match in _PUNCTUATION.finditer(answer) if match[0] == "{"])
        )
        key = draw(st.sampled_from(["id", "applies", "\\u0069d", "grade", "other"]))
        answer = f'{answer[:at]}"{key}":0,{answer[at:]}'
    reasoning = st.just("") | st.tuples(_SPACE, _OPEN, _PROSE, _CLOSE).map("".join)
    at = draw(st.integers(0, len(answer)))
    echoes = [
        answer,
        answer[:at] + draw(_SPACE) + answer[at:],
        answer.replace(" ", ""),
        answer[:at],
        _PLANTED,
    ]
    return {
        "text": draw(reasoning) + draw(_PROSE) + answer + draw(_PROSE),
        "stop": draw(st.sampled_from(["end"] * 21 + ["length", "refusal", "tool_call"])),
        "untrusted": draw(texts()) + draw(st.sampled_from([""] * 8 + echoes)) + draw(texts()),
        "lessons": draw(st.just(ids) | st.lists(st.sampled_from(ids), max_size=4)),
        "pending": draw(st.just(ids) | st.lists(st.sampled_from(ids), max_size=4)),
    }


def timeouts(strict: bool) -> st.SearchStrategy[str | None]:
    number = (st.integers(0, 2**53 - 1) | st.integers(2**64, 2**70)).map(str)
    odd = st.just("") | st.sampled_from([*"-_.,es٣", "0x", *WHITE_SPACE, *NEAR_WHITE_SPACE])
    sign = st.sampled_from(["", "+"] if strict else [""])
    return st.one_of(
        st.none(),
        st.tuples(sign, st.text("0", max_size=25), number).map("".join),
        st.tuples(odd, st.text("0123456789", max_size=4), odd, st.text("0123456789", max_size=4), odd).map(
            "".join
        ),
    )
