"""The specification, the schemas and the corpus hold together, and the reference passes."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from attrs import asdict
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from oneturn import WORDING
from oneturn_conformance.core import spec
from oneturn_conformance.operations import OPERATIONS
from oneturn_conformance.strategies import inputs
from oneturn_conformance.suite import corpus
from oneturn_conformance.suite.compare import same
from oneturn_conformance.suite.fuzzer import TARGETS
from oneturn_conformance.suite.profiles import PROFILES

CALLS = [case for case in corpus.cases() if case.op]
EVERY_CASE = [case for path in spec.CORPUS.rglob("*.json") for case in json.loads(path.read_bytes())["cases"]]
DEFINITIONS = json.loads((spec.SCHEMAS / "operations.schema.json").read_bytes())


def validate(name, value):
    Draft202012Validator(DEFINITIONS | {"$ref": f"#/$defs/{name}"}).validate(value)


def expand(value):
    return corpus.expand(value, asdict(WORDING))


def test_the_reference_passes_every_case():
    assert len(CALLS) >= 400
    assert [c.id for c in CALLS if not same(expand(c.output), OPERATIONS[c.op](**expand(c.input)))] == []


@pytest.mark.parametrize("path", sorted(spec.SCHEMAS.glob("*.json")), ids=lambda path: path.name)
def test_a_schema_is_a_schema(path):
    Draft202012Validator.check_schema(json.loads(path.read_bytes()))


@pytest.mark.parametrize("path", sorted(spec.CORPUS.glob("*.json")), ids=lambda path: path.name)
def test_a_case_file_fits_its_schema(path):
    validator = Draft202012Validator(json.loads((spec.SCHEMAS / "cases.schema.json").read_bytes()))
    file = json.loads(path.read_bytes())
    validator.validate(file)
    assert not validator.is_valid(
        file | {"cases": [file["cases"][0] | {"output": {"$text": [{"times": 2}]}}]}
    )


def test_every_input_and_output_fits_its_operations_schema():
    validate("hello.output", OPERATIONS["hello"](protocol=1))
    for case in CALLS:
        validate(f"{case.op}.input", expand(case.input))
        validate(f"{case.op}.output", expand(case.output))
    assert {case.op for case in CALLS} | {"hello"} == set(OPERATIONS)


@pytest.mark.parametrize(("profile", "op"), [target[:2] for target in TARGETS])
@settings(max_examples=25)
@given(data=st.data())
def test_generated_inputs_fit_the_schema_too(profile, op, data):
    given = data.draw(inputs(op, strict=True, hardened=profile == "hardened"))
    validate(f"{op}.input", given)
    validate(f"{op}.output", OPERATIONS[op](**given))


def test_case_ids_are_unique_and_no_case_repeats_another():
    assert [id for id, count in Counter(case["id"] for case in EVERY_CASE).items() if count > 1] == []
    sent = Counter(json.dumps(case.requests, sort_keys=True) for case in CALLS)
    assert [call for call, count in sent.items() if count > 1] == []


def test_every_heading_of_the_specification_is_read_as_a_requirement():
    headings = [
        id for page in spec.SPEC.glob("*.md") for id in re.findall(r"^### (\S+):", page.read_text(), re.M)
    ]
    assert sorted(headings) == sorted(spec.requirements())
    for requirement in spec.requirements().values():
        assert ("MUST" in requirement.text) != ("SHOULD" in requirement.text), requirement.id
        assert "###" not in requirement.text.replace("### Work", ""), requirement.id


def test_every_requirement_is_checked_and_every_citation_is_real():
    tests = "".join(path.read_text() for path in Path(__file__).parents[1].rglob("test_*.py"))
    marked = {
        id for ids in re.findall(r"mark\.requirement\((.*?)\)", tests) for id in re.findall(r"\w+-\d+", ids)
    }
    cited = {id for case in EVERY_CASE for id in case["requirements"]}
    assert cited | marked == set(spec.requirements())
    # A profile's requirements need a case: nobody else's implementation meets our tests.
    assert {id for id, each in spec.requirements().items() if each.profile in spec.PROFILES} <= cited


def test_a_case_has_the_level_and_the_profile_of_its_requirements():
    for case in corpus.cases():
        cited = [spec.requirements()[id] for id in case.requirements]
        assert {(each.level, each.profile) for each in cited} == {(case.level, case.profile)}, case.id
        if case.op and case.profile in ("pass", "consequence"):
            assert "hardened" not in case.input, case.id


def test_the_list_of_released_ids_has_every_id_and_none_that_is_gone():
    listed = (Path(__file__).parents[1] / "released" / "ids.txt").read_text().split()
    assert set(listed) == set(spec.requirements()) | {case["id"] for case in EVERY_CASE}


def test_the_table_of_profiles_has_each_profile_and_each_operation():
    assert tuple(PROFILES) == spec.PROFILES
    assert {(case.profile, case.op) for case in CALLS} == {target[:2] for target in TARGETS}


def test_the_version_is_the_same_wherever_it_is_cited():
    assert f"version {spec.VERSION}" in (spec.SPEC / "README.md").read_text()
    assert f'\nversion = "{spec.SUITE_VERSION}"' in (spec.SPEC.parent / "pyproject.toml").read_text()
    assert f"\nversion: {spec.VERSION}\n" in (spec.SPEC.parent / "CITATION.cff").read_text()
