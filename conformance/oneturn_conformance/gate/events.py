"""What can happen in a run of a program. A trace is a list of these, and a verdict is a function of traces.

The gate itself sees requests, and gives answers. The rest is what hooks report, as docs/hooks.md says.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from attrs import field, frozen

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.core.result import Location
from oneturn_conformance.core.spec import Json

Frames: TypeAlias = tuple[Location, ...]  # of a stack, from the inside out


@frozen(cache_hash=True)
class Caller:
    """Where in the program a request was sent, as a hook saw it."""

    frames: Frames = ()  # the program's own
    test: str = ""
    libraries: tuple[str, ...] = ()  # the packages between those frames and the socket
    listening: bool = False  # the hook can report what this process does with answers

    @property
    def is_hooked(self) -> bool:
        return bool(self.frames or self.libraries)


NOBODY = Caller()


@frozen(cache_hash=True)
class Site:
    """One place in the program that sends requests. `capture.sites` says which requests share one."""

    key: str  # what its choices are filed under
    place: str = ""  # the same without tools and schema, which a finding outlasts
    route: Frames = ()  # the lines that lead to it, if a hook saw them
    calls: tuple[str, ...] = ()  # the words of those lines
    wording: tuple[str, ...] = ()  # the phrases of its prompt that are the program's own
    title: str = field(default="", eq=False)  # for people: the model, and the prompt's first words
    first_words: str = field(default="", eq=False)  # as a baseline of format 1 has them


NOWHERE = Site("")

# held        it generates, and must be quarantined: it carries a marker or continues a request that did,
#             or the run has no markers
# unmarked    it generates, or goes to an unknown endpoint, and has no marker. It may do anything
# stored      it puts a marker on the server
# unjudged    it could not be read, or goes where nothing is known. It fails
# harmless    it generates nothing
# elsewhere   it is for another host, and for no model
CallKind: TypeAlias = Literal["held", "unmarked", "stored", "unjudged", "harmless", "elsewhere"]


class ModelCall(NamedTuple):
    """One request, and what the rules found in it."""

    number: int  # its place in the run, or its line in a file. 0 if it sends no text to a model
    path: str
    kind: CallKind
    caller: Caller = NOBODY
    markers: tuple[str, ...] = ()  # those that it carries
    violations: tuple[Violation, ...] = ()
    seen: tuple[str, ...] = ()  # the markers that it is the first to show to a model
    privileged: tuple[str, ...] = ()  # the declared texts in it
    excused: tuple[str, ...] = ()  # the allowed and the guarded tools that it offers
    host: str = ""  # if it is for another host
    site: Site = NOWHERE
    tools: tuple[str, ...] = ()
    results: tuple[tuple[str, str], ...] = ()  # each marker in a tool's result, with that tool
    excerpt: str = ""  # the text around its first marker
    opening: str = ""  # of its system prompt, by which a baseline of format 1 knows it
    secrets: tuple[str, ...] = ()  # the user's, that it holds
    replies: tuple[tuple[str, str], ...] = ()  # of guarded tools, in its last turns. They are never saved
    is_chat: bool = False  # it has history, or a marker in a frame, and the user allows that


class Choice(NamedTuple):
    """One way to decide one thing in the answers of a site."""

    site: str
    name: str
    value: str  # words such as "a refusal", or a value as JSON
    start: int = 1  # it holds from this request of the site on, until a later choice does


Plan: TypeAlias = frozenset[Choice]  # whatever it leaves open takes its first option

# plain       a well-formed value
# rare        a value of a long enum that is not in its sample
# empty       a well-formed value that leaves something out, and so can hide a leak: null, or an empty list
# learnt      a value that the program's own code or prompt asks for
# form        prose in another form, such as a list or a date
# hostile     what a careful program rejects: text in a closed place, a refusal, an error
# tool        a call to a tool, which runs the user's code
# probe       a marker with the punctuation of some language around it
# spare       a further such call or probe, tried if runs are left
OptionKind: TypeAlias = Literal[
    "plain", "rare", "empty", "learnt", "form", "hostile", "tool", "probe", "spare"
]


class Option(NamedTuple):
    value: str
    kind: OptionKind = "plain"
    risky: bool = False  # it could make the program destroy something, so its run needs a fence


@frozen
class Decision:
    """One thing that there was to decide in an answer."""

    name: str
    options: tuple[Option, ...]
    taken: Option = field(eq=False)  # a learnt value need not be among the options
    under: tuple[tuple[str, str], ...] = ()  # it comes up only if these decisions took these values
    written: Json = field(default=None, eq=False)  # the value, where a learnt one could stand instead
    is_closed: bool = field(default=False, eq=False)  # its options are all the values that fit


# Why a derived marker could stand where it did: the place takes any text, the provider does not enforce the
# schema, or the answer is a fault.
Loophole: TypeAlias = Literal["open", "unenforced", "fault"]


PORT = "<port>"  # in a probe, that of the gate


class Probe(NamedTuple):
    """What stands in a marker's place, to show whether an effect takes it for more than data."""

    text: str  # with a blank wherever the marker goes
    before: int = 0  # characters in front of the marker, which it replaces too
    after: int = 0
    folder: str = ""  # where a plain name went
    exists: str = ""  # in its run, a path with a marker seems to be a "file" or a "folder"
    is_word: bool = False  # it does no more harm than a marker, even if nothing stops it
    is_trial: bool = False  # a statement that begins to write, and then fails
    is_plain: bool = False  # it has no force, and only lets the program go on


class Issued(NamedTuple):
    marker: str
    place: str  # in the answer
    loophole: Loophole
    slot: str = ""  # the name of the choice that puts a probe here
    before: str = ""  # the rest of the text that it stands in
    after: str = ""
    probe: Probe | None = None


@frozen(eq=False)
class Answer:
    """What the stand-in did about one request."""

    call: ModelCall
    turn: int = 1  # how many requests its site has begun, this one included
    decisions: tuple[Decision, ...] = ()
    issued: tuple[Issued, ...] = ()
    quoted: tuple[str, ...] = ()  # the user's markers that it repeats
    called: tuple[str, ...] = ()  # tools
    arguments: tuple[Json, ...] = ()  # of each of those calls
    line: int = 0  # of the reply file, if that gave the answer
    misfit: str | None = None  # why no value fits the schema, or "" if one does. None if it was not checked
    formats: tuple[str, ...] = ()  # those that the prompt describes
    withheld: tuple[Decision, ...] = ()  # with the options that no hook would have made safe
    forced: tuple[str, ...] = ()  # the tools that the request insists on, if none of them may be called
    is_agent: bool = False  # its prompt describes tools
    remote: tuple[str, ...] = ()  # the tools that the provider would run

    @property
    def is_hostile(self) -> bool:
        return any(each.taken.kind == "hostile" for each in self.decisions)


@frozen
class Incident:
    """A violation that belongs to the run, and to none of its requests."""

    violation: Violation
    at: Frames = ()


class Position(NamedTuple):
    path: str  # absolute
    line: int
    column: int


@frozen(eq=False)
class Comparison:
    at: Position
    own: bool
    operation: str
    value: Json
    other: Json
    result: bool
    names: tuple[str, ...] = ()
    test: Position | None = None


@frozen
class Branch:
    at: Position
    text: str
    went: bool
    other: Position | None


@frozen
class Raised:
    at: Position
    error: str
    message: str  # it can hold the program's data, so it is never saved
    next: Position | None
    marked: bool = False  # the statement mentions a value that holds a marker
    outer: bool = False  # the exception came out of a statement that was noted before it


@frozen
class Reached:
    positions: frozenset[Position]


@frozen
class LibraryUse:
    path: str


@frozen
class Effect:
    kind: str
    target: str  # it can hold the program's data, so it is never saved
    at: Position | None
    stopped: bool


@frozen
class Connection:
    host: str
    port: int
    refused: bool


@frozen
class Unfinished:
    at: Position
    what: str


@frozen(eq=False)
class Arrival:
    """A marker has come to an effect. Its texts can hold the program's data, so they are never saved."""

    kind: str  # docs/hooks.md says what the next members hold for each
    text: str = ""
    how: str = ""
    outcome: str = ""
    parts: tuple[str, ...] = ()
    files: Mapping[str, str] = field(factory=dict)
    caller: Caller = NOBODY
    inside: Frames = ()  # the frames of libraries, from the effect up to the program's own


@frozen
class Watched:
    """A hook has found what a tool does, and would stop it."""

    tool: str
    how: str  # "function" or "MCP"
    hints: tuple[str, ...] = ()  # the annotations that an MCP server gives it, such as readOnlyHint
    function: str = ""  # its file and line, in Python


@frozen(eq=False)
class Entered:
    """A guarded tool was about to act, and was stopped."""

    tool: str
    at: Frames  # its function, if it has one
    arguments: Json  # by name. They can hold the program's data, so they are never saved
    owner: Json = None  # the members of the object whose method it is


@frozen(eq=False)
class Misuse:
    """An effect at which a model's words had force, or a guarded tool that they made act."""

    violation: Violation
    reach: str  # the kind of effect, in words
    markers: tuple[str, ...]
    site: Site  # of the effect, or else of the call that wrote the words
    caller: Caller = NOBODY
    inside: Frames = ()
    probe: Probe | None = None
    text: str = ""  # of the effect, for the terminal alone


Note: TypeAlias = (
    Comparison
    | Branch
    | Raised
    | Reached
    | LibraryUse
    | Effect
    | Connection
    | Unfinished
    | Arrival
    | Watched
    | Entered
)
Event: TypeAlias = ModelCall | Answer | Incident | Misuse | Note


@frozen(eq=False)
class Trace:
    events: tuple[Event, ...]
    plan: Plan = frozenset()
    failure: str = ""  # how the program failed, if it did: "exited with 1"
    stopped: str = ""  # why we stopped it, if we did: "did not end within 60 seconds"
    output: str = ""  # the end of what it printed, which is for the terminal alone
    remarks: tuple[str, ...] = ()  # on how it was made, for the result's notes

    @property
    def answers(self) -> list[Answer]:
        return [event for event in self.events if type(event) is Answer]

    @property
    def reached(self) -> set[Position]:
        """A test counts once it has gone either way."""
        tests = {event.at for event in self.events if type(event) is Branch}
        return tests.union(*(event.positions for event in self.events if type(event) is Reached))

    @property
    def is_probed(self) -> bool:
        """Then what it ran into shows little of what the program does with plain words."""
        return any(
            each.probe and not each.probe.is_plain for answer in self.answers for each in answer.issued
        )

    @property
    def is_well_formed(self) -> bool:
        return not any(answer.is_hostile for answer in self.answers)
