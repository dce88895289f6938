"""`unwrap`, alone and inside `predict`."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oneturn import Lesson, Pass, Reason, Reply, predict, read_reply, unwrap
from oneturn_conformance.strategies import raw_texts

DRAFT = '{"applies": [{"id": "draft"}]}'
WORDS = st.text().map(lambda text: re.sub(r"(?i)[<\[◁]|assistant", r"\g<0> ", text))
REASONING = st.tuples(WORDS, WORDS).map(DRAFT.join)
TAGS = [(f"<{name}>", f"</{name}>") for name in ("think", "thinking", "thought", "reasoning", "seed:think")]
TAGS += [("<|channel>thought\n", "<channel|>"), ("[THINK]", "[/THINK]"), ("◁think▷", "◁/think▷")]
TAGS += [("<|START_THINKING|>", "<|END_THINKING|>")]
BLOCK = st.builds(str.join, REASONING, st.sampled_from(TAGS))
ENDS = [*(closing for _, closing in TAGS), "assistantfinal", "<|end|><|channel|>final<|message|>"]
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


@pytest.mark.parametrize("end", ENDS)
@given(REASONING, ANSWERS)
def test_what_stands_before_a_lone_end_of_reasoning_is_never_the_answer(end, reasoning, answer):
    assert [applied.id for applied in outcome(reasoning + end + answer).applies] == ["a"]
    assert not outcome(reasoning + end + "Nothing applies.")


@given(BLOCK, ANSWERS)
def test_text_before_a_block_does_not_let_its_draft_through(block, answer):
    text = f"Sure. {block}{answer}"
    assert unwrap(text) == answer
    assert [end for end in range(len(text)) if applies(text[:end], "draft")] == []


def applies(text, id):
    return (result := outcome(text)) and id in [applied.id for applied in result.applies]


@pytest.mark.parametrize("mark", [*ENDS, *(opening for opening, _ in TAGS)])
def test_an_answer_may_mention_any_tag(mark):
    answer = json.dumps({"applies": [{"id": "a", "why": mark}]}, ensure_ascii=False)
    assert unwrap(answer) == unwrap(f"Hm.</think>{answer}") == answer


def test_read_reply_unwraps_as_predict_does():
    assert not read_reply(f"{DRAFT}. No.</think>Nothing applies.", ["draft"], stop="end", untrusted="")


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
