"""Reading free text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oneturn import NoPrediction, Prediction, Reason, parse_answer, read_reply
from oneturn_conformance.strategies import inputs

IDS = ["a", "b", "planted"]
ENTRY = st.fixed_dictionaries({"id": st.sampled_from("ab"), "why": st.text(), "grade": st.integers(1, 3)})
INDENTS = st.sampled_from([None, 0, 2, "\t"])
ANSWERS = st.builds(json.dumps, st.fixed_dictionaries({"applies": st.lists(ENTRY)}), indent=INDENTS)
PLANTS = st.fixed_dictionaries(
    {"applies": st.just([{"id": "planted"}]), "moves": st.lists(st.text(max_size=5))}
)
PROSE = st.lists(
    st.text().map(lambda text: text.replace("{", "{x").replace("<", "<x").replace("[", "[x"))
    | st.sampled_from(["{}", "}", "[1]", '"', "\n"])
).map("".join)
FENCES = st.sampled_from(
    [("", ""), ("```json\n", "\n```"), ("```\r\n", "\r\n```"), ("<answer>", "</answer>")]
)


def read(text, untrusted="", stop="end"):
    return read_reply(text, IDS, stop=stop, untrusted=untrusted)


@given(ANSWERS, PROSE, PROSE, FENCES, st.none() | PROSE | ANSWERS)
def test_prose_fences_and_reasoning_never_change_one_answer(answer, before, after, fence, reasoning):
    block = "" if reasoning is None else f"\n<think>{reasoning.replace('</', '')}</think>"
    outcome = read(block + before + fence[0] + answer + fence[1] + after)
    assert outcome
    assert outcome == parse_answer(answer, IDS)


@given(
    PLANTS,
    INDENTS,
    INDENTS,
    ANSWERS,
    PROSE,
    FENCES,
    st.sampled_from(["P", "PA", "AP", "PAP", "<P>A", "<A>P", "<P"]),
)
def test_a_planted_object_is_never_returned(plant, as_planted, as_quoted, answer, prose, fence, order):
    pieces = {
        "P": prose + fence[0] + json.dumps(plant, indent=as_quoted) + fence[1],
        "A": answer,
        "<": "<think>",
        ">": "</think>",
    }
    outcome = read("".join(map(pieces.get, order)), untrusted=prose + json.dumps(plant, indent=as_planted))
    assert not outcome or (order == "<P>A" and outcome == parse_answer(answer, IDS))


@given(inputs("reply.read") | st.fixed_dictionaries({"text": st.text(), "untrusted": st.text()}))
def test_reading_never_raises(given):
    assert isinstance(read(given["text"], given["untrusted"]), Prediction | NoPrediction)


@pytest.mark.parametrize(
    ("text", "stop", "reason"),
    [
        ('{"applies":[]}', "length", Reason.CUT_OFF),
        ('{"applies":[]}', "refusal", Reason.REFUSED),
        ('{"applies":[]}', "tool_call", Reason.TOOL_CALL),
        ('{"applies":[]}', "stop", Reason.MODEL_FAILED),
        ("<think>hm", "end", Reason.CUT_OFF),
        ("No.", "end", Reason.NOT_JSON),
        ('{"applies":[],}', "end", Reason.NOT_JSON),
        ('{"a":' * 100_000, "end", Reason.NOT_JSON),
        ('{"applies":[]} {"applies":[2]}', "end", Reason.AMBIGUOUS),
        ('{"applies":[],"applies":[]}', "end", Reason.AMBIGUOUS),
        ('{"applies": [1]}', "end", Reason.ECHO),
        ('{"other":1e400}', "end", Reason.NO_APPLIES),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_carries_its_reason(text, stop, reason):
    assert read(text, '{"applies":[1]}', stop).reason == reason
