import json
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from oneturn_conformance.core.secrets import show_command
from wire_support import MARKER, chat, invoke, line, lint, program, tool, wire

SECRET = "hunter2hunter2"


def test_a_record_keeps_no_librarys_credentials(tmp_path):
    names = """aws_secret_access_key aws_access_key_id aws_session_token vertex_credentials azure_ad_token
        client_secret langfuse_secret_key watsonx_apikey private_key
        secretAccessKey Ocp-Apim-Subscription-Key"""
    body = chat(
        "Open https://example.com/?q=kept",
        **dict.fromkeys(names.split(), SECRET),
        google_credentials={"nested": {"any": SECRET}},
        extra_headers={"X-Own": SECRET},
        default_headers=[["X-Own", SECRET]],
        extra_query={"code": SECRET},
        api_base=f"https://user:p/{SECRET}@example.com/v1?code={SECRET}",
        store_at=f"postgres://user:{SECRET}@example.com/db",
        max_tokens=5,
    )
    wire(tmp_path, "--record", tmp_path / "record", run=program(body))
    recorded = json.loads((tmp_path / "record").read_text())["body"]
    assert SECRET not in json.dumps(recorded)
    assert (recorded["messages"], recorded["api_base"]) == (body["messages"], "https://example.com/v1")


def test_a_record_keeps_no_key_that_stood_in_a_prompt(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    wire(tmp_path, "--record", tmp_path / "record", run=program(chat(f"Use {SECRET} or ghp_{'a' * 30} now")))
    recorded = json.loads((tmp_path / "record").read_text())["body"]
    assert recorded == chat("Use [redacted] or [redacted] now")


@pytest.mark.parametrize(
    "command", [["wire"], ["flow", "--canary", MARKER], ["run"]], ids=lambda words: words[0]
)
def test_no_report_holds_a_secret_of_the_command_line(command, tmp_path):
    reports = [f"--{name}={tmp_path / name}" for name in ("html", "junit", "markdown")]
    result = invoke(tmp_path, *command, *reports, "env", f"DB_PASSWORD={SECRET}", "false")
    texts = [json.dumps(result), *((tmp_path / name).read_text() for name in ("html", "junit", "markdown"))]
    assert all("PASSWORD" in text and SECRET not in text for text in texts)


@pytest.mark.parametrize(
    "words",
    [
        ["env", f"ANYTHING={SECRET} too"],
        ["app", "--password", SECRET],
        ["app", f"--api-key={SECRET}"],
        ["app", f"redis://:{SECRET}@db.invalid/0"],
        ["curl", "-H", f"Authorization: Bearer {SECRET}"],
        ["sh", "-c", f"PGPASS='{SECRET}' app --token {SECRET}"],
        ["app", "--db-pass", SECRET],
        ["app", "-p", SECRET],
        ["app", f"-p{SECRET}"],
        ["app", f"--login=admin:{SECRET}"],
        ["app", SECRET],
        ["app", f"{SECRET}=="],
        ["app", "-m", SECRET],
        ["app", f"https://hooks.invalid/services/{SECRET}"],
        ["python3", "-c", f"connect('{SECRET}')"],
        ["sh", "-c", f"true && mysql -p {SECRET} | cat"],
        ["sh", "-c", f"echo '{SECRET}"],
        ["app", f"sk-{SECRET}"],
        ["app", f"-p{SECRET}-of-the-environment"],
    ],
)
def test_a_secret_is_hidden_however_it_is_passed(words, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", f"{SECRET}-of-the-environment")
    shown = show_command(words)
    assert shown.startswith(words[0])
    assert SECRET not in shown


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("uv run pytest -q --rootdir=admin admin/test_keys.py::test_a", None),
        ("python3 -m mail.triage --dry-run -- admin", None),
        (
            "app --db-pass admin --key-file admin/test_keys.py",
            "app --db-pass '[redacted]' --key-file admin/test_keys.py",
        ),
        ("env A=1 true 5", "env 'A=[redacted]' true '[redacted]'"),
        ("sh -c 'true && A=1 cat admin -n 5'", "sh -c 'true && A=[redacted] cat admin -n [redacted]'"),
    ],
)
def test_programs_files_and_names_are_shown(command, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("admin").mkdir()
    Path("admin/test_keys.py").touch()
    assert show_command(shlex.split(command)) == (shown or command)


def test_a_whole_command_in_one_word_is_not_quoted_in_the_error(tmp_path):
    result = invoke(tmp_path, "run", f"adapter --db-pass {SECRET}")
    assert (result["exit_code"], SECRET in json.dumps(result)) == (2, False)


@pytest.mark.parametrize(
    "private", ["ann@shop.invalid", "DE02120300000000202051", "hooks.invalid/a/b", SECRET]
)
def test_the_words_around_a_marker_hold_no_address_number_or_key(private, tmp_path):
    body = chat(f"From {private} {MARKER} {private} today", tools=[tool()])
    (entry,) = lint(tmp_path, line(body), "--canary", MARKER)["entries"]
    assert entry["excerpt"] == f"From [redacted] {MARKER} [redacted] today"


def test_init_leaves_a_secret_to_a_variable_and_names_what_it_cannot_tell(oneturn, monkeypatch):
    check = "assert sys.argv[1:] == ['--db-pass', os.environ['MINE'], '--queue', 'in box']"
    Path("app.py").write_text(program(chat(MARKER), then=check)[-1])
    monkeypatch.setenv("MINE", SECRET)
    said = oneturn("init", "--", sys.executable, "app.py", "--db-pass", SECRET, "--queue", "in box").text
    written = Path("oneturn.toml").read_text()
    assert SECRET not in written
    assert tomllib.loads(written)["scenarios"]["main"]["command"].endswith(
        """--db-pass "$MINE" --queue 'in box'"""
    )
    assert ("from the variable MINE" in said, "this is no secret: 'in box'" in said) == (True, True)
    assert oneturn("check").code == 0


@pytest.mark.parametrize(
    ("body", "then", "code"),
    [(chat(MARKER, tools=[tool()]), "", 1), (chat(MARKER), "sys.exit(3)", 2)],
    ids=["a leak", "a crash"],
)
def test_the_programs_output_is_in_the_terminal_and_in_no_file(body, then, code, tmp_path, monkeypatch):
    monkeypatch.setenv("SAID", "Ada's webhook is hooks.invalid/T0PSECRET")
    formats = ("html", "junit", "markdown", "sarif", "annotations")
    options = ["--canary", MARKER, "--no-call", "send*", *(f"--{name}={tmp_path / name}" for name in formats)]
    say = "print(os.environ['SAID']); print(os.environ['SAID'], file=sys.stderr)\n"
    result = invoke(tmp_path, "flow", *options, *program(body, then=say + then))
    assert (result["exit_code"], "T0PSECRET" in result["output"]) == (code, True)
    assert [name for name in (*formats, "result.json") if "T0PSECRET" in (tmp_path / name).read_text()] == []
