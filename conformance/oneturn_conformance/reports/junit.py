"""JUnit XML. The verdict is a test case of its own, so a viewer is red whenever the exit code is."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oneturn_conformance.core.result import Result
from oneturn_conformance.core.visible import visible, visible_lines
from oneturn_conformance.reports import summary

_TAGS = {
    "conforms": "",
    "passed": "",
    "fails": "failure",
    "failed": "failure",
    "stale": "failure",
    "not judged": "error",
    "not run": "error",
    "gap": "error",
}


def render(result: Result) -> str:
    root = Element("testsuites")
    suite = SubElement(
        root, "testsuite", name=visible(f"oneturn {result.command}: {summary.subject(result)}")
    )
    properties = SubElement(suite, "properties")
    for name in ("suite_version", "spec_version", "corpus_digest", "verdict"):
        SubElement(properties, "property", name=name, value=getattr(result, name))

    def add(group: str, name: str, status: str, message: str = "", *text: str) -> None:
        case = SubElement(suite, "testcase", classname=f"oneturn.{group}".rstrip("."), name=visible(name))
        if tag := _TAGS.get(status, "skipped"):
            body = visible_lines("\n".join(filter(None, [message, *text])))  # GitLab shows only this
            SubElement(case, tag, message=visible(f"{status}: {message}")).text = body

    add(
        "",
        "verdict",
        result.verdict,
        summary.headline(result),
        summary.name_unchecked(result),
        *result.errors,
        *result.problems,
        *result.notes,
        result.found_case,
    )
    for entry in result.entries:
        stated = [f"{each.id}: {each.text}" for each in summary.cited(entry) if entry.status != "not run"]
        hint = entry.hint and f"{summary.hint_label(result)}: {entry.hint}"
        text = (
            [entry.detail, hint, summary.name_broken(entry)]
            if summary.is_gate(result)
            else [*stated, entry.detail, hint]
        )
        add(entry.profile, summary.place(entry), entry.status, entry.message, *text)
    for id in result.unchecked if not summary.is_gate(result) else ():
        add("requirements", id, "unchecked", "no case checked it")
    for row in result.profiles:
        if row.status == "not claimed":
            add(row.name, "profile", row.status, "none of its cases was run")
    if result.command != "run":  # these have no entry for what passed
        for row in result.requirements:
            if row.status == "passed":
                add("requirements", row.name, "passed")
    suite.set("tests", str(len(suite.findall("testcase"))))
    for attribute, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
