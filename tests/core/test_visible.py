"""What is shown as an escape, and what stays readable."""

import json

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from oneturn_conformance.cli.explain import every_case
from oneturn_conformance.core.result import Entry, Result
from oneturn_conformance.core.visible import storable, visible, visible_json, visible_lines
from oneturn_conformance.reports import annotations, html, junit, markdown, sarif

PROSE = """\
Größere Änderungen – „bitte“ prüfen… Seiten 3–5
L’œuvre coûte 5 € à l’été, 20 °C, 3 × 4 m², 5 µs
Kapıyı açık bırakmayın, İstanbul
Tiếng Việt có dấu
А он сказал: «всё хорошо», и с тех пор о Python ни слова
Ο κόσμος είναι μικρός
שָׁלוֹם, זה הסוף
السَّلام عليكم ١٥
हिन्दी में लिखा हुआ पाठ। १०
বাংলা লেখা
தமிழ் மொழி
น้ำที่นี่เย็น
请用Python写（不要改动），好吗？
ノートを読んでください！
안녕하세요 ㅋㅋ
Done 😀 → ✓""".splitlines()  # noqa: RUF001

MISLEADING = {
    "the Kelvin sign": "<thin\u212a>",
    "the Kelvin sign among accents": "é \u212a",
    "the ohm and angstrom signs": "\u2126 \u212b",
    "a Greek question mark": "\u037e",
    "a compatibility ideograph": "\uf900",
    "a Cyrillic letter alone": "\u0430",
    "a word of Cyrillic twins": "\u0441\u043e\u0440\u0443",
    "a Cyrillic letter in a Latin word": "ж ch\u0430nged",
    "a Greek letter in a Latin word": "λ n\u03bf",
    "a Hebrew letter alone": "\u05d5",
    "a dotless i": "<th\u0131nk>",
    "a long s": "é \u017ftop",
    "a ligature": "é \ufb01le",
    "full-width signs": "\uff5b\uff02\uff41\uff13",
    "mathematical letters": "\U0001d41a\U0001d7d1",
    "a Roman numeral": "\u2160",
    "hyphens and a minus": "a\u2010b a\u2013b \u22121",
    "a radical": "锁 \u2f00",
    "a loose accent": "e\u0301",
    "a loose voicing mark": "か\u3099",
    "Hangul in parts": "\u1112\u1161\u11ab",
    "a vowel sign with no letter": "a\u093f \u093f",
    "a variation selector": "✓\ufe0f",
    "the replacement character": "caf\ufffd",
    "spaces": "\u00a0\u2003\u3000\u2800\u3164",
}
TRICKY = st.lists(
    st.sampled_from(sorted({*"".join(PROSE), *"".join(MISLEADING.values())}))
    | st.sampled_from(['"', "\\", "\n", " ", "a", "u", "##["])
    | st.characters()
).map("".join)


@pytest.mark.parametrize("text", PROSE)
def test_ordinary_text_stays_as_it_is(text):
    assert visible(text) == text
    assert visible_json(f"\n{text}\t") == f'"\\n{text}\\t"'


@pytest.mark.parametrize("kind", MISLEADING)
def test_what_would_mislead_is_an_escape(kind):
    text = MISLEADING[kind]
    expected = "".join(
        each if each in "éжλ锁か✓" else each.encode("ascii", "backslashreplace").decode() for each in text
    )
    assert visible(text) == expected.replace(r"\xa0", r"\u00a0")


def test_a_mark_that_would_be_drawn_over_itself_is_an_escape():
    assert visible("\u0915\u0941\u0941") == "\u0915\u0941" + r"\u0941"


def test_one_value_does_not_vouch_for_another():
    assert visible_json({"why": "жук", "id": "\u0430"}, None) == r'{"why": "жук", "id": "\u0430"}'


def test_nothing_that_unicode_calls_ignorable_is_shown_after_any_letter():
    ignorable = regex.findall(r"\p{Default_Ignorable_Code_Point}", "".join(map(chr, range(0xE1000))))
    assert len(ignorable) > 4000
    for letter in "a\u1780\u1820锁":  # Khmer and Mongolian have ignorable marks of their own
        assert [each for each in ignorable if each in visible(letter + each)] == []


def test_a_stored_line_is_spelled_as_released_baselines_have_it():
    assert (
        storable("\u0430 \u212a \u0915\u0941 \x1b\u3164") == "\u0430 \u212a \u0915" + r"\u0941 \u001b\u3164"
    )


@given(TRICKY)
def test_escaping_loses_nothing_and_may_be_repeated(text):
    assert visible(visible(text)) == visible(text)
    written = visible_json([text])
    assert json.loads(written) == [text]
    assert visible_lines(written) == written  # or a report would spoil a case that is there to be copied


@pytest.mark.parametrize(
    "report", [annotations, html, junit, markdown, sarif], ids=lambda each: each.__name__
)
def test_every_report_shows_a_look_alike_and_keeps_prose(report):
    entry = Entry("case", "failed", "pass", ("PASS-1",), "thin\u212a хорошо")
    page = report.render(Result(command="run", name="x", entries=(entry,)))
    page = json.dumps(json.loads(page), ensure_ascii=False) if report is sarif else page
    assert "\u212a" not in page
    assert "u212a хорошо" in page


def test_explain_shows_a_kelvin_sign(oneturn):
    holding = {id: case for id, case in every_case().items() if "\\u212a" in json.dumps(case)}
    assert holding
    for id in list(holding)[:3]:
        text = oneturn("explain", id).text
        assert "\u212a" not in text
        assert json.JSONDecoder().raw_decode(text)[0] == holding[id]
