"""Times a run of the corpus against a process for each case, and against a bare interpreter."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from attrs import asdict

from oneturn import WORDING
from oneturn_conformance.suite import corpus

ONETURN = str(Path(sys.executable).with_name("oneturn"))
ADAPTER = [ONETURN, "adapter"]
RUN = [ONETURN, "run", "--strict", "--", *ADAPTER]
BARE = [sys.executable, "-c", "import json"]
ROUNDS = 15


def seconds(command: list[str], given: bytes = b"") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=given, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def peak_megabytes(command: list[str]) -> float:
    """Of the largest single process among the command and the children that it waited for."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    return os.wait4(child.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    memory = peak_megabytes(RUN)
    # Interleaved, so that a busy moment costs both alike.
    rounds = [(seconds(RUN), seconds(BARE)) for _ in range(ROUNDS)]
    run, bare = (statistics.median(times) for times in zip(*rounds, strict=True))
    calls = [case for case in corpus.cases() if case.op]
    requests = [
        {"id": 1, "op": case.op, "input": corpus.expand(case.input, asdict(WORDING))} for case in calls
    ]
    each = sum(seconds(ADAPTER, json.dumps(request).encode() + b"\n") for request in requests)
    print(f"one run of {len(corpus.cases())} cases: {run:.3f} s, peak {memory:.0f} MB")
    print(f"a process for each call: {each:.1f} s, {each / run:.0f}x the run")
    print(f"a bare interpreter: {bare:.4f} s, and the run is {run / bare:.1f}x that")


if __name__ == "__main__":
    main()
