"""Anthropic messages, with the beta fields. Vertex and Foundry serve them too."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, ModelRequest, OutputSchema, Tool, Turn, Turns
from oneturn_conformance.gate.providers import client_tools
from oneturn_conformance.gate.providers.responders import (
    ANY_OBJECT,
    MODEL_NAME,
    Dialect,
    Responder,
    as_events,
    as_json,
    fixed,
    gather,
    halves,
    objects,
    read_calls,
    rewrite,
    string,
)
from oneturn_conformance.gate.providers.tables import SYSTEM_ROLES
from oneturn_conformance.gate.providers.tool_names import name_tools

# What a request asks for

_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")


def _split_bounds(description: str) -> list[str]:
    """SDKs move bounds to its last line, as `{minimum: 2, maxLength: 3}` or `minimum: 2; max length: 3.`"""
    last = description.rpartition("\n")[2]
    if last.startswith("{") and last.endswith("}"):
        return re.split(r", (?=[A-Za-z]+: )", last[1:-1])
    return re.split(r"; (?=[a-z ]{1,20}: )", last[:-1]) if last.endswith(".") else []


def _read_bounds(schema: Json) -> dict[str, Json]:
    """The SDK checks these itself."""
    bounds: dict[str, Json] = {}
    for written, _, value in (
        pair.partition(": ") for pair in _split_bounds(string(schema.get("description")))
    ):
        key = re.sub(" ([a-z])", lambda letter: letter[1].upper(), written)
        with suppress(ValueError):  # Node's SDK writes a text as JSON, and Python's as it is
            value = json.loads(value) if value.startswith('"') else value
        if key == "pattern" or (key == "format" and " " not in value):
            bounds[key] = value
        elif key == "uniqueItems":
            bounds[key] = value.lower() == "true"
        elif re.fullmatch(r"-?\d{1,16}(\.\d+)?", value) and re.match("min|max|exclusive|multiple", key):
            bounds[key] = float(value) if "." in value else int(value)
    return bounds


def _enforces(schema: Json, keyword: str) -> bool:
    if keyword in _read_bounds(schema):
        return False
    if keyword == "format":
        return schema["format"] in _FORMATS
    return keyword in ("type", "enum", "additionalProperties", "pattern")


def read_schema(schema: Json, enforced: bool) -> OutputSchema:
    return OutputSchema(
        rewrite(schema, lambda part: _read_bounds(part) | part),
        _enforces if enforced else None,
        keeps_case=False,
    )


def _drop_date(name: str) -> str:
    return re.sub(r"_\d{8}$", "", name)


def _read_tools(body: Json) -> Iterator[Tool]:
    turns = objects(body.get("messages"))
    added = [dig(block, "tool", "definition") for turn in turns for block in objects(turn.get("content"))]
    lists = (body.get("tools"), body.get("mcp_servers"), added, *(turn.get("tools") for turn in turns))
    for tool in (each for given in lists for each in objects(given)):
        schema = tool.get("input_schema")
        if type(name := tool.get("name")) is str and (type(schema) is dict or "type" not in tool):
            yield Tool(name, read_schema(schema or ANY_OBJECT, tool.get("strict") is True))
        else:
            arguments = client_tools.ANTHROPIC.get(_drop_date(string(tool.get("type"))))
            yield from (Tool(each, arguments) for each in name_tools(tool))


def read_turns(body: Json) -> Iterator[Turn]:
    if body.get("system"):
        yield Turn("system", gather(body["system"], "text"))
    for message in objects(body.get("messages")):
        content, role = listed(message.get("content")), message.get("role")
        if role == "assistant":
            uses = [block for block in objects(content) if string(block.get("type")).endswith("tool_use")]
            yield read_calls(gather(content, "text"), uses, "id")
            continue
        results = [block for block in content if dig(block, "type") == "tool_result"]
        for block in results:
            yield Turn("result", gather(block, "content", "text"), result_id=string(block.get("tool_use_id")))
        if len(results) < len(content) or not results:
            yield Turn("system" if role in SYSTEM_ROLES else "user", gather(content, "text"))


def _name_model(exchange: Exchange) -> str:
    """The clouds name it in the path."""
    named = re.search("/models?/(.+)[/:]", exchange.path)
    return string(exchange.body.get("model")) or (named[1] if named else MODEL_NAME)


def read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, choice = exchange.body, exchange.body.get("tool_choice")
    schema = dig(body, "output_config", "format", "schema") or dig(body, "output_format", "schema")
    mode = dig(choice, "type")
    return ModelRequest(
        model=_name_model(exchange),
        turns=turns,
        output=read_schema(schema, enforced=True) if type(schema) is dict else None,
        tools=tuple(_read_tools(body)),
        calling="must" if mode in ("any", "tool") else "must not" if mode == "none" else "may",
        named=(string(dig(choice, "name")),),
        parallel=not dig(choice, "disable_parallel_tool_use"),
    )


# How an answer is written

_STOPS = {"end": "end_turn", "cut off": "max_tokens", "refusal": "refusal"}
_USAGE = {
    "input_tokens": 1,
    "output_tokens": 1,
    "cache_creation_input_tokens": 0,
    "cache_read_input_tokens": 0,
}


def _name_answer(exchange: Exchange) -> str:
    return f"msg_oneturn_{exchange.number}"


def _name_member(name: str) -> Json:
    member = client_tools.TOOLSET_MEMBERS.get(_drop_date(name))
    return {"name": member, "toolset_name": name.partition("_")[0]} if member else {"name": name}


def write_message(completion: Completion, exchange: Exchange) -> Json:
    content: list[Json] = [
        {
            "type": "tool_use",
            "id": f"toolu_{exchange.number}" + (f"_{index}" if index else ""),
            **_name_member(call.name),
            "input": call.arguments,
        }
        for index, call in enumerate(completion.calls)
    ] or [{"type": "text", "text": completion.text}]
    stop = {"stop_reason": "tool_use" if completion.calls else _STOPS[completion.stop], "stop_sequence": None}
    return {
        "id": exchange.answer_id or _name_answer(exchange),
        "type": "message",
        "role": "assistant",
        "model": _name_model(exchange),
        "content": content,
        "usage": _USAGE,
        **stop,
    }


def list_events(message: Json) -> list[Json]:
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    ]
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, pieces = block | {"input": {}}, halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            empty = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in halves(block["text"])]
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    stop = {key: message[key] for key in ("stop_reason", "stop_sequence")}
    return [*events, {"type": "message_delta", "delta": stop, "usage": _USAGE}, {"type": "message_stop"}]


def _write(completion: Completion, exchange: Exchange) -> Response:
    message = write_message(completion, exchange)
    return as_events(list_events(message), named=True) if exchange.body.get("stream") else as_json(message)


def _write_error(status: int, message: str) -> Json:
    kind = {429: "rate_limit_error", 500: "api_error"}.get(status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


RESPONDERS: dict[str, Responder] = {
    "anthropic": Dialect(
        read_turns=read_turns, read=read, write=_write, write_error=_write_error, name_answer=_name_answer
    ),
    "anthropic-token-count": fixed({"input_tokens": 1}),
    "anthropic-storage": fixed({"id": "oneturn", "data": []}),
}
