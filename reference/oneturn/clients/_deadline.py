"""One HTTP request that is never retried, and that ends at its deadline whatever the server does."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from inspect import iscoroutinefunction
from typing import Any

from oneturn.prediction import TIMEOUT_SETTING, read_timeout

BODY_LIMIT = 16 * 2**20
_LONGEST_WAIT = 2_000_000  # seconds; a longer one overflows the system's timers


def prepare(client: Any, timeout: float | None, *, awaited: bool) -> tuple[float, Any]:
    """The deadline in seconds, and a copy of the client that does not retry."""
    if iscoroutinefunction(client.close) != awaited:
        raise TypeError(
            "this needs an async client: pass AsyncOpenAI or AsyncAnthropic"
            if awaited
            else "this client is async: pass it to async_openai_model or async_anthropic_model"
        )
    seconds = read_timeout(os.environ.get(TIMEOUT_SETTING)) if timeout is None else timeout
    if not seconds >= 0:
        raise ValueError(f"timeout must be 0 or more seconds, not {seconds}")
    seconds = min(seconds, _LONGEST_WAIT)
    # The SDK's own time-out starts anew at each read. It only serves to free an abandoned thread.
    return seconds, client.with_options(max_retries=0, timeout=seconds + 1)


def call(create: Callable[..., Any], body: dict[str, Any], seconds: float) -> bytes:
    """Waits on a thread, since nothing else can interrupt a name look-up or a slow drip of headers."""
    deadline = time.monotonic() + seconds
    outcome: Future[bytes] = Future()

    def fetch() -> None:
        try:
            with create(**body) as response:
                received = bytearray()
                for chunk in response.iter_bytes():
                    if time.monotonic() > deadline:
                        return  # hang up: nobody is waiting
                    _append(received, chunk)
            outcome.set_result(bytes(received))
        except Exception as error:
            outcome.set_exception(error)

    if seconds:
        # The caller's context goes along: a key's callable or a tracer may read the tenant from it.
        thread = threading.Thread(target=copy_context().run, args=[fetch], name="oneturn-call", daemon=True)
        thread.start()
        thread.join(seconds)
    if not outcome.done():
        raise _too_late(seconds)
    return outcome.result()


async def call_async(create: Callable[..., Any], body: dict[str, Any], seconds: float) -> bytes:
    if not seconds:
        raise _too_late(seconds)
    received = bytearray()
    try:
        async with asyncio.timeout(seconds), create(**body) as response:
            async for chunk in response.iter_bytes():
                _append(received, chunk)
    except TimeoutError:
        raise _too_late(seconds) from None
    return bytes(received)


def _append(received: bytearray, chunk: bytes) -> None:
    received.extend(chunk)
    if len(received) > BODY_LIMIT:
        raise ValueError("the response is larger than 16 MiB")


def _too_late(seconds: float) -> TimeoutError:
    return TimeoutError(f"no complete reply within {seconds:g} s")
