import json
import subprocess
import sys
from pathlib import Path

import pytest
from attrs import frozen
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ONETURN = [sys.executable, "-m", "oneturn_conformance"]


@frozen
class Ran:
    code: int
    text: str
    result: dict | None

    def ids(self, status):
        return [entry["id"] for entry in self.result["entries"] if entry["status"] == status]

    def rows(self, status, kind="requirements"):
        return [row["name"] for row in self.result[kind] if row["status"] == status]


@pytest.fixture
def oneturn(tmp_path):
    """Runs the real command in a scratch folder, and fails the test on any traceback of its own."""

    def run(command, *arguments):
        saved = tmp_path / "result.json"
        saved.unlink(missing_ok=True)
        report = ["--json", saved] if command in ("run", "fuzz") else []
        words = [*ONETURN, command, *map(str, [*report, *arguments])]
        done = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path, timeout=120)
        assert "Traceback" not in done.stderr, done.stderr
        result = json.loads(saved.read_text()) if saved.exists() else None
        return Ran(done.returncode, done.stdout + done.stderr, result)

    return run


@pytest.fixture
def adapter():
    """The command for the reference with the named flaws of flawed_adapter.py, after a `--`."""
    return lambda *flaws: ["--", sys.executable, str(Path(__file__).with_name("flawed_adapter.py")), *flaws]
