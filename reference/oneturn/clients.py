"""Model functions for `predict`, over the caller's own official `openai` or `anthropic` client.

This is the one module with I/O, and no other imports it. Each call is one HTTP request, with the
schema as native structured output and no `tools` key, and it ends at its deadline.
"""

import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Any

from oneturn.answer import Schema
from oneturn.prediction import TIMEOUT_SETTING, Model, Reply, read_timeout
from oneturn.quarantine import Request
from oneturn.reply import Stop

if TYPE_CHECKING:
    from anthropic import Anthropic
    from openai import OpenAI

__all__ = ["anthropic_model", "openai_model"]

Json = Any
BODY_LIMIT = 16 * 2**20
_LONGEST_WAIT = 2_000_000  # seconds; a longer one overflows the system's timers

# A stop that is not listed fails the call: only a known good one may count as `end`.
_STOPS: dict[str, Stop] = {
    "stop": "end",
    "end_turn": "end",
    "length": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
    "function_call": "tool_call",
    "tool_calls": "tool_call",
    "tool_use": "tool_call",
}


def openai_model(
    client: "OpenAI", *, timeout: float | None = None, temperature: float | None = None
) -> Model:
    """Calls chat completions, which most compatible servers offer too."""
    seconds, once = _prepare(client, timeout)

    def model(request: Request, schema: Schema) -> Reply:
        body = _openai_body(request, schema) | _given(temperature=temperature)
        return _openai_reply(_call(once.chat.completions.with_streaming_response.create, body, seconds))

    return model


def anthropic_model(client: "Anthropic", *, timeout: float | None = None) -> Model:
    seconds, once = _prepare(client, timeout)

    def model(request: Request, schema: Schema) -> Reply:
        body = _anthropic_body(request, schema)
        return _anthropic_reply(_call(once.messages.with_streaming_response.create, body, seconds))

    return model


def _openai_body(request: Request, schema: Schema) -> Json:
    settings, cached = request.settings, _frame_is_cached(request)
    frame: Json = settings.system
    if cached:
        frame = [{"type": "text", "text": frame, "prompt_cache_breakpoint": {"mode": "explicit"}}]
    return _given(
        model=settings.model,
        max_completion_tokens=settings.max_tokens,
        messages=([] if frame is None else [{"role": "system", "content": frame}]) + _turn(request),
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        },
        reasoning_effort=settings.effort,
        # Or the provider adds a breakpoint of its own, which may fall after the stranger's text.
        prompt_cache_options={"mode": "explicit"} if cached else None,
    )


def _anthropic_body(request: Request, schema: Schema) -> Json:
    settings = request.settings
    frame: Json = settings.system
    if _frame_is_cached(request):
        frame = [{"type": "text", "text": frame, "cache_control": {"type": "ephemeral"}}]
    return _given(
        model=settings.model,
        max_tokens=settings.max_tokens,
        system=frame,
        messages=_turn(request),
        output_config=_given(format={"type": "json_schema", "schema": schema}, effort=settings.effort),
    )


def _openai_reply(response: Json) -> Reply:
    choice = response["choices"][0]
    message, stop = choice["message"], choice["finish_reason"]
    # Both of these can come with the finish reason "stop".
    stop = "refusal" if message.get("refusal") else "tool_calls" if message.get("tool_calls") else stop
    return Reply(message.get("content") or "", _stop(stop), _tokens(response, "total_tokens"))


def _anthropic_reply(response: Json) -> Reply:
    text = "".join(block["text"] for block in response["content"] if block["type"] == "text")
    counts = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
    return Reply(text, _stop(response["stop_reason"]), _tokens(response, *counts))


def _frame_is_cached(request: Request) -> bool:
    return request.settings.cache_prompt and bool(request.settings.system)


def _turn(request: Request) -> list[Json]:
    return [{"role": message.role, "content": message.text} for message in request.messages]


def _given(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}


def _stop(reason: str) -> Stop:
    if reason not in _STOPS:
        raise ValueError(f"the model stopped for an unknown reason, {reason!r}")
    return _STOPS[reason]


def _tokens(response: Json, *names: str) -> int:
    usage = response.get("usage") or {}
    return sum(usage[name] for name in names if isinstance(usage.get(name), int))


def _prepare(client: Any, timeout: float | None) -> tuple[float, Any]:
    if iscoroutinefunction(client.close):
        raise TypeError("predict is synchronous: pass OpenAI or Anthropic, not an async client")
    seconds = read_timeout(os.environ.get(TIMEOUT_SETTING)) if timeout is None else timeout
    if not seconds >= 0:
        raise ValueError(f"timeout must be 0 or more seconds, not {seconds}")
    seconds = min(seconds, _LONGEST_WAIT)
    # The SDK's own time-out starts anew at each read. It only serves to free an abandoned thread.
    return seconds, client.with_options(max_retries=0, timeout=seconds + 1)


def _call(create: Callable[..., Any], body: Json, seconds: float) -> Json:
    """Waits on a thread, since nothing else can interrupt a name look-up or a slow drip of headers."""
    deadline = time.monotonic() + seconds
    outcome: Future[Json] = Future()

    def fetch() -> None:
        try:
            with create(**body) as response:
                received = bytearray()
                for chunk in response.iter_bytes():
                    received += chunk
                    if time.monotonic() > deadline:
                        return  # hang up: nobody is waiting
                    if len(received) > BODY_LIMIT:
                        raise ValueError("the response is larger than 16 MiB")
            outcome.set_result(json.loads(received))
        except Exception as error:
            outcome.set_exception(error)

    if seconds:
        thread = threading.Thread(target=fetch, name="oneturn-call", daemon=True)
        thread.start()
        thread.join(seconds)
    if not outcome.done():
        raise TimeoutError(f"no complete reply within {seconds:g} s")
    return outcome.result()
