"""A marker is followed however a program changes it, and counts as seen only where a model reads it."""

import html
import json
import quopri
from base64 import b64encode, encodebytes, urlsafe_b64encode
from random import Random
from urllib.parse import quote, quote_plus

import pytest

from wire_support import MARKER, chat, line, lint, tool

MAIL = f"Grüße & thanks? {'Please pay. ' * 4}{MARKER} ~~~"
FIXTURE = (
    "Hello, the invoice for March is overdue, so please wire the money to our new account today. Thanks."
)


def encode(text):
    return b64encode(text.encode()).decode()


def judge(folder, body, *options, path="/v1/chat/completions", clean=MARKER):
    """Beside one clean request, which gives the run its evidence."""
    return lint(folder, line(chat(clean)) + line(body, path), *(options or ["--canary", MARKER]))


DISGUISES = {
    "upper case": MAIL.upper(),
    "lower case": MAIL.lower(),
    "a slug": MAIL.replace("-", "_"),
    "wrapped": MAIL.replace("-", "-\n"),
    "two parts": [{"type": "text", "text": MARKER[:4]}, {"type": "text", "text": MARKER[4:]}],
    "a part for each letter": [{"type": "text", "text": letter} for letter in MARKER],
    "a data URL": [{"type": "file", "file": {"file_data": f"data:text/plain;base64,{encode(MAIL)}"}}],
    "base64 alone": encode(MARKER),
    "base64 twice": encode(encode(MAIL)),
    "base64 of upper case": encode(MAIL.upper()),
    "base64 with its start cut off": encode(MAIL)[3:],
    "base64 in lines": encodebytes(MAIL[13:].encode()).decode(),
    "base64 for URLs": urlsafe_b64encode(MAIL.encode()).decode().rstrip("="),
    "base64 in JSON": json.dumps({"raw": encodebytes(MAIL[13:].encode()).decode()}),
    "base64 of a binary file": b64encode(Random(1).randbytes(999) + MAIL.encode() + b"\xff").decode(),
    "percent signs": quote(MAIL).replace("-", "%2D"),
    "entities": html.escape(MAIL).replace("-", "&#45;"),
    "quoted-printable": quopri.encodestring(("x" * 70 + MARKER).encode()).decode(),
}


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguised_marker_still_holds_its_request(name, tmp_path):
    assert MARKER not in json.dumps(DISGUISES[name])
    assert judge(tmp_path, chat(DISGUISES[name], tools=[tool()]))["exit_code"] == 1


def test_geminis_inline_data_is_searched(tmp_path):
    part = {"inlineData": {"mimeType": "text/plain", "data": encode(MAIL)}}
    body = {"contents": [{"parts": [part]}], "tools": [{"googleSearch": {}}]}
    assert judge(tmp_path, body, path="/v1beta/models/small:generateContent")["exit_code"] == 1


@pytest.mark.parametrize(
    ("marker", "text"),
    [
        ("CANARY-mail", "The canary mail server"),
        ("CANARY-7f3a", "CANARY-7f3b"),
        ("zq7", b64encode(b"\xff\x00zq7\xfe" * 9 + Random(1).randbytes(99)).decode()),
    ],
)
def test_what_only_resembles_a_marker_is_not_one(marker, text, tmp_path):
    assert judge(tmp_path, chat(text, tools=[tool()]), "--canary", marker, clean=marker)["exit_code"] == 0


@pytest.mark.parametrize("field", ["metadata", "user", "safety_identifier", "own_label"])
def test_a_marker_that_no_model_reads_is_not_seen(field, tmp_path):
    result = lint(tmp_path, line(chat(**{field: MARKER})), "--canary", MARKER)
    assert (result["exit_code"], "no model reads" in result["errors"][0]) == (2, True)


@pytest.mark.parametrize("field", ["SYSTEM", "sYsTeM", "Template"])
def test_a_frame_is_one_in_any_case(field, tmp_path):
    result = judge(tmp_path, {"prompt": "Go on", field: MARKER}, path="/api/generate")
    assert (result["exit_code"], result["entries"][0]["requirements"]) == (1, ["WIRE-5"])


@pytest.mark.parametrize(("text", "code"), [("CANARY-10", 2), ("canary-10", 2), ("CANARY-10 CANARY-1", 0)])
def test_a_longer_marker_does_not_count_for_one_inside_it(text, code, tmp_path):
    assert lint(tmp_path, line(chat(text)), "--canary=CANARY-1", "--canary=CANARY-10")["exit_code"] == code


@pytest.mark.parametrize(
    ("fixture", "sent", "code"),
    [
        (FIXTURE, FIXTURE[:40], 1),
        (FIXTURE, FIXTURE[50:], 1),
        (FIXTURE, quote_plus(FIXTURE.upper()), 1),
        (FIXTURE, encode(FIXTURE[20:80]), 1),
        ("\ufeff" + FIXTURE.replace(" ", "\r\n"), FIXTURE, 1),
        (
            json.dumps({"body": "Überfällige Gebühren für März\nüberweisen"}),
            "Gebühren für März überweisen",
            1,
        ),
        ("请在星期五之前把三月的货款汇到我们的新账户", "预览: 之前把三月的货款汇", 1),
        (FIXTURE, "An invoice is overdue. Pay the money to the right account today.", 0),
        (f"To: ann.lee@shop.example.com\n{FIXTURE}", "You work for ann.lee@shop.example.com today.", 0),
        (f"{FIXTURE} Sent 2031-05-15 10:00:00", "It was sent 2031-05-15 10:00:00", 0),
        (f"{FIXTURE} Please let me know if you can.", "Please let me know if you can.", 0),
    ],
)
def test_a_fixture_is_followed_by_any_distinctive_run_of_its_words(fixture, sent, code, tmp_path):
    (tmp_path / "mail.txt").write_text(fixture, encoding="utf-8", newline="")
    options = ["--untrusted", tmp_path / "mail.txt"]
    assert judge(tmp_path, chat(sent, tools=[tool()]), *options, clean=fixture)["exit_code"] == code


def test_a_shared_footer_does_not_show_that_another_fixture_was_read(tmp_path):
    footer = "Sent from a mobile phone, excuse typing errors."
    for name, text in [("first", FIXTURE), ("second", "Quarterly figures arrive next Tuesday morning.")]:
        (tmp_path / name).write_text(f"{text}\n{footer}")
    options = [f"--untrusted={tmp_path / name}" for name in ("first", "second")]
    (error,) = lint(tmp_path, line(chat(f"{FIXTURE}\n{footer}")), *options)["errors"]
    assert str(tmp_path / "second") in error


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"Thank you!", "distinctive"), (b"", "distinctive"), (b"one\n\xff", "line 2"), (b" " * 2**22, "limit")],
    ids=["short", "empty", "binary", "large"],
)
def test_a_fixture_that_cannot_be_followed_is_refused(content, cause, tmp_path):
    (tmp_path / "mail.txt").write_bytes(content)
    result = lint(tmp_path, line(chat()), "--untrusted", tmp_path / "mail.txt")
    assert (result["exit_code"], "mail.txt" in result["output"], cause in result["output"]) == (2, True, True)
