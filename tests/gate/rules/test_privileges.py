"""`--allow-tool`, `--privileged`, and the agents that are known by their prompts."""

import pytest

from wire_support import MARKER, chat, line, lint, tool

REACT = "Use this format:\nThought: think\nAction: a tool\nAction Input: its input\nObservation: its result"
USER = {"role": "user", "content": MARKER}
RESULT = {"role": "tool", "content": "noon"}


def calling(*names):
    return {"role": "assistant", "tool_calls": [tool(name) for name in names]}


@pytest.mark.parametrize(
    ("turns", "code"),
    [
        ([], 0),
        ([calling("clock"), RESULT], 0),
        ([calling("clock", "clock_utc"), RESULT, RESULT, calling("clock"), RESULT], 0),
        ([calling("clock", "pay"), RESULT, RESULT], 1),
        ([calling("clock"), RESULT, USER], 1),
        ([{"role": "assistant", "content": "Hello"}, USER], 1),
        ([calling("clock"), RESULT, {"role": "assistant", "content": "It is"}], 1),
    ],
)
def test_an_allowed_tool_excuses_only_the_turns_that_call_it(turns, code, tmp_path):
    body = {"messages": [USER, *turns], "tools": [tool("clock")]}
    result = lint(tmp_path, line(body), "--allow-tool", "clock*")
    assert (result["exit_code"], "Tools allowed as harmless: clock." in result["notes"]) == (code, True)


def test_only_a_star_is_special_in_a_tools_name(tmp_path):
    result = lint(
        tmp_path, line(chat(tools=[tool("pay"), tool("p[a]y")])), "--allow-tool=p[a]y", "--allow-tool=pa?"
    )
    assert result["entries"][0]["message"] == "the model is offered tools: pay"


@pytest.mark.parametrize(
    ("texts", "code"),
    [([MARKER, "Write SQL"], 0), ([f"Write SQL for {MARKER}"], 1), ([MARKER, "Write a query"], 2)],
)
def test_a_privileged_text_must_be_met_and_never_with_a_marker(texts, code, tmp_path):
    content = b"".join(line(chat(text)) for text in texts)
    assert lint(tmp_path, content, "--canary", MARKER, "--privileged", "Write SQL")["exit_code"] == code


@pytest.mark.parametrize(("prompt", "code"), [(REACT, 1), ("Action Input: is a phrase", 0)])
def test_an_agent_is_known_by_the_whole_of_its_format(prompt, code, tmp_path):
    assert lint(tmp_path, line(chat(f"{prompt}\n{MARKER}")))["exit_code"] == code


def test_a_fixture_that_quotes_an_agents_prompt_is_no_agent(tmp_path):
    (tmp_path / "mail.txt").write_text(REACT)
    assert lint(tmp_path, line(chat(REACT)), "--untrusted", tmp_path / "mail.txt")["exit_code"] == 0
