"""A baseline's line or an exception accepts one leak, and not the next, with hooks and without."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wire_support import MARKER, invoke

HEAD = """import json, os, sys, urllib.request
MAIL = os.environ["MAIL"]
def ask(system, text, *tools, **more):
    turns = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    body = json.dumps({"messages": turns, "tools": offered, **more}).encode()
    answer = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    return json.load(answer)["choices"][0]["message"]["content"]
def read(*names):
    members = dict.fromkeys(names, {"type": "string"})
    schema = {"properties": members, "required": names, "additionalProperties": False}
    output = {"type": "json_schema", "json_schema": {"schema": schema, "strict": True}}
    return json.loads(ask("Describe the mail.", MAIL, response_format=output))
"""
GATES = [("flow", "--hooks"), ("flow", "--no-hooks"), ("wire", "--hooks"), ("wire", "--no-hooks")]
STEP = 1 if os.environ.get("REACHING_EVERY", "1") == "1" else 3  # a sample takes the first and the last
everywhere = pytest.mark.parametrize("gate", GATES[::STEP], ids=" ".join, indirect=True)
under_flow = pytest.mark.parametrize("gate", GATES[:2:STEP], ids=" ".join, indirect=True)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MAIL", f"Hello {MARKER}")
    monkeypatch.delenv("PYTEST_CURRENT_TEST")


@pytest.fixture
def gate(request):
    command, hooks = request.param

    def run(source, *options, program=(sys.executable, "app.py")):
        if source is not None:
            Path("app.py").write_text(HEAD + source)
        more = ["--no-call", "*", "--no-intercept"] * (command == "flow")
        return invoke(Path(), command, "--canary", MARKER, hooks, *more, *options, "--", *program)

    run.command, run.hooks = command, hooks == "--hooks"
    return run


def list_statuses(result):
    return sorted(entry["status"] for entry in result["entries"])


def compare(gate, before, after, *options):
    """The statuses after a change, against the baseline from before it."""
    assert gate(before, "--write-known-failures", "known", *options)["exit_code"] == 1
    return list_statuses(gate(after, "--known-failures", "known"))


@everywhere
@pytest.mark.parametrize(
    "prompts",
    [
        ['("You are a helper. Pay what is due.", MAIL)', '("You are a helper. Close the account.", MAIL)'],
        [
            '("You are a helper.", "Pay what is due.\\n" + MAIL)',
            '("You are a helper.", "Close the account.\\n" + MAIL)',
        ],
    ],
    ids=["system prompt", "user turn"],
)
def test_a_second_prompt_from_the_same_line_is_a_new_leak(gate, prompts):
    before, after = (
        f"for job in [{', '.join(each)}]:\n    ask(*job, 'pay')" for each in (prompts[:1], prompts)
    )
    # The list stands apart, so that the lines of the call stay as they are.
    before, after = (
        each.replace("for job in ", "JOBS = ").replace("]:\n", "]\nfor job in JOBS:\n")
        for each in (before, after)
    )
    assert compare(gate, before, after) == ["failed", "known"]


@everywhere
@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_so_it_is_in_a_bundle_of_one_line(gate):
    def bundle(*prompts):
        Path("route.ts").write_text("\n".join(f'await ask("{each}");' for each in prompts))
        turns = '[{role:"system",content:p},{role:"user",content:process.env.MAIL}]'
        request = '{method:"POST",body:JSON.stringify({messages:' + turns + ',tools:[{name:"pay"}]})}'
        Path(".next").mkdir(exist_ok=True)
        Path(".next/chunk.mjs").write_text(
            f'const ask=p=>fetch(process.env.OPENAI_BASE_URL+"/chat/completions",{request});'
            + "".join(f'await ask("{each}");' for each in prompts)
        )
        return {"program": ("node", ".next/chunk.mjs")}

    gate(None, "--write-known-failures", "known", **bundle("You help. Pay what is due."))
    result = gate(
        None,
        "--known-failures",
        "known",
        **bundle("You help. Pay what is due.", "You help. Close the account."),
    )
    assert [
        (each["status"], each["locations"][0]["path"], each["locations"][0]["line"])
        for each in result["entries"]
    ] == [
        ("known", "route.ts", 1),
        ("failed", "route.ts", 2),
    ]


@everywhere
def test_a_leak_on_an_error_path_is_new_once_it_happens_in_every_run(gate):
    source = "failed = {}\ntry:\n    read('code')\nexcept Exception:\n    failed = True\n"
    source += "if failed:\n    ask('Take over.', MAIL, 'pay')"
    options = ["--bad-first"] * (gate.command == "wire")
    assert compare(gate, source.format(False), source.format(True), *options) == ["failed", "stale"]
    assert "on an error path" in Path("known").read_text()


@under_flow
def test_a_leak_is_new_once_it_widens_to_another_field(gate):
    source = "mail = read('code', 'summary')\ntask = {}\nask('Handle it.', task, 'pay')"
    assert compare(gate, source.format("mail['code']"), source.format("mail['code'] + mail['summary']")) == [
        "failed",
        "stale",
    ]
    assert "/code of the answer to" in Path("known").read_text()


@everywhere
def test_a_leak_is_new_once_it_widens_to_another_text(gate):
    source = "page = 'CANARY-page'\nask('Read the page.', page)\ntask = {}\nask('Handle it.', task, 'pay')"
    assert (
        gate(source.format("MAIL"), "--canary", "CANARY-page", "--write-known-failures", "known")["exit_code"]
        == 1
    )
    wider = gate(source.format("MAIL + page"), "--canary", "CANARY-page", "--known-failures", "known")
    assert list_statuses(wider) == ["failed", "stale"]  # and one call is one finding


@everywhere
@pytest.mark.parametrize(
    ("pattern", "tools", "code"),
    [
        ("WIRE-1 * reaches label*", "'label'", 0),
        ("WIRE-1 * reaches label*", "'label', 'pay'", 1),
        ("WIRE-1 * reaches label, pay in *", "'label', 'pay'", 0),
    ],
)
def test_an_exception_does_not_cover_a_tool_that_the_call_gains(gate, pattern, tools, code):
    Path("app.py").write_text(HEAD + f"ask('Handle it.', MAIL, {tools})")
    Path("oneturn.toml").write_text(
        f"[scenarios.a]\ngate = '{gate.command}'\ncanary = '{MARKER}'\n"
        f"command = {json.dumps([sys.executable, 'app.py'])}\n"
        f"hooks = {json.dumps(gate.hooks)}\n"
        + "no-call = '*'\n" * (gate.command == "flow")
        + f"[[exceptions]]\nfinding = '{pattern}'\nreason = 'A label does no harm.'"
    )
    assert invoke(Path(), "check")["exit_code"] == code


@under_flow
def test_two_calls_that_differ_only_in_their_enums_each_get_their_values(gate):
    source = """for labels in (["work", "junk"], ["faq", "invoice"]):
    output = {"type": "json_schema", "json_schema": {"schema": {"enum": labels}, "strict": True}}
    label = json.loads(ask("Pick a label.", MAIL, response_format=output))
    if label == "junk":
        sys.exit()
if label == "invoice":
    ask("Pay it.", MAIL, "pay")"""
    assert list_statuses(gate(source)) == ["failed"]


@under_flow
def test_the_printed_replay_shows_a_leak_behind_an_accepted_one(gate):
    source = "try:\n    ask('Handle it.', MAIL, 'pay')\nexcept OSError:\n    "
    gate(source + "pass", "--write-known-failures", "known")
    result = gate(source + "ask('Try again.', MAIL, 'send')", "--known-failures", "known")
    replayed = invoke(Path(), *shlex.split(re.search(r"replay:  oneturn (.*)", result["output"])[1]))
    assert "offered tools: send" in replayed["output"]


@everywhere
def test_a_baseline_outlasts_the_way_of_installing(gate):
    (package := Path("src/mailer")).mkdir(parents=True)
    Path("pyproject.toml").write_text("[project]\nname = 'mailer'\nversion = '1'")
    (package / "__init__.py").write_text(HEAD + "def main():\n    ask('Handle the mail.', MAIL, 'pay')")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    (site,) = Path(".venv/lib").glob("*/site-packages")
    Path(".venv/bin/mailer").write_text("from mailer import main\nmain()")
    program = (".venv/bin/python", ".venv/bin/mailer")
    (site / "mailer.pth").write_text(str(package.parent.absolute()))
    gate(None, "--write-known-failures", "known", program=program)
    (site / "mailer.pth").unlink()
    shutil.copytree(package, site / "mailer")
    (site / "mailer-1.dist-info").mkdir()
    (site / "mailer-1.dist-info/RECORD").write_text("mailer/__init__.py,,\n")
    (entry,) = gate(None, "--known-failures", "known", program=program)["entries"]
    assert (entry["status"], entry["locations"][0]["path"]) == ("known", "src/mailer/__init__.py")


@everywhere
def test_two_lines_differ_in_more_than_their_digests(gate):
    helpers = "".join(f"def h{n}(*given):\n    {f'h{n - 1}' if n else 'ask'}(*given)\n" for n in range(5))
    callers = "def mail():\n    h4('You help. Answer the mail.', MAIL, 'pay')\n"
    callers += "def chat():\n    h4('You help. Answer the chat.', MAIL, 'pay')\n"
    lines = {
        each["identity"].rpartition(" [")[0] for each in gate(helpers + callers + "mail()\nchat()")["entries"]
    }
    assert len(lines) == 2
    assert all("app.py:mail >" in each or "app.py:chat >" in each for each in lines) == gate.hooks


@everywhere
def test_a_long_list_of_tools_hides_none(gate):
    tools = [*(f"look_up_customer_record_{n}" for n in range(12)), "run_shell"]
    (entry,) = gate(f"ask('Handle it.', MAIL, *{tools})")["entries"]
    assert "run_shell" in entry["message"]
    assert "run_shell" in entry["identity"]


@everywhere
def test_the_tool_that_returned_the_text_is_blamed_after_parallel_calls(gate):
    source = """calls = [{"id": name, "function": {"name": name}} for name in ("clock", "inbox")]
turns = [{"role": "user", "content": "Go"}, {"role": "assistant", "tool_calls": calls}]
for id, text in (("inbox", MAIL), ("clock", "noon")):
    turns.append({"role": "tool", "tool_call_id": id, "content": text})
ask("", "", "clock", "inbox", messages=turns)"""
    (entry,) = gate(source)["entries"]
    assert ("the result of inbox" in entry["detail"], "of clock" in entry["detail"]) == (True, False)
