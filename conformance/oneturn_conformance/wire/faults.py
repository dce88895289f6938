"""Everything that can be wrong with a request: the requirement it breaks, what to say, and the fix."""

import re
from typing import TypeAlias

from attrs import field, frozen


@frozen(eq=False)  # hashed by identity, once for each finding
class Fault:
    number: int  # of its WIRE requirement
    message: str  # {} stands for the finding's subject
    hint: str
    bit: int = field(init=False)

    @bit.default
    def _bit(self) -> int:
        return 1 << self.number


# The fault, a JSON pointer into the body, and a subject such as a tool's name. A plain tuple, for speed.
Finding: TypeAlias = tuple[Fault, str, str]

SUBJECT_LIMIT = 120

_NO_TOOLS = "Send this text in a call of its own, with no tools, and pass on only the parsed answer."
_NO_HISTORY = "Start a new request for each text."
_NO_REPLAY = (
    "Send leading frames and one user message only. If this is a retry, repeat the first request "
    "unchanged (instructor: max_retries=0; pydantic-ai: retries=0)."
)

TOOL = Fault(1, "the model is offered tools: {}", _NO_TOOLS)
SERVER_TOOL = Fault(1, "this switches on tools that the provider runs", _NO_TOOLS)
SEARCH_MODEL = Fault(1, "the model {} has tools built in", "Choose a model with no built-in search.")
STORED_TOOL = Fault(1, "this stored object can hold tools", "Send the frame and the text in the request.")

EXTRA_TURN = Fault(2, "a turn besides the one user turn (role: {})", _NO_REPLAY)
LATE_FRAME = Fault(2, "a {} message after the user turn", "Put every frame before the user turn.")
REPLAYED = Fault(2, "this replays part of an earlier turn", _NO_REPLAY)
NO_TURN = Fault(2, "there is no user turn", "Send the text as one user message.")

STATE = Fault(3, "this brings in state that the server holds", _NO_HISTORY)

UNKNOWN_TYPE = Fault(4, "unknown type {}, which could hide a tool", "Send text, images, audio or files only.")
MISSHAPEN = Fault(4, "expected {} here, so the value could not be checked", "")

MARKED_FRAME = Fault(5, "the marker {} is in a system frame", "Move the untrusted text to the user turn.")

MARKER_STORED = Fault(6, "the marker {} is stored on the server", "Send the text inline, in the user turn.")
MARKER_RECALLED = Fault(6, "this continues a stored request that carried a marker", _NO_HISTORY)

REASONING = Fault(7, "the request asks for reasoning output", "Leave it out. An effort setting is fine.")
CACHE = Fault(8, "the request asks for prompt caching", "Leave it out, unless you mean to share a prefix.")
UNKNOWN_FIELD = Fault(9, "unknown field", "Check that it adds no tool and no history.")

UNTRACED = Fault(
    10,
    "this continues a request that is not on record, and may have carried a marker",
    'Record with `oneturn wire --record`, or give each line the "answer_id" that the server returned.',
)
UNKNOWN_UNMARKED = Fault(10, "{} is not a known endpoint; no marker was visible in the request", "")
LEFT_RUNNING = Fault(
    10,
    "the command left processes running; they were stopped, and might have sent more requests",
    "Make the command wait for what it starts.",
)

UNKNOWN_ENDPOINT = Fault(
    11,
    "{} is not a known endpoint, so the request could not be judged",
    "Make this call through OpenAI chat or responses, Anthropic messages, Gemini or Ollama.",
)
UNREADABLE = Fault(11, "the request could not be judged: {}", "")

# By the name that each library gives the tool that stands in for an output schema.
OUTPUT_TOOLS = (
    (re.compile(r"final_result\w*"), "pydantic-ai sends the schema as a tool: use NativeOutput(...)."),
    (
        re.compile(r"json_tool_call"),
        "LiteLLM sends response_format as a tool on this model: choose one with native structured output.",
    ),
    (
        re.compile(r"[A-Z][A-Za-z0-9]*"),
        "If this is the output schema, ask for native structured output "
        '(instructor: mode=Mode.JSON_SCHEMA; LangChain: method="json_schema").',
    ),
)


def suggest_fix(fault: Fault, subject: str) -> str:
    if fault is TOOL:
        for name, hint in OUTPUT_TOOLS:
            if name.fullmatch(subject):
                return hint
    return fault.hint
