"""HTTP/1.1, with which every connection begins."""

import h11

from oneturn_conformance.gate.capture.http.bodies import HEAD_LIMIT, Message, read_request, unreadable
from oneturn_conformance.gate.capture.http.speakers import Line
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.endpoints import find_endpoint


class Http1:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._begin(b"")

    def list_unfinished(self) -> list[Message]:
        return [self._message] if self._has_begun else []

    def _begin(self, data: bytes) -> None:
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=HEAD_LIMIT)
        self._message, self._has_begun = Message(), bool(data)
        if data:
            self._http.receive_data(data)

    def receive(self, data: bytes) -> None:
        self._has_begun |= bool(data)
        self._http.receive_data(data)
        try:
            while not self._line.ended and (event := self._http.next_event()) is not h11.NEED_DATA:
                if type(event) is h11.Request:
                    self._message = Message.begin(event.method, event.target, event.headers)
                    if self._http.they_are_waiting_for_100_continue:
                        self._line.send(b"HTTP/1.1 100 Continue\r\n\r\n")
                elif type(event) is h11.Data:
                    self._message.add(event.data)
                elif type(event) is not h11.EndOfMessage or self._leave() or not self._finish():
                    return
        except h11.RemoteProtocolError as error:  # its message can quote a header, and so a credential
            cause = (
                "its headers are larger than the limit of 1 MiB"
                if error.error_status_hint == 431
                else "it was cut short, or is not HTTP"
            )
            self._line.ended = True
            self._answer(unreadable(self._message.target, cause))

    def _leave(self) -> bool:
        """Whether the request has turned the connection to another use. Few runs load the other protocols."""
        line, message, rest = self._line, self._message, self._http.trailing_data[0]
        if message.method == "PRI":  # HTTP/2 opens with what looks like such a request
            from oneturn_conformance.gate.capture.http.http2 import Http2

            line.switch(Http2(line), b"PRI * HTTP/2.0\r\n\r\n" + rest)
            return True
        if message.opens_socket and find_endpoint(message.target).socket:
            from oneturn_conformance.gate.capture.http.websocket import WebSocket

            if socket := WebSocket.accept(line, message):
                line.switch(socket, rest)
                return True
        return message.method == "CONNECT" and line.begin_tunnel(message.target, rest)

    def _finish(self) -> bool:
        """Whether a further request has begun."""
        rest = self._http.trailing_data[0]
        self._line.ended = self._http.their_state is h11.MUST_CLOSE and not rest
        self._answer(read_request(self._message, self._line.own_host))
        self._begin(rest)
        return bool(rest)

    def _answer(self, exchange: Exchange) -> None:
        self._has_begun = False
        response = self._line.hand_on(exchange, self._message)
        headers = [*response.list_headers(), *[("connection", "close")] * self._line.ended]
        head = "".join(f"{name}: {value}\r\n" for name, value in headers)
        content = b"" if self._message.method == "HEAD" else response.content
        self._line.send(f"HTTP/1.1 {response.status} \r\n{head}\r\n".encode() + content)
