"""Anthropic messages, with the beta fields."""

import json
import re
from collections.abc import Iterator

from oneturn_conformance.core.findings import Finding
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire import breaches
from oneturn_conformance.wire.exchange import Exchange, Response
from oneturn_conformance.wire.neutral import Completion, Shape, Tool, Turn, Wish
from oneturn_conformance.wire.providers.base import (
    ANY_OBJECT,
    Dialect,
    Provider,
    Service,
    as_events,
    as_json,
    gather,
    halves,
    objects,
    rewrite,
    string,
)
from oneturn_conformance.wire.rules import (
    FRAME_ROLES,
    all_of,
    allow,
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

_CACHE_MARK = {"cache_control": flag(breaches.CACHE)}
_LEAVES = {
    "text": fields("type text citations", _CACHE_MARK),
    "image": fields("type source transformations", _CACHE_MARK),
}
_NESTED = {"content": blocks(_LEAVES)}
_SOURCE = by_type({**all_of("base64 text url file", allow), "content": fields("type", _NESTED)})
_CONTENT = blocks(
    {
        **_LEAVES,
        "document": fields("type citations context title", {"source": _SOURCE, **_CACHE_MARK}),
        "search_result": fields("type source title citations", {**_NESTED, **_CACHE_MARK}),
        **all_of("tool_addition mcp_tool_listing container_upload", always(breaches.SERVER_TOOL)),
        **all_of(
            """advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction
            fallback mcp_tool_result mcp_tool_use redacted_thinking server_tool_use
            text_editor_code_execution_tool_result thinking tool_removal tool_result tool_search_tool_result
            tool_use web_fetch_tool_result web_search_tool_result""",
            always(breaches.REPLAYED),
        ),
    }
)
_THINKING = flag(
    breaches.REASONING,
    when=lambda value: dig(value, "type") != "disabled" and dig(value, "display") != "omitted",
)
_CONTAINER = fields("", {"id": flag(breaches.STATE), "skills": flag(breaches.SERVER_TOOL)})
_FALLBACKS = each(fields("model max_tokens output_config speed", {"thinking": _THINKING}))


def _container(value: Json, at: str, found: list[Finding]) -> None:
    (_CONTAINER if type(value) is dict else flag(breaches.STATE))(value, at, found)


def _fallbacks(value: Json, at: str, found: list[Finding]) -> None:
    if value != "default":
        _FALLBACKS(value, at, found)


_BODY = fields(
    """anthropic_beta anthropic_version billing_policy compaction context_management diagnostics
        inference_geo max_tokens metadata model output_config output_format server_timeout_minutes
        service_tier speed stop_sequences stream temperature tool_choice top_k top_p user_profile_id
        workspace_id""",
    {
        "messages": one_turn(fields("role clear_at output_config", {"content": _CONTENT, "tools": tools})),
        "system": _CONTENT,
        **all_of("tools mcp_servers", tools),
        "container": _container,
        "thread": flag(breaches.STATE, when=lambda thread: thread != {"type": "create"}),
        "resumption": fields("type", {"token": flag(breaches.STATE)}),
        "thinking": _THINKING,
        "fallbacks": _fallbacks,
        **all_of("cache_control fallback_credit_token", flag(breaches.CACHE)),
    },
)


# What a request asks for

_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")


def _read_bounds(schema: Json) -> dict[str, Json]:
    """The SDK moves bounds to the end of the description, as {minimum: 2}, and checks them itself."""
    last = string(schema.get("description")).rpartition("\n\n")[2]
    if not (last.startswith("{") and last.endswith("}")):
        return {}
    bounds: dict[str, Json] = {}
    for key, _, value in (pair.partition(": ") for pair in re.split(r", (?=[A-Za-z]+: )", last[1:-1])):
        if key in ("pattern", "format"):
            bounds[key] = value
        elif re.fullmatch(r"-?\d{1,15}(\.\d+)?", value) and re.match("min|max|exclusive|multiple", key):
            bounds[key] = float(value) if "." in value else int(value)
    return bounds


def _enforces(schema: Json, keyword: str) -> bool:
    if keyword in _read_bounds(schema):
        return False
    if keyword == "format":
        return schema["format"] in _FORMATS
    return keyword in ("type", "enum", "additionalProperties", "pattern")


def _read_shape(schema: Json, enforced: bool) -> Shape:
    return Shape(
        rewrite(schema, lambda part: _read_bounds(part) | part),
        _enforces if enforced else None,
        keeps_case=False,
    )


def _read_tools(body: Json) -> Iterator[Tool]:
    for tool in objects(body.get("tools")) + objects(body.get("mcp_servers")):
        schema = tool.get("input_schema")
        if type(name := tool.get("name")) is str and (type(schema) is dict or "type" not in tool):
            yield Tool(name, _read_shape(schema or ANY_OBJECT, tool.get("strict") is True))
        else:
            yield from map(Tool, name_tools(tool))


def _read_turns(body: Json) -> Iterator[Turn]:
    if body.get("system"):
        yield Turn("frame", gather(body["system"], "text"))
    for message in objects(body.get("messages")):
        content, role = listed(message.get("content")), message.get("role")
        if role == "assistant":
            uses = [block for block in objects(content) if string(block.get("type")).endswith("tool_use")]
            yield Turn("model", gather(content, "text"), tuple(string(block.get("name")) for block in uses))
            continue
        results = [block for block in content if dig(block, "type") == "tool_result"]
        yield from (Turn("result", gather(block, "content", "text")) for block in results)
        if len(results) < len(content) or not results:
            yield Turn("frame" if role in FRAME_ROLES else "user", gather(content, "text"))


def _read(exchange: Exchange) -> Wish:
    body, choice = exchange.body, exchange.body.get("tool_choice")
    schema = dig(body, "output_config", "format", "schema") or dig(body, "output_format", "schema")
    mode = dig(choice, "type")
    return Wish(
        model=string(body.get("model")),
        turns=tuple(_read_turns(body)),
        shape=_read_shape(schema, enforced=True) if type(schema) is dict else None,
        tools=tuple(_read_tools(body)),
        calling="must" if mode in ("any", "tool") else "must not" if mode == "none" else "may",
        named=(string(dig(choice, "name")),),
        parallel=not dig(choice, "disable_parallel_tool_use"),
    )


# How an answer is written

_STOPS = {"end": "end_turn", "cut off": "max_tokens", "refusal": "refusal"}


def _write(completion: Completion, exchange: Exchange) -> Response:
    content: list[Json] = [
        {
            "type": "tool_use",
            "id": f"toolu_{exchange.number}" + (f"_{index}" if index else ""),
            "name": call.name,
            "input": call.arguments,
        }
        for index, call in enumerate(completion.calls)
    ] or [{"type": "text", "text": completion.text}]
    stop = {"stop_reason": "tool_use" if completion.calls else _STOPS[completion.stop], "stop_sequence": None}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": exchange.answer_id,
        "type": "message",
        "role": "assistant",
        "model": exchange.body.get("model"),
        "content": content,
        "usage": usage,
        **stop,
    }
    if not exchange.body.get("stream"):
        return as_json(message)
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    ]
    for index, block in enumerate(content):
        if completion.calls:
            empty, pieces = block | {"input": {}}, halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            empty = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in halves(completion.text)]
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return as_events(events, named=True)


def _write_error(status: int, message: str) -> Json:
    kind = {429: "rate_limit_error", 500: "api_error"}.get(status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


MESSAGES = Dialect(
    name="anthropic",
    body=_BODY,
    turns="messages",
    frames=("system",),
    also_read=("output_config", "output_format", "tools"),
    continues=("thread", "previous_message_id"),
    read=_read,
    write=_write,
    write_error=_write_error,
    name_answer=lambda number: f"msg_oneturn_{number}",
)

PROVIDER = Provider(
    routes={
        r"(^|/v\d\w*|/anthropic)/messages": MESSAGES,
        r"/messages/count_tokens": Service("look-up", {"input_tokens": 1}),
        r"/memories": Service("storage", {"id": "oneturn", "data": []}),
    },
    urls=dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"), ""),
    keys=("ANTHROPIC_API_KEY",),
    keys_if_set=("ANTHROPIC_AUTH_TOKEN",),
    proxies=("ANTHROPIC_PROXY",),
)
