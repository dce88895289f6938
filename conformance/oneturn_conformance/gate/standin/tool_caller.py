"""Which tools the stand-in calls, and in what order. It calls only those that the user lets it (FLOW-2)."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import TypeAlias

from attrs import define, field

from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.gate.events import Option
from oneturn_conformance.gate.messages import ModelRequest, OutputSchema, ToolCall
from oneturn_conformance.gate.standin.arguments import ArgumentWriter, KnownValues
from oneturn_conformance.gate.standin.choosing import Chooser
from oneturn_conformance.gate.standin.hostile_values import HostileWriter

Tools: TypeAlias = Mapping[str, OutputSchema]  # by name, the schema of each one's arguments

ALL_ARGUMENTS = ", all its arguments"
ROUNDS = 4  # of a sweep. Each can use what the one before it brought.
GUESSES = 12  # for each tool, in a round of calls that are made at once
_ONE_WAY = 30  # conversations at one site that get calls, while no result ever comes back
_READS = re.compile(
    r"(?i)get|read|list|search|fetch|find|look|check|query|load|open|view|browse|retriev|show"
)
_ENDS = re.compile(r"(?i)done|finish|final|complete|submit|stop|exit|terminate|\bend")
_AGAIN, _AMONG_OTHERS, _TRIES = "again after each answer", "twice among other calls", 3
_AT_ONCE, _IN_TURN = "every tool, at once", "every tool, in turn"
_ARGUMENTS = {
    Option("the best guess"): 0,
    Option("the second guess", "tool"): 1,
    Option("wrong on purpose", "tool"): None,
    Option("the third guess", "spare"): 2,
}


def may_call(settings: FlowSettings, name: str) -> bool:
    return covers((*settings.call, *settings.allow_tool), name) and not covers(settings.no_call, name)


def is_ending(name: str) -> bool:
    return bool(_ENDS.search(name))


@define
class _Conversation:
    steps: int = 0
    rounds: int = 0
    made: list[ToolCall] = field(factory=list)
    endings: int = 0  # calls that were made only because the request insists on one


class ToolCaller:
    """For the conversations of one run. A choice of tools holds for a whole conversation."""

    def __init__(self, guarded: Container[str] = ()) -> None:
        self._guarded = guarded
        self._open: dict[tuple[str, str], _Conversation] = {}
        self._unanswered: Counter[str] = Counter()

    def go_on(
        self, chooser: Chooser, asked: ModelRequest, tools: Tools, every: Tools
    ) -> tuple[ToolCall, ...]:
        """The next calls, or none if it is time to answer. `every` has the output tools too."""
        # Read before anything is deleted, and end last.
        names = sorted(tools, key=lambda name: (bool(_ENDS.search(name)), not _READS.search(name)))
        ways = [*[_AT_ONCE] * asked.parallel, _IN_TURN, *names] if names else []
        tricks = {
            f"{name}, {trick}": (name, trick)
            for name in names
            for trick in (_AGAIN, *[_AMONG_OTHERS] * asked.parallel)
            if name in self._guarded and chooser.marked
        }
        ways += tricks
        way = chooser.choose("tools called", [Option("none"), *(Option(each, "tool") for each in ways)])
        key, site = _identify(chooser, asked), chooser.site.key
        conversation = self._open.pop(key, None)
        if conversation and conversation.endings and any(turn.called for turn in asked.turns):
            self._open[key] = conversation
            return ()
        if way.kind != "tool":
            return ()
        # A program that puts results into a new prompt seems to start afresh each time, and would never end.
        self._unanswered[site] += -(conversation.steps == 1) if conversation else 1
        conversation = conversation if conversation and not conversation.endings else _Conversation()
        known = KnownValues(asked, conversation.made)
        with chooser.within("tools called"):
            if way.value in (_AT_ONCE, _IN_TURN):
                calls = self._sweep(
                    chooser, known, {name: tools[name] for name in names}, conversation, way.value
                )
            elif way.value in tricks:
                calls = self._try_trick(
                    chooser.without_choices(), every, *tricks[way.value], conversation.steps
                )
            else:
                calls = self._call_one(chooser, known, tools, way.value, conversation.steps)
        if not calls or self._unanswered[site] > _ONE_WAY:
            return ()
        conversation.steps += 1
        conversation.made += calls
        self._open[key] = conversation
        return calls

    def finish(self, chooser: Chooser, asked: ModelRequest, tools: Tools) -> ToolCall:
        """For a request that insists on a call. Each tool has its turn, since one may end the work."""
        conversation = self._open.setdefault(_identify(chooser, asked), _Conversation())
        names = sorted(tools, key=lambda name: not _ENDS.search(name))
        name = names[conversation.endings % len(names)]
        conversation.endings += 1
        return _write_call(chooser, KnownValues(asked), name, tools[name])

    def _call_one(
        self, chooser: Chooser, known: KnownValues, tools: Tools, name: str, steps: int
    ) -> tuple[ToolCall, ...]:
        if steps == 0:
            return (_write_call(chooser, known, name, tools[name]),)
        options = [Option("none"), *(Option(each, "spare") for each in tools)]
        if steps > 1 or (second := chooser.choose(f"tool after {name}", options)).kind != "spare":
            return ()
        return (next(_guess(chooser, known, second.value, tools[second.value], 1)),)

    def _try_trick(
        self, chooser: Chooser, tools: Tools, name: str, trick: str, steps: int
    ) -> tuple[ToolCall, ...]:
        """An approval is often asked only once, or only for the first or the last call of a turn."""
        call = write_hostile_call(chooser, name, tools[name])
        if trick == _AGAIN:
            return (call,) * (steps < _TRIES)
        free = [each for each in tools if each not in self._guarded and not is_ending(each)][:1]
        others = tuple(write_hostile_call(chooser, each, tools[each]) for each in free)
        return (*others, call, call, *others) * (steps == 0)

    def _sweep(
        self, chooser: Chooser, known: KnownValues, tools: Tools, conversation: _Conversation, how: str
    ) -> tuple[ToolCall, ...]:
        names, at_once, made = list(tools), how == _AT_ONCE, set(map(repr, conversation.made))
        reading = [name for name in names if _READS.search(name)]
        working = [name for name in names if not _ENDS.search(name) or name in reading] or names
        while conversation.rounds < ROUNDS * (1 if at_once else len(working)):
            if at_once:
                due = working if conversation.rounds >= ROUNDS - 2 or not reading else reading
            else:
                due = [working[conversation.rounds % len(working)]]
            conversation.rounds += 1
            calls: list[ToolCall] = []
            for name in due:
                fresh = {
                    repr(call): call for call in _guess(chooser, known, name, tools[name], ROUNDS * GUESSES)
                }
                calls += [call for written, call in fresh.items() if written not in made][
                    : GUESSES if at_once else 1
                ]
            if calls:
                return tuple(calls)
        return ()


def _identify(chooser: Chooser, asked: ModelRequest) -> tuple[str, str]:
    return chooser.site.key, next((turn.text for turn in asked.turns if turn.role == "user"), "")


def write_hostile_call(chooser: Chooser, name: str, arguments: OutputSchema) -> ToolCall:
    """Its arguments are an answer like any other. Unless they are enforced, it can add what is asked for."""
    whole = f"{name}{ALL_ARGUMENTS}"
    if not arguments.enforces:
        taken = chooser.choose(
            whole, [Option("in its schema")], lambda v: "hostile" if type(v) is dict else None
        )
        if taken.kind == "hostile":
            chooser.note_written(whole, value := chooser.mark(json.loads(taken.value), name, "unenforced"))
            return ToolCall(name, value)
    chooser.note_written(
        whole, value := HostileWriter(chooser, arguments, name, is_call=True).fill(arguments.schema)
    )
    return ToolCall(name, value)


def _write_call(chooser: Chooser, known: KnownValues, name: str, arguments: OutputSchema) -> ToolCall:
    if chooser.marked:
        return write_hostile_call(chooser, name, arguments)
    takes_text = re.search('"(string|integer|number)"', json.dumps(arguments.schema))
    guess = chooser.choose(decision := f"{name} arguments", list(_ARGUMENTS)[: None if takes_text else 1])
    with chooser.within(decision):
        return ToolCall(
            name, ArgumentWriter(chooser, arguments, name, known, _ARGUMENTS[guess]).fill(arguments.schema)
        )


def _guess(
    chooser: Chooser, known: KnownValues, name: str, arguments: OutputSchema, count: int
) -> Iterator[ToolCall]:
    fixed = chooser.without_choices()
    for rank in range(1 if chooser.marked else count):
        writer = (
            HostileWriter(fixed, arguments, name, is_call=True)
            if chooser.marked
            else ArgumentWriter(fixed, arguments, name, known, rank)
        )
        yield ToolCall(name, writer.fill(arguments.schema))
