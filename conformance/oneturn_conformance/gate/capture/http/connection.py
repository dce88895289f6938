"""One client's connection, with no socket: bytes come in, exchanges are handed on, and bytes go out."""

import re
from collections.abc import Callable
from typing import Protocol, TypeAlias

from attrs import evolve

from oneturn_conformance.gate.capture.hooks.channel import Channel
from oneturn_conformance.gate.capture.http.bodies import Message, mark_foreign, unreadable
from oneturn_conformance.gate.capture.http.http1 import Http1
from oneturn_conformance.gate.capture.http.speakers import Speaker
from oneturn_conformance.gate.events import NOBODY
from oneturn_conformance.gate.exchange import Exchange, Response, name_host

_TLS_RECORD = b"\x16"


class Tunnel(Protocol):
    agreed: bool  # the client has accepted the certificate, and a version of HTTP

    def decrypt(self, data: bytes) -> tuple[bytes, bool]:
        """The plain bytes, and whether more can follow."""

    def encrypt(self, data: bytes) -> bytes:
        """All that is to be sent now, the handshake included."""


OpenTunnel: TypeAlias = Callable[[str], Tunnel]


class Connection:
    """It is the `Line` of whichever protocol the client speaks."""

    def __init__(
        self,
        own_host: str,
        handle: Callable[[Exchange], Response],
        open_tunnel: OpenTunnel | None,
        channel: Channel,
        port: int,
    ) -> None:
        self.outgoing = bytearray()
        self.ended = False
        self.own_host, self._handle, self._open_tunnel = own_host, handle, open_tunnel
        self._channel, self._port, self._is_new = channel, port, True
        self._authority = ""  # the host and port that the client asked the proxy for
        self._tunnel: Tunnel | None = None
        self._spoke = self._asked = False  # since the tunnel opened: it sent any bytes, and a request
        self._speaker: Speaker = Http1(self)
        self._caller = NOBODY  # the latest

    @property
    def receiving(self) -> bool:
        """A request has begun, and has not been handed on."""
        return bool(self._speaker.list_unfinished())

    def receive(self, data: bytes) -> None:
        """No data means that the client has left."""
        more = bool(data)
        if self._is_new and self._open_tunnel:
            self._is_new, self._authority = False, self._channel.take_host(self._port)
        if self._authority and data and not self._spoke:
            self._spoke = True
            if data.startswith(_TLS_RECORD) and self._open_tunnel:  # some clients tunnel plain HTTP too
                self._tunnel = self._open_tunnel(name_host(self._authority))
        if self._tunnel and data:
            data, more = self._tunnel.decrypt(data)
            self.send(b"")
        if data:
            self._speaker.receive(data)
        if not more and not self.ended:
            self._speaker.receive(b"")
            self.ended = True

    def close(self) -> None:
        for message in self._speaker.list_unfinished():
            self.hand_on(unreadable(message.target, "it was still arriving at the end of the run"), message)
        if self._spoke and not self._asked and not (self._tunnel and self._tunnel.agreed):
            self.hand_on(unreadable("", "the client refused the gate's certificate"), Message())
        self._channel.take_caller(self._port)  # another connection may get this port

    def begin_tunnel(self, authority: str, rest: bytes) -> bool:
        if self._authority or not self._open_tunnel:
            return False
        self._authority = authority
        self.send(b"HTTP/1.1 200 OK\r\n\r\n")
        self._speaker = Http1(self)
        if rest:
            self.receive(rest)
        return True

    def switch(self, speaker: Speaker, rest: bytes) -> None:
        self._speaker, self._asked = speaker, True
        if rest:
            speaker.receive(rest)

    def hand_on(self, exchange: Exchange, message: Message) -> Response:
        self._asked = True
        if self._open_tunnel:
            absolute = re.match(r"\w+://([^/?]*)", message.target)  # how a proxy is told the host
            authority = self._authority or (absolute[1] if absolute else "")
            if authority and authority != self.own_host:
                exchange = mark_foreign(exchange, name_host(authority), bytes(message.content[:250]))
                exchange.sent = "\n".join(
                    [*message.headers.values(), message.content.decode(errors="replace")]
                )
        caller = self._channel.take_caller(self._port, message.stream)
        # A hook may see only who opened a WebSocket, and not who sends each message.
        self._caller = caller or (self._caller if message.opens_socket else NOBODY)
        return self._handle(exchange if self._caller is NOBODY else evolve(exchange, caller=self._caller))

    def send(self, data: bytes) -> None:
        self.outgoing += self._tunnel.encrypt(data) if self._tunnel else data
