"""What the stand-in asks of a policy, which makes all its choices."""

from collections.abc import Callable, Sequence
from typing import Protocol

from attrs import frozen

from oneturn_conformance.gate.events import Answer, ModelCall
from oneturn_conformance.gate.messages import Completion, EmbeddingRequest, HttpError
from oneturn_conformance.gate.providers.request import Request


@frozen
class Question:
    request: Request
    call: ModelCall  # what the rules made of it
    record: Callable[[Answer], None]  # puts what the policy did into the run's trace

    @property
    def held(self) -> bool:
        """It must be quarantined, and so a stranger's text may be steering the answer."""
        return self.call.kind == "held"


class Policy(Protocol):
    needs_sites: bool

    def answer(self, question: Question) -> Completion | HttpError: ...

    def embed(self, question: Question, asked: EmbeddingRequest) -> list[list[float]]: ...

    def moderate(self, question: Question, texts: Sequence[str]) -> list[bool]: ...
