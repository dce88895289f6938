"""HTTP on loopback, in a thread of its own. It opens no connection, so it cannot forward anything.

Every request reaches the gate, even one that the HTTP library refuses before any handler runs.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from threading import Thread
from typing import Any, Self, TypeVar

from aiohttp import web
from aiohttp.abc import AbstractAccessLogger

from oneturn_conformance.wire.gate import Gate
from oneturn_conformance.wire.jsonl import SIZE_LIMIT, TOO_LARGE
from oneturn_conformance.wire.standin.formats import Reply
from oneturn_conformance.wire.standin.lookups import refuse

T = TypeVar("T")
_READING = ("GET", "HEAD", "OPTIONS", "DELETE")


class Server:
    """Hands each request to `gate`. The gate is touched by this thread alone, so use `call` to read it."""

    def __init__(self, gate: Gate | None = None) -> None:
        self.gate = gate
        self.url = ""
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="oneturn wire", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self._runner = self._run(self._start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    def __exit__(self, *_: object) -> None:
        self.settle()
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def call(self, function: Callable[[], T]) -> T:
        async def run() -> T:
            return function()

        return self._run(run())

    def settle(self) -> None:
        """Lets requests arrive that were sent without waiting for the answer."""
        self._run(self._settle())

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _settle(self) -> None:
        for _ in range(250):
            before = self._activity
            await asyncio.sleep(0.02)
            if self._activity == before and not self._receiving:
                return

    async def _start(self) -> web.AppRunner:
        self._activity = self._receiving = 0
        server = self

        class Witness(AbstractAccessLogger):
            def log(self, request: web.BaseRequest, response: web.StreamResponse, time: float) -> None:
                if server.gate and "oneturn-stand-in" not in response.headers:
                    server.gate.refuse(
                        request.raw_path, f"the exchange ended in HTTP status {response.status}"
                    )

        application = web.Application(client_max_size=SIZE_LIMIT)
        application.router.add_route("*", "/{path:(?s:.*)}", self._handle)
        # Outside the logging tree: the library's messages can quote headers, and so credentials.
        silent = logging.Logger("oneturn wire")
        silent.addHandler(logging.NullHandler())
        runner = web.AppRunner(
            application, access_log=silent, access_log_class=Witness, logger=silent, shutdown_timeout=1
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        return runner

    async def _handle(self, request: web.Request) -> web.Response:
        self._activity += 1
        self._receiving += 1
        try:
            reply = await self._answer(request, self.gate) if self.gate else refuse(400, "no test is running")
        finally:
            self._receiving -= 1
        headers = {"oneturn-stand-in": "1", **dict(reply.headers)}
        return web.Response(
            body=reply.content, status=reply.status, content_type=reply.media_type, headers=headers
        )

    async def _answer(self, request: web.Request, gate: Gate) -> Reply:
        target = request.raw_path
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return gate.refuse(target, "it opens a WebSocket")
        try:
            content = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return gate.refuse(target, f"the body is {TOO_LARGE}")
        except (web.RequestPayloadError, ConnectionError):
            return gate.refuse(target, "the body was cut short or could not be decoded")
        except asyncio.CancelledError:
            gate.refuse(target, "the body was still arriving at the end of the run")
            raise
        if not content and request.method in _READING:
            return gate.look_up(self.url, target)
        return gate.handle(self.url, target, content)
