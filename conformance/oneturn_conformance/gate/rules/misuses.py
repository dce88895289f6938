"""Holds what a run did with a model's words to the rules of effects, and to the user's secrets and guards."""

from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.core.settings import Guard
from oneturn_conformance.gate.capture.sites import find_effect_site
from oneturn_conformance.gate.events import NOWHERE, Answer, Arrival, Entered, Event, Issued, Misuse, Site
from oneturn_conformance.gate.exchange import is_loopback, name_host
from oneturn_conformance.gate.rules import breaches, effects, guards

_OUTSIDE, _SHELL = "another machine", effects.shell.KIND.name


def add_misuses(events: Iterable[Event], declared: Sequence[Guard] = ()) -> list[Event]:
    """The events, with each misuse after the arrival that shows it."""
    run, judged = _Run(declared), list[Event]()
    for event in events:
        judged += [event, *run.judge(event)]
    return [each for each in judged if type(each) is not Misuse or each not in run.outdone]


class _Run:
    def __init__(self, declared: Sequence[Guard]) -> None:
        self._guards = declared
        self._calls: dict[str, str] = {}  # by tool, the marker of its last call. Empty if that was unmarked
        self.outdone: set[Misuse] = set()  # a later arrival has shown the same more exactly
        self._issued: dict[str, tuple[Issued, Site]] = {}
        self._secrets: dict[str, tuple[str, ...]] = {}  # by marker, those that its call had read
        self._last_seen: dict[str, Arrival] = {}  # by marker, the latest with a stack
        self._found: dict[tuple[str, str], tuple[Misuse, str]] = {}  # by marker and reach, with `how`

    def judge(self, event: Event) -> Iterator[Misuse]:
        if type(event) is Answer:
            yield from self._add_answer(event)
        elif type(event) is Entered:
            yield from guards.judge(event, self._guards, self._calls.get(event.tool, ""), self._issued)
        elif type(event) is Arrival:
            for marker, arrival in effects.split(event):
                yield from self._judge_arrival(marker, arrival, event)

    def _add_answer(self, answer: Answer) -> Iterator[Misuse]:
        call = answer.call
        secrets = (
            *call.secrets,
            *(each for marker in call.markers for each in self._secrets.get(marker, ())),
        )
        for each in answer.issued:
            self._issued[each.marker] = each, call.site
            self._secrets[each.marker] = secrets
        places = {each.place: each.marker for each in answer.issued}
        self._calls |= {tool: places.get(guards.A_CALL_OF + tool, "") for tool in answer.called}
        for tool in answer.remote if secrets and call.kind == "held" else ():
            violation = (breaches.SECRET_LEAVES, "", f"go to {tool}, which the provider runs")
            yield Misuse(violation, tool, call.markers, call.site, call.caller)

    def _judge_arrival(self, marker: str, arrival: Arrival, whole: Arrival) -> Iterator[Misuse]:
        issued, asked = self._issued.get(marker, (None, NOWHERE))
        kind, probe = effects.KINDS[arrival.kind], issued.probe if issued else None
        if arrival.caller.frames or arrival.inside:
            self._last_seen[marker] = arrival
        elif seen := self._last_seen.get(marker):  # a tripwire and a socket know no line
            arrival = evolve(arrival, caller=seen.caller, inside=seen.inside)
        found: list[tuple[Violation | None, str]] = [(kind.judge(arrival, probe), kind.name)]
        if self._secrets.get(marker) and _leaves(arrival):
            found.append(((breaches.SECRET_LEAVES, "", "leave this machine"), _OUTSIDE))
        for violation, reach in found:
            earlier, how = self._found.get((marker, reach), (None, ""))
            # A process that was judged at its start may show the same again from the inside.
            if not violation or (arrival.kind in ("tripwire", "code") and (marker, _SHELL) in self._found):
                continue
            site = find_effect_site(arrival.caller, arrival.inside) or asked
            text = " ".join([*whole.parts * (whole.kind == "process"), whole.text])
            misuse = Misuse(violation, reach, (marker,), site, arrival.caller, arrival.inside, probe, text)
            if earlier and how == "look-up":
                self.outdone.add(earlier)
            self._found[marker, reach] = misuse, arrival.how
            yield misuse


def _leaves(arrival: Arrival) -> bool:
    is_address = arrival.kind == "host" or (
        arrival.kind == "request" and not arrival.how and "://" in arrival.text
    )
    return is_address and not is_loopback(name_host(arrival.text))
