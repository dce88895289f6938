"""The words that every report shares, so that no format can say something kinder than another."""

import re

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import SEVERITIES, Entry, EntryStatus, Result, Row

# Least urgent first, since a terminal shows the end.
_SECTIONS: dict[EntryStatus, str] = {
    "known": "Known failures",
    "warned": "Warnings (they fail under --strict)",
    "gap": "Gaps: what follows these places was not seen",
    "stale": "Stale lines in the known-failures file",
    "failed": "Failures",
}
FOUND_CASE = "As a case for the corpus, citing each requirement that may be the broken one:"
COLOURS = {
    "conforms": "green",
    "passed": "green",
    "fails": "red",
    "failed": "red",
    "stale": "red",
    "not judged": "red",
    "gap": "red",
    "warned": "yellow",
    "known": "yellow",
    "known failures": "yellow",
    "partial": "yellow",
    "not run": "grey",
    "not claimed": "grey",
}


def subject(result: Result) -> str:
    return f"{result.name} {result.version}".strip()


def provenance(result: Result) -> str:
    suite = f"suite {result.suite_version}, " * bool(result.suite_version)
    return f"{suite}spec {result.spec_version}, corpus {result.corpus_digest}"


def name_unchecked(result: Result) -> str:
    """For an implementation. A gate's report has a row for each of its requirements."""
    is_due = not is_gate(result) and result.unchecked
    return f"No case checked: {' '.join(result.unchecked)}." if is_due else ""


def name_broken(entry: Entry) -> str:
    """For a gate's finding, whose reader wants the line to change and not the rule's wording."""
    names = "; ".join(f"{each.id} {each.title}" for each in cited(entry))
    return names and f"{names}. `oneturn explain ID` has the text."


def is_gate(result: Result) -> bool:
    return result.command not in ("run", "fuzz")


def count(result: Result, status: EntryStatus) -> int:
    return sum(entry.status == status for entry in result.entries)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def claimed(result: Result) -> list[str]:
    return [row.name for row in result.profiles if row.status != "not claimed"]


TOOL_COLUMNS = ("Tool", "Can a stranger make it act?", "With which arguments", "What stops them")


def list_tool_cells(result: Result) -> list[tuple[str, ...]]:
    return [(row.name, "yes" if row.can_act else "no", row.arguments, row.stopped_by) for row in result.tools]


def headline(result: Result) -> str:
    """The verdict as one sentence, with no foreign text in it."""
    warnings = f", with {plural(count(result, 'warned'), 'warning')}" if count(result, "warned") else ""
    match result.verdict:
        case "conforms" if result.command == "flow":
            basis = " The program is guarded, and not quarantined." * bool(result.declarations)
            return f"Explored{' strictly' if result.strict else ''}: no leak found{warnings}.{basis}"
        case "partial" if result.command == "flow":
            return (
                f"No leak in this one run{warnings}. That is not an exploration: leave out --replay for one."
            )
        case "partial" if result.command == "check":
            return f"No failure in {', '.join(claimed(result))}{warnings}. The other scenarios were not run."
        case "conforms":
            how = " strictly" if result.strict else ""
            return f"Conforms{how}: {', '.join(claimed(result))}{warnings}."
        case "partial" if result.command == "fuzz":
            return "No difference found. That is not a claim of conformance: run the corpus for one."
        case "partial":
            return f"Partial run: no failure in the selection{warnings}. That is not full conformance."
        case "known failures":
            known = plural(count(result, "known"), "known failure")
            where = " in the selection" if result.partial else ""
            return f"No new failure{where}, but {known}. That is not full conformance."
        case "not judged" if failures := count(result, "failed"):
            return f"Not judged in full, with {plural(failures, 'failure')} so far."
        case "not judged" if gaps := count(result, "gap"):
            return f"No leak found, but {plural(gaps, 'gap')}. That is not a pass."
        case "not judged":
            return "Nothing could be judged."
    leaks = sum(each.status == "failed" and each.is_leak for each in result.entries) * (
        result.command == "flow"
    )
    others = "other failure" if leaks else "failure"
    numbers = {
        "leak": leaks,
        others: count(result, "failed") - leaks,
        "stale known failure": count(result, "stale"),
    }
    reasons = [plural(number, noun) for noun, number in numbers.items() if number]
    levels = {each.level for entry in result.entries if entry.status == "failed" for each in cited(entry)}
    how = " strictly" if result.strict and levels == {"SHOULD"} and not result.problems else ""
    return f"Does not conform{how}: {', '.join(reasons)}." if reasons else "Does not conform."


def sections(result: Result) -> list[tuple[EntryStatus, str, list[Entry]]]:
    """The entries that need a look, under their headings."""
    titles = dict(_SECTIONS)
    if count(result, "known"):
        titles["failed"] = "New failures"
    entries = sorted(result.entries, key=lambda each: SEVERITIES.index(each.severity))
    found = [(status, title, [e for e in entries if e.status == status]) for status, title in titles.items()]
    return [section for section in found if section[2]]


def score(row: Row, unit: str = "") -> str:
    """It follows the status, and "failed 27 of 35" would read as 27 failures."""
    total = row.passed + row.failed + row.not_run
    words = [f"{row.passed:,} of {total:,}", unit, "" if row.status == "passed" else "passed"]
    return " ".join(filter(None, words)) if total else ""


def unit(result: Result) -> str:
    return {"run": "cases", "fuzz": "inputs", "flow": "runs", "check": "runs or requests"}.get(
        result.command, "requests"
    )


def hint_label(result: Result) -> str:
    return "Fix" if is_gate(result) else "Catches"


def cited(entry: Entry) -> list[spec.Requirement]:
    known = spec.requirements()
    return [known[id] for id in entry.requirements if id in known]


def place(entry: Entry) -> str:
    """A finding begins with the line to fix, where that is in the program and not in a recording."""
    at = f" at {entry.pointer}" if entry.pointer and (entry.violations or not entry.detail) else ""
    line = next((f"{each.path}:{each.line}, " for each in entry.locations[:1] if each.line), "")
    line *= bool(re.match(r"([\w.-]+: )?(request |gap$|effect$|tool$|the test$)", entry.id))
    return f"{line}{entry.id}{at}" + (f" (and {entry.count - 1:,} more like it)" if entry.count > 1 else "")
