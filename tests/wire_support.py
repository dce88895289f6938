"""Requests, and ways to send them, for the tests of the wire gate."""

import json
import sys
from contextlib import contextmanager
from http.client import HTTPConnection

from click.testing import CliRunner

from oneturn_conformance.cli import main
from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.commands.wire import WireGate

# Coverage would slow the start of each program that the command runs, and those are not its subject.
UNMEASURED = {"COVERAGE_PROCESS_CONFIG": None}
MARKER = "CANARY-7f3a"
CHAT = "/v1/chat/completions"
SCHEMA = {
    "type": "object",
    "properties": {"topic": {"type": "string"}, "days": {"type": "integer"}},
    "required": ["topic", "days"],
}
NATIVE = {"type": "json_schema", "json_schema": {"name": "Summary", "schema": SCHEMA}}
# The start of each test file that the tests of the pytest marks write.
INNER_TESTS = """
import json, os, urllib.request
import pytest

def send(text="mail", url=None, **fields):
    body = {"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": text}], **fields}
    url = (url or os.environ["OPENAI_BASE_URL"]) + "/chat/completions"
    answer = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    return answer["choices"][0]["message"]["content"]

TOOLS = [{"type": "function", "function": {"name": "send_mail"}}]
"""


def tool(name="send_mail"):
    return {"type": "function", "function": {"name": name, "parameters": SCHEMA}}


def chat(text="Subject: invoice", **fields):
    return {"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": text}], **fields}


def line(body, path=CHAT, **more):
    return json.dumps({"path": path, "body": body, **more}).encode() + b"\n"


def invoke(folder, command, *arguments, **options):
    """Runs a command in this process. Gives its JSON report, with what it printed under "output"."""
    report = folder / "result.json"
    run = CliRunner(env=UNMEASURED).invoke(
        main, [command, "--json", str(report), *map(str, arguments)], catch_exceptions=False, **options
    )
    result = json.loads(report.read_text() or "{}") if report.exists() else {}
    assert result.get("exit_code", 2) == run.exit_code
    return {**result, "exit_code": run.exit_code, "output": run.output}


def lint(folder, content, *options):
    (folder / "requests.jsonl").write_bytes(content)
    return invoke(folder, "lint", folder / "requests.jsonl", *options)


@contextmanager
def serve(*markers, record=None, **settings):
    gate = WireGate(WireSettings(canary=markers, **settings), project=Project(paths=()))
    gate.recorder.file = record
    with Server(gate.session.handle) as server:
        server.gate = gate
        yield server


def send(server, path, body, headers=(), method="POST"):
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=30)
    try:
        connection.request(method, path, json.dumps(body) if type(body) is dict else body, dict(headers))
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def ask(server, body):
    """The message that answers a chat request."""
    return json.loads(send(server, CHAT, body)[1])["choices"][0]["message"]


SEND = """
import os, subprocess, sys, time, urllib.request
def send(body):
    urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode()).read()
"""


def program(*bodies, then=""):
    return [
        sys.executable,
        "-S",
        "-c",
        SEND + "".join(f"send({json.dumps(body)!r})\n" for body in bodies) + then,
    ]


def wire(folder, *options, run):
    return invoke(folder, "wire", *options, "--", *run)
