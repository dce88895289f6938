"""What the runs of `flow` did: their calls, the choices that each offered, and those that were made."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from attrs import define, field, frozen

from oneturn_conformance.core.findings import Finding
from oneturn_conformance.core.settings import BadSetting
from oneturn_conformance.gate.exchange import NOBODY, Caller

# plain     a well-formed value
# bare      a well-formed value that leaves something out, and so can hide a leak: null, or an empty list
# hostile   what a careful program rejects: text in a closed place, a refusal, an error
# errand    a call to a tool, which runs the user's code
# spare     a further errand, tried if runs are left
Nature: TypeAlias = Literal["plain", "bare", "hostile", "errand", "spare"]
# Why a derived marker could stand where it did.
Opening: TypeAlias = Literal["open", "unenforced", "broken"]
# For each point, by its key, the index of an option. A point that is left out takes its first.
Plan: TypeAlias = Mapping[str, int]
SITE = 8  # characters at the start of a key: the digest that names the site. The rest name the point.


def write_plan(plan: Plan) -> str:
    return ",".join(f"{key}-{index}" for key, index in sorted(plan.items())) or "plain"


def read_plan(written: str) -> Plan:
    """Raises BadSetting."""
    if not re.fullmatch(r"plain|[0-9a-f]{14}-\d{1,6}(,[0-9a-f]{14}-\d{1,6})*", written):
        raise BadSetting("replay takes the word that a finding prints, such as plain or 1f0c9a2b7d3e55-2")
    return {key: int(index) for key, index in re.findall(r"(\w+)-(\d+)", written)}


@frozen
class Option:
    label: str
    nature: Nature = "plain"


@frozen
class Point:
    """One thing to decide in an answer."""

    name: str
    options: tuple[Option, ...]
    under: tuple[tuple[str, int], ...] = ()  # it comes up only if these points took these options


@frozen(cache_hash=True)
class Looks:
    """What can be seen, from outside, of the place in the program that a request comes from."""

    shape: str  # a digest of the endpoint, model, schema and tools, and of whether the request is marked
    features: tuple[str, ...]  # digests of its wording: see `model.sites`
    text: str  # its user turns
    second_hand: bool  # it is marked, but only by a model's words


@define(eq=False)
class Call:
    number: int
    looks: Looks
    title: str  # for people: the model, and the prompt's first words
    marked: bool
    carried: Sequence[str]
    in_results: Mapping[str, str] = field(factory=dict)  # markers in a tool's result, with the tools called
    tools: tuple[str, ...] = ()
    caller: Caller = NOBODY
    points: dict[str, Point] = field(factory=dict)
    taken: dict[str, int] = field(factory=dict)
    issued: dict[str, tuple[str, Opening]] = field(factory=dict)  # derived markers, each with its place

    @property
    def chosen(self) -> list[tuple[Point, Option]]:
        """Where another option than the first was taken."""
        return [(self.points[name], self.points[name].options[n]) for name, n in self.taken.items() if n]


@frozen
class Sighting:
    """A request that the judge found something in."""

    number: int
    path: str
    carried: Sequence[str]
    findings: Sequence[Finding]
    caller: Caller = NOBODY
    opening: str = ""  # of its frame
    excerpts: Mapping[str, str] = field(factory=dict)  # by marker


@define(eq=False)
class Trace:
    plan: Plan
    calls: list[Call] = field(factory=list)
    sightings: list[Sighting] = field(factory=list)
    failure: str = ""  # how the program failed, if it did: "exited with 1"
    stopped: str = ""  # why we stopped it, if we did: "did not end within 60 seconds"
    output: str = ""  # the end of what it printed

    @property
    def holds_words(self) -> bool:
        return any(call.issued for call in self.calls)

    @property
    def is_well_formed(self) -> bool:
        return all(option.nature != "hostile" for call in self.calls for _, option in call.chosen)


@define
class Notebook:
    """What the stand-in met in all runs, as far as the verdict or its notes need it."""

    offered: set[str] = field(factory=set)  # tools
    called: set[str] = field(factory=set)
    idle_lines: set[int] = field(factory=set)  # of the script: no run has used them
    guessed: dict[str, list[str]] = field(factory=dict)  # formats, by the title of a call
    prompted: set[str] = field(factory=set)  # the titles of calls whose tools only their prompt describes
    unfit: dict[str, tuple[str, str]] = field(
        factory=dict
    )  # by shape: a title, and why an answer did not fit
    fitted: set[str] = field(factory=set)  # the shapes that some answer fitted


@frozen
class Coverage:
    """How far the exploration got."""

    sites: int
    tried: int  # choices
    untried: list[str]  # required choices that were still to come
    lost: list[str]  # required choices that no run could get back to
    combinations_left: int
    merged: list[str]  # the sites that stand for requests in several wordings
    capped: bool  # some pairs were never planned
