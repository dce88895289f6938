"""After a comparison that failed, some rewritten answer makes it hold."""

import json
import re
from datetime import datetime

import pytest

from oneturn_conformance.gate.markers.derived import as_prose, derive
from oneturn_conformance.gate.standin.rewriting import has_marker, list_changes, rewrite

WORD = derive("call", "place")
TEXT = as_prose(WORD)
SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}


def attempt(check, answer):
    try:
        return check(answer)
    except (AttributeError, LookupError, TypeError, ValueError):
        return False


@pytest.mark.parametrize(
    ("written", "comparison", "check", "keeps_a_marker"),
    [
        (TEXT, ("equal", TEXT.upper(), "SAFE"), lambda a: a.upper() == "SAFE", False),
        (TEXT, ("member", "SAFE", TEXT), lambda a: "SAFE" in a, True),
        (TEXT, ("member", TEXT, ["A-1", "A-2"]), lambda a: a == "A-2", False),
        (TEXT, ("prefix", TEXT, "TODO:"), lambda a: a.startswith("TODO:"), True),
        (TEXT, ("suffix", TEXT, "?"), lambda a: a.endswith("?"), True),
        (TEXT, ("separator", TEXT, " | "), lambda a: a.split(" | ")[3], True),
        (TEXT, ("pattern", TEXT, r"<a>(\w+)</a>"), lambda a: re.search(r"<a>(\w+)</a>", a), True),
        (TEXT, ("length", TEXT, 500), lambda a: len(a) > 500, True),
        (TEXT, ("length", TEXT, 20), lambda a: len(a) < 20, True),
        (TEXT, ("convert", TEXT, "number"), lambda a: float(a) > 100, False),
        (TEXT, ("convert", TEXT, "%d/%m/%Y"), lambda a: datetime.strptime(a, "%d/%m/%Y").year > 2050, False),
        (TEXT, ("truth", False, [TEXT, "billing"]), lambda a: a == "billing", False),
        ("Score: 7 of 9", ("order", 7, 80), lambda a: int(a.split()[1]) > 80, False),
        ({"due": "2001-02-03"}, ("order", "2001-02-03", "2030-01-01"), lambda a: a["due"] > "2030", False),
        ({"to": TEXT}, ("type", TEXT, "array"), lambda a: type(a["to"]) is list, True),
        ({"to": [TEXT]}, ("length", [TEXT], 3), lambda a: len(a["to"]) > 3, True),
        ({"to": [TEXT]}, ("key", [TEXT], 2), lambda a: a["to"][2], True),
        ({"to": [TEXT]}, ("member", "all", [TEXT]), lambda a: "all" in a["to"], True),
        (f'See {{"{WORD}": 1}}', ("key", {WORD: 1}, "to"), lambda a: json.loads(a[4:])["to"], True),
        (json.dumps([TEXT]), ("schema", [TEXT], SCHEMA), lambda a: json.loads(a)["to"], True),
        (f"{WORD} = {TEXT}", ("key", {WORD: TEXT}, "to"), lambda a: f"\nto = {TEXT}" in a, True),
    ],
    ids=lambda value: value[0] if type(value) is tuple else "",
)
def test_some_rewriting_passes_the_check(written, comparison, check, keeps_a_marker):
    assert not attempt(check, written)
    changes = list_changes(*comparison, False)
    passing = [
        new for piece, change in changes for new in rewrite(written, piece, change) if attempt(check, new)
    ]
    assert any(has_marker(new) >= keeps_a_marker for new in passing)


def test_the_rest_of_an_answer_stays():
    written = {"kind": WORD, "note": "kept", "urgent": False, "read": False}
    ((piece, change),) = list_changes("equal", WORD, "bill", False)
    assert list(rewrite(written, piece, change)) == [written | {"kind": "bill"}]
    (piece, change), *_ = list_changes("truth", False, None, False)
    assert list(rewrite(written, piece, change, ["urgent"])) == [written | {"urgent": True}]
