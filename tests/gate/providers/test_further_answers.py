"""The answers of the clouds, and the settings that change the form of an answer."""

import json
import struct
from base64 import b64decode
from zlib import crc32

import pytest

from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.http.bodies import Message, read_request
from oneturn_conformance.gate.commands.wire import WireGate
from wire_support import CHAT, SCHEMA, chat, tool

GEMINI = "/v1beta/models/small:generateContent"
CONTENTS = {"contents": [{"parts": [{"text": "mail"}]}]}
CONVERSE = {"messages": [{"role": "user", "content": [{"text": "mail"}]}]}
FORCED = {"tools": [{"toolSpec": {"name": "a", "inputSchema": {"json": SCHEMA}}}], "toolChoice": {"any": {}}}


@pytest.fixture
def fetch():
    session = WireGate(WireSettings()).session

    def fetch(path, body=None):
        content = b"" if body is None else json.dumps(body).encode()
        response = session.handle(
            read_request(Message("POST" if content else "GET", path, {}, content), "gate")
        )
        assert (response.status, session.errors) == (200, [])
        return json.loads(response.content) if response.media_type == "application/json" else response.content

    return fetch


def read_frames(stream):
    while stream:
        size, headers, check = struct.unpack(">III", stream[:12])
        assert (check, stream[size - 4 : size]) == (crc32(stream[:8]), crc32(stream[: size - 4]).to_bytes(4))
        yield json.loads(stream[12 + headers : size - 4])
        stream = stream[size:]


def read_events(stream):
    return [json.loads(line[6:]) for line in stream.splitlines() if line.startswith(b"data: {")]


def fits(text):
    return set(json.loads(text)) == {"topic", "days"}


def test_bedrock_streams_in_frames_that_join_to_the_answer(fetch):
    output = {"outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": json.dumps(SCHEMA)}}}}}
    events = read_frames(fetch("/model/m/converse-stream", CONVERSE | output))
    assert fits("".join(event["delta"]["text"] for event in events if "delta" in event))
    events = list(read_frames(fetch("/model/m/converse-stream", CONVERSE | {"toolConfig": FORCED})))
    assert fits("".join(event["delta"]["toolUse"]["input"] for event in events if "delta" in event))
    assert events[-2] == {"stopReason": "tool_use"}
    body = chat(anthropic_version="1", output_config={"format": {"schema": SCHEMA}})
    chunks = read_frames(fetch("/model/m/invoke-with-response-stream", body))
    assert fits("".join(json.loads(b64decode(c["bytes"])).get("delta", {}).get("text", "") for c in chunks))


def test_cohere_and_mistral_stream_text_and_calls(fetch):
    def join(body):
        events = read_events(fetch("/v2/chat", chat(stream=True, **body)))
        said = [event["delta"]["message"] for event in events if event["type"].endswith("-delta")]
        return "".join(
            s["content"]["text"] if "content" in s else s["tool_calls"]["function"]["arguments"] for s in said
        )

    assert fits(join({"response_format": {"type": "json_object", "json_schema": SCHEMA}}))
    assert fits(join({"tools": [tool()], "tool_choice": "REQUIRED"}))
    body = {"inputs": "mail", "stream": True, "tools": [tool()], "completion_args": {"tool_choice": "any"}}
    assert fits(
        "".join(event.get("arguments", "") for event in read_events(fetch("/v1/conversations", body)))
    )


def test_a_background_response_is_queued_and_can_be_polled_and_cancelled(fetch):
    queued = fetch(
        "/v1/responses", {"input": "mail", "background": True, "text": {"format": {"schema": SCHEMA}}}
    )
    assert (queued["status"], queued["output"]) == ("queued", [])
    path = f"/v1/responses/{queued['id']}"
    assert fits(fetch(path)["output"][0]["content"][0]["text"])
    assert read_events(fetch(f"{path}?stream=true"))[-1]["type"] == "response.completed"
    assert fetch(f"{path}/cancel", {})["status"] == "cancelled"
    assert fetch(f"{path}/input_items")["data"] == []


def test_gemini_takes_each_way_to_ask_for_a_form(fetch):
    def list_texts(**settings):
        candidates = fetch(GEMINI, CONTENTS | {"generationConfig": settings})["candidates"]
        return [each["content"]["parts"][0]["text"] for each in candidates]

    assert fits(*list_texts(responseFormat={"text": {"mimeType": "application/json", "schema": SCHEMA}}))
    enum = {"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING", "enum": ["spam"]}}
    assert list_texts(**enum, candidateCount=2) == ["spam", "spam"]


def test_log_probabilities_spell_the_answer(fetch):
    (choice,) = fetch(CHAT, chat(logprobs=True, top_logprobs=1, guided_choice=["not spam"]))["choices"]
    assert [each["top_logprobs"][0]["token"] for each in choice["logprobs"]["content"]] == [
        "not",
        " ",
        "spam",
    ]
    part = fetch("/v1/responses", {"input": "a", "include": ["message.output_text.logprobs"]})["output"][0][
        "content"
    ][0]
    assert "".join(each["token"] for each in part["logprobs"]) == part["text"]
    (said,) = fetch(GEMINI, CONTENTS | {"generationConfig": {"responseLogprobs": True}})["candidates"]
    assert "".join(each["token"] for each in said["logprobsResult"]["chosenCandidates"]) == part["text"]
    assert (
        "".join(each["text"] for each in fetch("/v2/chat", chat(logprobs=True))["logprobs"]) == part["text"]
    )


def test_cached_tokens_are_counted(fetch):
    assert fetch(CHAT, chat())["usage"]["prompt_tokens_details"]["cached_tokens"] == 0
    assert fetch("/v1/messages", chat())["usage"]["cache_read_input_tokens"] == 0


def test_moderation_has_a_result_for_each_text(fetch):
    assert len(fetch("/v1/moderations", {"input": ["a", "b", "c"]})["results"]) == 3
    assert len(fetch("/v1/moderations", {"input": [{"type": "text"}, {"type": "image_url"}]})["results"]) == 1


def test_a_forced_custom_tool_gets_text_that_fits_its_grammar(fetch):
    custom = {"type": "custom", "name": "sql", "format": {"syntax": "regex", "definition": "SELECT 1"}}
    body = {"input": "a", "tools": [custom], "tool_choice": {"type": "custom", "name": "sql"}}
    (call,) = fetch("/v1/responses", body)["output"]
    assert (call["type"], call["input"]) == ("custom_tool_call", "SELECT 1")


def test_bounds_in_a_description_are_kept(fetch):
    schema = {
        "type": "object",
        "required": ["n"],
        "properties": {"n": {"type": "integer", "description": "minimum: 30."}},
    }
    answer = fetch("/v1/messages", chat(output_config={"format": {"schema": schema}}))
    assert json.loads(answer["content"][0]["text"])["n"] >= 30


def test_the_clouds_embed_and_rerank(fetch):
    assert len(fetch("/model/amazon.titan-embed-text-v2:0/invoke", {"inputText": "a"})["embedding"]) == 1024
    assert len(fetch("/model/cohere.embed-v4:0/invoke", {"texts": ["a", "b"]})["embeddings"]) == 2
    assert len(fetch("/v2/embed", {"texts": ["a"], "output_dimension": 8})["embeddings"]["float"][0]) == 8
    assert (
        len(fetch("/v1/models/text-embedding-005:predict", {"instances": [{"content": "a"}]})["predictions"])
        == 1
    )
    assert len(fetch("/v2/rerank", {"documents": ["a", "b"], "top_n": 1})["results"]) == 1
