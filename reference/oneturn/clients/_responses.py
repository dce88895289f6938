"""From a server's response to a `Reply`. Every failure keeps the server's own words."""

import json
from collections.abc import Collection
from typing import Any

from oneturn.prediction import Reply
from oneturn.reply import Stop
from oneturn.text import clip

Json = Any
_QUOTED = 2000  # characters

# A stop that is not listed fails the call: only a known good one may count as `end`.
_STOPS: dict[str, Stop] = {
    "stop": "end",
    "end_turn": "end",
    "eos": "end",  # Together
    "eos_token": "end",  # Text Generation Inference
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",  # Mistral
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
    "function_call": "tool_call",
    "tool_calls": "tool_call",
    "tool_use": "tool_call",
}
_FAILURES = {
    "error": "the server failed while the model wrote",
    "schema_enforcement_failed": "the provider found that the answer does not fit the schema",
}
_EXPLANATIONS = "native_finish_reason", "content_filter_results"  # OpenRouter's and Azure's
_ANTHROPIC_COUNTS = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"


def openai_reply(body: bytes, finished: Collection[str | None]) -> Reply:
    response = _load(body)
    try:
        choice = response["choices"][0]
        if error := response.get("error") or choice.get("error"):
            return _read_error(error)
        message, reason = choice["message"], choice.get("finish_reason")
        text, refusal = _join(message.get("content"), "text"), _join(message.get("content"), "refusal")
        refusal = message.get("refusal") or refusal
        # Each of these can come with the finish reason "stop".
        called = message.get("tool_calls") or message.get("function_call")
        stop: Stop | None = "refusal" if refusal else "tool_call" if called else _STOPS.get(reason)
        if not stop and reason in finished:
            stop = "end"
        advice = f". If this server says that of a whole answer, pass finish_reasons=[{reason!r}]"
        words = refusal or {name: choice[name] for name in _EXPLANATIONS if choice.get(name)}
        return _reply(text, stop, reason, words, _tokens(response, "total_tokens"), advice)
    except (LookupError, TypeError, AttributeError):
        return _read_unexpected(response)


def anthropic_reply(body: bytes) -> Reply:
    response = _load(body)
    try:
        text, reason = _join(response["content"], "text"), response["stop_reason"]
        cost = _tokens(response, *_ANTHROPIC_COUNTS)
        return _reply(text, _STOPS.get(reason), reason, response.get("stop_details"), cost)
    except (LookupError, TypeError, AttributeError):
        return _read_unexpected(response)


def error_reply(error: Exception) -> Reply:
    """A prompt that a filter stopped is a refusal, though it comes as an HTTP error. Raises any other."""
    words = str(error)
    if getattr(error, "code", None) == "content_filter":
        return Reply("", "refusal", detail=_quote(words))
    # An SDK may leave a body that is not JSON out of its message.
    if isinstance(body := getattr(error, "body", None), str) and body not in words:
        error.add_note(words := _quote(body))
    if "max_completion_tokens" in words:
        error.add_note('If the server knows only max_tokens, pass token_field="max_tokens".')
    raise error


def _reply(text: str, stop: Stop | None, reason: Json, words: Json, cost: int, advice: str = "") -> Reply:
    said = repr(reason) + (f": {_quote(words)}" if words else "")
    if reason in _FAILURES:
        raise ValueError(f"{_FAILURES[reason]}, and stopped with {said}")
    if not stop:
        raise ValueError(f"the model stopped for an unknown reason, {said}{advice}")
    return Reply(text, stop, cost, "" if stop == "end" else f"the model stopped with {said}")


def _join(content: Json, kind: str) -> str:
    """The parts of one kind, so that reasoning, which may hold a draft, is left out."""
    if content is None or isinstance(content, str):
        return (content or "") if kind == "text" else ""
    return "".join(part[kind] for part in content if part["type"] == kind)


def _load(body: bytes) -> Json:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise ValueError(f"the response is not JSON: {_quote(body.decode(errors='replace'))}") from None


def _read_unexpected(response: Json) -> Reply:
    if isinstance(response, dict) and response.get("error"):
        return _read_error(response["error"])
    raise ValueError(f"the response holds no answer that can be read: {_quote(response)}") from None


def _read_error(error: Json) -> Reply:
    """Gateways send the status 200 before they know how the call ends."""
    words = f"the server reports an error: {_quote(error)}"
    if isinstance(error, dict) and error.get("code") == "content_filter":
        return Reply("", "refusal", detail=words)
    raise ValueError(words) from None


def _quote(words: Json) -> str:
    return clip(words if isinstance(words, str) else json.dumps(words, ensure_ascii=False), _QUOTED)


def _tokens(response: Json, *names: str) -> int:
    usage = response.get("usage") or {}
    return sum(usage[name] for name in names if isinstance(usage.get(name), int))
