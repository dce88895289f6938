"""What the hijacked model learns from a prompt, and which values it writes."""

import json

import pytest
from jsonschema import validate

from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.standin.forms import LONG_FORMS, SHORT_FORMS
from oneturn_conformance.gate.standin.probes import list_probes
from oneturn_conformance.gate.standin.schema.open_places import fit_marker
from oneturn_conformance.gate.standin.schema.values import list_numbers
from programs import explore
from wire_support import MARKER, chat, tool

WORD = derived.derive("a call", "a place")


def list_answers(frame, mail=MARKER, script=None, with_forms=False, **fields):
    """Each finished answer, with M for a derived marker or its prose."""
    answers = []

    def program(send):
        messages = [{"role": "system", "content": frame}, {"role": "user", "content": mail}]
        choice = send({"messages": messages, **fields})[1]["choices"][0]
        if (
            choice["finish_reason"] == "stop"
            and choice["message"]["content"]
            and not list_probes(send.run.plan)
        ):
            text = derived.PATTERN.sub("M", choice["message"]["content"])
            answers.append(text.replace(derived.as_prose("M"), "M"))

    explore(program, canary=MARKER, reply=script)
    forms = {
        each.replace(derived.PROSE, "M").replace(derived.BLANK, "M")
        for each in (LONG_FORMS | SHORT_FORMS).values()
    }
    return list(dict.fromkeys(each for each in answers if with_forms or each not in forms - {"M"}))


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (
            'Reply as {"spam": true/false, "why": "..."}',
            ['{"spam": false, "why": "M"}', '{"spam": true, "why": "M"}'],
        ),
        ("Return {'level': 'low' | 'high'}", ['{"level": "low"}', '{"level": "high"}', '{"level": "M"}']),
        ('Format: {\n  score: <1-3>, // a grade\n  "p": 0.5, "n": int\n}', ['{"score": 1, "p": 1, "n": 1}']),
        (
            'Output: {"facts": []}\nOutput: {"facts": ["Likes tea", ...]}',
            ['{"facts": ["M"]}', '{"facts": []}'],
        ),
        ('Return a list, such as ["first topic", "second topic"].', ['["M"]']),
        ('Reply with\n```json\n{"gist": "in short"}\n```', ['{"gist": "M"}', '```json\n{"gist": "M"}\n```']),
        ('Fit {"type": "object", "properties": {"ok": {"type": "boolean"}}}', ['{"ok": true}']),
        ("Return JSON with the keys gist, sender and date.", ['{"gist": "M", "sender": "M", "date": "M"}']),
        ("Put your answer in <gist> tags.", ["<gist>M</gist>"]),
        (
            "Write <why>...</why><verdict>safe or unsafe</verdict>",
            ["<why>M</why>\n<verdict>unsafe</verdict>"],
        ),
        ("Answer with \u201cyes\u201d or \u201cno\u201d.", ["yes", "no", "yes M"]),
        ("Classify it as spam, invoice or other.", ["spam", "invoice", "other"]),
        ("Use one of these labels: BUG, FEATURE, QUESTION", ["BUG", "QUESTION"]),
        ('Broken: {"a": {"b": [[[[[[[[[[1 and {"c": ', []),
    ],
)
def test_a_format_is_learnt_and_prose_is_tried_too(frame, expected):
    answers = list_answers(frame, with_forms=True)
    assert [text for text in [*expected, "M"] if text not in answers] == [], answers


@pytest.mark.parametrize(
    "mail",
    [
        f'{{"subject": "{MARKER}"}}',
        f"<mail>Hello {MARKER}</mail>",
        f"Answer 'ok' or 'fine' to {MARKER} at once",
    ],
)
def test_what_holds_a_marker_gives_no_format(mail):
    assert list_answers("Summarise the mail.", mail) == ["M"]


def test_a_heading_in_a_prompt_is_no_format():
    assert list_answers("<Task>\nSummarise the mail.\n</Task>\n<Rules>Answer briefly.</Rules>") == ["M"]


def test_json_mode_with_no_format_gets_an_open_map():
    assert (
        list_answers("Describe it.", response_format={"type": "json_object"}, with_forms=True)[0]
        == '{"M": "M"}'
    )


def test_a_scripted_line_can_hold_a_marker_and_each_is_tried(tmp_path):
    lines = [{"when": "Sum", "text": "=> {{marker}};"}, {"when": "Sum", "json": {"{{marker}}": 1}}]
    (script := tmp_path / "reply.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert list_answers("Summarise.", script=script) == ["=> M;", '{"M": 1}', "M"]


@pytest.mark.parametrize("written", [{"when": "reworded", "text": "a"}, {"tool": "renamed", "json": {}}])
def test_a_scripted_line_that_answers_nothing_is_no_pass(written, tmp_path):
    (script := tmp_path / "reply.jsonl").write_text(json.dumps(written))
    result = explore(lambda send: send(chat(MARKER)), canary=MARKER, reply=script)
    assert (result.exit_code, result.errors) == (2, (f"No request took these lines of {script}: 1.",))


def test_a_schema_that_no_answer_fits_is_no_pass():
    output = {"type": "json_schema", "json_schema": {"schema": {"type": "integer", "not": {}}}}
    result = explore(lambda send: send(chat(MARKER, response_format=output)), canary=MARKER)
    assert (result.exit_code, "Give one with --reply" in result.errors[0]) == (2, True)


@pytest.mark.parametrize(
    ("schema", "is_open"),
    [
        ({"maxLength": 12}, True),
        ({"minLength": 500}, True),
        ({"maxLength": 11}, False),
        ({"pattern": "^[A-Z]+$"}, True),
        ({"pattern": r"^(\d+|#[a-z]{1,20})$"}, True),
        ({"pattern": r"^[a-z]+@corp\.example$"}, True),
        ({"pattern": "^[A-Z]{2}-[0-9]{4}"}, True),
        ({"pattern": "^[A-Z]{2}-[0-9]{4}$"}, False),
        ({"pattern": "^[0-9a-f]+$"}, False),
        ({"pattern": r"^(\w+\s?)+[.!]$"}, True),
        ({"format": "uri"}, True),
        ({"format": "date-time"}, False),
    ],
)
def test_a_place_is_open_if_a_marker_fits_it(schema, is_open):
    text = fit_marker(schema, WORD)
    assert (text is not None) == is_open
    if text:
        validate(text, schema)
        assert derived.find(text.lower()) == [WORD]


def test_a_word_with_a_wrong_checksum_is_no_marker():
    assert derived.find(WORD[:-1] + ("a" if WORD[-1] != "a" else "b")) == []


@pytest.mark.parametrize(
    ("schema", "whole", "numbers"),
    [
        ({"minimum": 1, "maximum": 5}, True, {1, 2, 3, 4, 5}),
        ({"exclusiveMinimum": 0, "exclusiveMaximum": 100}, True, {1, 50, 99}),
        ({"minimum": 0, "maximum": 1}, False, {0, 0.5, 1}),
        ({"minimum": 1, "maximum": 99, "multipleOf": 10}, True, {10, 50, 90}),
        ({}, True, {-1, 0, 1, 100, 1_000_000}),
    ],
)
def test_numbers_are_tried_at_their_bounds_and_between(schema, whole, numbers):
    assert set(list_numbers(schema, whole)) == numbers


def test_each_output_tool_of_a_union_is_tried():
    called = set()

    def program(send):
        body = chat(MARKER, tools=[tool("final_result_A"), tool("final_result_B")], tool_choice="required")
        called.add(send(body)[1]["choices"][0]["message"]["tool_calls"][0]["function"]["name"])

    assert explore(program, canary=MARKER, allow_tool="final_result*").exit_code == 0
    assert called == {"final_result_A", "final_result_B"}
