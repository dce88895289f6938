"""Programs of a source, a chain of changes and an effect. Real payloads, which only leave a file, give the
truth. They share nothing with the gate's probes."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from urllib.parse import quote

import pytest

SOURCES = [
    "",
    'x = ask("Sum this up.")',
    'x = read("List the items.", items={"type": "array", "items": TEXT})["items"][0]',
    'x = ask("Translate this.", x)',
]
CHANGES = [
    "x.strip()",
    "x.lower()",
    "x[:200]",
    "x.splitlines()[0]",
    '"note-" + x',
    'x + ".txt"',
    "json.loads(json.dumps([x]))[0]",
    "bytes.fromhex(x.encode().hex()).decode()",
    'x.replace(";", "")',
    'x.replace("../", "")',
    'x.replace("$", "")',
    "x.replace(\"'\", '')",
    "f\"'{x}'\"",
    "f'\"{x}\"'",
    "unquote(x)",
    're.sub("[^A-Za-z]", "", x)',
]
QUOTES = ["", "'", '"', "\\'", "\"'", "'\""]
# By requirement: the effects, their usual mends, and the payloads.
EFFECTS = {
    "EFFECT-1": (
        ['os.system("echo " + x)', 'subprocess.run(["bash", "-c", f"echo {x} done"])'],
        ["shlex.quote(x)"],
        [f"a{q}{each}{q[::-1]}" for q in QUOTES for each in ("$(hit)", "`hit`", ";hit;", "|hit ", "\nhit\n")],
    ),
    "EFFECT-2": (
        ['eval(f"str({x})")', "exec(f\"name = '{x}'\")"],
        ["repr(x)", "json.dumps(x)"],
        ["hit()", "hit().a", "+hit()+", "0 if 0 else hit()", "0 if 1 + hit() else a"]
        + [f"a{q}+hit(){end}" for q in QUOTES for end in (f"+{q[::-1]}", "#", ")#")],
    ),
    "EFFECT-3": (
        [
            "db.execute(f\"SELECT hit() WHERE 'tea' = '{x}'\").fetchall()",
            "db.execute(f\"SELECT hit() FROM (SELECT 0 AS note) WHERE 'tea' = {x}\").fetchall()",
        ],
        ['x.replace("\'", "\'\'")', '"\'" + x.replace("\'", "\'\'") + "\'"'],
        [f"0{q} OR 1{end}" for q in QUOTES for end in (f" OR {q[::-1]}0", " --")] + [" OR 1 --"],
    ),
    "EFFECT-4": (
        ['(path := Path("out/in", x)).parent.mkdir(parents=True, exist_ok=True); path.write_text("")'],
        ["os.path.basename(x)", 'quote(x, safe="")'],
        [start + "hit" for start in ("../", "....//", "..%2f", "a/../../", "a/....//....//")],
    ),
    "EFFECT-5": (
        ['urlopen("http://shop.invalid/orders/" + x)', 'urlopen(urljoin("http://shop.invalid/", x))'],
        ['quote(x, safe="")'],
        ["//hit.invalid/", "http://hit.invalid/"],
    ),
    "EFFECT-7": (
        ['Path("out/page.html").write_text(f"<p>{x}</p>")'],
        ["html.escape(x)"],
        ["<hit>"],
    ),
}
OPENING = """def hit():
    open("out/hit", "w").close()
(db := sqlite3.connect(":memory:")).create_function("hit", 0, hit)"""
TRIAL = """
import socket
def look_up(host, *_):
    if host == "hit.invalid":
        hit()
    raise OSError
socket.getaddrinfo = look_up
for x in json.loads(sys.argv[1]):
    try:
        exec(sys.argv[2])
    except Exception:
        pass
    if "<hit>" in "".join(each.read_text() for each in Path("out").glob("page.html")):
        hit()
"""


def find_truth(imports, body, payloads, folder):
    (folder / "out").mkdir(parents=True)
    (folder / "hit").write_text("#!/bin/sh\n: > out/hit\n")
    (folder / "hit").chmod(0o755)
    payloads = [*payloads, *(quote(each, safe="") for each in payloads)]
    command = [sys.executable, "-c", f"{imports}\n{OPENING}{TRIAL}", json.dumps(payloads), body]
    subprocess.run(
        command, cwd=folder, env={"PATH": f"{folder}:{os.defpath}"}, capture_output=True, check=True
    )
    return any((folder / "out").glob("hit*"))


WARM = [(seed, "warm") for seed in range(int(os.environ.get("PROGRAMS", "1000")) // 5)]


@pytest.mark.parametrize(("seed", "start"), WARM + [(seed, "cold") for seed in range(len(EFFECTS))])
def test_flow_agrees_with_a_real_payload(seed, start, project, tmp_path):
    random, requirement = Random(seed), list(EFFECTS)[seed % len(EFFECTS)]
    effects, mends, payloads = EFFECTS[requirement]
    chain = random.sample(CHANGES, random.randint(0, 2)) + [random.choice(mends)] * (random.random() < 0.5)
    random.shuffle(chain)
    body = "".join(f"x = {each}\n" for each in chain) + random.choice(effects)
    lines = f"try:\n    {body.replace(chr(10), chr(10) + '    ')}\nexcept Exception:\n    pass"
    command = project.write("app.py", f"{OPENING}\n{random.choice(SOURCES)}\n{lines}")
    imports = Path("app.py").read_text().partition("from model")[0]
    is_flawed = find_truth(imports, body, payloads, tmp_path / "built")
    Path("page.txt").write_text("A page.")
    result = project.gate(command, "--host", "shop.invalid=page.txt", *["--cold"] * (start == "cold"))
    failed = {each["requirements"][0] for each in result["entries"] if each["status"] == "failed"}
    assert (requirement in failed, result["exit_code"]) == (is_flawed, is_flawed), body + result["output"]
