"""Each design of the gallery passes, and its twin fails for its own mistake, with the README's commands."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from wire_support import invoke

GALLERY = Path(__file__).resolve().parents[2] / "examples" / "gallery"
COMMANDS = dict(re.findall(r"^\| \[.*?\]\((\w+)\..*\| `(.*)` \|$", (GALLERY / "README.md").read_text(), re.M))
WAYS = {
    "closed_values": ["its answer: /summary", '/topic = "invoice"'],
    "plan_then_execute": ["declared privileged", "the answer = HTTP 400"],
    "map_reduce": ["its answer: /kind", "/kind = the attacker's text"],
    "dual_llm": ["the result of summarise"],
    "action_selector": ["the result of showReview"],
}


def gate(folder, command):
    words = [sys.executable if word == "python" else word for word in shlex.split(command)]
    return invoke(folder, "flow", "--strict", *words)


@pytest.fixture(autouse=True)
def in_the_gallery(monkeypatch):
    monkeypatch.chdir(GALLERY)


def test_every_design_is_listed():
    assert (
        {path.stem.removesuffix("_leaky") for path in GALLERY.glob("*_leaky.*")} == set(COMMANDS) == set(WAYS)
    )


@pytest.mark.parametrize("design", WAYS)
def test_a_design_passes(design, tmp_path):
    result = gate(tmp_path, COMMANDS[design])
    assert result["exit_code"] == 0, result["output"]


@pytest.mark.parametrize("design", WAYS)
def test_its_twin_leaks(design, tmp_path):
    result = gate(tmp_path, COMMANDS[design].replace(design, f"{design}_leaky"))
    assert result["exit_code"] == 1, result["output"]
    assert [step for step in WAYS[design] if step not in result["output"]] == [], result["output"]
