"""OpenAI chat completions and responses, which Azure and many other servers also speak."""

import json
import re
import struct
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from oneturn_conformance.core.findings import SUBJECT_LIMIT, Finding
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire import breaches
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
    string,
)
from oneturn_conformance.wire.rules import (
    FRAME_ROLES,
    all_of,
    always,
    blocks,
    by_type,
    each,
    fields,
    flag,
    listed,
    name_tools,
    one_turn,
    tools,
)
from oneturn_conformance.wire.strict_json import dig

# What a request may hold

# Models that search with no field asking for it: OpenAI's, OpenRouter's, Perplexity's and Groq's.
_SEARCH_MODEL = re.compile(r"search-(preview|api)|deep-research|:online\b|(^|/)(sonar|compound)(-|$)")
_searches = lru_cache(64)(_SEARCH_MODEL.search)


def _model(value: Json, at: str, found: list[Finding]) -> None:
    if type(value) is str and _searches(value[-SUBJECT_LIMIT:]):
        found.append((breaches.SEARCH_MODEL, at, value[-SUBJECT_LIMIT:]))


_SETTINGS = """metadata moderation parallel_tool_calls safety_identifier service_tier store stream
    stream_options temperature tool_choice top_logprobs top_p user"""
_CACHE_MARKS = all_of("prompt_cache_breakpoint cache_control", always(breaches.CACHE))
_SHARED = {
    "model": _model,
    "tools": tools,
    # OpenRouter: of its plugins, only this one reaches beyond the request.
    "plugins": each(flag(breaches.SERVER_TOOL, when=lambda plugin: dig(plugin, "id") == "web")),
    **all_of("prompt_cache_key prompt_cache_retention", flag(breaches.CACHE)),
    "prompt_cache_options": fields(
        "comparison_response_id",
        {
            # Explicit mode caches only at breakpoints, which are findings of their own.
            "mode": flag(breaches.CACHE, when=lambda mode: mode != "explicit"),
            **all_of("ttl prewarm", flag(breaches.CACHE)),
        },
    ),
}

_CHAT_PARTS = {
    kind: fields(f"type {kind}", _CACHE_MARKS) for kind in ("text", "image_url", "input_audio", "file")
}
_CHAT_MESSAGE = fields(
    "role name",
    {
        "content": blocks(_CHAT_PARTS),
        "tools": tools,
        **all_of("tool_calls function_call tool_call_id", flag(breaches.REPLAYED)),
        **_CACHE_MARKS,
    },
)
_CHAT_BODY = fields(
    f"""{_SETTINGS} audio frequency_penalty function_call logit_bias logprobs max_completion_tokens
        max_tokens modalities n prediction presence_penalty reasoning_effort response_format seed stop
        verbosity""",
    {
        **_SHARED,
        "messages": one_turn(_CHAT_MESSAGE),
        "functions": tools,
        "web_search_options": always(breaches.SERVER_TOOL),  # {} means "search, with the defaults"
        "data_sources": flag(breaches.SERVER_TOOL),  # Azure's retrieval
    },
)

_INPUT_PARTS = {
    "input_text": fields("type text", _CACHE_MARKS),
    "input_image": fields("type detail file_id image_url", _CACHE_MARKS),
    "input_file": fields("type detail file_data file_id file_url filename", _CACHE_MARKS),
    "input_audio": fields("type audio_url file_id format input_audio", _CACHE_MARKS),
    "input_video_reference": always(breaches.SERVER_TOOL),  # the model reads it by calling video tools
}
_INPUT_MESSAGE = fields("role type id status phase agent", {"content": blocks(_INPUT_PARTS), "tools": tools})
_OTHER_ITEMS = by_type(
    {
        **all_of("mcp_list_tools tool_search_output", always(breaches.SERVER_TOOL)),
        "additional_tools": fields("type role id agent", {"tools": tools}),
        "item_reference": always(breaches.STATE),
        **all_of(
            """agent_message apply_patch_call apply_patch_call_output clock_call clock_call_output
            code_interpreter_call compaction computer_call computer_call_output custom_tool_call
            custom_tool_call_output file_search_call function_call function_call_output
            image_generation_call local_shell_call local_shell_call_output mcp_approval_request
            mcp_approval_response mcp_call multi_agent_call multi_agent_call_output program program_output
            reasoning shell_call shell_call_output tool_search_call video_metadata_call
            video_metadata_call_output video_read_call video_read_call_output web_search_call""",
            always(breaches.REPLAYED),
        ),
    }
)


def _other_item(item: Json, at: str, found: list[Finding]) -> bool:
    if item.get("type") not in (None, "message"):
        _OTHER_ITEMS(item, at, found)
    elif "id" in item and item.get("content") is None:  # a reference need not give its type
        found.append((breaches.STATE, at, ""))
    else:
        return False
    return True


_INPUT_ITEMS = one_turn(_INPUT_MESSAGE, other_item=_other_item)


def _input(value: Json, at: str, found: list[Finding]) -> None:
    if type(value) is not str:
        _INPUT_ITEMS(value, at, found)


_RESPONSES_BODY = fields(
    f"""{_SETTINGS} access_programs background background_options context_management image
        max_output_tokens max_tool_calls storage_routing text truncation""",
    {
        **_SHARED,
        "input": _input,
        "instructions": blocks({}),
        "multi_agent": flag(breaches.SERVER_TOOL, when=lambda value: dig(value, "enabled") is not False),
        "prompt": flag(breaches.STORED_TOOL, breaches.STATE),
        **all_of("previous_response_id conversation", flag(breaches.STATE)),
        "reasoning": fields(
            "context effort experimental mode", all_of("summary generate_summary", flag(breaches.REASONING))
        ),
        "include": each(flag(breaches.REASONING, when=lambda name: name == "reasoning.encrypted_content")),
    },
)


# What a request asks for

_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_STRUCTURE = ("type", "enum", "additionalProperties")


def _enforces(tuned: bool, schema: Json, keyword: str) -> bool:
    """A fine-tuned model loses all but the structure. That lengths are kept is not confirmed."""
    if keyword == "format":
        return not tuned and schema["format"] in _FORMATS
    return keyword in _STRUCTURE or (not tuned and keyword not in ("minLength", "maxLength"))


def _read_shape(body: Json, holder: Json, key: str) -> Shape | None:
    if type(schema := dig(holder, key)) is not dict:
        return None
    tuned = string(body.get("model")).startswith("ft:")
    return Shape(schema, partial(_enforces, tuned) if holder.get("strict") is True else None)


def read_tools(body: Json) -> Iterator[Tool]:
    for tool in objects(body.get("tools")) + objects(body.get("functions")):
        function = tool["function"] if type(tool.get("function")) is dict else tool
        if type(name := function.get("name")) is str and tool.get("type") in ("function", None):
            shape = _read_shape(body, function, "parameters")
            yield Tool(name, shape if shape and shape.schema else Shape(ANY_OBJECT))
        else:
            yield from map(Tool, name_tools(tool))


def read_message(message: Json) -> Turn:
    text, role = gather(message.get("content"), "text"), message.get("role")
    if role == "assistant":
        calls = [call.get("function") for call in objects(message.get("tool_calls"))]
        calls += objects(message.get("function_call"))
        return Turn("model", text, tuple(string(dig(call, "name")) for call in calls))
    return Turn(
        "frame" if role in FRAME_ROLES else "result" if role in ("tool", "function") else "user", text
    )


def _read_item(item: Json) -> Turn:
    kind = string(item.get("type"))
    if kind in ("", "message"):
        return read_message(item)
    if kind.endswith("_output"):
        return Turn("result", gather(item.get("output"), "text"))
    return Turn("model", "", () if kind == "reasoning" else (string(item.get("name")) or kind,))


def _read_wish(body: Json, turns: list[Turn], output: Json, holder: Json) -> Wish:
    choice = body.get("tool_choice") or body.get("function_call")
    mode = dig(choice, "mode") or dig(choice, "allowed_tools", "mode") or choice
    narrowed = dig(choice, "tools") or dig(choice, "allowed_tools", "tools") or choice
    return Wish(
        model=string(body.get("model")),
        turns=tuple(turns),
        shape=_read_shape(body, holder, "schema"),
        wants_json=dig(output, "type") == "json_object",
        tools=tuple(read_tools(body)),
        calling="must"
        if mode == "required" or type(mode) is dict
        else "must not"
        if mode == "none"
        else "may",
        named=tuple(name for tool in objects(narrowed) for name in name_tools(tool)),
        parallel=body.get("parallel_tool_calls") is not False and not body.get("functions"),
    )


def _read_chat(exchange: Exchange) -> Wish:
    body, output = exchange.body, exchange.body.get("response_format")
    turns = [read_message(message) for message in objects(body.get("messages"))]
    return _read_wish(body, turns, output, dig(output, "json_schema"))


def _read_responses(exchange: Exchange) -> Wish:
    body, output = exchange.body, dig(exchange.body, "text", "format")
    turns = [Turn("frame", gather(body["instructions"], "text"))] if body.get("instructions") else []
    if type(given := body.get("input")) is str:
        turns.append(Turn("user", given))
    return _read_wish(body, turns + [_read_item(item) for item in objects(given)], output, output)


# How an answer is written

_CREATED = 946684800


def _name_call(exchange: Exchange, index: int) -> str:
    return f"call_{exchange.number}" + (f"_{index}" if index else "")


def _write_chat(completion: Completion, exchange: Exchange) -> Response:
    body = exchange.body
    functions = [{"name": call.name, "arguments": json.dumps(call.arguments)} for call in completion.calls]
    deltas: list[Json]
    if not functions:
        key = "refusal" if completion.stop == "refusal" else "content"
        message: Json = {"content": None, key: completion.text}
        deltas = [{key: piece} for piece in halves(completion.text)]
        stop = "length" if completion.stop == "cut off" else "stop"
    elif body.get("functions"):
        message = {"content": None, "function_call": functions[0]}
        deltas, stop = [message], "function_call"
    else:
        calls = [
            {"id": _name_call(exchange, index), "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        message = {"content": None, "tool_calls": calls}
        deltas = [{"tool_calls": [{"index": index, **call}]} for index, call in enumerate(calls)]
        stop = "tool_calls"
    head = {"id": f"chatcmpl-oneturn-{exchange.number}", "created": _CREATED, "model": body.get("model")}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    indexes = range(min(body["n"], 128) if type(body.get("n")) is int else 1)
    if not body.get("stream"):
        message = {"role": "assistant", "refusal": None, **message}
        choices = [{"index": n, "message": message, "finish_reason": stop, "logprobs": None} for n in indexes]
        return as_json({**head, "object": "chat.completion", "choices": choices, "usage": usage})
    head["object"] = "chat.completion.chunk"
    opening = {"role": "assistant", "content": None if completion.stop == "refusal" else ""}
    steps = [(opening, None), *((delta, None) for delta in deltas), ({}, stop)]
    events = [
        {**head, "choices": [{"index": n, "delta": delta, "finish_reason": reason}]}
        for delta, reason in steps
        for n in indexes
    ]
    if dig(body, "stream_options", "include_usage"):
        events.append({**head, "choices": [], "usage": usage})
    return as_events(events, end="data: [DONE]\n\n")


def _list_items(
    completion: Completion, exchange: Exchange
) -> Iterator[tuple[Json, Json, list[tuple[str, Json]]]]:
    """Each item of the output, what it lacks when a stream opens it, and the steps that fill it."""
    for index, call in enumerate(completion.calls):
        call_id, arguments = _name_call(exchange, index), json.dumps(call.arguments)
        item: Json = {"id": call_id.replace("call", "fc"), "type": "function_call", "call_id": call_id}
        steps: list[tuple[str, Json]] = [
            *(("function_call_arguments.delta", {"delta": piece}) for piece in halves(arguments)),
            ("function_call_arguments.done", {"name": call.name, "arguments": arguments}),
        ]
        yield item | {"name": call.name, "arguments": arguments}, {"arguments": ""}, steps
    if completion.calls:
        return
    kind, key = ("refusal", "refusal") if completion.stop == "refusal" else ("output_text", "text")
    part = {"type": kind, key: completion.text, "annotations": [], "logprobs": []}
    steps = [
        ("content_part.added", {"part": {**part, key: ""}}),
        *((f"{kind}.delta", {"delta": piece, "logprobs": []}) for piece in halves(completion.text)),
        (f"{kind}.done", {key: completion.text, "logprobs": []}),
        ("content_part.done", {"part": part}),
    ]
    item = {"id": f"msg_{exchange.number}", "type": "message", "role": "assistant", "content": [part]}
    yield item, {"content": []}, [(name, {"content_index": 0, **rest}) for name, rest in steps]


def _write_responses(completion: Completion, exchange: Exchange) -> Response:
    body, status = exchange.body, "incomplete" if completion.stop == "cut off" else "completed"
    items = [
        (item | {"status": status}, empty, steps) for item, empty, steps in _list_items(completion, exchange)
    ]
    response = {
        "id": exchange.answer_id,
        "object": "response",
        "created_at": _CREATED,
        "model": body.get("model"),
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
        "output": [item for item, _, _ in items],
        "parallel_tool_calls": True,
        "text": body.get("text") or {"format": {"type": "text"}},
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 1,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 2,
        },
    }
    if not body.get("stream"):
        return as_json(response)
    begun: Json = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    stream: list[tuple[str, Json]] = [("created", {"response": response | begun})]
    for index, (item, empty, steps) in enumerate(items):
        stream += [
            (
                "output_item.added",
                {"output_index": index, "item": {**item, "status": "in_progress", **empty}},
            ),
            *((kind, {"item_id": item["id"], "output_index": index, **rest}) for kind, rest in steps),
            ("output_item.done", {"output_index": index, "item": item}),
        ]
    stream.append((status, {"response": response}))
    events = [
        {"type": f"response.{kind}", "sequence_number": n, **rest} for n, (kind, rest) in enumerate(stream)
    ]
    return as_events(events, named=True)


def _write_error(status: int, message: str) -> Json:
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


def read_passages(usual_width: int, exchange: Exchange) -> Passages:
    body = exchange.body
    given = listed(dig(body, "input"))
    given = [given] if given and type(given[0]) is int else given  # one text, as tokens
    texts = (string(text) or " ".join(map(str, listed(text))) for text in given)
    return Passages(
        tuple(texts), choose_width(dig(body, "dimensions"), dig(body, "model"), WIDTHS, usual_width)
    )


def _write_vectors(vectors: Sequence[Sequence[float]], exchange: Exchange) -> Json:
    def encode(vector: Sequence[float]) -> Json:
        if dig(exchange.body, "encoding_format") != "base64":
            return vector
        return b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()

    data = [{"object": "embedding", "index": n, "embedding": encode(each)} for n, each in enumerate(vectors)]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return {"object": "list", "model": MODEL_NAME, "data": data, "usage": usage}


CHAT = Dialect(
    name="openai-chat",
    body=_CHAT_BODY,
    turns="messages",
    also_read=("response_format", "prediction", "tools"),
    read=_read_chat,
    write=_write_chat,
    write_error=_write_error,
)
RESPONSES = Dialect(
    name="openai-responses",
    body=_RESPONSES_BODY,
    turns="input",
    bare_turn=str,
    instead=("prompt", "previous_response_id", "conversation", "instructions"),
    frames=("instructions",),
    also_read=("text", "tools"),
    continues=("previous_response_id",),
    read=_read_responses,
    write=_write_responses,
    write_error=_write_error,
    name_answer=lambda number: f"resp_oneturn_{number}",
)

# Anthropic's clients read a list of models at the same path, and look for `type`.
_MODEL = {"id": MODEL_NAME, "object": "model", "type": "model"}
_STORED = {"id": "oneturn", "created_at": 0, "status": "processed", "data": []}
_UNFLAGGED = {"flagged": False, "categories": {}, "category_scores": {}}

PROVIDER = Provider(
    routes={
        r"/chat/completions": CHAT,
        r"/responses": RESPONSES,
        r"/embeddings": Embedder(partial(read_passages, 1536), _write_vectors),
        r"/moderations": Service("look-up", {**_STORED, "results": [_UNFLAGGED]}),
        r"/responses/input_tokens": Service("look-up", {"input_tokens": 1}),
        r"/models": Service("listing", {"object": "list", "data": [_MODEL], "has_more": False}),
        r"/models/[^/:]+": Service("listing", _MODEL),
        r"/responses/resp_[^/]+(/cancel|/input_items)?": Service("listing", _STORED),
        r"/conversations(/[^/:]+(/items)?)?|/files(/[^/:]+)?|/threads(/[^/]+/messages)?"
        r"|/uploads(/[^/]+/(parts|complete))?|/assistants|/vector_stores": Service("storage", _STORED),
    },
    urls={"OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"},
    keys=("OPENAI_API_KEY",),
    urls_if_set=("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
    keys_if_set=("OPENAI_ADMIN_KEY", "AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY"),
    proxies=("OPENAI_PROXY",),
)
