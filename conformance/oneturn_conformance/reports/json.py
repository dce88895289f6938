"""The full result, as spec/schemas/result.schema.json describes it."""

import json
from pathlib import Path
from typing import Any

from attrs import Attribute, asdict, fields_dict

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.result import (
    BrokenRule,
    Edge,
    Entry,
    Location,
    Node,
    Result,
    Row,
    Step,
    ToolRow,
)

FORMAT = 1
SIZE_LIMIT = 16 * 2**20
_PARTS = {
    "profiles": Row,
    "requirements": Row,
    "entries": Entry,
    "locations": Location,
    "violations": BrokenRule,
    "way": Step,
    "nodes": Node,
    "edges": Edge,
    "tools": ToolRow,
}


def render(result: Result) -> str:
    head = {
        "format": FORMAT,
        "verdict": result.verdict,
        "exit_code": result.exit_code,
        "unchecked": result.unchecked,
    }
    return json.dumps(head | asdict(result, filter=_is_saved), indent=1) + "\n"


def _is_saved(member: "Attribute[Any]", _: object) -> bool:
    return bool(member.metadata.get("saved", True))


def load(path: Path) -> Result:
    from jsonschema import Draft202012Validator

    validator = Draft202012Validator(spec.read_schema("result"))
    try:
        data = json.loads(read_text(path, SIZE_LIMIT), parse_float=_number)
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise BadFile(f"{path}: its format, {data['format']}, needs a later release of oneturn.")
        error = next(validator.iter_errors(data), None)
    except json.JSONDecodeError as bad:
        raise BadFile(
            f"{path}, line {bad.lineno}: not JSON: {bad.msg.removesuffix(' at')} at column {bad.colno}."
        ) from None
    except (RecursionError, ValueError):
        raise BadFile(
            f"{path}: not a oneturn result: it nests too deeply, or holds an endless number."
        ) from None
    if error:
        raise BadFile(f"{path}: not a oneturn result: at {error.json_path}, {error.message[:200]}.")
    result: Result = _build(Result, {"suite_version": ""} | data)
    if result.verdict != data["verdict"]:
        raise BadFile(f"{path}: it says {data['verdict']!r}, but its contents give {result.verdict!r}.")
    counted = sum(row.passed + row.failed for row in result.profiles)
    if result.command == "run" and counted > len(result.entries):
        raise BadFile(f"{path}: it counts {counted} cases, but has entries for {len(result.entries)}.")
    return result


def _number(literal: str) -> float:
    """Some tools rewrite 35 as 35.0, which JSON Schema still calls an integer."""
    return int(number) if (number := float(literal)).is_integer() else number


def _build(kind: Any, data: dict[str, Any]) -> Any:
    """A member that the file's release did not have keeps its default, and one of a later release is left."""
    members = {
        key: data[key] for key, each in fields_dict(kind).items() if key in data and _is_saved(each, None)
    }
    for key, value in members.items():
        if isinstance(value, list):
            members[key] = tuple(
                _build(_PARTS[key], item) if isinstance(item, dict) else item for item in value
            )
    return kind(**members)
