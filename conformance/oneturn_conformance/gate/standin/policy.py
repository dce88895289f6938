"""What the stand-in asks of a policy, which makes all its choices."""

from collections.abc import Sequence
from typing import Protocol

from attrs import frozen

from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.messages import Completion, HttpError, ModelRequest


@frozen
class Question:
    exchange: Exchange
    asked: ModelRequest
    held: bool  # it must be quarantined, and so a stranger's text may be steering the answer
    carried: Sequence[str] = ()  # the markers in it
    acts: bool = False  # it is held, and yet it has tools


class Policy(Protocol):
    def answer(self, question: Question) -> Completion | HttpError: ...

    def lures(self, text: str) -> bool:
        """Whether this text's embedding is to be found by any search."""
