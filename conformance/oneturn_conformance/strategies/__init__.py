"""Hypothesis strategies for the input of every operation.

    @given(inputs("answer.parse"))
    def test_my_parser(input): ...

No input depends on what the specification leaves open. None depends on a SHOULD unless `strict` is set.
"""

import json

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.answers import answers, replies, timeouts
from oneturn_conformance.strategies.prompts import checkpoints, lessons, passes, pending_lists
from oneturn_conformance.strategies.schemas import narrowings, schemas
from oneturn_conformance.strategies.texts import clips, id_pools, texts
from oneturn_conformance.strategies.wrappers import raw_predictions, raw_texts

__all__ = ["answers", "id_pools", "inputs", "lessons", "pending_lists", "raw_texts", "schemas", "texts"]

# Some implementations hand the prompt to a program as one argument, and Linux allows 128 KiB.
_CALL_BYTES = 100_000


def inputs(op: str, *, strict: bool = False, hardened: bool = False) -> st.SearchStrategy[Json]:
    """Inputs for one operation. `hardened` sets that flag, and aims the texts at the prompt's structure."""
    layouts, flag = st.sampled_from(["shortlist", "whole"]), {"hardened": True} if hardened else {}
    flagged: dict[str, st.SearchStrategy[Json]] = {
        "judge.section": st.fixed_dictionaries(
            {"pending": id_pools().flatmap(lambda ids: pending_lists(ids, hardened))}
        ),
        "prompt.build": checkpoints(hardened),
        "template.hash": st.fixed_dictionaries({"layout": layouts, "graded": st.booleans()}),
        "predict.run": _predictions(strict, hardened),
    }
    if op in flagged:
        return flagged[op].map(lambda input: input | flag)
    plain: dict[str, st.SearchStrategy[Json]] = {
        "pass.ask": passes(),
        "text.clip": clips(),
        "answer.schema": st.fixed_dictionaries({"judging": st.booleans(), "graded": st.booleans()}),
        "answer.parse": _parses(strict),
        "timeout.read": st.fixed_dictionaries({"value": timeouts(strict)}),
        "reply.read": replies(),
        "handoff.narrow": narrowings(),
        "handoff.places": st.fixed_dictionaries({"schema": schemas()}),
        "reply.unwrap": st.fixed_dictionaries({"text": raw_texts()}),
        "predict.reply": raw_predictions(),
    }
    if hardened or op not in plain:
        raise ValueError(f"there is no {'hardened ' * hardened}operation {op!r}")
    return plain[op]


@st.composite
def _parses(draw: st.DrawFn, strict: bool) -> Json:
    ids = draw(id_pools())
    some = st.just(ids) | st.lists(st.sampled_from(ids), max_size=6)
    return {"answer": draw(answers(ids, strict=strict)), "lessons": draw(some), "pending": draw(some)}


@st.composite
def _predictions(draw: st.DrawFn, strict: bool, hardened: bool) -> Json:
    given = draw(
        checkpoints(hardened).filter(
            lambda it: len(json.dumps(it, ensure_ascii=False).encode()) < _CALL_BYTES
        )
    )
    ids = [lesson["id"] for lesson in given["lessons"]] + [item["lesson"]["id"] for item in given["pending"]]
    # Sixteenths print and parse exactly in every language.
    cost = st.none() | st.integers(0, 10**6).map(lambda count: count / 16)
    reply = st.fixed_dictionaries({"answer": answers([*ids, "a"], strict=strict), "cost": cost})
    return given | {"reply": draw(reply) if draw(st.integers(0, 7)) < 7 else None}
