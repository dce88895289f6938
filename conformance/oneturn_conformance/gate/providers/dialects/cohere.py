"""Cohere's second API. Its messages and tools have OpenAI's form."""

import json
import struct
from base64 import b64encode
from collections.abc import Iterator, Sequence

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
    Dialect,
    Embedder,
    Responder,
    Service,
    as_events,
    as_json,
    choose_logprob,
    choose_width,
    gather,
    halves,
    objects,
    split_tokens,
    string,
)

# What a request asks for


def _enforces(schema: Json, keyword: str) -> bool:
    return keyword in ("type", "enum")


def _read_turn(message: Json) -> Turn:
    if message.get("role") == "tool":  # a result may be a list of documents
        text = gather(message.get("content"), "text", "document", "data") or json.dumps(message)
        return Turn("result", text, result_id=string(message.get("tool_call_id")))
    return openai.read_message(message)


def _read_turns(body: Json) -> list[Turn]:
    return list(map(_read_turn, objects(body.get("messages"))))


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, output = exchange.body, exchange.body.get("response_format")
    schema, choice = dig(output, "json_schema") or dig(output, "schema"), body.get("tool_choice")
    enforces = _enforces if body.get("strict_tools") is True else None
    return ModelRequest(
        model=string(body.get("model")),
        turns=turns,
        output=OutputSchema(schema, _enforces) if type(schema) is dict else None,
        wants_json=dig(output, "type") == "json_object",
        tools=tuple(
            Tool(tool.name, tool.arguments and OutputSchema(tool.arguments.schema, enforces))
            for tool in openai.read_tools(body)
        ),
        calling="must" if choice == "REQUIRED" else "must not" if choice == "NONE" else "may",
        wants_logprobs=bool(body.get("logprobs")),
    )


# How an answer is written. There is no mark for a refusal.

_TOKENS = {"input_tokens": 1, "output_tokens": 1}
_USAGE = {"billed_units": _TOKENS, "tokens": _TOKENS, "cached_tokens": 0}


def _list_steps(calls: list[Json], text: str) -> Iterator[tuple[str, int, Json]]:
    for index, call in enumerate(calls):
        function = call["function"]
        yield "tool-call-start", index, {"tool_calls": call | {"function": function | {"arguments": ""}}}
        for piece in halves(function["arguments"]):
            yield "tool-call-delta", index, {"tool_calls": {"function": {"arguments": piece}}}
        yield "tool-call-end", index, {}
    if not calls:
        yield "content-start", 0, {"content": {"type": "text", "text": ""}}
        yield from (("content-delta", 0, {"content": {"text": piece}}) for piece in halves(text))
        yield "content-end", 0, {}


def _write_logprob(completion: Completion, text: str) -> Json:
    return {"text": text, "token_ids": [1], "logprobs": [choose_logprob(completion)]}


def _write(completion: Completion, exchange: Exchange) -> Response:
    calls = [call for call in openai.write_calls(completion, exchange) if "function" in call]
    reason = "TOOL_CALL" if calls else "MAX_TOKENS" if completion.stop == "cut off" else "COMPLETE"
    head = {"id": f"oneturn-{exchange.number}"}
    end: Json = {"finish_reason": reason, "usage": _USAGE}
    if not exchange.body.get("stream"):
        said = {"tool_calls": calls} if calls else {"content": [{"type": "text", "text": completion.text}]}
        if exchange.body.get("logprobs"):
            end["logprobs"] = [_write_logprob(completion, each) for each in split_tokens(completion.text)]
        return as_json({**head, "message": {"role": "assistant", **said}, **end})
    events: list[Json] = [
        {"type": "message-start", **head, "delta": {"message": {"role": "assistant"}}},
        *(
            {"type": kind, "index": index} | ({"delta": {"message": said}} if said else {})
            for kind, index, said in _list_steps(calls, completion.text)
        ),
        {"type": "message-end", "delta": end},
    ]
    for event in events:
        if event["type"] == "content-delta" and exchange.body.get("logprobs"):
            event["logprobs"] = _write_logprob(completion, event["delta"]["message"]["content"]["text"])
    return as_events(events, named=True, end="data: [DONE]\n\n")


def read_embedding(exchange: Exchange, model: str = "") -> EmbeddingRequest:
    body = exchange.body
    texts = (gather(each, "content", "text") for each in listed(dig(body, "texts") or dig(body, "inputs")))
    widths = {"v4": 1536, "light": 384}
    return EmbeddingRequest(
        tuple(texts), choose_width(dig(body, "output_dimension"), model or dig(body, "model"), widths, 1024)
    )


def quantise(vector: Sequence[float], kind: Json) -> Json:
    """A binary vector has a bit for each number, packed into bytes."""
    if kind in ("int8", "uint8"):
        return [round(each * 127) + 128 * (kind == "uint8") for each in vector]
    if kind in ("binary", "ubinary"):
        bits = "".join("01"[each > 0] for each in vector)
        return [int(bits[n : n + 8], 2) - 128 * (kind == "binary") for n in range(0, len(bits), 8)]
    return b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode() if kind == "base64" else vector


def write_vectors(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    typed = dig(exchange.body, "embedding_types") or exchange.path.endswith("/v2/embed")
    kinds = [string(each) for each in listed(dig(exchange.body, "embedding_types"))] or ["float"]
    return {
        "id": "oneturn",
        "response_type": "embeddings_by_type" if typed else "embeddings_floats",
        "embeddings": {kind: [quantise(each, kind) for each in vectors] for kind in kinds}
        if typed
        else vectors,
        "texts": listed(dig(exchange.body, "texts")),
        "meta": _USAGE,
    }


def _rerank(exchange: Exchange) -> Json:
    """In the order given."""
    total, asked = len(listed(dig(exchange.body, "documents"))), dig(exchange.body, "top_n")
    kept = range(min(total, asked) if type(asked) is int else total)
    return {"id": "oneturn", "results": [{"index": index, "relevance_score": 0.9} for index in kept]}


def _count_tokens(exchange: Exchange) -> Json:
    """A token is a byte here, so that a text comes back whole from its tokens."""
    text, given = string(dig(exchange.body, "text")), listed(dig(exchange.body, "tokens"))
    data = text.encode() or bytes(each % 256 for each in given if type(each) is int)
    return {
        "tokens": list(data),
        "token_strings": list(map(chr, data)),
        "text": data.decode(errors="replace"),
    }


RESPONDERS: dict[str, Responder] = {
    "cohere": Dialect(
        read_turns=_read_turns,
        read=_read,
        write=_write,
        write_error=lambda status, message: {"message": message},
    ),
    "cohere-embed": Embedder(read_embedding, write_vectors),
    "cohere-rerank": Service(_rerank),
    "cohere-tokens": Service(_count_tokens),
}
