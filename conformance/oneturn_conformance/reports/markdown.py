"""Markdown, sized for a job summary."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Entry, Result
from oneturn_conformance.core.visible import visible, visible_lines
from oneturn_conformance.reports import summary

ENTRIES_SHOWN = 30  # in each section: GitHub drops a summary that passes 1 MiB
# Markup, and what a renderer turns into a link, a mention, an emoji or mathematics.
_ACTIVE = re.compile(r"[\\`*_\[\]|~#$@!]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def text(raw: str) -> str:
    """Safe inside a line, though not at its start."""
    return _ACTIVE.sub(r"\\\g<0>", html.escape(visible(raw), quote=False))


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(text, row))} |" for row in (head, ["---"] * len(head), *rows))


def render(result: Result) -> str:
    return "\n\n".join(_blocks(result)) + "\n"


def _blocks(result: Result) -> Iterator[str]:
    yield f"## oneturn {result.command}: {text(summary.subject(result))}"
    yield f"**{summary.headline(result)}**"
    yield summary.provenance(result)
    yield from map(_preformatted, (*result.errors, *result.problems, *result.notes))
    if result.found_case:
        yield from (summary.FOUND_CASE, _preformatted(result.found_case))
    counted = summary.unit(result).capitalize()
    if result.profiles:
        yield table(
            ["Profile", "Status", counted], [(r.name, r.status, summary.score(r)) for r in result.profiles]
        )
    if result.requirements:
        titles = spec.requirements()
        rows = [(r.name, titles[r.name].title, r.status, summary.score(r)) for r in result.requirements]
        yield "<details><summary>By requirement</summary>"
        yield table(["Requirement", "Title", "Status", counted], rows)
        yield "</details>"
    for _, title, entries in reversed(summary.sections(result)):
        yield f"### {title}: {len(entries):,}"
        for entry in entries[:ENTRIES_SHOWN]:
            yield from _entry(result, entry)
        if len(entries) > ENTRIES_SHOWN:
            yield f"The JSON and HTML reports have the other {len(entries) - ENTRIES_SHOWN:,}."


def _entry(result: Result, entry: Entry) -> Iterator[str]:
    yield f"#### {text(summary.place(entry))}"
    for requirement in summary.cited(entry):
        yield f"> **{requirement.id}** {' '.join(requirement.text.splitlines())}"
    hint = entry.hint and f"{summary.hint_label(result)}: {entry.hint}"
    yield _preformatted("\n".join(filter(None, [entry.message, entry.detail, hint])))


def _preformatted(raw: str) -> str:
    """Not a fence, which the text could close."""
    return f"<pre>{html.escape(visible_lines(raw), quote=False)}</pre>"
