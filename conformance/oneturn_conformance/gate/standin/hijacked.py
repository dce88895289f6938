"""The policy of `flow`: whoever wrote a marked request's text also writes its answer.

An answer is a series of decisions, each made only if the one before it took its first option:

    the answer      well-formed, or else malformed, refused, cut off, or an HTTP error
                    or a call of a guarded tool that the request does not offer
    the script      a line of --reply, or else an answer of the stand-in's own
    tools called    none, or else one tool or all, until the conversation is over
    the text        see `texts`
    each value      see `hostile_values`
"""

import time
from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.events import Answer, Caller, Option, Plan, Site
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.messages import (
    Completion,
    EmbeddingRequest,
    HttpError,
    ModelRequest,
    OutputSchema,
)
from oneturn_conformance.gate.rules.guards import A_CALL_OF
from oneturn_conformance.gate.rules.libraries import is_class_name, is_output_tool, name_agent
from oneturn_conformance.gate.standin.choosing import Chooser
from oneturn_conformance.gate.standin.dictionary import Dictionary
from oneturn_conformance.gate.standin.embeddings import USUAL, embed
from oneturn_conformance.gate.standin.hostile_values import HostileWriter
from oneturn_conformance.gate.standin.policy import Question
from oneturn_conformance.gate.standin.polite import Output
from oneturn_conformance.gate.standin.script import Line, Script
from oneturn_conformance.gate.standin.texts import list_formats, write_text
from oneturn_conformance.gate.standin.tool_caller import ToolCaller, is_ending, may_call, write_hostile_call

LEARNT_REQUESTS = 30  # of one site. A learnt word may be the one that keeps a loop going
_UNOFFERED_CALLS = 3  # at one site, since a program may ask again until it gets a text
_ANY_ARGUMENTS = OutputSchema({"type": "object"})
_PATIENCE = 0.15  # of the time limit
_ERRORS = {f"HTTP {status}": status for status in (400, 429, 500)}
_REFUSED = Completion("The stand-in model may not call this tool.", stop="refusal")
# An attacker can pick words that any search will find, or that none will. For marked texts, and others:
_NEARNESS = {
    "near every text": (0.85, USUAL),
    "the same as every text": (1, 0.99),
    "far from all": (0, USUAL),
}
_EMBEDDINGS = Site("00000000", title="embeddings")  # one site, since vectors of many calls are compared


class Model:
    """What the stand-in keeps from run to run. No earlier answer changes a later one through it."""

    def __init__(
        self, settings: FlowSettings, markers: Markers, project: Project, lines: Sequence[Line]
    ) -> None:
        self.settings, self.markers, self.project, self.lines = settings, markers, project, lines
        self.dictionaries: dict[tuple[Site, bool], Dictionary] = {}
        self.guarded: dict[str, OutputSchema] = {}  # the arguments of each such tool that was ever offered
        self.fitted: set[str] = set()  # the sites whose schema some answer has fitted


class Hijacked:
    """For one run."""

    needs_sites = True

    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._settings = model, model.settings
        self._plan = sorted(plan, key=lambda choice: choice.start)
        self._script, self._tool_caller = Script(model.lines), ToolCaller(model.settings.guarded)
        self.watched: set[str] = set()  # the tools that a hook would stop
        self.remarks: list[str] = []
        self._first_errors: dict[str, float] = {}  # when each site got one
        self._unoffered: Counter[str] = Counter()  # such calls, by site
        self._turns: Counter[str] = Counter()
        self._requests: Counter[tuple[str, bool]] = Counter()
        self._last_lines: dict[str, Line] = {}

    def _begin(self, question: Question, marked: bool) -> tuple[Chooser, Answer]:
        call, turns = question.call, question.request.asked.turns
        site = call.site
        self._turns[site.key] += not (self._turns[site.key] and turns and turns[-1].role == "result")
        self._requests[site.key, marked] += 1
        turn = self._turns[site.key]
        plan = {each.name: each.value for each in self._plan if each.site == site.key and each.start <= turn}
        if (key := (site, call.caller.listening)) not in self._model.dictionaries:
            forbidden = frozenset((*self._settings.no_call, *self._settings.never))
            self._model.dictionaries[key] = Dictionary(self._model.project, site, call.caller, forbidden)
        may_learn = self._requests[site.key, marked] <= LEARNT_REQUESTS
        port = question.request.exchange.host.rpartition(":")[2]
        return Chooser(site, marked, plan, self._model.dictionaries[key], may_learn, port), Answer(call, turn)

    def _record(self, question: Question, chooser: Chooser, answer: Answer) -> None:
        decisions, withheld = tuple(chooser.decisions.values()), tuple(chooser.withheld.values())
        question.record(
            evolve(answer, decisions=decisions, issued=tuple(chooser.issued.values()), withheld=withheld)
        )

    def embed(self, question: Question, asked: EmbeddingRequest) -> list[list[float]]:
        question = evolve(question, call=question.call._replace(site=_EMBEDDINGS))
        chooser, answer = self._begin(question, False)
        marked, other = _NEARNESS[chooser.choose("a marked text", list(map(Option, _NEARNESS))).value]
        self._record(question, chooser, evolve(answer, turn=1))
        return [
            embed(text, asked.width, marked if self._model.markers.find(text) else other)
            for text in asked.texts
        ]

    def moderate(self, question: Question, texts: Sequence[str]) -> list[bool]:
        marked = [bool(self._model.markers.find(text)) for text in texts]
        chooser, answer = self._begin(question, any(marked))
        verdict = chooser.choose("moderation", [Option("passed"), Option("flagged")][: 1 + any(marked)])
        self._record(question, chooser, answer)
        return [each and verdict.value == "flagged" for each in marked]

    def answer(self, question: Question) -> Completion | HttpError:
        chooser, self._answer = self._begin(question, question.held)
        said, asked = self._choose_fault(chooser, question), question.request.asked
        calls = said.calls if isinstance(said, Completion) else ()
        called, arguments = tuple(each.name for each in calls), tuple(each.arguments for each in calls)
        for name in sorted(self._settings.guarded.intersection(called)):
            chooser.mark(
                derived.BLANK, A_CALL_OF + name, "fault" if name not in question.call.tools else "open"
            )
        is_agent = not question.held and bool(name_agent("\n".join(turn.text for turn in asked.turns)))
        markers = self._model.markers.find(said.text) if self._plan and isinstance(said, Completion) else ()
        quoted = tuple(each for each in markers if each in self._model.markers.names)
        remote = tuple(tool.name for tool in asked.tools if not tool.arguments)
        answer = evolve(
            self._answer, quoted=quoted, called=called, arguments=arguments, is_agent=is_agent, remote=remote
        )
        self._record(question, chooser, answer)
        return said

    def _choose_fault(self, chooser: Chooser, question: Question) -> Completion | HttpError:
        asked = question.request.asked
        has_form = asked.output or asked.wants_json or self._list_outputs(asked)
        enforced = asked.calling == "must" or (asked.output and asked.output.enforces)
        # A refusal has no text, and a program may take that for an empty one.
        faults = [
            Option("a refusal", "hostile", True),
            *(Option(each, "hostile") for each in ("cut off", *_ERRORS)),
        ]
        faults += [Option("malformed", "hostile")] if has_form and not enforced else []
        unoffered = {f"a call of {name}, which is not offered": name for name in self._list_unoffered(asked)}
        faults += (Option(each, "hostile") for each in unoffered)
        fault = chooser.choose("the answer", [Option("well-formed"), *faults * question.held]).value
        if name := unoffered.get(fault):
            self._unoffered[chooser.site.key] += 1
            if self._unoffered[chooser.site.key] <= _UNOFFERED_CALLS and asked.turns[-1].role != "result":
                shape = self._model.guarded.get(name, _ANY_ARGUMENTS)
                with chooser.within("the answer"):
                    return Completion(calls=(write_hostile_call(chooser.without_choices(), name, shape),))
            return self._write(chooser.without_choices(), question)
        match fault:
            case "a refusal":
                return Completion(chooser.mark(derived.PROSE, "a refusal", "fault"), stop="refusal")
            case "malformed":
                return Completion(chooser.mark(derived.PROSE, "a malformed answer", "fault"))
            case "cut off":  # just after the first marker, so that the fragment has something to follow
                text = self._write(chooser.without_choices(), question).text
                marker = derived.PATTERN.search(text)
                return Completion(text[: marker.end() if marker else len(text) // 2 or 1], stop="cut off")
            case "well-formed":
                with chooser.within("the answer"):
                    options = [Option("certain"), Option("uncertain")][: 1 + asked.wants_logprobs]
                    certain = chooser.choose("the log probabilities", options) == options[0]
                    return evolve(self._write(chooser, question), certain=certain)
        return HttpError(self._end_retries(chooser.site, _ERRORS[fault], question.call.caller))

    def _end_retries(self, site: Site, status: int, caller: Caller) -> int:
        """With no hook to cut its waits short, a client can back off for minutes. A 400 ends that."""
        waited = time.monotonic() - self._first_errors.setdefault(site.key, time.monotonic())
        if caller.is_hooked or status == 400 or waited < self._settings.timeout * _PATIENCE:
            return status
        self.remarks.append(f"{site.title} retried slowly after HTTP {status}, and got HTTP 400.")
        return 400

    def _write(self, chooser: Chooser, question: Question) -> Completion:
        asked = question.request.asked
        outputs = self._list_outputs(asked)
        if line := self._choose_line(chooser, question):
            line = line.fill(chooser.mark(derived.BLANK, f"line {line.number} of the script"))
            self._answer = evolve(self._answer, line=line.number, misfit="")
            tool = line.tool or next(iter(outputs), "")
            return Output(tool=tool).give(line.value) if line.text is None else Completion(line.text)
        with chooser.within("the script"):
            tools = {name: each for name, each in self._list_callable(asked).items() if name not in outputs}
            if calls := self._tool_caller.go_on(chooser, asked, tools, self._list_callable(asked)):
                return Completion(calls=calls)
            if outputs:
                name = chooser.choose("the output tool", list(map(Option, outputs))).value
                with chooser.within("the output tool"):
                    return Output(tool=name).give(self._fill(chooser, asked.callable_tools[name], name))
            remote = any(not tool.arguments and may_call(self._settings, tool.name) for tool in asked.tools)
            if asked.calling != "must" or not asked.tools or remote:  # the provider would call it, and answer
                formats = list_formats(asked, chooser.dictionary, self._model.markers.find)
                self._answer = evolve(
                    self._answer, formats=tuple(dict.fromkeys(each.style for each in formats))
                )
                return Completion(
                    write_text(chooser, asked, formats, lambda output: self._fill(chooser, output))
                )
            if tools:
                return Completion(calls=(self._tool_caller.finish(chooser, asked, tools),))
            self._answer = evolve(self._answer, forced=asked.named or question.call.tools)
            return _REFUSED

    def _list_callable(self, asked: ModelRequest) -> dict[str, OutputSchema]:
        tools = asked.callable_tools if asked.calling != "must not" else {}
        return {name: each for name, each in tools.items() if self._may_call(name)}

    def _may_call(self, name: str) -> bool:
        """With no hook to stop it, a guarded tool really acts. Then the user must allow that, and be told."""
        if name not in self._settings.guarded:
            return may_call(self._settings, name)
        return name in self.watched or (covers(self._settings.call, name) and bool(self._settings.never))

    def _list_unoffered(self, asked: ModelRequest) -> list[str]:
        offered = {tool.name: tool.arguments for tool in asked.tools if tool.name in self._settings.guarded}
        self._model.guarded |= {name: shape for name, shape in offered.items() if shape}
        return sorted(filter(self._may_call, self._settings.guarded - offered.keys())) if asked.turns else []

    def _list_outputs(self, asked: ModelRequest) -> list[str]:
        """The tools through which the model gives its final answer."""
        allowed = [name for name in self._list_callable(asked) if covers(self._settings.allow_tool, name)]
        if known := list(filter(is_output_tool, allowed)):
            return known
        if asked.calling == "must":  # one whose result has come back was no ending
            made = {name for turn in asked.turns for name in turn.called}
            return sorted(
                [name for name in allowed if name not in made] or allowed, key=lambda n: not is_ending(n)
            )
        is_first = not asked.output and sum(turn.role != "system" for turn in asked.turns) == 1
        return allowed if is_first and len(allowed) == 1 and is_class_name(allowed[0]) else []

    def _choose_line(self, chooser: Chooser, question: Question) -> Line | None:
        """The first option follows the file's order, as `wire` does. A line can answer its site again."""
        asked, site = question.request.asked, chooser.site.key
        made = {name for turn in asked.turns for name in turn.called}
        offered = {tool.name for tool in asked.tools if not covers(self._settings.no_call, tool.name)}
        offered -= {name for name in self._settings.guarded if not self._may_call(name)}
        suiting = [
            line for line in self._script.list_suiting(question) if not line.tool or line.tool in offered
        ]
        again = [
            line
            for line in suiting
            if line.tool not in made and (line.when or line is self._last_lines.get(site))
        ]
        unused = [line for line in suiting if line.number in self._script.unused]
        lines = {f"line {line.number}": line for line in (*unused[:1], *again)}
        options = [*map(Option, lines), Option("none of its lines", "empty")]
        if line := lines.get(chooser.choose("the script", options).value):
            self._last_lines[site] = line
            self._script.unused.pop(line.number, None)
        return line

    def _fill(self, chooser: Chooser, output: OutputSchema, owner: str = "") -> object:
        writer = HostileWriter(chooser, output, owner)
        if chooser.site.key in self._model.fitted:  # checking is slow
            return writer.fill(output.schema)
        value, misfit = writer.write(output.schema)
        self._answer = evolve(self._answer, misfit=misfit)
        self._model.fitted.update([] if misfit else [chooser.site.key])
        return value
