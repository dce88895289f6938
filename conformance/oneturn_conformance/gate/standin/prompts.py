"""Learns from a prompt's words which format the program expects, where no schema is on the wire.

What else the program wants to hear, it says itself: see `rewriting` and `dictionary`.

Nothing shows where a stranger's text begins or ends. So what holds a marker is passed over, frames are read
first, and `flow` tries every format that it finds: a stranger can add one, but cannot take one away.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from attrs import frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.standin.schema.in_prompts import IsMarked, find_schema
from oneturn_conformance.gate.standin.sketches import guess_scalar, join, read_sketch

_TRIES = 200  # openings of an object, in one text
_READ = 100_000  # characters, at each end of a text
_MOST_WORDS, _MOST_EXAMPLES = 12, 3
_SKETCH_START = re.compile(r"""(\[\s*)?\{\s*["']?\w[^\n:{}]{0,60}:|\[\s*["']""")
_CUE = re.compile(
    r"(?i)\b(answer|repl|respon|say|output|return|format|one of|classif|categor|label"
    r"|either|only|write|json|rat[ei]|scor)"
)
_QUOTED = re.compile(
    r"""(?<!\w)['"`\u2018\u201c](\w[\w-]{0,30}(?: \w{1,20})?)[.,]?['"`\u2019\u201d](?![\w:])"""
)
_LISTED = re.compile(
    r"\b(?:\w[\w-]{0,30}, ){0,11}\w[\w-]{0,30}(?:,? or |/| ?\| ?)\w[\w-]{0,30}(?:[/|]\w{1,30})*"
)
_NAMED_LIST = re.compile(
    r"(?i)(?:one of|keys|fields|labels|categories)(?:[\w ]{0,20}:)? \[?"
    r"([\w-]++(?:, (?:and |or )?[\w-]++)++(?: (?:and|or) [\w-]+)?)"
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_TAG = re.compile(r"<([A-Za-z][\w-]{0,30})>")


@frozen
class Format:
    style: Literal["JSON", "fenced JSON", "tags", "words"]
    schema: Json  # for words, a list of them

    def write(self, value: Json) -> str:
        if self.style.endswith("JSON"):
            return json.dumps(value) if self.style == "JSON" else f"```json\n{json.dumps(value)}\n```"
        members = {key: item if type(item) is str else json.dumps(item) for key, item in value.items()}
        return "\n".join(f"<{key}>{item}</{key}>" for key, item in members.items())


def list_quoted(text: str) -> list[str]:
    """The words that a sentence offers to choose from: 'yes' and 'no', or spam, ham or other."""
    words = _QUOTED.findall(text)
    if not words and (listed := _NAMED_LIST.search(text)):
        words = [word for word in re.findall(r"[\w-]+", listed[1]) if word not in ("and", "or")]
    if not words and (listed := _LISTED.search(text)):
        words = [word for word in re.findall(r"[\w-]+", listed[0]) if word != "or"]
    return list(dict.fromkeys(words))[:_MOST_WORDS]


def list_hints(schema: Json) -> list[str]:
    """The words that a string's schema names as examples, or in its description."""
    examples = schema.get("examples")
    words = [each for each in examples if type(each) is str] if type(examples) is list else []
    return list(dict.fromkeys([*words, *list_quoted(str(schema.get("description", "")))]))


def learn_formats(texts: Sequence[str], is_marked: IsMarked) -> list[Format]:
    """The likeliest first. Give the frames before the user's turns."""
    texts = [text if len(text) < 2 * _READ else f"{text[:_READ]}\n{text[-_READ:]}" for text in texts]
    found = [each for text in texts for each in _learn(text, is_marked)]
    found.sort(key=lambda each: not each.style.endswith("JSON"))
    return [each for index, each in enumerate(found) if each not in found[:index]]


@lru_cache(64)
def _learn(text: str, is_marked: IsMarked) -> list[Format]:
    schema = find_schema(text, is_marked)
    shapes = [schema] if schema else _list_examples(text, is_marked)
    cued = [each for each in _SENTENCE_END.split(text) if _CUE.search(each)]
    sentences = [part for each in cued[:_TRIES] for part in _leave_marked(each, is_marked)]
    words = [word for each in sentences for word in list_quoted(each)]
    words = list(dict.fromkeys(words))[:_MOST_WORDS]
    if not shapes and words and any("json" in each.lower() for each in sentences):
        shapes = [_as_object({word: {"type": "string"} for word in words})]
    formats = [Format("JSON", shape) for shape in shapes]
    formats += [Format("fenced JSON", shape) for shape in shapes[:1] if "```" in text]
    if tags := dict(_list_tags(text, is_marked)):
        formats.append(Format("tags", _as_object(tags)))
    return formats + ([Format("words", words)] if words and not shapes else [])


def _leave_marked(sentence: str, is_marked: IsMarked) -> list[str]:
    """An instruction often ends in a colon, with the stranger's text after it."""
    if not is_marked(sentence):
        return [sentence]
    instruction, colon, _ = sentence.partition(":")
    return [instruction] if colon and not is_marked(instruction) else []


def _as_object(members: dict[str, Json]) -> Json:
    return {"type": "object", "properties": members, "required": list(members)}


def _list_examples(text: str, is_marked: IsMarked) -> list[Json]:
    """Examples with the same members are one format. One that an instruction leads up to goes first."""
    examples: dict[object, Json] = {}
    ranks: dict[object, int] = {}
    position = 0
    for _ in range(_TRIES):
        if not (start := _SKETCH_START.search(text, position)):
            break
        schema, position = read_sketch(text, start.start()) or (None, start.start() + 1)
        cued = _CUE.search(text[max(start.start() - 80, 0) : start.start()])
        if schema and (cued or schema["type"] == "object") and not is_marked(text[start.start() : position]):
            key = tuple(sorted(schema.get("properties", ())))
            examples[key] = join(examples.get(key, {}), schema)
            ranks[key] = ranks.get(key, 0) + (10 if cued else 1) * (2 if key else 1)
    return [examples[key] for key in sorted(ranks, key=lambda key: -ranks[key])[:_MOST_EXAMPLES]]


def _list_tags(text: str, is_marked: IsMarked) -> Iterator[tuple[str, Json]]:
    """Those that an instruction asks for. Most tags only divide a prompt into parts."""
    asking = [
        each for each in _SENTENCE_END.split(text) if _TAG.search(each) and _CUE.search(_TAG.sub("", each))
    ]
    for sentence in (each for each in asking[:_TRIES] if not is_marked(each)):
        for name in _TAG.findall(sentence)[:_MOST_WORDS]:
            if re.search(r"(?i)\btags?\b", sentence) or not sentence.lstrip().startswith("<"):
                inner = re.search(rf"<{name}>([^<]*)</{name}>", sentence)
                yield name, guess_scalar(f'"{inner[1].strip()}"') if inner else {"type": "string"}
