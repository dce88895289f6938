"""The answer's schema, and its tolerant reading (spec/consequence.md, "Answer").

Reading never raises. A bad entry costs that entry alone, and never uses up its id.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, get_args

from oneturn._value import texts
from oneturn.outcome import Applied, Judged, NoPrediction, Prediction, Reason, Verdict
from oneturn.text import fold

Schema = dict[str, Any]
_GRADE_TEXT = re.compile(r"\+?0*([123])")  # GRADE-1, with the sign and zeros of GRADE-4
_VERDICTS = get_args(Verdict)


def answer_schema(*, judging: bool, graded: bool) -> Schema:
    """ANSWER-1."""
    applied: Schema = {"id": {"type": "string"}, "why": {"type": "string"}}
    if graded:
        applied["grade"] = {"type": "integer", "enum": [1, 2, 3]}
    arrays = {"moves": {"type": "string"}, "applies": _closed(applied)}
    if judging:
        verdict = {"type": "string", "enum": list(_VERDICTS)}
        judged = {"id": {"type": "string"}, "verdict": verdict, "avoids_consequence": {"type": "boolean"}}
        arrays["resolved"] = _closed(judged)
    return _closed({name: {"type": "array", "items": items} for name, items in arrays.items()})


def _closed(members: Schema) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": members, "required": list(members)}


def refuse_constant(name: str) -> NoReturn:
    """Python's parser takes NaN and Infinity unless it is stopped."""
    raise ValueError(f"{name} is not JSON")


def parse_answer(text: str, lessons: Iterable[str], pending: Iterable[str] = ()) -> Prediction | NoPrediction:
    """Reads JSON text, given the ids of the lessons and of the pending lessons (ANSWER-2)."""
    lessons, pending = texts(lessons, "lessons"), texts(pending, "pending")
    try:
        answer = json.loads(text, parse_constant=refuse_constant)
    except (ValueError, RecursionError) as error:
        return NoPrediction(Reason.NOT_JSON, str(error))
    return read_answer(answer, lessons, pending)


def read_answer(answer: object, lessons: Iterable[str], pending: Iterable[str]) -> Prediction | NoPrediction:
    if not isinstance(answer, dict) or not isinstance(answer.get("applies"), list):
        return NoPrediction(Reason.NO_APPLIES)
    applies = tuple(_applies(answer["applies"], set(lessons)))
    resolved = tuple(_resolved(answer.get("resolved"), set(pending)))
    return Prediction(applies, resolved, dropped=len(answer["applies"]) - len(applies))


def _entries(array: object) -> Iterator[tuple[str, dict[str, object]]]:
    for entry in array if isinstance(array, list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("id"), str):
            yield entry["id"], entry


def _applies(array: object, unseen: set[str]) -> Iterator[Applied]:
    """ANSWER-3."""
    for id, entry in _entries(array):
        if id in unseen and (grade := _grade(entry.get("grade"))):
            unseen.remove(id)
            yield Applied(id, grade)


def _grade(value: object) -> int | None:
    """GRADE-1 to GRADE-4."""
    if value is None:
        return 2
    if type(value) is int and 1 <= value <= 3:  # not isinstance: True is an int too
        return value
    if isinstance(value, str) and (match := _GRADE_TEXT.fullmatch(fold(value))):
        return int(match[1])
    return None


def _resolved(array: object, unseen: set[str]) -> Iterator[Judged]:
    """VERDICT-1 and VERDICT-2."""
    for id, entry in _entries(array):
        verdict: Any = entry.get("verdict")
        if id in unseen and verdict in _VERDICTS:
            unseen.remove(id)
            yield Judged(id, verdict, entry.get("avoids_consequence") is True)
