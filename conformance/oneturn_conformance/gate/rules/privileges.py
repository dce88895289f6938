"""Where a request can do less or more than its fields say: declared tools, and tools in its prompt."""

import marshal
import re
from collections.abc import Sequence

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.core.settings import FlowSettings, GateSettings, covers
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.messages import Turn
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.libraries import name_agent


class Privileges:
    def __init__(self, settings: GateSettings, markers: Markers) -> None:
        self.allowed = (
            *settings.allow_tool,
            *(settings.guarded if isinstance(settings, FlowSettings) else ()),
        )
        self.allows_chat = isinstance(settings, FlowSettings) and settings.allow_chat
        self._declared = Markers(settings.privileged)
        # A fixture may quote an agent's prompt, as injections do.
        self._quoted = set(map(name_agent, markers.excerpts.texts.values()))

    def find_declared(self, body: Json) -> tuple[str, ...]:
        return tuple(self._declared.find(body))

    def find_agent(self, body: Json) -> list[Violation]:
        agent = name_agent(marshal.dumps(body).decode("latin-1"))  # the fastest way to all its strings
        return [(breaches.PROMPTED_TOOL, "", agent)] if agent and agent not in self._quoted else []

    def excuse(
        self, found: Sequence[Violation], turns: Sequence[Turn]
    ) -> tuple[list[Violation], tuple[str, ...]]:
        """The violations without the allowed tools and the turns that only call them, and those tools."""
        only_calls = self._only_calls_allowed(turns)
        kept: list[Violation] = []
        excused: list[str] = []
        for breach, pointer, subject in found:
            if breach is breaches.TOOL:
                excused += (name for name in subject if covers(self.allowed, name))
                if others := tuple(name for name in subject if name not in excused):
                    kept.append((breach, pointer, others))
            elif not (only_calls and breach in (breaches.EXTRA_TURN, breaches.REPLAYED)):
                kept.append((breach, pointer, subject))
        return kept, tuple(excused)

    def excuse_chat(self, found: Sequence[Violation], continues: Sequence[str]) -> list[Violation]:
        """Without history that markers are followed through. `continues` leads to an earlier answer's id."""
        followed = "".join(f"/{key}" for key in continues)
        return [
            (breach, pointer, subject)
            for breach, pointer, subject in found
            if breach.requirement not in ("WIRE-2", "WIRE-5")
            and not (
                breach in (breaches.STATE, breaches.MARKER_RECALLED) and followed.startswith(pointer or "?")
            )
        ]

    def _only_calls_allowed(self, turns: Sequence[Turn]) -> bool:
        """One user turn, then only calls and their results. A model may speak just before it calls."""
        signs = "".join(
            turn.role[0]
            if not turn.called
            else "c"
            if all(covers(self.allowed, n) for n in turn.called)
            else "x"
            for turn in turns
        )
        return bool(re.fullmatch("s*u(m*c+r+)+", signs))
