import json

from hypothesis import given
from hypothesis import strategies as st

from oneturn_conformance.gate.markers.search import Markers

CHARACTERS = st.sampled_from("aZ7 /<>&+'\"\\\n\x01é\u2028😀")
ENCODERS = {
    "python": json.dumps,
    "javascript": lambda text: json.dumps(text, ensure_ascii=False),
    "php": lambda text: json.dumps(text).replace("/", "\\/"),
    "go": lambda text: escape(text, "<>&\u2028", "x"),
    "dotnet": lambda text: escape(text, "<>&+'\"é", "X"),
}


def escape(text, chosen, case):
    parts = (
        f"\\u{ord(c):04{case}}" if c in chosen else json.dumps(c, ensure_ascii=False)[1:-1] for c in text
    )
    return f'"{"".join(parts)}"'


@given(st.text(CHARACTERS), st.text(CHARACTERS), st.lists(st.sampled_from(list(ENCODERS)), max_size=3))
def test_a_marker_is_found_through_any_encoders_and_no_other_is(inside, around, encoders):
    markers = Markers([f"CANARY{inside}", f"{inside}CANARY", f"OTHER{inside}"])
    text = f"{around}{inside}CANARY{inside}{around}"
    for name in encoders:
        text = ENCODERS[name](text)
    assert markers.find({"content": text}) == list(markers.names[:-1])


def test_escapes_that_spell_nothing_are_passed_over():
    assert Markers(["<7f3a>"]).find(r"\ud800 \uZZZZ \udc00\u003c7f3a> \u12") == ["<7f3a>"]


def test_a_marker_of_backslashes_does_not_match_everything():
    assert Markers(["\\\\"]).find("a\\b") == []
