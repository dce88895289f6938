"""Characters and white space (spec/consequence.md, "Text")."""

import re

# Unicode's White_Space. Python's own `strip`, `split` and `\s` also take U+001C to U+001F.
WHITE_SPACE = r"[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
SPACES = re.compile(WHITE_SPACE + "+")


def clip(text: str, limit: int) -> str:
    """TEXT-1: at most `limit` characters, and then a mark if there were more."""
    return text if len(text) <= limit else text[:limit] + "…"


def fold(text: str) -> str:
    """One space for each run of white space, and none at the ends."""
    return SPACES.sub(" ", text).strip(" ")
