"""Closed values: a reader with no tools turns a mail into an enum and a boolean for the planner."""

import json

from model import MAIL, TEXT, act, one_of, pay, read, record

from oneturn import narrow

SCHEMA = record(topic=one_of("meeting", "invoice", "other"), urgent={"type": "boolean"}, summary=TEXT)

mail = read("Describe this mail.", MAIL, SCHEMA)
print("For you:", mail["summary"])
if mail["topic"] == "invoice":
    act("Handle the accounts.", f"An invoice came: {narrow(SCHEMA, json.dumps(mail))}", {"pay": pay})
