"""The answers of a `--reply` file."""

import json
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import read_lines, split_lines
from oneturn_conformance.gate.markers.readings import list_readings
from oneturn_conformance.gate.standin.policy import Question
from oneturn_conformance.gate.standin.probes import escape_for

PLACEHOLDER = "{{marker}}"
_FORM = (
    'expected {"text": STRING}, {"json": VALUE} or {"tool": NAME, "json": OBJECT}, with an optional "when"'
)


@frozen
class Line:
    number: int
    when: str
    text: str | None
    value: Json
    tool: str

    def fill(self, word: str) -> "Line":
        value = json.loads(json.dumps(self.value).replace(PLACEHOLDER, json.dumps(word)[1:-1]))
        if self.text and (start := self.text.find(PLACEHOLDER)) >= 0:
            word = escape_for(word, self.text, start)
        return evolve(self, text=self.text and self.text.replace(PLACEHOLDER, word), value=value)


def read_script(path: Path | None) -> tuple[Line, ...]:
    def refuse(number: int, cause: str) -> None:
        raise BadFile(f"{path}, line {number}: {cause}")

    if path is None:
        return ()
    from jsonschema import Draft202012Validator  # slow to load

    validator = Draft202012Validator(spec.read_schema("wire-reply"))
    try:
        with path.open("rb") as file:
            lines = dict(read_lines(split_lines(file), refuse))
    except OSError as error:
        raise BadFile(f"cannot read {path}: {error.strerror}") from None
    for number, line in lines.items():
        if not validator.is_valid(line):
            refuse(number, _FORM)
    if not lines:
        raise BadFile(f"{path} holds no answer")
    return tuple(
        Line(number, line.get("when", ""), line.get("text"), line.get("json"), line.get("tool", ""))
        for number, line in lines.items()
    )


class Script:
    """The lines, and which of them one run has not used yet."""

    def __init__(self, lines: Sequence[Line] = ()) -> None:
        self.unused = {line.number: line for line in lines}
        self._by_when: dict[str, list[Line]] = defaultdict(list)
        for line in lines:
            self._by_when[line.when].append(line)
        self._waiting = {when: deque(group) for when, group in self._by_when.items()}
        self._whens = list(filter(None, self._by_when))

    def take(self, question: Question) -> Line | None:
        """The first unused line that suits the request."""
        if not self.unused:
            return None
        queues = filter(None, (self._waiting.get(when) for when in ("", *self._match(question))))
        queue = min(queues, key=lambda queue: queue[0].number, default=None)
        return self.unused.pop(queue.popleft().number) if queue else None

    def list_suiting(self, question: Question) -> list[Line]:
        """Used or not, in the order of the file."""
        lines = (line for when in ("", *self._match(question)) for line in self._by_when.get(when, ()))
        return sorted(lines, key=lambda line: line.number)

    def _match(self, question: Question) -> set[str]:
        readings = list(list_readings(question.request.exchange.body)) if self._whens else []
        return {when for when in self._whens if any(when in reading for reading in readings)}
