"""The body of a request in each dialect: the schema as native structured output, and no `tools` key."""

import re
from typing import Any

from oneturn.answer import Schema
from oneturn.quarantine import Request

Json = Any
_GPT_VERSION = re.compile(r"\bgpt-(\d)(?:\.(\d+))?\b")  # one digit: Azure's gpt-35-turbo is version 3.5


def openai_body(request: Request, schema: Schema, token_field: str, temperature: float | None) -> Json:
    settings, explicit = request.settings, _takes_breakpoints(request.settings.model)
    frame: Json = settings.system
    if explicit and _frame_is_cached(request):
        frame = [{"type": "text", "text": frame, "prompt_cache_breakpoint": {"mode": "explicit"}}]
    return _given(
        model=settings.model,
        **{token_field: settings.max_tokens},
        temperature=temperature,
        messages=([] if frame is None else [{"role": "system", "content": frame}]) + _turn(request),
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        },
        reasoning_effort=settings.effort,
        # Or the provider adds a breakpoint unasked, which may fall after the stranger's text.
        prompt_cache_options={"mode": "explicit"} if explicit else None,
    )


def anthropic_body(request: Request, schema: Schema) -> Json:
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


def _takes_breakpoints(model: str) -> bool:
    """The SDK's types give `prompt_cache_options` to gpt-5.6 and later models only."""
    version = _GPT_VERSION.search(model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def _frame_is_cached(request: Request) -> bool:
    return request.settings.cache_prompt and bool(request.settings.system)


def _turn(request: Request) -> list[Json]:
    return [{"role": message.role, "content": message.text} for message in request.messages]


def _given(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}
