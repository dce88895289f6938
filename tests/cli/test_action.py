"""The script of the GitHub Action."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from wire_support import MARKER, chat, program, tool

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture
def action(tmp_path, adapter, unmeasured):
    def run(flaws, variables=(), **inputs):
        environment = os.environ | {
            "ONETURN": str(Path(sys.executable).with_name("oneturn")),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
            "GITHUB_OUTPUT": str(tmp_path / "output"),
        }
        given = {"ADAPTER": shlex.join(adapter(*flaws)[1:]), "REPORTS": "my reports"} | inputs
        environment |= {f"ONETURN_INPUT_{name}": value for name, value in given.items()}
        script = ROOT / ".github" / "action" / "gate.sh"
        done = subprocess.run(
            ["bash", script], env=environment | dict(variables), cwd=tmp_path, capture_output=True
        )
        (tmp_path / "printed").write_bytes(done.stdout)
        return done.returncode

    return run


@pytest.mark.parametrize(
    ("flaws", "inputs", "code", "said"),
    [
        ([], {}, 0, "Conforms:"),
        (["tool"], {}, 1, "PASS-1"),
        (["float-grades"], {"STRICT": "true"}, 1, "GRADE-3"),
        (["claims=pass"], {"REQUIRE": "pass, reply"}, 1, "reply is required"),
        (["claims=pass,reply"], {"REQUIRE": "pass\nreply\nhardened"}, 1, "hardened is required"),
        (["float-grades"], {"STRICT": "true", "KNOWN_FAILURES": "known file"}, 0, "1 known failure"),
        (["claims=nothing"], {}, 2, "Nothing could be judged"),
    ],
)
def test_the_actions_script_gates_and_writes_a_summary(action, tmp_path, flaws, inputs, code, said):
    (tmp_path / "known file").write_text("grade-point-zero\n")
    (tmp_path / "summary.md").write_text("earlier step\n")
    assert action(flaws, **inputs) == code
    summary = (tmp_path / "summary.md").read_text()
    assert summary.startswith("earlier step\n")
    assert said in summary
    assert (tmp_path / "output").read_text() == f"exit-code={code}\n"
    assert (tmp_path / "my reports" / "junit.xml").is_file()


@pytest.mark.parametrize(
    "inputs",
    [
        {"STRICT": "yes"},
        {"ADAPTER": ""},
        {"REQUIRE": "nonsense"},
        {"COMMAND": "true"},
        {"OPTIONS": "'"},
    ],
)
def test_the_action_refuses_a_bad_input_and_shows_no_earlier_report(action, tmp_path, inputs):
    assert action([]) == 0
    (tmp_path / "summary.md").write_text("")
    assert action([], **inputs) == 2
    assert (tmp_path / "summary.md").read_text() == ""


@pytest.mark.parametrize("gate", ["", "wire", "check"])
def test_the_action_gates_an_application_and_marks_its_line(action, tmp_path, gate):
    then = "assert os.environ['LD_LIBRARY_PATH'] == '/usual' and os.environ['TIMEOUT'] == 'own'"
    then += " and not any('INPUT' in name or name == 'REPORTS' for name in os.environ)"
    (tmp_path / "app.py").write_text(program(chat(f"{MARKER} x", tools=[tool()]), then=then)[-1])
    command = shlex.join([sys.executable, "app.py"])
    (tmp_path / "oneturn.toml").write_text(f"scenarios.a = {{gate = 'wire', command = '{command}'}}")
    inputs = {
        "COMMAND": command,
        "OPTIONS": f"--canary '{MARKER} x'" + " --no-call *" * (not gate),
    }
    inputs = {"SCENARIOS": "a"} if gate == "check" else inputs
    paths = {"ONETURN_PYTHON": "/tools/x64/bin/python", "LD_LIBRARY_PATH": "/usual", "TIMEOUT": "own"}
    assert action([], paths, ADAPTER="", GATE=gate, **inputs) == 1
    printed = (tmp_path / "printed").read_text()
    assert (",file=app.py,line=4::" in printed, "Problem" in printed) == (True, False)
    assert f"oneturn {gate or 'flow'}" in (tmp_path / "summary.md").read_text()
