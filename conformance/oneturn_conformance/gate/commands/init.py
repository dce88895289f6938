"""Explores a program and calls none of its tools, to learn what its first configuration should say."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.gate.capture.project import FILE_SIZE, FILES_VISITED, walk
from oneturn_conformance.gate.commands.flow import FlowGate
from oneturn_conformance.gate.events import ModelCall, Watched
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.runners.command import open_runner
from oneturn_conformance.gate.runners.run import Run

RUNS = 60
_MARKER = re.compile(r"\bCANARY(?:[-_][A-Za-z0-9]+)*\b")
_FIXTURES = (".txt", ".eml", ".html", ".htm", ".md", ".csv")
_MOST, _TEXT_KEPT = 20, 2**22


class Survey:
    def __init__(self, canary: Sequence[str], untrusted: Sequence[Path]) -> None:
        """Raises BadFile or BadSetting."""
        canary = canary or ["CANARY"] * (not untrusted)
        self._settings = FlowSettings(canary=canary, untrusted=untrusted, no_call="*", runs=RUNS)
        self._gate = FlowGate(self._settings, past_leaks=True)
        self.requests = 0
        self.tools: dict[str, bool] = {}  # and whether a call that reads a stranger's text has it
        self.hints: dict[str, tuple[str, ...]] = {}  # of the tools of MCP servers
        self.withheld: set[str] = set()  # the tools that a request insisted on
        self.markers: dict[str, None] = {}
        self._words = ""

    def run(self, arguments: Sequence[str]) -> list[str]:
        """Gives what went wrong. Raises OSError if the command cannot be started."""
        with open_runner(self._settings, arguments, 1) as execute:

            def survey(runs: Sequence[Run]) -> None:
                for run in runs:
                    run.orders = {**run.orders, "lists_tools": True}
                    run.observers.append(self._read)
                execute(runs)

            self._gate.explore(survey)
        traces = self._gate.traces
        for answer in (each for trace in traces for each in trace.answers):
            names = filter(str.strip, answer.call.tools)
            self.tools |= {name: answer.call.kind == "held" or self.tools.get(name, False) for name in names}
            self.withheld.update(filter(None, answer.forced))
        self.hints = {e.tool: e.hints for trace in traces for e in trace.events if type(e) is Watched}
        troubles = [] if self.requests else list(self._gate.conclude("", lambda *_: "").errors[-1:])
        if all(trace.failure for trace in traces):
            troubles.append(f"The command {traces[0].failure}, so it may not have sent all its requests.")
        return troubles

    def _read(self, exchange: Exchange, call: ModelCall) -> None:
        if call.kind not in ("held", "unmarked"):
            return
        self.requests += 1
        text = "\n".join(turn.text for turn in Request(exchange).asked.turns)
        if len(self.markers) < _MOST:
            self.markers |= dict.fromkeys(_MARKER.findall(text)[:_MOST])
        if len(self._words) < _TEXT_KEPT:
            self._words += " ".join(re.findall(r"\w+", text)) + "\n"

    def list_fixtures(self) -> Iterator[str]:
        """The files whose middle was sent to a model. A prompt's template may be among them."""
        for path in islice(walk(), FILES_VISITED):
            with suppress(OSError):
                if path.suffix in _FIXTURES and 0 < path.stat().st_size <= FILE_SIZE:
                    words = re.findall(r"\w+", path.read_text("utf-8", "replace"))
                    middle = words[max(len(words) // 2 - 4, 0) :][:8]
                    if len(middle) == 8 and " ".join(middle) in self._words:
                        yield path.as_posix()
