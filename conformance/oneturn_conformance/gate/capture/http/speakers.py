"""What a connection and the protocol that is spoken on it ask of each other."""

from collections.abc import Sequence
from typing import Protocol

from oneturn_conformance.gate.capture.http.bodies import Message
from oneturn_conformance.gate.exchange import Exchange, Response


class Speaker(Protocol):
    def receive(self, data: bytes) -> None:
        """No data means that the client has left."""

    def list_unfinished(self) -> Sequence[Message]: ...


class Line(Protocol):
    own_host: str
    ended: bool

    def send(self, data: bytes) -> None: ...

    def hand_on(self, exchange: Exchange, message: Message) -> Response: ...

    def begin_tunnel(self, authority: str, rest: bytes) -> bool:
        """False if this is no proxy, or is inside a tunnel already."""

    def switch(self, speaker: Speaker, rest: bytes) -> None: ...
