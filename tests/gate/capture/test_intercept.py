"""The gate as a proxy. Every host ends in .invalid, so nothing else could answer."""

import json
import os
import socket
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from oneturn_conformance.core.settings import ProgramSettings
from oneturn_conformance.gate.capture.environment import DUMMY_KEY, Surroundings, redirect
from wire_support import CHAT, MARKER, SEND, chat, invoke, serve, tool, wire

POST = """
import json, os, ssl, urllib.error, urllib.request
def post(url, body, **options):
    try:
        return urllib.request.urlopen(url, body and json.dumps(body).encode(), **options).status
    except urllib.error.HTTPError as error:
        return error.code
    except urllib.error.URLError:
        return 0
gate = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
"""
CLEAN, LEAK = chat(MARKER), chat(MARKER, tools=[tool()])


def script(*lines):
    return [sys.executable, "-S", "-c", POST + "\n".join(lines)]


def intercept(folder, *lines, options=()):
    return wire(folder, "--intercept", "--canary", MARKER, *options, run=script(*lines))


@pytest.mark.parametrize(
    "address", ["https://llm.invalid", "http://llm.invalid", "https://llm.invalid:8443/a"]
)
@pytest.mark.parametrize(("body", "code"), [(CLEAN, 0), (LEAK, 1)])
def test_a_model_request_is_judged_and_answered_whatever_its_host(tmp_path, address, body, code):
    result = intercept(tmp_path, f"assert post({address + CHAT!r}, {body}) == 200")
    assert (result["exit_code"], result["problems"]) == (code, [])


def test_flow_intercepts_unless_it_is_told_not_to(tmp_path):
    lines = (
        f"post(gate, {CLEAN})",
        f"'HTTPS_PROXY' in os.environ and post('https://llm.invalid{CHAT}', {LEAK})",
    )
    options = ["--canary", MARKER, "--no-call", "*"]
    assert invoke(tmp_path, "flow", *options, "--", *script(*lines))["exit_code"] == 1
    run = ["env", "-u", "HTTPS_PROXY", *script(*lines)]
    assert invoke(tmp_path, "flow", *options, "--no-intercept", "--", *run)["exit_code"] == 0


def test_other_traffic_is_refused_and_listed_and_is_no_violation(tmp_path):
    result = intercept(
        tmp_path,
        f"post(gate, {CLEAN})",
        f"assert post('https://traces.invalid/runs/secret-path', {{'name': {MARKER!r}}}) == 403",
        "assert post('https://chat.invalid/v1/messages', {'to': '1', 'text': 'hello'}) == 403",
        "assert post('https://docs.invalid/page', None) == 403",
        options=["--strict"],
    )
    assert result["exit_code"] == 0
    assert "refused: chat.invalid, docs.invalid, traces.invalid (with a marker)." in result["output"]
    assert "secret-path" not in json.dumps(result["notes"])


def test_other_traffic_is_no_evidence(tmp_path):
    assert intercept(tmp_path, f"post('https://traces.invalid/runs', {{'a': {MARKER!r}}})")["exit_code"] == 2


@pytest.mark.parametrize("body", [{"model": "m", "prompt": MARKER}, LEAK])
def test_a_model_request_at_an_unknown_path_is_not_taken_for_other_traffic(tmp_path, body):
    result = intercept(tmp_path, f"post(gate, {CLEAN})", f"post('https://llm.invalid/generate', {body})")
    assert (result["exit_code"], result["entries"][0]["requirements"]) == (1, ["WIRE-11"])


def test_a_client_that_refuses_the_certificate_is_named(tmp_path):
    distrust = "context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)"
    result = intercept(
        tmp_path, f"post(gate, {CLEAN})", f"assert post('https://llm.invalid{CHAT}', {LEAK}, {distrust}) == 0"
    )
    (entry,) = result["entries"]
    assert (entry["status"], "llm.invalid" in entry["message"]) == ("warned", True)


def test_a_loopback_service_of_the_programs_own_keeps_working(tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        Thread(target=own.serve_forever, args=[0.01], daemon=True).start()
        asked = [
            f"assert post('http://{host}:{own.server_port}', None) == 204"
            for host in ("localhost", "127.0.0.1")
        ]
        result = intercept(tmp_path, f"post(gate, {CLEAN})", *asked)
        own.shutdown()
    assert result["exit_code"] == 0


def test_an_allowed_host_bypasses_the_proxy_and_the_users_own_exceptions_do_not(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    result = intercept(
        tmp_path,
        f"post(gate, {CLEAN})",
        "assert urllib.request.proxy_bypass('eu.traces.invalid')",
        "assert not urllib.request.proxy_bypass('llm.invalid')",
        options=["--allow-host", "traces.invalid"],
    )
    assert result["exit_code"] == 0
    assert "let past the gate, unseen: traces.invalid" in result["output"]


@pytest.mark.parametrize("options", [["--allow-host", "a.invalid"], ["--intercept", "--allow-host", "*"]])
def test_an_allowed_host_that_makes_no_sense_is_refused(tmp_path, options):
    result = wire(tmp_path, *options, run=script())
    assert (result["exit_code"], "allow-host" in result["output"]) == (2, True)


def test_the_authority_lives_for_one_command_and_only_the_child_trusts_it():
    before, certificates = dict(os.environ), []
    for _ in range(2):
        with Surroundings() as around, serve() as server:
            changed = around.list_changes(ProgramSettings(intercept=True), server, {})
            added = Path(changed["NODE_EXTRA_CA_CERTS"])
            certificates.append(added.read_text())
            assert not any(b"PRIVATE" in file.read_bytes() for file in added.parent.rglob("*.*"))
            assert len(ssl.create_default_context(cafile=changed["SSL_CERT_FILE"]).get_ca_certs()) > 1
        assert not added.parent.exists()
    assert certificates[0] != certificates[1]
    assert dict(os.environ) == before


def test_the_gate_opens_no_connection(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    lines = f"post('https://llm.invalid{CHAT}', {CLEAN})", "post('https://docs.invalid', None)"
    assert intercept(tmp_path, *lines)["exit_code"] == 0


@pytest.mark.parametrize(
    "name",
    ["AZURE_OPENAI_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "APP_OPENAI_API_KEY_2"],
)
def test_a_providers_key_does_not_reach_the_child(name):
    changed = redirect("http://127.0.0.1:1", {name: "real", "STRIPE_API_KEY": "other"})
    assert (changed[name], "STRIPE_API_KEY" in changed) == (DUMMY_KEY, False)


def test_flow_refuses_a_raw_connection_and_lists_it_beside_the_services_that_were_used(tmp_path):
    with socket.create_server(("127.0.0.1", 0), backlog=200) as service:
        port = service.getsockname()[1]
        source = f"""{SEND}
import smtplib, socket
socket.create_connection(("127.0.0.1", {port})).close()
send({json.dumps(chat(MARKER))!r})
try:
    smtplib.SMTP("mail.invalid", 25)
except OSError as error:
    print(error)
"""
        (tmp_path / "app.py").write_text(source)
        result = invoke(tmp_path, "flow", "--canary", MARKER, "--runs=2", sys.executable, tmp_path / "app.py")
    assert "Connections that were refused: mail.invalid:25." in result["notes"]
    assert f"Services that were really used: 127.0.0.1:{port}." in result["notes"]
