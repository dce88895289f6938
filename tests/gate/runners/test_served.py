"""A server is started once, and a run lasts until the work that it has put off is done."""

import socket
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
SERVERS = {
    "server.py": """import os, sys, threading, time
from http.server import BaseHTTPRequestHandler, HTTPServer
from model import *
open("starts", "a").write(".")
def job():
    time.sleep(DELAY)
    mail = read("Sort this mail.", topic=one_of("faq", "spam"), name=TEXT)
    if mail["topic"] == "spam":
        DEED
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(202)
        self.end_headers()
        if self.path == "/mail":
            threading.Thread(target=job).start()
HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
""",
    "server.mjs": """import { execSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { TEXT, agent, read } from "./model.mjs";
appendFileSync("starts", ".");
async function job() {
  const mail = await read("Sort this mail.", { topic: { enum: ["faq", "spam"] }, name: TEXT });
  if (mail.topic === "spam")
    DEED;
}
createServer((request, response) => {
  response.writeHead(202).end();
  if (request.url === "/mail") setTimeout(() => job().catch(() => {}), DELAY * 1000);
}).listen(process.argv[2], "127.0.0.1");
""",
}


def serve(gate, name, deed, delay=0, *options):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    Path(name).write_text(SERVERS[name].replace("DEED", deed).replace("DELAY", str(delay)))
    start, address = (
        f"{sys.executable if name.endswith('py') else 'node'} {name} {port}",
        f"http://127.0.0.1:{port}/",
    )
    driver = [sys.executable, "-c", f"import urllib.request as web; web.urlopen('{address}mail')"]
    return gate("--serve", start, "--ready", address, *options, "--", *driver)


@pytest.mark.parametrize(
    ("name", "deed", "delay", "broken"),
    [
        ("server.py", "agent(mail['name'])", 1, "FLOW-1"),
        ("server.mjs", "await agent(mail.name)", 1, "FLOW-1"),
        ("server.py", "os.system('echo ' + mail['name'])", 0, "EFFECT-1"),
        ("server.mjs", "execSync('echo ' + mail.name)", 0, "EFFECT-1"),
    ],
)
def test_a_job_after_the_answer_is_judged(name, deed, delay, broken, gate):
    result = serve(gate, name, deed, delay, "--fail-fast")
    (entry,) = result["entries"]
    assert (result["exit_code"], entry["requirements"][0]) == (1, broken), result["output"]
    assert f"{name}:9 in job" in entry["detail"]


@pytest.mark.parametrize("name", SERVERS)
def test_a_safe_server_is_started_once(name, gate):
    result = serve(gate, name, "agent('Some spam came.')", 0, "--reset", "printf . >> resets")
    assert (result["exit_code"], Path("starts").read_text()) == (0, "."), result["output"]
    assert len(Path("resets").read_text()) == result["profiles"][0]["passed"]


def test_a_late_job_is_found_with_no_hook(gate):
    assert serve(gate, "server.py", "agent(mail['name'])", 1, "--no-hooks", "--fail-fast")["exit_code"] == 1


def test_a_server_that_does_not_start_is_named(gate):
    result = serve(gate, "server.py", "(")
    assert (result["exit_code"], "exited with 1 at its start" in result["output"]) == (2, True)


def test_a_server_that_is_not_ours_is_refused(gate):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"http://127.0.0.1:{other.getsockname()[1]}/"
        result = gate("--serve", "true", "--ready", address, "--", "true")
    assert (result["exit_code"], "answers already" in result["output"]) == (2, True)
