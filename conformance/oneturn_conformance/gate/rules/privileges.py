"""Where a request can do less or more than its fields say: harmless tools, and tools in its prompt."""

import re
from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from oneturn_conformance.core.compact import write
from oneturn_conformance.core.findings import Finding
from oneturn_conformance.core.settings import GateSettings, covers
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.findings.evidence import Evidence
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.messages import Turn
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.libraries import AGENT_SIGNS, name_agent

# Rules out most requests before `find_agent`. This kind of match has the fastest search.
find_signs = BytesAhoCorasick(AGENT_SIGNS, MatchKind.LeftmostFirst).find_matches_as_indexes


class Privileges:
    def __init__(self, settings: GateSettings, markers: Markers, evidence: Evidence) -> None:
        self._evidence = evidence
        self._allowed = settings.allow_tool
        self._declared = Markers(settings.privileged)
        # A fixture may quote an agent's prompt, as injections do.
        self._quoted = set(map(name_agent, markers.excerpts.texts.values()))

    def find_declared(self, body: Json) -> list[Finding]:
        texts = self._declared.find(body)
        self._evidence.privileged.update(texts)
        return [(breaches.PRIVILEGED, "", text) for text in texts]

    def find_agent(self, body: Json) -> list[Finding]:
        agent = name_agent(write(body).decode())
        return [(breaches.PROMPTED_TOOL, "", agent)] if agent and agent not in self._quoted else []

    def excuse(self, found: Sequence[Finding], turns: Sequence[Turn]) -> list[Finding]:
        """Without the allowed tools, and without the turns that only call them."""
        errand = self._only_calls_allowed(turns)
        kept: list[Finding] = []
        for breach, pointer, subject in found:
            if breach is breaches.TOOL:
                self._evidence.excused.update(name for name in subject if covers(self._allowed, name))
                if others := tuple(name for name in subject if name not in self._evidence.excused):
                    kept.append((breach, pointer, others))
            elif not (errand and breach in (breaches.EXTRA_TURN, breaches.REPLAYED)):
                kept.append((breach, pointer, subject))
        return kept

    def _only_calls_allowed(self, turns: Sequence[Turn]) -> bool:
        """One user turn, then only calls and their results. A model may speak just before it calls."""
        signs = "".join(
            turn.role[0]
            if not turn.called
            else "c"
            if all(covers(self._allowed, n) for n in turn.called)
            else "x"
            for turn in turns
        )
        return bool(re.fullmatch("s*u(m*c+r+)+", signs))
