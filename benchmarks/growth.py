"""Compares the CPU time of `oneturn flow` on a safe program, and on one with ten times its parts.

Exits 1 past a target.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_TIMES, MOST_MEGABYTES = 12, 300
CLIENT = Path(__file__).parent.parent / "examples/gallery/model.py"
OPENING = """
from model import MAIL, act, one_of, read, record
SCHEMA = record(kind=one_of(*"abcd"), urgent={"type": "boolean"})
"""
SIZES = {"calls": (1, 1, 1), "tools": (1, 1, 1), "mails": (1, 1, 20)}


def write_program(calls: int, tools: int, mails: int) -> str:
    reads = (f'    read("Describe part {n} of this mail.", f"{{n}}. {{MAIL}}", SCHEMA)' for n in range(calls))
    offered = ", ".join(f'"look_up_{n}": lambda _: "done"' for n in range(tools))
    ending = f'act("Tidy the calendar.", "It is Monday.", {{{offered}}})'
    return "\n".join([OPENING, f"for n in range({mails}):", *reads, ending])


def explore(calls: int, tools: int, mails: int) -> tuple[int, float, float]:
    """The runs of an exploration with the defaults, its CPU seconds, and its largest process in MB."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(CLIENT, folder)
        Path(folder, "app.py").write_text(write_program(calls, tools, mails))
        options = ["--canary=CANARY-mail", "--call=look_up_*", "--json=result", sys.executable, "app.py"]
        command = [sys.executable, "-m", "oneturn_conformance", "flow", *options]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{calls} calls, {tools} tools and {mails} mails did not pass.")
        runs = json.loads(Path(folder, "result").read_text())["profiles"][0]["passed"]
    return runs, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> int:
    missed = False
    for index, (name, small) in enumerate(SIZES.items()):
        large = [size * 10 if at == index else size for at, size in enumerate(small)]
        (few, short, _), (many, long, peak) = explore(*small), explore(*large)
        missed |= long > MOST_TIMES * short or peak > MOST_MEGABYTES
        print(f"Ten times the {name}: {many} runs for {few}, {long / short:.1f} times the CPU, {peak:.0f} MB")
    runs, seconds, peak = explore(10, 10, 1)
    print(f"Ten calls and ten tools pass with the defaults: {runs} runs, {seconds:.0f} s, {peak:.0f} MB")
    return int(missed or peak > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
