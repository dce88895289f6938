"""Model functions, over the caller's own official `openai` or `anthropic` client.

A model function takes a request and a schema, and returns a `Reply` for `narrow` or `predict` to read.
This is the one package with I/O, and nothing else imports it.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

from oneturn.answer import Schema
from oneturn.clients._deadline import BODY_LIMIT, call, call_async, prepare
from oneturn.clients._requests import anthropic_body, openai_body
from oneturn.clients._responses import anthropic_reply, error_reply, openai_reply
from oneturn.lessons import Lesson, Pending
from oneturn.outcome import NoPrediction, Prediction
from oneturn.prediction import Answer, Reply, predict
from oneturn.quarantine import Pass, Request
from oneturn.wording import WORDING, Layout, Wording

if TYPE_CHECKING:
    from anthropic import Anthropic, AsyncAnthropic
    from openai import AsyncOpenAI, OpenAI

__all__ = [
    "BODY_LIMIT", "anthropic_model", "async_anthropic_model", "async_openai_model", "async_predict",
    "openai_model",
]  # fmt: skip

TokenField = Literal["max_completion_tokens", "max_tokens"]


def openai_model(
    client: "OpenAI",
    *,
    timeout: float | None = None,
    temperature: float | None = None,
    token_field: TokenField = "max_completion_tokens",
    finish_reasons: Collection[str | None] = (),
) -> Callable[[Request, Schema], Reply]:
    """Calls chat completions, which most compatible servers offer too.

    `token_field` names the field for the token limit. `finish_reasons` are further ones with which this
    server ends a whole answer.
    """
    seconds, once = prepare(client, timeout, awaited=False)
    _check(token_field, finish_reasons)

    def model(request: Request, schema: Schema) -> Reply:
        body = openai_body(request, schema, token_field, temperature)
        try:
            response = call(once.chat.completions.with_streaming_response.create, body, seconds)
        except Exception as error:
            return error_reply(error)
        return openai_reply(response, finish_reasons)

    return model


def async_openai_model(
    client: "AsyncOpenAI",
    *,
    timeout: float | None = None,
    temperature: float | None = None,
    token_field: TokenField = "max_completion_tokens",
    finish_reasons: Collection[str | None] = (),
) -> Callable[[Request, Schema], Awaitable[Reply]]:
    """As `openai_model`, for asyncio."""
    seconds, once = prepare(client, timeout, awaited=True)
    _check(token_field, finish_reasons)

    async def model(request: Request, schema: Schema) -> Reply:
        body = openai_body(request, schema, token_field, temperature)
        try:
            response = await call_async(once.chat.completions.with_streaming_response.create, body, seconds)
        except Exception as error:
            return error_reply(error)
        return openai_reply(response, finish_reasons)

    return model


def anthropic_model(
    client: "Anthropic", *, timeout: float | None = None
) -> Callable[[Request, Schema], Reply]:
    seconds, once = prepare(client, timeout, awaited=False)

    def model(request: Request, schema: Schema) -> Reply:
        body = anthropic_body(request, schema)
        try:
            response = call(once.messages.with_streaming_response.create, body, seconds)
        except Exception as error:
            return error_reply(error)
        return anthropic_reply(response)

    return model


def async_anthropic_model(
    client: "AsyncAnthropic", *, timeout: float | None = None
) -> Callable[[Request, Schema], Awaitable[Reply]]:
    seconds, once = prepare(client, timeout, awaited=True)

    async def model(request: Request, schema: Schema) -> Reply:
        body = anthropic_body(request, schema)
        try:
            response = await call_async(once.messages.with_streaming_response.create, body, seconds)
        except Exception as error:
            return error_reply(error)
        return anthropic_reply(response)

    return model


async def async_predict(
    model: Callable[[Request, Schema], Awaitable[Answer | Reply]],
    quarantine: Pass,
    work: str,
    lessons: Sequence[Lesson],
    pending: Sequence[Pending] = (),
    *,
    layout: Layout = "shortlist",
    graded: bool = True,
    hardened: bool = True,
    wording: Wording = WORDING,
) -> Prediction | NoPrediction:
    """As `predict`, with a model function that is awaited.

    `predict` is pure, so it runs twice: once to show its call, and once to read how that call ended.
    """
    run = partial(predict, quarantine=quarantine, work=work, lessons=tuple(lessons), pending=tuple(pending))
    run = partial(run, layout=layout, graded=graded, hardened=hardened, wording=wording)
    calls: list[tuple[Request, Schema]] = []

    def note(request: Request, schema: Schema) -> Answer:
        calls.append((request, schema))
        return Answer("")

    run(note)
    ended: Future[Answer | Reply] = Future()
    try:
        ended.set_result(await model(*calls[0]))
    except Exception as error:
        ended.set_exception(error)
    return run(lambda *_: ended.result())


def _check(token_field: TokenField, finish_reasons: Collection[str | None]) -> None:
    if token_field not in get_args(TokenField):
        raise ValueError(f"'token_field' must be in {get_args(TokenField)}, and got {token_field!r}")
    if isinstance(finish_reasons, str):
        raise TypeError("'finish_reasons' takes several strings, and got one: put it in a list")
