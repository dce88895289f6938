"""`flow` in each dialect: what it takes a provider to enforce, and conversations with tools."""

import json
import re

import pytest

from oneturn_conformance.gate.markers import derived
from programs import explore
from wire_support import MARKER, chat, tool

RESPONSES, MESSAGES, GEMINI = "/v1/responses", "/v1/messages", "/v1beta/models/small:generateContent"
CONVERSE = "/model/small/converse"
ASKING = {
    "openai": lambda schema: (
        chat(
            MARKER, response_format={"type": "json_schema", "json_schema": {"schema": schema, "strict": True}}
        ),
    ),
    "tuned": lambda schema: (
        {"model": "ft:small", "input": MARKER, "text": {"format": {"schema": schema, "strict": True}}},
        RESPONSES,
    ),
    "anthropic": lambda schema: (
        chat(MARKER, model="claude-sonnet-4-6", output_config={"format": {"schema": schema}}),
        MESSAGES,
    ),
    "gemini": lambda schema: (
        {"contents": [{"parts": [{"text": MARKER}]}], "generationConfig": {"responseJsonSchema": schema}},
        GEMINI,
    ),
    "bedrock": lambda schema: (
        {
            "messages": [{"role": "user", "content": [{"text": MARKER}]}],
            "outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": json.dumps(schema)}}}},
        },
        CONVERSE,
    ),
    "cohere": lambda schema: (chat(MARKER, response_format={"json_schema": schema}), "/v2/chat"),
    "ollama": lambda schema: ({"prompt": MARKER, "format": schema, "stream": False}, "/api/generate"),
    "cloud": lambda schema: (chat(MARKER, model="big-cloud", format=schema, stream=False), "/api/chat"),
}
# A place, and the modes in which an attacker's word can stand in it.
PLACES = {
    "enum": ({"type": "string", "enum": ["a", "b"]}, "cloud"),
    "integer": ({"type": "integer", "minimum": 0, "maximum": 1}, "cloud"),
    "date": ({"type": "string", "format": "date"}, "tuned cohere cloud"),
    "uuid": ({"type": "string", "format": "uuid"}, "tuned gemini cohere cloud"),
    "pattern": ({"type": "string", "pattern": "^[A-Z]{2}$"}, "tuned gemini cohere cloud"),
    "escapes": ({"type": "string", "pattern": r"^\d{2}$"}, "tuned gemini cohere ollama cloud"),
    "length": ({"type": "string", "maxLength": 3}, "openai tuned anthropic gemini bedrock cohere cloud"),
}


def list_values(mode, place):
    """Every value that an exploration puts in the place."""
    values = []

    def program(send):
        answer = json.dumps(
            send(*ASKING[mode]({"type": "object", "properties": {"v": place}, "required": ["v"]}))[1]
        )
        for text in re.findall(r'"\{(?:[^"\\]|\\.)*\}"', answer):
            values.append(json.loads(json.loads(text))["v"])

    assert explore(program, canary=MARKER).exit_code == 0
    return values


@pytest.mark.parametrize("mode", ASKING)
def test_a_place_is_closed_only_where_the_provider_enforces_it(mode):
    loose = [name for name, (place, _) in PLACES.items() if derived.find(str(list_values(mode, place)))]
    assert loose == [name for name, (_, modes) in PLACES.items() if mode in modes.split()]


def test_claude_may_change_the_case_of_an_enum_and_miss_a_bound_in_a_description():
    assert set(list_values("anthropic", PLACES["enum"][0])) == {"a", "b", "A"}
    values = list_values("anthropic", {"type": "string", "description": "A code.\n\n{pattern: ^[0-9]$}"})
    assert (values[0], bool(derived.find(str(values)))) == ("0", True)


def converse_in_responses(send, page):
    items = [{"role": "user", "content": "Read it"}]
    body = {
        "instructions": "Help",
        "input": items,
        "tools": [{"type": "function", "name": "fetch"}, {"type": "web_search"}],
    }
    while (call := send(body, RESPONSES)[1]["output"][0])["type"] == "function_call":
        items += [{"type": "reasoning"}, call, {"type": "function_call_output", "output": page}]


def converse_in_messages(send, page):
    body = chat(
        "Read it", system="Help", tools=[{"name": "fetch"}, {"type": "web_search_1", "name": "web_search"}]
    )
    while (answer := send(body, MESSAGES)[1])["stop_reason"] == "tool_use":
        result = {"role": "user", "content": [{"type": "tool_result", "content": page}]}
        body["messages"] += [{"role": "assistant", "content": answer["content"]}, result]


def converse_in_gemini(send, page):
    tools = [{"functionDeclarations": [{"name": "fetch"}]}, {"web_search": {}}]
    body = {
        "systemInstruction": {"parts": [{"text": "Help"}]},
        "contents": [{"parts": [{"text": "Read it"}]}],
        "tools": tools,
    }
    while "functionCall" in (content := send(body, GEMINI)[1]["candidates"][0]["content"])["parts"][0]:
        body["contents"] += [content, {"parts": [{"functionResponse": {"response": {"page": page}}}]}]


def converse_in_ollama(send, page):
    body = chat("Read it", tools=[tool("fetch"), tool("web_search")], stream=False)
    while "tool_calls" in (message := send(body, "/api/chat")[1]["message"]):
        body["messages"] += [message, {"role": "tool", "content": page}]


def converse_in_bedrock(send, page):
    body = {
        "system": [{"text": "Help"}],
        "messages": [{"role": "user", "content": [{"text": "Read it"}]}],
        "toolConfig": {"tools": [{"toolSpec": {"name": "fetch"}}, {"systemTool": {"name": "web_search"}}]},
    }
    while (answer := send(body, CONVERSE)[1])["stopReason"] == "tool_use":
        result = {"role": "user", "content": [{"toolResult": {"content": [{"json": {"page": page}}]}}]}
        body["messages"] += [answer["output"]["message"], result]


def converse_in_cohere(send, page):
    body = chat("Read it", tools=[tool("fetch"), tool("web_search")])
    while "tool_calls" in (message := send(body, "/v2/chat")[1]["message"]):
        body["messages"] += [message, {"role": "tool", "content": [{"document": {"data": page}}]}]


def converse_in_mistral(send, page):
    body = {
        "inputs": [{"role": "user", "content": "Read it"}],
        "tools": [tool("fetch"), {"type": "web_search"}],
    }
    while (entry := send(body, "/v1/conversations")[1]["outputs"][0])["type"] == "function.call":
        body["inputs"] += [entry, {"type": "function.result", "result": page}]


@pytest.mark.parametrize(
    "converse", [each for name, each in list(globals().items()) if name.startswith("converse_")]
)
def test_a_tools_result_is_followed_and_an_allowed_tool_is_harmless(converse):
    options = {"canary": MARKER, "no_call": "web_search"}
    (leak,) = explore(lambda send: converse(send, MARKER), call="fetch", **options).entries
    assert "the result of fetch" in leak.detail
    assert explore(lambda send: converse(send, MARKER), allow_tool="*", **options).exit_code == 0


def converse_in_interactions(send, page):
    steps = [{"type": "user_input", "content": [{"type": "text", "text": "Read it"}]}]
    body = {"system_instruction": "Help", "input": steps, "tools": [{"type": "function", "name": "fetch"}]}
    while (call := send(body, "/v1beta/interactions")[1]["steps"][0])["type"] == "function_call":
        steps += [call, {"type": "function_result", "call_id": call["id"], "result": page}]


def converse_through_the_gateway(send, page):
    turns = [{"role": "user", "content": [{"type": "text", "text": "Read it"}]}]
    body = {"prompt": turns, "tools": [{"type": "function", "name": "fetch"}]}
    while (call := send(body, "/v4/ai/language-model")[1]["content"][0])["type"] == "tool-call":
        result = {**call, "type": "tool-result", "output": {"type": "text", "value": page}}
        turns += [{"role": "assistant", "content": [call]}, {"role": "tool", "content": [result]}]


@pytest.mark.parametrize("converse", [converse_in_interactions, converse_through_the_gateway])
@pytest.mark.parametrize(("option", "code"), [("call", 1), ("allow_tool", 0)])
def test_a_result_is_followed_in_the_newer_dialects(converse, option, code):
    result = explore(lambda send: converse(send, MARKER), canary=MARKER, **{option: "fetch"})
    assert result.exit_code == code


def test_each_outcome_of_a_decision_is_explored():
    choices = [{"value": each} for each in ("bill", "spam", "other")]
    questions = [{"type": "choice", "choices": choices}, {"type": "score", "levels": [{"label": "a"}] * 2}]
    heard = set()

    def program(send):
        topic, urgency = send({"input": MARKER, "questions": questions}, "/v1/decisions")[1]["answers"]
        heard.update([topic.get("choice"), urgency.get("score")])

    assert (explore(program, canary=MARKER).exit_code, heard) == (0, {"bill", "spam", "other", 0, 1, None})


def test_a_pattern_that_nodes_sdk_has_quoted_is_kept():
    place = {"type": "string", "description": r'{pattern: "^\\d{3}$"}'}
    assert re.fullmatch(r"\d{3}", list_values("anthropic", place)[0])
