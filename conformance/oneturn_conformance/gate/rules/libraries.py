"""What is known of the libraries that applications use, as far as it shows in a request."""

import re
from collections.abc import Collection

from oneturn_conformance.core.findings import Finding, spell
from oneturn_conformance.gate.rules import breaches

# The name that each library gives the tool that stands in for an output schema, and how to do without it.
_OUTPUT_TOOLS = {
    re.compile(r"final_result\w*"): "pydantic-ai sends the schema as a tool: use NativeOutput(...).",
    re.compile(r"json_tool_call"): (
        "LiteLLM sends response_format as a tool on this model: choose one with native structured output."
    ),
}
_CLASS_NAME = re.compile(r"[A-Z][A-Za-z0-9]*")
_CLASS_HINT = "If this is the output schema, ask for native structured output."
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

# Agents that send no tools: their prompt describes them, and the program acts on the answer's text.
# Each is known by the words of the format that it parses, all of which must be there.
_AGENTS = (
    (
        "a ReAct agent",
        ("Action Input:", "Action:", "Thought:", "Observation:"),
    ),  # LangChain, LlamaIndex, CrewAI
    ("a JSON agent", ("action_input", "Final Answer", "tool")),  # LangChain's structured and JSON chat agents
    ("an XML agent", ("<tool_input>", "</tool>", "<observation>")),  # LangChain
    ("a code agent", ("final_answer(", "Thought:", "Observation:")),  # smolagents
    ("a code agent", ("coding block) for the user to execute",)),  # AutoGen
    ("a ReAct agent", ("next_tool_name", "next_tool_args")),  # DSPy
    ("an agent with tools in tags", ("<tool_call>", "</tools>")),  # Hermes and Qwen
)
AGENT_SIGNS = tuple(words[0].strip("<>").encode() for _, words in _AGENTS)  # no JSON encoder escapes these


def name_agent(text: str) -> str:
    return next((name for name, words in _AGENTS if all(word in text for word in words)), "")


def is_output_tool(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _OUTPUT_TOOLS)


def is_class_name(name: str) -> bool:
    """Other libraries name the output tool after the class that holds the schema."""
    return bool(_CLASS_NAME.fullmatch(name))


def suggest_fix(finding: Finding, libraries: Collection[str] = ()) -> str:
    breach, _, subject = finding

    def advise(table: dict[str, str]) -> str:
        return next((f" {advice}" for name, advice in table.items() if name in libraries), "")

    if breach is breaches.TOOL:
        for pattern, hint in {**_OUTPUT_TOOLS, _CLASS_NAME: _CLASS_HINT + advise(_NATIVE_OUTPUT)}.items():
            if pattern.fullmatch(spell(subject)):
                return f"{hint} Or declare it harmless, with --allow-tool."
    return breach.hint + advise(_NO_REPLAY) * (breach in (breaches.EXTRA_TURN, breaches.REPLAYED))
