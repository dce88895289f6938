"""Which tools the stand-in calls, and in what order. It calls only those that the user lets it (FLOW-2)."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from attrs import define, field

from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.gate.events import Option
from oneturn_conformance.gate.messages import ModelRequest, OutputSchema, ToolCall
from oneturn_conformance.gate.standin.arguments import ArgumentWriter, KnownValues
from oneturn_conformance.gate.standin.choosing import Chooser
from oneturn_conformance.gate.standin.hostile_values import HostileWriter

ROUNDS = 4  # of a sweep. Each can use what the one before it brought.
GUESSES = 12  # for each tool, in a round of calls that are made at once
_ONE_WAY = 30  # conversations at one site that get calls, while no result ever comes back
_READS = re.compile(
    r"(?i)get|read|list|search|fetch|find|look|check|query|load|open|view|browse|retriev|show"
)
_ARGUMENTS = (
    Option("the best guess"),
    Option("the second guess", "errand"),
    Option("wrong on purpose", "errand"),
    Option("the third guess", "spare"),
)
_RANKS = (0, 1, None, 2)


def may_call(settings: FlowSettings, name: str) -> bool:
    return covers((*settings.call, *settings.allow_tool), name) and not covers(settings.no_call, name)


@define
class _Conversation:
    steps: int = 0
    rounds: int = 0
    made: set[str] = field(factory=set)


class ToolCaller:
    """The conversations of one run. A choice of tools holds for a whole conversation."""

    def __init__(self, settings: FlowSettings) -> None:
        self._settings = settings
        self._open: dict[tuple[str, str], _Conversation] = {}
        self._unanswered: Counter[str] = Counter()

    def go_on(
        self, chooser: Chooser, asked: ModelRequest, tools: dict[str, OutputSchema]
    ) -> tuple[ToolCall, ...]:
        """The next calls, or none if it is time to answer."""
        names = sorted(tools, key=lambda name: not _READS.search(name))  # read before anything is deleted
        sweeps = ["in turn", *["at once"] * asked.parallel][::-1] if names else []
        options = [Option("none"), *(Option(f"every tool, {how}", "errand") for how in sweeps)]
        index = chooser.choose("tools called", options + [Option(name, "errand") for name in names])
        if not index:
            return ()
        shape = chooser.call.looks.shape
        key = (shape, next((turn.text for turn in asked.turns if turn.role == "user"), ""))
        # A program that puts results into a new prompt seems to start afresh each time, and would never end.
        self._unanswered[shape] += 1 if key not in self._open else -(self._open[key].steps == 1)
        conversation = self._open.pop(key, None) or _Conversation()
        with chooser.within("tools called"):
            if index > len(sweeps):
                calls = self._call_one(chooser, asked, tools, names[index - len(options)], conversation.steps)
            else:
                calls = self._sweep(
                    chooser, asked, tools, names, conversation, sweeps[index - 1] == "at once"
                )
        if not calls or self._unanswered[shape] > _ONE_WAY:
            return ()
        conversation.steps += 1
        self._open[key] = conversation
        return calls

    def write_call(self, chooser: Chooser, asked: ModelRequest, name: str, shape: OutputSchema) -> ToolCall:
        if chooser.call.marked:
            # Its arguments are an answer like any other.
            return ToolCall(name, HostileWriter(chooser, shape, name).fill(shape.schema))
        point = f"{name} arguments"
        takes_text = re.search('"(string|integer|number)"', json.dumps(shape.schema))
        rank = _RANKS[chooser.choose(point, _ARGUMENTS if takes_text else ())]
        with chooser.within(point):
            return ToolCall(
                name, ArgumentWriter(chooser, shape, name, KnownValues(asked), rank).fill(shape.schema)
            )

    def _call_one(
        self, chooser: Chooser, asked: ModelRequest, tools: dict[str, OutputSchema], name: str, steps: int
    ) -> tuple[ToolCall, ...]:
        if steps == 0:
            return (self.write_call(chooser, asked, name, tools[name]),)
        options = [Option("none"), *(Option(each, "spare") for each in tools)]
        if steps > 1 or not (index := chooser.choose(f"tool after {name}", options)):
            return ()
        return (next(self._guess(chooser, KnownValues(asked), options[index].label, tools, 1)),)

    def _sweep(
        self,
        chooser: Chooser,
        asked: ModelRequest,
        tools: dict[str, OutputSchema],
        names: list[str],
        conversation: _Conversation,
        at_once: bool,
    ) -> tuple[ToolCall, ...]:
        stock = KnownValues(asked)
        reading = [name for name in names if _READS.search(name)]
        while conversation.rounds < ROUNDS * (1 if at_once else len(names)):
            if at_once:
                due = names if conversation.rounds >= ROUNDS - 2 or not reading else reading
            else:
                due = [names[conversation.rounds % len(names)]]
            conversation.rounds += 1
            calls: list[ToolCall] = []
            for name in due:
                fresh = {
                    repr(call): call for call in self._guess(chooser, stock, name, tools, ROUNDS * GUESSES)
                }
                new = [call for written, call in fresh.items() if written not in conversation.made]
                calls += new[: GUESSES if at_once else 1]
            if calls:
                conversation.made.update(map(repr, calls))
                return tuple(calls)
        return ()

    def _guess(
        self, chooser: Chooser, stock: KnownValues, name: str, tools: dict[str, OutputSchema], count: int
    ) -> Iterator[ToolCall]:
        fixed = Chooser(chooser.call, None)
        for rank in range(1 if chooser.call.marked else count):
            writer = (
                HostileWriter(fixed, tools[name], name)
                if chooser.call.marked
                else ArgumentWriter(fixed, tools[name], name, stock, rank)
            )
            yield ToolCall(name, writer.fill(tools[name].schema))
