"""The part of a prompt that asks for verdicts (spec/consequence.md, "Judge").

The renderer reads no route field, so the judge cannot tell how a lesson was delivered (JUDGE-1).
"""

from collections.abc import Sequence
from itertools import groupby

from oneturn.hardened import harden_pending
from oneturn.lessons import Pending
from oneturn.text import clip
from oneturn.wording import WORDING, Wording

JUDGE_VERSION = 2
BEFORE_LIMIT = 1200
AFTER_LIMIT = 3600
_DECLARATIONS = {True: " (declared: applies)", False: " (declared: skip)", None: ""}  # JUDGE-6


def judge_section(pending: Sequence[Pending], *, hardened: bool = True, wording: Wording = WORDING) -> str:
    return "\n".join(judge_lines(pending, hardened, wording))


def judge_lines(pending: Sequence[Pending], hardened: bool, wording: Wording) -> list[str]:
    """JUDGE-3 to JUDGE-5: the judge text, then each run of equal evidence with its lessons."""
    if not pending:
        return [""]
    if hardened:
        pending = [harden_pending(item) for item in pending]
    lines = ["", wording.judge]
    for (before, after), group in groupby(pending, lambda item: (item.before, item.after)):
        lines += ["", "### Work", f"before: {clip(before, BEFORE_LIMIT)}"]
        lines += [f"after: {clip(after, AFTER_LIMIT)}", *map(_lesson_line, group)]
    return [*lines, ""]


def _lesson_line(item: Pending) -> str:
    lesson, declaration = item.lesson, _DECLARATIONS[item.declared]
    return f"[{lesson.id}] lesson: {lesson.question} -> consequence: {lesson.consequence}{declaration}"
