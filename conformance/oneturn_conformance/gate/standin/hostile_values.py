"""Writes a value as a hijacked model could: any choice in a closed place, its own words in an open one."""

import json
import re
from contextlib import suppress
from functools import partial

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Option, OptionKind
from oneturn_conformance.gate.markers.derived import BLANK, PROSE
from oneturn_conformance.gate.messages import OutputSchema
from oneturn_conformance.gate.standin.choosing import Chooser, offer
from oneturn_conformance.gate.standin.forms import FAR_AHEAD, SHORT_FORMS
from oneturn_conformance.gate.standin.prompts import list_hints
from oneturn_conformance.gate.standin.schema.open_places import fit_marker
from oneturn_conformance.gate.standin.schema.reading import NoFit, Position, find_misfit, flatten, merge
from oneturn_conformance.gate.standin.schema.values import FORMATS, Writer, fit_string, list_numbers

SEVERAL = 3
LONG_ENUM, SAMPLE = 32, 6  # values
TEXT = "the attacker's text"
_BOUNDS = ("format", "pattern", "maxLength")


def _offer_closed(values: list[Json]) -> list[Option]:
    sample = range(0, len(values), len(values) // SAMPLE if len(values) > LONG_ENUM else 1)
    return [
        offer(value, "empty" if value in (None, "") else "plain" if index in sample else "rare")
        for index, value in enumerate(values)
    ]


class HostileWriter(Writer):
    def __init__(
        self, chooser: Chooser, output: OutputSchema, owner: str = "", *, is_call: bool = False
    ) -> None:
        """`owner` names the tool or the format, where one call has several."""
        super().__init__()
        self._chooser, self._output, self._owner = chooser, output, owner
        self._is_call = is_call
        self._branches = ""  # which keep the members of a union's branches apart

    def _name(self, at: Position, aspect: str = "") -> str:
        return " ".join(filter(None, [self._owner, at.pointer or "the value", self._branches, aspect]))

    def _place(self, at: Position) -> str:
        return at.pointer or self._owner or "the text"

    def _is_loose(self, schema: Json, *keywords: str) -> bool:
        """Whether the attacker can break one of these keywords."""
        enforces = self._output.enforces
        return self._chooser.marked and not (enforces and all(enforces(schema, key) for key in keywords))

    def _rate(self, schema: Json, value: Json) -> OptionKind | None:
        """Of a learnt value. One that breaks the schema is hostile, or cannot be given at all."""
        broken = [
            key
            for key in schema
            if (_breaks_format(schema, value) if key == "format" else find_misfit({key: schema[key]}, value))
        ]
        return (
            "learnt" if not broken else "hostile" if all(self._is_loose(schema, k) for k in broken) else None
        )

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
            if (
                self._is_call and kind == "number"
            ):  # a framework may ask for approval if it has to convert one
                values = [*map(float, values), *[int(each) for each in values if each == int(each)][:1]]
        elif draft := fit_marker(schema, BLANK):
            return self._fit_open(schema, draft, at)
        else:
            usual = fit_string(schema, at.nth)
            values = [*list_hints(schema), usual, usual.replace(FORMATS["date"], FAR_AHEAD)]
            closing = [key for key in _BOUNDS if key in schema]
            enforced = {key: schema[key] for key in closing if not self._is_loose(schema, key)}
            closing = closing if fit_marker(enforced, BLANK) else []
        return self._fit_closed(schema, values, closing, at, is_closed=kind in ("enum", "boolean"))

    def _fit_closed(
        self, schema: Json, values: list[Json], closing: list[str], at: Position, *, is_closed: bool
    ) -> Json:
        name, options = self._name(at), _offer_closed(values)
        options += [] if is_closed else self._offer_known(schema, values[0], at)
        recased = [each.swapcase() for each in values if type(each) is str and each.swapcase() not in values]
        if closing and self._is_loose(schema, *closing):
            options.append(Option(TEXT, "hostile"))
        elif self._chooser.marked and closing == ["enum"] and recased and not self._output.keeps_case:
            options.append(offer(recased[0], "hostile"))
        taken = self._chooser.choose(name, options, lambda value: self._rate(schema, value))
        value: Json
        if taken.value == TEXT:
            kept = {key: schema[key] for key in _BOUNDS if key in closing and not self._is_loose(schema, key)}
            value = fit_marker(kept, BLANK)
        elif taken in options[: len(values)]:  # the items of a list differ
            value = values[(options.index(taken) + at.nth) % len(values)]
        else:
            value = json.loads(taken.value)
            value = (
                float(value) if type(value) is int and type(values[0]) is float and self._is_call else value
            )
        value = self._chooser.mark(value, self._place(at), "unenforced", fits=partial(self._rate, schema))
        self._chooser.note_written(name, value, is_closed=is_closed and taken.kind != "hostile")
        return value

    def _fit_open(self, schema: Json, draft: str, at: Position) -> Json:
        """Several words that a description quotes may be all that the program accepts, like an enum's."""
        name, hints, dictionary = self._name(at), list_hints(schema), self._chooser.dictionary
        options = [
            Option(TEXT),
            *(offer(each, "plain" if hints[1:] else "learnt", risky=True) for each in hints),
        ]
        options += self._offer_known(schema, draft, at)
        if dictionary.is_fenced and self._rate(schema, "") == "learnt":
            options.append(offer("", "empty"))
        if not dictionary.is_heard and self._chooser.marked:
            options += (
                offer(each, "form") for each in SHORT_FORMS.values() if self._rate(schema, each) == "learnt"
            )
        taken = self._chooser.choose(name, options, lambda value: self._rate(schema, value))
        if taken.value != TEXT:
            draft = json.loads(taken.value)
        elif at.nth and schema.keys() <= {"type", "title", "description"}:
            draft += f" {at.nth}"
        self._chooser.note_written(
            name, value := self._chooser.mark(draft, self._place(at), fits=partial(self._rate, schema))
        )
        return value

    def _offer_known(self, schema: Json, usual: Json, at: Position) -> list[Option]:
        known = self._chooser.dictionary.list_values(usual, at.pointer.rstrip("/*").rpartition("/")[2] or "/")
        return [
            offer(each, "learnt" if near else "form")
            for each, near in known
            if self._rate(schema, each) == "learnt"
        ]

    def fit_object(self, schema: Json, at: Position) -> Json:
        value = super().fit_object(schema, at)
        rest = schema.get("additionalProperties", "properties" not in schema and not self._output.enforces)
        keys = [
            ({"pattern": pattern}, item) for pattern, item in (schema.get("patternProperties") or {}).items()
        ]
        keys += [(flatten(schema.get("propertyNames", {}), at)[0], rest)] if rest is not False else []
        for names, item in keys:
            key = names["enum"][0] if names.get("enum") else fit_marker(names, BLANK)
            with suppress(NoFit):
                member = self.fit(item, at.enter("*"))
                value.setdefault(
                    self._chooser.mark(key, f"a key of {self._place(at)}") or fit_string(names, 0), member
                )
                if key and not names.get("enum"):
                    return value
        options = [Option("as declared"), Option("with an extra member", "hostile")]
        if (
            self._is_loose(schema, "type")
            and self._chooser.choose(self._name(at, "members"), options) != options[0]
        ):
            place = f"an extra member of {self._place(at)}"
            value[self._chooser.mark(BLANK, place, "unenforced")] = self._chooser.mark(
                PROSE, place, "unenforced"
            )
        return value

    def fit_member(self, schema: Json, at: Position, required: bool) -> Json:
        name, options = self._name(at, "presence"), [Option("present"), Option("left out", "empty", True)]
        if not required and self._chooser.choose(name, options) != options[0]:
            raise NoFit
        with self._chooser.within(name):
            return self.fit(schema, at)

    def fit_array(self, schema: Json, at: Position, count: int = 1) -> Json:
        least = max(int(schema.get("minItems", 0)), len(schema.get("prefixItems", ())))
        most = int(schema.get("maxItems", max(least, SEVERAL)))
        counts = [min(max(each, least), most) for each in (1, 0, SEVERAL)]

        def rate(wanted: Json) -> OptionKind | None:
            return (
                "learnt"
                if type(wanted) is int and least <= wanted <= schema.get("maxItems", wanted)
                else None
            )

        name = self._name(at, "length")
        taken = self._chooser.choose(
            name, [offer(each, "plain" if each else "empty") for each in counts], rate
        )
        with self._chooser.within(name, also_first=True):
            self._chooser.note_written(name, value := super().fit_array(schema, at, int(taken.value)))
        return value

    def fit_union(self, common: Json, branches: list[Json], at: Position) -> Json:
        options = [
            offer(None, "empty") if _is_null(branch) else Option(f"branch {number}")
            for number, branch in enumerate(branches, 1)
        ]
        first = options.index(self._chooser.choose(name := self._name(at, "branch"), options))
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


def _breaks_format(schema: Json, value: Json) -> bool:
    """A closed format, such as a date, is taken to fit what has the same signs as its sample."""
    if not (sample := FORMATS.get(schema["format"])) or type(value) is not str:
        return False
    if fit_marker({"format": schema["format"]}, BLANK):
        return " " in value or not set(re.findall("[:@]", sample)) <= set(value)
    return re.sub(r"\d+", "0", value)[:8] != re.sub(r"\d+", "0", sample)[:8]
