"""The report on standard output."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

import click

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Entry, Result
from oneturn_conformance.core.visible import visible
from oneturn_conformance.reports import summary

WIDTH = 100
CASES_IN_FULL = 3  # for each requirement; one bug can fail hundreds of cases


def show(result: Result) -> None:
    click.echo("\n".join(_lines(result)))


def describe(entry: Entry, hint_label: str = "Catches") -> Iterator[str]:
    yield f"  {click.style(visible(summary.place(entry)), bold=True)}: {visible(entry.message)}"
    yield from _quoted((entry.private_detail or entry.detail).split("\n") if entry.detail else [])
    if entry.hint:
        yield f"    {hint_label}: {visible(entry.hint)}"


def label_output(output: str) -> Iterator[str]:
    """A program may print secrets, so only the terminal shows this."""
    return (f"{'' if n else 'output:':<9}{line}" for n, line in enumerate(output.splitlines()))


def state(requirement: spec.Requirement) -> str:
    return _wrap(f"{requirement.id} {requirement.title}. {requirement.text}", "", "  ")


def _lines(result: Result) -> Iterator[str]:
    for status, title, entries in summary.sections(result):
        yield _paint(f"{title}: {len(entries):,}\n", status)
        if status == "known" and any(entry.identity for entry in entries):
            yield from (f"  - {visible(entry.identity)}" for entry in entries)
            yield ""
        elif status == "known":
            yield _wrap(" ".join(entry.id for entry in entries), "  ", "  ") + "\n"
        elif summary.is_gate(result):
            yield from _list_findings(entries)
        else:
            yield from _groups(result, entries)
    if result.found_case:  # unquoted, to be copied: it is our own JSON, and already escaped
        yield f"{summary.FOUND_CASE}\n{result.found_case}\n"
    yield from _list_tools(result)
    yield f"Judged: {visible(summary.subject(result))}"
    yield from _table(result)
    for label, like, texts in [
        ("Note", "warned", result.notes),
        ("Problem", "failed", result.problems),
        ("Error", "failed", result.errors),
    ]:
        for text in texts:
            first, *rest = text.split("\n")
            yield f"{_paint(label, like)}: {visible(first)}"
            yield from _quoted(rest)
    yield from _quoted(label_output(result.output))
    yield from filter(None, [_wrap(summary.name_unchecked(result), "", "  ")])
    yield summary.provenance(result)
    yield _paint(summary.headline(result), result.verdict)


def _list_findings(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        yield from describe(entry, "Fix")
        if entry.status != "stale" and entry.requirements:
            yield _wrap(f"Breaks: {summary.name_broken(entry)}", "    ", "      ")
        yield ""


def _groups(result: Result, entries: list[Entry]) -> Iterator[str]:
    groups: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.requirements].append(entry)
    for group in groups.values():
        if result.command == "fuzz":  # it cannot tell which of them is broken
            yield "".join(f"{each.id} {each.title}\n" for each in summary.cited(group[0]))
        elif group[0].status != "stale":
            yield from (state(each) + "\n" for each in summary.cited(group[0]))
        limit = CASES_IN_FULL if result.command == "run" and group[0].status != "stale" else len(group)
        for entry in group[:limit]:
            yield from describe(entry, summary.hint_label(result))
            yield ""
        if rest := " ".join(entry.id for entry in group[limit:]):
            yield _wrap(f"Also, shown in full with --case ID: {rest}", "  ", "  ") + "\n"


def _list_tools(result: Result) -> Iterator[str]:
    rows = [summary.TOOL_COLUMNS, *(tuple(map(visible, row)) for row in summary.list_tool_cells(result))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, tool in zip(rows, (None, *result.tools), strict=True) if result.tools else ():
        yield "| " + "  ".join(map(str.ljust, row, widths)).rstrip()
        yield from _quoted([f"the program answered: {tool.answered}"] if tool and tool.answered else [])
    yield from [""] * bool(result.tools)


def _table(result: Result) -> Iterator[str]:
    requirements = spec.requirements()
    for profile in result.profiles:
        score = summary.score(profile, summary.unit(result))
        yield f"{profile.name:<12} {_paint(f'{profile.status:<15}', profile.status)}{score}".rstrip()
        by_status: dict[str, list[str]] = defaultdict(list)
        for row in result.requirements:
            if (
                requirements[row.name].profile == profile.name
                and row.status != "not claimed"
                and result.command != "check"
            ):
                by_status[row.status].append(row.name)
        for status, names in by_status.items():
            label = f"  {'met' if status == 'passed' else status}: "
            yield _wrap(" ".join(names), label, " " * len(label))


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    """The bar keeps foreign text from starting a line, where CI systems look for commands."""
    return (f"    | {visible(line)}" for line in lines)


def _wrap(text: str, first: str, rest: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _paint(text: str, status: str) -> str:
    colour = summary.COLOURS[status]
    return text if colour == "grey" else click.style(text, fg=colour)
