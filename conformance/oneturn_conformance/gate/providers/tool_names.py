"""The names of the tools in one item of a request's list of tools."""

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import describe, dig, listed


def list_members(tool: Json) -> list[Json] | None:
    """Of a namespace, or of an update of the tools. None for a tool by itself."""
    if tool.get("type") == "namespace":
        return listed(tool["tools"]) if tool.get("tools") else None
    if tool and tool.keys() <= {"add", "remove", "replace"}:
        return [each for key in ("add", "replace") for each in listed(tool.get(key) or [])]
    return None


def name_tools(tool: Json) -> list[str]:
    """By shape and not by dialect, since a tool in any form at all must be noticed."""
    if type(tool) is not dict:
        return [describe(tool)]
    kind = tool.get("type")
    if (members := list_members(tool)) is not None:
        return [name for each in members for name in name_tools(each)]
    name = tool.get("name")
    for key, item in tool.items():
        if not name and type(item) is dict and kind in (key, None):
            name = item.get("name")
    if name or kind:
        return [describe(name or kind)]
    # With no name and no type, each key is a tool, or holds a list of them, which may be empty.
    names: list[str] = []
    for key, item in tool.items():
        if type(item) is list:
            names += [describe(dig(each, "name") or key) for each in item]
        elif item is not None:
            names.append(describe(key))
    return names
