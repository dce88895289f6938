"""Rewrites untrusted text before it is rendered, so that it cannot pass for structure (spec/hardened.md)."""

import re

from attrs import evolve

from oneturn.lessons import Lesson, Pending
from oneturn.text import WHITE_SPACE

# Unicode's mandatory breaks, and the three separators at which some programs also split lines.
_BREAKS = r"\n-\r\x1c-\x1e\x85\u2028\u2029"
_LINE_BREAK = re.compile(rf"\r\n|[{_BREAKS}]")
_LABEL = re.compile(rf"(?<![a-z])(?:declared|lesson)(?={WHITE_SPACE}*:)", re.IGNORECASE | re.ASCII)
_UNSAFE_IN_ID = re.compile(rf'[{_BREAKS}\]("\\]')


def _quote(text: str) -> str:
    # The break itself stays, so unequal texts stay unequal and evidence groups as it did.
    return _LINE_BREAK.sub(r"\g<0>| ", text)


def _flatten(text: str) -> str:
    return _LABEL.sub(r'quoted "\g<0>"', _LINE_BREAK.sub(" ", text))


def harden_work(work: str, limit: int) -> str:
    """HARD-1. The result fits the limit: a cut by the renderer would take the first line's bar."""
    quoted = "| " + _quote(work)
    return quoted if len(quoted) <= limit else "| …" + quoted[3 - limit :]


def harden_lesson(lesson: Lesson) -> Lesson:
    """HARD-3 and HARD-4. A model that copies the escaped id into JSON names the true id."""
    return Lesson(
        id=_UNSAFE_IN_ID.sub(lambda match: f"\\u{ord(match[0]):04x}", lesson.id),
        question=_flatten(lesson.question),
        situations=map(_flatten, lesson.situations),
        consequence=_flatten(lesson.consequence),
    )


def harden_pending(item: Pending) -> Pending:
    """HARD-2 and HARD-5."""
    lesson, before, after = harden_lesson(item.lesson), _quote(item.before), _quote(item.after)
    declared = None if item.stripped or item.channel == "placebo" else item.declared
    return evolve(item, lesson=lesson, before=before, after=after, declared=declared)
