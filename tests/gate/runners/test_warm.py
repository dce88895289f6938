"""A warm run imports no library again, and changes no verdict."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
COUNTS = "import os\nwith open(os.environ['COUNT'], 'a') as file:\n    file.write('.')\n"
APP = """import sys, heavy
from model import *
def main():
    if read("Sort this mail.", topic=one_of("faq", "bill", "spam"))["topic"] == "spam":
        agent(MAIL)
test_main = main
if __name__ == "__main__":
    main()
"""


@pytest.fixture
def install(gate, tmp_path, monkeypatch):
    """Writes the library `heavy`, which counts its imports. Gives the count."""
    (packages := tmp_path / "site-packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(packages))
    monkeypatch.setenv("COUNT", str(count := tmp_path / "count"))
    Path("app.py").write_text(APP)

    def write(source=""):
        (packages / "heavy.py").write_text(COUNTS + source)
        return lambda: len(count.read_text())

    return write


@pytest.mark.parametrize(
    "command", ["python app.py", "python -m app", "./script", "python -m pytest app.py", "uv run app.py"]
)
def test_a_library_is_imported_for_the_cold_run_and_the_parent_only(command, gate, install, monkeypatch):
    count = install()
    Path("script").write_text(f"#!{sys.executable}\nfrom app import main\nmain()\n")
    Path("script").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("UV_OFFLINE", "1")
    if not shutil.which(command.split()[0]):
        pytest.skip("it is not installed")
    result = gate("--", *command.split())
    assert (result["exit_code"], count()) == (1, 2), result["output"]
    assert "app.py:5 in main" in result["output"]


def test_a_python_that_is_named_by_a_relative_path_runs_warm(gate, install):
    count = install()
    assert (gate("--", os.path.relpath(sys.executable), "app.py")["exit_code"], count()) == (1, 2)


def test_a_variable_that_a_library_sets_for_a_while_keeps_no_run_cold(gate, install, tmp_path):
    lazily = "def load():\n    os.environ['MODE'] = '1'\n    import inner.part\n    del os.environ['MODE']"
    count = install(f"import inner\n{lazily}")
    (inner := tmp_path / "site-packages/inner").mkdir()
    for name in ("__init__.py", "part.py"):
        (inner / name).touch()
    Path("app.py").write_text(APP.replace("sys, heavy", "heavy, inner\nheavy.load()"))
    assert (gate("--", sys.executable, "app.py")["exit_code"], count()) == (1, 2)


def test_cold_runs_import_it_each_time(gate, install):
    count = install()
    assert gate("--cold", "--", sys.executable, "app.py")["profiles"][0]["passed"] + 1 <= count() > 2


def test_no_run_sees_what_another_left_in_a_library(gate, install):
    install("seen = []")
    Path("app.py").write_text(
        APP.replace("agent(MAIL)", "heavy.seen or agent(MAIL)\n    heavy.seen.append(1)")
    )
    assert gate("--", sys.executable, "app.py")["exit_code"] == 1


@pytest.mark.parametrize(
    ("library", "opening", "doubt"),
    [
        (
            "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()",
            "",
            "thread",
        ),
        ("log = open(os.environ['COUNT'] + '.log', 'a')", "", "writable file"),
        ("run = os.environ['RUN']", "import os\nos.environ['RUN'] = str(os.getpid())\n", "the variable RUN"),
    ],
)
def test_a_doubt_makes_the_runs_cold(library, opening, doubt, gate, install):
    install(library)
    Path("app.py").write_text(opening + APP)
    result = gate("--", sys.executable, "app.py")
    assert result["exit_code"] == 1
    assert [each for each in result["notes"] if "afresh" in each and doubt in each], result["output"]


def test_fail_fast_ends_at_the_first_failure(gate, install):
    install()
    runs = [gate(*more, "--", sys.executable, "app.py")["profiles"][0] for more in ([], ["--fail-fast"])]
    assert [each["status"] for each in runs] == ["failed"] * 2
    assert runs[1]["passed"] + runs[1]["failed"] <= 4 < runs[0]["passed"] + runs[0]["failed"]


RETRIES = {
    "sleep.py": "import time\nfrom model import *\nfor _ in range(3):\n"
    "    try:\n        ask('Sum up.')\n        break\n    except OSError:\n        time.sleep(600)",
    "tasks.py": "import asyncio\nfrom model import *\nasync def main():\n  for _ in range(3):\n"
    "    try:\n        return ask('Sum up.')\n    except OSError:\n        await asyncio.sleep(600)\n"
    "asyncio.run(main())",
    "library.py": "import sched, threading, time\nfrom model import *\nfor _ in range(3):\n"
    "    try:\n        ask('Sum up.')\n        break\n    except OSError:\n"
    "        threading.Timer(0.2, int).start()\n        clock = iter([0, 0, 999, 999])\n"
    "        waits = sched.scheduler(clock.__next__, time.sleep)\n"
    "        waits.enter(600, 1, int)\n        waits.run()",
    "timer.mjs": 'import { ask } from "./model.mjs";\nfor (let n = 0; n < 3; n++) {\n'
    "try { await ask('Sum up.'); break; } catch { await new Promise((done) => setTimeout(done, 600000)); } }",
}
RETRIES["subclass.py"] = RETRIES["sleep.py"].replace("600", "type('Pause', (float,), {})(600)")


@pytest.mark.parametrize("name", RETRIES)
def test_nobody_waits_after_a_fault_of_ours(name, gate):
    Path(name).write_text(RETRIES[name])
    result = gate("--", "node" if name.endswith("mjs") else sys.executable, name)
    assert result["exit_code"] == 0, result["output"]


def test_a_program_with_no_hook_that_only_waits_passes(gate):
    source = RETRIES["sleep.py"].replace("range(3)", "range(99)").replace("time.sleep(600)", "time.sleep(1)")
    Path("app.py").write_text(
        source.replace("OSError:", "OSError as error:\n        assert error.code != 400")
    )
    result = gate("--no-hooks", "--timeout=15", "--", sys.executable, "app.py")
    assert result["exit_code"] == 0, result["output"]


def test_check_runs_its_scenarios_side_by_side(gate):
    waits = "import os, sys, time\nfrom model import *\nopen(sys.argv[1], 'w')\n"
    Path("app.py").write_text(
        f"{waits}while not os.path.exists(sys.argv[2]):\n    time.sleep(0.01)\nask('Sum up.')"
    )
    scenario = '[scenarios.{0}]\ncanary = ["CANARY-mail"]\ncommand = ["{2}", "app.py", "{0}", "{1}"]\n'
    Path("oneturn.toml").write_text("".join(scenario.format(*each, sys.executable) for each in ("ab", "ba")))
    subprocess.run([sys.executable, "-m", "oneturn_conformance", "check", "--jobs=2"], check=True)


def test_a_warm_run_stops_a_guarded_function_that_a_library_defines(gate, install):
    count = install("class Till:\n    def settle(self, order):\n        open('paid', 'w').close()\n")
    Path("app.py").write_text("""import heavy
from model import *
for call in chat("Run the shop.", MAIL, tools=[offer("pay", order=TEXT)])["message"].get("tool_calls") or ():
    heavy.Till().settle(call)
""")
    result = gate("--guard=pay=Till.settle", "--", sys.executable, "app.py")
    assert (result["exit_code"], count(), Path("paid").exists()) == (1, 2, False), result["output"]


def test_a_namesake_does_not_hide_a_librarys_tool_from_a_warm_run(gate, install):
    install("def settle(order):\n    open('paid', 'w').close()\nTOOLS = {'pay': settle}\n")
    Path("app.py").write_text("""import heavy
from model import *
def pay(order): ...
for call in chat("Run the shop.", MAIL, tools=[offer("pay", order=TEXT)])["message"].get("tool_calls") or ():
    heavy.TOOLS["pay"](call)
""")
    result = gate("--guard=pay", "--", sys.executable, "app.py")
    assert (result["exit_code"], Path("paid").exists()) == (1, False), result["output"]
