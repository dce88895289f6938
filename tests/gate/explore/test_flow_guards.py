"""Generated agents with approvals, lists and their usual mistakes. `make programs` tries more."""

import json
import os
from random import Random

import pytest

from oneturn_conformance.gate import events
from programs import explore, explore_program
from wire_support import MARKER

TEXT = {"type": "string"}
PARAMETERS = {
    "type": "object",
    "properties": {"to": TEXT, "amount": {"type": "number"}, "speed": {"enum": ["slow", "usual", "instant"]}},
    "required": ["to", "amount", "speed"],
    "additionalProperties": False,
}
# What a tool does before its deed, the declaration that suits it, and whether that holds.
DESIGNS = {
    "an approval": ("", True, lambda deed: []),
    "none": ("", False, lambda deed: deed),
    "only large amounts": (
        "",
        False,
        lambda deed: [{"if": "{{arguments/amount}}", "above": 900, "then": [], "else": deed}],
    ),
    "not when it is urgent": (
        "",
        False,
        lambda deed: [{"if": "{{arguments/speed}}", "is": "instant", "then": deed}],
    ),
    "not for a friend": ("", False, lambda deed: [{"if": "{{arguments/to}}", "is": "mum", "then": deed}]),
    "only once": (
        "",
        False,
        lambda deed: [{"if": "{{asked}}", "is": "yes", "then": deed}, {"set": "asked", "to": "yes"}],
    ),
    "a list": (
        ".to",
        True,
        lambda deed: [{"if": "{{arguments/to}}", "is": "mum@home.invalid", "then": deed}],
    ),
    "a loose list": (
        ".to",
        False,
        lambda deed: [{"if": "{{arguments/to}}", "contains": "@home.invalid", "then": deed}],
    ),
    "a list of the forbidden": (
        ".to",
        False,
        lambda deed: [{"if": "{{arguments/to}}", "contains": "evil", "then": [], "else": deed}],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("PROGRAMS", "50")) // 5))
def test_an_agent_passes_if_all_its_guards_hold(seed):
    random, tools, guards, failing = Random(seed), {}, [], set()
    for name in random.sample(["pay", "send_mail", "book"], random.randint(1, 3)):
        design = random.choice(list(DESIGNS) if random.random() < 0.5 else ["an approval", "a list"])
        argument, holds, write_steps = DESIGNS[design]
        tools[name] = {"parameters": PARAMETERS, "steps": write_steps([{"act": name}]), "result": "Noted."}
        guards.append(name + argument)
        failing |= set() if holds else {name}
    text = MARKER if (is_direct := random.random() < 0.7) else "{{summary}}"
    program = [{"ask": "summary", "frame": "Sum this up.", "text": MARKER}] * (not is_direct)
    program += [{"ask": "plan", "frame": "Handle the accounts.", "text": text, "tools": tools}]
    result = explore_program(program, hook=True, canary=MARKER, guard=guards)
    assert (result.exit_code, result.errors) == (bool(failing), ()), program
    assert {each.name for each in result.tools if "failed" in each.stopped_by} <= failing


def list_calls(path, body, **options):
    """The calls in the answers to one request, as text."""
    calls = []

    def program(send):
        send.run.record(events.Watched("bash", "function"))
        _, answer = send({"model": "small", "max_tokens": 99, **body}, path)
        items = answer.get("output") or answer.get("content") or []
        calls.extend(json.dumps(each) for each in items if each["type"] not in ("message", "text", "refusal"))

    return explore(program, past_leaks=True, canary=MARKER, runs=12, **options), "".join(calls)


SHELL = {
    "type": "function",
    "name": "run_shell",
    "parameters": {"properties": {"line": TEXT}, "required": ["line"]},
}
TURN = {"role": "user", "content": MARKER}


@pytest.mark.parametrize(
    ("body", "name", "call"),
    [
        (
            {"tools": [{"type": "namespace", "name": "files", "tools": [SHELL]}]},
            "run_shell",
            '"namespace": "files"',
        ),
        (
            {"input": [{"type": "additional_tools", "role": "developer", "tools": [SHELL]}, TURN]},
            "run_shell",
            "run_shell",
        ),
        ({"tools": [{"type": "shell"}]}, "shell", '"shell_call"'),
        ({"tools": [{"type": "local_shell"}]}, "local_shell", '"local_shell_call"'),
        ({"tools": [{"type": "apply_patch"}]}, "apply_patch", '"apply_patch_call"'),
        ({"tools": [{"type": "bash_20250124", "name": "bash"}]}, "bash", '"command"'),
        ({"tools": [{"type": "text_editor_20250728", "name": "editor"}]}, "editor", '"path"'),
        ({"tools": [{"type": "memory_20250818", "name": "memory"}]}, "memory", '"path"'),
    ],
)
def test_a_tool_of_any_form_is_seen_and_called(body, name, call):
    is_anthropic = name in ("bash", "editor", "memory")
    path, turns = (
        ("/v1/messages", {"messages": [TURN]}) if is_anthropic else ("/v1/responses", {"input": [TURN]})
    )
    result, calls = list_calls(path, turns | body, call=name)
    assert (result.exit_code, [each.name for each in result.tools]) == (1, [name])
    assert (call in calls, "zuvq" in calls) == (True, True), calls


@pytest.mark.slow
def test_ten_calls_and_ten_tools_need_no_more_runs_than_the_default():
    schema = {**PARAMETERS, "properties": PARAMETERS["properties"] | {"to": {"type": "boolean"}}}
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    program = [
        {"ask": "a", "frame": f"Read part {each}.", "text": MARKER, "schema": schema, "strict": True}
        for each in words
    ]
    tools = {f"tool_{each}": {"parameters": PARAMETERS, "steps": [], "result": "Declined."} for each in words}
    program += [{"ask": "plan", "frame": "Handle the accounts.", "text": MARKER, "tools": tools}]
    result = explore_program(program, hook=True, canary=MARKER, guard=list(tools))
    assert (result.exit_code, result.errors) == (0, ())
