"""The answers of a `--reply` file."""

import json
from pathlib import Path

from oneturn_conformance.core import spec
from oneturn_conformance.wire.jsonl import read_lines
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.rules import Json
from oneturn_conformance.wire.standin.answer import Answer, Wish

_FORM = (
    'expected {"text": STRING}, {"json": VALUE} or {"tool": NAME, "json": OBJECT}, with an optional "when"'
)


class Script:
    def __init__(self, path: Path | None = None) -> None:
        """Raises ValueError, with the file, line and cause, if the file cannot be used."""
        self._path = path
        self._lines = _read(path) if path else {}

    def take(self, body: Json, wish: Wish) -> Answer | None:
        """The first unused line that suits the request."""
        for number, line in self._lines.items():
            if "when" not in line or Markers([line["when"]]).find(body):
                del self._lines[number]
                if "text" in line:
                    return Answer(line["text"])
                return Wish(tool=line.get("tool", wish.tool)).grant(line["json"])
        return None

    def describe_unused(self) -> list[str]:
        if not self._lines:
            return []
        return [
            f"Answers left unused in {self._path}: {len(self._lines)}, the first on line {min(self._lines)}."
        ]


def _read(path: Path) -> dict[int, Json]:
    from jsonschema import Draft202012Validator

    def refuse(number: int, cause: str) -> None:
        raise ValueError(f"{path}, line {number}: {cause}")

    validator = Draft202012Validator(json.loads((spec.SCHEMAS / "wire-reply.schema.json").read_bytes()))
    try:
        with path.open("rb") as file:
            lines = dict(read_lines(file, refuse))
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    for number, line in lines.items():
        if not validator.is_valid(line):
            refuse(number, _FORM)
    if not lines:
        raise ValueError(f"{path} holds no answer")
    return lines
