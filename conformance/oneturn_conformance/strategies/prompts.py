"""Passes, lessons, pending items and work."""

from collections.abc import Sequence
from itertools import product
from typing import get_args

from hypothesis import strategies as st

from oneturn import Channel, Effort
from oneturn.judge import AFTER_LIMIT, BEFORE_LIMIT
from oneturn.prompt import CONSEQUENCE_LIMIT, QUESTION_LIMIT, WORK_LIMIT
from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.texts import id_pools, texts, texts_around

_ROUTES = product([None, True, False], ["", "c1", "c2"], get_args(Channel), [False, True])
_DELIVERIES = st.sampled_from(
    [dict(zip(("declared", "check", "channel", "stripped"), route, strict=True)) for route in _ROUTES]
)


def passes() -> st.SearchStrategy[Json]:
    return st.fixed_dictionaries(
        {
            "model": texts(),
            "max_tokens": st.integers(0, 2**32 - 1),
            "questions": st.lists(texts(), max_size=12),
        },
        optional={
            "system": texts(),
            "effort": st.sampled_from(get_args(Effort)),
            "cache_prompt": st.booleans(),
        },
    )


@st.composite
def lessons(draw: st.DrawFn, ids: Sequence[str], forged: bool = False) -> Json:
    return {
        "id": draw(st.sampled_from(ids) | texts(True) if forged else st.sampled_from(ids)),
        "question": draw(texts_around(QUESTION_LIMIT, forged)),
        "situations": draw(st.lists(texts(forged), max_size=5)),
        "consequence": draw(texts_around(CONSEQUENCE_LIMIT, forged)),
    }


@st.composite
def pending_lists(draw: st.DrawFn, ids: Sequence[str], forged: bool = False) -> list[Json]:
    """The evidence comes from two values a side, so it runs, recurs, and differs only at its end."""

    def pair(limit: int) -> tuple[str, str]:
        text = draw(texts_around(limit, forged))
        return text, text * draw(st.booleans()) + draw(texts(forged))

    evidence = [{"before": b, "after": a} for b, a in product(pair(BEFORE_LIMIT), pair(AFTER_LIMIT))]
    pool = draw(st.lists(lessons(ids, forged), min_size=1, max_size=2))
    items = st.tuples(st.sampled_from(pool), st.sampled_from(ids), _DELIVERIES)
    runs = draw(
        st.lists(st.tuples(st.sampled_from(evidence), st.lists(items, min_size=1, max_size=4)), max_size=4)
    )
    return [
        {"lesson": lesson if index == 0 else lesson | {"id": id}} | shared | delivery
        for shared, run in runs
        for index, (lesson, id, delivery) in enumerate(run)
    ]


@st.composite
def checkpoints(draw: st.DrawFn, forged: bool = False) -> Json:
    """The input of `prompt.build`."""
    ids = draw(id_pools())
    return {
        "layout": draw(st.sampled_from(["shortlist", "whole"])),
        "work": draw(texts_around(WORK_LIMIT, forged, True)),
        "lessons": draw(st.lists(lessons(ids, forged), max_size=4)),
        "pending": draw(st.just([]) | pending_lists(ids, forged)),
        "graded": draw(st.booleans()),
    }
