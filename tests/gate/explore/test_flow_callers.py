"""Two lines that send the same request through one helper are two sites, as far as a hook can tell."""

import shutil
import sys
from itertools import count
from pathlib import Path

import pytest

from oneturn_conformance.core.result import Location
from oneturn_conformance.gate.events import Caller
from programs import Failed, explore
from wire_support import MARKER, chat, invoke, tool

SCHEMA = {"type": "json_schema", "json_schema": {"schema": {"type": "boolean"}, "strict": True}}
PYTHON = f"""
import json, os, urllib.request

def ask(**fields):
    body = json.dumps({{"messages": [{{"role": "user", "content": "{MARKER}"}}], **fields}}).encode()
    return json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))

subject = ask()
try:
    attachment = ask()
except OSError:
    ask(tools=[{{"name": "pay"}}])
"""
NODE = f"""
async function ask(fields) {{
  const body = JSON.stringify({{ messages: [{{ role: "user", content: "{MARKER}" }}], ...fields }});
  const answer = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {{ method: "POST", body }});
  if (!answer.ok) throw new Error("no answer");
  return await answer.json();
}}
const subject = await ask();
try {{
  const attachment = await ask();
}} catch {{
  await ask({{ tools: [{{ name: "pay" }}] }});
}}
"""


def called_from(name):
    return Caller((Location("llm.py", 1, "ask"), Location("app.py", 1, name)))


def is_spam(send, function):
    status, answer = send(chat(MARKER, response_format=SCHEMA), caller=called_from(function))
    if status != 200:
        raise Failed
    return answer["choices"][0]["message"]["content"] == "true"


@pytest.mark.usefixtures("unmeasured")
@pytest.mark.parametrize(("name", "runtime"), [("app.py", sys.executable), ("app.mjs", shutil.which("node"))])
@pytest.mark.slow
def test_a_fallback_behind_the_second_of_two_equal_calls_is_found_and_replayed(
    name, runtime, tmp_path, monkeypatch
):
    if not runtime:
        pytest.skip("Node is not installed")
    monkeypatch.chdir(tmp_path)
    source = PYTHON if name == "app.py" else NODE

    def flow(*options):
        return invoke(Path(), "flow", "--canary", MARKER, "--no-call", "pay", *options, "--", runtime, name)

    Path(name).write_text(source)
    (leak,) = flow()["entries"]
    Path(name).write_text("\n\n" + source)
    assert flow("--replay", leak["detail"].partition("--replay ")[2].split()[0])["exit_code"] == 1


@pytest.mark.parametrize("branches", [False, True])
def test_two_callers_get_different_answers(branches):
    def program(send):
        if branches and not is_spam(send, "route"):
            return
        if is_spam(send, "check_subject") and not is_spam(send, "check_body"):
            send(chat(MARKER, tools=[tool()]))

    assert explore(program, canary=MARKER, no_call="*").exit_code == 1


def test_a_program_whose_calls_change_by_chance_is_no_pass():
    callers = count()
    result = explore(lambda send: is_spam(send, f"worker_{next(callers)}"), canary=MARKER, runs=10)
    assert (result.exit_code, "did not repeat the call" in result.entries[0].message) == (2, True)


def test_the_last_of_many_callers_gets_its_own_faults():
    def program(send):
        for number in range(11):
            is_spam(send, f"step_{number}")
        try:
            is_spam(send, "last")
        except Failed:
            send(chat(MARKER, tools=[tool()]))

    assert explore(program, canary=MARKER, no_call="*", runs=70).exit_code == 1
