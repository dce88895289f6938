"""A request that is judged as a repeat gets the verdict that it would get by itself."""

from copy import deepcopy

import pytest
from test_wire_corpus import CASES, list_places

from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.gate.capture.recordings.records import read_entry
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.rules.repeats import Repeats
from wire_support import CHAT, MARKER, chat, line, lint, tool

TEXTS = [
    f"Dear Ann, {MARKER}",
    f"Hello Bo. {MARKER}",
    f"Translate: {MARKER}",
    f"Sum up: {MARKER}",
    f"{MARKER} Thought: Action: Action Input: Observation:",
    f"{MARKER} @preset/a:online agentic",
    "no marker",
    "",
]


class Counting(Judge):
    count = 0

    def judge(self, request):
        self.count += 1
        return super().judge(request)


def vary(request):
    """With each text in the place of each string."""
    for index, (holder, key) in enumerate(list_places(request.get("body"))):
        for text in TEXTS if type(holder[key]) is str else ():
            changed, key = list_places((copy := deepcopy(request))["body"])[index]
            changed[key] = text
            yield copy


@pytest.mark.slow
@pytest.mark.parametrize("markers", [(), (MARKER,)])
def test_no_string_of_the_corpus_hides_a_difference(markers):
    settings, repeats = GateSettings(canary=markers), 0
    for case in CASES:
        plain, inner = Judge(settings, Markers(markers)), Counting(settings, Markers(markers))
        quick = Repeats(inner)
        entries = [each for request in case["requests"] for each in vary(request)]
        for number, entry in enumerate(entries, 1):
            calls = [each.judge(Request(read_entry(number, entry))) for each in (plain, quick)]
            due, got = [(*call[:6], call.excused, call.site.place) for call in calls]
            assert got == due, entry
        repeats += len(entries) - inner.count
    assert repeats > 250


def test_a_repeat_can_be_continued(tmp_path):
    first, second = (
        line({"model": "a", "input": f"{name}, {MARKER}"}, "/v1/responses", answer_id=name) for name in "ab"
    )
    later = {"model": "a", "input": "Go on.", "previous_response_id": "b", "tools": [{"type": "web_search"}]}
    assert lint(tmp_path, first + second + line(later, "/v1/responses"), "--canary", MARKER)["exit_code"] == 1


def test_repeats_are_counted_and_told_apart_by_their_instruction(tmp_path):
    texts = [f"{task}: mail {number}" for number in range(3) for task in ("Sum up", "Translate")]
    result = lint(tmp_path, b"".join(line(chat(text, tools=[tool()]), CHAT) for text in texts))
    assert (len(result["entries"]), result["profiles"][0]["failed"]) == (2, 6)
    assert result["output"].count("and 2 more") == 2, result["output"]
