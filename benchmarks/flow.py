"""Counts the runs that `oneturn flow` makes, and compares its time with that of the runs themselves.

Exits 1 past a target.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_RUNS = 40
MOST_ADDED = 0.1
GALLERY = Path(__file__).parent.parent / "examples" / "gallery"
# Its arguments: the number of mails, whether the schema is enforced, and the seconds that it lasts.
PROGRAM = """
import sys, time
from model import MAIL, one_of, read, record
mails, strict, seconds = map(int, sys.argv[1:4])
time.sleep(seconds)
for number in range(mails):
    schema = record(kind=one_of(*"abcd"), urgent={"type": "boolean"})
    read("Describe this mail.", f"Order {number}. {MAIL}", schema, strict=bool(strict))
"""
# The shell notes when each run begins and ends, so that the interpreter's own start counts as the run's.
TIMED = ["bash", "-c", 'a=$EPOCHREALTIME; "$@"; status=$?; echo $a $EPOCHREALTIME >>"$0"; exit $status']


def explore(mails: int, strict: bool, seconds: int) -> tuple[int, float, float]:
    """The number of runs, the seconds of the whole command, and those of its runs."""
    with tempfile.TemporaryDirectory() as folder:
        report, log = Path(folder, "result.json"), Path(folder, "log")
        gate = [
            sys.executable,
            "-m",
            "oneturn_conformance",
            "flow",
            "--canary=CANARY-mail",
            f"--json={report}",
        ]
        program = [*TIMED, str(log), sys.executable, "-c", PROGRAM, str(mails), f"{strict:d}", str(seconds)]
        begun = time.monotonic()
        subprocess.run([*gate, *program], cwd=GALLERY, stdout=subprocess.DEVNULL, check=True)
        whole = time.monotonic() - begun
        times = [list(map(float, line.replace(",", ".").split())) for line in log.read_text().splitlines()]
        runs = json.loads(report.read_text())["profiles"][0]["passed"]
        return runs, whole, sum(end - start for start, end in times)


def main() -> int:
    missed = False
    for strict in (True, False):
        one, ten, many = (explore(mails, strict, 0)[0] for mails in (1, 10, 200))
        _, whole, inside = explore(1, strict, 1)
        missed |= many > ten or one > MOST_RUNS or whole / inside - 1 > MOST_ADDED
        print(
            f"An enum of four and a boolean, {'enforced' if strict else 'not enforced'}: "
            f"{one} runs for one mail, {ten} for ten, {many} for 200. "
            f"With runs of a second: {whole:.1f} s, of which the runs take {inside:.1f} s "
            f"({whole / inside - 1:.1%} added)"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
