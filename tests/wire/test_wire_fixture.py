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
    code = "import sys, oneturn_conformance.pytest_wire; print({'aiohttp', 'orjson'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
