import json
import re

import pytest
from jsonschema import validate

from oneturn_conformance.core import spec
from programs import explore_program

FILES = [json.loads(path.read_bytes()) for path in sorted((spec.CORPUS / "flow").glob("*.json"))]
CASES = [case for content in FILES for case in content["cases"]]


def test_the_cases_fit_their_schema_and_cite_every_requirement():
    validate({"cases": CASES}, spec.read_schema("flow-cases"))
    pages = [(spec.SPEC / f"{name}.md").read_text(encoding="utf-8") for name in ("flow", "effects", "guards")]
    headings = re.findall(r"^### (\S+):", "".join(pages), re.M)
    assert headings == spec.requirements_of("flow")
    assert {id for case in CASES for id in case["requirements"]} == set(headings)
    assert len({case["id"] for case in CASES}) == len(CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_flow_judges_a_case_as_it_says(case):
    deleted = []
    result = explore_program(case["program"], case.get("hook"), deleted, **case["options"])
    assert result.exit_code == case["exit"], (result.entries, result.errors)
    cited = sorted(entry.requirements[0] for entry in result.entries if entry.status == "failed")
    assert (len(cited), cited) == (case.get("leaks", 0), case.get("breaks", cited))
    assert not set(deleted) & set(case.get("spares", ()))
