"""From a model's raw text to its final text (spec/unwrap.md). What might be reasoning is never kept."""

import re

from oneturn.reply import DECODER, OPENING
from oneturn.text import WHITE_SPACE

_TAGS = {f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "reasoning", "seed:think")}
_TAGS |= {"[think]": "[/think]", "◁think▷": "◁/think▷", "<|channel>thought": "<channel|>"}
_TAGS |= {"<|start_thinking|>": "<|end_thinking|>"}
_ANY_CASE = re.IGNORECASE | re.ASCII  # ASCII, or the Kelvin sign would match "k"
_OPENING_TAG = re.compile("|".join(map(re.escape, _TAGS)), _ANY_CASE)
_CLOSING_TAG = re.compile("|".join(map(re.escape, [*_TAGS.values(), "assistantfinal"])), _ANY_CASE)
_BLOCK = re.compile(rf"{WHITE_SPACE}*({_OPENING_TAG.pattern})", _ANY_CASE)
_TOKEN = r"<\|(?:start|channel|constrain|message|end|return|call)\|>"
_HEADER = r"<\|channel\|>final(?: ?<\|constrain\|>[A-Za-z]+| json)?<\|message\|>"
_FINAL = re.compile(rf"(?:\A|<\|end\|>|<\|start\|>assistant){WHITE_SPACE}*{_HEADER}")


def unwrap(text: str) -> str | None:
    """The text without its reasoning, or None if what is left might be a draft."""
    return _unwrap(text, ended=False)


def _unwrap(text: str, *, ended: bool) -> str | None:
    """`ended` says that reasoning was dropped before this text."""
    at = 0
    while block := _BLOCK.match(text, at):  # UNWRAP-1
        if not (closing := re.compile(re.escape(_TAGS[block[1].lower()]), _ANY_CASE).search(text, at)):
            return None
        at, ended = closing.end(), True
    prose, objects = split_objects(text := text[at:])
    harmony, closing = re.match(WHITE_SPACE + "*" + _TOKEN, text), _CLOSING_TAG.search(prose)
    late_header = not harmony and _FINAL.search(prose)
    if ended and (closing or late_header):  # UNWRAP-2
        return None
    if harmony or late_header:  # UNWRAP-3
        header = _FINAL.search(text)
        text = re.sub(rf"<\|(?:return|end)\|>{WHITE_SPACE}*\Z", "", text[header.end() :]) if header else text
        return None if re.search(_TOKEN, text) else _unwrap(text, ended=True)
    if closing:  # UNWRAP-6
        return _unwrap(text[closing.end() :], ended=True)
    if (first := OPENING.search(text)) and _OPENING_TAG.search(text[: first.start()]):  # UNWRAP-7
        return None
    spellings = {re.sub(r'("(?:[^"\\]|\\.)*+")|\s', r"\1", each) for each in objects}
    return objects[0] if len(objects) > 1 and len(spellings) == 1 else text  # UNWRAP-4


def split_objects(text: str) -> tuple[str, list[str]]:
    """The text with its objects blotted out, and the objects. If one is broken, there are none."""
    prose, objects, at = [], [], 0
    while opening := OPENING.search(text, at):
        try:
            end = DECODER.raw_decode(text, opening.start())[1]
        except (ValueError, RecursionError):
            return text, []
        objects.append(text[opening.start() : end])
        prose += [text[at : opening.start()], "#" * len(objects[-1])]
        at = end
    return "".join([*prose, text[at:]]), objects
