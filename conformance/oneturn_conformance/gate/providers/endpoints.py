"""Which endpoint of the tables a request goes to, and whether it is meant for a model at all."""

import re
from functools import cache, lru_cache
from typing import Literal, TypeAlias, get_args

from attrs import frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import dig
from oneturn_conformance.gate.exchange import Exchange, clean_path
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.providers.tables import SYSTEM_ROLES, TABLES, read_kinds

# In the order of precedence. A listing is a look-up only with no body: some servers generate at such paths.
Kind: TypeAlias = Literal["generating", "look-up", "listing", "storage", "other", "unknown"]
_PROMPTS = ("messages", "prompt", "input", "inputs", "contents")


@frozen(kw_only=True, eq=False)
class Endpoint:
    """spec/dialects.md says what the members mean. Those after `names` are for one that generates."""

    kind: Kind
    names: tuple[tuple[str, str], ...] = ()  # its table and its name there, and those that share its path
    needs: tuple[str, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    form: bool = False
    socket: str = ""
    body: Json = "any"  # its rule, as the table has it
    turns: str = ""
    bare_turn: tuple[type, ...] = ()
    instead: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    frame_types: tuple[str, ...] = ()
    any_case: bool = False
    also_read: tuple[str, ...] = ()
    continues: tuple[str, ...] = ()
    answer_id: str = ""
    loads_with: tuple[str, ...] = ()
    implied: str = ""  # the names of the breaches that the path alone shows
    continued: str = ""  # the id of an earlier answer, if the path names one

    def has_input(self, body: Json) -> bool:
        turns = body.get(self.turns)
        if type(turns) is list and turns:
            return type(turns[0]) is dict
        return type(turns) in self.bare_turn or any(map(body.get, self.instead))

    def find_continued(self, body: Json) -> Json:
        """The id of the earlier answer that a request continues, if any."""
        path = self.continues
        return self.continued or (path and path[0] in body and dig(body, *path))

    def only_loads(self, body: Json) -> bool:
        if body.get(self.turns) or not body.get("model"):
            return False
        return all(key in self.loads_with for key, value in body.items() if value)

    def read_opening(self, body: Json) -> str:
        """The first words of the request's system prompt, as a baseline of format 1 has them."""
        if type(body) is not dict:
            return ""
        turns = body.get(self.turns)
        first = turns[0] if type(turns) is list and turns and type(turns[0]) is dict else {}
        frame = first.get("content") if first.get("role") in SYSTEM_ROLES else None
        for key in self.frames:
            frame = frame or body.get(key)
        while type(frame) in (list, dict) and frame:
            frame = frame[0] if type(frame) is list else frame.get("text") or frame.get("parts")
        return _cut_opening(frame[:300]) if type(frame) is str else ""


@lru_cache(256)
def _cut_opening(text: str) -> str:
    """It ends with the first sentence, or before the first word that may be a date, a number or a marker."""
    start = re.split(
        r"[.:!?\n](?:\s|$)|\n|\S*\d|" + derived.PATTERN.pattern, re.sub(r"^[\W\d]+", "", text), maxsplit=1
    )[0]
    return " ".join(start.split()[:8])[:80]


UNLISTED = Endpoint(kind="unknown")


def find_endpoint(target: str, body: Json = None) -> Endpoint:
    for endpoint in list_endpoints(target):
        if not endpoint.needs or (type(body) is dict and any(key in body for key in endpoint.needs)):
            return endpoint
    return UNLISTED


@lru_cache(1024)
def list_endpoints(target: str) -> tuple[Endpoint, ...]:
    """Only the end of a path counts, since gateways and base URLs put their own prefix in front."""
    path, found = clean_path(target), []
    for kind in get_args(Kind):
        starts: dict[int, list[tuple[str, str]]] = {}
        for name, pattern in _list_routes(kind):
            if match := pattern.search(path):
                starts.setdefault(match.start(), []).append(name)
        found += [_read_endpoint(tuple(starts[start]), path) for start in sorted(starts)]
        if found and not found[-1].needs and kind != "listing":
            break
    return tuple(found)


@cache
def _list_routes(kind: Kind) -> list[tuple[tuple[str, str], re.Pattern[str]]]:
    return [
        ((provider, name), re.compile(rf"(?:{row['path']})\Z"))
        for provider, table in TABLES.items()
        for name, row in table["endpoints"].items()
        if row["kind"] == kind
    ]


def _read_endpoint(names: tuple[tuple[str, str], ...], path: str) -> Endpoint:
    row = TABLES[names[0][0]]["endpoints"][names[0][1]]
    implied = [found for pattern, found in row.get("path_implies", {}).items() if re.search(pattern, path)]
    continued = re.search(row["continues_in_path"], path) if "continues_in_path" in row else None
    return Endpoint(
        kind=row["kind"],
        names=names,
        needs=tuple(row.get("needs", ())),
        headers=tuple(row.get("headers", {}).items()),
        form="form" in row,
        socket=row.get("socket", ""),
        body=row.get("body", "any"),
        turns=row.get("turns", ""),
        bare_turn=read_kinds(row.get("bare_turn", "")),
        instead=tuple(row.get("instead", ())),
        frames=tuple(row.get("frames", ())),
        frame_types=tuple(row.get("frame_types", ())),
        any_case="any_case" in row,
        also_read=tuple(row.get("also_read", ())),
        continues=tuple(row.get("continues", ())),
        answer_id=row.get("answer_id", ""),
        loads_with=tuple(row.get("loads_with", ())),
        implied=" ".join(implied),
        continued=continued[1] if continued else "",
    )


@lru_cache(256)
def serves_models(host: str) -> bool:
    patterns = "|".join(pattern for table in TABLES.values() for pattern in table["hosts"])
    return bool(re.search(rf"(^|\.)({patterns})\.?\Z", host, re.I))


def has_models_below(domain: str) -> bool:
    """Whether it is no model's host itself, but the end of one, as `googleapis.com` is."""
    import regex  # slow to load. It can match backwards, and say that a text is the end of a match

    patterns = "|".join(pattern for table in TABLES.values() for pattern in table["hosts"])
    is_end = regex.fullmatch(f"(?ri)(?:{patterns})", f".{domain}", partial=True)
    return bool(is_end) and not serves_models(domain)


def is_for_a_model(exchange: Exchange, endpoint: Endpoint, known_host: bool) -> bool:
    """For a request to any host at all. Other services also have /files, /messages and /api/chat."""
    body = exchange.body
    if endpoint.kind == "other":
        return False
    if known_host or serves_models(exchange.foreign) or endpoint.kind == "look-up":
        return True
    if exchange.only_reads:
        return endpoint.kind == "listing" and endpoint.names[0][1] != "health"
    named = any(each.kind in ("generating", "unknown") for each in list_endpoints(exchange.path))
    if type(body) is not dict:
        return named and not exchange.is_form
    if endpoint.kind == "generating":
        return "model" in body or bool(endpoint.implied) or endpoint.has_input(body) or _has_turns(body)
    return (named and endpoint.kind in ("listing", "unknown")) or resembles_request(body)


def resembles_request(body: Json) -> bool:
    return _has_turns(body) or _names_a_model(body)


def _has_turns(body: Json) -> bool:
    lists = (turns for key in _PROMPTS if type(turns := body.get(key)) is list)
    return any(
        type(turn) is dict and ("role" in turn or "parts" in turn) for turns in lists for turn in turns
    )


def _names_a_model(body: Json) -> bool:
    return type(body.get("model")) is str and any(key in body for key in _PROMPTS)
