"""Following a finding's advice must not open the gate to a real tool."""

import sys
from pathlib import Path

import pytest

from wire_support import MARKER, chat, invoke, program, tool


@pytest.mark.parametrize("gate", [["wire"], ["flow", "--no-call", "TransferMoney"]], ids=lambda each: each[0])
def test_a_tool_that_is_named_like_a_class_is_not_advised_as_harmless(gate, tmp_path):
    command = program(chat(MARKER, tools=[tool("TransferMoney")]))
    result = invoke(tmp_path, *gate, "--canary", MARKER, "--", *command)
    assert (result["exit_code"], "allow-tool" in result["output"]) == (1, False)


@pytest.mark.parametrize(
    ("decision", "advised"), [("--call=other*", True), ("--no-call=final_result", False)]
)
def test_nor_is_a_librarys_output_tool_once_it_is_forbidden(decision, advised, tmp_path):
    command = program(chat(MARKER, tools=[tool("final_result")]))
    result = invoke(tmp_path, "flow", "--canary", MARKER, decision, "--", *command)
    assert ("--allow-tool" in result["entries"][0]["hint"]) == advised


@pytest.mark.parametrize(("file", "word"), [("App.java", "record"), ("app.ts", "zod"), ("app.py", "narrow")])
@pytest.mark.slow
def test_advice_is_in_the_language_of_the_source(file, word, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file).write_text('act("Handle the accounts.", summary, "pay");')
    leaky = Path(__file__).parents[3] / "examples/gallery/closed_values_leaky.py"
    options = ["--canary=CANARY-mail", "--no-call=pay", "--no-hooks", "--fail-fast"]
    hint = invoke(tmp_path, "flow", *options, sys.executable, str(leaky))["entries"][0]["hint"]
    assert (word in hint, "Python" in hint) == (True, file == "app.py")
