import subprocess
import sys

import pytest

HEAD = """
import json, os, urllib.request
import pytest

def send(text="mail", url=None, **fields):
    body = {"messages": [{"role": "user", "content": text}], **fields}
    url = (url or os.environ["OPENAI_BASE_URL"]) + "/chat/completions"
    answer = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    return answer["choices"][0]["message"]["content"]

TOOLS = [{"type": "function", "function": {"name": "send_mail"}}]
"""


@pytest.fixture
def run(pytester):
    def run(source):
        pytester.makepyfile(HEAD + source)
        return pytester.runpytest_inprocess("--strict-markers")

    return run


def test_each_test_is_judged_alone_at_one_address(run):
    result = run("""
KEPT = []
def test_breach(oneturn_wire):
    KEPT.append(oneturn_wire + "/v1")
    send(tools=TOOLS)
def test_clean(oneturn_wire):
    send(url=KEPT[0])
def test_silent(oneturn_wire):
    pass
def test_outside():
    assert os.environ.get("OPENAI_BASE_URL") != KEPT[0]
""")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["WIRE-1 request 1 * at /tools: *send_mail*", "No model request was seen*"])


def test_the_mark_alone_gates_a_test_and_its_fixtures(run):
    result = run("""
@pytest.fixture(autouse=True)
def client():
    return os.environ["OPENAI_BASE_URL"]

@pytest.mark.oneturn_wire(canary="CANARY", bad_first=True)
def test_clean(client):
    send("plan", client, tools=TOOLS)
    assert "malformed" in send("CANARY", client)

@pytest.mark.oneturn_wire(canary=["CANARY", "OTHER"])
def test_unseen():
    send("CANARY")
""")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["The marker OTHER was in no model request*"])


def test_a_warning_fails_only_a_strict_test(run):
    result = run("""
def test_lenient(oneturn_wire):
    send(novel=1)
@pytest.mark.oneturn_wire(strict=True)
def test_strict():
    send(novel=1)
""")
    result.assert_outcomes(passed=1, failed=1, warnings=1)


def test_a_breach_during_teardown_is_an_error(run):
    result = run("""
@pytest.fixture
def flushes():
    yield
    send(tools=TOOLS)
def test_it(flushes, oneturn_wire):
    send()
""")
    result.assert_outcomes(passed=1, errors=1)


def test_options_of_a_module_and_of_a_test_combine(run):
    result = run("""
pytestmark = pytest.mark.oneturn_wire(strict=True)
@pytest.mark.oneturn_wire(canary="CANARY")
def test_it():
    send("CANARY", novel=1)
""")
    result.assert_outcomes(failed=1)


def test_a_tests_marker_is_added_to_its_modules(run):
    result = run("""
pytestmark = pytest.mark.oneturn_wire(canary="MAIL")
@pytest.mark.oneturn_wire(canary=["PAGE"])
def test_it():
    send("PAGE")
    send("MAIL", tools=TOOLS)
""")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["WIRE-1 request 2 *"])


def test_a_wider_fixture_is_outside_the_gate_whichever_test_is_first(run):
    result = run("""
@pytest.fixture(scope="module", autouse=True)
def settings():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "the module's")
        yield
def test_gated(oneturn_wire):
    assert os.environ["OPENAI_API_KEY"] != "the module's"
    send()
def test_after():
    assert os.environ["OPENAI_API_KEY"] == "the module's"
""")
    result.assert_outcomes(passed=2)


def test_a_breach_stands_when_the_test_then_gives_up(run):
    result = run("""
import unittest
pytestmark = pytest.mark.oneturn_wire
def test_skip():
    send(tools=TOOLS)
    pytest.skip()
def test_xfail():
    send(tools=TOOLS)
    pytest.xfail()
@pytest.mark.xfail
def test_fails_for_another_reason():
    send(tools=TOOLS)
    assert False
class Case(unittest.TestCase):
    def test_skip(self):
        send(tools=TOOLS)
        self.skipTest("not today")
@pytest.fixture
def probe():
    send(tools=TOOLS)
    pytest.skip()
def test_skip_in_setup(probe):
    pass
""")
    result.assert_outcomes(failed=4, errors=1)
    result.stdout.fnmatch_lines(["WIRE-1 request 1 *"] * 5)


def test_a_known_breach_can_be_an_expected_failure(run):
    result = run("""
@pytest.mark.xfail(strict=True)
def test_it(oneturn_wire):
    send(tools=TOOLS)
""")
    result.assert_outcomes(xfailed=1)


def test_a_unittest_case_is_gated(run):
    result = run("""
import unittest
@pytest.mark.oneturn_wire
class Case(unittest.TestCase):
    def test_clean(self):
        send()
    def test_breach(self):
        send(tools=TOOLS)
    def test_skipped(self):
        self.skipTest("not today")
""")
    result.assert_outcomes(passed=1, failed=1, skipped=1)


def test_a_test_that_skips_or_fails_by_itself_gets_no_second_report(run):
    result = run("""
def test_skipped(oneturn_wire):
    pytest.skip()
def test_own_failure(oneturn_wire):
    assert False
""")
    result.assert_outcomes(skipped=1, failed=1)


@pytest.mark.parametrize("arguments", ["canary=''", "canaries='CANARY'", "'CANARY'", "reply='missing.jsonl'"])
def test_a_misused_mark_is_an_error(run, arguments):
    run(f"@pytest.mark.oneturn_wire({arguments})\ndef test_it():\n    send()").assert_outcomes(errors=1)


def test_loading_the_plugin_loads_nothing_heavy():
    code = (
        "import sys, oneturn_conformance.pytest_plugin.wire; print({'aiohttp', 'orjson'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
