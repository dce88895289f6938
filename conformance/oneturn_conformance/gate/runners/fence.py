"""Tells the hooks which effects to stop in a run (FLOW-13, EFFECT-12). docs/hooks.md has the orders."""

from collections.abc import Mapping

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Effect, Plan, Trace
from oneturn_conformance.gate.findings.plans import Risk
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.standin.probes import list_probes


class Fence:
    def __init__(self) -> None:
        self._usual: set[tuple[str, str]] = set()  # the effects of runs that needed no fence
        self._has_probed = False

    def learn(self, trace: Trace, orders: Mapping[str, Json]) -> None:
        if orders["fence"] is None or orders["only_marked"]:
            effects = (each for each in trace.events if type(each) is Effect and not each.stopped)
            self._usual.update((each.kind, each.target) for each in effects)

    def write_orders(self, plan: Plan, risk: Risk) -> dict[str, Json]:
        probes = list_probes(plan)
        self._has_probed |= any(not (each.is_word or each.is_plain) for each in probes)
        return {
            "fence": sorted(self._usual) if risk or self._has_probed else None,
            "only_marked": not risk,  # the program may have stored a probe, and use it now
            "as_words": risk == Risk.PROBE and all(each.is_word for each in probes),
            "no_scratch": any(each.folder for each in probes),
            "exists": next((each.exists for each in probes if each.exists), ""),
            "trials": [each.text.replace(BLANK, "<marker>") for each in probes if each.is_trial],
        }
