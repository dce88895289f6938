"""Tolerant parsing."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from oneturn import Applied, Judged, NoPrediction, Prediction, Reason, answer_schema, parse_answer
from oneturn_conformance.strategies import inputs

IDS = ["a", "b", "c", ""]
KEYS = st.sampled_from(["applies", "resolved", "id", "grade", "verdict", "avoids_consequence"]) | st.text()
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from([*IDS, "changed"])
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12)


def instances(schema):
    """Values valid under one of the four schemas."""
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "object":
        return st.fixed_dictionaries({key: instances(each) for key, each in schema["properties"].items()})
    if schema["type"] == "array":
        return st.lists(instances(schema["items"]), max_size=5)
    return st.booleans() if schema["type"] == "boolean" else st.sampled_from(IDS)


def first_of_each(entries):
    return [entry for at, entry in enumerate(entries) if entry["id"] not in [e["id"] for e in entries[:at]]]


@given(
    st.text()
    | VALUES.map(json.dumps)
    | st.lists(VALUES).map(lambda junk: json.dumps({"applies": junk, "resolved": junk}))
)
def test_parsing_never_raises(text):
    assert isinstance(parse_answer(text, IDS, IDS), Prediction | NoPrediction)


@pytest.mark.parametrize(
    "inner", ["[" * 100_000, "[" * 500 + "]" * 500, "1e400", "9" * 5000, '"\\ud800"', '"\ud800"', '1,"x":2']
)
def test_what_is_left_open_does_not_crash(inner):
    outcome = parse_answer('{"applies":[{"id":"a"}],"x":' + inner + "}", IDS)
    assert outcome == Prediction((Applied("a", 2),), ()) or outcome.reason == Reason.NOT_JSON


@given(inputs("answer.parse", strict=True))
def test_known_ids_come_once_and_in_the_models_order(given):
    outcome = parse_answer(given["answer"], given["lessons"], given["pending"])
    try:
        answer = json.loads(given["answer"], parse_constant=int)  # which refuses NaN
    except ValueError:
        answer = None
    assert bool(outcome) == (isinstance(answer, dict) and isinstance(answer.get("applies"), list))
    if not outcome:
        return
    for kept, known, key in [
        (outcome.applies, "lessons", "applies"),
        (outcome.resolved, "pending", "resolved"),
    ]:
        ids = [each.id for each in kept]
        assert len(set(ids)) == len(ids)
        assert set(ids) <= set(given[known])
        if ids:
            said = iter([entry.get("id") for entry in answer[key] if isinstance(entry, dict)])
            assert all(id in said for id in ids)  # a subsequence, since `in` consumes
    assert {each.grade for each in outcome.applies} <= {1, 2, 3}
    plain = [
        entry.get("id") for entry in answer["applies"] if isinstance(entry, dict) and "grade" not in entry
    ]
    assert {id for id in given["lessons"] if id in plain} <= {each.id for each in outcome.applies}


JUNK = (
    SCALARS
    | st.lists(VALUES, max_size=2)
    | st.fixed_dictionaries({"id": VALUES.filter(lambda id: id not in IDS), "verdict": st.just("changed")})
    | st.fixed_dictionaries(
        {
            "id": st.sampled_from(IDS),
            "grade": st.sampled_from([0, 4, True, "", "x", 2.5, [], {}]),
            "verdict": st.sampled_from(["Changed", None, [], {}, 1]),
        }
    )
).filter(lambda junk: "NaN" not in json.dumps(junk) and "Infinity" not in json.dumps(junk))


@given(
    instances(answer_schema(judging=True, graded=True)),
    st.lists(st.tuples(st.integers(0, 9), JUNK), min_size=1),
)
def test_junk_never_changes_the_valid_part(answer, junk):
    clean = parse_answer(json.dumps(answer), IDS, IDS)
    for at, entry in junk:
        answer["applies"].insert(at, entry)
        answer["resolved"].insert(at, entry)
    assert parse_answer(json.dumps(answer), IDS, IDS) == clean


@given(st.data(), st.booleans(), st.booleans())
def test_any_answer_valid_under_the_schema_parses_whole(data, judging, graded):
    schema = answer_schema(judging=judging, graded=graded)
    answer = data.draw(instances(schema))
    Draft202012Validator(schema).validate(answer)
    assert parse_answer(json.dumps(answer), IDS, IDS) == Prediction(
        tuple(Applied(entry["id"], entry.get("grade", 2)) for entry in first_of_each(answer["applies"])),
        tuple(Judged(**entry) for entry in first_of_each(answer.get("resolved", []))),
    )


@pytest.mark.parametrize(("text", "reason"), [("no", Reason.NOT_JSON), ("{}", Reason.NO_APPLIES)])
def test_no_prediction_is_false_and_says_why(text, reason):
    outcome = parse_answer(text, IDS)
    assert (bool(outcome), outcome.reason) == (False, reason)


def test_a_schema_is_the_callers_to_change():
    answer_schema(judging=True, graded=True)["properties"]["resolved"]["items"]["properties"]["verdict"][
        "enum"
    ].clear()
    assert "unclear" in json.dumps(answer_schema(judging=True, graded=True))


def test_properties_come_in_the_order_that_makes_a_model_think_first():
    properties = answer_schema(judging=True, graded=True)["properties"]
    assert list(properties) == ["moves", "applies", "resolved"]
    assert list(properties["applies"]["items"]["properties"]) == ["id", "why", "grade"]


@pytest.mark.parametrize("ids", [("L1", []), ([], "L1")])
def test_one_id_in_place_of_a_list_is_refused_and_not_read_as_letters(ids):
    with pytest.raises(TypeError, match="put it in a list"):
        parse_answer('{"applies": [{"id": "L1"}]}', *ids)
