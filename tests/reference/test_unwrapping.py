"""`unwrap`, alone and inside `predict`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oneturn import Lesson, Pass, Reason, Reply, predict, unwrap
from oneturn_conformance.strategies import raw_texts

DRAFT = '{"applies": [{"id": "draft"}]}'
WORDS = st.text().map(lambda text: text.replace("<", "< "))
REASONING = st.tuples(WORDS, WORDS).map(DRAFT.join)
NAMES = st.sampled_from(["think", "thinking", "thought", "reasoning"])
BLOCK = st.builds("<{0}>{1}</{0}>".format, NAMES, REASONING)
HARMONY = st.builds(
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>".format, REASONING
)
WRAPPERS = BLOCK | HARMONY | st.tuples(BLOCK, BLOCK | HARMONY).map("\n".join)
ANSWERS = st.builds(lambda why: json.dumps({"applies": [{"id": "a", "why": why}]}), WORDS)


def outcome(text, stop="end"):
    return predict(lambda *_: Reply(text, stop), Pass("m", 9), "work", [Lesson("a"), Lesson("draft")])


@given(WRAPPERS, ANSWERS, st.integers(1, 3))
def test_the_answer_after_any_reasoning_is_found(wrapper, answer, copies):
    assert unwrap(wrapper + answer * copies) == answer
    assert [applied.id for applied in outcome(wrapper + answer * copies).applies] == ["a"]


@given(WRAPPERS, ANSWERS)
def test_a_text_that_is_cut_anywhere_never_gives_its_draft(wrapper, answer):
    text = wrapper + answer
    assert [end for end in range(len(text)) if DRAFT in (unwrap(text[:end]) or "")] == []


@given(WRAPPERS, ANSWERS)
def test_a_wrapper_that_does_not_open_the_text_is_ordinary_text(wrapper, answer):
    assert unwrap(text := f"It says {wrapper}{answer}") == text


@given(raw_texts())
def test_the_final_text_is_a_piece_of_the_raw_one_and_has_no_wrapper_left(text):
    if (final := unwrap(text)) is not None:
        assert final in text
        assert unwrap(final) == final


@pytest.mark.parametrize(("stop", "reason"), [("end", Reason.CUT_OFF), ("refusal", Reason.REFUSED)])
def test_a_draft_alone_says_why_it_is_no_prediction(stop, reason):
    assert outcome(f"<thought>{DRAFT}", stop).reason == reason


def test_deep_nesting_is_left_for_the_next_step_to_refuse():
    assert unwrap(text := '{"a":' * 100_000) == text
