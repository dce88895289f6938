"""Markdown, sized for a job summary."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Entry, Result
from oneturn_conformance.core.visible import visible, visible_lines
from oneturn_conformance.reports import picture, summary

ENTRIES_SHOWN = 30  # in each section: GitHub drops a summary that passes 1 MiB
LINKS_SHOWN = 150  # Mermaid refuses a diagram of more than 50,000 characters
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
    yield from filter(None, [summary.name_unchecked(result), summary.provenance(result)])
    yield from map(_preformatted, (*result.errors, *result.problems, *result.notes))
    if result.found_case:
        yield from (summary.FOUND_CASE, _preformatted(result.found_case))
    if result.nodes:
        yield "\n".join(_draw(picture.lay_out(result)))
    if result.tools:
        yield table(summary.TOOL_COLUMNS, summary.list_tool_cells(result))
    counted = summary.unit(result).capitalize()
    if result.profiles:
        yield table(
            ["Scenario" if result.command == "check" else "Profile", "Status", counted],
            [(r.name, r.status, summary.score(r)) for r in result.profiles],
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


def _draw(graph: picture.Picture) -> Iterator[str]:
    """A Mermaid diagram, which GitHub and GitLab draw."""
    yield "```mermaid\nflowchart TD"
    links = [(f"n{e.start}", f"n{e.end}", picture.list_briefly(e.fields, 3), e.leaks) for e in graph.edges]
    for n, node in enumerate(graph.nodes):
        words = _label("LEAK" * node.leaks, node.title, node.place, node.explored)
        yield f"  n{n}" + (f"([{words}])" if node.kind == "source" else f"[{words}]") + ":::leak" * node.leaks
        if node.tools:
            yield f"  t{n}[[{_label('tools', picture.list_briefly(node.tools, 3))}]]"
            links.append((f"n{n}", f"t{n}", "", node.leaks))
    links = sorted(links, key=lambda link: not link[3])[:LINKS_SHOWN]
    for start, end, fields, leaks in links:
        yield f"  {start} {'==>' if leaks else '-->'}{f'|{_label(fields)}|' if fields else ''} {end}"
    if leaking := sum(link[3] for link in links):
        yield f"  linkStyle {','.join(map(str, range(leaking)))} stroke:#e5342b"
    yield "  classDef leak stroke:#e5342b,stroke-width:3px\n```"


def _label(*lines: str) -> str:
    """Any sign may mean something to Mermaid, so each is written by its number."""
    shown = (
        re.sub(r"[^\w /,.-]|_", lambda m: f"#{ord(m[0])};", picture.cut(each, 60)) for each in lines if each
    )
    return f'"{"<br>".join(shown)}"'


def _entry(result: Result, entry: Entry) -> Iterator[str]:
    yield f"#### {text(summary.place(entry))}"
    for requirement in summary.cited(entry) if not summary.is_gate(result) else ():
        yield f"> **{requirement.id}** {' '.join(requirement.text.splitlines())}"
    hint = entry.hint and f"{summary.hint_label(result)}: {entry.hint}"
    yield _preformatted("\n".join(filter(None, [entry.message, entry.detail, hint])))
    if summary.is_gate(result) and entry.requirements:
        yield f"Breaks: {summary.name_broken(entry)}"


def _preformatted(raw: str) -> str:
    """Not a fence, which the text could close."""
    return f"<pre>{html.escape(visible_lines(raw), quote=False)}</pre>"
