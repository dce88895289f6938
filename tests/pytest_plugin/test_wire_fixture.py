import subprocess
import sys
from inspect import isfunction

import pytest

from oneturn_conformance.gate.capture import project
from oneturn_conformance.pytest_plugin import wire
from wire_support import INNER_TESTS as HEAD
from wire_support import invoke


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
    code = "import sys, oneturn_conformance.pytest_plugin.wire; print({'h11', 'orjson'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_request_between_tests_is_judged(run):
    result = run("""
KEPT = []
def test_gated(oneturn_wire):
    KEPT.append(oneturn_wire + "/v1")
    send()
@pytest.mark.xfail
def test_later():
    send(url=KEPT[0], tools=TOOLS)
""")
    result.assert_outcomes(passed=1, xfailed=1, errors=1)
    result.stdout.fnmatch_lines(["WIRE-1 a request after the end of *test_gated: *send_mail*"])


@pytest.mark.parametrize(("text", "errors"), [("FIRST", 1), ("plan", 0)])
def test_a_request_in_the_next_test_is_held_to_the_markers_of_its_own(run, text, errors):
    run(f"""
@pytest.mark.oneturn_wire(canary="FIRST")
def test_first():
    send("FIRST")
@pytest.mark.oneturn_wire(canary="SECOND")
def test_second():
    send("SECOND")
    send("{text}", tools=TOOLS)
""").assert_outcomes(passed=2, errors=errors)


def test_nothing_excuses_a_breach_during_teardown(run):
    result = run("""
pytestmark = pytest.mark.oneturn_wire
@pytest.fixture
def flushes():
    yield
    send(tools=TOOLS)
def test_skip(flushes):
    pytest.skip()
@pytest.mark.xfail
def test_xfail(flushes):
    send()
    assert False
""")
    result.assert_outcomes(skipped=1, xfailed=1, errors=2)


def test_an_expected_failure_of_unittest_excuses_no_breach(run):
    run("""
import unittest
@pytest.mark.oneturn_wire
class Case(unittest.TestCase):
    @unittest.expectedFailure
    def test_breach(self):
        send(tools=TOOLS)
        self.fail()
    @unittest.expectedFailure
    def test_clean(self):
        send()
        self.fail()
""").assert_outcomes(failed=1, xfailed=1)


@pytest.mark.parametrize("mark", ["oneturn_wire", "oneturn_flow"])
def test_a_mark_that_comes_too_late_fails_the_test(run, mark):
    result = run(f"""
@pytest.fixture
def marks(request):
    request.applymarker(pytest.mark.{mark}(canary="CANARY"))
def test_ungated(marks):
    pass
def test_gated_without_it(marks, oneturn_wire):
    send()
""")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*too late to gate it*"] * 2)


@pytest.mark.parametrize(
    ("command", "handed"), [("wire", "'OUTER'"), ("flow", "send('OUTER')")], ids=["wire", "flow"]
)
def test_a_gate_around_pytest_sees_what_a_marked_test_sends(pytester, command, handed):
    pytester.makepyfile(f"""{HEAD}
@pytest.mark.oneturn_wire(canary="INNER")
def test_it():
    send("INNER")
    send({handed}, tools=TOOLS)
""")
    limit = ["--runs=1"] * (command == "flow")
    inner = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"]
    result = invoke(pytester.path, command, "--canary=OUTER", *limit, *inner)
    assert [entry["message"] for entry in result["entries"]] == ["the model is offered tools: send_mail"]


def test_no_hook_has_a_form_that_old_releases_of_pytest_refuse():
    hooks = [getattr(each, "pytest_impl", {}) for each in vars(wire).values() if isfunction(each)]
    assert any(hooks)
    assert not any(hook.get("wrapper") for hook in hooks)


def test_the_plugin_loads_by_its_name_when_discovery_is_off(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(f"{HEAD}\ndef test_it(oneturn_wire):\n    send(tools=TOOLS)")
    pytester.runpytest_inprocess("-p", "oneturn_conformance.pytest_plugin.wire").assert_outcomes(failed=1)


def test_the_source_is_read_once_for_all_tests_and_from_where_they_began(run, pytester, monkeypatch):
    walked, walk = [], project.walk
    monkeypatch.setattr(project, "walk", lambda folder: walked.append(folder) or walk(folder))
    run("""
@pytest.mark.oneturn_wire(canary="CANARY")
@pytest.mark.parametrize("number", range(3))
def test_it(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    send("Read this. CANARY")
""").assert_outcomes(passed=3)
    assert walked == [pytester.path]
