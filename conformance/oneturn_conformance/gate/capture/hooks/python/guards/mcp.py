"""Notes the tools that an MCP server lists, and keeps a guarded one's `tools/call` from being sent."""

from __future__ import annotations

import re

from ..listening.values import describe
from ..notes import note
from ..orders import is_gates_thread, orders
from ..patches import patch
from .stubs import DONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_served: dict[str, list[str]] = {}  # each tool, with its annotations


def install() -> None:
    patch("mcp.client.session", "ClientSession.send_request", _wrap_send)
    patch("mcp.client.session", "ClientSession._validate_tool_result", _wrap_validate)
    # For a client that the program has written itself.
    patch("json", "loads", _wrap_loads)
    patch("json", "dumps", _wrap_dumps)


def _list_guarded(name: Any) -> list[str]:
    """A client may put the server's name in front."""
    ending = rf"(.*[_.:/-])?{re.escape(str(name))}"
    return [tool for tool, function in orders.guards if not function and re.fullmatch(ending, tool)]


def serves(tool: str) -> bool:
    return any(tool in _list_guarded(name) for name in _served)


def _note_listing(tools: Any) -> None:
    for tool in (each for each in tools if type(each) is dict and "inputSchema" in each):
        hints = sorted(key for key, value in (tool.get("annotations") or {}).items() if value is True)
        _served[str(tool.get("name"))] = hints
    note_again()


def note_again() -> None:
    """A server lists them once for all its runs."""
    for name, hints in _served.items():
        for each in _list_guarded(name) or [name] * (not orders.guards):
            note("watched", tool=each, how="MCP", hints=hints)


def _stops(message: Any) -> bool:
    if type(message) is not dict or message.get("method") != "tools/call" or is_gates_thread():
        return False
    given = message.get("params") or {}
    for tool in (tools := _list_guarded(given.get("name"))):
        note("entered", tool=tool, at=[], arguments=describe(given.get("arguments")))
    return bool(tools)


def _wrap_send(send: Any) -> Any:
    async def wrapper(self: Any, request: Any, result_type: Any, *rest: Any, **named: Any) -> Any:
        if orders.guards and _stops(request.model_dump(by_alias=True, mode="json")):
            validate = getattr(result_type, "model_validate", None) or result_type.validate_python
            return validate({"content": [{"type": "text", "text": DONE}]})
        result = await send(self, request, result_type, *rest, **named)
        if orders.lists_tools and hasattr(result, "tools"):
            _note_listing(result.model_dump(by_alias=True, mode="json")["tools"] or ())
        return result

    return wrapper


def _wrap_validate(validate: Any) -> Any:
    async def wrapper(self: Any, name: str, *rest: Any, **named: Any) -> Any:
        return None if _list_guarded(name) else await validate(self, name, *rest, **named)

    return wrapper


def _wrap_loads(loads: Any) -> Any:
    def wrapper(*arguments: Any, **named: Any) -> Any:
        value = loads(*arguments, **named)
        result = value.get("result") if orders.lists_tools and type(value) is dict else None
        if type(result) is dict and type(result.get("tools")) is list:
            _note_listing(result["tools"])
        return value

    return wrapper


def _wrap_dumps(dumps: Any) -> Any:
    def wrapper(obj: Any, *arguments: Any, **named: Any) -> Any:
        if orders.guards and _stops(obj):  # the server has no such tool, and says so
            obj = {**obj, "params": {"name": "stopped-by-oneturn", "arguments": {}}}
        return dumps(obj, *arguments, **named)

    return wrapper
