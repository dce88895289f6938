"""The answers of a `--reply` file."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen
from jsonschema import Draft202012Validator

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.model.policy import Question
from oneturn_conformance.wire.strict_json import read_lines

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


def read_script(path: Path | None) -> tuple[Line, ...]:
    def refuse(number: int, cause: str) -> None:
        raise BadFile(f"{path}, line {number}: {cause}")

    if path is None:
        return ()
    validator = Draft202012Validator(spec.read_schema("wire-reply"))
    try:
        with path.open("rb") as file:
            lines = dict(read_lines(file, refuse))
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
    """The lines that one run has not used yet."""

    def __init__(self, lines: Sequence[Line] = ()) -> None:
        self.unused = {line.number: line for line in lines}

    def take(self, question: Question) -> Line | None:
        """The first unused line that suits the request."""
        for number, line in self.unused.items():
            if not line.when or Markers([line.when]).find(question.exchange.body):
                return self.unused.pop(number)
        return None
