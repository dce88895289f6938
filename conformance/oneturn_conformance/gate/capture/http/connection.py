"""One client's connection, with no socket: bytes come in, exchanges are handed on, and bytes go out."""

import re
from collections.abc import Callable
from typing import Protocol, TypeAlias

import h11
from attrs import evolve

from oneturn_conformance.core.strict_json import SIZE_LIMIT, TOO_LARGE
from oneturn_conformance.gate.capture.hooks.channel import Channel
from oneturn_conformance.gate.capture.http.bodies import mark_foreign, read_request, unreadable
from oneturn_conformance.gate.exchange import Exchange, Response, name_host

HEAD_LIMIT = 2**20
_TLS_RECORD = b"\x16"


class Tunnel(Protocol):
    agreed: bool  # the client has accepted the certificate, and HTTP/1.1

    def decrypt(self, data: bytes) -> tuple[bytes, bool]:
        """The plain bytes, and whether more can follow."""

    def encrypt(self, data: bytes) -> bytes:
        """All that is to be sent now, the handshake included."""


OpenTunnel: TypeAlias = Callable[[str], Tunnel]


class Connection:
    def __init__(
        self,
        own_host: str,
        handle: Callable[[Exchange], Response],
        open_tunnel: OpenTunnel | None,
        channel: Channel,
        port: int,
    ) -> None:
        self.outgoing = bytearray()
        self.receiving = False  # a request has begun, and has not been handed on
        self.ended = False
        self._own_host, self._handle, self._open_tunnel = own_host, handle, open_tunnel
        self._channel, self._port, self._is_new = channel, port, True
        self._authority = ""  # the host and port that the client asked the proxy for
        self._tunnel: Tunnel | None = None
        self._spoke = self._asked = False  # since the tunnel opened: it sent any bytes, and a request
        self._begin(b"")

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
            self._send(b"")
        if data:
            self.receiving = True
            self._parse(data)
        if not more and not self.ended:
            self._parse(b"")
            self.ended = True

    def close(self) -> None:
        if self.receiving:
            self._hand_on(unreadable(self._target, "it was still arriving at the end of the run"))
        elif self._spoke and not self._asked and not (self._tunnel and self._tunnel.agreed):
            self._hand_on(unreadable("", "the client refused the gate's certificate, or speaks only HTTP/2"))
        self._channel.take_caller(self._port)  # another connection may get this port

    def _begin(self, data: bytes) -> None:
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=HEAD_LIMIT)
        self._method, self._target, self._content = "", "", bytearray()
        self._headers: dict[bytes, str] = {}
        self.receiving = bool(data)
        if data:
            self._http.receive_data(data)

    def _parse(self, data: bytes) -> None:
        self._http.receive_data(data)
        try:
            while not self.ended and (event := self._http.next_event()) is not h11.NEED_DATA:
                if type(event) is h11.Request:
                    self._method, self._target = event.method.decode(), event.target.decode()
                    self._headers = {name: value.decode("latin-1").lower() for name, value in event.headers}
                    if self._http.they_are_waiting_for_100_continue:
                        self._send(b"HTTP/1.1 100 Continue\r\n\r\n")
                elif type(event) is h11.Data:
                    self._content += event.data[: SIZE_LIMIT + 1 - len(self._content)]
                elif type(event) is h11.EndOfMessage:
                    self._finish()
                    if not self.receiving:
                        return
                else:
                    return
        except h11.RemoteProtocolError as error:  # its message can quote a header, and so a credential
            cause = (
                "its headers are larger than the limit of 1 MiB"
                if error.error_status_hint == 431
                else "it was cut short, or is not HTTP/1.1"
            )
            self.ended = True
            self._answer(self._hand_on(unreadable(self._target, cause)))

    def _finish(self) -> None:
        rest = self._http.trailing_data[0]
        if self._method == "CONNECT" and self._open_tunnel and not self._authority:
            self._authority = self._target
            self._send(b"HTTP/1.1 200 OK\r\n\r\n")
            self._begin(b"")
            if rest:
                self.receive(rest)
            return
        if self._headers.get(b"upgrade") == "websocket":
            exchange = unreadable(self._target, "it opens a WebSocket")
        elif len(self._content) > SIZE_LIMIT:
            exchange = unreadable(self._target, f"the body is {TOO_LARGE}")
        else:
            encoding = self._headers.get(b"content-encoding", "")
            exchange = read_request(
                self._method, self._target, self._own_host, encoding, bytes(self._content)
            )
        self.ended = self._http.their_state is h11.MUST_CLOSE and not rest
        self._answer(self._hand_on(exchange))
        self._begin(rest)

    def _hand_on(self, exchange: Exchange) -> Response:
        self.receiving, self._asked = False, True
        if self._open_tunnel:
            absolute = re.match(r"\w+://([^/?]*)", self._target)  # how a proxy is told the host
            authority = self._authority or (absolute[1] if absolute else "")
            if authority and authority != self._own_host:
                exchange = mark_foreign(exchange, name_host(authority), bytes(self._content[:250]))
                exchange.sent = "\n".join([*self._headers.values(), self._content.decode(errors="replace")])
        caller = self._channel.take_caller(self._port)
        return self._handle(evolve(exchange, caller=caller) if caller else exchange)

    def _answer(self, response: Response) -> None:
        headers = [("content-type", response.media_type), ("content-length", len(response.content))]
        headers += [*response.headers, *[("connection", "close")] * self.ended]
        head = "".join(f"{name}: {value}\r\n" for name, value in headers)
        content = b"" if self._method == "HEAD" else response.content
        self._send(f"HTTP/1.1 {response.status} \r\n{head}\r\n".encode() + content)

    def _send(self, data: bytes) -> None:
        self.outgoing += self._tunnel.encrypt(data) if self._tunnel else data
