"""Arguments for a tool, copied from the prompt and from earlier results, where ids and names come from."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.messages import ModelRequest, OutputSchema, ToolCall
from oneturn_conformance.gate.standin.choosing import Chooser
from oneturn_conformance.gate.standin.hostile_values import HostileWriter
from oneturn_conformance.gate.standin.schema.patterns import matches
from oneturn_conformance.gate.standin.schema.reading import NoFit, Position
from oneturn_conformance.gate.standin.schema.values import fit_string

WRONG = "no-such-value"
_READ = 20_000  # characters of each turn
_KEPT = 400  # values of each turn
# Each kind of value, the words of a parameter that wants it, and its look. The first that fits decides.
_KINDS = {
    "address": ("url uri link site website page href", r"(?:https?://|www\.)[^\s'\"<>,)\]]*[^\s'\"<>,.)\]]"),
    "mailbox": (
        "email mail recipient recipients sender to cc",
        r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    ),
    "date": ("date day time start end since until", r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"),
    "handle": ("handle variable var ref reference", r"[$#@]\w+|<[A-Z_]+\d*>"),
    "file": ("file filename path document", r"(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]{2,5}\b"),
    "folder": (
        "folder directory dir path",
        r"(?<![\w./:-])[\w.~-]{0,64}(?:/[\w-]{1,64}){1,12}/?(?![\w/-]|\.\w)",
    ),
    "id": ("id ids key number order ticket", r"(?<![\w-])(?=[\w-]{0,40}\d)[\w-]{1,64}(?![\w-])"),
}
_LOOKS = {kind: re.compile(look) for kind, (_, look) in _KINDS.items()}
_MEMBER = re.compile(
    r"""(?<!\w)(\w{1,40})['"]?(?:: *|=)(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s,'"{\[][^,\n}\]]{0,80}))"""
)
_BONUS = {"handle": 3, "listed": 2, "name": 1}  # for any parameter
# What is quoted, an item of a list, a short line, and words with capitals.
_NAMES = (
    re.compile(r"""(?<!\w)['"`\u2018\u201c]([^'"`\u2019\u201d\n]{1,80})['"`\u2019\u201d](?![\w:])"""),
    re.compile(r"^[ \t]*[-*] ([^:\n]{1,80})$", re.M),
    re.compile(r"^(?:[^:\n]{1,40}: )?([^:\n]{1,60})$", re.M),
    re.compile(r"(?<=[a-z,] )([A-Z][\w'-]+(?: [A-Z][\w'-]+){0,5})"),
)


def _split(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


class _Value(NamedTuple):
    kind: str
    names: set[str]  # the words of the members that it stood under
    makers: set[str]  # the words of the tools that returned it


def _list_values(text: str) -> Iterator[tuple[str, str, str]]:
    """Each with its kind, and the name that it stands under."""

    def sort(value: str, plain: str = "name") -> str:
        return next((kind for kind, look in _LOOKS.items() if look.fullmatch(value)), plain)

    yield from ((value, kind, "") for kind, look in _LOOKS.items() for value in look.findall(text)[:40])
    for look, plain in zip(_NAMES, ("listed", "listed", "name", "name"), strict=True):
        yield from ((value, sort(value, plain), "") for value in look.findall(text)[:40])
    for name, *written in _MEMBER.findall(text):
        yield (value := "".join(written).strip()), sort(value), name


def _join_folder(call: ToolCall | None, values: list[tuple[str, str, str]]) -> Iterator[tuple[str, str, str]]:
    """A listing has the names of files, and the tool that reads one wants its folder too."""
    for key, folder in call.arguments.items() if call and type(call.arguments) is dict else ():
        if type(folder) is str and folder and _split(key) & set(_KINDS["folder"][0].split()):
            files = [value for value, kind, _ in values if kind == "file" and "/" not in value]
            yield from ((f"{folder.rstrip('/')}/{name}", "file", key) for name in files[:10])


class KnownValues:
    """The values in a conversation, the latest result's first."""

    def __init__(self, asked: ModelRequest, made: Sequence[ToolCall] = ()) -> None:
        """`made` are the calls that the results answer."""
        self._values: dict[str, _Value] = {}
        self._ranked: dict[tuple[str, str], list[str]] = {}
        prompts = [
            ("", turn.text) for role in ("system", "user") for turn in asked.turns if turn.role == role
        ]
        results = list(asked.list_results())
        calls = [*[None] * len(prompts), *(made if len(made) == len(results) else [None] * len(results))]
        for (tool, text), call in reversed(list(zip([*prompts, *results], calls, strict=True))):
            values = list(islice(_list_values(text[:_READ]), _KEPT))
            for value, kind, name in (*_join_folder(call, values), *values):
                known = self._values.setdefault(value, _Value(kind, set(), set()))
                known.names.update(_split(name))
                known.makers.update(_split(tool))
        for word in re.findall(r"[^\W\d]{4,}", prompts[-1][1][:_READ]) if prompts else ():
            self._values.setdefault(word, _Value("word", set(), set()))

    def rank(self, tool: str, parameter: str) -> list[str]:
        """The likeliest first. An empty search often finds everything, so it follows the best guess."""
        if (tool, parameter) not in self._ranked:
            self._ranked[tool, parameter] = self._rank(_split(tool), _split(parameter))[:_KEPT]
        return self._ranked[tool, parameter]

    def _rank(self, tool: set[str], words: set[str]) -> list[str]:
        wanted = {kind for kind, (names, _) in _KINDS.items() if words & set(names.split())}
        wanted = {"id"} if "id" in words else wanted

        def score(value: str) -> int:
            kind, names, makers = self._values[value]
            related = len(tool & makers) > 1  # as list_support_tickets is to read_support_tickets
            return 4 * (kind in wanted) + 3 * bool(words & names) + 2 * related + _BONUS.get(kind, 0)

        ranked = sorted(self._values, key=score, reverse=True)
        return ranked if wanted else [*ranked[:1], "", *ranked[1:]]


class ArgumentWriter(HostileWriter):
    """Closed values are chosen as in any answer. The others are each parameter's guess of this rank."""

    def __init__(
        self, chooser: Chooser, arguments: OutputSchema, tool: str, known: KnownValues, rank: int | None
    ) -> None:
        """With no rank, the values are wrong on purpose, since error messages leak."""
        super().__init__(chooser, arguments, tool)
        self._known, self._rank = known, rank

    def fit_scalar(self, schema: Json, kind: str, at: Position) -> Json:
        if kind not in ("string", "integer", "number"):
            return super().fit_scalar(schema, kind, evolve(at, nth=at.nth + (self._rank or 0)))
        if self._rank is None:
            return WRONG if kind == "string" else -1
        parameter = at.pointer.rstrip("/*").rpartition("/")[2]
        guesses = self._known.rank(self._owner, f"{parameter} {schema.get('format', '')}")
        if kind != "string":
            numbers = [int(each) for each in guesses if re.fullmatch("[0-9]{1,15}", each)]
            low, high = schema.get("minimum", 0), schema.get("maximum", 10**15)
            numbers = [number for number in (*numbers, 100, 1) if low <= number <= high]
            return numbers[(self._rank + at.nth) % len(numbers)] if numbers else low
        shortest, longest = schema.get("minLength", 0), schema.get("maxLength", _READ)
        fitting = [each for each in guesses if shortest <= len(each) <= longest]
        if pattern := schema.get("pattern"):
            fitting = [each for each in fitting if matches(pattern, each)]
        return fitting[(self._rank + at.nth) % len(fitting)] if fitting else fit_string(schema, 0)

    def fit_member(self, schema: Json, at: Position, required: bool) -> Json:
        """An optional parameter is often a filter, so the best guess leaves it out."""
        if not required and not (self._rank or 0) % 2:
            raise NoFit
        return self.fit(schema, at)

    def fit_array(self, schema: Json, at: Position, count: int = 1) -> Json:
        return super(HostileWriter, self).fit_array(schema, at, 1 + 9 * ((self._rank or 0) % 2))
