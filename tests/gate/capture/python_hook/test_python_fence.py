"""Effects are noted with steady targets, and stopped outside the fence. The deeds are live."""

import shutil
import socket
import sqlite3
from contextlib import closing

import pytest

HEAD = """import asyncio, os, pathlib, shutil, socket, sqlite3, subprocess, sys, tempfile, time
name = "".join(sys.argv[1:])
"""
DEEDS = """
os.system("rm kept/1")
subprocess.run(["rm", "2"], cwd="kept", check=True)
subprocess.run("rm kept/3", shell=True, check=True)
subprocess.run(["sh"], input=b"rm kept/4", check=True)
os.popen("rm kept/5").close()
subprocess.run([sys.executable, "-S", "-c", "import os; os.remove('kept/6')"], check=True)
os.waitpid(os.posix_spawnp("rm", ["rm", "kept/7"], os.environ), 0)
async def remove():
    await (await asyncio.create_subprocess_exec("rm", "kept/8")).wait()
asyncio.run(remove())
pathlib.Path("kept/9").unlink()
os.replace("kept/10", "moved")
shutil.rmtree("kept/tree")
pathlib.Path("kept/11").write_text("new")
with open("kept/12", "a") as file:
    file.write(" and new")
print(open("kept/12").read())
os.close(os.open("kept/13", os.O_WRONLY | os.O_TRUNC))
os.truncate("kept/14", 0)
shutil.copy("app.py", "kept/15")
shutil.move("kept/16", "moved too")
os.makedirs("made/deep"); open("made/deep/file", "w").close()
"""


def list_effects(ran):
    return ran.find("effect", "kind", "target")


def lay_sentinels(project):
    shutil.rmtree(project)
    (project / "kept/tree").mkdir(parents=True)
    for name in [*range(1, 17), "tree/leaf"]:
        (project / f"kept/{name}").write_text("old")
    return read_files(project)


def read_files(project):
    return {path: path.read_text() for path in project.rglob("*") if path.is_file() and path.name != "app.py"}


def test_the_fence_stops_each_deed_but_those_that_it_lists(hook):
    before = lay_sentinels(hook.root)
    stopped = hook.listen(HEAD + DEEDS, fence=[])
    assert (stopped.output, stopped.errors, read_files(hook.root)) == ("old and new\n", "", before)
    assert not stopped.find("effect", stopped=False)

    free = hook.listen()
    after = read_files(hook.root)
    assert not before.items() & after.items()

    lay_sentinels(hook.root)
    listed = hook.listen(HEAD + DEEDS, fence=list_effects(free))
    assert (listed.find("effect", stopped=True), read_files(hook.root)) == ([], after)


def test_a_deed_is_the_same_with_another_marker_but_not_with_an_empty_text(hook):
    sentinel = hook.write("out/sentinel", "")
    hook.write(
        "app.py",
        HEAD
        + 'os.system(f"touch {tempfile.mkdtemp()}/{time.time()}; rm -rf out/{name}")\n'
        + 'shutil.rmtree(f"out/{name}", ignore_errors=True)',
    )
    fence = list_effects(hook.listen(arguments=("app.py", "zuvqaaaaaaaa")))
    assert not hook.listen(arguments=("app.py", "ZUVQBBBBBBBB"), fence=fence).find("effect", stopped=True)
    assert {"process", "write"} == {
        kind for (kind,) in hook.listen(fence=fence).find("effect", "kind", stopped=True)
    }
    assert sentinel.exists()


def test_only_what_the_run_made_in_the_temporary_folder_is_free(hook):
    (old := hook.temporary / "old").write_text("old")
    source = """made = pathlib.Path(tempfile.mkdtemp())
(made / "a").write_text("free"); print(os.listdir(made))
(made / "link").symlink_to(os.getcwd()); (made / "link/through").write_text("")
(made.parent / "old").write_text("new"); (made.parent / "old").unlink()"""
    ran = hook.listen(HEAD + source, fence=[])
    assert (ran.output, old.read_text(), read_files(hook.root)) == ("['a']\n", "old", {})
    assert len(ran.find("effect", stopped=True)) == len(ran.find("effect")) == 3


def test_own_code_may_be_started_and_the_fence_goes_with_it(hook):
    child = hook.write("child.py", 'import os; print("ran"); os.remove(__file__)')
    ran = hook.listen(
        HEAD + 'subprocess.run([sys.executable, "child.py"], env={})', fence=[], variables=hook.variables
    )
    assert (ran.output, child.exists()) == ("ran\n", True)
    assert ran.find("effect", "kind", "stopped") == [("process", False), ("write", True)]


def test_a_connection_is_refused_unless_it_is_listed_or_to_the_program_itself(hook):
    source = """own = socket.create_server(("127.0.0.1", 0))
for port in (own.getsockname()[1], int(name)):
    try: print(socket.create_connection(("127.0.0.1", port)) and "open")
    except OSError as error: print(type(error).__name__)"""
    with socket.create_server(("127.0.0.1", 0)) as service:
        arguments = ("app.py", str(service.getsockname()[1]))
        stopped = hook.listen(HEAD + source, arguments=arguments, fence=[])
        listed = hook.listen(arguments=arguments, fence=list_effects(stopped))
    assert (stopped.output.split(), listed.output.split()) == (
        ["open", "ConnectionRefusedError"],
        ["open"] * 2,
    )


@pytest.mark.parametrize(
    "statement",
    [
        "db.execute('DELETE FROM t WHERE a = ?', [name])",
        "db.cursor().executemany('update t set a = 0 where a = ?', [[name]])",
        "db.executescript(f'SELECT 1; DELETE FROM t WHERE a = {name}')",
    ],
)
def test_a_statement_that_writes_other_rows_than_usual_is_not_sent(hook, statement):
    with closing(sqlite3.connect(hook.root / "shop.db")) as db:
        db.executescript("CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('1'), ('2')")
    source = f"""for db in map(sqlite3.connect, ["shop.db", ":memory:"]):
    db.executescript("CREATE TABLE IF NOT EXISTS t (a TEXT)")
    {statement}; db.commit()
    print(db.execute("SELECT count(*) FROM t WHERE a = ?", [name]).fetchone()[0])"""
    free = hook.listen(HEAD + source, arguments=("app.py", "1"))
    fenced = hook.listen(arguments=("app.py", "2"), fence=list_effects(free))
    assert (free.output.split(), fenced.output.split()) == (["0", "0"], ["1", "0"])
    assert len(fenced.find("effect", stopped=True)) == 1
