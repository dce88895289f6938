import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from oneturn_conformance.core import supervisor
from oneturn_conformance.gate.capture.environment import redirect
from wire_support import MARKER, chat, invoke, program, tool, wire

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "triage"


def test_a_run_and_its_record_get_one_verdict(tmp_path):
    record = tmp_path / "new" / "requests.jsonl"
    live = wire(tmp_path, "--record", record, run=program(chat(), chat(tools=[tool()])))
    recorded = invoke(tmp_path, "lint", record)
    assert live["exit_code"] == recorded["exit_code"] == 1
    assert live["requirements"] == recorded["requirements"]
    assert live["entries"][0]["id"] == "request 2 /v1/chat/completions"


@pytest.mark.requirement("WIRE-12")
def test_no_request_is_not_a_pass_and_leaves_no_old_record(tmp_path):
    record = tmp_path / "requests.jsonl"
    record.write_text("old")
    result = wire(tmp_path, "--bad-first", "--record", record, run=program())
    assert (result["exit_code"], record.read_text()) == (2, "")
    assert "base URL" in result["errors"][0]


@pytest.mark.requirement("WIRE-12")
@pytest.mark.parametrize(
    ("body", "ending", "code", "said"),
    [
        (chat(), "sys.exit(3)", 2, "exited with 3"),
        (chat(), "os.kill(os.getpid(), 9)", 2, "signal 9"),
        (chat(tools=[tool()]), "sys.exit(3)", 1, "exited with 3"),
    ],
)
def test_a_failing_command_never_passes(body, ending, code, said, tmp_path):
    result = wire(tmp_path, run=program(body, then=ending))
    assert (result["exit_code"], said in result["output"]) == (code, True)


def test_a_command_that_cannot_start_leaves_no_old_verdict(tmp_path):
    assert wire(tmp_path, run=program(chat()))["verdict"] == "conforms"
    result = wire(tmp_path, run=[tmp_path / "missing"])
    assert (result["exit_code"], "verdict" in result, "cannot run" in result["output"]) == (2, False, True)


def test_the_record_never_overwrites_the_script(tmp_path):
    reply = tmp_path / "reply.jsonl"
    reply.write_text('{"text": "kept"}')
    assert wire(tmp_path, "--reply", reply, "--record", reply, run=program(chat()))["exit_code"] == 2
    assert reply.read_text() == '{"text": "kept"}'


def test_real_keys_and_proxies_do_not_reach_the_command(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, "real-value")
    # With no port that could be dialled, a request through this proxy fails at once.
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:none")
    run = program(chat(), then="assert 'real-value' not in os.environ.values()")
    assert wire(tmp_path, run=run)["exit_code"] == 0


def test_other_settings_are_kept_or_left_unset():
    changed = redirect("http://127.0.0.1:1", {"NO_PROXY": "example.com"})
    assert changed["no_proxy"] == changed["NO_PROXY"] == "example.com,127.0.0.1"
    assert "AZURE_OPENAI_ENDPOINT" not in changed
    assert redirect("URL", {"AZURE_OPENAI_ENDPOINT": "real"})["AZURE_OPENAI_ENDPOINT"] == "URL"


def test_a_request_from_a_process_that_outlives_the_command_is_judged(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 30)
    late = program(then=f"time.sleep(0.2); send({json.dumps(chat(tools=[tool()]))!r})")
    result = wire(tmp_path, run=program(chat(), then=f"subprocess.Popen({late!r})"))
    assert [entry["requirements"] for entry in result["entries"]] == [["WIRE-1"]]


@pytest.mark.requirement("WIRE-10")
def test_a_process_left_running_is_stopped_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)
    os.mkfifo(tmp_path / "held")
    reader = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    start = f"subprocess.Popen(['sleep', '60'], stdout=open({str(tmp_path / 'held')!r}, 'w'))"
    result = wire(tmp_path, run=program(chat(), then=start))
    assert os.read(reader, 1) == b""  # it would raise if the writer were alive
    os.close(reader)
    assert result["exit_code"] == 0
    assert [(entry["requirements"], entry["status"]) for entry in result["entries"]] == [
        (["WIRE-10"], "warned")
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_not_judged_even_if_the_command_then_succeeds(number, tmp_path):
    wait = (
        f"import signal; signal.signal({number:d}, lambda *_: sys.exit()); print(flush=True); time.sleep(60)"
    )
    command = [sys.executable, "-m", "oneturn_conformance", "wire", "--", *program(chat(), then=wait)]
    # A shell ignores SIGINT in its background jobs, and the gate would inherit that.
    previous = signal.signal(number, lambda *_: None)
    try:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    finally:
        signal.signal(number, previous)
    process.stdout.readline()
    process.send_signal(number)
    output, _ = process.communicate(timeout=30)
    assert (process.returncode, "Interrupted" in output) == (2, True)


@pytest.mark.parametrize("options", [[], ["--bad-first"], ["--reply", EXAMPLE / "replies.jsonl"]])
def test_the_example_passes(options, tmp_path):
    result = wire(
        tmp_path, "--strict", "--canary", MARKER, *options, run=[sys.executable, EXAMPLE / "triage.py"]
    )
    assert result["exit_code"] == 0
    assert "`oneturn flow`" in result["notes"][-1]


def test_the_example_fails_when_the_planner_gets_the_mail(tmp_path):
    script = Path(shutil.copytree(EXAMPLE, tmp_path / "triage"), "triage.py")
    script.write_text(script.read_text().replace("= plan(summary)", "= plan(mail)"))
    result = wire(tmp_path, "--canary", MARKER, run=[sys.executable, script])
    assert result["exit_code"] == 1
    assert "at /tools: the model is offered tools: file_mail, forward_mail" in result["output"]


@pytest.mark.parametrize("start", [["timeout", "60"], ["setsid"]], ids=["timeout", "a session of its own"])
def test_a_worker_that_leaves_the_group_is_noticed(start, tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)
    then = f"subprocess.Popen({[*start, 'sleep', '20']!r}); time.sleep(0.1)"
    result = wire(tmp_path, "--strict", run=program(chat(), then=then))
    assert (result["exit_code"], "left processes running" in result["output"]) == (1, True)
    assert result["profiles"][0]["passed"] == 1


@pytest.mark.parametrize("command", ["wire", "flow", "lint"])
@pytest.mark.parametrize("option", ["--canary", "--privileged", "--allow-tool"])
@pytest.mark.parametrize("following", ["--", "--strict"])
def test_an_option_whose_variable_is_unset_is_refused(command, option, following, tmp_path):
    result = invoke(tmp_path, command, option, following, "true")
    assert (result["exit_code"], "is a variable unset?" in result["output"]) == (2, True)


@pytest.mark.parametrize(
    "written", ['{"when": "old wording", "text": "CANARY"}', '{"tool": "renamed", "json": {}}']
)
def test_a_reply_that_did_nothing_is_a_warning(written, tmp_path):
    (tmp_path / "reply.jsonl").write_text(written)
    results = [
        wire(tmp_path, *strict, "--reply", tmp_path / "reply.jsonl", run=program(chat()))
        for strict in ([], ["--strict"])
    ]
    assert [result["exit_code"] for result in results] == [0, 1]
    assert "line 1 of the reply file" in results[0]["entries"][0]["message"]


def test_an_answer_that_cannot_fit_is_owned_up_to(tmp_path):
    schema = {"type": "object", "properties": {"n": {"not": {}}}, "required": ["n"]}
    body = chat(response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    assert "does not fit its schema" in wire(tmp_path, run=program(body))["output"]
