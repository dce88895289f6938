"""Gemini generateContent. The server takes camelCase or snake_case, and one object for a list."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from oneturn_conformance.core.findings import Finding
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire import breaches, rules
from oneturn_conformance.wire.exchange import Exchange, Response
from oneturn_conformance.wire.neutral import Completion, Passages, Shape, Tool, Turn, Wish
from oneturn_conformance.wire.providers.base import (
    ANY_OBJECT,
    MODEL_NAME,
    Dialect,
    Embedder,
    Provider,
    Service,
    as_events,
    as_json,
    choose_width,
    gather,
    halves,
    objects,
    rewrite,
    string,
)
from oneturn_conformance.wire.rules import (
    all_of,
    describe,
    each,
    flag,
    listed,
    name_tools,
    one_turn,
    tools,
)
from oneturn_conformance.wire.strict_json import dig

# What a request may hold


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


fields = partial(rules.fields, respell=snake_case)

_DATA = "text inlineData fileData"
_DATA_NAMES = frozenset(f"{_DATA} {snake_case(_DATA)}".split())
_PART_FIELDS = fields(
    f"""{_DATA} audioMetadata audioTranscription documentMetadata imageMetadata mediaProcessing
    mediaResolution partMetadata speechMetadata spreadsheetMetadata videoMetadata""",
    {
        **all_of(
            "functionCall functionResponse toolCall toolResponse executableCode codeExecutionResult",
            rules.always(breaches.REPLAYED),
        ),
        **all_of("thought thoughtSignature", flag(breaches.REPLAYED)),
    },
)


def _part(part: Json, at: str, found: list[Finding]) -> None:
    """A part has no `type`: the field that holds its data is its type."""
    before = len(found)
    _PART_FIELDS(part, at, found)
    if len(found) > before and type(part) is dict and all(part.get(name) is None for name in _DATA_NAMES):
        found[before:] = [
            (breaches.UNKNOWN_TYPE, at, describe(pointer.rpartition("/")[2]))
            if breach is breaches.UNKNOWN_FIELD
            else (breach, pointer, subject)
            for breach, pointer, subject in found[before:]
        ]


_CONTENT = fields("role", {"parts": each(_part, bare=(dict,)), "tools": tools})
_TURNS = one_turn(_CONTENT, user=("user", "USER", "", None), frames=())


def _contents(value: Json, at: str, found: list[Finding]) -> None:
    if type(value) is not dict:
        _TURNS(value, at, found)
        return
    inner: list[Finding] = []
    _TURNS([value], "", inner)
    found += [(breach, at + pointer.removeprefix("/0"), subject) for breach, pointer, subject in inner]


_THINKING = fields("thinkingBudget thinkingLevel", {"includeThoughts": flag(breaches.REASONING)})

_BODY = fields(
    "labels model modelArmorConfig outputConfig safetySettings serviceTier store toolConfig",
    {
        "contents": _contents,
        "systemInstruction": _CONTENT,
        "tools": tools,
        "cachedContent": flag(breaches.STORED_TOOL, breaches.STATE),
        "continuationToken": flag(breaches.STATE),
        "cacheControl": flag(breaches.CACHE, when=lambda control: control and dig(control, "mode") != "OFF"),
        "generationConfig": fields(
            """audioTimestamp audioTranscriptionConfig candidateCount enableAffectiveDialog
                enableEnhancedCivicAnswers frequencyPenalty imageConfig logprobs maxOutputTokens
                mediaResolution modelConfig presencePenalty responseFormat responseJsonSchema
                responseLogprobs responseMimeType responseModalities responseSchema routingConfig seed
                speechConfig stopSequences temperature topK topP translationConfig""",
            {"thinkingConfig": _THINKING},
        ),
    },
)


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


def _read_shape(schema: Json, enforced: bool) -> Shape:
    return Shape(rewrite(schema, _respell), _enforces if enforced else None)


def _read_tools(body: Json, enforced: bool) -> Iterator[Tool]:
    for tool in objects(body.get("tools")):
        functions = {string(each.get("name")): each for each in objects(_get(tool, "functionDeclarations"))}
        for name, function in functions.items():
            schema = _get(function, "parameters") or _get(function, "parametersJsonSchema") or ANY_OBJECT
            yield Tool(name, _read_shape(schema, enforced))
        yield from (Tool(name) for name in name_tools(tool) if name not in functions)


def _read_turns(body: Json) -> Iterator[Turn]:
    if frame := _get(body, "systemInstruction"):
        yield Turn("frame", gather(frame, "parts", "text"))
    for content in objects(body.get("contents")):
        parts = objects(content.get("parts"))
        if content.get("role") == "model":
            calls = filter(None, (_get(part, "functionCall") for part in parts))
            yield Turn("model", gather(parts, "text"), tuple(string(dig(call, "name")) for call in calls))
            continue
        results = list(filter(None, (_get(part, "functionResponse") for part in parts)))
        yield from (Turn("result", json.dumps(dig(each, "response"), ensure_ascii=False)) for each in results)
        if len(results) < len(parts) or not results:
            yield Turn("user", gather(parts, "text"))


def _name_model(exchange: Exchange) -> str:
    return exchange.path.rpartition("/")[2].partition(":")[0]


def _read(exchange: Exchange) -> Wish:
    body, settings = exchange.body, _get(exchange.body, "generationConfig")
    schema = _get(settings, "responseJsonSchema") or _get(settings, "responseSchema")
    calling = _get(body, "toolConfig", "functionCallingConfig")
    mode = string(dig(calling, "mode")).upper()
    return Wish(
        model=_name_model(exchange),
        turns=tuple(_read_turns(body)),
        shape=_read_shape(schema, enforced=True) if type(schema) is dict else None,
        wants_json=_get(settings, "responseMimeType") == "application/json",
        tools=tuple(_read_tools(body, enforced=mode in ("ANY", "VALIDATED"))),
        calling="must" if mode == "ANY" else "must not" if mode == "NONE" else "may",
        named=tuple(map(string, listed(_get(calling, "allowedFunctionNames")))),
    )


# How an answer is written

_STOPS = {"end": "STOP", "cut off": "MAX_TOKENS", "refusal": "SAFETY"}


def _write(completion: Completion, exchange: Exchange) -> Response:
    def wrap(parts: list[Json], last: bool) -> Json:
        stop = {"finishReason": _STOPS[completion.stop]} if last else {}
        return {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, **stop}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
            "modelVersion": MODEL_NAME,
            "responseId": f"oneturn-{exchange.number}",
        }

    calls: list[Json] = [
        {"functionCall": {"name": call.name, "args": call.arguments}} for call in completion.calls
    ]
    if not exchange.path.endswith(":streamGenerateContent"):
        return as_json(wrap(calls or [{"text": completion.text}], True))
    first, second = ([{"text": piece}] for piece in halves(completion.text))
    events = [wrap(calls, True)] if calls else [wrap(first, False), wrap(second, True)]
    return as_events(events) if "alt=sse" in exchange.query else as_json(events)


def _write_error(status: int, message: str) -> Json:
    kind = {429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": message, "status": kind}}


def _read_passages(exchange: Exchange) -> Passages:
    requests = objects(dig(exchange.body, "requests") if _is_batch(exchange) else exchange.body)
    asked = next(filter(None, (_get(request, "outputDimensionality") for request in requests)), None)
    width = choose_width(asked, _name_model(exchange), {"gemini-embedding": 3072}, 768)
    return Passages(tuple(gather(request, "content", "parts", "text") for request in requests), width)


def _write_vectors(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    embeddings = [{"values": vector} for vector in vectors]
    return {"embeddings": embeddings} if _is_batch(exchange) else {"embedding": next(iter(embeddings), {})}


def _is_batch(exchange: Exchange) -> bool:
    return exchange.path.endswith(":batchEmbedContents")


def _invite_upload(exchange: Exchange) -> dict[str, str]:
    """A client asks where to send a file, and then sends it."""
    return {
        "X-Goog-Upload-URL": f"http://{exchange.host}/upload/v1beta/files",
        "X-Goog-Upload-Status": "final",
    }


GENERATE = Dialect(
    name="gemini",
    body=_BODY,
    turns="contents",
    bare_turn=dict,
    frames=("systemInstruction", "system_instruction"),
    also_read=("generationConfig", "generation_config", "tools"),
    read=_read,
    write=_write,
    write_error=_write_error,
)

_FILE = {"name": "files/oneturn", "uri": "files/oneturn", "mimeType": "text/plain", "state": "ACTIVE"}

PROVIDER = Provider(
    routes={
        r"/[^/]+:(generateContent|streamGenerateContent)": GENERATE,
        r":(embedContent|batchEmbedContents)": Embedder(_read_passages, _write_vectors),
        r":(countTokens|computeTokens)": Service("look-up", {"totalTokens": 1}),
        r"/models": Service("listing", {"models": [{"name": MODEL_NAME}]}),
        r"/models/[^/:]+": Service("listing", {"name": MODEL_NAME}),
        r"/cachedContents(/[^/:]+)?": Service("storage", {"name": "cachedContents/oneturn"}),
        r"/files(/[^/:]+)?": Service("storage", _FILE),
        r"^/upload(/[^/]+)?/files": Service("storage", {"file": _FILE}, _invite_upload),
    },
    urls=dict.fromkeys(("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"), ""),
    keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    keys_if_set=("GOOGLE_GENERATIVE_AI_API_KEY",),
)
