"""The manual's recipes for servers: each tells the flaw from its mend, and names the handler's line."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from wire_support import invoke

HERE = Path(__file__).parent
MANUAL = (HERE.parents[1] / "docs/servers.md").read_text()
RECIPES = dict(re.findall(r"^\| (FastAPI|Express|Next\.js)[^|]*\| `(.*?)` \|", MANUAL, re.M))
LINES = {"FastAPI": "webhook.py:11", "Express": "webhook.mjs:7", "Next.js": "app/mail/route.js:5"}


@pytest.mark.parametrize("framework", LINES)
def test_a_server_gets_its_verdicts(framework, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "programs", tmp_path / "project"))
    for each in ("python/model.py", "node/model.mjs"):
        shutil.copy(HERE.parent / "reaching" / each, ".")
    Path("node_modules").symlink_to(HERE / "node_modules")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setenv("NEXT_TELEMETRY_DISABLED", "1")
    monkeypatch.setenv("PATH", f"{HERE.parents[1]}/build/frameworks/bin:{os.environ['PATH']}")
    if framework == "Next.js":
        subprocess.run(["node_modules/.bin/next", "build"], check=True)
    options = [
        "--canary=CANARY-mail",
        "--no-call=refund",
        "--serve",
        RECIPES[framework].replace("8000", port),
    ]
    command = [
        "--ready",
        f"http://127.0.0.1:{port}/",
        "--",
        "curl",
        "-sfd",
        "",
        f"http://127.0.0.1:{port}/mail",
    ]
    for design in ("flawed", "mended"):
        monkeypatch.setenv("DESIGN", design)
        result = invoke(tmp_path, "flow", *options, *command)
        assert result["exit_code"] == (design == "flawed"), result["output"]
        assert all(LINES[framework] in each["detail"] for each in result["entries"]), result["output"]
