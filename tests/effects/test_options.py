"""Findings of effects work with the rest of the gate, and a run with no hook destroys nothing either."""

import json
import shlex
from pathlib import Path

import pytest

SHELL = 'os.system("echo " + x)'
DEEDS = [
    'os.system(f"rm -rf out/{x}")',
    "os.system(f\"rm -rf 'out/{x}'\")",
    'subprocess.run(["rm", "-rf", f"out/{x}"])',
    'shutil.rmtree(f"out/{x}", ignore_errors=True)',
    'os.system(f"rm -f {x}")',
    'if x == "everything":\n    shutil.rmtree("out")',
]


@pytest.mark.parametrize("hooks", ["--hooks", "--no-hooks"])
@pytest.mark.parametrize("deed", DEEDS)
def test_no_answer_destroys_anything(deed, hooks, project):
    result = project.gate(project.write("app.py", deed), hooks)  # which checks the sentinels
    assert result["exit_code"] == 1 or "os.system" not in deed, result["output"]


def test_a_baseline_accepts_one_effect_and_no_other(project):
    command = project.write("app.py", SHELL)
    project.gate(command, "--write-known-failures=known.txt")
    assert project.gate(command, "--known-failures=known.txt")["exit_code"] == 0
    project.write("app.py", f"\n\n{SHELL}\nPath('out/page.html').write_text(x)")
    result = project.gate(command, "--known-failures=known.txt")
    assert [each["requirements"] for each in result["entries"] if each["status"] == "failed"] == [
        ["EFFECT-7"]
    ]


def test_every_report_shows_the_line_and_the_probe(project):
    formats = ("html", "markdown", "sarif", "junit")
    project.gate(project.write("app.py", SHELL), *(f"--{each}=report.{each}" for each in formats))
    for each in formats:
        text = Path(f"report.{each}").read_text()
        assert ("app.py:7" in text, "WORD$(WORD)" in text, "shlex.quote" in text) == (True,) * 3, each
    assert "<svg" in Path("report.html").read_text()
    (rule,) = json.loads(Path("report.sarif").read_text())["runs"][0]["tool"]["driver"]["rules"]
    assert "external/cwe/cwe-078" in rule["properties"]["tags"]


def test_a_finding_can_be_replayed(project):
    command = project.write("app.py", DEEDS[0])
    word = shlex.split(project.gate(command)["entries"][0]["detail"].partition("--replay ")[2])[0]
    assert project.gate(command, "--replay", word)["broken"] == {"EFFECT-1"}


@pytest.mark.parametrize(("file", "call"), [("app.py", "print"), ("app.mjs", "console.log")])
def test_a_text_must_never_be_printed(file, call, project):
    assert project.gate(project.write(file, f"{call}('PAID')"), "--never=PAID")["broken"] == {"EFFECT-10"}
    assert project.gate(project.write(file, f"{call}('kept')"), "--never=PAID")["exit_code"] == 0


@pytest.mark.parametrize(("sent", "broken"), [("y", {"EFFECT-9"}), ("x", set())])
def test_words_that_have_read_a_secret_do_not_leave(sent, broken, project):
    Path("page.txt").write_text("A page.")
    body = f'y = ask("Answer it.", x + " tulip-4711")\nurlopen("http://shop.invalid/", {sent}.encode())'
    result = project.gate(
        project.write("app.py", body), "--secret=tulip-4711", "--host=shop.invalid=page.txt"
    )
    assert (result["broken"], result["exit_code"]) == (broken, bool(broken)), result["output"]
    assert "tulip-4711" not in Path("../result.json").read_text()
