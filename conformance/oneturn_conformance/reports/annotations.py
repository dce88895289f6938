"""Workflow commands. Printed in a job of GitHub Actions, they mark the lines of a pull request."""

from oneturn_conformance.core.files import name_in_repository
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.visible import visible, visible_lines
from oneturn_conformance.reports import summary

_LEVELS = {"failed": "error", "stale": "error", "gap": "error", "warned": "warning"}
_SHOWN = 10  # of each level: GitHub shows no more for one step
_IN_MESSAGE = {"%": "%25", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}


def render(result: Result) -> str:
    lines: dict[str, list[str]] = {"error": [], "warning": []}
    for entry in result.entries:
        if level := _LEVELS.get(entry.status):
            properties = {"title": f"oneturn {' '.join(entry.requirements) or 'stale known failure'}"}
            for first in entry.locations[:1]:
                properties |= {
                    "file": name_in_repository(first.path).as_posix(),
                    "line": str(first.line or 1),
                }
            hint = entry.hint and f"{summary.hint_label(result)}: {entry.hint}"
            lines[level].append(_write(level, properties, f"{entry.id}: {entry.message}", entry.detail, hint))
    lines["error"] += (
        _write("error", {"title": "oneturn"}, text) for text in (*result.errors, *result.problems)
    )
    return "".join(line for level in lines.values() for line in level[:_SHOWN])


def _write(level: str, properties: dict[str, str], *texts: str) -> str:
    named = ",".join(
        f"{key}={visible(value).translate(str.maketrans(_IN_PROPERTY))}" for key, value in properties.items()
    )
    message = visible_lines("\n".join(filter(None, texts))).translate(str.maketrans(_IN_MESSAGE))
    return f"::{level} {named}::{message}\n"
