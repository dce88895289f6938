"""What mends a finding."""

from collections.abc import Sequence
from pathlib import Path

from oneturn_conformance.core.findings import Violation, spell
from oneturn_conformance.core.naming import OptionNames
from oneturn_conformance.core.result import Location
from oneturn_conformance.core.settings import FlowSettings, GateSettings, covers
from oneturn_conformance.gate.events import Loophole, Misuse, ModelCall
from oneturn_conformance.gate.findings.fold import Condition, Finding, Origin, list_reach
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects import KINDS
from oneturn_conformance.gate.rules.libraries import OUTPUT_TOOLS, is_class_name, is_output_tool
from oneturn_conformance.gate.rules.quarantine import is_must

_LANGUAGES = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    **dict.fromkeys((".java", ".kt", ".scala"), "java"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"), "javascript"),
}
_BY_LOOPHOLE: dict[Loophole, str] = {
    "open": (
        "The model's free text is the stranger's text. Pass on only closed values (an enum, a boolean, a "
        "number), or keep the text in your code and pass on a handle to it."
    ),
    "unenforced": (
        "Whoever serves this model is not known to enforce this schema, so any text can stand there. Check "
        "the answer against the schema and drop unknown members, or use strict output where it is enforced."
    ),
    "fault": (
        "An answer that is refused, cut off or malformed is the stranger's text, and so is an error that "
        "quotes it. Stop there, or go on with a fixed value."
    ),
}
_CLOSING = {
    "python": "In Python, oneturn.narrow(schema, answer) keeps only the closed values.",
    "javascript": "With zod, parse the answer with a z.object of z.enum, z.boolean and z.number.",
    "java": "In Java, read the answer into a record of enums, booleans and numbers.",
    "go": "In Go, compare each string of the answer with your own constants, and pass those on.",
    "rust": "With serde, read the answer into a struct of enums, booleans and numbers.",
}
_FROM_RESULT = (
    "A tool returns the stranger's text to a model that has tools. Let the tool keep the text and return a "
    "handle or closed values, and read the text in a call with no tools."
)
_AFTER_FAULT = (
    "This is a fallback. When the quarantined call fails, stop, or ask another model with no tools."
)
# By the name of a library's package, where a hook saw it on the stack.
_NATIVE_OUTPUT = {
    "instructor": "In instructor, that is mode=Mode.JSON_SCHEMA.",
    "langchain_core": 'In LangChain, that is with_structured_output(..., method="json_schema").',
    "@langchain/core": 'In LangChain, that is withStructuredOutput(..., { method: "jsonSchema" }).',
}
_NO_REPLAY = {
    "instructor": "instructor sends a bad answer back with its error: set max_retries=0.",
    "pydantic_ai": "pydantic-ai sends a bad answer back with its error: set retries=0.",
    "@instructor-ai/instructor": "Instructor sends a bad answer back with its error: set max_retries: 0.",
    "agents": "The Agents SDK sends its session's history: give this run no session.",
    "ai": "In the AI SDK, give `prompt` in place of `messages`.",
}


def list_user_tools(finding: Finding) -> list[str]:
    """Those of a call that leaks, if they run the user's code."""
    offered = list_reach(each for each in finding.violations if each[0] is breaches.TOOL)
    return [name for name in offered if not is_output_tool(name)]


def explain_choice(tools: Sequence[str], settings: FlowSettings, names: OptionNames) -> list[str]:
    """A tool that the user has forbidden acts for real, and is never proposed as harmless."""
    harmless = [name for name in tools if not covers(settings.no_call, name)]
    return [
        "Quarantine the text, as the fix below says. Or, if this call must both read it and have its",
        f"tools, declare what stops a stranger, in place of {names.name('no-call')}. The gate checks it.",
        f"  An approval or a list stops it:  {names.setting('guard', tools[:12])}",
        *[f"  It is harmless:                  {names.setting('allow-tool', harmless[:12])}"]
        * bool(harmless),
    ]


def advise(
    finding: Finding,
    worst: Violation,
    settings: GateSettings,
    names: OptionNames,
    at: Sequence[Location] = (),
) -> str:
    (breach, _, subject), call = worst, finding.event
    if breach in (breaches.GUARD_FAILS, breaches.ARGUMENT_FAILS):
        guard = names.setting("guard", [f"{spell(subject)}=FUNCTION"])
        return f"{breach.hint} If the guard is in this function, name the one that does the deed: {guard}."
    if (
        breach.requirement in ("WIRE-2", "WIRE-5")
        and isinstance(settings, FlowSettings)
        and not finding.is_leak
    ):
        chat = f" If this is meant to be a chat, say so with {names.name('allow-chat')}."
    else:
        chat = ""
    language = next(filter(None, (_LANGUAGES.get(Path(each.path).suffix) for each in at)), "")
    if type(call) is Misuse and is_must(worst):
        mends = next((each.mends for each in KINDS.values() if each.name == call.reach and each.mends), {})
        return f"{breach.hint} {mends.get(language, '')}".strip()
    if type(call) is not ModelCall:
        return breach.hint

    def by_library(table: dict[str, str]) -> str:
        return next((f" {advice}" for name, advice in table.items() if name in call.caller.libraries), "")

    if breach in (breaches.EXTRA_TURN, breaches.REPLAYED):
        return breach.hint + by_library(_NO_REPLAY) + chat
    usual, tool = _advise_by_way(finding, call, worst, language), spell(subject)
    if breach is not breaches.TOOL:
        return usual + chat
    # A tool that the user has decided on runs their code, whatever its name is like.
    decided = isinstance(settings, FlowSettings) and covers((*settings.call, *settings.no_call), tool)
    for pattern, hint in OUTPUT_TOOLS.items():
        if pattern.fullmatch(tool):
            return hint + f" Or declare it harmless, with {names.name('allow-tool')}." * (not decided)
    if is_class_name(tool):
        usual += f" If {tool} is only an output schema, ask for native structured output."
        usual += by_library(_NATIVE_OUTPUT)
    return usual


def _advise_by_way(finding: Finding, call: ModelCall, worst: Violation, language: str) -> str:
    breach, source = worst[0], finding.source
    if breach.requirement not in ("WIRE-1", "WIRE-5"):
        return breach.hint
    if isinstance(source, Origin):
        closing = _CLOSING.get(language, "") * (source.issued.loophole != "fault")
        return f"{_BY_LOOPHOLE[source.issued.loophole]} {closing}".strip()
    if source in dict(call.results):
        return _FROM_RESULT
    is_fallback = min(finding.passages.values()) == Condition.ERROR_PATH
    return _AFTER_FAULT if is_fallback and breach is not breaches.MARKED_FRAME else breach.hint
