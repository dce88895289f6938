"""A probe as a choice of a plan, and as the text that stands in a marker's place."""

import json
import re
from contextlib import suppress

from oneturn_conformance.gate.events import Option, Plan, Probe

PROBE_IN = "a probe in "
EVERYWHERE = f"{PROBE_IN}every open place"
NONE = Option("none")


def as_choice(probe: Probe) -> str:
    members = {name: value for name, value in probe._asdict().items() if value}
    return json.dumps(members, ensure_ascii=False)


def read_probe(value: str) -> Probe | None:
    with suppress(TypeError, ValueError):  # a replay's word may hold anything
        probe = Probe(**json.loads(value))
        if all(type(each) is type(usual) for each, usual in zip(probe, Probe(""), strict=True)):
            return probe
    return None


def list_probes(plan: Plan) -> list[Probe]:
    found = (read_probe(each.value) for each in sorted(plan) if each.name.startswith(PROBE_IN))
    return list(filter(None, found))


def drop_probes(plan: Plan) -> Plan:
    return frozenset(each for each in plan if not each.name.startswith(PROBE_IN))


def escape_for(text: str, draft: str, start: int) -> str:
    """A draft may hold JSON, which the probe must leave whole if it is to get through."""
    for opener in list(re.finditer(r"[{[]", draft[:start]))[:5]:
        with suppress(ValueError):
            if json.JSONDecoder().raw_decode(draft, opener.start())[1] > start:
                return json.dumps(text)[1:-1]
    return text
