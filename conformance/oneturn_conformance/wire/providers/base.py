"""What a provider's module declares, and the few helpers that they share."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeAlias

from attrs import field, frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.exchange import Exchange, Response
from oneturn_conformance.wire.neutral import Completion, Passages, Wish
from oneturn_conformance.wire.rules import Rule, listed

MODEL_NAME = "stand-in"
ANY_OBJECT = {"type": "object"}
_WIDEST = 16_384
_NESTED_SCHEMAS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")


@frozen(kw_only=True, eq=False)
class Dialect:
    """An endpoint that generates."""

    name: str
    body: Rule
    turns: str  # the field that holds the user turn
    bare_turn: type | None = None  # what may stand there in place of a list
    instead: tuple[str, ...] = ()  # fields with which a request needs no turn
    frames: tuple[str, ...] = ()  # fields that hold a frame
    any_case: bool = False  # its server matches those names in any case, as those written in Go do
    also_read: tuple[str, ...] = ()  # other fields that the model reads, such as an output schema
    continues: tuple[str, ...] = ()  # the path to the id of an earlier answer
    only_loads: Callable[[Json], bool] | None = None  # whether a body asks for no output at all
    read: Callable[[Exchange], Wish]
    write: Callable[[Completion, Exchange], Response]
    write_error: Callable[[int, str], Json]
    name_answer: Callable[[int], Json] = lambda number: None  # see `Exchange.answer_id`

    def has_input(self, body: Json) -> bool:
        turns = body.get(self.turns)
        if type(turns) is list and turns:
            return type(turns[0]) is dict
        return type(turns) is self.bare_turn or any(map(body.get, self.instead))


@frozen(eq=False)
class Embedder:
    read: Callable[[Exchange], Passages]
    write: Callable[[Sequence[Sequence[float]], Exchange], Json]
    kind: Literal["look-up"] = "look-up"


@frozen(eq=False)
class Service:
    """Any other endpoint. A listing is a look-up only with no body: some servers generate at such paths."""

    kind: Literal["look-up", "listing", "storage"]
    answer: Mapping[str, Json] = field(factory=dict)
    headers: Callable[[Exchange], Mapping[str, str]] = lambda exchange: {}


Endpoint: TypeAlias = Dialect | Embedder | Service


@frozen(kw_only=True)
class Provider:
    routes: Mapping[str, Endpoint]  # by a pattern for the end of the path
    urls: Mapping[str, str]  # variables for the stand-in's address, and what follows it in each
    keys: tuple[str, ...] = ()
    # Being set at all changes what a client does, so these are only replaced.
    urls_if_set: tuple[str, ...] = ()
    keys_if_set: tuple[str, ...] = ()
    proxies: tuple[str, ...] = ()  # some libraries send even loopback requests through these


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


def string(value: Json) -> str:
    return value if type(value) is str else ""


def objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in listed(value) if type(item) is dict]


def gather(value: Json, *keys: str) -> str:
    """The text in a string, a list, or the named members of an object."""
    if type(value) is dict:
        value = [value.get(key) for key in keys]
    if type(value) is list:
        return "\n".join(filter(None, (gather(item, *keys) for item in value)))
    return string(value)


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
