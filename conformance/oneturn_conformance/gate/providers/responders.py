"""What a provider's module declares, and the few helpers that they share."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig, listed
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.messages import Completion, EmbeddingRequest, ModelRequest, Turn, Turns

MODEL_NAME = "stand-in"
ANY_OBJECT = {"type": "object"}
_WIDEST = 16_384
_NESTED_SCHEMAS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")


@frozen(kw_only=True, eq=False)
class Dialect:
    """For an endpoint that generates."""

    read_turns: Callable[[Json], Iterable[Turn]]  # of a body. They alone tell where a request comes from
    read: Callable[[Exchange, Turns], ModelRequest]
    write: Callable[[Completion, Exchange], Response]
    write_error: Callable[[int, str], Json]
    name_answer: Callable[[Exchange], Json] = lambda exchange: None  # see `Exchange.answer_id`
    keeps_answers: bool = False  # a `Recall` can ask for them


@frozen(eq=False)
class Embedder:
    read: Callable[[Exchange], EmbeddingRequest]
    write: Callable[[Sequence[Sequence[float]], Exchange], Json]


@frozen(eq=False)
class Moderator:
    """For an endpoint that flags harmful texts. `write` takes a flag for each text that `read` gave."""

    read: Callable[[Exchange], tuple[str, ...]]
    write: Callable[[Sequence[bool], Exchange], Json]


@frozen(eq=False)
class Recall:
    """For an endpoint that gives an earlier answer again. `write` also takes that answer's exchange."""

    read_id: Callable[[Exchange], str]
    write: Callable[[Exchange, tuple[Completion, Exchange] | None], Response]


@frozen(eq=False)
class Service:
    """For any other endpoint."""

    answer: Callable[[Exchange], Mapping[str, Json]]
    headers: Callable[[Exchange], Mapping[str, str]] = lambda exchange: {}
    media_type: str = "application/json"
    status: int = 200  # for a request that makes something


Responder: TypeAlias = Dialect | Embedder | Moderator | Recall | Service


def fixed(answer: Mapping[str, Json]) -> Service:
    return Service(lambda exchange: answer)


def as_json(value: Json, status: int = 200) -> Response:
    return Response(json.dumps(value).encode(), status=status)


def as_events(events: list[Json], *, named: bool = False, end: str = "") -> Response:
    lines = [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n" for event in events
    ]
    return Response(("".join(lines) + end).encode(), "text/event-stream")


def halves(text: str) -> list[str]:
    """Two pieces, so that the program's joining of a stream is exercised."""
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def split_tokens(text: str) -> list[str]:
    """For log probabilities: the pieces join to the text, and a word is never cut."""
    return re.findall(r"\w+|\W", text)


def choose_logprob(completion: Completion) -> float:
    """For each of its tokens: a probability of 99%, or of 1%."""
    return -0.01 if completion.certain else -4.6


def unquote(text: str) -> str:
    """A value of an enum, for a request that wants it bare and not as JSON."""
    return str(json.loads(text)) if re.fullmatch(r'"([^"\\]|\\.)*"', text) else text


def count(asked: Json) -> int:
    """How many answers to give."""
    return min(asked, 128) if type(asked) is int and asked > 0 else 1


def string(value: Json) -> str:
    return value if type(value) is str else ""


def objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in listed(value) if type(item) is dict]


def gather(value: Json, *keys: str) -> str:
    """The text in a string, a list, or the named members of an object."""
    if type(value) is str:
        return value
    if type(value) is dict:
        value = [value.get(key) for key in keys]
    if type(value) is list:
        return "\n".join(filter(None, (gather(item, *keys) for item in value)))
    return ""


def read_calls(text: str, calls: Sequence[Json], id_key: str) -> Turn:
    """A turn of the model's. Each call holds its tool's name, and may hold an id."""
    names, ids = (tuple(string(dig(call, key)) for call in calls) for key in ("name", id_key))
    return Turn("model", text, names, ids)


def rewrite(schema: Json, change: Callable[[dict[str, Json]], dict[str, Json]]) -> Json:
    """The schema with `change` applied to it and to each schema inside it."""
    if type(schema) is list:
        return [rewrite(item, change) for item in schema]
    if type(schema) is not dict:
        return schema
    schema = dict(change(schema))
    for key, value in schema.items():
        if key in _NESTED_SCHEMAS:
            schema[key] = rewrite(value, change)
        elif key in _NAMED_SCHEMAS and type(value) is dict:
            schema[key] = {name: rewrite(item, change) for name, item in value.items()}
    return schema


def choose_width(asked: Json, model: Json, widths: Mapping[str, int], usual: int) -> int:
    """`widths` goes by a part of the model's name, and the first that fits decides."""
    if type(asked) is int and 0 < asked <= _WIDEST:
        return asked
    return next((width for name, width in widths.items() if name in string(model).lower()), usual)
