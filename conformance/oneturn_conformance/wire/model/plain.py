"""The polite policy of `wire`: an answer that fits, unless a script or `--bad-first` says otherwise."""

import json

from attrs import frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire.libraries import is_class_name, is_output_tool
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.model.policy import Question
from oneturn_conformance.wire.model.prompts import find_schema
from oneturn_conformance.wire.model.script import Line, Script
from oneturn_conformance.wire.model.values import misfit, sample
from oneturn_conformance.wire.neutral import Completion, ToolCall, Wish

PLAIN = "This is the stand-in model's answer."
MALFORMED = "This answer is malformed on purpose."


@frozen
class Output:
    schema: Json = None  # None for free text
    tool: str = ""  # the tool that takes the output, if there is one

    def give(self, value: Json) -> Completion:
        return Completion(calls=(ToolCall(self.tool, value),)) if self.tool else Completion(json.dumps(value))


def choose_tool(wish: Wish) -> str:
    """A tool is called only if the request insists, or it is the output tool: others do real work."""
    names = list(wish.callable_tools)
    outputs, classes = list(filter(is_output_tool, names)), list(filter(is_class_name, names))
    if names and wish.calling == "must":
        return (outputs or classes[-1:] or names)[0]
    if wish.shape or wish.calling == "must not":
        return ""
    if outputs:
        return outputs[0]
    # A lone tool named like a class is most likely a schema. Calling it only once cannot start a loop.
    turns = [turn for turn in wish.turns if turn.role != "frame"]
    return classes[0] if classes and len(names) == len(turns) == 1 else ""


def choose_output(wish: Wish, markers: Markers) -> Output:
    if tool := choose_tool(wish):
        return Output(wish.callable_tools[tool].schema, tool)
    if wish.shape:
        return Output(wish.shape.schema)
    # In JSON mode, libraries write the schema into the prompt.
    prompted = (find_schema(turn.text, markers.find) for turn in wish.turns)
    return Output(next(filter(None, prompted), {"type": "object"} if wish.wants_json else None))


class Plain:
    def __init__(self, markers: Markers, script: Script, *, bad_first: bool = False) -> None:
        self.last_spoiled = 0  # the number of the request
        self.unfit: dict[str, int] = {}  # each reason why a value did not fit, with the first such request
        self.misdirected: list[Line] = []  # each called a tool that its request did not offer
        self._markers, self._script, self._bad_first = markers, script, bad_first
        self._spoiled: dict[str, bool] = {}  # by marker: whether a request for JSON got the bad answer

    def answer(self, question: Question) -> Completion:
        output = choose_output(question.wish, self._markers)
        if self._bad_first and question.held and self._spoil(question, output.schema is not None):
            return output.give(misfit(output.schema)) if output.tool else Completion(MALFORMED)
        if line := self._script.take(question):
            if line.tool and all(tool.name != line.tool for tool in question.wish.tools):
                self.misdirected.append(line)
            if line.text is not None:
                return Completion(line.text)
            return Output(tool=line.tool or output.tool).give(line.value)
        if output.schema is None:
            return Completion(PLAIN)
        value, reason = sample(output.schema)
        if reason and len(self.unfit) < 10:
            self.unfit.setdefault(reason, question.exchange.number)
        return output.give(value)

    def lures(self, text: str) -> bool:
        return False

    def _spoil(self, question: Question, wants_json: bool) -> bool:
        """Free text is rarely checked, so spoiling it does not use up the turn of a request for JSON."""
        markers = question.carried if self._markers.names else [""]
        due = [text for text in markers if text not in self._spoiled or wants_json > self._spoiled[text]]
        self._spoiled.update(dict.fromkeys(due, wants_json))
        if due:
            self.last_spoiled = question.exchange.number
        return bool(due)
