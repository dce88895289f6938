"""An answer as each dialect sends it: one object, or the events of a stream."""

import json
from collections.abc import Callable
from typing import TypeAlias

from attrs import frozen

from oneturn_conformance.wire.dialects import anthropic, gemini, ollama, openai
from oneturn_conformance.wire.rules import Dialect, Json, dig
from oneturn_conformance.wire.standin.answer import Answer

_CREATED = 946684800
_CREATED_AT = "2000-01-01T00:00:00Z"


@frozen
class Reply:
    content: bytes
    media_type: str = "application/json"
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


def as_json(value: Json, status: int = 200) -> Reply:
    return Reply(json.dumps(value).encode(), status=status)


def _as_events(events: list[Json], *, named: bool = False, end: str = "") -> Reply:
    lines = [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n" for event in events
    ]
    return Reply(("".join(lines) + end).encode(), "text/event-stream")


def _halves(text: str) -> list[str]:
    """Two pieces, so that the program's joining of a stream is exercised."""
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def name_answer(dialect: Dialect, number: int) -> Json:
    """What a later request would send to continue this answer, in the dialects that allow it."""
    names = {
        openai.RESPONSES: f"resp_oneturn_{number}",
        anthropic.MESSAGES: f"msg_oneturn_{number}",
        ollama.GENERATE: [number],
    }
    return names.get(dialect)


def _chat(answer: Answer, body: Json, target: str, number: int) -> Reply:
    call = {"name": answer.tool, "arguments": json.dumps(answer.arguments)}
    deltas: list[Json]
    if not answer.tool:
        message: Json = {"content": answer.text}
        deltas, stop = [{"content": piece} for piece in _halves(answer.text)], "stop"
    elif body.get("functions"):
        message = {"content": None, "function_call": call}
        deltas, stop = [message], "function_call"
    else:
        tool_call = {"id": f"call_{number}", "type": "function", "function": call}
        message = {"content": None, "tool_calls": [tool_call]}
        deltas, stop = [{"tool_calls": [{"index": 0, **tool_call}]}], "tool_calls"
    head = {"id": f"chatcmpl-oneturn-{number}", "created": _CREATED, "model": body.get("model")}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    indexes = range(min(body["n"], 128) if type(body.get("n")) is int else 1)
    if not body.get("stream"):
        message = {"role": "assistant", "refusal": None, **message}
        choices = [{"index": n, "message": message, "finish_reason": stop, "logprobs": None} for n in indexes]
        return as_json({**head, "object": "chat.completion", "choices": choices, "usage": usage})
    head["object"] = "chat.completion.chunk"
    steps = [({"role": "assistant", "content": ""}, None), *((delta, None) for delta in deltas), ({}, stop)]
    events = [
        {**head, "choices": [{"index": n, "delta": delta, "finish_reason": reason}]}
        for delta, reason in steps
        for n in indexes
    ]
    if dig(body, "stream_options", "include_usage"):
        events.append({**head, "choices": [], "usage": usage})
    return _as_events(events, end="data: [DONE]\n\n")


def _responses(answer: Answer, body: Json, target: str, number: int) -> Reply:
    place = {"item_id": f"{'fc' if answer.tool else 'msg'}_{number}", "output_index": 0}
    item: Json = {"id": place["item_id"], "status": "completed"}
    steps: list[tuple[str, Json]]
    if answer.tool:
        arguments = json.dumps(answer.arguments)
        item |= {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": answer.tool,
            "arguments": arguments,
        }
        empty: Json = {"arguments": ""}
        steps = [
            *(("function_call_arguments.delta", {"delta": piece}) for piece in _halves(arguments)),
            ("function_call_arguments.done", {"name": answer.tool, "arguments": arguments}),
        ]
    else:
        part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        empty = {"content": []}
        place["content_index"] = 0
        steps = [
            ("content_part.added", {"part": {**part, "text": ""}}),
            *(("output_text.delta", {"delta": piece, "logprobs": []}) for piece in _halves(answer.text)),
            ("output_text.done", {"text": answer.text, "logprobs": []}),
            ("content_part.done", {"part": part}),
        ]
    response = {
        "id": name_answer(openai.RESPONSES, number),
        "object": "response",
        "created_at": _CREATED,
        "model": body.get("model"),
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "output": [item],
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
    steps = [
        ("created", {"response": {**response, "status": "in_progress", "output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": {**item, "status": "in_progress", **empty}}),
        *((kind, {**place, **rest}) for kind, rest in steps),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": response}),
    ]
    events = [
        {"type": f"response.{kind}", "sequence_number": n, **rest} for n, (kind, rest) in enumerate(steps)
    ]
    return _as_events(events, named=True)


def _messages(answer: Answer, body: Json, target: str, number: int) -> Reply:
    if answer.tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": answer.tool, "input": answer.arguments}
        empty = {**block, "input": {}}
        pieces = _halves(json.dumps(answer.arguments))
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    else:
        block, empty = {"type": "text", "text": answer.text}, {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in _halves(answer.text)]
    stop = {"stop_reason": "tool_use" if answer.tool else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": name_answer(anthropic.MESSAGES, number),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": [block],
        "usage": usage,
        **stop,
    }
    if not body.get("stream"):
        return as_json(message)
    events = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]
    return _as_events(events, named=True)


def _generate_content(answer: Answer, body: Json, target: str, number: int) -> Reply:
    def wrap(part: Json, last: bool) -> Json:
        stop = {"finishReason": "STOP"} if last else {}
        return {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, **stop}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
            "modelVersion": "stand-in",
            "responseId": f"oneturn-{number}",
        }

    call = {"functionCall": {"name": answer.tool, "args": answer.arguments}}
    if "streamGenerateContent" not in target:
        return as_json(wrap(call if answer.tool else {"text": answer.text}, True))
    parts: list[Json] = [call] if answer.tool else [{"text": piece} for piece in _halves(answer.text)]
    events = [wrap(part, part is parts[-1]) for part in parts]
    return _as_events(events) if "alt=sse" in target else as_json(events)


def _as_ollama(body: Json, whole: Json, pieces: list[Json]) -> Reply:
    """The last piece ends the stream. Ollama streams unless told not to."""
    head = {"model": body.get("model"), "created_at": _CREATED_AT, "done": False}
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 1, "eval_count": 1}
    if body.get("stream") is False:
        return as_json({**head, **whole, **end})
    lines = [{**head, **piece} for piece in pieces]
    lines[-1] |= end
    return Reply("".join(f"{json.dumps(line)}\n" for line in lines).encode(), "application/x-ndjson")


def _ollama_chat(answer: Answer, body: Json, target: str, number: int) -> Reply:
    def say(text: str, **more: Json) -> Json:
        return {"message": {"role": "assistant", "content": text, **more}}

    if answer.tool:
        call = say("", tool_calls=[{"function": {"name": answer.tool, "arguments": answer.arguments}}])
        return _as_ollama(body, call, [call, say("")])
    return _as_ollama(body, say(answer.text), [*map(say, _halves(answer.text)), say("")])


def _ollama_generate(answer: Answer, body: Json, target: str, number: int) -> Reply:
    context = {"context": name_answer(ollama.GENERATE, number)}
    pieces = [{"response": piece} for piece in _halves(answer.text)]
    return _as_ollama(body, {"response": answer.text, **context}, [*pieces, {"response": "", **context}])


Format: TypeAlias = Callable[[Answer, Json, str, int], Reply]
FORMATS: dict[Dialect, Format] = {
    openai.CHAT: _chat,
    openai.RESPONSES: _responses,
    anthropic.MESSAGES: _messages,
    gemini.GENERATE: _generate_content,
    ollama.CHAT: _ollama_chat,
    ollama.GENERATE: _ollama_generate,
}
