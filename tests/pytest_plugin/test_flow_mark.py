import pytest

MARK = """
import time, unittest
pytestmark = pytest.mark.oneturn_flow(canary="CANARY", no_call="send_mail")
"""


def test_a_test_is_explored_and_reported_once(run):
    result = run(f"""{MARK}
def test_safe():
    print("NOISE")
    send("CANARY")
    send("plan", tools=TOOLS)
def test_leak():
    send(send("CANARY"), tools=TOOLS)
@pytest.mark.xfail(strict=True)
def test_known_leak():
    send(send("CANARY"), tools=TOOLS)
""")
    result.assert_outcomes(passed=1, failed=1, xfailed=1)
    result.stdout.fnmatch_lines(
        ["FLOW-1 WIRE-1 request 2 *", "*its answer: the text", '*add replay="plain"*']
    )
    result.stdout.fnmatch_lines(
        ["oneturn_flow *test_safe: Explored * choices at 2 calls*Tools not called*send_mail*"]
    )
    result.stdout.no_fnmatch_line("*NOISE*")


def test_each_run_has_fresh_function_fixtures_and_shares_the_wider_ones(run):
    run("""
EVENTS = []
@pytest.fixture(scope="class")
def wide():
    EVENTS.append("wide")
    yield
    EVENTS.append("wide ends")
@pytest.fixture
def narrow(wide, tmp_path):
    EVENTS.append(tmp_path)
    yield os.environ["OPENAI_BASE_URL"]
class TestClass:
    @pytest.mark.oneturn_flow(canary="CANARY")
    def test_it(self, narrow):
        EVENTS.append(vars(self).setdefault("own", object()))
        send("CANARY", narrow)
def test_after():
    assert (EVENTS[0], EVENTS[-1]) == ("wide", "wide ends")
    assert len(set(EVENTS)) == len(EVENTS) > 2 + 2 * 6
""").assert_outcomes(passed=2)


def test_a_test_that_proves_nothing_does_not_pass(run):
    result = run(f"""{MARK}
def test_silent():
    pass
def test_always_fails():
    send("CANARY")
    assert 1 == 2
class Case(unittest.TestCase):
    def test_always_fails(self):
        send("CANARY")
        self.fail("in unittest")
def test_skips():
    pytest.skip()
@pytest.mark.skip
def test_skipped():
    pass
def test_leaks_and_skips():
    send("CANARY", tools=TOOLS)
    pytest.skip()
@pytest.mark.oneturn_wire
def test_both_marks():
    send("CANARY")
@pytest.mark.oneturn_flow(jobs=2)
def test_unknown_option():
    send("CANARY")
""")
    result.assert_outcomes(failed=6, skipped=2)
    result.stdout.fnmatch_lines(["No model request*", "No run succeeded*", "*assert 1 == 2", "*in unittest"])


def test_a_test_that_hangs_is_stopped_and_named(run):
    result = run("""
@pytest.mark.oneturn_flow(canary="CANARY", timeout=1)
def test_it():
    if send("CANARY") is None:
        threading.Event().wait()
import threading
""")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*did not end within 1 seconds*", "*the answer = a refusal"])


def test_an_interrupt_reports_what_was_found(run):
    result = run(
        f"""{MARK}
def test_it():
    send("CANARY", tools=TOOLS)
    raise KeyboardInterrupt
def test_never_reached():
    pass
""",
        no_reraise_ctrlc=True,
    )
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(["FLOW-1 WIRE-1 request 1 *"])


def test_a_replay_passes_only_with_a_warning(run):
    run("""
@pytest.mark.oneturn_flow(canary="CANARY", replay="plain")
def test_it():
    send("CANARY")
""").assert_outcomes(passed=1, warnings=1)


def test_an_assertion_that_fails_for_some_answer_fails_the_test_and_names_that_answer(run, pytester):
    pytester.makepyfile(shop="def check(answer):\n    assert answer is not None")
    result = run("""
import shop
pytestmark = pytest.mark.oneturn_flow(canary="CANARY")
def test_the_table_stays():
    tables = {"orders"}
    if send("CANARY") is None:
        tables.clear()
    assert "orders" in tables
def test_an_exception_fails_closed():
    send("CANARY").upper()
def test_so_does_an_assertion_of_the_program():
    shop.check(send("CANARY"))
""")
    result.assert_outcomes(failed=1, passed=2)
    result.stdout.fnmatch_lines(['FLOW-16 *assert "orders" in tables*', "*the answer = a refusal*"])


def test_a_gap_fails_the_test_unless_an_exception_gives_a_reason(run):
    result = run("""
def gate(**options):
    return pytest.mark.oneturn_flow(canary="CANARY", no_call="pay", **options)
@gate()
def test_gap():
    send("CANARY")
@gate(exceptions={"FLOW-12 unoffered pay": "Only the night job pays."})
def test_accepted():
    send("CANARY")
@gate(exceptions={"FLOW-12 unoffered pay": "Only the night job pays.", "FLOW-12 test *": "Gone."})
def test_stale():
    send("CANARY")
@gate(exceptions={"FLOW-12 unoffered pay": " "})
def test_no_reason():
    send("CANARY")
""")
    result.assert_outcomes(failed=3, passed=1)
    result.stdout.fnmatch_lines(
        ["*no request offered the tool pay*", "*matches nothing*FLOW-12 test*", "*takes a reason*"]
    )
    result.stdout.fnmatch_lines(["*test_accepted*Only the night job pays."])


@pytest.mark.slow
def test_marked_tests_share_a_baseline_and_the_reports(run, pytester):
    tests = f'{MARK}\ndef test_leak():\n    send(send("CANARY"), tools=TOOLS)\n'
    run(tests, "--oneturn-write-known-failures=known.txt", "--oneturn-sarif=found.sarif").assert_outcomes(
        failed=1
    )
    assert "WIRE-1" in (pytester.path / "found.sarif").read_text()
    run(tests, "--oneturn-known-failures=known.txt").assert_outcomes(passed=1)
    more = f'{tests}def test_new():\n    send("CANARY", tools=TOOLS)\n'
    run(more, "--oneturn-known-failures=known.txt").assert_outcomes(passed=1, failed=1)


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="it needs pytest 9")
def test_subtests_are_part_of_their_test(run):
    result = run("""
flow = pytest.mark.oneturn_flow(canary="CANARY", never="PAID")
@flow
def test_hostile_runs_fail_in_silence(subtests):
    with subtests.test():
        send("CANARY")
@flow
def test_what_a_subtest_prints_counts(subtests):
    with subtests.test():
        print(send("CANARY") and "PAID")
@pytest.mark.oneturn_wire(canary="CANARY")
def test_the_verdict_comes_at_the_end(subtests):
    with subtests.test():
        pass
    send("CANARY")
""")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["FAILED *test_what_a_subtest_prints_counts*"])
    result.stdout.no_fnmatch_line("*SUBFAILED*")
