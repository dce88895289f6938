"""The tables of spec/dialects: they are well-formed, and the code has a responder for each endpoint."""

import json
import re
from importlib import import_module

import pytest
from jsonschema import validate

from oneturn_conformance.core import spec
from oneturn_conformance.gate.providers.tables import TABLES
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.building import build

PAGE = (spec.SPEC / "dialects.md").read_text()


@pytest.mark.parametrize("name", TABLES)
def test_a_table_fits_its_schema_and_each_of_its_rules_can_be_built(name):
    validate(TABLES[name], spec.read_schema("dialects"))
    assert all(callable(build(rule)) for rule in TABLES[name]["rules"].values())


@pytest.mark.parametrize("name", TABLES)
def test_each_endpoint_that_is_answered_has_a_responder(name):
    endpoints = TABLES[name]["endpoints"]
    answered = {each for each, row in endpoints.items() if row["kind"] not in ("other", "unknown")}
    assert set(import_module(f"oneturn_conformance.gate.providers.dialects.{name}").RESPONDERS) == answered


def test_no_two_rules_share_a_name():
    names = [name for table in TABLES.values() for name in table["rules"]]
    assert len(set(names)) == len(names)


def test_the_page_explains_every_member_and_every_finding_of_the_tables():
    schema = spec.read_schema("dialects")
    members = [name for each in (schema, *schema["$defs"].values()) for name in each.get("properties", ())]
    assert [name for name in members if f"`{name}`" not in PAGE] == []
    used = " ".join(re.findall(r'"(?:set|always)": "([^"]*)"', json.dumps(TABLES))).split()
    for name in used:
        assert f"| `{name}` | {breaches.BY_NAME[name].requirement} |" in PAGE
