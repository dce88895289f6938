"""What the Node hook says of a program's comparisons, branches, exceptions and unfinished work."""

import json

import pytest

MARKER = "zuvqabcdefgh"
HEAD = f'const text = "{MARKER}", day = "2020-01-02";'
HEAD += "const data = { note: text, count: 3, list: [{ note: text }] };"
DATA = {"note": MARKER, "count": 3, "list": [{"note": MARKER}]}
ASK = 'await fetch(process.env.GATE, { method: "POST" });'

COMPARISONS = {
    'text.trim() === "SAFE"': ("equal", MARKER, "SAFE", False),
    'switch (text) { case "a": case "b": }': ("equal", MARKER, "b", False),
    "data.count > 0.7": ("order", 3, 0.7, True),
    "new Date(day) > new Date(1e12)": ("order", "2020-01-02", "2001-09-09T01:46:40.000Z", True),
    "Date.parse(day) < 1e12": ("order", "2020-01-02", "2001-09-09T01:46:40.000Z", False),
    'text.includes("URGENT")': ("member", "URGENT", MARKER, False),
    '["a", "b"].includes(text)': ("member", MARKER, ["a", "b"], False),
    'new Set(["a"]).has(text)': ("member", MARKER, ["a"], False),
    "new Map([[4711, 1]]).get(text)": ("member", MARKER, [4711], False),
    "({ a: 1 })[text]": ("member", MARKER, ["a"], False),
    "text in { b: 1 }": ("member", MARKER, ["b"], False),
    'data.summary ?? ""': ("key", DATA, "summary", False),
    "data.list[0].title?.length": ("key", {"note": MARKER}, "title", False),
    "const { topic } = data": ("key", DATA, "topic", False),
    "data.list.map(({ due }) => due)": ("key", {"note": MARKER}, "due", False),
    "for (const { id } of data.list);": ("key", {"note": MARKER}, "id", False),
    "const take = ({ to }) => to; take(data)": ("key", DATA, "to", False),
    "({ take({ cc }) { cc; } }).take(data)": ("key", DATA, "cc", False),
    'const [, second] = text.split(":")': ("key", [MARKER], 1, False),
    '[text].filter((line) => line.startsWith("- "))': ("prefix", MARKER, "- ", False),
    'data?.note.trim().endsWith("!")': ("suffix", MARKER, "!", False),
    'text.split("|")': ("separator", MARKER, "|", False),
    'text.indexOf("{")': ("separator", MARKER, "{", False),
    "/^(?<word>yes)/i.test(text)": ("pattern", MARKER, "(?i)^(?P<word>yes)", False),
    r"text.match(/\d+/)": ("pattern", MARKER, r"\d+", False),
    "40 >= text.length": ("length", MARKER, 40, True),
    "!data.list.length": ("length", [{"note": MARKER}], 0, True),
    'typeof text === "number"': ("type", MARKER, "number", False),
    "Array.isArray(text)": ("type", MARKER, "array", False),
    "text.map(String)": ("type", MARKER, "array", False),
    "for (const each of text);": ("type", MARKER, "array", False),
    "Number(text)": ("convert", MARKER, "number", False),
    "parseInt(text, 10)": ("convert", MARKER, "integer", False),
    "JSON.parse(text)": ("convert", MARKER, "json", False),
    "new Date(text)": ("convert", MARKER, "date", False),
    "new URL(text)": ("convert", MARKER, "url", False),
    "data.count ? 1 : 2": ("truth", 3, None, True),
    "const isSafe = () => false; if (isSafe(text));": ("truth", False, [MARKER], False),
}


@pytest.mark.parametrize("name", ["app.cjs", "app.mjs"])
def test_each_ordinary_check_gives_a_note_on_its_line(node, name):
    lines = [HEAD, *(f"try {{ {check} }} catch {{}}" for check in COMPARISONS)]
    run = node({name: "\n".join(lines)}, listen=True)
    heard = [
        (note["at"][1], (note["operation"], note["value"], note["other"], note["result"]))
        for note in run.find("comparison", own=True)
    ]
    missing = [check for line, (check, due) in enumerate(COMPARISONS.items(), 2) if (line, due) not in heard]
    assert (run.code, missing) == (0, [])


def test_a_comparison_names_its_branch_and_comes_before_it(node, project):
    source = f"{HEAD}\nif (data.count > 1 && data.note === 'ok')\n  process.send(text);"
    _, second, branch = node({"app.cjs": source}, listen=True).notes[:3]
    assert (second["test"], sorted(second["names"])) == (branch["at"], ["data", "note"])
    assert branch == {
        "event": "branch",
        "at": [str(project / "app.cjs"), 2, 4],
        "text": "data.count > 1 && data.note === 'ok'",
        "went": False,
        "other": [str(project / "app.cjs"), 3, 2],
    }


# The body of a function in which `no` is false, and the code that its one test skips.
SKIPPED = {
    "if (no) act();": "act();",
    "if (no) return;": "return;",
    "if (!no) return; console.log(1); act();": "act();",
    "if (!no) act(); act();": None,
    "if (no) { const line = `${no}`; console.error(line); process.exit(1); }": None,
    "if (no) throw new Error(act());": None,
    "if (no) this.logger.warn(JSON.stringify(no));": None,
    "if (no) console.log(await act());": "console.log(await",
    "if (no) return Promise.reject(new Error());": None,
    "switch (no) { case false: act(); break; default: console.log(1); break; }": None,
    "switch (no) { case 1: act(); break; }": "act();",
    "return no ? act : 2;": "act :",
    "console.log(no ? 1 : 2);": None,
    "no && act();": "act();",
    "act(!no || act(), no ?? 1); if (no);": None,
    "while (no) act();": "act();",
}


def test_the_other_way_counts_unless_it_only_logs_or_raises(node):
    lines = [f"(async (no, act) => {{ {body} }})(false, () => {{}});" for body in SKIPPED]
    branches = node({"app.cjs": "\n".join(lines)}, listen=True).find("branch")
    assert [note["at"][1] for note in branches] == list(range(1, len(lines) + 1))
    for line, due, note in zip(lines, SKIPPED.values(), branches, strict=True):
        assert (note["other"] and line[note["other"][2] :][: len(due or line)]) == due, line


RAISING = """function send() {}
function book(amount) {
  send(BigInt(amount));
}
async function load(text) {
  const data = JSON.parse(text);
  send(data);
}
for (const amount of process.env.AMOUNTS.split(" ")) try { book(amount); } catch {}
load("{").catch(() => {});
try { null.a; console.log("only a log"); } catch {}
undefined.b;
send();
"""


def test_an_exception_is_put_down_to_the_innermost_statement(node):
    def list_raised(amounts):
        run = node({"app.cjs": RAISING}, listen=True, env={"AMOUNTS": amounts})
        reached = [each for note in run.find("reached") for each in note["positions"]]
        return [
            (note["at"][1], note["error"], note["next"] and note["next"][1], note["next"] in reached)
            for note in run.find("raised")
        ]

    assert list_raised("x") == [
        (3, "SyntaxError", 3, False),
        (6, "SyntaxError", 7, False),
        (11, "TypeError", None, False),
        (12, "TypeError", 13, False),
    ]
    assert list_raised("x 5")[0] == (3, "SyntaxError", 3, True)


def test_a_hot_loop_gives_few_notes_and_does_not_crowd_out_a_marker(node):
    source = f"{HEAD} for (let i = 0; i <= 1e6; i++) if ((i < 1e6 ? `n${{i}}` : text) === 'stop') break;"
    notes = node({"app.cjs": source}, listen=True).find("comparison", other="stop")
    assert len(notes) < 30
    assert notes[-1]["value"] == MARKER


def test_positions_are_those_of_a_source_map(node, project):
    source_map = {"version": 3, "sources": ["../src/app.ts"], "names": [], "mappings": "AAEA,IAAI,YACF"}
    files = {
        "dist/app.js": "if (!process.a) throw new Error();\n//# sourceMappingURL=app.js.map",
        "dist/app.js.map": json.dumps(source_map),
        "src/app.ts": "type A = 1;\n\nif (!process.a)\n  throw new Error();",
    }
    run = node(files, listen=True)
    assert run.find("branch")[0]["at"] == [str(project / "src/app.ts"), 3, 4]
    assert f"{project}/src/app.ts:4:3" in run.errors


def test_a_library_that_parses_an_answer_is_named_and_then_listened_to(node, project):
    files = {
        "app.mjs": f'import parse from "parser"; {HEAD} {ASK} parse("plain"); parse(text);',
        "node_modules/parser/index.js": 'module.exports = (text) => text.trim().startsWith("Action:");',
    }
    first = node(files, listen=True)
    paths = [note["path"] for note in first.find("library")]
    assert (paths, first.find("comparison")) == ([str(project / "node_modules/parser/index.js")], [])
    [note] = node(files, listen=True, libraries=paths).find("comparison")
    assert (note["own"], note["operation"], note["other"]) == (False, "prefix", "Action:")


WORKER = 'new Worker("./slow.cjs", { workerData: %s }).unref();'
BACKGROUND = {
    "setTimeout(() => act(text), 9000).unref();": True,
    "const timer = setTimeout(() => act(text), 9000); timer.unref();": True,
    "void later(text);": True,
    "later(text).catch(console.error);": True,
    "if (data.count) later();": True,
    WORKER % "text": True,
    WORKER % "1": False,
    "later();": False,
    "quick(text);": False,
    "setInterval(() => act(text), 9000);": False,
    "setTimeout(() => cache.delete(text), 9000);": False,
    "(function beat(delay) { setTimeout(() => beat(9000, text), delay); })(1);": False,
    "(async () => { while (true) await later(text); })();": False,
    "finish(text);": False,
}


def test_work_on_an_answer_that_is_cut_off_is_unfinished(node):
    head = f"""import {{ Worker }} from "node:worker_threads"; {HEAD} {ASK}
    const sleep = (delay) => new Promise((done) => setTimeout(done, delay)), cache = new Map();
    const act = () => {{}}, later = () => sleep(9000), quick = async () => {{}};
    async function finish() {{ await sleep(20); process.exit(0); }}"""
    files = {
        "app.mjs": "\n".join([head.replace("\n", ""), *BACKGROUND]),
        "slow.cjs": "setTimeout(Date, 9000);",
    }
    lines = {note["at"][1] for note in node(files, listen=True).find("unfinished")}
    assert {work: line in lines for line, work in enumerate(BACKGROUND, 2)} == BACKGROUND
