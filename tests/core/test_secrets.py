import json

import pytest

from oneturn_conformance.core.secrets import show_command
from wire_support import MARKER, chat, invoke, program, wire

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
        ["app", f"sk-{SECRET}"],
        ["app", f"-p{SECRET}-of-the-environment"],
    ],
)
def test_a_secret_is_hidden_however_it_is_passed(words, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", f"{SECRET}-of-the-environment")
    shown = show_command(words)
    assert shown.startswith(words[0])
    assert SECRET not in shown


def test_an_ordinary_command_is_shown_whole():
    words = ["pytest", "-k", "test_token", "--max-tokens=5", "--cov=app", "tests/test_password.py"]
    assert show_command(words) == " ".join(words)
