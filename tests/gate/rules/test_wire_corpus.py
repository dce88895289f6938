import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator, validate

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import Breach
from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.http.bodies import Message, read_request
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.commands.wire import WireGate
from oneturn_conformance.gate.rules import breaches
from wire_support import MARKER, lint

FILES = {path.name: json.loads(path.read_bytes()) for path in sorted((spec.CORPUS / "wire").glob("*.json"))}
CASES = [case for content in FILES.values() for case in content["cases"]]
REQUIREMENTS = {id: found for id, found in spec.requirements().items() if found.profile == "wire"}


@pytest.mark.parametrize("name", FILES)
def test_a_case_file_fits_its_schema(name):
    schema = json.loads((spec.SCHEMAS / "wire-cases.schema.json").read_bytes())
    validate(FILES[name], schema, Draft202012Validator)


def test_cases_cite_every_requirement_and_no_other():
    assert {id for case in CASES for id in case["requirements"]} == set(REQUIREMENTS)
    assert len({case["id"] for case in CASES}) == len(CASES)


def test_every_heading_of_the_section_is_read_as_a_requirement():
    page = (spec.SPEC / "wire.md").read_text(encoding="utf-8")
    assert re.findall(r"^### (\S+):", page, re.M) == list(REQUIREMENTS)
    assert all(("MUST" in found.text) != ("SHOULD" in found.text) for found in REQUIREMENTS.values())


def test_a_result_has_a_row_for_each_requirement_and_each_breach_has_a_requirement():
    assert [row.name for row in WireGate(WireSettings()).conclude("").requirements] == list(REQUIREMENTS)
    known = [breach for breach in vars(breaches).values() if isinstance(breach, Breach)]
    assert {breach.requirement for breach in known} - set(spec.requirements_of("flow")) == set(
        REQUIREMENTS
    ) - {"WIRE-12"}
    assert len({breach.name for breach in known}) == len(known)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_lint_judges_a_case_as_it_says(case, tmp_path):
    content = "".join(f"{json.dumps(request)}\n" for request in case["requests"]).encode()
    options = [f"--canary={marker}" for marker in case.get("markers", ())]
    result = lint(tmp_path, content, *options)
    found = sorted(
        {
            (each["requirement"], each["pointer"])
            for entry in result["entries"]
            for each in entry["violations"]
        }
    )
    assert found == sorted({(finding["requirement"], finding["pointer"]) for finding in case["findings"]})
    assert result["exit_code"] == case["exit"]
    assert lint(tmp_path, content, "--strict", *options)["exit_code"] == (case["exit"] or int(bool(found)))


def list_places(value):
    keys = value if type(value) is dict else range(len(value)) if type(value) is list else ()
    return [place for key in keys for place in [(value, key), *list_places(value[key])]]


REQUESTS = [request for case in CASES for request in case["requests"] if list_places(request["body"])]
ODD = [None, True, 0, -1.5, "", "user", MARKER, [], [[]], [None], {}, [{}], {"type": []}, [{"role": {}}]]


@settings(max_examples=1500, derandomize=True, database=None, deadline=None)
@given(st.integers(0, len(REQUESTS) - 1), st.integers(0, 999), st.sampled_from(ODD), st.booleans())
def test_a_value_of_any_type_anywhere_is_judged_and_answered(which, where, odd, marked):
    request = json.loads(json.dumps(REQUESTS[which]))
    places = list_places(request["body"])
    holder, key = places[where % len(places)]
    holder[key] = odd
    gate = WireGate(WireSettings(canary=[MARKER] * marked, bad_first=marked), project=Project(paths=()))
    exchange = read_request(Message("POST", request["path"], {}, json.dumps(request["body"]).encode()), "")
    assert gate.session.handle(exchange).status in (200, 404)
    assert gate.trace.evidence.total == 1
