"""The Python hook reports what a program asks of an answer. docs/hooks.md says what each note means."""

import pytest

WORD = "zuvqabcdefgh"
HEAD = f"import datetime, enum, json, re, time, threading\ntext = {WORD!r}\n"
ASK = "import os, urllib.request\ntext = urllib.request.urlopen(os.environ['GATE'], b'{}').read().decode()\n"

# An expression, and its comparison: operation, value, other, result.
ASKED = {
    "text.strip() == 'SAFE'": ("equal", WORD, "SAFE", False),
    "1 < len(text) * 2 < 9": ("order", 24, 9, False),
    "'URGENT' in text.upper()": ("member", "URGENT", WORD.upper(), False),
    "text in {'b', 'a'}": ("member", WORD, ["a", "b"], False),
    "dict(a=1)[text]": ("member", WORD, ["a"], False),
    "dict(a=1).get(text)": ("member", WORD, ["a"], False),
    "enum.Enum('Kind', {'A': 'a'})(text)": ("member", WORD, ["a"], False),
    "{text: 1}.get('summary')": ("key", {WORD: 1}, "summary", False),
    "text.split()[2]": ("key", [WORD], 2, False),
    "text.startswith(('- ', '* '))": ("prefix", WORD, "* ", False),
    "text.endswith('gh')": ("suffix", WORD, "gh", True),
    "text.partition(': ')": ("separator", WORD, ": ", False),
    "re.search('<a>(.*)</a>', text, flags=re.S)": ("pattern", WORD, "(?s)<a>(.*)</a>", False),
    "re.compile('x+').findall(text)": ("pattern", WORD, "x+", False),
    "len(text) <= 40": ("length", WORD, 40, True),
    "first, second = text.split()": ("length", [WORD], 2, False),
    "isinstance(text, list)": ("type", WORD, "array", False),
    "text[0]": ("type", WORD, "array", False),
    "text.items()": ("type", WORD, "object", False),
    "float(text)": ("convert", WORD, "number", False),
    "text.isdigit()": ("convert", WORD, "integer", False),
    "json.loads(text)": ("convert", WORD, "json", False),
    "datetime.date.fromisoformat(text)": ("convert", WORD, "date", False),
    "datetime.datetime.strptime(text, '%d.%m.%Y')": ("convert", WORD, "%d.%m.%Y", False),
    "not text": ("truth", WORD, None, True),
}


@pytest.fixture(autouse=True)
def listening(hook):
    hook.require_version(3, 10)


def test_each_way_to_ask_is_reported(hook):
    ran = hook.listen(HEAD + "".join(f"try: {each}\nexcept Exception: pass\n" for each in ASKED))
    for number, (expression, due) in enumerate(ASKED.items()):
        notes = ran.find("comparison", "at", "operation", "value", "other", "result")
        assert due in [each[1:] for each in notes if each[0][1] == 3 + 2 * number], expression


# A function's body, and the line of the code that its test skips, if that code matters.
SKIPPED = {
    "if text == 'a':\n        print(text)\n        send(text)": 6,
    "if text == 'a':\n        return 'agent'": 5,
    "if text != 'a':\n        return\n    send(text)": 6,
    "if text != 'a':\n        raise ValueError\n    send(text)": 6,
    "match text:\n        case 'a':\n            send(text)": 6,
    "text == 'a' and send(text)": 4,
    "return [send(each) for each in [text] if each == 'a']": 4,
    "if text == 'a':\n        log.warning(f'{len(text)}')": None,
    "if text == 'a':\n        message = f'bad: {text}'\n        raise ValueError(message)": None,
    "if text == 'a':\n        print(send(text))": 5,
}


@pytest.mark.parametrize("body", SKIPPED)
def test_a_branch_names_the_code_that_it_skipped(hook, body):
    ran = hook.listen(f"{HEAD}def work():\n    {body}\ntry: work()\nexcept ValueError: pass")
    assert [other and other[1] for (other,) in ran.find("branch", "other")] == [SKIPPED[body]]


def test_a_statement_that_is_cut_short_says_what_would_have_followed(hook):
    source = "def parse(text):\n    return float(text)\n"
    source += "try:\n    amount = parse({})\n    len('')\nexcept ValueError: pass"
    cut = hook.listen(HEAD + source.format("text")).find("raised", "at", "error", "marked", "outer", "next")
    assert [(at[1], *rest) for at, *rest, _ in cut] == [
        (4, "ValueError", True, False),
        (6, "ValueError", True, True),
    ]
    reached = hook.listen(HEAD + source.format("1234")).reached
    assert all(following in reached for *_, following in cut)


def test_a_hot_loop_does_not_crowd_out_an_answer(hook):
    ran = hook.listen(HEAD + "for each in [*map(str, range(5000)), text]:\n    if each == 'x': pass")
    assert len(ran.find("comparison")) < 30
    assert ran.find("comparison", value=WORD, other="x")


def test_a_library_that_parses_an_answer_is_named_and_then_listened_to(hook):
    library = hook.write("env/site-packages/parser.py", "def parse(text):\n    return text.split('Action:')")
    source = f"{ASK}import sys; sys.path.append('env/site-packages'); import parser; parser.parse(text)"
    first = hook.listen(source)
    assert (first.find("library", "path"), first.find("comparison", own=False)) == ([(str(library),)], [])
    assert hook.listen(libraries=[str(library)]).find("comparison", own=False, other="Action:")


WORKERS = {
    "threading.Thread(target=lambda: time.sleep(9), daemon=True).start()": ["thread"],
    "threading.Thread(target=lambda: time.sleep(0.05)).start()": [],
    "def beat():\n    while True: time.sleep(1)\nthreading.Thread(target=beat, daemon=True).start()": [],
    "import asyncio\nasync def job(text): await asyncio.sleep(9)\n"
    "async def main(): asyncio.create_task(job(text))\nasyncio.run(main())": ["task"],
    "import multiprocessing\ndef job(text): time.sleep(9)\n"
    "multiprocessing.get_context('fork').Process(target=job, args=[text], daemon=True).start()": ["process"],
}


@pytest.mark.parametrize("source", WORKERS)
def test_work_on_an_answer_that_is_cut_off_is_unfinished(hook, source):
    assert [what for (what,) in hook.listen(HEAD + ASK + source).find("unfinished", "what")] == WORKERS[
        source
    ]
