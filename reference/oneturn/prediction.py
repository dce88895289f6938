"""One quarantined call that predicts and judges (spec/consequence.md, "Prediction").

The model function is called once, and no failure of it escapes as an exception.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import final, get_args

from attrs import evolve, field, frozen
from attrs.validators import in_, instance_of

from oneturn._value import Sealed
from oneturn.answer import Schema, answer_schema, parse_answer
from oneturn.lessons import Lesson, Pending
from oneturn.outcome import NoPrediction, Prediction, Reason
from oneturn.prompt import build_prompt
from oneturn.quarantine import Pass, Request
from oneturn.reply import Stop, read_final_text
from oneturn.unwrapping import unwrap
from oneturn.wording import WORDING, Layout, Wording

TIMEOUT_SETTING = "BORG_PREDICT_TIMEOUT_S"
DEFAULT_TIMEOUT = 45
_SECONDS = re.compile(r"\+?0*([0-9]{1,20})")  # TIMEOUT-1, with the sign of TIMEOUT-2


@final
@frozen
class Answer(Sealed):
    """JSON text and nothing else, from a model function that has isolated the answer itself."""

    text: str = field(validator=instance_of(str))
    cost: float | None = None


@final
@frozen
class Reply(Sealed):
    """A model's free text, to be read by the profiles `unwrap` and `reply`."""

    text: str = field(validator=instance_of(str))
    stop: Stop = field(validator=in_(get_args(Stop)))
    cost: float | None = None
    detail: str = field(default="", eq=False)  # the server's own words, if the model did not finish


# To fail, a model function raises. It also keeps the deadline, since only I/O can.
Model = Callable[[Request, Schema], Answer | Reply]


def predict(
    model: Model,
    quarantine: Pass,
    work: str,
    lessons: Sequence[Lesson],
    pending: Sequence[Pending] = (),
    *,
    layout: Layout = "shortlist",
    graded: bool = True,
    hardened: bool = True,
    wording: Wording = WORDING,
) -> Prediction | NoPrediction:
    """Asks which lessons the work runs into, and what became of the pending ones."""
    lessons, pending = tuple(lessons), tuple(pending)  # read twice, so an iterator would lose every id
    prompt = build_prompt(
        work, lessons, pending, layout=layout, graded=graded, hardened=hardened, wording=wording
    )
    request, schema = quarantine.ask(prompt), answer_schema(judging=bool(pending), graded=graded)
    try:
        said: object = model(request, schema)  # PREDICT-1
    except Exception as error:  # PREDICT-3
        reason = Reason.TIMED_OUT if isinstance(error, TimeoutError) else Reason.MODEL_FAILED
        notes = map(str, getattr(error, "__notes__", ()))
        return NoPrediction(reason, " ".join([f"{type(error).__name__}: {error}", *notes]))
    ids = [lesson.id for lesson in lessons], [item.lesson.id for item in pending]
    if isinstance(said, Answer):
        outcome = parse_answer(said.text, *ids)
    elif isinstance(said, Reply):
        # Both as shown and as given: a model may quote a planted object with or without hardening's marks.
        untrusted = prompt + _given(work, lessons, pending)
        outcome = read_reply(said.text, *ids, stop=said.stop, untrusted=untrusted)
        outcome = outcome or evolve(outcome, detail=said.detail or outcome.detail)
    else:
        return NoPrediction(Reason.MODEL_FAILED, f"expected an Answer or a Reply, got {type(said).__name__}")
    return outcome and evolve(outcome, cost=said.cost or 0.0)  # PREDICT-2


def read_reply(
    text: str, lessons: Iterable[str], pending: Iterable[str] = (), *, stop: Stop, untrusted: str
) -> Prediction | NoPrediction:
    """UNWRAP-5: reads raw text. `untrusted` is all that the model was shown of strangers' writing."""
    if (final_text := unwrap(text)) is None and stop == "end":
        return NoPrediction(Reason.CUT_OFF, "no final text can be told from the reasoning")
    return read_final_text(final_text or "", lessons, pending, stop=stop, untrusted=untrusted)


def _given(work: str, lessons: Sequence[Lesson], pending: Sequence[Pending]) -> str:
    parts = [work, *(text for item in pending for text in (item.before, item.after))]
    for lesson in (*lessons, *(item.lesson for item in pending)):
        parts += [lesson.id, lesson.question, *lesson.situations, lesson.consequence]
    return "\n".join(parts)


def read_timeout(value: str | None) -> int:
    """Whole seconds, from the text of the setting `TIMEOUT_SETTING`."""
    match = _SECONDS.fullmatch(value or "")
    return int(match[1]) if match and int(match[1]) < 2**64 else DEFAULT_TIMEOUT
