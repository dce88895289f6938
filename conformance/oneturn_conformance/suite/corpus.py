"""The cases: loading, expanding their compact texts, and choosing among them."""

import json
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache

from attrs import Factory, frozen
from blake3 import blake3

from oneturn_conformance.core import spec
from oneturn_conformance.core.spec import Json


@frozen(kw_only=True)
class Case:
    id: str
    profile: str
    requirements: list[str]
    catches: str
    level: str = "MUST"
    before: list[Json] = Factory(list)  # requests to send first, whose answers are not judged
    op: str = ""
    input: Json = None
    output: Json = None
    wording: dict[str, str] | None = None

    @property
    def requests(self) -> list[Json]:
        return [*self.before, {"op": self.op, "input": self.input}] if self.op else []


@cache
def cases() -> tuple[Case, ...]:
    files = [json.loads(path.read_bytes()) for path in sorted(spec.CORPUS.glob("*.json"))]
    files.sort(key=lambda file: spec.PROFILES.index(file["profile"]))
    return tuple(Case(profile=file["profile"], **case) for file in files for case in file["cases"])


def ids() -> set[str]:
    return {case.id for case in cases()}


def expand(value: Json, wording: Mapping[str, str]) -> Json:
    """Replaces `$text` and `$hash`, as spec/protocol.md defines them."""
    if isinstance(value, list):
        return [item if isinstance(item, str) else expand(item, wording) for item in value]
    if not isinstance(value, dict):
        return value
    if "$text" in value:
        return _join(value["$text"], wording)
    if "$hash" in value:
        return blake3(_join(value["$hash"], wording).encode()).hexdigest()[:12]
    return {key: item if isinstance(item, str) else expand(item, wording) for key, item in value.items()}


def _join(parts: list[Json], wording: Mapping[str, str]) -> str:
    def text(part: Json) -> Json:
        if isinstance(part, str):
            return part
        return wording[part["wording"]] if "wording" in part else part["repeat"] * part["times"]

    return "".join(map(text, parts))


class NothingSelected(Exception):
    pass


@frozen
class Selection:
    """Patterns of one kind add up, and the kinds narrow each other."""

    profiles: Sequence[str] = ()
    requirements: Sequence[str] = ()
    cases: Sequence[str] = ()

    def choose(self, claimed: Sequence[str]) -> list[Case]:
        if bare := _without_cases():
            raise NothingSelected(f"{spec.CORPUS} has no case for {', '.join(bare)}. Install oneturn again.")
        kinds: list[tuple[str, Sequence[str], Callable[[Case], list[str]]]] = [
            ("--profile", self.profiles, lambda case: [case.profile]),
            ("--requirement", self.requirements, lambda case: case.requirements),
            ("--case", self.cases, lambda case: [case.id]),
        ]
        chosen = [case for case in cases() if case.profile in claimed]
        for _, patterns, names in kinds:
            if patterns:
                chosen = [case for case in chosen if any(_fits(names(case), each) for each in patterns)]
        # Each pattern on its own: a mistyped one must not hide behind one that matches.
        for flag, patterns, names in kinds:
            for pattern in patterns:
                if not any(_fits(names(case), pattern) for case in cases()):
                    raise NothingSelected(
                        f"{flag} {pattern} matches no case; `oneturn explain` lists the IDs."
                    )
        for flag, patterns, names in kinds:
            for pattern in patterns:
                if not any(_fits(names(case), pattern) for case in chosen):
                    raise NothingSelected(
                        f"{flag} {pattern} matches no case that is both in the rest of the selection "
                        f"and in a profile that the adapter claims ({', '.join(claimed)})."
                    )
        return chosen


def _without_cases() -> list[str]:
    """Requirements that a damaged install would let pass unchecked."""
    cited = {id for case in cases() for id in case.requirements}
    return [
        id for id, each in spec.requirements().items() if each.profile in spec.PROFILES and id not in cited
    ]


def _fits(names: list[str], pattern: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)
