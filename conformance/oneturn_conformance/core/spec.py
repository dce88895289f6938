"""The specification as data. Requirements are read from its prose, so the two cannot drift apart."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = Any

VERSION = "1.2.0"
SUITE_VERSION = "1.2.0"  # of this package. Asking the installer's records would slow every command
# What an adapter can claim.
PROFILES = ("pass", "consequence", "reply", "hardened", "handoff", "unwrap", "deadline")
GATES = ("wire", "flow")  # what is asked of an application; each has its cases in a folder of that name
_FURTHER_PAGES = {"flow": ("effects", "guards")}

# A wheel carries these under data/; a checkout has them at its top.
_PACKAGE = Path(__file__).parent.parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent
SPEC = _ROOT / "spec"
SCHEMAS = SPEC / "schemas"
CORPUS = _ROOT / "conformance" / "corpus"
LICENSE = _ROOT / "LICENSE"
CITATION = _ROOT / "CITATION.cff"

_REQUIREMENT = re.compile(r"^### ([A-Z]+-\d+): ([^\n]+)\n\n(.+?)\n\n\*Why:\* (.+?)(?:\n\n|\n\Z)", re.M | re.S)
_LINK = re.compile(r"\[([\w\s']+)\]\([\w./#-]+\)")


class Requirement(NamedTuple):
    id: str
    title: str
    text: str
    reason: str
    profile: str
    page: str

    @property
    def level(self) -> str:
        return "MUST" if "MUST" in self.text else "SHOULD"


@cache
def requirements() -> dict[str, Requirement]:
    """Every requirement by ID, in the order of the specification."""
    return {
        id: Requirement(id, title, _LINK.sub(r"\1", text), _LINK.sub(r"\1", reason), profile, name)
        for profile in (*PROFILES, *GATES, "protocol")
        for name in (profile, *_FURTHER_PAGES.get(profile, ()))
        for page in SPEC.glob(f"{name}.md")
        for id, title, text, reason in _REQUIREMENT.findall(page.read_text(encoding="utf-8"))
    }


def requirements_of(profile: str) -> list[str]:
    return [id for id, each in requirements().items() if each.profile == profile]


def read_schema(name: str) -> Json:
    return json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())


def find_misfit(schema: str, definition: str, value: Json) -> str:
    """Where and how a value breaks one of a schema's definitions, or "" if it fits."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    validator = Draft202012Validator({"$defs": read_schema(schema)["$defs"], "$ref": f"#/$defs/{definition}"})
    error = best_match(validator.iter_errors(value))
    return f"at {error.json_path}, {error.message[-200:]}" if error else ""


def corpus_digest(gate: str = "") -> str:
    """BLAKE3 of what `b3sum` prints for the implementations' case files, or for those of one gate."""
    from blake3 import blake3

    paths = sorted((CORPUS / gate).glob("*.json"), key=lambda path: path.name)
    listing = "".join(f"{blake3(path.read_bytes()).hexdigest()}  {path.name}\n" for path in paths)
    return blake3(listing.encode()).hexdigest()
