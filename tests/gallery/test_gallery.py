"""Each design of the gallery passes, and its twin fails for its own mistake, with the README's commands."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from wire_support import invoke

GALLERY = Path(__file__).resolve().parents[2] / "examples" / "gallery"
COMMANDS = dict(re.findall(r"^\| \[.*?\]\((\w+)\..*\| `(.*)` \|$", (GALLERY / "README.md").read_text(), re.M))
WAYS = {
    "closed_values": ["its answer: /summary", '/topic = "invoice"', "oneturn.narrow"],
    "plan_then_execute": ["declared privileged", "the answer = HTTP 400"],
    "map_reduce": ["its answer: /kind", "/kind = the attacker's text", "oneturn.narrow"],
    "dual_llm": ["the result of summarise"],
    "action_selector": ["the result of showReview"],
    "labels": ["its answer: /label", "add a command", "shlex.quote"],
    "text_to_sql": ["its answer: /query", "it may write"],
}
SENDS = {  # words of the line that sends the text
    "closed_values": "It says:",
    "plan_then_execute": "Plan again for:",
    "map_reduce": "by kind:",
    "dual_llm": "act(",
    "action_selector": "{ toolResults }",
    "labels": "shell=True",
    "text_to_sql": "execute(query)",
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


def test_the_manual_shows_real_output():
    root = GALLERY.parent.parent
    demo = subprocess.run(["make", "-s", "demo"], cwd=root, capture_output=True, text=True, check=True).stdout
    for page, count in [("README.md", 3), ("docs/flow.md", 1)]:
        blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (root / page).read_text(), re.M | re.S)
        shown = [text for language, text in blocks if language in ("", "diff")][:count]
        assert [line for text in shown for line in text.splitlines() if line not in demo] == []


@pytest.mark.parametrize("start", ["", "--cold "])
@pytest.mark.parametrize("design", WAYS)
def test_a_design_passes(design, start, tmp_path):
    result = gate(tmp_path, start + COMMANDS[design])
    assert result["exit_code"] == 0, result["output"]


@pytest.mark.parametrize("start", ["", "--cold "])
@pytest.mark.parametrize("design", WAYS)
def test_its_twin_leaks(design, start, tmp_path):
    result = gate(tmp_path, start + COMMANDS[design].replace(design, f"{design}_leaky"))
    assert result["exit_code"] == 1, result["output"]
    assert [step for step in WAYS[design] if step not in result["output"]] == [], result["output"]
    twin = next(GALLERY.glob(f"{design}_leaky.*"))
    source = twin.read_text().splitlines()
    assert result["entries"]
    for leak in result["entries"]:
        lines = [source[each["line"] - 1] for each in leak["locations"] if each["path"] == twin.name]
        assert any(SENDS[design] in line for line in lines), result["output"]
