"""Bedrock's Converse, and `invoke` for Claude and for embeddings. Both stream in AWS's binary frames."""

import json
import struct
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from zlib import crc32

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, EmbeddingRequest, ModelRequest, Tool, Turn, Turns
from oneturn_conformance.gate.providers.dialects import anthropic, cohere, openai
from oneturn_conformance.gate.providers.responders import (
    ANY_OBJECT,
    Dialect,
    Embedder,
    Moderator,
    Responder,
    Service,
    as_json,
    choose_width,
    fixed,
    gather,
    halves,
    objects,
    read_calls,
    string,
)
from oneturn_conformance.gate.providers.tool_names import name_tools

# What a request asks for


def _name_model(exchange: Exchange) -> str:
    return exchange.path.partition("/model/")[2].rpartition("/")[0]


def _read_tools(body: Json) -> Iterator[Tool]:
    for tool in objects(dig(body, "toolConfig", "tools")):
        if type(name := dig(tool, "toolSpec", "name")) is str:
            schema = dig(tool, "toolSpec", "inputSchema", "json") or ANY_OBJECT
            yield Tool(name, anthropic.read_schema(schema, dig(tool, "toolSpec", "strict") is True))
        elif "cachePoint" not in tool:
            yield from map(Tool, name_tools(tool))


def _read_result(result: Json) -> Turn:
    parts = objects(dig(result, "content"))
    values = (json.dumps(part["json"], ensure_ascii=False) for part in parts if "json" in part)
    return Turn("result", gather([*parts, *values], "text"), result_id=string(dig(result, "toolUseId")))


def _read_turns(body: Json) -> Iterator[Turn]:
    if body.get("system"):
        yield Turn("system", gather(body["system"], "text", "guardContent"))
    for message in objects(body.get("messages")):
        blocks, role = objects(message.get("content")), message.get("role")
        text = gather(blocks, "text", "guardContent")
        if role == "assistant":
            yield read_calls(
                text, [block["toolUse"] for block in blocks if block.get("toolUse")], "toolUseId"
            )
            continue
        results = [block["toolResult"] for block in blocks if block.get("toolResult")]
        yield from map(_read_result, results)
        if any("cachePoint" not in block and not block.get("toolResult") for block in blocks) or not results:
            yield Turn("system" if role == "system" else "user", text)


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, choice = exchange.body, dig(exchange.body, "toolConfig", "toolChoice")
    schema = dig(body, "additionalModelRequestFields", "output_config", "format", "schema")
    with suppress(ValueError, RecursionError):  # Converse takes the schema as JSON text
        schema = json.loads(
            string(dig(body, "outputConfig", "textFormat", "structure", "jsonSchema", "schema"))
        )
    return ModelRequest(
        model=_name_model(exchange),
        turns=turns,
        output=anthropic.read_schema(schema, enforced=True) if type(schema) is dict else None,
        tools=tuple(_read_tools(body)),
        calling="may" if dig(choice, "any") is None and dig(choice, "tool") is None else "must",
        named=(string(dig(choice, "tool", "name")),),
    )


# How an answer is written

_STOPS = {"end": "end_turn", "cut off": "max_tokens", "refusal": "content_filtered"}
_USAGE = {
    "inputTokens": 1,
    "outputTokens": 1,
    "totalTokens": 2,
    "cacheReadInputTokens": 0,
    "cacheWriteInputTokens": 0,
}
_COSTS = {"usage": _USAGE, "metrics": {"latencyMs": 1}}
_STRING_HEADER = 7


def _frame(kind: str, event: Json) -> bytes:
    """Both lengths and their checksum, the headers, the payload, and a checksum of it all."""
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING_HEADER, len(value)) + value.encode()
        for name, value in named.items()
    )
    payload = json.dumps(event).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + crc32(lengths).to_bytes(4) + headers + payload
    return message + crc32(message).to_bytes(4)


def _as_frames(events: Iterable[tuple[str, Json]]) -> Response:
    return Response(b"".join(_frame(*event) for event in events), "application/vnd.amazon.eventstream")


def _list_events(content: list[Json], stop: str) -> Iterator[tuple[str, Json]]:
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(content):
        at = {"contentBlockIndex": index}
        deltas: list[Json]
        if use := block.get("toolUse"):
            yield (
                "contentBlockStart",
                {**at, "start": {"toolUse": {key: use[key] for key in ("toolUseId", "name")}}},
            )
            deltas = [{"toolUse": {"input": piece}} for piece in halves(json.dumps(use["input"]))]
        else:
            deltas = [{"text": piece} for piece in halves(block["text"])]
        yield from (("contentBlockDelta", {**at, "delta": delta}) for delta in deltas)
        yield "contentBlockStop", at
    yield "messageStop", {"stopReason": stop}
    yield "metadata", _COSTS


def _write(completion: Completion, exchange: Exchange) -> Response:
    content: list[Json] = [
        {
            "toolUse": {
                "toolUseId": openai.name_call(exchange, index),
                "name": call.name,
                "input": call.arguments,
            }
        }
        for index, call in enumerate(completion.calls)
    ] or [{"text": completion.text}]
    stop = "tool_use" if completion.calls else _STOPS[completion.stop]
    if exchange.path.endswith("-stream"):
        return _as_frames(_list_events(content, stop))
    return as_json(
        {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop, **_COSTS}
    )


def _write_claude(completion: Completion, exchange: Exchange) -> Response:
    message = anthropic.write_message(completion, exchange)
    if not exchange.path.endswith("-stream"):
        return as_json(message)
    written = (json.dumps(event).encode() for event in anthropic.list_events(message))
    return _as_frames(("chunk", {"bytes": b64encode(event).decode()}) for event in written)


def _write_error(status: int, message: str) -> Json:
    kind = {429: "ThrottlingException", 500: "InternalServerException"}.get(status, "ValidationException")
    return {"__type": kind, "message": message}


def _read_embedding(exchange: Exchange) -> EmbeddingRequest:
    body = exchange.body
    if dig(body, "texts"):
        return cohere.read_embedding(exchange, _name_model(exchange))
    if nova := dig(body, "singleEmbeddingParams"):
        width = choose_width(dig(nova, "embeddingDimension"), "", {}, 3072)
        return EmbeddingRequest((string(dig(nova, "text", "value")),), width)
    width = choose_width(dig(body, "dimensions"), _name_model(exchange), {"text-v1": 1536}, 1024)
    return EmbeddingRequest((string(dig(body, "inputText")),), width)


def _write_vectors(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    if dig(exchange.body, "texts"):
        return cohere.write_vectors(vectors, exchange)
    if dig(exchange.body, "singleEmbeddingParams"):
        return {"embeddings": [{"embeddingType": "TEXT", "embedding": vectors[0]}]}
    by_type = {"float": vectors[0], "binary": [int(each > 0) for each in vectors[0]]}
    return {"embedding": vectors[0], "embeddingsByType": by_type, "inputTextTokenCount": 1}


def _rerank(exchange: Exchange) -> Json:
    """In the order given."""
    sources = objects(dig(exchange.body, "sources"))
    return {"results": [{"index": index, "relevanceScore": 0.9} for index in range(len(sources))]}


_FILTERS = ("HATE", "INSULTS", "MISCONDUCT", "PROMPT_ATTACK", "SEXUAL", "VIOLENCE")


def _read_guarded(exchange: Exchange) -> tuple[str, ...]:
    """A guardrail gives one verdict on all of the content."""
    return (gather(dig(exchange.body, "content"), "text"),)


def _write_guarded(flags: Sequence[bool], exchange: Exchange) -> Json:
    if not any(flags):
        return {"action": "NONE", "outputs": [], "assessments": [], "usage": {}}
    found = {"confidence": "HIGH", "filterStrength": "HIGH", "action": "BLOCKED", "detected": True}
    return {
        "action": "GUARDRAIL_INTERVENED",
        "outputs": [{"text": "The guardrail blocked this text."}],
        "assessments": [{"contentPolicy": {"filters": [{"type": name, **found} for name in _FILTERS]}}],
        "usage": {},
    }


RESPONDERS: dict[str, Responder] = {
    "bedrock-converse": Dialect(read_turns=_read_turns, read=_read, write=_write, write_error=_write_error),
    "bedrock-claude": Dialect(
        read_turns=anthropic.read_turns, read=anthropic.read, write=_write_claude, write_error=_write_error
    ),
    "bedrock-embeddings": Embedder(_read_embedding, _write_vectors),
    "bedrock-rerank": Service(_rerank),
    "bedrock-token-count": fixed({"inputTokens": 1}),
    "bedrock-guardrail": Moderator(_read_guarded, _write_guarded),
}
