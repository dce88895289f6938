"""HTTP on loopback, in a thread of its own. It opens no connection, so it cannot forward anything.

Every byte that a client sent ends up in an exchange, even if it is no HTTP or the client has left. Web
frameworks drop such requests, so this reads its sockets itself, and leaves only the parsing to libraries.
"""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector
from threading import Thread
from typing import Any, Self, TypeVar

from oneturn_conformance.gate.capture.hooks.channel import Channel
from oneturn_conformance.gate.capture.http.connection import Connection, OpenTunnel
from oneturn_conformance.gate.exchange import Exchange, Response

T = TypeVar("T")
PATIENCE = 5.0  # seconds for a request that has begun to arrive


class Server:
    """Hands each request to `handle`, in this one thread. Use `call` to read what that has gathered.

    With `open_tunnel` it is a proxy too.
    """

    def __init__(self, handle: Callable[[Exchange], Response], open_tunnel: OpenTunnel | None = None) -> None:
        self.handle, self.open_tunnel = handle, open_tunnel
        self.replaced_hosts: tuple[str, ...] = ()  # see `Exchange`
        self._clients: dict[socket.socket, Connection] = {}
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._running = True

    def __enter__(self) -> Self:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        self.channel = Channel()
        self.url = f"http://{self.host}"
        self._bell, self._heard = socket.socketpair()
        self._selector = DefaultSelector()
        self._selector.register(self._listener, EVENT_READ)
        self._selector.register(self._heard, EVENT_READ)
        self._thread = Thread(target=self._serve, name="oneturn wire", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        self.call(lambda: setattr(self, "_running", False))
        self._thread.join()
        for each in (self._selector, self._listener, self._bell, self._heard, self.channel):
            each.close()

    def call(self, function: Callable[[], T]) -> T:
        outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

        def run() -> None:
            try:
                outcome.put((function(), None))
            except BaseException as error:
                outcome.put((None, error))

        self._calls.put(run)
        self._bell.send(b".")
        value, error = outcome.get()
        if error:
            raise error
        return value  # type: ignore[no-any-return]

    def settle(self, quiet: float = 0.001) -> None:
        """Takes in the requests that did not wait for an answer, until none comes for `quiet` seconds."""
        self.call(lambda: self._settle(quiet))

    def hang_up(self) -> None:
        """Settles, and ends every connection. A request that is still arriving is handed on as unreadable."""
        self.settle()
        self.call(self._drop_all)

    def _serve(self) -> None:
        while self._running:
            self._turn(None)
            while not self._calls.empty():
                self._calls.get()()

    def _settle(self, quiet: float) -> None:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if not self._turn(quiet) and not any(each.receiving for each in self._clients.values()):
                break
        self.channel.read()

    def _turn(self, seconds: float | None) -> bool:
        """Gives each socket that is ready one step, so that none keeps the others waiting."""
        ready = self._selector.select(seconds)
        for key, events in ready:
            if key.fileobj is self._listener:
                self._accept()
            elif key.fileobj is self._heard:
                self._heard.recv(4096)
            else:
                self._step(key.data, events)
        return bool(ready)

    def _accept(self) -> None:
        with suppress(OSError):  # nobody else is waiting
            while True:
                client, (_, port) = self._listener.accept()
                client.setblocking(False)
                self._clients[client] = Connection(
                    self.host, self._hand_on, self.open_tunnel, self.channel, port
                )
                self._selector.register(client, EVENT_READ, client)

    def _hand_on(self, exchange: Exchange) -> Response:
        exchange.replaced_hosts = self.replaced_hosts
        return self.handle(exchange)

    def _step(self, client: socket.socket, events: int) -> None:
        connection = self._clients[client]
        if events & EVENT_READ:
            try:
                data = client.recv(2**16)
            except OSError:
                data = b""
            connection.receive(data)
        try:
            del connection.outgoing[: client.send(connection.outgoing) if connection.outgoing else 0]
        except BlockingIOError:
            pass
        except OSError:  # the client has left, but what it sent before is still to be read
            connection.outgoing.clear()
        if connection.ended and not connection.outgoing:
            self._drop(client)
        elif (awaited := EVENT_WRITE if connection.outgoing else EVENT_READ) != events:
            self._selector.modify(client, awaited, client)

    def _drop_all(self) -> None:
        for client in list(self._clients):
            self._drop(client)

    def _drop(self, client: socket.socket) -> None:
        self._selector.unregister(client)
        client.close()
        self._clients.pop(client).close()
