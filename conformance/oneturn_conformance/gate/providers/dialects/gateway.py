"""The gateway of Vercel's AI SDK, which takes that SDK's own form of a call."""

import json
from collections.abc import Iterator

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import (
    Completion,
    EmbeddingRequest,
    ModelRequest,
    OutputSchema,
    Tool,
    Turn,
    Turns,
)
from oneturn_conformance.gate.providers.dialects import openai
from oneturn_conformance.gate.providers.responders import (
    ANY_OBJECT,
    Dialect,
    Embedder,
    Responder,
    as_events,
    as_json,
    choose_width,
    gather,
    halves,
    objects,
    string,
)

# What a request asks for


def _read_turns(body: Json) -> Iterator[Turn]:
    for message in objects(body.get("prompt")):
        role, parts = message.get("role"), objects(message.get("content"))
        text = gather(message.get("content"), "text")
        if role == "assistant":
            calls = [part for part in parts if part.get("type") == "tool-call"]
            names, ids = (
                tuple(string(each.get(key)) for each in calls) for key in ("toolName", "toolCallId")
            )
            yield Turn("model", text, names, ids)
        elif role != "tool":
            yield Turn("system" if role == "system" else "user", text)
        for part in (each for each in parts if each.get("type") == "tool-result"):
            output = part.get("output")
            text = string(dig(output, "value")) or json.dumps(output, ensure_ascii=False)
            yield Turn("result", text, result_id=string(part.get("toolCallId")))


def _read_tool(tool: Json) -> Tool:
    shape = OutputSchema(tool.get("inputSchema") or ANY_OBJECT)
    return Tool(string(tool.get("name")), shape if tool.get("type") == "function" else None)


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    """The gateway chooses who answers, so no schema counts as enforced."""
    body, choice = exchange.body, exchange.body.get("toolChoice")
    schema, mode = dig(body, "responseFormat", "schema"), dig(choice, "type")
    return ModelRequest(
        model=string(body.get("model")),
        turns=turns,
        output=OutputSchema(schema) if type(schema) is dict else None,
        wants_json=dig(body, "responseFormat", "type") == "json",
        tools=tuple(map(_read_tool, objects(body.get("tools")))),
        calling="must" if mode in ("required", "tool") else "must not" if mode == "none" else "may",
        named=(string(dig(choice, "toolName")),),
    )


# How an answer is written

_STOPS = {"end": "stop", "cut off": "length", "refusal": "content-filter"}


def _write_ending(reason: str, exchange: Exchange) -> dict[str, Json]:
    if exchange.path.endswith("/v1/ai/language-model"):  # version 5 of the SDK
        return {"finishReason": reason, "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}}
    usage = {"inputTokens": {"total": 1}, "outputTokens": {"total": 1}}
    return {"finishReason": {"unified": reason, "raw": reason}, "usage": usage}


def _write(completion: Completion, exchange: Exchange) -> Response:
    calls: list[Json] = [
        {
            "type": "tool-call",
            "toolCallId": openai.name_call(exchange, index),
            "toolName": call.name,
            "input": json.dumps(call.arguments),
        }
        for index, call in enumerate(completion.calls)
    ]
    ending = _write_ending("tool-calls" if calls else _STOPS[completion.stop], exchange)
    if exchange.body.get("stream") != "true":
        return as_json({"content": calls or [{"type": "text", "text": completion.text}], **ending})
    deltas = ({"type": "text-delta", "id": "0", "delta": piece} for piece in halves(completion.text))
    steps = calls or [{"type": "text-start", "id": "0"}, *deltas, {"type": "text-end", "id": "0"}]
    return as_events([{"type": "stream-start", "warnings": []}, *steps, {"type": "finish", **ending}])


def _read_embedding(exchange: Exchange) -> EmbeddingRequest:
    body = exchange.body
    asked = dig(body, "providerOptions", "openai", "dimensions")
    width = choose_width(asked, dig(body, "model"), openai.WIDTHS, 1536)
    return EmbeddingRequest(tuple(map(string, listed(dig(body, "values")))), width)


RESPONDERS: dict[str, Responder] = {
    "gateway": Dialect(read_turns=_read_turns, read=_read, write=_write, write_error=openai.write_error),
    "gateway-embeddings": Embedder(_read_embedding, lambda vectors, _: {"embeddings": vectors}),
}
