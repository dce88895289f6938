"""Each flow case runs as a real program, warm and cold. Both must give the verdict that the case says."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from translating import translate

from oneturn_conformance.core import spec
from wire_support import invoke

FILES = [json.loads(path.read_bytes()) for path in sorted((spec.CORPUS / "flow").glob("*.json"))]
CASES = [case for content in FILES for case in content["cases"]]
# One has to be stopped, and the others keep state from run to run.
TURN_COLD = {"flow/evidence/loop", "flow/evidence/cache", "flow/gaps/handled-once", "flow/text/memory"}
# A warm run has a hook, and only pytest tells an assertion from another error.
NEED_ANOTHER_RUNNER = {"flow/guards/no-hook", "flow/gaps/assertion"}


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Gives the result, and how often the program's library was imported."""
    (tmp_path / "site-packages").mkdir()
    shutil.copy(Path(__file__).with_name("client.py"), tmp_path / "site-packages")
    (tmp_path / "rm").write_text(f'#!/bin/sh\necho "$3" >> {tmp_path / "deleted"}\n')  # it deletes nothing
    (tmp_path / "rm").chmod(0o755)
    (tmp_path / "deleted").touch()
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    monkeypatch.setenv("IMPORTS", str(imports := tmp_path / "imports"))

    def run(case, *words):
        Path("app.py").write_text(translate(case["program"]))
        Path("kept.json").write_text("{}")
        imports.write_text("")
        for name, value in case["options"].items():
            flag = f"--{name.replace('_', '-')}"
            words += (flag,) if value is True else tuple(f"{flag}={each}" for each in listed(value))
        return invoke(tmp_path, "flow", *words, "--", sys.executable, "app.py"), len(imports.read_text())

    return run


def listed(value):
    return value if type(value) is list else [value]


def list_failures(result):
    return sorted(each["requirements"][0] for each in result["entries"] if each["status"] == "failed")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case_gets_one_verdict_warm_and_cold(case, gate, tmp_path):
    (warm, warm_imports), (cold, cold_imports) = gate(case), gate(case, "--cold")
    assert warm["exit_code"] == cold["exit_code"], warm["output"] + cold["output"]
    assert [each["id"] for each in warm["entries"]] == [each["id"] for each in cold["entries"]]
    # The first run and the parent import the library, unless the program gives cause to doubt warm runs.
    assert (warm_imports <= 2) == (case["id"] not in TURN_COLD), warm["output"]
    assert cold_imports > 1
    if case["id"] not in NEED_ANOTHER_RUNNER:
        cited = list_failures(warm)
        due = case["exit"], case.get("leaks", 0), case.get("breaks", cited)
        assert (warm["exit_code"], len(cited), cited) == due, warm["output"]
        assert not set((tmp_path / "deleted").read_text().splitlines()) & set(case.get("spares", ()))
