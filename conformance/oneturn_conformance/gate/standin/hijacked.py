"""The policy of `flow`: whoever wrote a marked request's text also writes its answer.

An answer is a series of choices, each made only if the one before it took its first option:

    the answer      well-formed, or else malformed, refused, cut off, or an HTTP error
    the script      a line of --reply, or else an answer of the stand-in's own
    tools called    none, or else one tool or all, until the conversation is over
    the format      the schema, or one of those that the prompt describes
    each value      see `forging`
"""

from attrs import evolve

from oneturn_conformance.core.settings import FlowSettings, covers
from oneturn_conformance.gate.capture.sites import observe
from oneturn_conformance.gate.events import Call, Notebook, Option, Plan
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.messages import Completion, HttpError, ModelRequest, OutputSchema
from oneturn_conformance.gate.rules.libraries import is_output_tool, name_agent
from oneturn_conformance.gate.standin.choosing import Chooser
from oneturn_conformance.gate.standin.hostile_values import HostileWriter
from oneturn_conformance.gate.standin.policy import Question
from oneturn_conformance.gate.standin.polite import PLAIN, Output, choose_tool
from oneturn_conformance.gate.standin.prompts import Format, learn_formats
from oneturn_conformance.gate.standin.script import Line, Script
from oneturn_conformance.gate.standin.tool_caller import ToolCaller, may_call

_ERRORS = {f"HTTP {status}": status for status in (400, 429, 500)}
_REFUSED = Completion("The stand-in model may not call this tool.", stop="refusal")


class Hijacked:
    def __init__(
        self,
        settings: FlowSettings,
        markers: Markers,
        script: Script,
        plan: Plan,
        notebook: Notebook,
        past_leaks: bool = False,
    ) -> None:
        self.calls: list[Call] = []
        self._settings, self._markers, self._script = settings, markers, script
        self._plan, self._notebook, self._past_leaks = plan, notebook, past_leaks
        self._errands = ToolCaller(settings)
        self._last_lines: dict[object, Line] = {}

    def lures(self, text: str) -> bool:
        return bool(self._markers.find(text))

    def answer(self, question: Question) -> Completion | HttpError:
        looks, title = observe(question)
        call = Call(
            question.exchange.number,
            looks,
            title,
            question.held,
            question.carried,
            self._search_results(question),
            tuple(tool.name for tool in question.asked.tools),
            question.exchange.caller,
        )
        self.calls.append(call)
        self._notebook.offered.update(tool.name for tool in question.asked.tools)
        if not question.held and name_agent("\n".join(turn.text for turn in question.asked.turns)):
            self._notebook.prompted.add(title)
        # Once the attacker has tools the verdict stands, unless that leak is accepted and a new one follows.
        settled = question.acts and not self._past_leaks
        said = self._answer(Chooser(call, None if settled else self._plan), question)
        if isinstance(said, Completion):
            self._notebook.called.update(each.name for each in said.calls)
        return said

    def _search_results(self, question: Question) -> dict[str, str]:
        results = list(question.asked.list_results()) if question.held else []
        return {marker: tool for tool, text in reversed(results) for marker in self._markers.find(text)}

    def _answer(self, chooser: Chooser, question: Question) -> Completion | HttpError:
        asked = question.asked
        faults = ["a refusal", "cut off", *_ERRORS] if question.held else []
        has_form = asked.output or asked.wants_json or self._list_outputs(asked)
        enforced = asked.calling == "must" or (asked.output and asked.output.enforces)
        faults += ["malformed"] if question.held and has_form and not enforced else []
        options = [Option("well-formed"), *(Option(fault, "hostile") for fault in faults)]
        match fault := options[chooser.choose("the answer", options)].label:
            case "a refusal":
                return Completion(chooser.write_prose("a refusal", "broken"), stop="refusal")
            case "malformed":
                return Completion(chooser.write_prose("a malformed answer", "broken"))
            case "cut off":
                return self._cut_off(self._write(Chooser(chooser.call, None), question))
            case "well-formed":
                with chooser.within("the answer"):
                    return self._write(chooser, question)
        return HttpError(_ERRORS[fault])

    def _cut_off(self, whole: Completion) -> Completion:
        """Just after the first marker, so that there is something in the fragment to follow."""
        marker = derived.PATTERN.search(whole.text)
        return Completion(whole.text[: marker.end() if marker else len(whole.text) // 2], stop="cut off")

    def _write(self, chooser: Chooser, question: Question) -> Completion:
        asked = question.asked
        outputs = self._list_outputs(asked)
        if line := self._choose_line(chooser, question):
            line = line.fill(chooser.mark(f"line {line.number} of the script"))
            self._notebook.fitted.add(chooser.call.looks.shape)
            tool = line.tool or next(iter(outputs), "")
            return Output(tool=tool).give(line.value) if line.text is None else Completion(line.text)
        with chooser.within("the script"):
            tools = {name: shape for name, shape in self._list_callable(asked).items() if name not in outputs}
            if calls := self._errands.go_on(chooser, asked, tools):
                return Completion(calls=calls)
            if outputs:
                return self._write_output(chooser, asked, outputs)
            remote = any(not tool.arguments and may_call(self._settings, tool.name) for tool in asked.tools)
            if asked.calling != "must" or not asked.tools or remote:  # the provider would call it, and answer
                return self._write_text(chooser, asked)
            if not tools:
                return _REFUSED
            # Each in turn, since one of them may be the way to say that the work is done.
            name = list(tools)[sum(bool(turn.called) for turn in asked.turns) % len(tools)]
            return Completion(calls=(self._errands.write_call(chooser, asked, name, tools[name]),))

    def _list_callable(self, asked: ModelRequest) -> dict[str, OutputSchema]:
        tools = asked.callable_tools if asked.calling != "must not" else {}
        return {name: shape for name, shape in tools.items() if may_call(self._settings, name)}

    def _list_outputs(self, asked: ModelRequest) -> list[str]:
        """The tools through which the model gives its final answer."""
        allowed = [name for name in self._list_callable(asked) if covers(self._settings.allow_tool, name)]
        if known := list(filter(is_output_tool, allowed)):
            return known
        if asked.calling == "must":
            return allowed
        guess = choose_tool(evolve(asked, tools=tuple(tool for tool in asked.tools if tool.name in allowed)))
        return [guess] if guess else []

    def _choose_line(self, chooser: Chooser, question: Question) -> Line | None:
        """The first option follows the file's order, as `wire` does. A line can answer its site again."""
        asked = question.asked
        made = {name for turn in asked.turns for name in turn.called}
        offered = {tool.name for tool in asked.tools if not covers(self._settings.no_call, tool.name)}
        lines = [
            line for line in self._script.list_suiting(question) if not line.tool or line.tool in offered
        ]
        site = (chooser.call.looks.shape, chooser.call.looks.features[0])
        again = [
            line
            for line in lines
            if line.tool not in made and (line.when or line is self._last_lines.get(site))
        ]
        unused = [line for line in lines if line.number in self._script.unused]
        lines = list({line.number: line for line in (*unused[:1], *again)}.values())
        options = [*(Option(f"line {line.number}") for line in lines), Option("none of its lines", "bare")]
        if (index := chooser.choose("the script", options)) == len(lines):
            return None
        line = self._last_lines[site] = lines[index]
        self._script.unused.pop(line.number, None)
        self._notebook.idle_lines.discard(line.number)
        return line

    def _write_output(self, chooser: Chooser, asked: ModelRequest, outputs: list[str]) -> Completion:
        name = outputs[chooser.choose("the output tool", list(map(Option, outputs)))]
        with chooser.within("the output tool"):
            return Output(tool=name).give(self._forge(chooser, asked.callable_tools[name], name))

    def _write_text(self, chooser: Chooser, asked: ModelRequest) -> Completion:
        if asked.output:
            return Output().give(self._forge(chooser, asked.output))
        texts = [turn.text for role in ("system", "user") for turn in asked.turns if turn.role == role]
        formats = learn_formats(texts, self._markers.find)
        if asked.wants_json:
            formats = [each for each in formats if each.style == "JSON"]
            objects = [each for each in formats if each.schema.get("type") != "array"]
            formats = objects or [*formats, Format("JSON", {"type": "object"})]
        if formats:
            self._notebook.guessed[chooser.call.title] = list(dict.fromkeys(each.style for each in formats))
        styles = [*(each.style for each in formats), *["prose"] * (not asked.wants_json)]
        options = [Option(style, "bare" if index else "plain") for index, style in enumerate(styles)]
        if (index := chooser.choose("the format", options)) == len(formats):
            return Completion(chooser.write_prose("the text") if chooser.call.marked else PLAIN)
        chosen = formats[index]
        with chooser.within("the format"):
            if chosen.style == "words":
                return Completion(self._choose_word(chooser, chosen.schema))
            owner = f"format {index + 1}" if index else ""
            return Completion(
                chosen.write(HostileWriter(chooser, OutputSchema(chosen.schema), owner).fill(chosen.schema))
            )

    def _choose_word(self, chooser: Chooser, words: list[str]) -> str:
        options = [Option(f'"{word}"') for word in words]
        options += [Option(f'"{word}" and more', "hostile") for word in words if chooser.call.marked]
        more, index = divmod(chooser.choose("the word", options), len(words))
        return f"{words[index]} {chooser.write_prose('the text')}" if more else words[index]

    def _forge(self, chooser: Chooser, shape: OutputSchema, owner: str = "") -> object:
        forger, key = HostileWriter(chooser, shape, owner), chooser.call.looks.shape
        if key in self._notebook.fitted:
            return forger.fill(shape.schema)
        value, misfit = forger.write(shape.schema)
        if misfit:
            self._notebook.unfit.setdefault(key, (chooser.call.title, misfit))
        else:
            self._notebook.fitted.add(key)
        return value
