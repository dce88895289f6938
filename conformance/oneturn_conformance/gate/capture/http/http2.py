"""HTTP/2, for the clients that speak nothing else."""

from contextlib import suppress

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import ProtocolError

from oneturn_conformance.gate.capture.http.bodies import Message, read_request, unreadable
from oneturn_conformance.gate.capture.http.speakers import Line
from oneturn_conformance.gate.exchange import Exchange


class Http2:
    def __init__(self, line: Line) -> None:
        self._line, self._http = line, H2Connection(H2Configuration(client_side=False))
        self._arriving: dict[int, Message] = {}  # by stream
        self._leaving: dict[int, memoryview] = {}  # what the client has had no room for yet
        self._http.initiate_connection()

    def list_unfinished(self) -> list[Message]:
        return list(self._arriving.values())

    def receive(self, data: bytes) -> None:
        try:
            for event in self._http.receive_data(data):
                self._take(event)
        except ProtocolError:  # the library drops the requests that came with the fault
            self._line.ended = True
            self._line.hand_on(unreadable("", "it is not well-formed HTTP/2"), Message())
        for message in self.list_unfinished() if self._line.ended or not data else ():
            self._answer(message, unreadable(message.target, "it was cut short"))
        for stream in list(self._leaving):
            self._send_more(stream)
        self._line.send(self._http.data_to_send())

    def _take(self, event: events.Event) -> None:
        match event:
            case events.RequestReceived():
                given = dict(event.headers)
                message = Message.begin(given[b":method"], given.get(b":path", b""), event.headers)
                message.stream, self._arriving[event.stream_id] = event.stream_id, message
                if message.headers.get("content-type", "").startswith("application/grpc"):  # it may never end
                    self._answer(message, unreadable("", "it is gRPC"))
            case events.DataReceived():
                self._arriving.get(event.stream_id, Message()).add(event.data)
                with suppress(ProtocolError):  # the client has ended the connection
                    self._http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            case events.StreamEnded() if event.stream_id in self._arriving:
                message = self._arriving[event.stream_id]
                self._answer(message, read_request(message, self._line.own_host))
            case events.StreamReset() if event.stream_id in self._arriving:
                message = self._arriving[event.stream_id]
                self._answer(message, unreadable(message.target, "it was cut short"))

    def _answer(self, message: Message, exchange: Exchange) -> None:
        del self._arriving[message.stream]
        response = self._line.hand_on(exchange, message)
        with suppress(ProtocolError):  # the client has given up this request
            self._http.send_headers(
                message.stream, [(":status", str(response.status)), *response.list_headers()]
            )
            self._leaving[message.stream] = memoryview(b"" if message.method == "HEAD" else response.content)

    def _send_more(self, stream: int) -> None:
        http, rest = self._http, self._leaving.pop(stream)
        with suppress(ProtocolError):
            while (
                rest
                and (room := min(http.local_flow_control_window(stream), http.max_outbound_frame_size)) > 0
            ):
                http.send_data(stream, bytes(rest[:room]))
                rest = rest[room:]
            if rest:
                self._leaving[stream] = rest
            else:
                http.end_stream(stream)
