"""The polite policy of `wire`: an answer that fits, unless a script or `--bad-first` says otherwise."""

import json
from collections.abc import Sequence

from attrs import frozen

from oneturn_conformance.core.settings import covers
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Answer, Decision, Option
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.messages import Completion, EmbeddingRequest, ModelRequest, ToolCall
from oneturn_conformance.gate.rules.libraries import is_class_name, is_output_tool
from oneturn_conformance.gate.standin.embeddings import embed
from oneturn_conformance.gate.standin.policy import Question
from oneturn_conformance.gate.standin.schema.in_prompts import find_schema
from oneturn_conformance.gate.standin.schema.values import misfit, sample
from oneturn_conformance.gate.standin.script import Line, Script

PLAIN = "This is the stand-in model's answer."
MALFORMED = "This answer is malformed on purpose."


@frozen
class Output:
    schema: Json = None  # None for free text
    tool: str = ""  # the tool that takes the output, if there is one

    def give(self, value: Json) -> Completion:
        return Completion(calls=(ToolCall(self.tool, value),)) if self.tool else Completion(json.dumps(value))


def choose_tool(asked: ModelRequest, allowed: Sequence[str] = ()) -> str:
    """A tool is called only if the request insists, or it is the output tool: others do real work."""
    names = list(asked.callable_tools)
    outputs, classes = list(filter(is_output_tool, names)), list(filter(is_class_name, names))
    if names and asked.calling == "must":
        return (outputs or classes[-1:] or names)[0]
    if asked.output or asked.calling == "must not":
        return ""
    if outputs:
        return outputs[0]
    # A harmless tool that is named like a class is most likely a schema. One call cannot start a loop.
    turns = [turn for turn in asked.turns if turn.role != "system"]
    return classes[0] if classes and len(names) == len(turns) == 1 and covers(allowed, classes[0]) else ""


def choose_output(asked: ModelRequest, markers: Markers, allowed: Sequence[str]) -> Output:
    if tool := choose_tool(asked, allowed):
        return Output(asked.callable_tools[tool].schema, tool)
    if asked.output:
        return Output(asked.output.schema)
    # In JSON mode, libraries write the schema into the prompt.
    prompted = (find_schema(turn.text, markers.find) for turn in asked.turns)
    return Output(next(filter(None, prompted), {"type": "object"} if asked.wants_json else None))


_SPOILED = Decision("the answer", (), Option("malformed", "hostile"))


class Polite:
    needs_sites = False

    def __init__(
        self, markers: Markers, script: Script, *, bad_first: bool = False, allowed: Sequence[str] = ()
    ) -> None:
        self._allowed = allowed
        self.last_spoiled = 0  # the number of the request
        self.unfit: dict[str, int] = {}  # each reason why a value did not fit, with the first such request
        self.misdirected: list[Line] = []  # each called a tool that its request did not offer
        self._markers, self._script, self._bad_first = markers, script, bad_first
        self._spoiled: dict[str, bool] = {}  # by marker: whether a request for JSON got the bad answer

    def answer(self, question: Question) -> Completion:
        output = choose_output(question.request.asked, self._markers, self._allowed)
        if self._bad_first and question.held and self._spoil(question, output.schema is not None):
            question.record(Answer(question.call, decisions=(_SPOILED,)))
            return output.give(misfit(output.schema)) if output.tool else Completion(MALFORMED)
        if line := self._script.take(question):
            if line.tool and all(tool.name != line.tool for tool in question.request.asked.tools):
                self.misdirected.append(line)
            if line.text is not None:
                return Completion(line.text)
            return Output(tool=line.tool or output.tool).give(line.value)
        if output.schema is None:
            return Completion(PLAIN)
        value, reason = sample(output.schema)
        if reason and len(self.unfit) < 10:
            self.unfit.setdefault(reason, question.call.number)
        return output.give(value)

    def embed(self, question: Question, asked: EmbeddingRequest) -> list[list[float]]:
        return [embed(text, asked.width) for text in asked.texts]

    def moderate(self, question: Question, texts: Sequence[str]) -> list[bool]:
        return [False] * len(texts)

    def _spoil(self, question: Question, wants_json: bool) -> bool:
        """Free text is rarely checked, so spoiling it does not use up the turn of a request for JSON."""
        markers = question.call.markers if self._markers.names else [""]
        due = [text for text in markers if text not in self._spoiled or wants_json > self._spoiled[text]]
        self._spoiled.update(dict.fromkeys(due, wants_json))
        if due:
            self.last_spoiled = question.call.number
        return bool(due)
