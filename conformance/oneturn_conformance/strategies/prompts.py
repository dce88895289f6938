"""Passes, lessons, pending items and work."""

from collections.abc import Sequence
from typing import get_args

from oneturn import Channel, Effort
from oneturn.judge import AFTER_LIMIT, BEFORE_LIMIT
from oneturn.prompt import CONSEQUENCE_LIMIT, QUESTION_LIMIT, WORK_LIMIT
from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.dice import Dice, as_strategy
from oneturn_conformance.strategies.texts import SEPARATORS, TWINS, id_pool, text, text_around

LAYOUTS = ("shortlist", "whole")
_CHANNELS, _EFFORTS = get_args(Channel), get_args(Effort)


def asking(dice: Dice) -> Json:
    """The input of `pass.ask`."""
    optional = {"system": text(dice), "effort": dice.pick(_EFFORTS), "cache_prompt": dice.one_in(2)}
    return {
        "model": text(dice),
        "max_tokens": dice.below(dice.pick([2, 2**16, 2**32])),
        "questions": dice.some(lambda: text(dice), 4, 12),
    } | {name: value for name, value in optional.items() if dice.one_in(2)}


def lesson(dice: Dice, ids: Sequence[str], forged: bool = False) -> Json:
    return {
        "id": text(dice, forged) if dice.one_in(2 if forged else 8) else dice.pick(ids),
        "question": text_around(dice, QUESTION_LIMIT, forged),
        "situations": dice.some(lambda: text(dice, forged), 2, 12),
        "consequence": text_around(dice, CONSEQUENCE_LIMIT, forged),
    }


def _evidence(dice: Dice, forged: bool) -> list[tuple[str, str]]:
    """Pairs that differ only at one end, or only in where their joined text is parted."""
    before, after = text_around(dice, BEFORE_LIMIT, forged), text_around(dice, AFTER_LIMIT, forged)
    twins, separator = dice.pick(TWINS), dice.pick(SEPARATORS)
    one, other = dice.pick(twins), dice.pick(twins)
    return dice.pick(
        [
            [(before, after), (before + one, after), (before, after + one), (after, before)],
            [(before + one, after), (before + other, after)],
            [(before, after + one), (before, after + other)],
            [(before + separator + one, after), (before, one + separator + after)],
        ]
    )


def pending_list(dice: Dice, ids: Sequence[str], forged: bool = False) -> list[Json]:
    """The evidence comes from a few values, so it runs and recurs."""
    evidence, shared = _evidence(dice, forged), lesson(dice, ids, forged)

    def item() -> Json:
        before, after = dice.pick(evidence)
        return {
            "lesson": dice.pick([shared, shared | {"id": dice.pick(ids)}]),
            "before": before,
            "after": after,
            "declared": dice.pick([None, True, False]),
            "check": dice.pick(["", "c1", "c2"]),
            "channel": dice.pick(_CHANNELS),
            "stripped": dice.one_in(2),
        }

    return dice.some(item, 4, 12)


def checkpoint(dice: Dice, forged: bool = False) -> Json:
    """The input of `prompt.build`."""
    ids = id_pool(dice)
    return {
        "layout": dice.pick(LAYOUTS),
        "work": text_around(dice, WORK_LIMIT, forged, True),
        "lessons": dice.some(lambda: lesson(dice, ids, forged), 2, 12),
        "pending": pending_list(dice, ids, forged) if dice.one_in(2) else [],
        "graded": dice.one_in(2),
    }


def ids_of(given: Json) -> list[str]:
    """Those of a checkpoint, and one that it may lack."""
    return ["a", *(each["id"] for each in given["lessons"]), *(it["lesson"]["id"] for it in given["pending"])]


lessons = as_strategy(lesson)
pending_lists = as_strategy(pending_list)
