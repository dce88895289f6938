"""Anthropic messages, with the beta fields."""

from oneturn_conformance.wire import faults
from oneturn_conformance.wire.faults import Finding
from oneturn_conformance.wire.rules import (
    Dialect,
    Json,
    all_of,
    allow,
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

_CACHE_MARK = {"cache_control": flag(faults.CACHE)}
_LEAVES = {
    "text": fields("type text citations", _CACHE_MARK),
    "image": fields("type source transformations", _CACHE_MARK),
}
_NESTED = {"content": blocks(_LEAVES)}
_SOURCE = by_type({**all_of("base64 text url file", allow), "content": fields("type", _NESTED)})
_CONTENT = blocks(
    {
        **_LEAVES,
        "document": fields("type citations context title", {"source": _SOURCE, **_CACHE_MARK}),
        "search_result": fields("type source title citations", {**_NESTED, **_CACHE_MARK}),
        **all_of("tool_addition mcp_tool_listing container_upload", always(faults.SERVER_TOOL)),
        **all_of(
            """advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction
            fallback mcp_tool_result mcp_tool_use redacted_thinking server_tool_use
            text_editor_code_execution_tool_result thinking tool_removal tool_result tool_search_tool_result
            tool_use web_fetch_tool_result web_search_tool_result""",
            always(faults.REPLAYED),
        ),
    }
)
_THINKING = flag(
    faults.REASONING,
    when=lambda value: dig(value, "type") != "disabled" and dig(value, "display") != "omitted",
)
_CONTAINER = fields("", {"id": flag(faults.STATE), "skills": flag(faults.SERVER_TOOL)})
_FALLBACKS = each(fields("model max_tokens output_config speed", {"thinking": _THINKING}))


def _container(value: Json, at: str, found: list[Finding]) -> None:
    (_CONTAINER if type(value) is dict else flag(faults.STATE))(value, at, found)


def _fallbacks(value: Json, at: str, found: list[Finding]) -> None:
    if value != "default":
        _FALLBACKS(value, at, found)


MESSAGES = Dialect(
    name="anthropic",
    turns="messages",
    frames=("system",),
    continues=("thread", "previous_message_id"),
    body=fields(
        """anthropic_beta anthropic_version billing_policy compaction context_management diagnostics
        inference_geo max_tokens metadata model output_config output_format server_timeout_minutes
        service_tier speed stop_sequences stream temperature tool_choice top_k top_p user_profile_id
        workspace_id""",
        {
            "messages": one_turn(
                fields("role clear_at output_config", {"content": _CONTENT, "tools": tools})
            ),
            "system": _CONTENT,
            **all_of("tools mcp_servers", tools),
            "container": _container,
            "thread": flag(faults.STATE, when=lambda thread: thread != {"type": "create"}),
            "resumption": fields("type", {"token": flag(faults.STATE)}),
            "thinking": _THINKING,
            "fallbacks": _fallbacks,
            **all_of("cache_control fallback_credit_token", flag(faults.CACHE)),
        },
    ),
)
