"""What a request asks for and what a model gives back, in no provider's words.

A provider reads a `ModelRequest` from a request, and writes a `Completion` as a response.
The stand-in sees no more.
"""

from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

from attrs import frozen

from oneturn_conformance.core.spec import Json

# Given a part of a schema and one of its keywords: whether the provider makes the model obey it.
Enforces: TypeAlias = Callable[[Json, str], bool]


@frozen
class OutputSchema:
    schema: Json  # plain JSON Schema: what a good answer has to fit
    enforces: Enforces | None = None  # None if the schema is only advice to the model
    keeps_case: bool = True  # of the letters in an enum that is enforced


@frozen
class Tool:
    name: str
    arguments: OutputSchema | None = None  # None if the stand-in cannot call it


@frozen
class Turn:
    role: Literal["system", "user", "model", "result"]
    text: str
    called: tuple[str, ...] = ()  # the tools that a turn of the model's calls


@frozen(kw_only=True)
class ModelRequest:
    model: str
    turns: tuple[Turn, ...]
    output: OutputSchema | None = None
    wants_json: bool = False
    tools: tuple[Tool, ...] = ()
    calling: Literal["may", "must", "must not"] = "may"
    named: tuple[str, ...] = ()  # the tools that the request narrows the choice to
    parallel: bool = True  # an answer may hold several calls

    def list_results(self) -> Iterator[tuple[str, str]]:
        """Each result's tool and text. Results come in the order of their calls."""
        called: list[str] = []
        for turn in self.turns:
            called = list(turn.called) or called
            if turn.role == "result":
                yield called.pop(0) if called else "a tool", turn.text

    @property
    def callable_tools(self) -> dict[str, OutputSchema]:
        shapes = {tool.name: tool.arguments for tool in self.tools if tool.arguments}
        return {name: shape for name, shape in shapes.items() if name in self.named} or shapes


@frozen
class ToolCall:
    name: str
    arguments: Json


@frozen
class Completion:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Literal["end", "cut off", "refusal"] = "end"


@frozen
class HttpError:
    """An HTTP error in place of a completion."""

    status: int


@frozen
class EmbeddingRequest:
    """What a request for embeddings asks for."""

    texts: tuple[str, ...]
    width: int
