"""Runs a program under the Python hook alone: the test writes the orders, and reads the notes."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent

import pytest

from oneturn_conformance.gate.capture.hooks import load_hooks

PYTHON = os.environ.get("HOOKED_PYTHON", sys.executable)  # to try the hook on another version


class Ran:
    def __init__(self, done, notes):
        self.code, self.output, self.errors, self.notes = done.returncode, done.stdout, done.stderr, notes

    def find(self, event, *members, **wanted):
        """The notes of that kind, or those members of each."""
        found = [each for each in self.notes if each["event"] == event and wanted.items() <= each.items()]
        return [tuple(each[name] for name in members) for each in found] if members else found

    @property
    def reached(self):
        return [position for each in self.find("reached") for position in each["positions"]]


class Hooked:
    python = PYTHON

    def __init__(self, folder, gate):
        self.folder, self.gate = folder, gate
        self.root, self.cache, self.notes = folder / "project", folder / "cache", folder / "notes"
        self.temporary = folder / "tmp"
        for each in (self.root, self.cache, self.temporary):
            each.mkdir()
        self.variables = load_hooks(gate.server_port, str(self.notes), {})
        self.variables["GATE"] = f"http://127.0.0.1:{gate.server_port}"

    def write(self, name, source):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(source).lstrip("\n"))
        return path

    def run(self, source=None, *, arguments=("app.py",), watched=True, fails=False, **orders):
        if source is not None:
            self.write("app.py", source)
        self.notes.write_text("")
        orders = {"root": str(self.root), "cache": str(self.cache), **orders}
        self.notes.with_suffix(".orders").write_text(json.dumps(orders))
        variables = self.variables if watched else {"GATE": self.variables["GATE"]}
        done = subprocess.run(
            [self.python, *arguments],
            cwd=self.root,
            env={"PATH": os.environ["PATH"], "TMPDIR": str(self.temporary), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return Ran(done, [json.loads(line) for line in self.notes.read_text().splitlines()])

    def listen(self, source=None, **options):
        return self.run(source, listen=True, **options)

    def require(self, *modules):
        probe = f"import importlib.util as u; exit(not all(map(u.find_spec, {modules!r})))"
        if subprocess.run([self.python, "-c", probe]).returncode:
            pytest.skip(f"needs {', '.join(modules)}")

    def require_version(self, *version):
        probe = f"import sys; exit(sys.version_info < {version})"
        if subprocess.run([self.python, "-c", probe]).returncode:
            pytest.skip("needs a later Python")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\nzuvqabcdefgh")

    do_GET = do_POST


def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


gate = pytest.fixture(serve, name="gate")
service = pytest.fixture(serve, name="service")


@pytest.fixture
def hook(tmp_path, gate):
    return Hooked(tmp_path, gate)
