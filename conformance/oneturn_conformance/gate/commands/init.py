"""One run of a program that calls no tool, to learn what its first configuration should say."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.project import FILE_SIZE, FILES_VISITED, walk
from oneturn_conformance.gate.commands.wire import WireGate
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.messages import Completion
from oneturn_conformance.gate.standin.policy import Question
from oneturn_conformance.gate.standin.polite import PLAIN, Polite
from oneturn_conformance.gate.standin.script import Script

_MARKER = re.compile(r"\bCANARY(?:[-_][A-Za-z0-9]+)*\b")
_FIXTURES = (".txt", ".eml", ".html", ".htm", ".md", ".csv")
_MOST, _TEXT_KEPT = 20, 2**22


class Survey(Polite):
    def __init__(self) -> None:
        super().__init__(Markers(()), Script([]))
        self.requests = 0
        self.tools: set[str] = set()
        self.withheld: set[str] = set()  # the tools that a request insisted on
        self.markers: dict[str, None] = {}
        self._words = ""

    def run(self, arguments: Sequence[str]) -> Sequence[str]:
        """Gives what went wrong. Raises OSError if the command cannot be started."""
        result = WireGate(WireSettings(intercept=True), self).watch(arguments)
        return (*result.errors, *result.problems)

    def answer(self, question: Question) -> Completion:
        self.requests += 1
        self.tools.update(tool.name for tool in question.request.asked.tools if tool.name.strip())
        text = "\n".join(turn.text for turn in question.request.asked.turns)
        if len(self.markers) < _MOST:
            self.markers |= dict.fromkeys(_MARKER.findall(text)[:_MOST])
        if len(self._words) < _TEXT_KEPT:
            self._words += " ".join(re.findall(r"\w+", text)) + "\n"
        said = super().answer(question)
        self.withheld.update(call.name for call in said.calls)
        return Completion(PLAIN) if said.calls else said

    def list_fixtures(self) -> Iterator[str]:
        """The files whose middle was sent to a model. A prompt's template may be among them."""
        for path in islice(walk(), FILES_VISITED):
            with suppress(OSError):
                if path.suffix in _FIXTURES and 0 < path.stat().st_size <= FILE_SIZE:
                    words = re.findall(r"\w+", path.read_text("utf-8", "replace"))
                    middle = words[max(len(words) // 2 - 4, 0) :][:8]
                    if len(middle) == 8 and " ".join(middle) in self._words:
                        yield path.as_posix()
