"""Writes gaps as the entries of a report, each with its remedy."""

from oneturn_conformance.core.result import Entry, Location
from oneturn_conformance.gate.capture.stacks import name_route
from oneturn_conformance.gate.events import Site
from oneturn_conformance.gate.findings.entries import EntryWriter, label
from oneturn_conformance.gate.findings.gaps import Gap
from oneturn_conformance.gate.findings.identity import as_line

# For each kind: what happened, and the remedy.
_WORDS = {
    "test": (
        "this test of an answer was only ever {cause}, and the code on its other way never ran: {subject}",
        "Give an answer that goes the other way, with {reply}.",
    ),
    "answer": (
        "this statement raised {cause} in every run that got here, so what follows never ran",
        "Give an answer that it accepts, with {reply}.",
    ),
    "refusal": (
        "this statement failed in every run, after the gate had refused {cause}, so what follows never ran",
        "Answer for that host with {host} NAME=FILE, or let it past with {allow-host}.",
    ),
    "withheld": (
        "{cause} could do harm, so it did not get the words that the program asks for",
        "If it is safe in your tests, give those answers yourself, with {reply}.",
    ),
    "unprobed": (
        "a model's words reach {subject} here, but the process that asked has no hook to stop a probe",
        "Gate this part by itself, from a Python or Node program that asks the model.",
    ),
    "unoffered": (
        "no request offered the tool {subject}, so the call that has it was not reached",
        "Use a test input that leads there. If none is meant to, leave the name out, or end it with *.",
    ),
    "uncalled": (
        "the tool {subject} was never called",
        "Use a test input in which the model has a turn to call it, or end its name with *.",
    ),
    "missing": (
        "the program did not repeat the call {subject}, although it got the same answers",
        "It keeps a cache or other state. Start each run from the same state, with {reset}.",
    ),
    "unfinished": (
        "a {subject} was still at work here when the program ended",
        "Make the command wait for it.",
    ),
}


def write_gap(gap: Gap, writer: EntryWriter) -> Entry:
    places = _locate(gap.at, writer)
    message, remedy = _WORDS[gap.kind]
    options = {name: writer.names.name(name) for name in ("reply", "host", "allow-host", "reset")}
    where = "".join(
        f" in {name_route([place])}" for place in places[:1] if gap.kind not in ("missing", "uncalled")
    )
    identity = as_line(f"FLOW-12 {gap.kind} {gap.subject[:120]}{where}")
    output = gap.trace.output if gap.trace and gap.kind in ("answer", "refusal") else ""
    return Entry(
        id="gap",
        status="gap",
        profile="flow",
        requirements=("FLOW-12",),
        message=message.format(subject=" ".join(gap.subject.split())[:200], cause=gap.cause),
        hint=remedy.format_map(options) + " Or accept it with an exception, if you have checked that code.",
        detail="\n".join([*label("gap", [identity]), *writer.explain(gap.trace, gap.event)]),
        identity=identity,
        locations=places,
        private_detail="\n".join(
            [
                *label("gap", [identity]),
                *writer.explain(gap.trace, gap.event, private=True),
                *label("output", output.splitlines()),
            ]
        ),
    )


def _locate(at: Location | Site | None, writer: EntryWriter) -> tuple[Location, ...]:
    if isinstance(at, Site):
        found = (place for phrase in at.wording for place in writer.project.find_phrase(phrase))
        return writer.blame(at) or tuple(found)[:1]
    return (at,) if at else ()
