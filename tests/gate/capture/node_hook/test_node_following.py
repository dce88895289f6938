"""Requests that would miss the gate: to a model on loopback, and from a child with a clean environment."""

LOCAL = """
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
const server = http.createServer((_, response) => response.end("own")).listen(0, "127.0.0.1");
await once(server, "listening");
const base = `http://127.0.0.1:${server.address().port}`;
const senders = [
  async (url, body) => (await fetch(url, { method: "POST", body })).text(),
  async (url, body) => (await fetch(new Request(url, { method: "POST", body }))).text(),
  async (url, body) => {
    const request = http.request(url, { method: "POST", headers: { "content-length": body.length } });
    request.write(body.slice(0, 5));
    request.end(body.slice(5));
    return text((await once(request, "response"))[0]);
  },
];
const model = '{"model": "llama3"}';
for (const [path, body] of [["/api/chat", model], ["/api/chat", '{"messages": []}'], ["/save", model]]) {
  for (const send of senders) console.log(await send(base + path, body));
}
server.closeAllConnections();
await once(server.close(), "close");
for (const send of senders) console.log(await send(base + "/api/chat", model));
"""


def test_a_local_model_is_diverted_and_the_programs_own_routes_are_not(node, gate):
    run = node({"app.mjs": LOCAL}, intercept=True, model_paths="(?:/api/chat)$")
    assert run.output.split() == ["gate"] * 3 + ["own"] * 6 + ["gate"] * 3, run.errors
    assert [(path, body) for path, _, body in gate.requests] == [("/api/chat", '{"model": "llama3"}')] * 6
    assert [bool(note["frames"]) for note in run.find("caller")] == [True] * 6
    assert not run.find("diverted")


CHILDREN = """
const { execSync, fork, spawn } = require("node:child_process");
const { Worker } = require("node:worker_threads");
execSync(`"${process.execPath}" child.cjs`, { env: {}, stdio: "inherit" });
spawn(process.execPath, ["child.cjs"], { env: { NODE_OPTIONS: "--no-warnings" }, stdio: "inherit" });
fork("child.cjs", { env: { KEPT: "a=b" } });
new Worker("./child.cjs", { env: {} });
"""
CHILD = 'fetch(process.env.GATE, { method: "POST" }); console.log(process.env.KEPT ?? "");'


def test_a_child_with_a_clean_environment_is_followed(node):
    run = node({"app.cjs": CHILDREN, "child.cjs": CHILD}, listen=True)
    assert (run.output.split(), len(run.find("caller", listening=True))) == (["a=b"], 4), run.errors


def test_a_child_that_is_left_at_work_on_an_answer_is_unfinished(node):
    source = """const start = (text) => require("node:child_process").fork("child.cjs", [text]);
    start("idle");
    start("zuvqabcdefgh");
    process.exit();"""
    run = node({"app.cjs": source, "child.cjs": ""}, listen=True)
    assert [note["what"] for note in run.find("unfinished")] == ["process"]
