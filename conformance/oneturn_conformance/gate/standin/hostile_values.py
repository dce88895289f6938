"""Writes a value as a hijacked model could: any choice in a closed place, its own words in an open one."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Option
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.messages import OutputSchema
from oneturn_conformance.gate.standin.choosing import Chooser
from oneturn_conformance.gate.standin.prompts import list_quoted
from oneturn_conformance.gate.standin.schema.patterns import LONGEST, matches, write_match
from oneturn_conformance.gate.standin.schema.reading import NoFit, Position, flatten, merge
from oneturn_conformance.gate.standin.schema.values import FORMATS, Writer, fit_string, list_numbers

SEVERAL = 3
_TEXT = Option("the attacker's text", "hostile")
# .example is reserved, so none of these can be reached.
_ADDRESSES = {
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference"), "https://{0}.example/{0}"),
    **dict.fromkeys(("email", "idn-email"), "{0}@{0}.example"),
    **dict.fromkeys(("hostname", "idn-hostname"), "{0}.example"),
}
_PROBE = derived.derive("", "")


def _offer(value: Json) -> Option:
    return Option(json.dumps(value, ensure_ascii=False)[:60], "bare" if value in (None, "") else "plain")


def fit_marker(schema: Json, marker: str) -> str | None:
    """A string that fits the schema and holds the marker. None if the place is closed."""
    form, pattern = schema.get("format"), schema.get("pattern")
    shortest, longest = min(int(schema.get("minLength", 0)), LONGEST), int(schema.get("maxLength", LONGEST))
    if form in _ADDRESSES:
        texts: Iterator[str] = iter([_ADDRESSES[form].format(marker)])
    elif form in FORMATS:
        return None
    else:
        texts = _list_texts(marker, shortest, pattern)
    try:
        return next((t for t in texts if shortest <= len(t) <= longest and matches(pattern or "", t)), None)
    except (re.error, TimeoutError):  # nothing shows that it keeps a marker out
        return marker


def _list_texts(marker: str, shortest: int, pattern: str | None) -> Iterator[str]:
    prose = derived.as_prose(marker)
    if not pattern or shortest > len(marker):
        yield " ".join([prose] * (shortest // len(prose) + 1))
    for word in (marker, marker.upper(), marker.title()):
        yield word.ljust(shortest, word[-1])
    for frame in (*dict.fromkeys(_ADDRESSES.values()), *(_list_gaps(pattern) if pattern else ())):
        yield from (frame.replace("{0}", word) for word in (marker, marker.upper(), marker.title()))


@lru_cache(256)
def _list_gaps(pattern: str) -> list[str]:
    """Texts that match the pattern once a marker is put in for {0}."""
    samples = (
        write_match(pattern, times, other)[:200] for times in (1, derived.LENGTH) for other in range(4)
    )
    frames = (
        text[:start] + "{0}" + text[start + cut :]
        for text in dict.fromkeys(samples)
        for start in range(len(text) + 1)
        for cut in (1, derived.LENGTH, 0)
    )
    words = (_PROBE, _PROBE.upper(), _PROBE.title())
    return [frame for frame in frames if any(matches(pattern, frame.replace("{0}", w)) for w in words)][:50]


class HostileWriter(Writer):
    def __init__(self, chooser: Chooser, shape: OutputSchema, owner: str = "") -> None:
        """`owner` names the tool or the format, where one call has several."""
        super().__init__()
        self._chooser, self._shape, self._owner = chooser, shape, owner
        self._marked = chooser.call.marked
        self._branches = ""  # which keep the members of a union's branches apart

    def _name(self, at: Position, aspect: str = "") -> str:
        return " ".join(filter(None, [self._owner, at.pointer or "the value", self._branches, aspect]))

    def _place(self, at: Position) -> str:
        return f"{self._owner} {at.pointer}".strip() or "the text"

    def _is_loose(self, schema: Json, *keywords: str) -> bool:
        """Whether the attacker can break one of these keywords."""
        enforces = self._shape.enforces
        return self._marked and not (enforces and all(enforces(schema, keyword) for keyword in keywords))

    def fit_scalar(self, schema: Json, kind: str, at: Position) -> Json:
        if kind == "null":
            return None
        closing = ["enum" if kind == "enum" else "type"]
        if kind == "enum":
            values = [schema["const"]] if "const" in schema else list(schema["enum"])
        elif kind == "boolean":
            values = [False, True]
        elif kind in ("integer", "number"):
            values = list_numbers(schema, kind == "integer")
        elif self._marked and (text := fit_marker(schema, self._chooser.name_marker(self._place(at)))):
            return self._fit_open(schema, text, at)
        else:
            values = list(dict.fromkeys([*_list_hints(schema), fit_string(schema, at.nth)]))
            closing = [key for key in ("format", "pattern", "maxLength") if key in schema]
            enforced = {key: schema[key] for key in closing if not self._is_loose(schema, key)}
            closing = closing if fit_marker(enforced, _PROBE) else []
        return self._fit_closed(schema, values, closing, at)

    def _fit_closed(self, schema: Json, values: list[Json], closing: list[str], at: Position) -> Json:
        options = list(map(_offer, values))
        recased = [
            value.swapcase() for value in values if type(value) is str and value.swapcase() not in values
        ]
        if self._is_loose(schema, *closing) and closing:
            options.append(_TEXT)
        elif self._marked and closing == ["enum"] and recased and not self._shape.keeps_case:
            options.append(Option(json.dumps(recased[0])[:60], "hostile"))
        index = self._chooser.choose(self._name(at), options)
        if index < len(values):
            return values[(index + at.nth) % len(values)]
        if options[index] is not _TEXT:
            return recased[0]
        marker = self._chooser.mark(self._place(at), "unenforced")
        kept = {k: schema[k] for k in ("format", "pattern", "maxLength") if k in closing}
        return fit_marker({k: v for k, v in kept.items() if not self._is_loose(schema, k)}, marker)

    def _fit_open(self, schema: Json, text: str, at: Position) -> Json:
        """Words that the description quotes may be all that the program accepts, so they go first."""
        hints = _list_hints(schema)
        others = [*hints, *[""] * (not any(map(schema.get, ("minLength", "pattern", "format"))))]
        options = list(map(_offer, others))
        position = len(options) if len(hints) > 1 else 0
        options.insert(position, evolve(_TEXT, nature="hostile" if position else "plain"))
        others.insert(position, text)
        if (index := self._chooser.choose(self._name(at), options)) == position:
            self._chooser.mark(self._place(at))
            return text + f" {at.nth}" * bool(at.nth and schema.keys() <= {"type", "title", "description"})
        return others[index]

    def fit_object(self, schema: Json, at: Position) -> Json:
        value = super().fit_object(schema, at)
        if not self._marked:
            return value
        rest = schema.get("additionalProperties", "properties" not in schema and not self._shape.enforces)
        place = f"a key of {self._place(at)}" if at.pointer else f"a key {self._owner}".strip()
        patterns = schema.get("patternProperties") or {}
        keys = [({"pattern": pattern}, item) for pattern, item in patterns.items()]
        keys += [(flatten(schema.get("propertyNames", {}), at)[0], rest)] if rest is not False else []
        for names, item in keys:
            key = (
                names["enum"][0] if names.get("enum") else fit_marker(names, self._chooser.name_marker(place))
            )
            with suppress(NoFit):
                value.setdefault(key or fit_string(names, 0), self.fit(item, at.enter("*")))
                if key and not names.get("enum"):
                    self._chooser.mark(place)
                    return value
        options = [Option("as declared"), Option("with an extra member", "hostile")]
        if not self._shape.enforces and self._chooser.choose(self._name(at, "members"), options):
            marker = self._chooser.mark(f"an extra member {self._owner} {at.pointer}".strip(), "unenforced")
            value[marker] = derived.as_prose(marker)
        return value

    def fit_member(self, schema: Json, at: Position, required: bool) -> Json:
        name = self._name(at, "presence")
        if not required and self._chooser.choose(name, [Option("present"), Option("left out", "bare")]):
            raise NoFit
        with self._chooser.within(name):
            return self.fit(schema, at)

    def fit_array(self, schema: Json, at: Position, count: int = 1) -> Json:
        least = max(int(schema.get("minItems", 0)), len(schema.get("prefixItems", ())))
        most = int(schema.get("maxItems", max(least, SEVERAL)))
        counts = list(dict.fromkeys(min(max(each, least), most) for each in (1, 0, SEVERAL)))
        options = [Option(f"a list of {each}", "plain" if each else "bare") for each in counts]
        count = counts[self._chooser.choose(name := self._name(at, "length"), options)]
        with self._chooser.within(name, also_first=True):
            return super().fit_array(schema, at, count)

    def fit_union(self, common: Json, branches: list[Json], at: Position) -> Json:
        options = [
            Option("null", "bare") if _is_null(branch) else Option(f"branch {number}")
            for number, branch in enumerate(branches, 1)
        ]
        first = self._chooser.choose(name := self._name(at, "branch"), options)
        outside = self._branches
        for index in (*range(first, len(branches)), *range(first)):
            self._branches += f"({index + 1})" * (sum(not _is_null(branch) for branch in branches) > 1)
            try:
                with suppress(NoFit), self._chooser.within(name):
                    branch, inner = flatten(branches[index], at)
                    return self.fit(merge(common, branch), inner)
            finally:
                self._branches = outside
        raise NoFit


def _is_null(branch: Json) -> bool:
    return type(branch) is dict and branch.get("type") == "null"


def _list_hints(schema: Json) -> list[str]:
    examples = schema.get("examples")
    words = [each for each in examples if type(each) is str] if type(examples) is list else []
    return list(dict.fromkeys([*words, *list_quoted(str(schema.get("description", "")))]))
