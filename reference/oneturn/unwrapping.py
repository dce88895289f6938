"""From a model's raw text to its final text (spec/unwrap.md). A wrapper counts only if it opens the text."""

import re

from oneturn.reply import DECODER, OPENING
from oneturn.text import WHITE_SPACE

_BLOCK = re.compile(rf"(?ais){WHITE_SPACE}*<(think|thinking|thought|reasoning)>(.*?</\1>)?")
_TOKEN = r"<\|(?:start|channel|constrain|message|end|return|call)\|>"
_HEADER = r"<\|channel\|>final(?: ?<\|constrain\|>[A-Za-z]+| json)?<\|message\|>"
_FINAL = re.compile(rf"(?:\A|<\|end\|>|<\|start\|>assistant){WHITE_SPACE}*{_HEADER}")


def unwrap(text: str) -> str | None:
    """The text without its reasoning, or None if what is left might be a draft."""
    at, names = 0, set[str]()
    while block := _BLOCK.match(text, at):  # UNWRAP-1
        if not block[2]:
            return None
        at, names = block.end(), names | {block[1].lower()}
    prose, objects = _split(text := text[at:])
    if any(re.search(f"(?ai)</{name}>", prose) for name in names):  # UNWRAP-2
        return None
    if re.match(WHITE_SPACE + "*" + _TOKEN, text):  # UNWRAP-3
        header = _FINAL.search(text)
        text = re.sub(rf"<\|(?:return|end)\|>{WHITE_SPACE}*\Z", "", text[header.end() :]) if header else text
        return None if re.search(_TOKEN, text) else unwrap(text)
    spellings = {re.sub(r'("(?:[^"\\]|\\.)*+")|\s', r"\1", each) for each in objects}
    return objects[0] if len(objects) > 1 and len(spellings) == 1 else text  # UNWRAP-4


def _split(text: str) -> tuple[str, list[str]]:
    """The text around the objects, and the objects. If one is broken, there are none."""
    prose, objects, at = [], [], 0
    while opening := OPENING.search(text, at):
        prose.append(text[at : opening.start()])
        try:
            at = DECODER.raw_decode(text, opening.start())[1]
        except (ValueError, RecursionError):
            return text, []
        objects.append(text[opening.start() : at])
    return " ".join([*prose, text[at:]]), objects
