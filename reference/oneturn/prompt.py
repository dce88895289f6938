"""The two layouts of a prompt (spec/consequence.md, "Prompt")."""

from collections.abc import Sequence

from oneturn.hardened import harden_lesson, harden_work
from oneturn.judge import judge_lines
from oneturn.lessons import Lesson, Pending
from oneturn.text import clip, fold
from oneturn.wording import WORDING, Layout, Wording, instructions

WORK_LIMIT = 24_000
QUESTION_LIMIT = 240
CONSEQUENCE_LIMIT = 160


def build_prompt(
    work: str,
    lessons: Sequence[Lesson],
    pending: Sequence[Pending] = (),
    *,
    layout: Layout = "shortlist",
    graded: bool = True,
    hardened: bool = True,
    wording: Wording = WORDING,
) -> str:
    if hardened:
        work, lessons = harden_work(work, WORK_LIMIT), [harden_lesson(lesson) for lesson in lessons]
    work_part = "## Current work\n" + work[-WORK_LIMIT:]  # PROMPT-5
    if layout == "shortlist":  # PROMPT-2
        first, second = work_part, "## Lessons\n" + "\n".join(map(_shortlist_line, lessons))
    else:  # PROMPT-3: nothing before the work depends on it
        first, second = "## Lessons\n" + "\n".join(map(_whole_line, lessons)), work_part
    judging = judge_lines(pending, hardened, wording)
    return "\n".join([instructions(layout, graded, wording), "", first, "", second, *judging])


def _shortlist_line(lesson: Lesson) -> str:
    return f"[{lesson.id}] situations: {'; '.join(lesson.situations)} -> consequence: {lesson.consequence}"


def _whole_line(lesson: Lesson) -> str:
    """PROMPT-4."""
    question = clip(fold(lesson.question), QUESTION_LIMIT)
    consequence = clip(fold(lesson.consequence), CONSEQUENCE_LIMIT)
    return f"[{lesson.id}] {question} -> {consequence}" if consequence else f"[{lesson.id}] {question}"
