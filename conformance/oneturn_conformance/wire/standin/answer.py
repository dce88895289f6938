"""Works out what a request wants back, in any dialect, and makes a good or a malformed answer."""

import json
import re
from collections.abc import Iterator

from attrs import frozen

from oneturn_conformance.wire.faults import OUTPUT_TOOLS
from oneturn_conformance.wire.rules import FRAME_ROLES, Dialect, Json, dig
from oneturn_conformance.wire.standin.sample import misfit, sample

PLAIN = "This is the stand-in model's answer."
MALFORMED = "This answer is malformed on purpose."

# Where each dialect puts these. No path of one dialect means something else in another.
_SCHEMAS = (
    "response_format.json_schema.schema",
    "text.format.schema",
    "output_config.format.schema",
    "output_format.schema",
    "format",
    *(
        f"{config}.{name}"
        for config in ("generationConfig", "generation_config")
        for name in ("responseJsonSchema", "response_json_schema", "responseSchema", "response_schema")
    ),
)
_JSON_MODES = (
    "response_format.type",
    "text.format.type",
    "format",
    "generationConfig.responseMimeType",
    "generationConfig.response_mime_type",
    "generation_config.response_mime_type",
)
_GEMINI_CHOICES = ("toolConfig.functionCallingConfig", "tool_config.function_calling_config")
_FORCING = ("tool_choice", "tool_choice.type", *(f"{path}.mode" for path in _GEMINI_CHOICES))
_NAMING = ("tool_choice.name", "tool_choice.function.name", "function_call.name")
_ALLOWING = tuple(
    f"{path}.{name}"
    for path in _GEMINI_CHOICES
    for name in ("allowedFunctionNames", "allowed_function_names")
)
_PARAMETERS = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema")
_OBJECT_START = re.compile(r'\{\s*"')


@frozen
class Answer:
    text: str = ""
    tool: str = ""  # if set, the answer is a call to this tool
    arguments: Json = None


@frozen
class Wish:
    schema: Json = None  # None for free text
    tool: str = ""  # the tool that takes the output, if there is one

    def grant(self, value: Json) -> Answer:
        return Answer(tool=self.tool, arguments=value) if self.tool else Answer(json.dumps(value))

    def answer_well(self) -> Answer:
        return Answer(PLAIN) if self.schema is None else self.grant(sample(self.schema))

    def answer_badly(self) -> Answer:
        return self.grant(misfit(self.schema)) if self.tool else Answer(MALFORMED)


def read_wish(dialect: Dialect, body: Json) -> Wish:
    functions = dict(_list_functions(body))
    schema = next((value for value in _look(body, _SCHEMAS) if type(value) is dict), None)
    if tool := _choose_tool(dialect, body, list(functions), schema is not None):
        return Wish(functions[tool], tool)
    if schema is None:
        schema = _find_prompted_schema([body.get(name) for name in (*dialect.frames, dialect.turns)])
    if schema is None and any(
        mode in ("json_object", "json", "application/json") for mode in _look(body, _JSON_MODES)
    ):
        schema = {"type": "object"}
    return Wish(schema)


def _look(value: Json, paths: tuple[str, ...]) -> list[Json]:
    return [found for path in paths if (found := dig(value, *path.split("."))) is not None]


def _flatten(values: list[Json]) -> list[Json]:
    return [item for value in values for item in (value if type(value) is list else [value])]


def _list_functions(body: Json) -> Iterator[tuple[str, Json]]:
    for tool in _flatten(_look(body, ("tools", "functions"))):
        inner = _flatten(_look(tool, ("function", "functionDeclarations", "function_declarations")))
        for function in inner or [tool]:
            # With a type and no parameters, it is a tool that the provider would run.
            schemas = _look(function, _PARAMETERS)
            if type(name := dig(function, "name")) is str and (schemas or "type" not in function):
                yield name, (schemas and schemas[0]) or {"type": "object"}


def _choose_tool(dialect: Dialect, body: Json, names: list[str], has_schema: bool) -> str:
    """A tool is called only if the request insists, or it is the output tool: others do real work."""
    chosen = {name for name in _flatten(_look(body, _NAMING + _ALLOWING)) if type(name) is str}
    names = [name for name in names if name in chosen] or names
    modes = _look(body, _FORCING)
    *library_names, class_name = (pattern for pattern, _ in OUTPUT_TOOLS)
    outputs = [name for name in names if any(pattern.fullmatch(name) for pattern in library_names)]
    classes = [name for name in names if class_name.fullmatch(name)]
    if names and (_look(body, _NAMING) or any(mode in ("required", "any", "ANY") for mode in modes)):
        return (outputs or classes[-1:] or names)[0]
    if has_schema or any(mode in ("none", "NONE") for mode in modes):
        return ""
    if outputs:
        return outputs[0]
    # A lone tool named like a class is most likely a schema. Calling it only once cannot start a loop.
    turns = [turn for turn in _flatten([body.get(dialect.turns)]) if dig(turn, "role") not in FRAME_ROLES]
    return classes[0] if classes and len(names) == len(turns) == 1 else ""


def _find_prompted_schema(value: Json) -> Json:
    """In JSON mode, libraries write the schema into the prompt."""
    if type(value) is str:
        return _find_last_schema(value) if '"properties"' in value else None
    items = value.values() if type(value) is dict else value if type(value) is list else ()
    return next((found for item in items if (found := _find_prompted_schema(item)) is not None), None)


def _find_last_schema(text: str) -> Json:
    """The last, since an example of a schema may come before the real one."""
    schema, position = None, 0
    for _ in range(20):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            found, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            schema = found if type(found.get("properties")) is dict else schema
    return schema
