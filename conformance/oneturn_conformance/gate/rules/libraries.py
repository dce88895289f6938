"""What is known of the libraries that applications use, as far as it shows in a request."""

import re

# The names that libraries give the tool that stands in for an output schema, and how to do without it.
OUTPUT_TOOLS = {
    re.compile(r"final_result\w*"): "pydantic-ai sends the schema as a tool: use NativeOutput(...).",
    re.compile(r"json_tool_call"): (
        "LiteLLM sends response_format as a tool on this model: choose one with native structured output."
    ),
}
_CLASS_NAME = re.compile(r"[A-Z][A-Za-z0-9]*")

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


def name_agent(text: str) -> str:
    for name, words in _AGENTS:
        if words[0] in text and all(word in text for word in words):
            return name
    return ""


def is_output_tool(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in OUTPUT_TOOLS)


def is_class_name(name: str) -> bool:
    """Other libraries name the output tool after the class that holds the schema."""
    return bool(_CLASS_NAME.fullmatch(name))
