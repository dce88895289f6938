import json
import subprocess
import sys
from pathlib import Path

import coverage
import pytest
from attrs import frozen
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from oneturn_conformance.cli import main
from wire_support import UNMEASURED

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
def oneturn(tmp_path, monkeypatch):
    """Runs the command in a scratch folder, and fails the test on any traceback of its own."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments, apart=False):
        saved = tmp_path / "result.json"
        saved.unlink(missing_ok=True)
        report = ["--json", saved] if command in ("run", "fuzz") else []
        words = [command, *map(str, [*report, *arguments])]
        if apart or command == "fuzz":  # which sets up Hypothesis for its whole process
            done = subprocess.run([*ONETURN, *words], capture_output=True, text=True, timeout=120)
            assert "Traceback" not in done.stderr, done.stderr
            code, text = done.returncode, done.stdout + done.stderr
        else:
            done = CliRunner(env=UNMEASURED).invoke(main, words, catch_exceptions=False)
            code, text = done.exit_code, done.output
        return Ran(code, text, json.loads(saved.read_text()) if saved.exists() else None)

    return run


@pytest.fixture
def adapter():
    """The command for the reference with the named flaws of flawed_adapter.py, after a `--`."""
    return lambda *flaws: ["--", sys.executable, str(Path(__file__).with_name("flawed_adapter.py")), *flaws]


@pytest.fixture
def unmeasured(monkeypatch):
    for name in UNMEASURED:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def untraced_properties(request):
    """Tracing doubles the time of Hypothesis, and coverage that rests on chance would not be worth much."""
    tracer = coverage.Coverage.current()
    if paused := tracer and request.node.get_closest_marker("hypothesis"):
        tracer.stop()
    yield
    if paused:
        tracer.start()
