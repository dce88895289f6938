"""Making a value smaller while a test holds."""

import json

from hypothesis import given
from hypothesis import strategies as st

from oneturn_conformance.suite.shrinking import shrink, thin


@given(st.sets(st.integers(0, 199), max_size=6))
def test_thinning_keeps_just_what_is_needed(needed):
    assert thin(range(200), lambda items: needed <= set(items)) == sorted(needed)


def test_two_of_ten_thousand_take_few_trials():
    trials = []
    kept = thin(range(10_000), lambda items: trials.append(1) or {17, 9000} <= set(items))
    assert (kept, len(trials) < 100) == ([17, 9000], True)


def test_json_inside_a_text_is_shrunk_as_json():
    entries = [{"id": id, "why": "x" * 50} for id in "abcdef"]
    given = {"answer": json.dumps({"moves": ["m"], "applies": entries}), "lessons": list("abcdef")}

    def names_d(input):
        applies = json.loads(input.get("answer", "{}")).get("applies", [])
        return "d" in input.get("lessons", []) and any(entry.get("id") == "d" for entry in applies)

    assert shrink(given, names_d) == {"answer": '{"applies":[{"id":"d"}]}', "lessons": ["d"]}
    assert len(given["lessons"]) == 6


def test_another_text_is_halved():
    shrunk = shrink(["a" * 900 + "!" + "b" * 99], lambda texts: "!" in "".join(texts))
    assert ("!" in shrunk[0], len(shrunk[0]) <= 20) == (True, True)
    assert shrink("a" * 30, lambda text: len(text) > 20) == "a" * 30
