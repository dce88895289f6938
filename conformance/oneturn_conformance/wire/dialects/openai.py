"""OpenAI chat completions and responses, which many other servers also speak."""

import re
from functools import lru_cache

from oneturn_conformance.wire import faults
from oneturn_conformance.wire.faults import SUBJECT_LIMIT, Finding
from oneturn_conformance.wire.rules import (
    Dialect,
    Json,
    all_of,
    always,
    blocks,
    by_type,
    dig,
    each,
    fields,
    flag,
    one_turn,
    tools,
)

# Models that search with no field asking for it: OpenAI's, OpenRouter's, Perplexity's and Groq's.
_SEARCH_MODEL = re.compile(r"search-(preview|api)|deep-research|:online\b|(^|/)(sonar|compound)(-|$)")
_searches = lru_cache(64)(_SEARCH_MODEL.search)


def _model(value: Json, at: str, found: list[Finding]) -> None:
    if type(value) is str and _searches(value[-SUBJECT_LIMIT:]):
        found.append((faults.SEARCH_MODEL, at, value[-SUBJECT_LIMIT:]))


_SETTINGS = """metadata moderation parallel_tool_calls safety_identifier service_tier store stream
    stream_options temperature tool_choice top_logprobs top_p user"""
_CACHE_MARKS = all_of("prompt_cache_breakpoint cache_control", always(faults.CACHE))
_SHARED = {
    "model": _model,
    "tools": tools,
    # OpenRouter: of its plugins, only this one reaches beyond the request.
    "plugins": each(flag(faults.SERVER_TOOL, when=lambda plugin: dig(plugin, "id") == "web")),
    **all_of("prompt_cache_key prompt_cache_retention", flag(faults.CACHE)),
    "prompt_cache_options": fields(
        "comparison_response_id",
        {
            # Explicit mode caches only at breakpoints, which are findings of their own.
            "mode": flag(faults.CACHE, when=lambda mode: mode != "explicit"),
            **all_of("ttl prewarm", flag(faults.CACHE)),
        },
    ),
}

_CHAT_PARTS = {
    kind: fields(f"type {kind}", _CACHE_MARKS) for kind in ("text", "image_url", "input_audio", "file")
}
_CHAT_MESSAGE = fields(
    "role name",
    {
        "content": blocks(_CHAT_PARTS),
        "tools": tools,
        **all_of("tool_calls function_call tool_call_id", flag(faults.REPLAYED)),
        **_CACHE_MARKS,
    },
)
CHAT = Dialect(
    name="openai-chat",
    turns="messages",
    body=fields(
        f"""{_SETTINGS} audio frequency_penalty function_call logit_bias logprobs max_completion_tokens
        max_tokens modalities n prediction presence_penalty reasoning_effort response_format seed stop
        verbosity""",
        {
            **_SHARED,
            "messages": one_turn(_CHAT_MESSAGE),
            "functions": tools,
            "web_search_options": always(faults.SERVER_TOOL),  # {} means "search, with the defaults"
            "data_sources": flag(faults.SERVER_TOOL),  # Azure's retrieval
        },
    ),
)

_INPUT_PARTS = {
    "input_text": fields("type text", _CACHE_MARKS),
    "input_image": fields("type detail file_id image_url", _CACHE_MARKS),
    "input_file": fields("type detail file_data file_id file_url filename", _CACHE_MARKS),
    "input_audio": fields("type audio_url file_id format input_audio", _CACHE_MARKS),
    "input_video_reference": always(faults.SERVER_TOOL),  # the model reads it by calling video tools
}
_INPUT_MESSAGE = fields("role type id status phase agent", {"content": blocks(_INPUT_PARTS), "tools": tools})
_OTHER_ITEMS = by_type(
    {
        **all_of("mcp_list_tools tool_search_output", always(faults.SERVER_TOOL)),
        "additional_tools": fields("type role id agent", {"tools": tools}),
        "item_reference": always(faults.STATE),
        **all_of(
            """agent_message apply_patch_call apply_patch_call_output clock_call clock_call_output
            code_interpreter_call compaction computer_call computer_call_output custom_tool_call
            custom_tool_call_output file_search_call function_call function_call_output
            image_generation_call local_shell_call local_shell_call_output mcp_approval_request
            mcp_approval_response mcp_call multi_agent_call multi_agent_call_output program program_output
            reasoning shell_call shell_call_output tool_search_call video_metadata_call
            video_metadata_call_output video_read_call video_read_call_output web_search_call""",
            always(faults.REPLAYED),
        ),
    }
)


def _other_item(item: Json, at: str, found: list[Finding]) -> bool:
    if item.get("type") not in (None, "message"):
        _OTHER_ITEMS(item, at, found)
    elif "id" in item and item.get("content") is None:  # a reference need not give its type
        found.append((faults.STATE, at, ""))
    else:
        return False
    return True


_INPUT_ITEMS = one_turn(_INPUT_MESSAGE, other_item=_other_item)


def _input(value: Json, at: str, found: list[Finding]) -> None:
    if type(value) is not str:
        _INPUT_ITEMS(value, at, found)


RESPONSES = Dialect(
    name="openai-responses",
    turns="input",
    frames=("instructions",),
    continues=("previous_response_id",),
    body=fields(
        f"""{_SETTINGS} access_programs background background_options context_management image
        max_output_tokens max_tool_calls storage_routing text truncation""",
        {
            **_SHARED,
            "input": _input,
            "instructions": blocks({}),
            "multi_agent": flag(faults.SERVER_TOOL, when=lambda value: dig(value, "enabled") is not False),
            "prompt": flag(faults.STORED_TOOL, faults.STATE),
            **all_of("previous_response_id conversation", flag(faults.STATE)),
            "reasoning": fields(
                "context effort experimental mode", all_of("summary generate_summary", flag(faults.REASONING))
            ),
            "include": each(flag(faults.REASONING, when=lambda name: name == "reasoning.encrypted_content")),
        },
    ),
)
