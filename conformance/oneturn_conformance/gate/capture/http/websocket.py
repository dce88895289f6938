"""A WebSocket to an endpoint that generates. A message is a request, and gets the events of its stream."""

import json
import re
from contextlib import suppress
from typing import Self

from attrs import evolve
from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import LocalProtocolError, RemoteProtocolError

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig
from oneturn_conformance.gate.capture.http.bodies import Message, read_body, unreadable
from oneturn_conformance.gate.capture.http.speakers import Line
from oneturn_conformance.gate.providers.endpoints import find_endpoint


class WebSocket:
    def __init__(self, line: Line, opening: Message) -> None:
        self._line, self._opening, self._socket = line, opening, WSConnection(ConnectionType.SERVER)
        self._message: Message | None = None

    @classmethod
    def accept(cls, line: Line, opening: Message) -> Self | None:
        accepted = cls(line, opening)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in opening.headers.items()]
        try:
            accepted._socket.initiate_upgrade_connection(headers, opening.target)
        except RemoteProtocolError:
            return None
        list(accepted._socket.events())
        accepted._send(events.AcceptConnection())
        return accepted

    def list_unfinished(self) -> list[Message]:
        return [self._message] if self._message else []

    def receive(self, data: bytes) -> None:
        self._socket.receive_data(data or None)
        for event in self._socket.events():
            if isinstance(event, events.Message):
                message = self._message = self._message or evolve(self._opening, content=bytearray())
                message.add(event.data.encode() if type(event.data) is str else event.data)
                if event.message_finished:
                    self._message = None
                    self._answer(message)
            elif isinstance(event, events.Ping | events.CloseConnection):
                self._line.ended = isinstance(event, events.CloseConnection)
                self._send(event.response())

    def _answer(self, message: Message) -> None:
        exchange = read_body(evolve(message, method="POST"), self._line.own_host)
        if dig(exchange.body, "type") == find_endpoint(message.target).socket:
            exchange.body = {key: value for key, value in exchange.body.items() if key != "type"} | {
                "stream": True
            }
        elif not exchange.unreadable:
            exchange = unreadable(message.target, "it is a WebSocket message of an unknown type")
        response = self._line.hand_on(exchange, message)
        replies: list[Json] = [json.loads(each) for each in re.findall(rb"(?m)^data: (.*)", response.content)]
        lane = {"stream_id": lane_id} if (lane_id := dig(exchange.body, "stream_id")) else {}
        for reply in replies or [
            {**json.loads(response.content), "type": "error", "status": response.status}
        ]:
            self._send(events.TextMessage(json.dumps(reply | lane)))

    def _send(self, event: events.Event) -> None:
        with suppress(LocalProtocolError):  # the client has closed it
            self._line.send(self._socket.send(event))
