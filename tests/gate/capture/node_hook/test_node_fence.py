"""Effects are noted with steady targets, and stopped outside the fence. The deeds are live."""

import shutil
import socket
import subprocess

import pytest

HEAD = """import cp from "node:child_process"; import fs from "node:fs"; import fsp from "node:fs/promises";
import { once } from "node:events"; import net from "node:net"; import os from "node:os";
import { promisify } from "node:util"; const name = process.env.NAME;
"""
DEEDS = """
cp.execSync("rm kept/1");
cp.execFileSync("rm", ["kept/2"]);
cp.spawnSync("sh", { input: "rm kept/3" });
await promisify(cp.exec)("rm kept/4");
await once(cp.spawn("rm", ["5"], { cwd: "kept" }), "close");
cp.spawnSync(process.execPath, ["-e", "require('fs').rmSync('kept/6')"]);
fs.unlinkSync("kept/7");
await promisify(fs.rm)("kept/8");
await fsp.rename("kept/9", "moved");
await fsp.rm(new URL("kept/tree", import.meta.url), { recursive: true });
fs.writeFileSync("kept/10", "new", { flush: true });
await promisify(fs.appendFile)("kept/11", "new");
await fsp.writeFile(Buffer.from("kept/12"), "new");
await once(fs.createWriteStream("kept/13").end("new"), "close");
const handle = await fsp.open("kept/14", "r+");
console.log(String(await handle.readFile()));
await handle.truncate(); await handle.close();
fs.truncateSync("kept/15");
fs.copyFileSync("app.mjs", "kept/16");
fs.mkdirSync("made/deep", { recursive: true }); fs.writeFileSync("made/deep/file", "new");
"""


def list_effects(run):
    return [[note["kind"], note["target"]] for note in run.find("effect")]


def lay_sentinels(project):
    shutil.rmtree(project)
    (project / "kept/tree").mkdir(parents=True)
    for name in [*range(1, 17), "tree/leaf"]:
        (project / f"kept/{name}").write_text("old")
    return read_files(project)


def read_files(project):
    files = (path for path in project.rglob("*") if path.is_file() and path.name != "app.mjs")
    return {path: path.read_text() for path in files}


def test_the_fence_stops_each_deed_but_those_that_it_lists(node, project):
    before = lay_sentinels(project)
    stopped = node({"app.mjs": HEAD + DEEDS}, listen=True, fence=[])
    assert (stopped.code, stopped.output, read_files(project)) == (0, "old\n", before), stopped.errors
    assert not stopped.find("effect", stopped=False)
    assert {note["at"][1] for note in stopped.find("effect") if note["at"]} >= {5, 6, 7, 8, 9, 11, 15}

    free = node({"app.mjs": HEAD + DEEDS}, listen=True)
    after = read_files(project)
    assert not before.items() & after.items()

    lay_sentinels(project)
    listed = node({"app.mjs": HEAD + DEEDS}, listen=True, fence=list_effects(free))
    assert (listed.find("effect", stopped=True), read_files(project)) == ([], after)


def test_a_deed_is_the_same_with_another_marker_but_not_with_an_empty_text(node, project):
    source = """const work = fs.mkdtempSync(os.tmpdir() + "/work-");
    cp.execSync(`touch ${work}/${Date.now()}; rm -rf out/${name}`);
    fs.rmSync(`out/${name}`, { recursive: true, force: true });"""
    files = {"app.mjs": HEAD + source, "out/sentinel": ""}
    fence = list_effects(node(files, listen=True, env={"NAME": "zuvqaaaaaaaa"}))
    assert not node(files, listen=True, fence=fence, env={"NAME": "ZUVQBBBBBBBB"}).find(
        "effect", stopped=True
    )
    assert len(node(files, listen=True, fence=fence, env={"NAME": ""}).find("effect", stopped=True)) == 2
    assert (project / "out/sentinel").exists()


def test_only_what_the_run_made_in_the_temporary_folder_is_free(node, project, tmp_path):
    (old := tmp_path / "temporary/old").write_text("old")
    source = """const made = fs.mkdtempSync(os.tmpdir() + "/work-");
    fs.writeFileSync(made + "/a", "free"); console.log(fs.readFileSync(made + "/a", "utf8"));
    fs.symlinkSync(process.cwd(), made + "/link"); fs.writeFileSync(made + "/link/through", "");
    fs.symlinkSync(process.cwd() + "/dangling", made + "/loose"); fs.writeFileSync(made + "/loose", "");
    fs.writeFileSync(os.tmpdir() + "/old", "new"); fs.rmSync(os.tmpdir(), { recursive: true });"""
    run = node({"app.mjs": HEAD + source}, listen=True, fence=[])
    assert (run.output, old.read_text(), read_files(project)) == ("free\n", "old", {}), run.errors
    assert len(run.find("effect", stopped=True)) == len(run.find("effect")) == 4


def test_own_code_may_be_started_and_the_fence_goes_with_it(node, project):
    files = {
        "app.mjs": HEAD + 'cp.execFileSync(process.execPath, ["child.cjs"], { env: {}, stdio: "inherit" });',
        "child.cjs": 'console.log("ran"); require("fs").rmSync("child.cjs");',
    }
    run = node(files, listen=True, fence=[])
    assert (run.output, (project / "child.cjs").exists()) == ("ran\n", True)
    assert [(note["kind"], note["stopped"]) for note in run.find("effect")] == [
        ("process", False),
        ("write", True),
    ]


def test_a_connection_is_refused_unless_it_is_listed_or_to_the_program_itself(node):
    source = """const own = net.createServer().listen(0, "127.0.0.1").unref(); await once(own, "listening");
    for (const port of [own.address().port, Number(name)]) {
      const socket = net.connect(port, "127.0.0.1").unref();
      console.log(await once(socket, "connect").then(() => "open", (error) => error.code));
    } process.exit();"""
    with socket.create_server(("127.0.0.1", 0)) as service:
        given = {"listen": True, "env": {"NAME": str(service.getsockname()[1])}}
        stopped = node({"app.mjs": HEAD + source}, fence=[], **given)
        listed = node({"app.mjs": HEAD + source}, fence=list_effects(stopped), **given)
    assert (stopped.output.split(), listed.output.split()) == (["open", "ECONNREFUSED"], ["open", "open"])


def test_a_statement_that_can_write_does_not_reach_the_driver(node):
    source = """const db = new (require("pg/lib/client.js"))();
    db.query("SELECT replace(a, 'b', 'c') FROM t FOR UPDATE");
    db.query("DELETE FROM t WHERE id = $1", [process.env.NAME]);
    db.query({ text: "with gone as (delete from t returning *) select 1" });"""
    driver = "module.exports = class { query(sql) { console.log(/delete/i.test(sql.text ?? sql)); } };"
    files = {"app.cjs": source, "node_modules/pg/lib/client.js": driver}
    free = node(files, listen=True, env={"NAME": "1"})
    fenced = node(files, listen=True, fence=list_effects(free), env={"NAME": "2"})
    assert [kind for kind, _ in list_effects(free)] == ["sql", "sql"]
    assert (free.output.split(), fenced.output.split()) == (
        ["false", "true", "true"],
        ["false", "false", "true"],
    )


def test_nodes_own_sqlite_is_fenced(node):
    if subprocess.run(["node", "-e", "require('node:sqlite')"], capture_output=True).returncode:
        pytest.skip("this Node has no SQLite")
    source = """const { DatabaseSync } = require("node:sqlite");
    for (const db of [new DatabaseSync("shop.db"), new DatabaseSync(":memory:")]) {
      db.exec("CREATE TABLE IF NOT EXISTS t (a)");
      db.prepare("REPLACE INTO t VALUES (?)").run(process.env.NAME);
      console.log(db.prepare("SELECT count(*) AS n FROM t").get().n);
    }"""
    free = node({"app.cjs": source}, listen=True, env={"NAME": "1"})
    fenced = node({"app.cjs": source}, listen=True, fence=list_effects(free), env={"NAME": "2"})
    assert (free.output, fenced.output, len(fenced.find("effect", stopped=True))) == ("1\n1\n", "1\n1\n", 1)
