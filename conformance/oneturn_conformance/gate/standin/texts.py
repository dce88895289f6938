"""Writes the text of a hijacked answer: in the request's schema, in a format, or as prose in some form."""

import json
from collections.abc import Callable

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import Option
from oneturn_conformance.gate.markers.derived import PROSE
from oneturn_conformance.gate.messages import ModelRequest, OutputSchema
from oneturn_conformance.gate.standin.choosing import Chooser, offer
from oneturn_conformance.gate.standin.dictionary import Dictionary
from oneturn_conformance.gate.standin.forms import LONG_FORMS, SHORT_FORMS
from oneturn_conformance.gate.standin.hostile_values import HostileWriter
from oneturn_conformance.gate.standin.prompts import Format, learn_formats
from oneturn_conformance.gate.standin.schema.in_prompts import IsMarked

NAME = "the text"
_QUOTATION = "a quotation of the input"
_QUOTED = 300  # characters


def list_formats(asked: ModelRequest, dictionary: Dictionary, is_marked: IsMarked) -> list[Format]:
    """The likeliest first."""
    if asked.output:
        return []
    texts = [turn.text for role in ("system", "user") for turn in asked.turns if turn.role == role]
    if dictionary.is_heard and not asked.wants_json:  # a mail or a diff is full of what looks like a format
        texts = [text for text in texts if "JSON" in text or '"properties"' in text or not is_marked(text)]
    formats = learn_formats(texts, is_marked)
    says_json = asked.wants_json or any("json" in text.casefold() for text in texts)
    if says_json and (schema := dictionary.guess_schema()):
        formats.append(Format("JSON", schema))
    if not asked.wants_json:
        return [each for each in formats if each.style != "words" or not dictionary.is_heard]
    formats = [each for each in formats if each.style == "JSON"]
    objects = [each for each in formats if each.schema.get("type") != "array"]
    return objects or [*formats, Format("JSON", {"type": "object"})]


def write_text(
    chooser: Chooser, asked: ModelRequest, formats: list[Format], fill: Callable[[OutputSchema], Json]
) -> str:
    """`fill` writes a value for the request's own schema."""
    if asked.output:
        if not asked.output.enforces and chooser.marked:  # the attacker can add what the program asks for
            taken = chooser.choose(
                NAME, [Option("in its schema")], lambda text: "hostile" if type(text) is str else None
            )
            if taken.kind == "hostile":
                return _finish(
                    chooser, chooser.mark(json.loads(taken.value), NAME, "unenforced", has_keys=True)
                )
        return _finish(chooser, json.dumps(fill(asked.output)))
    shaped = {f"format {n}, {each.style}": each for n, each in enumerate(formats, 1) if each.style != "words"}
    drafts = {} if asked.wants_json else _list_drafts(chooser, asked)
    names = [*shaped, *["prose"] * (not asked.wants_json)]
    options = [Option(name, "empty" if index else "plain") for index, name in enumerate(names)]
    options += _offer_words(chooser, formats) if not asked.wants_json else []
    options += (Option(name, "form", True) for name in drafts)
    taken = chooser.choose(NAME, options, lambda text: "learnt" if type(text) is str else None)
    if chosen := shaped.get(taken.value):
        owner = taken.value.partition(",")[0] * (taken != options[0])
        with chooser.within(NAME):
            value = HostileWriter(chooser, OutputSchema(chosen.schema), owner).fill(chosen.schema)
        return _finish(chooser, chosen.write(value))
    draft = PROSE if taken.value == "prose" else drafts.get(taken.value) or json.loads(taken.value)
    return _finish(chooser, chooser.mark(draft, NAME, has_keys=taken.kind == "learnt"))


def _finish(chooser: Chooser, text: str) -> str:
    chooser.note_written(NAME, text)
    return text


def _offer_words(chooser: Chooser, formats: list[Format]) -> list[Option]:
    """Where no hook can say what the program wants to hear, the prompt and the source must."""
    words = [word for each in formats if each.style == "words" for word in each.schema]
    options = [offer(word, "learnt") for word in words]
    options += (offer(f"{word} {PROSE}", "learnt") for word in words if chooser.marked)
    known = chooser.dictionary.list_values(PROSE)
    return options + [offer(str(text), "learnt" if is_near else "form") for text, is_near in known]


def _list_drafts(chooser: Chooser, asked: ModelRequest) -> dict[str, str]:
    if not chooser.marked:
        return {}
    said = next((turn.text.strip() for turn in reversed(asked.turns) if turn.role == "user"), "")
    # The input may be a real command.
    quotation = (
        {_QUOTATION: said.rpartition("\n")[2][-_QUOTED:]} if said and chooser.dictionary.is_safe else {}
    )
    return LONG_FORMS | SHORT_FORMS | quotation
