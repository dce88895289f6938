"""The corpus as pytest items."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from oneturn_conformance.core import spec
from oneturn_conformance.suite import corpus

PASS_CASES = sum(case.profile == "pass" for case in corpus.cases())


@pytest.fixture
def gate(pytester, adapter, unmeasured):
    def run(flaws, *options, how=pytester.runpytest_inprocess):
        return how("--oneturn-adapter", shlex.join(adapter(*flaws)[1:]), *options)

    return run


def test_each_case_becomes_an_item_beside_the_users_own(gate, pytester):
    pytester.makepyfile("def test_mine(): assert 1")
    ran = gate(["claims=pass"])
    ran.assert_outcomes(passed=PASS_CASES + 1)
    ran.stdout.fnmatch_lines(["*not claimed: consequence, reply, hardened, *"])
    ran.stdout.no_fnmatch_line("*not full conformance*")


def test_a_failing_item_shows_the_requirement_and_the_diff(gate):
    ran = gate(["history"], "-k", "pass-retry")
    ran.assert_outcomes(failed=1)
    ran.stdout.fnmatch_lines(["PASS-2 One turn*", "*at /1/messages: length 2, not 1"])


def test_a_verbose_run_shows_an_input_whole(gate):
    cut, whole = (gate(["all-null"], "-k", "judge-one-item", *more).stdout.str() for more in ([], ["-v"]))
    given = json.dumps(next(case.input for case in corpus.cases() if case.id == "judge-one-item"))
    assert (given in cut, given in whole) == (False, True)


def test_items_are_selected_by_requirement_and_a_should_is_an_expected_failure(gate):
    gate(["float-grades"], "-k", "GRADE-3").assert_outcomes(passed=3, xfailed=1)
    gate(["float-grades"], "-k", "GRADE-3", "--oneturn-strict").assert_outcomes(passed=3, failed=1)


def test_known_stale_and_required_are_judged_as_by_run(gate, pytester):
    (pytester.path / "known.txt").write_text("pass-retry\npass-defaults\ngone-case\n")
    options = ["--oneturn-known-failures=known.txt", "--oneturn-require=reply"]
    ran = gate(["claims=pass", "history"], *options, "-k", "pass-retry or pass-defaults")
    ran.assert_outcomes(xfailed=1, failed=3)


@pytest.mark.parametrize(
    "selection", [["-k", "mine"], ["-m", "skip"], ["--deselect", "oneturn"], ["test_mine.py::test_mine"]]
)
def test_no_selection_hides_a_required_profile(gate, pytester, selection):
    pytester.makepyfile(test_mine="def test_mine(): assert 1")
    ran = gate(["claims=pass"], "--oneturn-require=reply", *selection)
    assert ran.parseoutcomes()["failed"] == 1
    ran.stdout.fnmatch_lines(["*The profile reply is required*"])


@pytest.mark.parametrize("lost", ["judge.json", "*.json"])
def test_an_install_that_lost_case_files_judges_nothing(
    gate, pytester, oneturn, adapter, monkeypatch, tmp_path, lost
):
    package = tmp_path / "site" / "oneturn_conformance"
    shutil.copytree(Path(corpus.__file__).parents[1], package)
    shutil.copytree(spec.SPEC, package / "data/spec")
    shutil.copytree(spec.CORPUS, package / "data/conformance/corpus", ignore=shutil.ignore_patterns(lost))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    ran = oneturn("run", *adapter(), apart=True)
    assert (ran.code, ran.result["verdict"]) == (2, "not judged")
    assert "JUDGE-5" in ran.result["errors"][0]
    plugin = gate([], how=pytester.runpytest_subprocess)
    assert plugin.ret == pytest.ExitCode.USAGE_ERROR
    plugin.stderr.fnmatch_lines(["*has no case for *JUDGE-5*"])


def test_a_selection_does_not_read_as_full_conformance(gate):
    ran = gate(["claims=pass"], "-k", "pass-retry")
    ran.stdout.fnmatch_lines([f"oneturn: 1 of {PASS_CASES} cases ran. That is not full conformance."])


def test_nothing_checked_is_not_green(gate, pytester):
    assert gate(["claims=pass"], "-k", "reply").ret == pytest.ExitCode.NO_TESTS_COLLECTED
    assert gate(["claims=nothing"]).ret == pytest.ExitCode.USAGE_ERROR
    assert pytester.runpytest_inprocess("--oneturn-adapter=").ret == pytest.ExitCode.USAGE_ERROR


def test_the_plugins_cost_nothing_when_unused(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_loaded():
            ours = sorted(name for name in sys.modules if name.startswith(("oneturn", "aiohttp", "click")))
            names = [name.partition(".")[2] for name in ours]
            assert names == ["", "pytest_plugin", "pytest_plugin.wire", "reports"]
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
