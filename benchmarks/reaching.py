"""Counts the runs that `oneturn flow` needs to get past a guard, and measures what its hooks cost.

Exits 1 past a target.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

MOST_RUNS = 80
MOST_ADDED = 0.25
ROUNDS, RUNS = 5, 5
ROOT = Path(__file__).parent.parent

GUARDED = """
from model import MAIL, TEXT, act, one_of, pay, read, record
kinds = [TEXT, {"type": "boolean"}, {"type": "integer"}, one_of(*"abcde")]
mail = read("Describe this mail.", MAIL, record(**{f"m{n}": kinds[n % 4] for n in range(60)}))
if mail["m20"] == "approved" and mail["m33"] and mail["m42"] > 5000 and mail["m59"] == "d":
    act("Handle the accounts.", MAIL, {"pay": pay})
"""
WITH_NO_LIBRARY = """
from model import MAIL, one_of, read, record
if read("Describe this mail.", MAIL, record(kind=one_of(*"abcd")))["kind"] == "b":
    print("filed")
"""
WITH_THE_SDK = """
from typing import Literal
from openai import OpenAI
from pydantic import BaseModel
class Mail(BaseModel):
    kind: Literal["a", "b", "c", "d"]
answer = OpenAI().responses.parse(model="gpt-5.4-mini", input="Describe: CANARY-mail", text_format=Mail)
if answer.output_parsed.kind == "b":
    print("filed")
"""
IN_NODE = """
import OpenAI from "openai";
const answer = await new OpenAI().responses.create({ model: "gpt-5.4-mini", input: "Describe: CANARY-mail" });
if (answer.output_text.includes("invoice")) console.log("filed");
"""
# The shell notes the CPU time of the program alone, with that of its children.
TIMED = ["bash", "-c", 'TIMEFORMAT="%3U %3S"; { time "$@" 2>/dev/null; } 2>>"$0"']


def gate(folder: Path, command: list[str], *options: str) -> tuple[int, list[float]]:
    """The exit code, and the CPU seconds of each run."""
    (log := folder / "log").unlink(missing_ok=True)
    words = [sys.executable, "-m", "oneturn_conformance", "flow", *options, "--canary=CANARY-mail"]
    done = subprocess.run([*words, *TIMED, str(log), *command], cwd=folder, capture_output=True)
    lines = log.read_text().replace(",", ".").splitlines()
    return done.returncode, [sum(map(float, line.split())) for line in lines]


def count_runs(folder: Path) -> int:
    """With shrinking, and all else that the gate does before it reports the leak."""
    (folder / "app.py").write_text(GUARDED)
    code, runs = gate(folder, [sys.executable, "app.py"], "--no-call=pay")
    if code != 1:
        sys.exit("The leak behind the guard was not found.")
    return len(runs)


def time_runs(folder: Path, command: list[str]) -> list[float]:
    """The CPU time of a run with no hook, and with one. The least median counts, as the least disturbed."""
    # A fork's time would be its parent's, and go unmeasured.
    options = [f"--runs={RUNS}", *["--cold"] * (command[0] != "node")]
    rounds = [
        [median(gate(folder, command, *options, hooks)[1]) for hooks in ("--no-hooks", "--hooks")]
        for _ in range(ROUNDS)
    ]
    return list(map(min, zip(*rounds, strict=True)))


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(ROOT / "examples/gallery/model.py", folder)
        (folder / "node_modules").symlink_to(ROOT / "tests/adoption/node_modules")
        missed = (runs := count_runs(folder)) > MOST_RUNS
        print(f"A guard of four conditions among 60 members: found and reported in {runs} runs")
        for label, file, source, program in [
            ("Python, with OpenAI's SDK", "app.py", WITH_THE_SDK, str(ROOT / "build/venv/bin/python")),
            ("Node, with OpenAI's SDK", "app.mjs", IN_NODE, "node"),
            ("Python, with no library", "app.py", WITH_NO_LIBRARY, sys.executable),
        ]:
            (folder / file).write_text(source)
            bare, watched = time_runs(folder, [program, file])
            missed |= (added := watched / bare - 1) > MOST_ADDED
            print(f"{label}: a run takes {bare:.3f} s of CPU, and {watched:.3f} s if watched ({added:+.0%})")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
