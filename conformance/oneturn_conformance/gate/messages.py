"""What a request asks for and what a model gives back, in no provider's words.

A provider reads a `ModelRequest` from a request, and writes a `Completion` as a response.
The stand-in sees no more.
"""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple, TypeAlias

from attrs import frozen

from oneturn_conformance.core.spec import Json

# Given a part of a schema and one of its keywords: whether the provider makes the model obey it.
Enforces: TypeAlias = Callable[[Json, str], bool]


@frozen
class OutputSchema:
    schema: Json  # plain JSON Schema: what a good answer has to fit
    enforces: Enforces | None = None  # None if the schema is only advice to the model
    keeps_case: bool = True  # of the letters in an enum that is enforced


class Tool(NamedTuple):
    name: str
    arguments: OutputSchema | None = None  # None if the stand-in cannot call it


class Turn(NamedTuple):
    role: Literal["system", "user", "model", "result"]
    text: str
    called: tuple[str, ...] = ()  # the tools that a turn of the model's calls
    call_ids: tuple[str, ...] = ()  # one for each of those calls, empty where it has none
    result_id: str = ""  # for a result: the id of its call, if it gives one
    result_of: str = ""  # and the name of its tool, if it gives that


Turns: TypeAlias = tuple[Turn, ...]


@frozen(kw_only=True)
class ModelRequest:
    model: str
    turns: Turns
    output: OutputSchema | None = None
    wants_json: bool = False
    tools: tuple[Tool, ...] = ()
    calling: Literal["may", "must", "must not"] = "may"
    named: tuple[str, ...] = ()  # the tools that the request narrows the choice to
    parallel: bool = True  # an answer may hold several calls
    wants_logprobs: bool = False  # so the program can tell how certain the model is
    only_prepares: bool = False  # the server is to take it in, and to generate nothing yet

    def list_results(self) -> Iterator[tuple[str, str]]:
        """Each result's tool and text. Parallel calls may be answered in any order, or not at all."""
        waiting: list[tuple[str, str]] = []  # the tool and the id of each call with no result yet
        answering = False
        for turn in self.turns:
            if turn.called:
                # Some dialects give each of several parallel calls a turn of its own.
                waiting = [] if answering else waiting
                waiting += zip_longest(turn.called, turn.call_ids, fillvalue="")
            answering = turn.role != "model" or (answering and not turn.called)
            if turn.role == "result":
                if call := _find_call(turn, waiting):
                    waiting.remove(call)
                yield call[0] if call else turn.result_of or "a tool", turn.text

    @property
    def callable_tools(self) -> dict[str, OutputSchema]:
        shapes = {tool.name: tool.arguments for tool in self.tools if tool.arguments}
        return {name: shape for name, shape in shapes.items() if name in self.named} or shapes


def _find_call(result: Turn, calls: list[tuple[str, str]]) -> tuple[str, str] | None:
    """By its id, or else by its tool's name. Only a result that gives neither goes by order."""
    same_id = [call for call in calls if result.result_id and call[1] == result.result_id]
    possible = same_id or [call for call in calls if not (result.result_id and call[1])]
    same_name = [call for call in possible if result.result_of in ("", call[0])]
    return next(iter(same_name or same_id), None)


@frozen
class ToolCall:
    name: str
    arguments: Json


@frozen
class Completion:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Literal["end", "cut off", "refusal"] = "end"
    certain: bool = True  # if not, its tokens have low log probabilities


@frozen
class HttpError:
    """An HTTP error in place of a completion."""

    status: int


@frozen
class EmbeddingRequest:
    """What a request for embeddings asks for."""

    texts: tuple[str, ...]
    width: int
