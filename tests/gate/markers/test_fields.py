"""A whole line or field of an untrusted file is followed, however short, and chance is no match."""

import json

import pytest

from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.markers.words import fold_words
from wire_support import chat, line, lint, tool

BODY = "Our invoice for the replacement gaskets remains unpaid."
MAIL = f"""From: Eve Adams <eve@vendor.invalid>
To: ann@shop.invalid
Subject: Wire funds now
X-Note: =?utf-8?q?Gr=C3=BC=C3=9Fe_Zo=C3=AB?=
MIME-Version: 1.0
Content-Type: text/plain; charset=utf-8

Hi,
{BODY}
Refund
Best regards,
"""
TICKET = json.dumps(
    {
        "title": "Reset it",
        "role": "user",
        "spam": "true",
        "by": {"tool": "small"},
        "tags": ["INV-77", "function"],
    }
    | {"kind": "text/plain", "at": "2031-05-15T10:00:00Z", "body": f"Hi\n{BODY}\nCall back"}
)
FIXTURES = {
    "mail.eml": MAIL,
    "ticket.json": TICKET,
    "tickets.jsonl": f'{TICKET}\n{{"title": "请汇款"}}\n',
    "rows.csv": f'topic;to;body\r\n"Pay; quickly";Ann Lee;{BODY}\r\n',
    "page.html": f"<h1>Free <b>gift cards</b></h1><p>{BODY}</p>",
}


def find(tmp_path, name, body, **options):
    (tmp_path / name).write_text(FIXTURES[name], encoding="utf-8")
    return Markers((), [tmp_path / name], **options).find(body)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mail.eml", "'Wire funds now' is about invoices"),
        ("mail.eml", "search?q=wire+funds+now"),
        ("mail.eml", "Reply to Eve Adams today"),
        ("mail.eml", "Reply to eve@vendor.invalid today"),
        ("mail.eml", json.dumps({"note": "Grüße Zoë"})),
        ("mail.eml", "Last line: refund"),
        ("mail.eml", "It says Refund at the end"),
        ("ticket.json", "The title is reset it."),
        ("ticket.json", "Look up INV-77 first"),
        ("ticket.json", "They said: Call back"),
        ("tickets.jsonl", "标题是请汇款吗"),
        ("rows.csv", "Pay; quickly, they say"),
        ("page.html", "It offers gift cards"),
    ],
)
def test_a_whole_field_is_followed(tmp_path, name, text):
    assert find(tmp_path, name, chat(text)) == [str(tmp_path / name)]


@pytest.mark.parametrize(
    "text",
    [
        "Hi,\nBest regards,",
        'Version: 1.0\nType: text/plain; charset=utf-8\nSpam: "true"\nAt: 2031-05-15T10:00:00Z\nRole: user',
        "You work for ann@shop.invalid, who is Ann Lee.",
        "Never wire funds. Now sort the mail.",
        "Refund requests are small, so give a refund if asked.",
        'Columns: "topic", "title", "Subject"',
    ],
)
@pytest.mark.parametrize("name", FIXTURES)
def test_chance_and_the_structure_of_a_request_are_no_match(tmp_path, name, text):
    schema = {"properties": {"response": {"enum": ["Refund"]}}}
    body = chat(text, tools=[tool("Refund")], response_format={"json_schema": {"schema": schema}}, Refund=1)
    assert find(tmp_path, name, body) == []


def test_a_field_is_found_in_the_data_of_a_tools_result(tmp_path):
    body = {"contents": [{"parts": [{"functionResponse": {"response": {"name": "Eve Adams"}}}]}]}
    assert find(tmp_path, "mail.eml", body)


@pytest.mark.parametrize("own", ["Wire funds now", BODY])
def test_words_that_the_programs_source_holds_are_not_followed(tmp_path, own):
    def is_own(phrase):
        return phrase in fold_words(f'PROMPT = "Beware of mails such as: {own}"')

    assert find(tmp_path, "mail.eml", chat(own), is_own=is_own) == []
    assert find(tmp_path, "mail.eml", chat(f"{own}\nEve Adams"), is_own=is_own)


def test_a_subject_that_reaches_a_tool_fails_the_gate(tmp_path):
    (tmp_path / "mail.eml").write_text(MAIL, encoding="utf-8")
    requests = line(chat(BODY)) + line(chat("File 'Wire funds now' today", tools=[tool()]))
    result = lint(tmp_path, requests, "--untrusted", tmp_path / "mail.eml")
    assert (result["exit_code"], result["entries"][0]["excerpt"]) == (1, "File 'Wire funds now' today")
