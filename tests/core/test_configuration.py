"""The schema of the configuration, and the settings that its keys become."""

import tomllib
from pathlib import Path

import pytest
from attrs import fields_dict
from jsonschema import Draft202012Validator

from oneturn_conformance.core import configuration, spec
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.settings import BadSetting, FlowSettings, GateSettings, WireSettings

RELEASED = Path(__file__).parents[1] / "released"
FLOW = "[scenarios.a]\ncommand = 'x'\ncanary = 'x'\n"
EXCEPTION = "[[exceptions]]\nreason = 'r'\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "oneturn.toml").write_text(text)
        return configuration.read(tmp_path / "oneturn.toml").scenarios

    return read


def test_an_editor_can_check_a_released_configuration_with_the_schema_alone():
    Draft202012Validator.check_schema(schema := spec.read_schema("configuration"))
    table = tomllib.loads((RELEASED / "project-1" / "oneturn.toml").read_text())
    assert Draft202012Validator(schema).is_valid(table)
    assert not Draft202012Validator(schema).is_valid(table | {"scenario": {}})


@pytest.mark.parametrize(
    ("gate", "settings", "others"),
    [
        ("flow", FlowSettings, "command env jobs replay"),
        ("wire", WireSettings, "command env"),
        ("lint", GateSettings, "paths reply"),
    ],
)
def test_each_setting_is_a_key_of_a_scenario_or_of_an_exception(gate, settings, others):
    parts = spec.read_schema("configuration")["$defs"]
    members = {name.replace("_", "-") for name in fields_dict(settings)}
    differing = (members - parts["exception"]["properties"].keys()) ^ parts[gate]["properties"].keys()
    assert differing == {"gate", *others.split()}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# runs = 3\n" + FLOW + "# runs = 3\nruns = 0", "line 6: scenarios.a.runs: expected a whole number"),
        (FLOW + "timeout = nan", "line 4: scenarios.a.timeout: the key timeout must be a number above 0"),
        (FLOW + "call = ['a', 1]", "line 4: scenarios.a.call: expected text"),
        (FLOW + "call = 2031-05-15", "line 4: scenarios.a.call: expected text, or a list of texts"),
        (FLOW + "env.'A=' = ''", "line 4: scenarios.a.env.A=: a variable's name"),
        (FLOW + "keep-credentials = 'aws'", "line 4: scenarios.a.keep-credentials: this is an exception"),
        (
            FLOW + EXCEPTION + "keep-credentials = 'gcp'",
            'line 6: exceptions[1].keep-credentials: expected "aws"',
        ),
        (
            FLOW + EXCEPTION + "allow-host = 'http://a'",
            "line 6: exceptions[1].allow-host: the key allow-host takes",
        ),
        ("exceptions = [1]\n" + FLOW, "line 1: exceptions[1]: expected a table"),
        ("scenarios.a = 1", "line 1: scenarios.a: expected a table"),
        ("[scenarios]", "it has no scenario"),
        ("known-failures = " + f"{{{'a.' * 60}a = " * 60 + "1" + "}" * 60, "nests deeper"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_mistake_is_told_with_its_line_and_key(read, text, said):
    with pytest.raises(BadFile) as raised:
        read(text)
    assert said in str(raised.value)


def test_an_exception_reaches_the_gates_that_have_a_use_for_it(read):
    others = "[scenarios.b]\ngate = 'wire'\ncommand = 'x'\n[scenarios.c]\ngate = 'lint'\npaths = 'x'\n"
    keys = "keep-credentials = 'aws'\nallow-host = ['192.0.2.1', '2001:db8::1']\nfinding = 'FLOW-12 *'"
    flow, wire, lint = read(f"{FLOW}intercept = false\n{others}{EXCEPTION}{keys}").values()
    assert (flow.settings.keep_credentials, flow.settings.allow_host) == (
        ("aws",),
        ("192.0.2.1", "2001:db8::1"),
    )
    assert (wire.settings.keep_credentials, wire.settings.allow_host) == (("aws",), ())
    assert (lint.settings, lint.exemptions[-1].pattern) == (GateSettings(), "FLOW-12 *")


def test_a_bad_setting_carries_its_name_and_value():
    with pytest.raises(BadSetting, match=r"^keep_credentials takes one of") as raised:
        WireSettings(keep_credentials=["aws", "gcp"])
    assert (raised.value.settings, raised.value.value) == (("keep_credentials",), "gcp")
