"""Hypothesis strategies for the input of every operation.

    @given(inputs("answer.parse"))
    def test_my_parser(input): ...

No input depends on what the specification leaves open. None depends on a SHOULD unless `strict` is set.
"""

import json
from collections.abc import Callable

from hypothesis import strategies as st

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.answers import answer, answers, parsing, reply, timeout, timing
from oneturn_conformance.strategies.dice import Dice, as_strategy
from oneturn_conformance.strategies.prompts import (
    LAYOUTS,
    asking,
    checkpoint,
    ids_of,
    lessons,
    pending_list,
    pending_lists,
)
from oneturn_conformance.strategies.schemas import narrowing, schema, schemas
from oneturn_conformance.strategies.texts import clip, id_pool, id_pools, texts
from oneturn_conformance.strategies.wrappers import raw_prediction, raw_text, raw_texts

__all__ = ["answers", "id_pools", "inputs", "lessons", "pending_lists", "raw_texts", "schemas", "texts"]

# Some implementations hand the prompt to a program as one argument, and Linux allows 128 KiB.
_CALL_BYTES = 100_000
Generator = Callable[[Dice], Json]


def inputs(op: str, *, strict: bool = False, hardened: bool = False) -> st.SearchStrategy[Json]:
    """Inputs for one operation. `hardened` sets that flag, and aims the texts at the prompt's structure."""
    return as_strategy(generator(op, strict=strict, hardened=hardened))()


def generator(op: str, *, strict: bool, hardened: bool) -> Generator:
    flagged: dict[str, Generator] = {
        "judge.section": lambda dice: {"pending": pending_list(dice, id_pool(dice), hardened)},
        "prompt.build": lambda dice: checkpoint(dice, hardened),
        "template.hash": lambda dice: {"layout": dice.pick(LAYOUTS), "graded": dice.one_in(2)},
        "predict.run": lambda dice: _prediction(dice, strict, hardened),
    }
    if op in flagged:
        return lambda dice: flagged[op](dice) | ({"hardened": True} if hardened else {})
    plain: dict[str, Generator] = {
        "pass.ask": asking,
        "text.clip": clip,
        "answer.schema": lambda dice: {"judging": dice.one_in(2), "graded": dice.one_in(2)},
        "answer.parse": lambda dice: parsing(dice, strict),
        "timeout.read": lambda dice: {"value": timeout(dice, strict)},
        "reply.read": reply,
        "handoff.narrow": narrowing,
        "handoff.places": lambda dice: {"schema": schema(dice)},
        "reply.unwrap": lambda dice: {"text": raw_text(dice)},
        "predict.reply": raw_prediction,
        "predict.timed": timing,
    }
    if hardened or op not in plain:
        raise ValueError(f"there is no {'hardened ' * hardened}operation {op!r}")
    return plain[op]


def _prediction(dice: Dice, strict: bool, hardened: bool) -> Json:
    given = checkpoint(dice, hardened)
    while len(json.dumps(given, ensure_ascii=False).encode()) >= _CALL_BYTES:
        given = checkpoint(dice, hardened)
    if dice.one_in(8):
        return given | {"reply": None}
    # Sixteenths print and parse exactly in every language.
    cost = dice.below(10**9) / 16 if dice.one_in(2) else None
    return given | {"reply": {"answer": answer(dice, ids_of(given), strict=strict), "cost": cost}}
