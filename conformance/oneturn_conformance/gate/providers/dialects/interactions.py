"""Gemini's Interactions API."""

import json
from collections.abc import Iterator

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, ModelRequest, Tool, Turn, Turns
from oneturn_conformance.gate.providers.dialects import gemini, openai
from oneturn_conformance.gate.providers.responders import (
    ANY_OBJECT,
    MODEL_NAME,
    Dialect,
    Recall,
    Responder,
    as_events,
    as_json,
    gather,
    halves,
    objects,
    read_calls,
    string,
)
from oneturn_conformance.gate.providers.tool_names import name_tools

# What a request asks for

_PARTS = ("text", "image", "audio", "video", "document")


def _read_step(step: Json) -> Turn:
    kind, text = string(step.get("type")), gather(step.get("content"), "text")
    if kind.endswith("_call"):
        return read_calls("", [{"name": kind.removesuffix("_call"), **step}], "id")
    if kind.endswith("_result"):
        result = step.get("result")
        text = gather(result, "text") or json.dumps(result, ensure_ascii=False)
        return Turn("result", text, result_id=string(step.get("call_id")), result_of=string(step.get("name")))
    return Turn("user" if kind == "user_input" else "system" if kind == "system_input" else "model", text)


def _read_turns(body: Json) -> Iterator[Turn]:
    if frame := body.get("system_instruction"):
        yield Turn("system", gather(frame, "text"))
    steps = objects(body.get("input"))
    if all(step.get("type") in _PARTS for step in steps):
        yield Turn("user", gather(body.get("input"), "text"))
    else:
        yield from map(_read_step, steps)


def _read_tools(body: Json, enforced: bool) -> Iterator[Tool]:
    added = (tool for step in objects(body.get("input")) for tool in objects(step.get("added_tools")))
    for tool in (*objects(body.get("tools")), *added):
        shape = gemini.read_schema(tool.get("parameters") or ANY_OBJECT, enforced)
        yield from (
            Tool(name, shape if tool.get("type") == "function" else None) for name in name_tools(tool)
        )


def _read(exchange: Exchange, turns: Turns) -> ModelRequest:
    body, choice = exchange.body, dig(exchange.body, "generation_config", "tool_choice")
    mode = dig(choice, "allowed_tools", "mode") or choice
    # A format is one for each kind of output, or else a bare schema.
    formats = [each for each in objects(body.get("response_format")) if each.get("type") not in _PARTS[1:]]
    output = next(iter(formats), {})
    schema = output.get("schema") if output.get("type") == "text" else output or None
    return ModelRequest(
        model=string(body.get("model") or body.get("agent")),
        turns=turns,
        output=gemini.read_schema(schema, enforced="agent" not in body) if type(schema) is dict else None,
        wants_json=(output.get("mime_type") or body.get("response_mime_type")) == "application/json",
        tools=tuple(_read_tools(body, enforced=mode in ("any", "validated"))),
        calling="must" if mode == "any" else "must not" if mode == "none" else "may",
        named=tuple(map(string, listed(dig(choice, "allowed_tools", "tools")))),
    )


# How an answer is written. There is no mark for a refusal.

_USAGE = {"total_input_tokens": 1, "total_output_tokens": 1, "total_tokens": 2}


def _list_events(interaction: Json) -> Iterator[tuple[str, Json]]:
    yield "interaction.created", {"interaction": interaction | {"status": "in_progress", "steps": []}}
    for index, step in enumerate(interaction["steps"]):
        if step["type"] == "function_call":
            empty, kind, key = step | {"arguments": {}}, "arguments_delta", "arguments"
            whole = json.dumps(step["arguments"])
        else:
            empty, kind, key, whole = {"type": "model_output"}, "text", "text", step["content"][0]["text"]
        yield "step.start", {"index": index, "step": empty}
        for piece in halves(whole):
            yield "step.delta", {"index": index, "delta": {"type": kind, key: piece}}
        yield "step.stop", {"index": index}
    yield "interaction.completed", {"interaction": interaction}


def _write(completion: Completion, exchange: Exchange) -> Response:
    steps: list[Json] = [
        {
            "type": "function_call",
            "id": openai.name_call(exchange, index),
            "name": call.name,
            "arguments": call.arguments,
        }
        for index, call in enumerate(completion.calls)
    ] or [{"type": "model_output", "content": [{"type": "text", "text": completion.text}]}]
    ending = "incomplete" if completion.stop == "cut off" else "completed"
    interaction = {
        "id": exchange.answer_id,
        "object": "interaction",
        "model": exchange.body.get("model") or MODEL_NAME,
        "status": "requires_action" if completion.calls else ending,
        **dict.fromkeys(("created", "updated"), "2000-01-01T00:00:00Z"),
        "steps": steps,
        "usage": _USAGE,
    }
    if not exchange.body.get("stream"):
        return as_json(interaction)
    return as_events([{"event_type": kind, **rest} for kind, rest in _list_events(interaction)])


def _recall(asking: Exchange, earlier: tuple[Completion, Exchange] | None) -> Response:
    if earlier is None:
        return as_json(gemini.write_error(404, "There is no such interaction."), 404)
    completion, exchange = earlier
    return _write(
        completion, evolve(exchange, body=exchange.body | {"stream": "stream=true" in asking.query})
    )


RESPONDERS: dict[str, Responder] = {
    "gemini-interactions": Dialect(
        read_turns=_read_turns,
        read=_read,
        write=_write,
        write_error=gemini.write_error,
        name_answer=lambda exchange: f"interaction_oneturn_{exchange.number}",
        keeps_answers=True,
    ),
    "gemini-interaction": Recall(
        lambda exchange: exchange.path.rpartition("/interactions/")[2].partition("/")[0], _recall
    ),
}
