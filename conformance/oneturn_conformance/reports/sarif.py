"""SARIF 2.1.0, for code scanning. A run that could not be judged is marked as unsuccessful."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from urllib.parse import quote

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import name_in_repository
from oneturn_conformance.core.result import Entry, Location, Result
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import visible, visible_lines
from oneturn_conformance.reports import summary

# A known failure is left out. Code scanning ignores `suppressions`, and would open an alert for it.
_LEVELS = {"failed": "error", "stale": "error", "gap": "error", "warned": "warning"}
_OWASP = {"EFFECT": "llm10", "GUARD": "llm03"}  # in its list of 2026. The others are prompt injection
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.0", "low": "2.0"}  # as code scanning reads them
_STALE = "stale-known-failure"
_NOWHERE = Location(".")  # GitHub refuses a file in which a result has no location


def render(result: Result) -> str:
    entries = [entry for entry in result.entries if entry.status in _LEVELS]
    rules = list(dict.fromkeys(map(_name_rule, entries)))
    troubles = (*result.errors, *result.problems)
    run = {
        "tool": {
            "driver": {
                "name": "oneturn",
                "version": result.suite_version,
                "rules": [_write_rule(id, entries) for id in rules],
            }
        },
        "invocations": [
            {
                "executionSuccessful": result.exit_code != 2,
                "exitCode": result.exit_code,
                "toolExecutionNotifications": [
                    {"level": level, "message": _say(text)}
                    for level, texts in (("error", troubles), ("note", result.notes))
                    for text in texts
                ],
            }
        ],
        "results": [_write_result(result, entry, rules.index(_name_rule(entry))) for entry in entries],
        "properties": {"verdict": result.verdict, "specVersion": result.spec_version},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"


def _name_rule(entry: Entry) -> str:
    """Code scanning takes the severity from the rule. FLOW-1 has several, and so gives way to its cause."""
    causes = [each for each in entry.requirements if each != "FLOW-1"] or entry.requirements
    return causes[0] if causes and entry.status != "stale" else _STALE


def _write_rule(id: str, entries: Sequence[Entry]) -> Json:
    if not (requirement := spec.requirements().get(id)):
        title = {"text": "A known failure that no longer occurs"}
        return {"id": id, "shortDescription": title, "fullDescription": title, "help": title}
    scores = [_SCORES[each.severity] for each in entries if each.severity and _name_rule(each) == id]
    weaknesses = re.findall(r"CWE-(\d+)", requirement.reason) or ["1427"] * bool(scores)
    tags = ["security", *(f"external/cwe/cwe-{int(each):03}" for each in weaknesses)]
    tags += [f"external/owasp/{_OWASP.get(id.partition('-')[0], 'llm01')}"] * bool(scores)
    return {
        "id": id,
        "shortDescription": {"text": requirement.title},
        "fullDescription": _say(" ".join(requirement.text.split())),
        "help": _say(requirement.text),
        "properties": {"tags": tags, **({"security-severity": max(scores)} if scores else {})},
    }


def _write_result(result: Result, entry: Entry, rule: int) -> Json:
    hint = entry.hint and f"{summary.hint_label(result)}: {entry.hint}"
    fingerprint = sha256((entry.identity or entry.id).encode(errors="replace")).hexdigest()[:32]
    first, *others = entry.locations or [_NOWHERE]
    written = {
        "ruleId": _name_rule(entry),
        "ruleIndex": rule,
        "level": _LEVELS[entry.status],
        "message": _say("\n".join(filter(None, [f"{entry.id}: {entry.message}.", entry.detail, hint]))),
        "locations": [_write_location(first)],
        "relatedLocations": [{"id": n, **_write_location(each)} for n, each in enumerate(others, 1)],
        "partialFingerprints": {"oneturn/v1": fingerprint},
        "properties": {"severity": entry.severity} if entry.severity else {},
    }
    if entry.way:
        written["codeFlows"] = [{"threadFlows": [{"locations": _write_way(entry, first)}]}]
    return written


def _write_way(entry: Entry, last: Location) -> Sequence[Json]:
    """A step with no line of its own, such as the marker, stands at the next one that has one."""
    steps = []
    for step in reversed(entry.way):
        last = step.locations[0] if step.locations else last
        steps.append({"location": {**_write_location(last), "message": _say(step.text)}})
    return steps[::-1]


def _write_location(location: Location) -> Json:
    path = name_in_repository(location.path)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": location.line or 1}}
    named = {"logicalLocations": [{"name": visible(location.function)}]} if location.function else {}
    return {"physicalLocation": place, **named}


def _say(text: str) -> Json:
    """Even in a plain message, brackets make a link and braces a placeholder."""
    plain = re.sub(r"[\\\[\]]", r"\\\g<0>", visible_lines(text))
    return {"text": plain.replace("{", "{{").replace("}", "}}")}
