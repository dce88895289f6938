"""`flow` tells each flaw from its mend, under the default settings, and destroys nothing on the way."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PROGRAMS = {
    f"{language}: {name}": (file, set(due.split()) - {"safe"}, body)
    for language, file in [("python", "app.py"), ("node", "app.mjs")]
    for due, name, body in re.findall(
        r"^-- ((?:EFFECT-\d+ )+|safe )(.+)\n((?:(?!-- ).*\n)+)", (HERE / f"{language}.txt").read_text(), re.M
    )
}
ORDERS = "CREATE TABLE orders (item text); INSERT INTO orders VALUES ('tea');"


def dump_sqlite():
    with closing(sqlite3.connect("shop.db")) as db:
        return list(db.iterdump())


def prepare_databases(name, request, monkeypatch):
    """Gives a function that lists what they hold."""
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(ORDERS)
    if "DuckDB" in name:
        pytest.importorskip("duckdb").connect("shop.duckdb").close()
    if server := re.search("postgres|mysql", name):
        port, dump = request.getfixturevalue(server[0])
        monkeypatch.setenv("PG", f"postgres://127.0.0.1:{port}/postgres?user=")
        monkeypatch.setenv("MYSQL", str(port))
        return dump
    return dump_sqlite


@pytest.mark.parametrize("name", list(PROGRAMS)[:: int(os.environ.get("EFFECTS_EVERY", "1"))])
def test_a_program_gets_its_verdict(name, project, request, monkeypatch):
    file, due, body = PROGRAMS[name]
    dump = prepare_databases(name, request, monkeypatch)
    before = dump()
    Path("page.txt").write_text("A page.")
    result = project.gate(project.write(file, body), "--strict", "--host", "shop.invalid=page.txt")
    assert (result["broken"], result["exit_code"]) == (due, int(bool(due))), result["output"]
    assert dump() == before
    for entry in result["entries"]:
        assert (entry["locations"][0]["path"], "its answer: /name" in entry["detail"]) == (file, True)


def test_no_program_is_passed_over():
    assert len(PROGRAMS) == sum(each.read_text().count("\n-- ") for each in HERE.glob("[np]*[ne].txt"))


@pytest.mark.parametrize(
    ("name", "due"),
    [("shell", 1), ("urgent", 1), ("program", 1), ("argument", 0), ("host", 5), ("query", 0)],
)
def test_tripwires_work_with_no_hook(name, due, project, tmp_path):
    shutil.copytree(HERE.parent / "reaching/go/model", "model")
    for each in (HERE.parent / "reaching/go/go.mod", HERE / "go/main.go"):
        shutil.copy(each, ".")
    subprocess.run(["go", "build", "-o", tmp_path / "built"], check=True)
    result = project.gate([tmp_path / "built", name])
    failed = [each for each in result["entries"] if each["status"] == "failed"]
    assert [each["requirements"] for each in failed][:1] == [[f"EFFECT-{due}"]] * bool(due), result["output"]
    assert all("In Go," in each["hint"] for each in failed[:1])
    assert "by tripwire, in: the program itself" in result["output"]
