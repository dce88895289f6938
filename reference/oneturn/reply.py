"""From a model's free text to an answer (spec/reply.md).

Nothing is repaired, and nothing is chosen among candidates: either would let a planted verdict in.
"""

import json
import re
from collections.abc import Iterable
from typing import Literal

from oneturn._value import texts
from oneturn.answer import read_answer, refuse_constant
from oneturn.outcome import NoPrediction, Prediction, Reason
from oneturn.text import SPACES, WHITE_SPACE

Stop = Literal["end", "length", "refusal", "tool_call"]
_BAD_STOPS = {"length": Reason.CUT_OFF, "refusal": Reason.REFUSED, "tool_call": Reason.TOOL_CALL}
# ASCII, or the Kelvin sign would match "k".
_REASONING = re.compile(rf"{WHITE_SPACE}*<think>(.*?</think>)?", re.IGNORECASE | re.ASCII | re.DOTALL)
OPENING = re.compile(rf'\{{{WHITE_SPACE}*"')


class _DuplicateKey(ValueError):
    pass


def _object(members: list[tuple[str, object]]) -> dict[str, object]:
    if len(unique := dict(members)) < len(members):
        raise _DuplicateKey
    return unique


def _number(literal: str) -> float:
    number = float(literal)
    return int(number) if number.is_integer() else number  # REPLY-5


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, parse_constant=refuse_constant)


def read_final_text(
    text: str, lessons: Iterable[str], pending: Iterable[str] = (), *, stop: Stop, untrusted: str
) -> Prediction | NoPrediction:
    """The profile's rules alone. They know one wrapper, so a model's raw text goes to `read_reply`."""
    lessons, pending = texts(lessons, "lessons"), texts(pending, "pending")
    if stop != "end":  # REPLY-1
        return NoPrediction(_BAD_STOPS.get(stop, Reason.MODEL_FAILED), f"the model stopped with {stop!r}")
    if reasoning := _REASONING.match(text):  # REPLY-2
        if not reasoning[1]:
            return NoPrediction(Reason.CUT_OFF, "the reasoning block is never closed")
        text = text[reasoning.end() :]
    if not (opening := OPENING.search(text)):  # REPLY-3
        return NoPrediction(Reason.NOT_JSON, "no object opens")
    try:
        answer, end = DECODER.raw_decode(text, opening.start())
    except _DuplicateKey:
        return NoPrediction(Reason.AMBIGUOUS, "an object repeats a key")
    except (ValueError, RecursionError) as error:
        return NoPrediction(Reason.NOT_JSON, str(error))
    if OPENING.search(text, end):
        return NoPrediction(Reason.AMBIGUOUS, "a second object opens")
    if SPACES.sub("", text[opening.start() : end]) in SPACES.sub("", untrusted):  # REPLY-4
        return NoPrediction(Reason.ECHO, "the object stands in the untrusted text")
    return read_answer(answer, lessons, pending)
