"""Following a finding's advice must not open the gate to a real tool."""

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
