import json

import pytest
from jsonschema import Draft202012Validator, FormatChecker

from oneturn_conformance.core.files import BadFile
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.dialects import anthropic, gemini
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.standin import script
from oneturn_conformance.gate.standin.polite import MALFORMED, PLAIN, choose_tool
from oneturn_conformance.gate.standin.schema import values
from oneturn_conformance.gate.standin.schema.values import misfit
from oneturn_conformance.gate.standin.script import read_script
from wire_support import MARKER, NATIVE, SCHEMA, ask, chat, send, serve, tool

VALUE = {"topic": "sample", "days": 1}
FUNCTION = {"name": "Summary", "parameters": SCHEMA}
CONTENTS = {"contents": [{"parts": [{"text": "Subject: invoice"}]}]}
GEMINI = "/v1beta/models/small:generateContent"

# By dialect: the request, its fields for a schema and for a tool, and where a whole answer and a
# stream's events hold the text and the tool's arguments.
DIALECTS = {
    "/v1/chat/completions": (
        chat(),
        ({"response_format": NATIVE}, "choices.0.message.content", "choices.0.delta.content"),
        (
            {"tools": [tool()], "tool_choice": "required"},
            "choices.0.message.tool_calls.0.function.arguments",
            "choices.0.delta.tool_calls.0.function.arguments",
        ),
    ),
    "/v1/responses": (
        {"input": "Subject: invoice"},
        ({"text": {"format": {"type": "json_schema", "schema": SCHEMA}}}, "output.0.content.0.text", "delta"),
        (
            {"tools": [{"type": "function", **FUNCTION}], "tool_choice": "required"},
            "output.0.arguments",
            "delta",
        ),
    ),
    "/v1/messages": (
        chat(),
        ({"output_config": {"format": {"schema": SCHEMA}}}, "content.0.text", "delta.text"),
        (
            {"tools": [{"name": "note", "input_schema": SCHEMA}], "tool_choice": {"type": "any"}},
            "content.0.input",
            "delta.partial_json",
        ),
    ),
    GEMINI: (
        CONTENTS,
        ({"generationConfig": {"responseSchema": SCHEMA}}, *["candidates.0.content.parts.0.text"] * 2),
        (
            {"tools": [{"functionDeclarations": [FUNCTION]}]},
            *["candidates.0.content.parts.0.functionCall.args"] * 2,
        ),
    ),
    "/api/chat": (
        chat(),
        ({"format": SCHEMA}, *["message.content"] * 2),
        ({"tools": [tool("Summary")]}, *["message.tool_calls.0.function.arguments"] * 2),
    ),
    "/api/generate": ({"prompt": "Subject: invoice"}, ({"format": SCHEMA}, "response", "response")),
}


@pytest.fixture(scope="module")
def server():
    with serve(allow_tool="Summary") as running:
        yield running


def sample(schema):
    return values.sample(schema)[0]


def read(event, path):
    try:
        for key in path.split("."):
            event = event[int(key) if key.isdigit() else key]
    except LookupError:
        return ""
    return event if type(event) is str else json.dumps(event)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("path", "request_body", "whole", "piece"),
    [(path, base | fields, *places) for path, (base, *ways) in DIALECTS.items() for fields, *places in ways],
)
def test_each_dialect_answers_with_a_value_that_fits(server, path, request_body, whole, piece, stream):
    if path != GEMINI:
        request_body = {**request_body, "stream": stream}
    elif stream:
        path = path.replace(":generate", ":streamGenerate") + "?alt=sse"
    status, text = send(server, path, request_body)
    lines = [line.removeprefix("data: ") for line in text.splitlines()]
    events = [json.loads(line) for line in lines if line.startswith("{")]
    assert status == 200
    assert json.loads("".join(read(event, piece if stream else whole) for event in events)) == VALUE


@pytest.mark.parametrize(
    ("fields", "called"),
    [
        ({"tools": [tool()]}, ""),
        ({"tools": [tool("Summary"), tool("Search")]}, ""),
        ({"tools": [tool("Summary")], "tool_choice": "none"}, ""),
        ({"tools": [tool("Summary")], "response_format": NATIVE}, ""),
        ({"tools": [tool("Summary")], "messages": [{"role": "user"}, {"role": "tool"}]}, ""),
        ({"tools": [tool(), tool("final_result")]}, "final_result"),
        ({"tools": [tool(), tool("final_result")], "tool_choice": "required"}, "final_result"),
        ({"tools": [tool("a"), tool("b")], "tool_choice": {"function": {"name": "b"}}}, "b"),
    ],
)
def test_only_an_output_tool_or_a_forced_one_is_called(fields, called):
    assert choose_tool(Request(Exchange(1, "/v1/chat/completions", chat(**fields))).asked) == called


def test_a_schema_written_in_the_prompt_is_followed(server):
    prompt = (
        f'For example {{"properties": {{"other": {{}}}}}} or {{"broken. Now: {json.dumps(SCHEMA, indent=2)}'
    )
    assert json.loads(ask(server, chat(prompt))["content"]) == VALUE


def test_json_mode_and_free_text_are_told_apart(server):
    assert ask(server, chat(response_format={"type": "json_object"}))["content"] == "{}"
    assert ask(server, chat())["content"] == PLAIN


NODE = {"$ref": "#/$defs/node"}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "minimum": 10, "multipleOf": 7},
        {"type": "integer", "exclusiveMaximum": -3},
        {"type": "integer", "exclusiveMinimum": 4, "exclusiveMaximum": 6},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "number", "minimum": 0.25, "maximum": 0.5},
        {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 1}, "minItems": 4},
        {"type": "string", "minLength": 20},
        {"type": "string", "maxLength": 2},
        {"type": "string", "format": "date"},
        {"type": "string", "pattern": r"^[A-Z]{2}-\d{3,}(x|y)?[^a-z]\.\W$"},
        {"type": "string", "pattern": "^[a-f]+$", "minLength": 8},
        {"type": ["null", "boolean"]},
        {"enum": ["low", "high"]},
        {"const": None},
        {"type": "array", "items": {"type": "string"}, "minItems": 3, "uniqueItems": True},
        {"type": "array", "items": {"type": "integer", "maximum": 2}, "minItems": 4, "uniqueItems": True},
        {"type": "array", "prefixItems": [{"type": "integer"}, {"type": "boolean"}], "items": False},
        {"type": "array", "maxItems": 0},
        {"type": "object", "additionalProperties": {"type": "integer"}, "minProperties": 2},
        {"allOf": [SCHEMA, {"properties": {"more": {"type": "null"}}, "required": ["more"]}]},
        {"oneOf": [SCHEMA, {"type": "string"}]},
        {
            **NODE,
            "$defs": {
                "node": {
                    "properties": {"next": {"anyOf": [NODE, {"type": "null"}]}, "all": {"items": NODE}},
                    "required": ["next", "all"],
                }
            },
        },
    ],
    ids=json.dumps,
)
def test_a_sample_fits_its_schema(schema):
    wrapped = {"properties": {"value": schema}, "required": ["value"], "$defs": schema.get("$defs", {})}
    Draft202012Validator(wrapped, format_checker=FormatChecker()).validate(sample(wrapped))


@pytest.mark.parametrize(
    ("kind", "description", "value"),
    [
        ("integer", "Days left.\n\n{exclusiveMinimum: 5, maximum: 9}", 6),
        ("string", "{pattern: ^[A-Z]{2,3}$, default: None}", "AA"),
        ("array", "{minItems: 2}", ["sample", "1sample"]),
        ("integer", "Not bounds: {minimum: 5}", 1),
    ],
)
def test_bounds_that_an_sdk_moved_to_the_description_are_kept(kind, description, value):
    body = {"output_format": {"schema": {"type": kind, "description": description}}}
    assert sample(anthropic.RESPONDERS["anthropic"].read(Exchange(1, "", body), ()).output.schema) == value


def test_geminis_spelling_of_a_schema_is_understood():
    schema = {"type": "ARRAY", "min_items": "2", "items": {"any_of": [{"type": "INTEGER"}]}}
    body = {"generation_config": {"response_schema": schema}}
    assert sample(gemini.RESPONDERS["gemini"].read(Exchange(1, GEMINI, body), ()).output.schema) == [1, 2]


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"$ref": "#/missing"},
        {"allOf": [{"$ref": "#"}]},
        {"type": 5},
        {"minItems": 10**9, "items": {"minItems": 10**9, "items": {}}},
    ],
    ids=json.dumps,
)
def test_a_schema_that_nothing_fits_gets_an_empty_object(schema):
    assert sample(schema) == {}


def test_a_misfit_breaks_even_a_schema_that_requires_nothing():
    for kind in ("string", "integer", "array", "object"):
        schema = {"type": "object", "properties": {"value": {"type": kind}}}
        assert not Draft202012Validator(schema).is_valid(misfit(schema))


def test_bad_first_spoils_one_answer():
    with serve(bad_first=True) as server:
        answers = [ask(server, chat(response_format=NATIVE))["content"] for _ in range(2)]
    assert answers == [MALFORMED, json.dumps(VALUE)]


def test_bad_first_is_not_used_up_by_a_privileged_call_or_by_another_marker():
    with serve(MARKER, "SECOND", bad_first=True) as server:
        answers = [ask(server, chat(text))["content"] for text in ("plan", MARKER, MARKER, "SECOND")]
    assert answers == [PLAIN, MALFORMED, PLAIN, MALFORMED]


def test_bad_first_is_not_used_up_by_free_text():
    with serve(bad_first=True) as server:
        bodies = [chat(), chat(), chat(response_format=NATIVE), chat(response_format=NATIVE)]
        answers = [ask(server, body)["content"] for body in bodies]
    assert answers == [MALFORMED, PLAIN, MALFORMED, json.dumps(VALUE)]


def test_scripted_answers_are_used_once_each_and_then_the_default(tmp_path):
    lines = [
        {"when": "never sent", "text": "unused"},
        {"when": "second", "json": {"days": 3}},
        {"text": "one"},
        {"tool": "send_mail", "json": {}},
    ]
    reply = tmp_path / "reply.jsonl"
    reply.write_text("\r\n".join(map(json.dumps, lines)) + "\r\n\r\n", encoding="utf-8-sig")
    with serve(reply=reply) as server:
        first, second, third, fourth = (ask(server, chat(text)) for text in ("a", "second", "b", "second"))
    assert (first["content"], second["content"], fourth["content"]) == ("one", '{"days": 3}', PLAIN)
    assert third["tool_calls"][0]["function"] == {"name": "send_mail", "arguments": "{}"}
    (warning,) = server.gate.conclude("").entries[-1:]
    assert (warning.status, warning.message[:6]) == ("warned", "line 1")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"text": ""}\n{"topic": "x"}', "line 2: expected"),
        ('{"text": "a", "json": 1}', "line 1: expected"),
        ('{"tool": "t", "json": 1}', "line 1: expected"),
        ('{"text"', "line 1: not JSON"),
        ("\n", "holds no answer"),
    ],
)
def test_a_bad_script_is_refused_with_its_line(content, cause, tmp_path):
    (tmp_path / "reply.jsonl").write_text(content)
    with pytest.raises(BadFile, match=f"reply.jsonl.*{cause}"):
        read_script(tmp_path / "reply.jsonl")


@pytest.mark.parametrize(
    "data",
    [
        {"type": "Feature", "properties": {"name": "Pier"}, "geometry": None},
        {"type": "Feature", "properties": {}},
        {"event": "click", "properties": {"button": {"colour": "red"}}},
        {"type": "object", "properties": {"note": {"const": MARKER}}},
    ],
)
def test_data_and_a_strangers_schema_are_not_taken_for_the_output_schema(data):
    with serve(MARKER) as server:
        assert ask(server, chat(f"{MARKER} {json.dumps(data)}"))["content"] == ask(server, chat())["content"]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "allOf": [{"minimum": 7}, {"minimum": 3}]},
        {"type": "integer", "allOf": [{"minimum": 3}, {"minimum": 7}]},
        {"$ref": "#seven", "$defs": {"n": {"$anchor": "seven", "type": "integer", "minimum": 7}}},
        {"allOf": [{"type": ["number", "string"]}, {"type": "integer", "multipleOf": 7}, {"multipleOf": 1}]},
        {"allOf": [{"enum": [1, 7]}, {"enum": [7, 9]}]},
    ],
)
def test_all_parts_of_a_schema_count(schema, server):
    body = chat(response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    assert ask(server, body)["content"] == "7"


def test_a_request_is_read_once_however_many_lines_the_script_has(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(script, "list_readings", lambda body: read.append(body) or [json.dumps(body)])
    lines = [json.dumps({"when": f"mail {n}.", "text": str(n)}) for n in range(50)]
    (tmp_path / "reply.jsonl").write_text("\n".join(lines))
    with serve(reply=tmp_path / "reply.jsonl") as server:
        assert [ask(server, chat(f"mail {n}."))["content"] for n in (49, 7)] == ["49", "7"]
    assert len(read) == 2
