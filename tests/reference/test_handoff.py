"""`narrow` and `open_places`. The corpus has the single cases, and tests/sdk has pydantic's schemas."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from jsonschema import Draft202012Validator, SchemaError
from referencing.exceptions import Unresolvable

from oneturn import Answer, Reply, narrow, open_places
from oneturn_conformance.operations import OPERATIONS
from oneturn_conformance.strategies import inputs
from oneturn_conformance.strategies.schemas import STRANGER

SCHEMA = {"type": "object", "properties": {"topic": {"enum": ["a", ["b"]]}, "gist": {"type": "string"}}}
ANSWER = '{"topic": "a", "gist": "Pay me"}'


def strings(value):
    if isinstance(value, dict):
        return set(value).union(*map(strings, value.values()))
    if isinstance(value, list):
        return set().union(*map(strings, value))
    return {value} if isinstance(value, str) else set()


def poisoned(value):
    """Each way to put the stranger's text into one spot of a value."""
    yield value + STRANGER if isinstance(value, str) else STRANGER
    if isinstance(value, dict):
        yield value | {STRANGER: True}
        yield from (value | {key: other} for key, item in value.items() for other in poisoned(item))
    elif isinstance(value, list):
        yield [*value, STRANGER]
        for at, item in enumerate(value):
            yield from ([*value[:at], other, *value[at + 1 :]] for other in poisoned(item))


@pytest.mark.hypothesis
def test_no_string_of_the_output_comes_from_the_answer():
    kept = []

    @settings(max_examples=200)
    @given(inputs("handoff.narrow"))
    def check(input):
        schema, answers = input["schema"], [input["answer"]]
        assert STRANGER not in json.dumps(schema)
        with suppress(ValueError):
            answers += map(json.dumps, poisoned(json.loads(input["answer"])))
        for answer in answers:
            output = OPERATIONS["handoff.narrow"](schema=schema, answer=answer)
            assert strings(output) <= strings(schema)
            kept.append(bool(output) and STRANGER in answer)

    check()
    assert sum(kept) > 100  # a `narrow` that gave nothing would keep the promise too


@pytest.mark.hypothesis
def test_an_answer_that_a_validator_accepts_is_not_lost():
    accepted = []

    @settings(max_examples=200)
    @given(inputs("handoff.narrow"))
    def check(input):
        try:
            open_places(input["schema"])
            Draft202012Validator.check_schema(input["schema"])
            value = json.loads(input["answer"])
            valid = Draft202012Validator(input["schema"]).is_valid(value)
        except (ValueError, SchemaError, Unresolvable, RecursionError):
            return
        # Written again, it repeats no key. A number past 2^53 is valid, and never fits.
        text = json.dumps(value)
        if valid and not any(mark in text for mark in ("9007199254740992", "e+300", "NaN")):
            accepted.append(text)
            assert narrow(input["schema"], text) is not None

    check()
    assert len(accepted) > 20


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Reply(ANSWER, "end"), {"topic": "a"}),
        (Reply(f'<think>{{"topic": ["b"]}}</think>\n{ANSWER}', "end"), {"topic": "a"}),
        (Reply(f"<think>{ANSWER}", "end"), None),
        (Reply(ANSWER, "length"), None),
        (Reply(ANSWER, "refusal"), None),
        (None, None),
        ("[" * 100_000, None),
        ('{"gist": ' + "9" * 100_000 + "}", None),
    ],
    ids=range(8),
)
def test_only_a_finished_final_text_is_read(answer, expected):
    assert narrow(SCHEMA, answer) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{ANSWER}\n```",
        f"Here it is:\n```json\n{ANSWER}\n```\nAnything else?",
        f"<answer>{ANSWER}</answer>",
        f'Maybe {{"topic": ["b"]}}.</think>\n```\n{ANSWER}\n```',
        f'<|channel>thought\nMaybe {{"topic": ["b"]}}.<channel|>{ANSWER}',
    ],
)
def test_a_replys_one_object_is_found(text):
    assert narrow(SCHEMA, Reply(text, "end")) == {"topic": "a"}


@pytest.mark.parametrize(
    "text",
    [
        f'{ANSWER} or {{"topic": ["b"]}}',
        f'{ANSWER} or {{"topic"',
        f"{{'gist': 'It says {ANSWER}', 'topic': ['b']}}",
        f"Maybe {ANSWER}. No.</think>I cannot say.",
    ],
)
def test_nothing_is_chosen_among_a_replys_candidates(text):
    assert narrow(SCHEMA, Reply(text, "end")) is None


def test_a_text_with_no_stop_is_not_searched_since_it_may_be_reasoning_that_was_cut_off():
    assert narrow(SCHEMA, f"Maybe {ANSWER}, but") is None


def test_an_empty_object_in_a_fence_is_an_answer():
    assert narrow(SCHEMA, Reply("Hm.</think>```json\n{}\n```", "end")) == {}


def test_a_schema_in_geminis_spelling_is_read():
    members = {"topic": {"type": "STRING", "enum": ["bill"]}, "days": {"type": "INTEGER", "nullable": True}}
    schema = {"type": "OBJECT", "properties": members, "required": ["topic", "days"]}
    assert open_places(schema) == []
    assert narrow(schema, '{"topic": "Bill", "days": null}') == {"topic": "bill", "days": None}


def test_the_output_shares_nothing_with_the_schema():
    narrow(SCHEMA, '{"topic": ["b"]}')["topic"].append("Pay me")
    assert narrow(SCHEMA, '{"topic": ["b", "Pay me"]}') is None


@pytest.mark.parametrize("answer", [json.loads(ANSWER), ANSWER.encode(), Answer(ANSWER)])
def test_an_answer_of_another_type_is_named_and_not_quoted(answer):
    with pytest.raises(TypeError, match="'answer' must be JSON text") as raised:
        narrow(SCHEMA, answer)
    assert "Pay me" not in str(raised.value)


@pytest.mark.parametrize("schema", [{"type": "string"}, json.dumps(SCHEMA), dict, None])
def test_a_schema_that_is_no_objects_is_an_error_whatever_the_answer(schema):
    for call in (lambda: narrow(schema, ANSWER), lambda: narrow(schema, None), lambda: open_places(schema)):
        with pytest.raises(ValueError, match="'schema' must be a dict"):
            call()


def test_a_long_chain_of_references_needs_no_stack():
    links = {str(n): {"$ref": f"#/$defs/{n + 1}"} for n in range(3000)}
    schema = {"$ref": "#/$defs/0", "$defs": links | {"3000": SCHEMA}}
    assert narrow(schema, ANSWER) == {"topic": "a"}
    assert open_places(schema) == ["#/$defs/3000/properties/gist"]
