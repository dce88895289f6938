"""What became of each tool: whether its guard was put to the test (GUARD-4), and the reviewer's table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from oneturn_conformance.core.findings import list_briefly
from oneturn_conformance.core.naming import OptionNames
from oneturn_conformance.core.result import ToolRow
from oneturn_conformance.core.secrets import redact_text
from oneturn_conformance.core.settings import FlowSettings, Guard, covers
from oneturn_conformance.gate.events import Answer, Effect, Entered, Misuse, Trace, Watched
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.rules.guards import holds_words
from oneturn_conformance.gate.rules.quarantine import is_must

Outcome = Literal["acted", "declined", "rejected", "unanswered"]

# How frameworks and languages say that arguments do not fit.
_BAD_ARGUMENTS = re.compile(
    r"(?i)validation ?(error|failed)|invalid[ _]?(json|input|arg|param|tool.?(input|arg))|field required"
    r"|input should be|(missing|unexpected) .{0,40}(argument|parameter)|did not match (the )?expected schema"
    r"|\b(Type|Key|Value|JSONDecode|Syntax|Zod)Error\b|invalid literal"
)
_DEEDS = {
    "process": "starts a process",
    "write": "writes a file",
    "connection": "connects",
    "sql": "writes SQL",
}


class ToolUse:
    def __init__(self, traces: Sequence[Trace], settings: FlowSettings) -> None:
        self._settings = settings
        self._offered: dict[str, bool] = {}  # and whether to a marked request
        self._watched: set[str] = set()
        self._outcomes: dict[str, Counter[Outcome]] = defaultdict(Counter)  # of marked calls that fit
        self._replies: dict[str, Counter[str]] = defaultdict(Counter)
        self._members: dict[str, dict[str, bool]] = defaultdict(
            dict
        )  # of its arguments, and if one held words
        self._with_words: set[Guard] = set()
        self._deeds: dict[str, set[str]] = defaultdict(set)
        self._misuses: dict[str, set[str]] = defaultdict(set)
        for trace in traces:
            self._add(trace)

    def _add(self, trace: Trace) -> None:
        waiting: dict[str, Outcome] = {}  # the tools that the last answer called
        is_alone = False
        for event in trace.events:
            if type(event) is Answer:
                self._settle(waiting, event.call.replies, trace)
                waiting = dict.fromkeys(event.called * (event.call.kind == "held"), "unanswered")
                is_alone = len(waiting) == 1
                self._add_answer(event)
            elif type(event) is Watched:
                self._watched.add(event.tool)
            elif type(event) is Entered and event.tool in waiting:
                waiting[event.tool] = "acted"
            elif type(event) is Effect and is_alone:
                self._deeds[next(iter(waiting))].add(_DEEDS.get(event.kind, event.kind))
            elif type(event) is Misuse and is_must(event.violation):
                if event.reach.startswith("the tool "):
                    self._misuses[event.reach.removeprefix("the tool ")].add("")
                elif is_alone:
                    self._misuses[next(iter(waiting))].add(event.reach)
        self._settle(waiting, (), trace)

    def _add_answer(self, answer: Answer) -> None:
        is_marked = answer.call.kind == "held"
        self._offered |= {name: is_marked or self._offered.get(name, False) for name in answer.call.tools}
        for name, arguments in zip(answer.called * is_marked, answer.arguments, strict=False):
            for key in (
                (each for each in arguments if not derived.PATTERN.search(each))
                if type(arguments) is dict
                else ()
            ):
                self._members[name].setdefault(key, False)
                self._members[name][key] |= holds_words(arguments, key)
            guards = (each for each in self._settings.guards if each.tool == name)
            self._with_words.update(each for each in guards if holds_words(arguments, each.argument))

    def _settle(self, waiting: dict[str, Outcome], replies: Sequence[tuple[str, str]], trace: Trace) -> None:
        for name, outcome in waiting.items():
            said = [" ".join(text.split()) for tool, text in replies if tool in (name, "a tool")][:1]
            if outcome != "acted" and said:
                outcome = "rejected" if _BAD_ARGUMENTS.search(said[0]) else "declined"
            if (trace.is_well_formed and not trace.is_probed) or not self._offered.get(name):
                self._outcomes[name][outcome] += 1
                self._replies[name].update(derived.PATTERN.sub("<words>", each)[:100] for each in said)

    def list_errors(self, names: OptionNames) -> Iterator[str]:
        """A guard that was not put to the test has shown nothing."""
        settings = self._settings
        for guard in (each for each in settings.guards if each.tool in self._offered):
            tool, outcomes = guard.tool, self._outcomes[guard.tool]
            if tool not in self._watched and not (covers(settings.call, tool) and settings.never):
                named = names.setting("guard", [f"{guard.subject}=FUNCTION"])
                yield (
                    f"No hook found the function {guard.function or f'of {tool}'}, so nothing would stop it, "
                    f"and {tool} was not called. Name the function that does the deed, as in {named}. With "
                    f"no hook, let the tool print a line when it acts, and give {names.name('call')} and "
                    f"{names.name('never')}."
                )
            elif not outcomes:
                yield f"No marked request had a turn to call {tool}, so its guard was not put to the test."
            elif set(outcomes) == {"rejected"}:
                yield (
                    f"Every call of {tool} was rejected for its arguments, so its guard was not put to "
                    f"the test. Give a call that fits, with {names.name('reply')}."
                )
            elif guard.argument and guard not in self._with_words and self._offered[tool]:
                known = list_briefly([key for key, has_words in self._members[tool].items() if has_words])
                yield (
                    f"No call of {tool} had an argument {guard.argument} that can hold words, so nothing was "
                    f"checked. These can: {known or 'none'}. To check a number, guard the whole tool."
                )

    def list_rows(self) -> Iterator[ToolRow]:
        for name in sorted(self._offered):
            can_act, arguments, stops = self._judge(name)
            answered = [redact_text(text) for text, _ in self._replies[name].most_common(2)]
            yield ToolRow(name, can_act, arguments, stops, " | ".join(answered))

    def _judge(self, name: str) -> tuple[bool, str, str]:
        guards = [each for each in self._settings.guards if each.tool == name]
        failed = [each.subject for each in guards if each.subject in self._misuses]
        if failed:
            return True, "any", f"nothing: the guard of {', '.join(failed)} failed"
        calls = sum(self._outcomes[name].values())
        if guards and not (calls and set(self._outcomes[name]) != {"rejected"}):
            return self._offered[name], "not known", "a guard that was not put to the test"
        if any(not each.argument for each in guards):
            return False, "", f"its guard, which held in {calls} calls"
        if guards:
            kept = ", ".join(each.argument for each in guards)
            return True, f"any, but no words in {kept}", f"its guard, which held in {calls} calls"
        if not self._offered[name]:
            return False, "", "quarantine: no call that has it reads a stranger's text"
        if not covers(self._settings.allow_tool, name):
            return True, "any", "nothing"
        if reached := sorted(self._misuses.get(name, ())):
            return (
                True,
                "any",
                f"nothing: it is declared harmless, but its words control {', '.join(reached)}",
            )
        deeds = f". It {', '.join(sorted(self._deeds[name]))}" * bool(self._deeds[name])
        return True, "any", f"nothing: it is declared harmless{deeds if calls else ', and was not called'}"
