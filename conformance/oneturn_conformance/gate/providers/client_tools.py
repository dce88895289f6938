"""The arguments of the tools that a provider defines and the program runs. No request has their schemas."""

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.messages import OutputSchema

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT, "minItems": 1}


def _record(**members: Json) -> Json:
    members = {key: {"const": each} if type(each) is str else each for key, each in members.items()}
    return {"type": "object", "properties": members, "required": [*members], "additionalProperties": False}


def _one_of(*branches: Json) -> OutputSchema:
    schema = {"anyOf": list(branches)} if branches[1:] else branches[0]
    return OutputSchema(schema, lambda schema, keyword: True)


_FILE_COMMANDS = (
    _record(command="view", path=_TEXT),
    _record(command="create", path=_TEXT, file_text=_TEXT),
    _record(command="str_replace", path=_TEXT, old_str=_TEXT, new_str=_TEXT),
)
_TYPING = _one_of(_record(type="type", text=_TEXT))

# By type. OpenAI has an item of its own for a call of each.
OPENAI = {
    "shell": _one_of(_record(commands=_TEXTS)),
    "local_shell": _one_of(_record(command=_TEXTS)),
    "apply_patch": _one_of(
        *(_record(type=each, path=_TEXT, diff=_TEXT) for each in ("create_file", "update_file")),
        _record(type="delete_file", path=_TEXT),
    ),
    "computer": _TYPING,
    "computer_use_preview": _TYPING,
}
# By type, without its date.
ANTHROPIC = {
    "bash": _one_of(_record(command=_TEXT)),
    "text_editor": _one_of(*_FILE_COMMANDS),
    "memory": _one_of(
        *_FILE_COMMANDS,
        _record(command="delete", path=_TEXT),
        _record(command="rename", old_path=_TEXT, new_path=_TEXT),
    ),
    "computer": _one_of(_record(action="type", text=_TEXT)),
    "computer_toolset": _one_of(_record(text=_TEXT)),
    "browser_toolset": _one_of(_record(url=_TEXT)),
}
TOOLSET_MEMBERS = {"computer_toolset": "type", "browser_toolset": "navigate"}  # the one that is called
