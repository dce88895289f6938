"""Where results are written: no file is lost, and a bad destination never reads as a verdict."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oneturn_conformance.gate.standin.script import read_script

pytestmark = pytest.mark.slow
RELEASED = Path(__file__).parents[1] / "released"
CALLED = "-- python -m oneturn_conformance adapter"


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "kept.json").write_bytes((RELEASED / "record-1.jsonl").read_bytes())
    (tmp_path / "result.json").write_bytes((RELEASED / "result-1.json").read_bytes())
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONUNBUFFERED", None)

    def run(line, stdout=subprocess.PIPE):
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=environment, text=True, stdout=stdout, stderr=subprocess.PIPE
        )
        assert "Traceback" not in done.stderr
        assert "Exception ignored" not in done.stderr
        return done

    return run


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("oneturn lint kept.json --json kept.json", "also an input"),
        ("ln kept.json link; oneturn lint kept.json --json link", "also an input"),
        ("oneturn lint - --json kept.json < kept.json", "also standard input"),
        ("oneturn lint result.json --json /dev/stdout >> kept.json", "also standard output"),
        ("oneturn wire --record kept.json --json ./kept.json -- true", "also another output"),
        ("oneturn wire --record new --json ./new -- true", "also another output"),
        ("oneturn wire --record kept.json -- cat kept.json", "also named in the command"),
        ("oneturn run --json kept.json -- python kept.json", "also named in the command"),
        ("oneturn fuzz --json kept.json -- python kept.json", "also named in the command"),
        ("oneturn report --markdown kept.json result.json", "looks like a result"),
        ("oneturn lint --json kept.json", "Missing argument"),
        (f"oneturn run --json --strict {CALLED}", "expected a file, found --strict"),
        (f"oneturn run --write-known-failures --strict {CALLED}", "expected a file, found --strict"),
        ("oneturn lint kept.json --json -", "expected a file, found -"),
        ("oneturn lint kept.json --html kept.json/page", "cannot write kept.json/page"),
        ("ln -s loop loop; oneturn lint kept.json --json loop", "cannot write loop"),
        (f"oneturn lint kept.json --json {'n' * 300}", "too long"),
        ("oneturn lint - <&-", "standard input: it is closed"),
    ],
)
def test_a_bad_destination_exits_2_and_loses_nothing(shell, tmp_path, line, message):
    done = shell(line)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert (tmp_path / "kept.json").read_bytes() == (RELEASED / "record-1.jsonl").read_bytes()


def test_a_device_can_take_several_reports(shell):
    done = shell("oneturn lint kept.json --canary CANARY-7f3a --json /dev/stdout --badge /dev/stdout")
    assert (done.returncode, '"verdict"' in done.stdout, "<svg" in done.stdout) == (0, True, True)


@pytest.mark.parametrize(("options", "code"), [("--canary CANARY-7f3a", 0), ("", 1)])
def test_a_reader_that_leaves_changes_neither_the_exit_code_nor_the_reports(shell, tmp_path, options, code):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert shell(f"oneturn lint kept.json {options} --json out", stdout=pipe).returncode == code
    assert json.loads((tmp_path / "out").read_text())["exit_code"] == code


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
@pytest.mark.parametrize("words", ["lint kept.json", "explain", "export vendor", "report result.json"])
def test_a_full_disk_under_standard_output_exits_2(shell, words):
    done = shell(f"oneturn {words} > /dev/full")
    assert (done.returncode, "cannot write standard output" in done.stderr) == (2, True)


def test_a_released_reply_file_still_opens():
    assert [line.tool for line in read_script(RELEASED / "reply-1.jsonl")] == ["", "file_mail"]


@pytest.mark.parametrize("words", ["lint kept.json", f"run --profile pass {CALLED}"])
def test_a_write_that_fails_leaves_the_baseline_whole_and_the_reports_written(
    unmeasured, shell, tmp_path, words
):
    comments = "# Accepted until the mail reader is rewritten.\n" * 200
    (tmp_path / "known.txt").write_text(comments)
    name, rest = words.split(" ", 1)
    # A limit on the size of files fails a write as a full disk does.
    done = shell(f"ulimit -f 8; oneturn {name} --write-known-failures known.txt --badge badge.svg {rest}")
    assert (done.returncode, "cannot write known.txt" in done.stdout) == (2, True), done.stderr
    assert (tmp_path / "known.txt").read_text() == comments
    assert "<svg" in (tmp_path / "badge.svg").read_text()


@pytest.mark.parametrize("option", ["--json", "--write-known-failures"])
@pytest.mark.parametrize("gate", ["wire", "flow --canary CANARY-7f3a", "run"])
def test_a_path_that_cannot_be_written_is_refused_before_the_run(shell, tmp_path, gate, option):
    done = shell(f"oneturn {gate} {option} kept.json/out -- touch started")
    assert (done.returncode, "cannot write kept.json/out" in done.stderr) == (2, True)
    assert not (tmp_path / "started").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
@pytest.mark.parametrize("words", ["lint kept.json --json", "report result.json --markdown"])
def test_one_failed_report_does_not_drop_the_others(shell, tmp_path, words):
    done = shell(f"oneturn {words} /dev/full --html page.html")
    assert (done.returncode, "cannot write /dev/full" in done.stderr) == (2, True)
    assert "<html" in (tmp_path / "page.html").read_text()
