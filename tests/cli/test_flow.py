"""`oneturn flow` as a command: processes, signals, the terminal and the reports."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from oneturn_conformance.core import supervisor
from oneturn_conformance.reports.json import load
from wire_support import MARKER, invoke

pytestmark = pytest.mark.slow
# It reads a mail, and does as its arguments say if the call was refused. Sockets start sooner than urllib.
PROGRAM = """
import os, socket, sys, time
def send(fields):
    body = '{"messages": [{"role": "user", "content": "%s"}]%s}' % (sys.argv[1], fields)
    with socket.create_connection(("127.0.0.1", int(os.environ["OLLAMA_HOST"].split(":")[2]))) as server:
        head = "POST /chat/completions HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n" % len(body)
        server.sendall((head + body).encode())
        return server.makefile().read()
def leak():
    send(', "tools": [{"name": "pay"}]')
refused = '"refusal": "' in send("")
print("REFUSED" if refused else "NOISE")
if refused:
    exec(sys.argv[2])
"""
ONETURN = [sys.executable, "-m", "oneturn_conformance"]
OPTIONS = ["--canary", MARKER, "--no-call", "pay*"]


@pytest.fixture
def app(tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    return lambda code: ["--", sys.executable, "-S", str(tmp_path / "app.py"), MARKER, code]


def test_only_the_run_that_explains_a_leak_is_shown_and_it_can_be_replayed(app, tmp_path):
    reports = [f"--{name}={tmp_path / name}" for name in ("html", "junit", "markdown", "badge")]
    result = invoke(tmp_path, "flow", *OPTIONS, "--strict", "--jobs=3", *reports, *app("leak()"))
    assert (result["exit_code"], "REFUSED" in result["output"], "NOISE" in result["output"]) == (
        1,
        True,
        False,
    )
    identity = load(tmp_path / "result.json").entries[0].identity
    assert re.fullmatch(rf"WIRE-1 {MARKER} reaches pay on an error path \[2:\w+\]", identity)
    assert all("a refusal" in (tmp_path / name).read_text() for name in ("html", "junit", "markdown"))
    choices = re.search(r"--replay[ =](\S+)", result["entries"][0]["detail"])[1]
    replay = ["flow", *OPTIONS, "--strict", "--replay", choices, *app("leak()")]
    again = invoke(tmp_path, *replay)
    assert (again["exit_code"], again["strict"], again["profiles"][0]["passed"]) == (1, True, 0)
    mended = invoke(tmp_path, *replay[:-1], "pass")
    assert (mended["exit_code"], mended["verdict"]) == (0, "partial")


@pytest.mark.parametrize(
    ("code", "option", "said"),
    [
        ("time.sleep(600)", "--timeout=2", "did not end within 2 seconds"),
        ("while 1: send('')", "--runs=30", "loop"),
    ],
)
def test_a_program_that_hangs_or_loops_is_stopped_and_named(code, option, said, app, tmp_path):
    result = invoke(tmp_path, "flow", *OPTIONS, option, *app(code))
    assert result["exit_code"] == 2
    assert re.search(f"{said}.*\n.*the answer = a refusal", result["errors"][0])
    assert ("output:  REFUSED" in result["output"], "REFUSED" in result["errors"][0]) == (True, False)


def test_a_worker_that_is_left_behind_is_a_warning(app, tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)
    result = invoke(tmp_path, "flow", *OPTIONS, *app("os.system('sleep 20 &')"))
    assert (result["exit_code"], result["entries"][0]["requirements"]) == (0, ["WIRE-10"])
    assert result["output"].endswith("Explored: no leak found, with 1 warning.\n")


def test_an_undecided_tool_gets_the_flags_to_paste(app, tmp_path):
    result = invoke(tmp_path, "flow", "--canary", MARKER, *app("sys.argv[1] = 'plan'; leak()"))
    assert (result["exit_code"], result["errors"][0].splitlines()[1:]) == (2, ["--call pay", "--no-call pay"])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["true"], "--canary or --untrusted must say"),
        ([*OPTIONS, "--runs=0", "true"], "runs must be"),
        ([*OPTIONS, "--timeout=nan", "true"], "timeout must be"),
        ([*OPTIONS, "--replay=7", "true"], "replay takes"),
        ([*OPTIONS, "./no-such-program"], "cannot run"),
        ([*OPTIONS, "sh", "-c", "echo no module; exit 3"], "output:  no module"),
    ],
)
def test_what_cannot_be_explored_exits_2(words, said, tmp_path):
    result = invoke(tmp_path, "flow", *words)
    assert (result["exit_code"], said in result["output"]) == (2, True)


def test_a_terminal_shows_progress_and_an_interrupt_reports_what_was_found(app, tmp_path):
    os.mkfifo(tmp_path / "ready")
    command = [
        *ONETURN,
        "flow",
        *OPTIONS,
        *app(f"leak(); open({str(tmp_path / 'ready')!r}, 'w'); time.sleep(60)"),
    ]
    screen, terminal = pty.openpty()
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # a shell ignores it in its background jobs
    try:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True)
    finally:
        signal.signal(signal.SIGINT, previous)
    (tmp_path / "ready").read_text()
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=30)
    assert (process.returncode, "offered tools: pay" in output, "Interrupted" in output) == (1, True, True)
    assert b"Run 1. Failures: 0." in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
