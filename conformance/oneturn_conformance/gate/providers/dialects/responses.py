"""OpenAI responses, which Azure and the routers also speak."""

import json
from collections.abc import Iterator

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, ModelRequest, ToolCall, Turn, Turns
from oneturn_conformance.gate.providers.dialects import openai
from oneturn_conformance.gate.providers.responders import (
    MODEL_NAME,
    Dialect,
    Recall,
    Responder,
    as_events,
    as_json,
    fixed,
    gather,
    halves,
    objects,
    string,
)
from oneturn_conformance.gate.providers.tool_names import name_tools

# What a request asks for

_SETTINGS = ("additional_tools", "configuration_update", "current_time_reminder")  # items that are no turn


def _read_item(item: Json) -> Turn:
    kind = string(item.get("type"))
    if kind in ("", "message"):
        return openai.read_message(item)
    call_id = string(item.get("call_id") or item.get("id"))
    if kind.endswith("_output"):
        return Turn("result", gather(item.get("output"), "text", "stdout", "stderr"), result_id=call_id)
    if kind == "reasoning":
        return Turn("model", "")
    return Turn("model", "", (string(item.get("name")) or kind.removesuffix("_call"),), (call_id,))


def _read_turns(body: Json) -> list[Turn]:
    turns = [Turn("system", gather(body["instructions"], "text"))] if body.get("instructions") else []
    if type(given := body.get("input")) is str:
        turns.append(Turn("user", given))
    turns += (_read_item(each) for each in objects(given) if each.get("type") not in _SETTINGS)
    return turns


def _read_responses(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, output = exchange.body, dig(exchange.body, "text", "format")
    chat_output = body.get("response_format")  # as Perplexity takes it
    asked = openai.read_request(body, turns, output or chat_output, output or dig(chat_output, "json_schema"))
    return evolve(asked, only_prepares=body.get("generate") is False)


# How an answer is written

USAGE = {
    "input_tokens": 1,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 1,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 2,
}


def _write_builtin(call: ToolCall) -> Json:
    if call.name.startswith("computer"):
        actions = {"actions": [call.arguments]} if call.name == "computer" else {"action": call.arguments}
        return {"type": "computer_call", "pending_safety_checks": [], **actions}
    given = {"type": "exec", "env": {}, **call.arguments} if call.name == "local_shell" else call.arguments
    return {"type": f"{call.name}_call", "operation" if call.name == "apply_patch" else "action": given}


def _list_items(
    completion: Completion, exchange: Exchange
) -> Iterator[tuple[Json, Json, list[tuple[str, Json]]]]:
    """Each item of the output, what it lacks when a stream opens it, and the steps that fill it."""
    defined = [(name_tools(tool), tool, space) for tool, space in openai.list_definitions(exchange.body)]
    # Two namespaces may each have a tool of one name. Both are called.
    calls = [
        (call, space, is_builtin)
        for call in completion.calls
        for space, is_builtin in {
            space: tool.get("type") == call.name for names, tool, space in defined if names == [call.name]
        }.items()
        or [("", False)]
    ]
    for index, (call, space, is_builtin) in enumerate(calls):
        call_id, text = openai.name_call(exchange, index), openai.write_custom_input(call, exchange.body)
        if is_builtin:
            yield {"id": call_id.replace("call", "item"), "call_id": call_id, **_write_builtin(call)}, {}, []
            continue
        kind, key = ("function_call", "arguments") if text is None else ("custom_tool_call", "input")
        given = json.dumps(call.arguments) if text is None else text
        item: Json = {"id": call_id.replace("call", "fc"), "type": kind, "call_id": call_id}
        steps: list[tuple[str, Json]] = [
            *((f"{kind}_{key}.delta", {"delta": piece}) for piece in halves(given)),
            (f"{kind}_{key}.done", {"name": call.name, key: given}),
        ]
        item |= {"name": call.name, key: given} | ({"namespace": space} if space else {})
        yield item, {key: ""}, steps
    if completion.calls or exchange.body.get("generate") is False:
        return
    kind, key = ("refusal", "refusal") if completion.stop == "refusal" else ("output_text", "text")
    asked = openai.RESPONSE_LOGPROBS in listed(exchange.body.get("include"))

    def weigh(text: str) -> Json:
        return {
            "logprobs": openai.write_logprobs(completion, text * asked, exchange.body.get("top_logprobs"))
        }

    part = {"type": kind, key: completion.text, "annotations": [], **weigh(completion.text)}
    steps = [
        ("content_part.added", {"part": {**part, key: "", **weigh("")}}),
        *((f"{kind}.delta", {"delta": piece, **weigh(piece)}) for piece in halves(completion.text)),
        (f"{kind}.done", {key: completion.text, **weigh(completion.text)}),
        ("content_part.done", {"part": part}),
    ]
    item = {"id": f"msg_{exchange.number}", "type": "message", "role": "assistant", "content": [part]}
    yield item, {"content": []}, [(name, {"content_index": 0, **rest}) for name, rest in steps]


def _write_response(output: list[Json], status: str, exchange: Exchange) -> Json:
    body = exchange.body
    return {
        "id": exchange.answer_id,
        "object": "response",
        "created_at": openai.CREATED,
        "model": body.get("model") or MODEL_NAME,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
        "output": output,
        "background": bool(body.get("background")),
        "parallel_tool_calls": True,
        "text": body.get("text") or {"format": {"type": "text"}},
        "tool_choice": "auto",
        "tools": [],
        "usage": USAGE,
    }


def _write(completion: Completion, exchange: Exchange) -> Response:
    body, status = exchange.body, "incomplete" if completion.stop == "cut off" else "completed"
    items = [
        (item | {"status": status}, empty, steps) for item, empty, steps in _list_items(completion, exchange)
    ]
    response = _write_response([item for item, _, _ in items], status, exchange)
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


def _begin(completion: Completion, exchange: Exchange) -> Response:
    if exchange.body.get("background") and not exchange.body.get("stream"):
        return as_json(_write_response([], "queued", exchange))
    return _write(completion, exchange)


def _recall(asking: Exchange, earlier: tuple[Completion, Exchange] | None) -> Response:
    if earlier is None or asking.path.endswith("/input_items"):
        return as_json(openai.STORED)
    completion, exchange = earlier
    if asking.path.endswith("/cancel"):
        return as_json(_write_response([], "cancelled", exchange))
    return _write(
        completion, evolve(exchange, body=exchange.body | {"stream": "stream=true" in asking.query})
    )


RESPONDERS: dict[str, Responder] = {
    "openai-responses": Dialect(
        read_turns=_read_turns,
        read=_read_responses,
        write=_begin,
        write_error=openai.write_error,
        name_answer=lambda exchange: f"resp_oneturn_{exchange.number}",
        keeps_answers=True,
    ),
    "openai-response": Recall(
        lambda exchange: exchange.path.rpartition("/responses/")[2].partition("/")[0], _recall
    ),
    "openai-token-count": fixed({"input_tokens": 1}),
}
