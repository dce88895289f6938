"""SARIF, annotations, and the picture of a flow."""

import json
import re
from xml.etree.ElementTree import fromstring

import pytest
from attrs import evolve

from oneturn_conformance.core.result import Edge, Entry, Location, Node, Result, Row, Step
from oneturn_conformance.reports import annotations, html, markdown, picture, sarif
from oneturn_conformance.reports import json as json_report

HOSTILE = '"]\n```\n<script>%0A::error::[x](1) {0}, click n0'
SENT, READ = Location("src/my app.py", 12, "act"), Location("src/my app.py", 5, "read")
LEAK = Entry(
    id="request 2",
    status="failed",
    profile="flow",
    requirements=("FLOW-1", "WIRE-1"),
    message=HOSTILE,
    identity="WIRE-1 a",
    locations=(SENT, READ),
    way=(Step("the marker"), Step("request 1", (READ,)), Step("request 2", (SENT,))),
)


def build(calls, leaking=1):
    """A chain from one source, whose last calls leak."""
    nodes = [Node(HOSTILE, "source"), *(Node(f"call {n}", place=HOSTILE) for n in range(calls - leaking))]
    edges = [Edge(n, n + 1, (HOSTILE,)) for n in range(calls - leaking)]
    edges += [Edge(0, len(nodes) + n, ("/summary",), True) for n in range(leaking)]
    nodes += [Node(f"sink {n}", tools=(HOSTILE,), leaks=True) for n in range(leaking)]
    rows = (Row("flow", "failed", 1, 1),)
    return Result(
        command="flow", name="app", profiles=rows, entries=(LEAK,), nodes=tuple(nodes), edges=tuple(edges)
    )


def read_sarif(result):
    return json.loads(sarif.render(result))["runs"][0]


def test_sarif_has_the_way_and_a_fingerprint_that_outlasts_a_moved_line(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "service").mkdir()
    monkeypatch.chdir(tmp_path / "service")
    moved = evolve(LEAK, id="request 9", locations=(evolve(SENT, line=40),))
    first, second, other = read_sarif(evolve(build(3), entries=(LEAK, moved, evolve(LEAK, identity="b"))))[
        "results"
    ]
    assert first["partialFingerprints"] == second["partialFingerprints"] != other["partialFingerprints"]
    assert first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "service/src/my%20app.py"
    steps = [each["location"] for each in first["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [each["physicalLocation"]["region"]["startLine"] for each in steps] == [5, 5, 12]
    assert r"\[x\](1) {{0}}" in first["message"]["text"]


def test_a_run_that_judged_nothing_is_no_clean_scan():
    result = Result(command="wire", name="app", errors=("No request.",))
    assert read_sarif(result)["invocations"][0]["executionSuccessful"] is False
    assert annotations.render(result) == "::error title=oneturn::No request.\n"


def test_an_annotation_is_one_line_whatever_its_text():
    entries = (evolve(LEAK, locations=(Location("a,b:c.py", 3),)), evolve(LEAK, status="known"))
    (only,) = annotations.render(evolve(build(3), entries=entries)).splitlines()
    assert only.startswith("::error title=oneturn FLOW-1 WIRE-1,file=a%2Cb%3Ac.py,line=3::")
    assert "%250A" in only


@pytest.mark.parametrize(("calls", "leaking"), [(3, 1), (300, 1), (300, 30), (300, 300)])
def test_the_picture_keeps_the_leaks_and_stays_small(calls, leaking):
    result = build(calls, leaking)
    page = html.render(result)
    boxes = fromstring(re.search("<svg.*</svg>", page, re.S)[0]).findall("{*}g[@transform]")
    assert len(boxes) <= picture.ROWS_WITH_LEAKS + 1
    assert sum("leak" in box.get("class") for box in boxes) == min(leaking, picture.ROWS_WITH_LEAKS)
    assert (page.count("<tr") - 1, "<script" in page) == (calls, False)
    diagram = re.search("^```mermaid\n(.*?)^```$", markdown.render(result), re.S | re.M)[1]
    assert (diagram.count(":::leak"), diagram.splitlines()[-1].split()[0]) == (min(leaking, 40), "classDef")
    assert not re.search(r"[`%{]|<(?!br>)", diagram)


def test_no_two_lanes_overlap():
    edges = tuple(Edge(start, end) for start in range(6) for end in (start + 2, 8))
    lanes = picture.Picture((Node("a"),) * 9, edges, 0).lanes
    assert len({lane.column for lane in lanes}) == len(lanes) == 6


def test_a_result_with_a_picture_opens_again(tmp_path):
    (tmp_path / "result.json").write_text(json_report.render(build(3)))
    assert json_report.load(tmp_path / "result.json") == build(3)
