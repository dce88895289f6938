"""HTTP on loopback, in a thread of its own. It opens no connection, so it cannot forward anything.

Every byte that a client sent ends up in an exchange, even if it is no HTTP or the client has left. Web
frameworks drop such requests, which is why this reads its sockets itself and leaves only the parsing to h11.
"""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from threading import Thread
from typing import Any, Self, TypeVar

import h11

from oneturn_conformance.wire.exchange import Exchange, Response
from oneturn_conformance.wire.sources.bodies import read_request, unreadable
from oneturn_conformance.wire.strict_json import SIZE_LIMIT, TOO_LARGE

T = TypeVar("T")
HEAD_LIMIT = 2**20
PATIENCE = 5.0  # seconds for a request that has begun to arrive


class Server:
    """Hands each request to `handle`, in this one thread. Use `call` to read what that has gathered."""

    def __init__(self, handle: Callable[[Exchange], Response]) -> None:
        self.handle = handle
        self.activity = 0
        self._clients: dict[_Client, asyncio.Task[None]] = {}

    def __enter__(self) -> Self:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._listener.setblocking(False)
        self.host = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = f"http://{self.host}"
        self._loop = asyncio.SelectorEventLoop()
        self._loop.add_reader(self._listener, self._accept)
        self._thread = Thread(target=self._loop.run_forever, name="oneturn wire", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._listener.close()

    def call(self, function: Callable[[], T]) -> T:
        async def run() -> T:
            return function()

        return self._run(run())

    def settle(self, quiet: float = 0.001) -> None:
        """Takes in the requests that did not wait for an answer, until none comes for `quiet` seconds."""
        self._run(self._settle(quiet))

    def hang_up(self) -> None:
        """Settles, and ends every connection. A request that is still arriving is handed on as unreadable."""
        self.settle()
        self._run(self._hang_up())

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _accept(self) -> None:
        with suppress(OSError):  # nobody else is waiting
            while True:
                client = _Client(self, self._listener.accept()[0])
                self.activity += 1
                self._clients[client] = task = self._loop.create_task(client.serve())
                task.add_done_callback(lambda _, done=client: self._clients.pop(done))  # type: ignore[misc]

    async def _settle(self, quiet: float) -> None:
        deadline = self._loop.time() + PATIENCE
        while self._loop.time() < deadline:
            before = self.activity
            await asyncio.sleep(quiet)
            await asyncio.sleep(0)  # a socket that became ready with the timer goes first
            if self.activity == before and not any(client.receiving for client in self._clients):
                return

    async def _hang_up(self) -> None:
        for task in (tasks := list(self._clients.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class _Client:
    def __init__(self, server: Server, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.receiving = False  # a request has begun, and has not been handed on
        self._server, self._socket = server, connection
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=HEAD_LIMIT)
        self._target = ""

    async def serve(self) -> None:
        with self._socket:
            try:
                while await self._exchange():
                    self._http.start_next_cycle()
            except h11.RemoteProtocolError as error:  # its message can quote a header, and so a credential
                cause = (
                    "its headers are larger than the limit of 1 MiB"
                    if error.error_status_hint == 431
                    else "it was cut short, or is not HTTP/1.1"
                )
                await self._answer(unreadable(self._target, cause))
            except asyncio.CancelledError:
                if self.receiving:
                    self._server.handle(
                        unreadable(self._target, "it was still arriving at the end of the run")
                    )
                raise

    async def _exchange(self) -> bool:
        """Whether another request can follow."""
        self._target = ""
        if not isinstance(request := await self._next_event(), h11.Request):
            return False
        self.receiving, self._target = True, request.target.decode()
        headers = {name: value.decode("latin-1").lower() for name, value in request.headers}
        if self._http.they_are_waiting_for_100_continue:
            await self._send(h11.InformationalResponse(status_code=100, headers=[]))
        content = bytearray()
        while isinstance(event := await self._next_event(), h11.Data):
            content += event.data[: SIZE_LIMIT + 1 - len(content)]
        if headers.get(b"upgrade") == "websocket":
            exchange = unreadable(self._target, "it opens a WebSocket")
        elif len(content) > SIZE_LIMIT:
            exchange = unreadable(self._target, f"the body is {TOO_LARGE}")
        else:
            host, encoding = headers.get(b"host", self._server.host), headers.get(b"content-encoding", "")
            exchange = read_request(request.method.decode(), self._target, host, encoding, bytes(content))
        await self._answer(exchange, bodiless=request.method == b"HEAD")
        return self._http.states == {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}

    async def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            try:
                data = await asyncio.get_running_loop().sock_recv(self._socket, 2**18)
            except OSError:
                data = b""
            self._server.activity += 1
            self.receiving |= bool(data)
            self._http.receive_data(data)
        return event

    async def _answer(self, exchange: Exchange, *, bodiless: bool = False) -> None:
        self._server.activity += 1
        response = self._server.handle(exchange)
        self.receiving = False
        headers = [("content-type", response.media_type), ("content-length", str(len(response.content)))]
        head = h11.Response(status_code=response.status, headers=[*headers, *response.headers])
        await self._send(head, h11.Data(b"" if bodiless else response.content), h11.EndOfMessage())
        await asyncio.sleep(0)  # or a client that never pauses would keep the others waiting

    async def _send(self, *events: h11.Event) -> None:
        data = b"".join(self._http.send(event) or b"" for event in events)
        with suppress(OSError):  # the client has left, but what it sent before is still to be read
            await asyncio.get_running_loop().sock_sendall(self._socket, data)
