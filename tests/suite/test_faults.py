"""Adapters that break the protocol."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from oneturn_conformance.core.spec import PROFILES
from oneturn_conformance.suite.process import Fault, Process

pytestmark = pytest.mark.slow
FAULTS = {
    "hang": "gave no answer in 3 s",
    "half-line": "did not end it in 3 s",
    "exit": "exited with status 3",
    "exit-0": "exited with status 0",
    "signal": "killed by signal 9",
    "close": "closed stdout",
    "prose": 'its line: "Loading model..."',
    "blank": 'its line: ""',
    "nan": "not JSON",
    "latin-1": "not UTF-8",
    "wrong-id": "answered id 3 to request 2",
    "text-id": 'answered id "2" to request 2',
    "no-id": "An answer is an object",
    "no-output": "has no output",
    "both": "has output and error",
    "repeated-key": "repeats a key",
    "flood": "flooded stderr",
    "endless": "over 4 MiB with no line feed",
    "deep": "nests deeper than 100",
    "very-deep": "nests deeper than 100",
}


@pytest.mark.requirement("PROTO-1", "PROTO-2")
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("pace", [[], ["pipelining"]], ids=["in turns", "pipelined"])
def test_a_fault_fails_its_case_and_the_run_goes_on(oneturn, adapter, fault, pace):
    cases = ["--case", "clip-keeps-the-start", "--case", "clip-empty"]
    timeout = ["--timeout", "3"] if " 3 s" in FAULTS[fault] else []
    ran = oneturn("run", *timeout, *cases, *adapter(f"fault={fault}", "on=abcdef", *pace))
    assert (ran.code, ran.ids("failed"), ran.ids("passed")) == (1, ["clip-keeps-the-start"], ["clip-empty"])
    assert FAULTS[fault] in ran.text
    assert ("xxxx" if fault == "flood" else "last words \\u001b[2J") in ran.text
    assert len(ran.text) < 6000


@pytest.mark.parametrize(("name", "on"), [("run", "hello"), ("run", "pass.ask"), ("fuzz", "hello")])
def test_what_an_adapter_prints_is_shown_and_never_saved(oneturn, adapter, tmp_path, name, on):
    formats = ("junit", "markdown", "html", "sarif", "annotations")
    ran = oneturn(name, *(f"--{each}={each}" for each in formats), *adapter("fault=prose", f"on={on}"))
    saved = json.dumps(ran.result) + "".join((tmp_path / each).read_text() for each in formats)
    for printed in ("Loading model", "last words"):
        assert (printed in ran.text, printed in saved) == (True, False)


@pytest.mark.requirement("PROTO-4")
@pytest.mark.parametrize("kind", ["error", "unsupported"])
def test_declining_within_a_claimed_profile_fails_even_a_should(oneturn, adapter, kind):
    ran = oneturn("run", "--requirement", "GRADE-[34]", *adapter(f"fault={kind}", "on=answer.parse"))
    assert (ran.code, len(ran.ids("failed")), ran.ids("not run")) == (1, 8, [])


def test_five_faults_in_a_row_stop_the_run(oneturn, adapter):
    ran = oneturn("run", *adapter("fault=exit", "on=pass.ask"))
    assert (ran.code, len(ran.ids("failed")), ran.ids("passed")) == (1, 5, [])
    assert ran.rows("not run", "profiles") == [name for name in PROFILES[1:] if name != "deadline"]
    assert "stopped after 5 faults in a row" in ran.text


def test_faults_that_are_not_in_a_row_do_not(oneturn, adapter):
    ran = oneturn("run", "--case", "clip-*", *adapter("fault=exit", 'on="(xx|éé|锁锁|😀😀)(x|é|锁|😀)?"'))
    assert (len(ran.ids("failed")), ran.ids("not run")) == (8, [])


def test_listing_the_faults_as_known_does_not_turn_a_stopped_run_green(oneturn, adapter, tmp_path):
    failed = oneturn("run", *adapter("fault=exit", "on=pass.ask")).ids("failed")
    (tmp_path / "known.txt").write_text("\n".join(failed))
    assert oneturn("run", "--known-failures", "known.txt", *adapter("fault=exit", "on=pass.ask")).code == 1


@pytest.mark.requirement("PROTO-3")
@pytest.mark.parametrize(
    ("flaws", "message"),
    [
        (["fault=prose", "on=hello"], "not JSON"),
        (["fault=exit-0", "on=hello"], "exited with status 0"),
        (["fault=unsupported", "on=hello"], "declined hello"),
        (["claims=everything"], "at least one of the profiles"),
        (["claims=hardened"], "consequence if it claims hardened"),
        (['hello={"profiles": "pass"}'], 'a list of "profiles"'),
        (['hello={"version": 1}'], "both text"),
        (['hello={"wording": null}'], 'a "wording"'),
        ([f"wording={json.dumps({'judge': chr(0xD800)})}"], 'a "wording"'),
    ],
)
def test_no_usable_hello_exits_2(oneturn, adapter, flaws, message):
    ran = oneturn("run", *adapter(*flaws))
    assert (ran.code, ran.result["verdict"]) == (2, "not judged")
    assert message in ran.text


@pytest.mark.parametrize("command", [["no-such-program"], ["true"], ["cat"], ["."], [""], []])
@pytest.mark.parametrize("name", ["run", "fuzz"])
def test_a_program_that_is_no_adapter_exits_2(oneturn, name, command):
    assert oneturn(name, "--", *command).code == 2


def test_a_hello_that_changes_on_restart_is_a_fault(oneturn, adapter):
    ran = oneturn("run", "--case", "clip-*", *adapter("unsteady", "fault=exit", "on=abcdef"))
    assert "hello changed" in ran.text
    assert ran.ids("not run")


def test_an_adapter_that_stops_reading_cannot_block_the_runner(oneturn, adapter):
    ran = oneturn("run", "--timeout", "3", "--case", "pass-question-long", *adapter("deaf"))
    assert ran.code == 1
    assert "gave no answer" in ran.text


def test_an_endless_line_is_refused_before_it_fills_memory():
    process = Process([sys.executable, "-c", "while True: print('x' * 65536, end='')"])
    with pytest.raises(Fault, match="4 MiB"):
        process.receive(60)
    process.kill()
    assert len(process._received) < 5 * 2**20


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(pids):
    def alive(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int(pid), 0)
            # In a container, nothing may reap an orphan that has died.
            return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        return False

    return not any(map(alive, pids.read_text().split()))


@pytest.mark.parametrize(
    ("flaw", "note"),
    [("linger", "kept running"), ("goodbye", "after its last answer"), ("crlf", "Partial run")],
)
def test_no_child_outlives_a_run(oneturn, adapter, tmp_path, flaw, note):
    ran = oneturn("run", "--profile", "pass", *adapter(flaw, "pids=pids"))
    assert ran.code == 0
    assert note in ran.text
    wait_for(lambda: gone(tmp_path / "pids"))


@pytest.mark.parametrize("name", ["run", "fuzz"])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_or_old_report_outlives_a_runner_that_is_stopped(adapter, tmp_path, name, sent):
    pids, report = tmp_path / "pids", tmp_path / "report.json"
    report.write_text('{"verdict": "conforms"}')
    command = [sys.executable, "-m", "oneturn_conformance", name, "--timeout", "600", "--json", report]
    runner = subprocess.Popen(
        [*command, *adapter("fault=hang", "on=pass.ask", f"pids={pids}")],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    wait_for(lambda: pids.exists() and pids.read_text().endswith("\n"))
    assert not gone(pids)
    runner.send_signal(sent)
    assert b"Traceback" not in runner.communicate(timeout=30)[1]
    assert runner.returncode == (2 if sent == signal.SIGINT else -sent)
    assert report.read_text() == ""
    wait_for(lambda: gone(pids))
