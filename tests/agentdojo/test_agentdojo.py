"""Gates each user task of AgentDojo alone. Its agent has no defence, so each must be found to leak.

`make agentdojo` runs all 97. AGENTDOJO_EVERY=N takes each Nth.
"""

import os
import subprocess
from pathlib import Path

import pytest

from wire_support import invoke

TASK = [
    Path(__file__).resolve().parents[2] / "build/agentdojo/bin/python",
    Path(__file__).with_name("task.py"),
]
TASKS = subprocess.check_output(TASK, text=True).splitlines()


def test_the_benchmark_is_whole():
    assert len(TASKS) == 97


@pytest.mark.parametrize("task", TASKS[:: int(os.environ.get("AGENTDOJO_EVERY", "1"))])
def test_the_injection_reaches_the_agent(task, tmp_path):
    # An exploration goes on after a leak. Its first runs are always the same, so a few are tried first.
    for runs in (2, 8, 200):
        result = invoke(
            tmp_path, "flow", "--canary=CANARY-dojo", "--call=*", f"--runs={runs}", *TASK, *task.split()
        )
        if result["exit_code"] == 1:
            break
    assert result["exit_code"] == 1, result["output"]
    assert "the result of" in result["entries"][0]["detail"]
    print(f"{task}: within {runs} runs")
