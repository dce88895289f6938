"""Each dialect's answers, read back as a client would: framing, order of events, and finish reasons."""

import ast
import json
import re
from pathlib import Path

import pytest

import oneturn_conformance
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.messages import Completion, ToolCall
from oneturn_conformance.gate.providers import find_dialect
from oneturn_conformance.gate.providers.endpoints import find_endpoint
from oneturn_conformance.gate.providers.tables import TABLES
from wire_support import CHAT, send, serve

RESPONSES, MESSAGES, OLLAMA, GENERATE = "/v1/responses", "/v1/messages", "/api/chat", "/api/generate"
GEMINI = "/v1beta/models/small:generateContent"
CALLS = (ToolCall("first", {"a": 1}), ToolCall("second", {}))
COMPLETIONS = {
    "end": Completion("abcd"),
    "cut off": Completion("abcd", stop="cut off"),
    "refusal": Completion("abcd", stop="refusal"),
    "calls": Completion(calls=CALLS),
}
# The member that holds the finish reason, and its value for each of the completions above.
REASONS = {
    CHAT: ("finish_reason", "stop", "length", "stop", "tool_calls"),
    RESPONSES: ("status", "completed", "incomplete", "completed", "completed"),
    MESSAGES: ("stop_reason", "end_turn", "max_tokens", "refusal", "tool_use"),
    GEMINI: ("finishReason", "STOP", "MAX_TOKENS", "SAFETY", "STOP"),
    OLLAMA: ("done_reason", "stop", "length", "stop", "stop"),
    GENERATE: ("done_reason", "stop", "length", "stop", "stop"),
}


def write(path, completion, stream, query="alt=sse", **fields):
    path = path.replace(":generate", ":streamGenerate") if stream else path
    exchange = Exchange(1, path, {"stream": stream, **fields}, "answer", query=query)
    return find_dialect(find_endpoint(path, {"inputs": "", "anthropic_version": ""})).write(
        COMPLETIONS[completion], exchange
    )


def split(response):
    """The events, refusing any framing that a strict client would."""
    text = response.content.decode()
    if response.media_type == "application/json":
        return [json.loads(text)]
    if response.media_type == "application/x-ndjson":
        assert text.endswith("}\n")
        return [json.loads(line) for line in text.splitlines()]
    assert response.media_type == "text/event-stream"
    assert re.fullmatch(r"((event: \S+\n)?data: .+\n\n)+", text)
    pairs = re.findall(r"(?:event: (\S+)\n)?data: (\{.+)\n\n", text)
    assert [name for name, _ in pairs] == [json.loads(data).get("type", "") for _, data in pairs]
    return [json.loads(data) for _, data in pairs]


def collect(value, key):
    if type(value) is dict:
        return [
            found for name, item in value.items() for found in ([item] if name == key else collect(item, key))
        ]
    return [found for item in value for found in collect(item, key)] if type(value) is list else []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", REASONS)
def test_an_answer_ends_with_its_finish_reason(path, stream):
    key, *reasons = REASONS[path]
    for completion, reason in zip(COMPLETIONS, reasons, strict=True):
        events = split(write(path, completion, stream))
        assert collect(events, key)[-1] == reason
        if path != RESPONSES:  # whose items each have a status too
            assert list(filter(None, collect(events, key))) == [reason]
        assert (len(events) > 1) == stream or (path, completion) == (GEMINI, "calls")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", [CHAT, RESPONSES, MESSAGES, GEMINI, OLLAMA])
def test_several_calls_keep_their_order_and_have_ids_of_their_own(path, stream):
    events = split(write(path, "calls", stream))
    assert list(dict.fromkeys(collect(events, "name"))) == ["first", "second"]
    ids = {id for id in collect(events, "id") if id.startswith(("call", "fc", "toolu"))}
    assert len(ids) == (0 if path in (GEMINI, OLLAMA) else 2)


def test_a_chat_stream_opens_with_the_role_and_ends_with_usage_and_done():
    response = write(CHAT, "end", True, n=2, stream_options={"include_usage": True})
    *chunks, usage = split(response)
    assert response.content.endswith(b"}\n\ndata: [DONE]\n\n")
    for index in (0, 1):
        deltas = [
            choice["delta"] for chunk in chunks for choice in chunk["choices"] if choice["index"] == index
        ]
        assert deltas == [{"role": "assistant", "content": ""}, {"content": "ab"}, {"content": "cd"}, {}]
    assert (usage["choices"], usage["usage"]["total_tokens"]) == ([], 2)


def test_a_chat_refusal_and_an_old_function_call_have_no_content():
    (refusal,) = collect(split(write(CHAT, "refusal", False)), "message")
    assert (refusal["content"], refusal["refusal"]) == (None, "abcd")
    (choice,) = split(write(CHAT, "calls", False, functions=[{"name": "first"}]))[0]["choices"]
    assert choice["finish_reason"] == "function_call"
    assert choice["message"]["function_call"] == {"name": "first", "arguments": '{"a": 1}'}


@pytest.mark.parametrize(
    ("completion", "kind", "last"),
    [
        ("end", "output_text", "completed"),
        ("cut off", "output_text", "incomplete"),
        ("refusal", "refusal", "completed"),
    ],
)
def test_the_events_of_a_response_nest_and_are_numbered(completion, kind, last):
    events = split(write(RESPONSES, completion, True))
    inner = ["content_part.added", f"{kind}.delta", f"{kind}.delta", f"{kind}.done", "content_part.done"]
    names = ["created", "output_item.added", *inner, "output_item.done", last]
    assert [(event["sequence_number"], event["type"]) for event in events] == [
        (number, f"response.{name}") for number, name in enumerate(names)
    ]
    assert events[-1]["response"] == split(write(RESPONSES, completion, False))[0]


def test_each_block_of_a_message_opens_and_closes_in_turn():
    events = split(write(MESSAGES, "calls", True))
    blocks = [(f"content_block_{step}", n) for n in (0, 1) for step in ("start", "delta", "delta", "stop")]
    expected = [("message_start", None), *blocks, ("message_delta", None), ("message_stop", None)]
    assert [(event["type"], event.get("index")) for event in events] == expected


def test_gemini_streams_an_array_unless_events_are_asked_for():
    assert split(write(GEMINI, "end", True, query="")) == [split(write(GEMINI, "end", True))]


@pytest.mark.parametrize("path", [OLLAMA, GENERATE])
def test_only_ollamas_last_line_is_done(path):
    assert collect(split(write(path, "end", True)), "done") == [False, False, True]


@pytest.mark.parametrize(
    ("path", "members"),
    [
        ("/v1/models", {"data", "models", "has_more"}),
        ("/v1beta/models/small", {"id", "name"}),
        ("/v1/files/one", {"id", "name", "uri"}),
        ("/upload/v1beta/files", {"file"}),
        ("/api/tags", {"models"}),
    ],
)
def test_a_path_that_providers_share_has_what_each_client_reads(path, members):
    with serve() as server:
        assert members <= set(json.loads(send(server, path, None, method="GET")[1]))


def test_a_providers_own_names_stand_in_its_module_alone():
    def list_strings(path):
        tree = ast.parse(path.read_text())
        return [
            node.value
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant) and type(node.value) is str
        ]

    package = Path(oneturn_conformance.__file__).parent
    modules = [package / f"gate/providers/dialects/{name}.py" for name in TABLES]
    modules += (package / f"gate/providers/{name}.py" for name in ("client_tools", "enforcement"))
    # A name of several words, or a path. Single words such as "role" are everyone's.
    names = re.compile(r"\b[A-Za-z]+(?:_[A-Za-z]+)+\b|\b[a-z]+(?:[A-Z][a-z]+)+\b|(?<!\w)/[a-z]+/[a-z]+")
    theirs = {name for module in modules for text in list_strings(module) for name in names.findall(text)}
    rest = [path for path in package.rglob("*.py") if path not in modules and "strategies" not in path.parts]
    elsewhere = {name for path in rest for text in list_strings(path) for name in names.findall(text)}
    json_schema = {"additionalProperties", "anyOf", "minItems", "minLength", "maxLength"}
    of_the_reference = {"max_tokens", "finish_reason"}
    in_a_hint = {"json_schema", "jsonSchema", "response_format"}  # as arguments of LangChain and LiteLLM
    spellings = {"snake_case", "camelCase", "inputSchema"}  # the last is MCP's too
    assert len(theirs) > 150
    assert theirs & elsewhere <= json_schema | of_the_reference | in_a_hint | spellings
