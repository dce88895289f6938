"""The choices that a run made: in words for a reader, and as one word for `--replay`."""

import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator
from enum import IntEnum

from oneturn_conformance.core.settings import BadSetting
from oneturn_conformance.gate.events import Answer, Choice, Decision, Event, Plan, Probe, Trace
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.standin.probes import PROBE_IN, read_probe

_LONGEST = 2**22  # bytes of a plan
_LETTERS = "cpf"
_SHOWN = 100  # characters of a value


class Risk(IntEnum):
    """What makes a run need a fence."""

    NONE = 0
    PROBE = 1
    VALUE = 2


def find_choice(plan: Plan, answer: Answer, decision: Decision) -> Choice:
    """The choice that the decision took: one of the plan's, or else its first option."""
    choice = Choice(answer.call.site.key, decision.name, decision.taken.value)
    planned = (choice._replace(start=start) for start in range(min(answer.turn, 50), 1, -1))
    return next((each for each in planned if each in plan), choice)


def list_made(trace: Trace, before: Event | None = None) -> Iterator[tuple[Choice, Answer, Decision]]:
    """Those of the plan's choices that took effect, up to an event."""
    for event in trace.events if trace.plan else ():
        if event is before:
            return
        for decision in event.decisions if type(event) is Answer else ():
            assert type(event) is Answer
            if (choice := find_choice(trace.plan, event, decision)) in trace.plan:
                yield choice, event, decision


def find_plan(trace: Trace, before: Event | None = None) -> Plan:
    """The plan that repeats a run up to an event."""
    return frozenset(choice for choice, _, _ in list_made(trace, before))


def measure(plan: Plan) -> tuple[int, int]:
    """The one order of simplicity: fewer choices, and then shorter values."""
    return len(plan), sum(len(choice.value) for choice in plan)


def describe_probe(probe: Probe) -> str:
    text = probe.text.replace(derived.BLANK, "WORD").replace("\n", "\\n")
    return text + f", as if that {probe.exists} were there" * bool(probe.exists)


def describe(choice: Choice, title: str) -> str:
    value = choice.value.replace(derived.PROSE, derived.BLANK)
    if choice.name.startswith(PROBE_IN) and (probe := read_probe(choice.value)):
        value = describe_probe(probe)
    value = derived.PATTERN.sub("<words>", value)
    later = f", from request {choice.start} of this call on" * (choice.start > 1)
    return f"{title}: {choice.name} = {value[:_SHOWN]}{'...' * (len(value) > _SHOWN)}{later}"


def describe_run(trace: Trace, before: Event | None = None) -> list[str]:
    made = {choice: answer.call.site.title for choice, answer, _ in list_made(trace, before)}
    return [describe(choice, title) for choice, title in made.items()]


def write_replay(trace: Trace, before: Event | None = None) -> str:
    """Its first letter says its risk."""
    if not (plan := find_plan(trace, before)):
        return "plain"
    packed = zlib.compress(json.dumps(sorted(plan), separators=(",", ":")).encode(), 9, -15)
    risky = [decision.taken for _, _, decision in list_made(trace, before) if decision.taken.risky]
    risk = max((Risk.PROBE if each.kind == "probe" else Risk.VALUE for each in risky), default=Risk.NONE)
    return _LETTERS[risk] + urlsafe_b64encode(packed).decode().rstrip("=")


def read_replay(word: str) -> tuple[Plan, Risk]:
    """Raises BadSetting."""
    if word == "plain":
        return frozenset(), Risk.NONE
    try:
        written = zlib.decompressobj(-15).decompress(urlsafe_b64decode(f"{word[1:]}=="), _LONGEST)
        choices = [Choice(str(a), str(b), str(c), int(start)) for a, b, c, start in json.loads(written)]
    except (OverflowError, RecursionError, TypeError, ValueError, zlib.error):
        raise BadSetting("takes the word that a finding prints, such as plain", "replay") from None
    return frozenset(choices), Risk(_LETTERS.find(word[0]) % len(Risk))
