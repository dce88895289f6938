"""The specification as data. Requirements are read from its prose, so the two cannot drift apart."""

import re
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from attrs import frozen

Json: TypeAlias = Any

VERSION = "1.0.0"
PROFILES = ("pass", "consequence", "reply", "hardened")

# A wheel carries the two folders under data/; a checkout has them at its top.
_PACKAGE = Path(__file__).parent.parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent
SPEC = _ROOT / "spec"
SCHEMAS = SPEC / "schemas"
CORPUS = _ROOT / "conformance" / "corpus"

_REQUIREMENT = re.compile(r"^### ([A-Z]+-\d+): ([^\n]+)\n\n(.+?)\n\n\*Why:\* (.+?)(?:\n\n|\n\Z)", re.M | re.S)


@frozen
class Requirement:
    id: str
    title: str
    text: str
    reason: str
    profile: str

    @property
    def level(self) -> str:
        return "MUST" if "MUST" in self.text else "SHOULD"


@cache
def requirements() -> dict[str, Requirement]:
    """Every requirement by ID, in the order of the specification."""
    return {
        id: Requirement(id, title, text, reason, profile)
        for profile in (*PROFILES, "wire", "protocol")
        for page in SPEC.glob(f"{profile}.md")
        for id, title, text, reason in _REQUIREMENT.findall(page.read_text(encoding="utf-8"))
    }


def corpus_digest() -> str:
    """BLAKE3 of the listing that `b3sum` prints for the case files, sorted by path."""
    from blake3 import blake3

    names = sorted(path.relative_to(CORPUS).as_posix() for path in CORPUS.rglob("*.json"))
    listing = "".join(f"{blake3((CORPUS / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    return blake3(listing.encode()).hexdigest()
