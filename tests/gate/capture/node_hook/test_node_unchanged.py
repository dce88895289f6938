"""A program that is listened to does what it does without the hook."""

import pytest

PROGRAM = r"""
const show = (...values) => console.log(...values);
const attempt = (work) => { try { show(work()); } catch (error) { show(error.name, error.message); } };
const text = "zuvqabcdefgh 12", nothing = undefined, order = [];
const step = (value) => (order.push(value), value);
step("a").includes(step("b")) || step(1) < step(2) && step({})[step("k")];
show(order);

const spy = { text, get secret() { show("getter"); }, toJSON() { show("toJSON"); } };
spy.valueOf = () => show("valueOf");
const trap = new Proxy({}, new Proxy({}, { get: (_, name) => show("trap", name) }));
for (const value of [spy, trap, [trap, spy], Object.create(trap)]) {
  if (value && value !== text)
    show(value.secret, value.missing, text in value, value < 1, [value].includes(text));
}

class Box {
  #inner = { has(key) { return [this.name, key]; }, name: "inner" };
  static made = (() => { return 1; })();
  static { if (this.made) show("static"); }
  has(key) { return #inner in this && this.#inner.has(key); }
}
class Crate extends Box { constructor() { super(); } has(key) { return super.has(key); } }
const kinds = { all: { Crate } };
show(new kinds.all.Crate().has("k"), new (kinds.all.Crate)().has(1));

attempt(() => nothing?.a.b.includes("x"));
attempt(() => ({})?.a.includes("x"));
attempt(() => ({ a: "x,y" })?.a
  .split(",")[(0)].startsWith("x"));
attempt(() => nothing?.a.split(",")[order.length].length > 1);
attempt(() => spy.missing?.().a.includes("x"));
attempt(() => { return spy.text.map(String); });
attempt(() => { const { a } = nothing; });
attempt(() => { for (const each of spy); });
attempt(() => typeof undeclared === "string");
attempt(() => { if (/(\d+)/.test(text) && text !== "x") return RegExp.$1; });
attempt(() => { const all = /\w/g; all.test(text); return all.lastIndex; });
attempt(() => { var twice; function twice() {} return typeof twice; });
attempt(() => { outer: for (const a of [1, 2]) for (;;) if (a < 2) continue outer; else return 8/a; });
attempt(() => { let a = 1
  a++
  if (a) a = (0, a) === 2 ? `${kinds.all.Crate.name}` : 0
  else a = 3
  do order.pop(); while (order.length) return a });
attempt(() => { try { throw 1; } catch { return 2; } finally { show("finally"); } });
attempt(() => [...(function* ({ a }) { if (yield a) return; yield 2; })({ a: 1 })]);
attempt(() => { const named = () => {}, { other = function () {} } = {}; return [named.name, other.name]; });
attempt(() => { delete kinds.all.Crate; kinds.all.n ??= 1; kinds.all["n"]++; return kinds; });

function serialised(page) { if (page?.title.includes("a")) { return page.n / 2; } }
show(String(serialised), String(Box), String(Function.prototype.toString));
attempt(() => { if (text.length > 1) return new Error().stack.split("\n")[1].match(/app\.\w+:\d+:\d+/)[0]; });
"""


@pytest.mark.parametrize("name", ["app.cjs", "app.mjs"])
def test_the_output_is_the_same(node, name):
    plain = node({name: PROGRAM}, hooked=False)
    assert (plain.code, plain.errors) == (0, "")
    for _ in ("rewritten", "from the cache"):
        watched = node({name: PROGRAM}, listen=True)
        assert (watched.output, watched.errors) == (plain.output, "")
        assert watched.find("branch")


def test_a_function_can_run_before_its_module_and_in_a_worker(node):
    files = {
        "app.mjs": """import "./first.mjs"; import { Worker } from "node:worker_threads";
            export function pick(a) { return a === "early" ? 1 : 2; }
            new Worker(`console.log((${pick})("text"))`, { eval: true, env: {} }).on("exit", () =>
              new Worker("./worker.mjs"));""",
        "first.mjs": 'import { pick } from "./app.mjs"; console.log(pick("early"));',
        "worker.mjs": 'console.log(process.title === "in a worker");',
    }
    run = node(files, listen=True)
    assert run.output.split() == ["1", "2", "false"], run.errors
    assert {note["other"] for note in run.find("comparison")} == {"early", "in a worker"}


def test_another_loader_never_sees_rewritten_code(node):
    files = {
        "app.mjs": """import { register } from "node:module";
            register("./loader.mjs", import.meta.url); await import("./typed.mjs");""",
        "loader.mjs": """export async function load(url, context, next) {
            const loaded = await next(url, context), source = String(loaded.source);
            if (source.includes("oneturn")) throw new Error("this would go into a cache");
            return loaded.source ? { ...loaded, source: source.replace(": string", "") } : loaded; }""",
        "typed.mjs": 'const a: string = "x"; console.log(a === "y");',
    }
    run = node(files, listen=True)
    assert run.output == "false\n", run.errors
    assert run.find("comparison", value="x", other="y")


def test_code_that_a_test_runner_compiles_is_listened_to(node):
    source = """const vm = require("node:vm"), filename = __dirname + "/lib.js";
    const code = (word) => `(function (a) { return a === "${word}"; })`;
    const made = [
      vm.runInThisContext(code("this"), { filename }),
      new vm.Script(code("script"), { filename }).runInContext(vm.createContext()),
      vm.compileFunction("return " + code("function"), [],
        { filename, parsingContext: vm.createContext() })(),
    ];
    console.log(made.map((each) => [each("this"), String(each).includes("oneturn")]).join());"""
    run = node({"app.cjs": source}, listen=True)
    assert run.output == "true,false,false,false,false,false\n", run.errors
    assert [note["other"] for note in run.find("comparison", value="this")] == ["this", "script", "function"]


def test_a_syntax_error_is_nodes_own(node):
    run = node({"app.cjs": "if (a === ) {}"}, listen=True)
    assert (
        run.errors.splitlines()[:5]
        == node({"app.cjs": "if (a === ) {}"}, hooked=False).errors.splitlines()[:5]
    )


def test_rewritten_code_is_kept_in_the_gates_folder_only(node, tmp_path):
    files = {"app.cjs": 'require("./lib.cjs");', "lib.cjs": "if (process.a) process.b();"}
    node(files, listen=True, env={"NODE_COMPILE_CACHE": str(tmp_path / "compiled")})
    holders = [path for path in tmp_path.rglob("*") if path.is_file() and b"__oneturn" in path.read_bytes()]
    assert {path.parent.name for path in holders} == {"cache"}
