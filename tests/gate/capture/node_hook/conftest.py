"""Plays the gate's part: writes the orders, runs a Node program under the hook, and reads its notes."""

import json
import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from attrs import frozen

from oneturn_conformance.gate.capture.hooks import load_hooks


@frozen
class Run:
    code: int
    output: str
    errors: str
    notes: list[dict]

    def find(self, event, **members):
        wanted = {"event": event, **members}.items()
        return [note for note in self.notes if wanted <= note.items()]


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.path, self.headers["host"], body.decode()))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"gate")

    def log_message(self, *_):
        pass


@pytest.fixture
def gate():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.requests = []
        Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path.resolve() / "project").mkdir()
    return folder


@pytest.fixture
def node(tmp_path, project, gate):
    """Runs the first of the files. With `hooked=False` it runs as it does without the gate."""
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    for name in ("cache", "temporary"):
        (tmp_path / name).mkdir()

    def run(files, *, hooked=True, env=(), **orders):
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        (notes := tmp_path / "notes").write_text("")
        variables = load_hooks(gate.server_port, str(notes), {}) if hooked else {}
        variables |= {"GATE": f"http://127.0.0.1:{gate.server_port}"}
        orders = {"root": str(project), "cache": str(tmp_path / "cache"), "variables": variables} | orders
        (tmp_path / "notes.orders").write_text(json.dumps(orders))
        done = subprocess.run(
            ["node", next(iter(files))],
            cwd=project,
            env={"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path / "temporary"), **variables, **dict(env)},
            capture_output=True,
            text=True,
            timeout=60,
        )
        lines = notes.read_text().splitlines()
        return Run(done.returncode, done.stdout, done.stderr, [json.loads(line) for line in lines])

    return run
