"""Gemini, on Vertex too. The server takes camelCase or snake_case, and one object for a list."""

import json
import re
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
from oneturn_conformance.gate.providers.responders import (
    ANY_OBJECT,
    MODEL_NAME,
    Dialect,
    Embedder,
    Responder,
    Service,
    as_events,
    as_json,
    choose_logprob,
    choose_width,
    count,
    fixed,
    gather,
    halves,
    objects,
    read_calls,
    rewrite,
    split_tokens,
    string,
    unquote,
)
from oneturn_conformance.gate.providers.tables import snake_case
from oneturn_conformance.gate.providers.tool_names import name_tools

# What a request asks for


def _get(value: Json, *path: str) -> Json:
    for key in path:
        value = dig(value, key) or dig(value, snake_case(key))
    return value


def _respell(schema: dict[str, Json]) -> dict[str, Json]:
    """Gemini's own kind of schema, as JSON Schema."""
    schema = {
        re.sub("_([a-z])", lambda letter: letter[1].upper(), key): value for key, value in schema.items()
    }
    for key, value in schema.items():
        if key.startswith(("min", "max")) and string(value).isdecimal():  # 64-bit numbers travel as text
            schema[key] = int(value[:18])
    if type(schema.get("type")) is str:
        schema["type"] = schema["type"].lower()
    return {"anyOf": [schema, {"type": "null"}]} if schema.pop("nullable", None) else schema


def _enforces(schema: Json, keyword: str) -> bool:
    if keyword == "format":
        return schema["format"] in ("date-time", "date", "time")
    return keyword in ("type", "enum", "additionalProperties", "minimum", "maximum")


def read_schema(schema: Json, enforced: bool) -> OutputSchema:
    return OutputSchema(rewrite(schema, _respell), _enforces if enforced else None)


def _read_tools(body: Json, enforced: bool) -> Iterator[Tool]:
    for tool in objects(body.get("tools")):
        functions = {string(each.get("name")): each for each in objects(_get(tool, "functionDeclarations"))}
        for name, function in functions.items():
            schema = _get(function, "parameters") or _get(function, "parametersJsonSchema") or ANY_OBJECT
            yield Tool(name, read_schema(schema, enforced))
        yield from (Tool(name) for name in name_tools(tool) if name not in functions)


def _read_result(result: Json) -> Turn:
    text = json.dumps(dig(result, "response"), ensure_ascii=False)
    return Turn("result", text, result_id=string(dig(result, "id")), result_of=string(dig(result, "name")))


def _read_turns(body: Json) -> Iterator[Turn]:
    if frame := _get(body, "systemInstruction"):
        yield Turn("system", gather(frame, "parts", "text"))
    for content in objects(body.get("contents")):
        parts = objects(content.get("parts"))
        if content.get("role") == "model":
            calls = filter(None, (_get(part, "functionCall") for part in parts))
            yield read_calls(gather(parts, "text"), list(calls), "id")
            continue
        results = list(filter(None, (_get(part, "functionResponse") for part in parts)))
        yield from map(_read_result, results)
        if len(results) < len(parts) or not results:
            yield Turn("user", gather(parts, "text"))


def _name_model(exchange: Exchange) -> str:
    return exchange.path.rpartition("/")[2].partition(":")[0]


def _read_output(body: Json) -> tuple[str, Json]:
    """The media type and the schema, in any of the three ways to ask for them."""
    settings = _get(body, "generationConfig")
    text = next(filter(None, (each.get("text") for each in objects(_get(settings, "responseFormat")))), None)
    schema = _get(settings, "responseJsonSchema") or _get(settings, "responseSchema") or dig(text, "schema")
    return string(_get(settings, "responseMimeType") or _get(text, "mimeType")).lower(), schema


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body = exchange.body
    media_type, schema = _read_output(body)
    calling = _get(body, "toolConfig", "functionCallingConfig")
    mode = string(dig(calling, "mode")).upper()
    return ModelRequest(
        model=_name_model(exchange),
        turns=turns,
        output=read_schema(schema, enforced=True) if type(schema) is dict else None,
        wants_json=media_type in ("application/json", "application_json"),
        tools=tuple(_read_tools(body, enforced=mode in ("ANY", "VALIDATED"))),
        calling="must" if mode == "ANY" else "must not" if mode == "NONE" else "may",
        named=tuple(map(string, listed(_get(calling, "allowedFunctionNames")))),
        wants_logprobs=bool(_get(body, "generationConfig", "responseLogprobs")),
    )


# How an answer is written

_STOPS = {"end": "STOP", "cut off": "MAX_TOKENS", "refusal": "SAFETY"}
_USAGE = {
    "promptTokenCount": 1,
    "cachedContentTokenCount": 0,
    "candidatesTokenCount": 1,
    "totalTokenCount": 2,
}


def _write(completion: Completion, exchange: Exchange) -> Response:
    settings = _get(exchange.body, "generationConfig")
    text = unquote(completion.text) if _read_output(exchange.body)[0] == "text/x.enum" else completion.text
    logprob = choose_logprob(completion)

    def wrap(parts: list[Json], last: bool) -> Json:
        candidate: Json = {"content": {"role": "model", "parts": parts}, "avgLogprobs": logprob}
        if last:
            candidate["finishReason"] = _STOPS[completion.stop]
        if _get(settings, "responseLogprobs"):
            tokens = [
                {"token": each, "logProbability": logprob} for each in split_tokens(gather(parts, "text"))
            ]
            tops = [{"candidates": [token]} for token in tokens]
            candidate["logprobsResult"] = {"chosenCandidates": tokens, "topCandidates": tops}
        return {
            "candidates": [{"index": n, **candidate} for n in range(count(_get(settings, "candidateCount")))],
            "usageMetadata": _USAGE,
            "modelVersion": MODEL_NAME,
            "responseId": f"oneturn-{exchange.number}",
        }

    calls: list[Json] = [
        {"functionCall": {"name": call.name, "args": call.arguments}} for call in completion.calls
    ]
    if not exchange.path.endswith(":streamGenerateContent"):
        return as_json(wrap(calls or [{"text": text}], True))
    first, second = ([{"text": piece}] for piece in halves(text))
    events = [wrap(calls, True)] if calls else [wrap(first, False), wrap(second, True)]
    return as_events(events) if "alt=sse" in exchange.query else as_json(events)


def write_error(status: int, message: str) -> Json:
    kind = {429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": message, "status": kind}}


_WIDTHS = {"gemini-embedding": 3072}


def _read_embedding(exchange: Exchange) -> EmbeddingRequest:
    requests = objects(dig(exchange.body, "requests") if _is_batch(exchange) else exchange.body)
    asked = next(filter(None, (_get(request, "outputDimensionality") for request in requests)), None)
    width = choose_width(asked, _name_model(exchange), _WIDTHS, 768)
    return EmbeddingRequest(tuple(gather(request, "content", "parts", "text") for request in requests), width)


def _write_vectors(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    embeddings = [{"values": vector} for vector in vectors]
    return {"embeddings": embeddings} if _is_batch(exchange) else {"embedding": next(iter(embeddings), {})}


def _read_instances(exchange: Exchange) -> EmbeddingRequest:
    asked = _get(exchange.body, "parameters", "outputDimensionality")
    texts = (gather(each, "content", "text") for each in objects(dig(exchange.body, "instances")))
    return EmbeddingRequest(tuple(texts), choose_width(asked, _name_model(exchange), _WIDTHS, 768))


def _write_predictions(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    statistics = {"token_count": 1, "truncated": False}
    return {"predictions": [{"embeddings": {"values": each, "statistics": statistics}} for each in vectors]}


def _is_batch(exchange: Exchange) -> bool:
    return exchange.path.endswith(":batchEmbedContents")


def _invite_upload(exchange: Exchange) -> dict[str, str]:
    """A client asks where to send a file, and then sends it."""
    return {
        "X-Goog-Upload-URL": f"http://{exchange.host}/upload/v1beta/files",
        "X-Goog-Upload-Status": "final",
    }


_FILE = {"name": "files/oneturn", "uri": "files/oneturn", "mimeType": "text/plain", "state": "ACTIVE"}

RESPONDERS: dict[str, Responder] = {
    "gemini": Dialect(read_turns=_read_turns, read=_read, write=_write, write_error=write_error),
    "gemini-embeddings": Embedder(_read_embedding, _write_vectors),
    "vertex-embeddings": Embedder(_read_instances, _write_predictions),
    "gemini-token-count": fixed({"totalTokens": 1}),
    "gemini-models": fixed({"models": [{"name": MODEL_NAME}]}),
    "gemini-model": fixed({"name": MODEL_NAME}),
    "gemini-cache": fixed({"name": "cachedContents/oneturn"}),
    "gemini-file": fixed(_FILE),
    "gemini-upload": Service(lambda exchange: {"file": _FILE}, _invite_upload),
}
