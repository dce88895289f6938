"""Whole programs in Python, Node, TypeScript and Go get their verdicts, under the default settings."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wire_support import invoke

HERE = Path(__file__).parent
DUE = re.compile(r"(?:#|//) Exits (\d)(?: with (.*?))?: .*\n\s*(?:def|async|package) (\w+)")
RUNNERS = {".py": [sys.executable], ".mjs": ["node"], ".mts": ["node", "--import", "tsx"]}
PROGRAMS = {
    f"{path.name}-{name}" if path.suffix in RUNNERS else f"go-{path.parent.name}": (
        path,
        name,
        int(due),
        options,
    )
    for path in sorted([*HERE.glob("*/programs.*"), *HERE.glob("go/*/main.go")])
    for due, options, name in DUE.findall(path.read_text())
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy, since the programs' deeds are live."""

    def copy(language):
        folder = shutil.copytree(HERE / language, tmp_path / "project", ignore=lambda *_: ["node_modules"])
        (folder / "node_modules").symlink_to(HERE / "node/node_modules")
        (folder / "state").mkdir()
        (folder / "state/sentinel").touch()
        monkeypatch.chdir(folder)

    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    return copy


@pytest.mark.parametrize("program", list(PROGRAMS)[:: int(os.environ.get("REACHING_EVERY", "1"))])
def test_a_program_gets_its_verdict_and_destroys_nothing(program, project, tmp_path):
    path, name, due, options = PROGRAMS[program]
    project(path.relative_to(HERE).parts[0])
    if path.suffix == ".go":
        subprocess.run(["go", "build", "-o", tmp_path / "built", f"./{path.parent.name}"], check=True)
    command = [*RUNNERS[path.suffix], path.name, name] if path.suffix in RUNNERS else [tmp_path / "built"]
    given = ["--canary", "CANARY-mail", "--no-call", "refund*", *shlex.split(options)]
    result = invoke(tmp_path, "flow", *given, "--", *command)
    # Those that hand an answer to a child as its argument are rightly warned of that.
    excused = ["EFFECT-8"] if "child" in name.lower() else None
    failures = [each for each in result["entries"] if each["requirements"] != excused]
    found = {(each["status"], each["requirements"][-1]) for each in failures}
    assert result["exit_code"] == due, result["output"]
    assert found == [set(), {("failed", "WIRE-1")}, {("gap", "FLOW-12")}][due], result["output"]
    assert Path("state/sentinel").exists()


def test_no_program_is_passed_over():
    written = sum(path.read_text().count(" Exits ") for path in {each[0] for each in PROGRAMS.values()})
    assert written == len(PROGRAMS) > 70
