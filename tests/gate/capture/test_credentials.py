"""The gated program gets dummies in place of the user's credentials for a cloud."""

import json
from pathlib import Path

import pytest

from wire_support import MARKER, chat, invoke, program

REAL = "the-users-own-secret"
# It saves its variables, with the text of each file that one names, and trades its dummies for tokens.
LOOK = """
import json, pathlib
seen = dict(os.environ)
for name, value in os.environ.items():
    if name.startswith(("AWS", "GOOGLE")) and os.path.isfile(value):
        seen[name] = pathlib.Path(value).read_text()
pathlib.Path("seen.json").write_text(json.dumps(seen))
"""
TRADE = """
import json
dummy = json.load(open(os.environ["GOOGLE_APPLICATION_CREDENTIALS"]))
for answer in (
    urllib.request.urlopen(dummy["token_url"], b"grant_type=refresh_token"),
    urllib.request.urlopen(os.environ["IDENTITY_ENDPOINT"] + "?resource=a"),
):
    assert json.load(answer)["access_token"]
"""
VARIABLES = {
    "aws": {
        "AWS_SECRET_ACCESS_KEY": REAL,
        "AWS_SESSION_TOKEN": REAL,
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": f"/{REAL}",
        "AWS_CONFIG_FILE": "aws.ini",
    },
    "google": {
        "GOOGLE_APPLICATION_CREDENTIALS": "google.json",
        "VERTEXAI_CREDENTIALS": json.dumps({"private_key": REAL}),
        "CLOUDSDK_AUTH_ACCESS_TOKEN": REAL,
    },
    "azure": {
        "AZURE_CLIENT_SECRET": REAL,
        "IDENTITY_HEADER": REAL,
        "BLOBS": f"AccountName=mail;AccountKey={REAL};EndpointSuffix=blobs.invalid",
    },
}


@pytest.fixture
def look(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for variables in VARIABLES.values():
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
    Path("google.json").write_text(json.dumps({"private_key": REAL}))
    Path("aws.ini").write_text(f"[profile live]\nregion = eu-west-3\ncredential_process = echo {REAL}\n")
    Path(".aws").mkdir()
    Path(".aws/credentials").write_text(f"[other]\naws_secret_access_key = {REAL}\n")

    def look(*words, then=""):
        result = invoke(tmp_path, *words, "--canary", MARKER, "--", *program(chat(MARKER), then=LOOK + then))
        assert result["exit_code"] == 0, result["output"]
        return json.loads(Path("seen.json").read_text())

    return look


@pytest.mark.parametrize("gate", [["wire"], ["flow", "--no-intercept", "--no-hooks"]], ids=["wire", "flow"])
def test_no_variable_or_file_leads_to_a_real_credential(look, gate):
    seen = look(*gate)
    assert [name for name, value in seen.items() if REAL in value] == []
    assert "[profile live]\nregion = eu-west-3" in seen["AWS_CONFIG_FILE"]
    assert all(f"[{name}]" in seen["AWS_SHARED_CREDENTIALS_FILE"] for name in ("default", "live", "other"))
    assert "PRIVATE KEY" in json.loads(seen["VERTEXAI_CREDENTIALS"])["private_key"]
    assert (seen["AWS_EC2_METADATA_DISABLED"], seen["GCE_METADATA_HOST"][:10]) == ("true", "127.0.0.1:")
    assert all("oneturn-" in seen[name] for name in ("CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR"))


def test_the_gate_issues_tokens_for_the_dummies(look):
    assert look("wire", "--strict", then=TRADE)["IDENTITY_ENDPOINT"].startswith("http://127.0.0.1:")


@pytest.mark.parametrize("cloud", VARIABLES)
def test_the_user_can_keep_the_credentials_of_one_cloud(look, cloud):
    seen = look("wire", "--keep-credentials", cloud)
    assert {name for name, value in seen.items() if REAL in value} == set(VARIABLES[cloud])


def test_no_switch_sends_bedrocks_client_past_the_gate(look, monkeypatch):
    monkeypatch.setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true")
    assert look("wire")["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"] == "false"


@pytest.mark.parametrize(
    ("host", "code"),
    [
        *((domain, 2) for domain in ("googleapis.com", "eu-west-3.amazonaws.com", "Azure.com", "com")),
        *((host, 0) for host in ("storage.googleapis.com", "s3.eu-west-3.amazonaws.com", "api.openai.com")),
    ],
)
def test_an_allowed_domain_cannot_cover_a_models_host_unawares(host, code, tmp_path):
    """The program only calls the gate."""
    result = invoke(tmp_path, "wire", "--intercept", "--allow-host", host, "--", *program(chat()))
    assert (result["exit_code"], "pass unjudged" in result["output"]) == (code, bool(code))
