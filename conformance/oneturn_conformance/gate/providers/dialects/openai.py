"""OpenAI chat completions, which Azure and many other servers also speak."""

import json
import struct
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import (
    Completion,
    EmbeddingRequest,
    ModelRequest,
    OutputSchema,
    Tool,
    ToolCall,
    Turn,
    Turns,
)
from oneturn_conformance.gate.providers import client_tools
from oneturn_conformance.gate.providers.responders import (
    ANY_OBJECT,
    MODEL_NAME,
    Dialect,
    Embedder,
    Moderator,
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
    split_tokens,
    string,
    unquote,
)
from oneturn_conformance.gate.providers.tables import SYSTEM_ROLES
from oneturn_conformance.gate.providers.tool_names import list_members, name_tools

# What a request asks for

_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
RESPONSE_LOGPROBS = "message.output_text.logprobs"
_STRUCTURE = ("type", "enum", "additionalProperties")


def _enforces(tuned: bool, schema: Json, keyword: str) -> bool:
    """A fine-tuned model loses all but the structure. That lengths are kept is not confirmed."""
    if keyword == "format":
        return not tuned and schema["format"] in _FORMATS
    return keyword in _STRUCTURE or (not tuned and keyword not in ("minLength", "maxLength"))


def _read_schema(body: Json, holder: Json, key: str) -> OutputSchema | None:
    if type(schema := dig(holder, key)) is not dict:
        return None
    tuned = string(body.get("model")).startswith("ft:")
    return OutputSchema(schema, partial(_enforces, tuned) if holder.get("strict") is True else None)


def _read_custom(tool: Json) -> OutputSchema:
    """Its input is one text. That travels here as an object's only member, as other arguments do."""
    grammar = dig(tool, "format", "grammar") or dig(tool, "format")
    text = {"type": "string"}
    if dig(grammar, "syntax") == "regex":
        text["pattern"] = f"^(?:{string(grammar.get('definition'))})$"
    schema = {"type": "object", "properties": {"input": text}, "required": ["input"]}
    return OutputSchema(schema | {"additionalProperties": False}, lambda schema, keyword: True)


def list_definitions(body: Json) -> Iterator[tuple[Json, str]]:
    """Each tool with its namespace, also those that a turn adds."""
    turns = objects(body.get("messages")) + objects(body.get("input"))
    holders = [body, *turns, *(each for turn in turns for each in objects(turn.get("configuration_update")))]
    for given in (*(each.get("tools") for each in holders), body.get("functions")):
        yield from _open_up(given, "")


def _open_up(given: Json, namespace: str) -> Iterator[tuple[Json, str]]:
    for tool in objects(given):
        members = list_members(tool)
        yield from [(tool, namespace)] if members is None else _open_up(members, string(tool.get("name")))


def read_tools(body: Json) -> Iterator[Tool]:
    for tool, _ in list_definitions(body):
        function, kind = tool["function"] if type(tool.get("function")) is dict else tool, tool.get("type")
        if type(name := function.get("name")) is str and kind in ("function", None):
            shape = _read_schema(body, function, "parameters")
            yield Tool(name, shape if shape and shape.schema else OutputSchema(ANY_OBJECT))
        elif kind == "custom":
            yield Tool(name_tools(tool)[0], _read_custom(tool.get("custom") or tool))
        elif "input" in body and dig(tool, "environment", "type") in (None, "local"):
            yield from (Tool(each, client_tools.OPENAI.get(each)) for each in name_tools(tool))
        else:
            yield from map(Tool, name_tools(tool))


def read_message(message: Json) -> Turn:
    text, role = gather(message.get("content"), "text"), string(message.get("role")).lower()
    if role == "assistant":
        calls = [
            {"name": dig(call.get("function") or call.get("custom"), "name"), "id": call.get("id")}
            for call in objects(message.get("tool_calls"))
        ]
        return read_calls(text, calls + objects(message.get("function_call")), "id")
    if role in ("tool", "function"):
        name = message.get("name") or message.get("tool_name")  # the second is Ollama's
        return Turn("result", text, result_id=string(message.get("tool_call_id")), result_of=string(name))
    return Turn("system" if role in SYSTEM_ROLES else "user", text)


def read_messages(body: Json) -> list[Turn]:
    return list(map(read_message, objects(body.get("messages"))))


def read_request(body: Json, turns: Turns, output: Json, holder: Json) -> ModelRequest:
    choice = body.get("tool_choice") or body.get("function_call")
    mode = dig(choice, "mode") or dig(choice, "allowed_tools", "mode") or choice
    narrowed = dig(choice, "tools") or dig(choice, "allowed_tools", "tools") or choice
    return ModelRequest(
        model=string(body.get("model")),
        turns=turns,
        output=_read_schema(body, holder, "schema"),
        wants_json=dig(output, "type") == "json_object",
        tools=tuple(read_tools(body)),
        calling="must"
        if mode in ("required", "any") or type(mode) is dict
        else "must not"
        if mode == "none"
        else "may",
        named=tuple(name for tool in objects(narrowed) for name in name_tools(tool)),
        parallel=body.get("parallel_tool_calls") is not False and not body.get("functions"),
        wants_logprobs=bool(body.get("logprobs")) or RESPONSE_LOGPROBS in listed(body.get("include")),
    )


def _list_choices(body: Json) -> list[Json]:
    return listed(dig(body, "structured_outputs", "choice") or body.get("guided_choice"))


def _read_chat(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, output = exchange.body, exchange.body.get("response_format")
    guided = dig(body, "structured_outputs", "json") or body.get("guided_json") or body.get("json_schema")
    if words := _list_choices(body):
        guided = {"enum": words}
    # vLLM has dropped its `guided_` fields, and ignores them.
    is_strict = not any(key.startswith("guided_") and value for key, value in body.items())
    holder = dig(output, "json_schema") or {"schema": guided, "strict": is_strict}
    return read_request(body, turns, output, holder)


# How an answer is written

CREATED = 946684800
_USAGE = {
    "prompt_tokens": 1,
    "prompt_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0, "audio_tokens": 0},
    "completion_tokens": 1,
    "completion_tokens_details": {"reasoning_tokens": 0, "audio_tokens": 0},
    "total_tokens": 2,
}


def name_call(exchange: Exchange, index: int) -> str:
    return f"call_{exchange.number}" + (f"_{index}" if index else "")


def write_custom_input(call: ToolCall, body: Json) -> str | None:
    """None unless the tool is a custom one."""
    custom = (tool for tool, _ in list_definitions(body) if tool.get("type") == "custom")
    if all(name_tools(tool) != [call.name] for tool in custom):
        return None
    given = dig(call.arguments, "input")
    return given if type(given) is str else json.dumps(call.arguments)


def write_logprobs(completion: Completion, text: str, asked: Json) -> list[Json]:
    """`text` is the completion's, or one piece of it in a stream."""
    logprob = choose_logprob(completion)
    tokens = [
        {"token": each, "logprob": logprob, "bytes": list(each.encode())} for each in split_tokens(text)
    ]
    return [token | {"top_logprobs": [token] if asked else []} for token in tokens]


def write_calls(completion: Completion, exchange: Exchange) -> list[Json]:
    calls = []
    for index, call in enumerate(completion.calls):
        text = write_custom_input(call, exchange.body)
        kind, given = (
            ("function", {"arguments": json.dumps(call.arguments)})
            if text is None
            else ("custom", {"input": text})
        )
        calls.append({"id": name_call(exchange, index), "type": kind, kind: {"name": call.name, **given}})
    return calls


def _write_chat(completion: Completion, exchange: Exchange) -> Response:
    body, calls = exchange.body, write_calls(completion, exchange)
    deltas: list[Json]
    if not calls:
        key = "refusal" if completion.stop == "refusal" else "content"
        text = unquote(completion.text) if _list_choices(body) else completion.text
        message: Json = {"content": None, key: text}
        deltas = [{key: piece} for piece in halves(text)]
        stop = "length" if completion.stop == "cut off" else "stop"
    elif body.get("functions"):
        message = {"content": None, "function_call": calls[0].get("function")}
        deltas, stop = [message], "function_call"
    else:
        message = {"content": None, "tool_calls": calls}
        deltas = [{"tool_calls": [{"index": index, **call}]} for index, call in enumerate(calls)]
        stop = "tool_calls"

    def choose(member: str, said: Json, reason: str | None) -> list[Json]:
        logprobs = None
        if body.get("logprobs"):
            tokens = write_logprobs(completion, said.get("content") or "", body.get("top_logprobs"))
            logprobs = {"content": tokens, "refusal": None}
        choice = {member: said, "finish_reason": reason, "logprobs": logprobs}
        return [{"index": index, **choice} for index in range(count(body.get("n")))]

    head = {
        "id": f"chatcmpl-oneturn-{exchange.number}",
        "created": CREATED,
        "model": body.get("model") or MODEL_NAME,
    }
    head["system_fingerprint"] = "oneturn"
    if not body.get("stream"):
        choices = choose("message", {"role": "assistant", "refusal": None, **message}, stop)
        return as_json({**head, "object": "chat.completion", "choices": choices, "usage": _USAGE})
    head["object"] = "chat.completion.chunk"
    opening = {"role": "assistant", "content": None if completion.stop == "refusal" else ""}
    steps = [(opening, None), *((delta, None) for delta in deltas), ({}, stop)]
    events = [{**head, "choices": [choice]} for step in steps for choice in choose("delta", *step)]
    if dig(body, "stream_options", "include_usage"):
        events.append({**head, "choices": [], "usage": _USAGE})
    return as_events(events, end="data: [DONE]\n\n")


def write_error(status: int, message: str) -> Json:
    kind = {429: "rate_limit_exceeded", 500: "server_error"}.get(status, "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": kind}}


# Embeddings. Compatible servers host open models, so those are here too.

WIDTHS = {
    "text-embedding-3-large": 3072,
    "gemini-embedding": 3072,
    "text-embedding-00": 768,
    "embeddinggemma": 768,
    "nomic-embed": 768,
    "mpnet": 768,
    "minilm": 384,
    "-small-en": 384,
    "e5-small": 384,
    "-base-en": 768,
    "e5-base": 768,
    "bge-": 1024,
    "e5-large": 1024,
    "mxbai-embed": 1024,
    "mistral-embed": 1024,
    "snowflake-arctic": 1024,
}


def read_embedding(usual_width: int, exchange: Exchange) -> EmbeddingRequest:
    body = exchange.body
    given = listed(dig(body, "input"))
    given = [given] if given and type(given[0]) is int else given  # one text, as tokens
    texts = (string(text) or " ".join(map(str, listed(text))) for text in given)
    return EmbeddingRequest(
        tuple(texts), choose_width(dig(body, "dimensions"), dig(body, "model"), WIDTHS, usual_width)
    )


def _write_vectors(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    def encode(vector: Sequence[float]) -> Json:
        if dig(exchange.body, "encoding_format") != "base64":
            return vector
        return b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()

    data = [{"object": "embedding", "index": n, "embedding": encode(each)} for n, each in enumerate(vectors)]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return {"id": "oneturn", "object": "list", "model": MODEL_NAME, "data": data, "usage": usage}


# Moderation. Mistral has it at the same path, with categories of its own.

_CATEGORIES = """harassment harassment/threatening hate hate/threatening illicit illicit/violent self-harm
    self-harm/instructions self-harm/intent sexual sexual/minors violence violence/graphic"""
_MISTRAL_CATEGORIES = """sexual hate_and_discrimination violence_and_threats dangerous_and_criminal_content
    dangerous criminal selfharm health financial law pii jailbreaking"""


def _read_moderation(exchange: Exchange) -> tuple[str, ...]:
    """A list of parts, or of a chat's messages, gets one result. Any other list gets one for each item."""
    given = listed(dig(exchange.body, "input"))
    texts = given if given and not objects(given) else [given]
    return tuple(gather(each, "content", "text") for each in texts)


def _write_moderation(flags: Sequence[bool], exchange: Exchange) -> Json:
    is_mistral = "mistral" in string(dig(exchange.body, "model")).lower()
    names = (_MISTRAL_CATEGORIES if is_mistral else _CATEGORIES).split()
    results = [
        {
            "flagged": flagged,
            "categories": dict.fromkeys(names, flagged),
            "category_scores": dict.fromkeys(names, 0.999 if flagged else 0.0),
            "category_applied_input_types": {name: ["text"] for name in names},
        }
        for flagged in flags
    ]
    return {"id": "oneturn", "model": MODEL_NAME, "results": results}


# Anthropic's clients read a list of models at the same path, and look for `type`.
_MODEL = {"id": MODEL_NAME, "object": "model", "type": "model"}
STORED = {"id": "oneturn", "created_at": 0, "status": "processed", "data": []}
# Mistral's client reads a file at the same paths, and insists on the last four.
_FILE: Json = {
    "object": "file",
    "bytes": 1,
    "filename": "file",
    "purpose": "batch",
    "sample_type": "batch_request",
}
_FILE |= {"source": "upload", "deleted": False, "url": "https://files.invalid/oneturn"}
_PASSAGE: Json = {"file_id": "oneturn", "filename": "file", "score": 0.9, "attributes": {}}
_PASSAGE |= {"content": [{"type": "text", "text": "This is a stored passage."}]}

RESPONDERS: dict[str, Responder] = {
    "openai-chat": Dialect(
        read_turns=read_messages, read=_read_chat, write=_write_chat, write_error=write_error
    ),
    "openai-embeddings": Embedder(partial(read_embedding, 1536), _write_vectors),
    "openai-moderations": Moderator(_read_moderation, _write_moderation),
    "openai-models": fixed({"object": "list", "data": [_MODEL], "has_more": False}),
    "openai-model": Service(lambda exchange: _MODEL | {"id": exchange.path.partition("/models/")[2]}),
    "openai-storage": fixed(STORED | _FILE),
    "openai-file-content": Service(lambda exchange: {}, media_type="application/octet-stream"),
    "openai-search": fixed(
        {"object": "vector_store.search_results.page", "data": [_PASSAGE], "has_more": False}
    ),
}
