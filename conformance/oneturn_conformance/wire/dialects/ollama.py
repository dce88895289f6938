"""Ollama's own chat and generate endpoints."""

from oneturn_conformance.wire import faults
from oneturn_conformance.wire.rules import Dialect, all_of, blocks, fields, flag, one_turn, tools

_SETTINGS = "format keep_alive logprobs model options shift stream top_logprobs truncate"
_SHARED = {"tools": tools, "think": flag(faults.REASONING)}
_TEXT = blocks({})

CHAT = Dialect(
    name="ollama-chat",
    turns="messages",
    loads_when_empty=True,
    body=fields(
        _SETTINGS,
        {
            **_SHARED,
            "messages": one_turn(
                fields(
                    "role images",
                    {
                        "content": _TEXT,
                        "tools": tools,
                        **all_of("thinking tool_calls tool_call_id tool_name", flag(faults.REPLAYED)),
                    },
                )
            ),
        },
    ),
)
GENERATE = Dialect(
    name="ollama-generate",
    turns="prompt",
    frames=("system", "System", "template"),
    continues=("context",),
    loads_when_empty=True,
    body=fields(
        f"{_SETTINGS} height images raw steps suffix system template width",
        {**_SHARED, "prompt": _TEXT, "context": flag(faults.STATE)},
    ),
)
