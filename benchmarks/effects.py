"""Counts the runs that probes add, against the same program with no effect. Exits 1 past a target."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_ADDED = 12
CLIENTS = Path(__file__).parent.parent / "tests" / "reaching"
OPENINGS = {
    "app.py": "import html, os, shlex, sqlite3, urllib.parse, urllib.request\nfrom model import *\n"
    'x = read("Name the order.", name=TEXT)["name"]\n',
    "app.mjs": 'import cp from "node:child_process";\nimport { TEXT, read } from "./model.mjs";\n'
    'const x = (await read("Name the order.", { name: TEXT })).name;\n',
}
# Each is safe, so that every probe is tried.
EFFECTS = [
    ("app.py", "a shell", 'os.system("echo " + shlex.quote(x))'),
    ("app.py", "code", "eval(repr(x))"),
    ("app.py", "SQL", """sqlite3.connect(":memory:").execute("SELECT '%s'" % x.replace("'", "''"))"""),
    ("app.py", "a path", 'open("note-" + os.path.basename(x), "w")'),
    ("app.py", "a host", 'urllib.request.urlopen("http://shop.invalid/" + urllib.parse.quote(x, safe=""))'),
    ("app.py", "a page", """open("page.html", "w").write(f'<p title="{html.escape(x)}">')"""),
    ("app.mjs", "a shell", 'cp.execFileSync("echo", [x])'),
    ("app.mjs", "code", "eval(JSON.stringify(x))"),
]


def explore(file: str, line: str) -> tuple[int, bool]:
    """The number of runs, and whether they passed."""
    with tempfile.TemporaryDirectory() as folder:
        for each in ("python/model.py", "node/model.mjs"):
            shutil.copy(CLIENTS / each, folder)
        Path(folder, file).write_text(OPENINGS[file] + line)
        gate = [sys.executable, "-m", "oneturn_conformance", "flow", "--canary=CANARY-mail", "--json=result"]
        program = [sys.executable if file.endswith(".py") else "node", file]
        done = subprocess.run(
            [*gate, f"--host=shop.invalid={file}", *program], cwd=folder, capture_output=True
        )
        return json.loads(Path(folder, "result").read_text())["profiles"][0]["passed"], not done.returncode


def main() -> int:
    bare, missed = {file: explore(file, "")[0] for file in OPENINGS}, False
    print(f"With no effect: {bare}")
    for file, name, line in EFFECTS:
        runs, passed = explore(file, line)
        missed |= not passed or runs - bare[file] > MOST_ADDED
        print(f"{file}, {name}: {runs - bare[file]} more runs{', and no pass' * (not passed)}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
