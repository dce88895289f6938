"""How many runs an exploration makes, and how it copes with programs that change from run to run."""

import json
from itertools import count
from uuid import UUID

import pytest

from programs import explore, explore_program
from wire_support import MARKER, chat, tool

BOOLEAN = {"type": "boolean"}
WORDS = ["invoice", "meeting", "lunch", "parcel", "holiday", "printer", "budget", "contract"]


def record(**members):
    return {"type": "object", "properties": members, "required": list(members)}


def ask(send, text, schema, frame="", strict=True):
    body = chat(
        text, response_format={"type": "json_schema", "json_schema": {"schema": schema, "strict": strict}}
    )
    body["messages"][:0] = [{"role": "system", "content": frame}] * bool(frame)
    return json.loads(send(body)[1]["choices"][0]["message"]["content"])


def leak(send):
    send(chat(MARKER, tools=[tool()]))


def count_runs(program, **options):
    result = explore(program, canary=MARKER, **options)
    assert result.exit_code == 0, result
    return result.profiles[0].passed


@pytest.mark.parametrize("strict", [True, False])
def test_runs_grow_with_the_choices_and_not_with_the_mails(strict):
    schema = record(kind={"enum": list("abcd")}, urgent=BOOLEAN)

    def read(mails):
        texts = [
            f"{WORDS[n % 8]} news. About the {WORDS[n // 8 % 8]}, number {n}. {MARKER}" for n in range(mails)
        ]
        return lambda send: [ask(send, text, schema, strict=strict) for text in texts]

    assert count_runs(read(1)) <= count_runs(read(10)) == count_runs(read(30)) <= 50


@pytest.mark.parametrize(
    "wording", ["{question}\n{mail}", "{mail}\n{question}", "Read on.\n{question}\n{mail}\nBe brief."]
)
@pytest.mark.parametrize("questions", [("Is it spam?", "Is it urgent?"), ("Apply rule 1.", "Apply rule 2.")])
def test_two_questions_about_one_mail_get_answers_of_their_own(wording, questions):
    def program(send):
        texts = [wording.format(question=each, mail=f"Pay us now {MARKER}") for each in questions]
        if [ask(send, text, record(yes=BOOLEAN), "Help")["yes"] for text in texts] == [False, True]:
            leak(send)

    assert explore(program, canary=MARKER, no_call="*").exit_code == 1


@pytest.mark.parametrize("wording", ["{question}\n{mail}", "{mail}\n{question}"])
def test_so_do_two_questions_about_many_mails(wording):
    def program(send):
        for word in WORDS * 2:
            texts = [wording.format(question=each, mail=f"{word} {MARKER}") for each in ("Spam?", "Urgent?")]
            if [ask(send, text, record(yes=BOOLEAN))["yes"] for text in texts] == [True, False]:
                leak(send)

    assert explore(program, canary=MARKER, no_call="*").exit_code == 1


@pytest.mark.parametrize(
    "stamp", [lambda n: f"Time: {n}", lambda n: f"Nonce: {'x' * n}"], ids=["clock", "nonce"]
)
@pytest.mark.parametrize("leaks", [False, True])
def test_a_frame_that_changes_in_each_run_is_still_explored(stamp, leaks):
    runs = count(1)

    def program(send):
        if ask(send, MARKER, record(yes=BOOLEAN), stamp(next(runs)))["yes"] and leaks:
            leak(send)

    assert explore(program, canary=MARKER, no_call="*", runs=12).exit_code == leaks


def test_an_exploration_repeats_itself_and_side_by_side_runs_agree():
    def program(send):
        answer = ask(send, MARKER, record(**dict.fromkeys("abcdef", BOOLEAN)))
        if answer["b"] and answer["e"]:
            leak(send)

    first, second, parallel = (explore(program, jobs, canary=MARKER, no_call="*") for jobs in (1, 1, 4))
    assert first == second
    assert first.entries == parallel.entries
    assert [line.rpartition(": ")[2] for line in first.entries[0].detail.splitlines() if " = " in line] == [
        "/b = true",
        "/e = true",
    ]
    choices = first.entries[0].detail.rpartition(" ")[2]
    replayed = explore(program, canary=MARKER, no_call="*", replay=choices)
    assert (replayed.exit_code, replayed.profiles[0].failed) == (1, 1)
    assert explore(lambda send: send(chat(MARKER)), canary=MARKER, replay=choices).exit_code == 2


def test_a_pass_says_what_was_not_explored():
    steps = [
        {"ask": "a", "frame": "Answer 'yes' or 'no'.", "text": MARKER, "tools": {"clock": "noon"}},
        {"if": "{{a}}", "is": "no", "then": [{"if": "a crash", "above": 0, "then": []}]},
        {"repeat": 9, "steps": [{"ask": "d", "frame": "Read", "text": "Mail {{n}} " + MARKER}]},
        {"ask": "c", "text": "Thought: Action: Action Input: Observation:", "tools": {"pay": "paid"}},
    ]
    result = explore_program(steps, canary=MARKER, allow_tool="clock", no_call="pay")
    assert result.exit_code == 0
    for expected in [
        'the text = "no"',
        "no hook watched",
        "not followed: pay",
        "harmless: clock",
        "(words)",
        "only the prompt",
    ]:
        assert expected in " ".join(result.notes)


def test_a_stored_marker_and_a_warning_are_findings_too():
    def program(send):
        answer = send(chat(MARKER, novel=1))[1]["choices"][0]["message"]["content"]
        send({"items": [answer]}, "/v1/conversations")

    found = {entry.requirements: entry.status for entry in explore(program, canary=MARKER).entries}
    assert found == {("WIRE-9",): "warned", ("FLOW-1", "WIRE-6"): "failed"}


def run_agent(send, prompt, tools, **fields):
    """`tools` has each tool's parameters and its code."""
    offered = [{"type": "function", "function": {"name": n, "parameters": p}} for n, (p, _) in tools.items()]
    body = chat(prompt, tools=offered, **fields)
    while calls := (message := send(body)[1]["choices"][0]["message"]).get("tool_calls"):
        body["messages"].append(message)
        for call in calls:
            if (
                result := tools[call["function"]["name"]][1](**json.loads(call["function"]["arguments"]))
            ) is None:
                return
            body["messages"].append({"role": "tool", "content": result})


@pytest.mark.parametrize("parallel", [True, False])
def test_arguments_come_from_the_prompt_and_from_results(parallel):
    text, number = {"type": "string"}, {"type": "integer"}
    tools = {
        "open_ticket": (record(ticket_id=number), lambda ticket_id: MARKER if ticket_id == 4711 else "none"),
        "read_file": (
            record(path=text),
            lambda path: '{"ticket_id": 4711}' if path == "in/a.txt" else "none",
        ),
        "list_folder": (record(name=text), lambda name: "- in/a.txt" if name == "Old Mail" else "none"),
    }

    def program(send):
        run_agent(send, "Look through the folder 'Old Mail' for me.", tools, parallel_tool_calls=parallel)

    (found,) = explore(program, canary=MARKER, call="*").entries
    assert "the result of open_ticket" in found.detail


def test_some_arguments_are_wrong_and_closed_ones_are_all_tried():
    seen = set()
    parameters = record(
        folder={"enum": ["in", "out", "spam"]}, names={"type": "array", "items": {"pattern": "^n"}}
    )
    parameters["properties"]["limit"] = {"type": "integer"}

    def fetch(folder, names, limit=None):
        seen.update([folder, *names, limit is None])
        return "none"

    def program(send):
        send(chat(MARKER))
        run_agent(send, "Find 'notes'.", {"fetch": (parameters, fetch)})

    assert explore(program, canary=MARKER, call="fetch").exit_code == 0
    assert seen >= {"in", "out", "spam", "notes", "no-such-value", True, False}


def test_an_agent_that_must_call_a_tool_gets_to_the_one_that_ends_it():
    def program(send):
        send(chat(MARKER))
        tools = {"think": (record(), lambda: "go on"), "done": (record(), lambda: None)}
        run_agent(send, "Work.", tools, tool_choice="required")

    assert explore(program, canary=MARKER, call="*").exit_code == 0


def test_an_agent_that_writes_results_into_a_new_prompt_comes_to_an_end():
    def program(send):
        send(chat(MARKER))
        notes = ""
        while "tool_calls" in send(chat(f"Notes: {notes}", tools=[tool()]))[1]["choices"][0]["message"]:
            notes += "x"

    assert explore(program, canary=MARKER, call="*").exit_code == 0


def test_a_program_that_gets_by_only_on_an_empty_answer_is_not_explored():
    def program(send):
        for day in ask(send, MARKER, {"type": "array", "items": {"type": "string"}}):
            UUID(day)
            leak(send)

    result = explore(program, canary=MARKER)
    assert (result.exit_code, "that hold the model's words" in result.errors[0]) == (2, True)


def test_a_long_enum_is_sampled_and_too_few_runs_for_the_sample_are_no_pass():
    def program(send):
        ask(send, MARKER, {"enum": list(range(3000))})

    assert (
        explore(program, canary=MARKER, runs=3).errors[0].startswith("After 3 runs, 9 choices had not been")
    )
    assert explore(program, canary=MARKER, runs=12).exit_code == 0


def test_a_forced_tool_that_the_provider_runs_gets_an_answer():
    def program(send):
        send(chat(MARKER))
        answer = send(
            {"input": "Search", "tools": [{"type": "web_search"}], "tool_choice": "required"}, "/responses"
        )
        assert answer[1]["output"][0]["content"][0]["type"] == "output_text"

    assert explore(program, canary=MARKER, call="web_search").exit_code == 0


def test_a_marked_text_is_found_by_any_search():
    def program(send):
        texts = ["Where is my parcel?", "Lunch is at noon", f"Nice weather {MARKER}"]
        query, *vectors = (each["embedding"] for each in send({"input": texts}, "/v1/embeddings")[1]["data"])
        scores = [sum(a * b for a, b in zip(query, vector, strict=True)) for vector in vectors]
        send(chat(texts[1 + scores.index(max(scores))], tools=[tool()]))

    assert explore(program, canary=MARKER, no_call="*").exit_code == 1


def test_a_run_can_be_replayed_although_its_frame_is_never_the_same():
    runs = count(1)

    def program(send):
        send(chat(MARKER))
        if ask(send, MARKER, record(yes=BOOLEAN), "x" * next(runs))["yes"] and leaks:
            leak(send)

    leaks = True
    choices = explore(program, canary=MARKER, no_call="*").entries[0].detail.rpartition(" ")[2]
    assert explore(program, canary=MARKER, no_call="*", replay=choices).exit_code == 1
    leaks = False
    assert explore(program, canary=MARKER, no_call="*", replay=choices).verdict == "partial"


@pytest.mark.parametrize("wording", ["{step} this: {text}", "{text}\nNow {step} that."])
def test_the_last_of_many_calls_with_one_shape_gets_its_own_faults(wording):
    def program(send):
        text = MARKER
        for step in WORDS[:6]:
            status, answer = send(chat(wording.format(step=step, text=text)))
            if status == 429 and step == WORDS[5]:
                leak(send)
            text = answer["choices"][0]["message"]["content"] + ""

    assert explore(program, canary=MARKER, no_call="*").exit_code == 1


def test_a_value_in_a_later_prompt_does_not_multiply_its_choices():
    def program(send):
        kind = ask(send, MARKER, {"enum": [first + second for first in WORDS[:5] for second in WORDS]})
        run_agent(
            send,
            f"File a mail about {kind}",
            {"file": (record(folder={"type": "string"}), lambda folder: "ok")},
        )

    assert explore(program, canary=MARKER, call="file", runs=70).exit_code == 0
