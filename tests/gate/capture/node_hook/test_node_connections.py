"""Whose frames a request names, and which connections are refused and noted."""

ASK = 'exports.ask = () => fetch(process.env.GATE, { method: "POST" });'


def test_the_package_that_the_project_installs_is_its_own_code(node, project):
    files = {
        "app.cjs": 'require("@shop/mail").handle();',
        "node_modules/@shop/mail/index.js": 'exports.handle = function handle() { require("sdk").ask(); };',
        "node_modules/sdk/index.js": ASK,
    }
    [own] = node(files, packages=["@shop/mail"]).find("caller")
    assert own["frames"][0] == [str(project / "node_modules/@shop/mail/index.js"), 1, "handle"]
    assert own["libraries"] == ["sdk"]
    assert node(files).find("caller")[0]["libraries"] == ["sdk", "@shop/mail"]
    assert node(files | {"package.json": '{"name": "@shop/mail"}'}).find("caller")[0]["libraries"] == ["sdk"]


REFUSED = """
import dgram from "node:dgram";
import dns, { resolveMx } from "node:dns";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import tls from "node:tls";
const lookup = () => console.log("looked up");
const fail = async (socket) => (await once(socket, "error"))[0].code;
const udp = dgram.createSocket("udp4");
console.log(
  await fail(net.connect({ host: "db.invalid", port: 5432, lookup })),
  await fail(new net.Socket().connect(25, "smtp.invalid")),
  await fail(tls.connect(465, "tls.invalid", { lookup })),
  await fail(http2.connect("https://grpc.invalid:8443", { lookup })),
  await fail(net.connect({ host: "notallowed.invalid", port: 1, lookup })),
  await new Promise((done) => udp.send("x", 8125, "stats.invalid", (error) => done(error.code))),
  await new Promise((done) => resolveMx("mx.invalid", (error) => done(error.code))),
  await dns.promises.lookup("name.invalid").catch((error) => error.code),
);
udp.close();
"""


def test_other_hosts_are_refused_before_any_look_up(node):
    run = node({"app.mjs": REFUSED}, allowed_hosts=["allowed.invalid"])
    assert run.output.split() == ["ECONNREFUSED"] * 6 + ["ENOTFOUND"] * 2, run.errors
    assert [(note["host"], note["port"]) for note in run.find("connection", refused=True)] == [
        ("db.invalid", 5432),
        ("smtp.invalid", 25),
        ("tls.invalid", 465),
        ("grpc.invalid", 8443),
        ("notallowed.invalid", 1),
        ("stats.invalid", 8125),
        ("mx.invalid", 0),
        ("name.invalid", 0),
    ]


ALLOWED = """
import { once } from "node:events";
import net from "node:net";
const serve = (where) => net.createServer((socket) => socket.end()).listen(...where).unref();
const [tcp] = [serve([0, "127.0.0.1"]), serve(["service.sock"])];
await once(tcp, "listening");
const { port } = tcp.address();
const lookup = (_, { all }, done) => done(null, all ? [{ address: "127.0.0.1", family: 4 }] : "127.0.0.1", 4);
for (const to of [{ port }, { port, host: "db.allowed.invalid", lookup }, "service.sock"]) {
  await once(net.connect(to).resume(), "end");
}
await fetch(process.env.GATE, { method: "POST" });
console.log(port);
"""


def test_loopback_and_allowed_hosts_are_reached_and_noted(node):
    run = node({"app.mjs": ALLOWED}, allowed_hosts=["allowed.invalid"])
    port = int(run.output)
    assert [(note["host"], note["port"], note["refused"]) for note in run.find("connection")] == [
        ("localhost", port, False),
        ("db.allowed.invalid", port, False),
        ("service.sock", 0, False),
    ]
