"""The names of the tools in one item of a request's list of tools."""

from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.strict_json import describe, dig


def name_tools(tool: Json) -> list[str]:
    """By shape and not by dialect, since a tool in any form at all must be noticed."""
    if type(tool) is not dict:
        return [describe(tool)]
    kind = tool.get("type")
    if kind == "namespace" and type(members := tool.get("tools")) is list and members:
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
