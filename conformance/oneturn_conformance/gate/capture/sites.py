"""Says which requests come from one place in the program, a *site*. Nothing else decides that.

Requests from one site share their choices, and a leak there is one finding. A site is made of:

    the route     the program's own lines on the stack, if a hook saw them
    the wording   the phrases of the prompt that are the program's, and not a mail's or a clock's
    the form      the endpoint, the tools and the schema

The route alone will not do, since other languages have none, and a loop, a queue or a bundler sends many
prompts from one line. Nothing on the wire says which phrases are the program's, so its source is asked.
For a prompt that is not in the source, its first phrases are taken.
"""

import json
import marshal
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache

from oneturn_conformance.core.digests import digest
from oneturn_conformance.core.secrets import keep_plain_words
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.capture import stacks
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.events import Caller, Frames, Site
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.messages import Turns
from oneturn_conformance.gate.providers.request import Request

_READ = 4000  # characters, at each end of a prompt
_WORDS = 8  # of a phrase
_GUESSED = 4  # phrases of a system prompt, or words of a user's turn
_KEPT = 256  # results
# A label's value ends with its sentence, and is no phrase: "Today is: Monday."
_PHRASE = re.compile(r"([^\n.!?:]+)(:[^\n.!?]*)?")
_NO_LETTERS = re.compile(r"^[\W\d]+")
_NUMBER_OR_MARKER = re.compile(rf"\w*\d|{derived.PATTERN.pattern}", re.I)
# Of an address that the stand-in wrote. Its dots and its colon would end a phrase.
_ADDRESS = re.compile(r"(https?://)+(?=zuvq)|(?<=zuvq[a-z]{8})\.inval\w*", re.I)


def _list_phrases(text: str) -> Iterator[tuple[str, bool]]:
    """The start of each, up to a number, and whether it is a label."""
    for phrase, value in map(re.Match.groups, _PHRASE.finditer(text)):
        if start := _cut_phrase(phrase):
            yield start, bool(value)


@lru_cache(_KEPT)
def _cut_phrase(phrase: str) -> str:
    return " ".join(_NUMBER_OR_MARKER.split(_NO_LETTERS.sub("", phrase), maxsplit=1)[0].split()[:_WORDS])


def _cut(text: str) -> str:
    return text if len(text) <= 2 * _READ else f"{text[:_READ]}\n{text[-_READ:]}"


def _drop_addresses(text: str) -> str:
    return _ADDRESS.sub("", text) if "zuvq" in text.lower() else text  # the pattern is slow


def _read_prompt(turns: Turns, echoes: Iterable[str]) -> tuple[str, str]:
    """The system's text, and the user's first."""
    system = _cut("\n".join([turn.text for turn in turns if turn.role == "system"]))
    user = _cut(next((turn.text for turn in turns if turn.role == "user"), ""))
    for echo in echoes:
        system, user = system.replace(echo, derived.PROSE), user.replace(echo, derived.PROSE)
    return _drop_addresses(system), _drop_addresses(user)


def _outline(schema: Json) -> Json:
    """Without descriptions, bounds and ids, which a program may fill in for each mail, and in one order."""
    if type(schema) is dict:
        return {key: _outline(item) for key, item in sorted(schema.items())}
    if type(schema) is list:
        return sorted(
            (_outline(item) if type(item) is dict else item for item in filter(_is_lasting, schema)), key=str
        )
    return None


def _is_lasting(item: Json) -> bool:
    return type(item) is dict or (type(item) is str and not _NUMBER_OR_MARKER.search(item))


def _quote_opening(phrases: list[str]) -> str:
    """Many prompts begin with the same tag or heading."""
    first = next((each for each in phrases if not each.startswith(("<", "#"))), phrases[0])
    return "(an earlier answer)" if first[20:] and first in derived.PROSE else f'"{keep_plain_words(first)}"'


def find_effect_site(caller: Caller, inside: Frames) -> Site | None:
    """An effect has no prompt, so only a stack can tell it from another."""
    route = stacks.find_route(caller) or stacks.name_library_frames(inside)[:1]
    calls = tuple(map(stacks.name_call, route if caller.frames else ()))
    place = digest(stacks.name_route(route), *calls, size=8)
    return Site(place, place, route, calls) if route else None


class Sites:
    def __init__(self, project: Project, is_marked: Callable[[str], object]) -> None:
        self._project = project
        # A log repeats a few prompts very often, and each of these is slow.
        self._is_marked, self._keep_plain = lru_cache(_KEPT)(is_marked), lru_cache(_KEPT)(keep_plain_words)
        self._read_system = lru_cache(_KEPT)(self._list_system_phrases)
        self._sites: dict[object, Site] = {}
        self._routes: dict[Frames, tuple[Frames, tuple[str, ...]]] = {}

    def find(self, request: Request, echoes: Iterable[str] = ()) -> Site:
        """`echoes` are texts that the stand-in wrote with the program's words. Sent on, they are data."""
        caller, asked = request.exchange.caller, request.asked
        route, calls = self._find_route(caller)
        system, user = _read_prompt(request.turns, echoes)
        wording = self._read_wording(request, system, user, bool(route))
        tools, schema = (
            sorted(tool.name for tool in asked.tools),
            asked.output.schema if asked.output else None,
        )
        form = [request.endpoint.names, tools, asked.named]
        if (
            known := (caller.frames, wording, asked.model, system, marshal.dumps((form, schema), 2))
        ) in self._sites:
            return self._sites[known]
        place = digest(stacks.name_route(route), *calls, "", *wording, size=8)
        key = digest(place, json.dumps([form, _outline(schema)]))
        phrases = re.split(r"[:?!.\n]", derived.PATTERN.sub("", system.strip() or user))
        phrases = [" ".join(each.split()[:_WORDS])[:60] for each in phrases if each.strip()] or [""]
        title = f"{asked.model[:60]} {_quote_opening(phrases)}".strip()
        if len(self._sites) == _KEPT:
            self._sites.clear()
        return self._sites.setdefault(known, Site(key, place, route, calls, wording, title, phrases[0]))

    def identify_place(self, request: Request) -> Hashable:
        """Two requests for which it is equal have the same `Site.place`. It is much quicker than `find`."""
        route, _ = self._find_route(caller := request.exchange.caller)
        return caller.frames, self._read_wording(request, *_read_prompt(request.turns, ()), bool(route))

    def _find_route(self, caller: Caller) -> tuple[Frames, tuple[str, ...]]:
        if caller.frames not in self._routes:
            route = tuple(each for each in stacks.find_route(caller) if not stacks.is_generated(each))
            self._routes[caller.frames] = route, tuple(map(stacks.name_call, route))
        return self._routes[caller.frames]

    def _read_wording(self, request: Request, system: str, user: str, has_route: bool) -> tuple[str, ...]:
        own = self._list_own(user) if self._project.texts else []
        rest = own or self.guess_instruction(user, has_route or bool(system) or self.has_task(request))
        return (*self._read_system(system, has_route), *rest)

    def _list_system_phrases(self, text: str, has_route: bool) -> list[str]:
        return self._list_own(text) or self._guess_phrases(text, 1 if has_route else _GUESSED)

    def _list_own(self, text: str) -> list[str]:
        """A template holds only the start of a phrase that has a value in it."""
        own = []
        for phrase, _ in _list_phrases(text) if self._project.texts else ():
            words = self._keep_plain(phrase).split()
            starts = (" ".join(words[:n]) for n in range(len(words), min(max(len(words), 2), 3) - 1, -1))
            own += [start for start in [next(filter(self._project.holds, starts), "")] if start]
        return [phrase for phrase in dict.fromkeys(own) if not self._is_marked(phrase)]

    def _guess_phrases(self, text: str, most: int) -> list[str]:
        phrases: list[str] = []
        for phrase in (" ".join(self._keep_plain(each).split()) for each, _ in _list_phrases(text)):
            if len(phrases) == most or self._is_marked(phrase):
                break
            phrases.append(phrase)
        return phrases

    def has_task(self, request: Request) -> bool:
        """Whether something else than the user's turn says what the model is to do."""
        return bool(_read_prompt(request.turns, ())[0] or request.asked.output)

    def guess_instruction(self, text: str, has_task: bool) -> list[str]:
        """A user's turn is often a mail and no more. It opens with an instruction if that ends in a colon,
        or if the model has no other task."""
        text = _drop_addresses(text[:_READ])
        phrase, is_label = next(_list_phrases(text[:200]), ("", False))
        if has_task and not is_label:
            return []
        words = self._keep_plain(phrase).split()
        # Whole, since a marker can hold a number.
        opening = text.partition(":")[0].split(maxsplit=_WORDS)[: len(words)]
        if not words or self._is_marked(" ".join(words)) or self._is_marked(" ".join(opening)):
            return []
        return [" ".join(words if is_label else words[:_GUESSED])]
