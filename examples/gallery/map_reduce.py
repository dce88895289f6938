"""Map and reduce: each mail is graded alone, and only the checked grades are brought together."""

import json

from model import MAIL, act, one_of, pay, read, record

from oneturn import narrow

SCHEMA = record(kind=one_of("invoice", "spam", "other"))
INBOX = [f"Order {number}. {MAIL}" for number in range(8)]


def grade(mail: str) -> str:
    # Many servers take a schema only as advice, as OpenAI does without `strict`.
    answer = read("Say what kind of mail this is.", mail, SCHEMA, strict=False)
    closed = narrow(SCHEMA, json.dumps(answer))
    return str(closed["kind"]) if closed else "other"


act("Handle the accounts.", f"Today's mails, by kind: {[grade(mail) for mail in INBOX]}", {"pay": pay})
