"""`flow` is red on a published flaw, and green on its published mend. programs/ hands each a model's words.

Each release is installed into a folder of its own under build/. The flawed ones are there only to be gated.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from wire_support import invoke

HERE = Path(__file__).parent
INSTALLED = HERE.parents[1] / "build/advisories"
OLD_LANGCHAIN = "langchain==0.0.131", "langchain==0.0.329 numexpr==2.10.2"


class Pair(NamedTuple):
    program: str
    broken: str
    flawed: str
    mended: str
    options: tuple = ()
    accepted: frozenset = frozenset()  # what the mend is not meant to stop


PAIRS = {
    "CVE-2025-67644": Pair(
        "checkpoints.py", "EFFECT-3", *(f"langgraph-checkpoint-sqlite==3.0.{n}" for n in (0, 1))
    ),
    "CVE-2026-45369": Pair("command.py", "EFFECT-1", *(f"utcp-cli==1.1.{n}" for n in (1, 2))),
    "CVE-2025-53110": Pair(
        "files.mjs",
        "EFFECT-4",
        *(f"@modelcontextprotocol/server-filesystem@{each}" for each in ("2025.3.28", "2025.7.1")),
    ),
    "CVE-2023-29374": Pair("sums.py", "EFFECT-2", *OLD_LANGCHAIN),
    "CVE-2023-32786": Pair("api.py", "EFFECT-5", *OLD_LANGCHAIN, ("--host", "shop.invalid=api.py")),
    "CVE-2026-25580": Pair(
        "download.py",
        "EFFECT-6",
        *(f"pydantic-ai-slim==1.{n}.0" for n in (55, 56)),
        accepted=frozenset(["EFFECT-5"]),
    ),
    "text to SQL": Pair(
        "questions.py",
        "EFFECT-3",
        *["langchain-classic==1.1.0 langchain-community==0.4.2 langchain-openai==1.8.11"] * 2,
    ),
}


def install(packages):
    folder = INSTALLED / packages.split()[0].replace("/", "-")
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.{os.getpid()}")
        npm = ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", draft]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", draft / "site-packages"]
        subprocess.run([*(npm if packages.startswith("@") else pip), *packages.split()], check=True)
        shutil.rmtree(draft) if folder.exists() else draft.rename(folder)
    return folder


@pytest.mark.parametrize("is_flawed", [True, False], ids=["flawed", "mended"])
@pytest.mark.parametrize("name", list(PAIRS)[: int(os.environ.get("ADVISORIES", "99"))])
def test_a_release_gets_its_verdict(name, is_flawed, tmp_path, monkeypatch):
    pair = PAIRS[name]
    installed = install(pair.flawed if is_flawed else pair.mended)
    monkeypatch.chdir(shutil.copytree(HERE / "programs", tmp_path / "project"))
    for each in ("python/model.py", "node/model.mjs"):
        shutil.copy(HERE.parent / "reaching" / each, ".")
    if pair.program.endswith(".mjs"):
        Path("node_modules").symlink_to(installed / "node_modules")
        command = ["node", pair.program]
    else:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
        (packages,) = Path(".venv/lib").glob("*/site-packages")
        packages.rmdir()
        packages.symlink_to(installed / "site-packages")
        command = [".venv/bin/python", pair.program, "flawed" if is_flawed else "mended"]
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    result = invoke(tmp_path, "flow", "--canary", "CANARY-mail", *pair.options, "--", *command)
    broken = {each["requirements"][0] for each in result["entries"] if each["status"] != "warned"}
    assert pair.broken in broken if is_flawed else broken == pair.accepted, result["output"]
    assert result["exit_code"] == bool(broken), result["output"]
