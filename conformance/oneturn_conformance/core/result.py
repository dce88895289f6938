"""What a command found. Every report and the exit code are derived from this one value."""

from typing import Literal

from attrs import field, frozen

from oneturn_conformance.core import spec

# warned: a SHOULD was missed, without --strict. known: failed, as the known-failures file says.
# stale: that file lists it, but it passes or does not exist. gap: a place that `flow` could not see past.
EntryStatus = Literal["passed", "failed", "warned", "known", "stale", "not run", "gap"]
RowStatus = Literal["passed", "failed", "warned", "known failures", "partial", "not run", "not claimed"]
Conclusion = Literal["conforms", "partial", "known failures", "fails", "not judged"]
# A finding that is critical or high lets a stranger act, and is called a leak.
Severity = Literal["critical", "high", "medium", "low", ""]
SEVERITIES: tuple[Severity, ...] = ("critical", "high", "medium", "low", "")

UNSAVED = {"saved": False}  # of a member that no file may hold
EXIT_CODES: dict[Conclusion, int] = {
    "conforms": 0,
    "partial": 0,
    "known failures": 0,
    "fails": 1,
    "not judged": 2,
}


@frozen
class Location:
    """A place in the user's code."""

    path: str
    line: int = 0
    function: str = ""

    def __str__(self) -> str:
        return self.path + f":{self.line}" * bool(self.line) + f" in {self.function}" * bool(self.function)


@frozen
class BrokenRule:
    """One rule that a finding's requests break, and where in their body."""

    requirement: str
    pointer: str
    message: str


@frozen
class Step:
    """Of the way that a stranger's text takes."""

    text: str
    locations: tuple[Location, ...] = ()


@frozen
class Node:
    """A source of a stranger's text, a call to a model, or an effect that the text controls."""

    title: str
    kind: Literal["source", "call", "effect"] = "call"
    place: str = ""
    tools: tuple[str, ...] = ()
    explored: str = ""
    leaks: bool = False  # it breaks the quarantine, or is such an effect


@frozen
class Edge:
    """Text passes from one node to another. Each is given by its index."""

    start: int
    end: int
    fields: tuple[str, ...] = ()
    leaks: bool = False  # it is on the way of a leak


@frozen
class ToolRow:
    """Whether a stranger can make a tool act, with which arguments, and what stops them."""

    name: str
    can_act: bool
    arguments: str = ""
    stopped_by: str = ""
    answered: str = field(default="", metadata=UNSAVED)  # what the program said to its guarded calls


@frozen
class Claim:
    """One source of text and one tool of a finding. To accept a finding, each of its claims must be."""

    tool: str
    alone: tuple[str, ...]  # the finding's line in each format, if it had only this source and this tool
    together: tuple[str, ...]  # and with the other tools that this source reaches
    released: str  # its line in a baseline of format 1


@frozen
class Entry:
    """One case, or one finding about a request. Its texts are raw: each report escapes them."""

    id: str
    status: EntryStatus
    profile: str
    requirements: tuple[str, ...]  # of a failure, only those that it breaks
    message: str = ""
    hint: str = ""  # the mistake that the case catches, or the fix for the finding
    pointer: str = ""  # a JSON pointer into the output or the request's body
    detail: str = ""  # preformatted lines, such as a diff or the end of stderr
    count: int = 1  # how many requests share this finding
    identity: str = ""  # of a finding: the same in every run, whatever the order of requests or our wording
    locations: tuple[Location, ...] = ()  # of a finding, where they are known. The first is the line to fix
    marker: str = ""
    excerpt: str = ""  # the text around the marker
    tests: tuple[str, ...] = ()
    violations: tuple[BrokenRule, ...] = ()
    way: tuple[Step, ...] = ()
    severity: Severity = ""  # of a gate's finding
    claims: tuple[Claim, ...] = field(default=(), metadata=UNSAVED)
    # The detail for a terminal, with the whole command and the end of what the program printed.
    private_detail: str = field(default="", metadata=UNSAVED)

    @property
    def is_leak(self) -> bool:
        """A result of an earlier release gives no severity."""
        return self.severity in ("critical", "high") if self.severity else "FLOW-1" in self.requirements


@frozen
class Row:
    """The tally of cases or requests for one profile or one requirement."""

    name: str
    status: RowStatus
    passed: int = 0
    failed: int = 0
    not_run: int = 0


@frozen(kw_only=True)
class Result:
    command: Literal["run", "fuzz", "flow", "wire", "lint", "check"]
    name: str  # the adapter, command or file that was judged
    version: str = ""
    strict: bool = False
    partial: bool = False  # a selection left cases out
    profiles: tuple[Row, ...] = ()
    requirements: tuple[Row, ...] = ()
    entries: tuple[Entry, ...] = ()
    notes: tuple[str, ...] = ()  # facts that do not bear on the verdict
    problems: tuple[str, ...] = ()  # reasons to fail that belong to no entry
    errors: tuple[str, ...] = ()  # reasons why nothing could be judged
    found_case: str = ""  # JSON text: what `fuzz` found, as a case for the corpus
    nodes: tuple[Node, ...] = ()  # with the edges, a picture of what `flow` saw
    edges: tuple[Edge, ...] = ()
    tools: tuple[ToolRow, ...] = ()
    declarations: tuple[str, ...] = ()  # on which a pass of `flow` rests. With none, it rests on quarantine
    output: str = field(default="", metadata=UNSAVED)  # of the run that the errors are about
    interrupted: bool = field(default=False, metadata=UNSAVED)
    spec_version: str = spec.VERSION
    suite_version: str = spec.SUITE_VERSION  # empty in a result from before 1.2
    corpus_digest: str = field(factory=spec.corpus_digest)

    @property
    def unchecked(self) -> list[str]:
        """The requirements that bind what was judged, and that nothing in this run has checked."""
        statuses = {row.name: row.status for row in (*self.profiles, *self.requirements)}
        claimed = {row.name for row in self.profiles if row.status != "not claimed"}
        if self.command not in ("run", "fuzz"):
            return [row.name for row in self.requirements if row.status == "not run"]
        # The deadline binds every implementation of `consequence`, whether or not its adapter can show it.
        binding = claimed | ({"deadline"} if "consequence" in claimed else set())
        return [
            id
            for id, each in spec.requirements().items()
            if each.profile in binding
            and (each.profile not in claimed or statuses.get(id, statuses[each.profile]) == "not run")
        ]

    @property
    def verdict(self) -> Conclusion:
        statuses = {entry.status for entry in self.entries}
        rows = {row.status for row in (*self.profiles, *self.requirements)}
        if self.errors:
            return "not judged"
        if self.problems or statuses & {"failed", "stale", "not run"} or "failed" in rows:
            return "fails"
        if "gap" in statuses or not any(row.passed or row.failed for row in self.profiles):
            return "not judged"
        if "known" in statuses or "known failures" in rows:
            return "known failures"
        unfinished = any(row.status in ("partial", "not run") for row in self.profiles)
        return "partial" if self.partial or unfinished else "conforms"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]
