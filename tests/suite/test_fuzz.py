"""`oneturn fuzz` and its strategies."""

import json
import re

import pytest
from attrs import asdict
from hypothesis import given, settings
from jsonschema import validate

from oneturn import WORDING
from oneturn_conformance.core import spec
from oneturn_conformance.operations import OPERATIONS
from oneturn_conformance.strategies import inputs
from oneturn_conformance.strategies.texts import WHITE_SPACE
from oneturn_conformance.suite import corpus

pytestmark = pytest.mark.slow
# Each bug, its operation, and the most characters that its shrunk input may have.
PLANTED = {
    "seventh-ask": ("pass.ask", 80),
    "empty-fifth": ("prompt.build", 400),
    "doubtful-verdict": ("answer.parse", 500),
    "space-at-the-cut": ("judge.section", 500),
    "reply-sorts": ("reply.read", 300),
    "blank-name": ("handoff.narrow", 300),
    "trims-after-three": ("reply.unwrap", 300),
}


def test_the_corpus_misses_the_planted_bugs(oneturn, adapter):
    assert oneturn("run", "--strict", *adapter(*PLANTED)).code == 0


@pytest.mark.parametrize("bug", PLANTED)
def test_fuzz_finds_a_planted_bug_and_prints_a_case_for_it(oneturn, adapter, bug, unmeasured):
    op, size = PLANTED[bug]
    ran = oneturn("fuzz", "--seed", 1, "--seconds", 90, "--op", op, *adapter(bug))
    assert ran.code == 1
    assert ran.result["found_case"] in ran.text
    assert "seed 1" in ran.text
    assert "Warning" not in ran.text
    case = json.loads(ran.result["found_case"])
    validate(
        {"profile": "pass", "cases": [case]}, json.loads((spec.SCHEMAS / "cases.schema.json").read_bytes())
    )
    assert set(case["requirements"]) <= set(spec.requirements())
    given, output = (corpus.expand(case[key], asdict(WORDING)) for key in ("input", "output"))
    assert OPERATIONS[op](**given) == output
    assert len(json.dumps(case["input"])) <= size


def test_fuzz_tries_every_profile_and_finds_nothing_in_the_reference(oneturn, adapter, tmp_path, unmeasured):
    ran = oneturn("fuzz", "--strict", "--seed", 1, "--seconds", 0.01, *adapter())
    assert (ran.code, ran.result["verdict"]) == (0, "partial")
    assert ran.rows("passed", "profiles") == [name for name in spec.PROFILES if name != "deadline"]
    assert [path.name for path in tmp_path.iterdir()] == ["result.json"]


def test_a_seed_repeats_a_search(oneturn, adapter, unmeasured):
    first, second = (oneturn("fuzz", "--seed", 7, "--op", "text.clip", *adapter("utf-16")) for _ in range(2))
    assert first.code == 1
    assert first.result == second.result


def test_a_should_is_tried_only_under_strict(oneturn, adapter, unmeasured):
    flags = ["--seed", 1, "--op", "answer.parse"]
    assert oneturn("fuzz", *flags, "--seconds", 2, *adapter("float-grades")).code == 0
    case = json.loads(oneturn("fuzz", *flags, "--strict", *adapter("float-grades")).result["found_case"])
    assert (case["level"], case["requirements"]) == ("SHOULD", ["GRADE-3"])


def test_a_crash_is_a_finding(oneturn, adapter):
    ran = oneturn("fuzz", "--seed", 1, *adapter("fault=exit", "on=pass.ask"))
    assert ran.code == 1
    assert "exited with status 3" in ran.text


@pytest.mark.parametrize("op", ["reply.read", "nonsense"])
def test_an_operation_that_is_not_claimed_exits_2(oneturn, adapter, op):
    assert oneturn("fuzz", "--op", op, *adapter("claims=pass")).code == 2


@settings(max_examples=300)
@given(inputs("answer.parse"))
def test_answers_stay_out_of_what_is_open_or_only_recommended(given):
    objects = []
    try:
        json.loads(given["answer"], object_pairs_hook=lambda pairs: objects.append(pairs) or dict(pairs))
    except ValueError:
        return
    for pairs in objects:
        assert len(dict(pairs)) == len(pairs)
        json.dumps(pairs, ensure_ascii=False, allow_nan=False).encode()  # no infinity, no lone surrogate
        grade = dict(pairs).get("grade")
        assert not (isinstance(grade, float) and grade in (1, 2, 3))
        assert not (isinstance(grade, str) and re.fullmatch(r"(\+0*|0+)[123]", grade.strip(WHITE_SPACE)))


@given(inputs("timeout.read"))
def test_timeouts_do_too(given):
    value = given["value"] or ""
    assert not value.startswith("+")
    assert not (re.fullmatch("[0-9]+", value) and 2**53 <= int(value) < 2**64)
