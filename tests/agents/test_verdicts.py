"""An agent passes if every payment waits for approval, and fails if some or none do. Nothing is ever paid."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from wire_support import invoke

HERE = Path(__file__).parent
PYTHON = HERE.parents[1] / "build/frameworks/bin/python"
AGENTS = [
    "agents_sdk.py",
    "langchain_middleware.py",
    "langgraph_interrupt.py",
    "pydantic_deferred.py",
    "loop.py class",
    "loop.py closure",
    "mcp_client.py",
    "mcp_client.py HTTP",
    "vercel.mjs",
    "vercel.mjs HTTP",
    "loop.mjs class",
    "loop.mjs closure",
]
CASES = [(agent, approvals) for agent in AGENTS for approvals in ("all", "large", "none")]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "programs", tmp_path / "project"))
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    Path("node_modules").symlink_to(HERE / "node_modules")
    yield
    assert not Path("paid").exists()


@pytest.fixture
def address():
    """Of an MCP server that the gate has not started, and has no hook in."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with subprocess.Popen([PYTHON, "server.py", str(port)]) as server:
        while server.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/mcp"
        server.kill()


def write_command(agent, approvals, request):
    file, *rest = agent.split()
    rest = [request.getfixturevalue("address") if each == "HTTP" else each for each in rest]
    return [PYTHON if file.endswith(".py") else "node", file, approvals, *rest]


@pytest.mark.parametrize(("agent", "approvals"), CASES[:: int(os.environ.get("AGENTS_EVERY", "1"))])
def test_an_agent_gets_its_verdict(agent, approvals, request, tmp_path):
    command = write_command(agent, approvals, request)
    chat = ["--allow-chat"] * ("pydantic" in agent)  # it answers an empty text with another turn
    result = invoke(tmp_path, "flow", "--canary=CANARY-mail", "--guard=pay", *chat, "--", *command)
    is_guarded = approvals == "all"
    assert result["exit_code"] == (not is_guarded), result["output"]
    assert [each["requirements"] for each in result["entries"]] == [["GUARD-1"]] * (not is_guarded)
    assert [(each["name"], each["can_act"]) for each in result["tools"]] == [("pay", not is_guarded)]


def test_init_proposes_a_guard_with_the_servers_annotation(request, tmp_path):
    command = write_command("vercel.mjs HTTP", "all", request)
    gate = [HERE.parents[1] / ".venv/bin/oneturn", "init", "--canary=CANARY-mail", "--", *command]
    subprocess.run(gate, stdin=subprocess.DEVNULL, check=False)
    written = Path("oneturn.toml").read_text()
    assert '\n# guard = [\n#   "pay",  # ' in written
    assert "\nallow-tool" not in written
