"""Turns an input into a corpus case, with the reference's answer as the expected output."""

import json
import re

from attrs import asdict, evolve
from blake3 import blake3

from oneturn import Wording
from oneturn_conformance.core import spec
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import visible_json
from oneturn_conformance.operations import OPERATIONS
from oneturn_conformance.strategies.answers import FLOAT_GRADES, SIGNED_GRADES
from oneturn_conformance.suite import corpus
from oneturn_conformance.suite.corpus import Case
from oneturn_conformance.suite.protocol import TEXTS

# The reference runs on markers, so that its output fits any adapter's wording. No generated text holds NUL.
_MARKERS = Wording(*(f"\0{name}\0" for name in TEXTS))
_RUN = re.compile(r"(.)\1{19,}", re.DOTALL)
_WORDED = ("judge.section", "prompt.build", "predict.run")


def draft(op: str, input: Json, profile: str, requirements: list[str]) -> Case:
    if op == "template.hash":
        # A hash of markers would fit nobody. The corpus has each of the eight inputs, as a recipe.
        return next(case for case in corpus.cases() if (case.op, case.input) == (op, input))
    output = OPERATIONS[op](**input, **({"wording": _MARKERS} if op in _WORDED else {}))
    case = Case(id="", profile=profile, requirements=requirements, catches="", op=op, input=input)
    return evolve(case, output=_compact(output, runs=False))


def redraft(case: Case, input: Json) -> Case:
    return draft(case.op, input, case.profile, case.requirements)


def complete(case: Case, seed: int) -> Case:
    """Names a drafted case, and marks it SHOULD if a spelling that only a SHOULD decides is still in it."""
    if case.id and not case.before:
        return case
    name = blake3(json.dumps([case.op, case.input, *case.before]).encode()).hexdigest()[:8]
    case = evolve(case, id=f"fuzz-{case.op.replace('.', '-')}-{name}")
    case = evolve(case, catches=f"A difference from the reference, found by fuzzing with seed {seed}.")
    answer = case.input.get("answer") or (case.input.get("reply") or {}).get("answer") or ""
    recommended = {
        "GRADE-3": any(f'"grade":{grade}' in answer for grade in FLOAT_GRADES),
        "GRADE-4": any(f'"grade":{grade}' in answer for grade in SIGNED_GRADES),
        "TIMEOUT-2": (case.input.get("value") or "").startswith("+"),
    }
    cited = [id for id, applies in recommended.items() if applies]
    return evolve(case, requirements=cited, level="SHOULD") if cited else case


def written(case: Case) -> str:
    """As it would stand in a case file."""
    members = asdict(case, filter=lambda field, _: field.name not in ("profile", "wording"), recurse=False)
    if case.level == "MUST":
        del members["level"]
    if not case.before:
        del members["before"]
    wording = asdict(_MARKERS)
    if case.op != "template.hash":
        members |= {
            key: _compact(corpus.expand(members[key], wording), runs=True) for key in ("input", "output")
        }
    texts = {key: visible_json(value, None) for key, value in members.items() if key != "before"}
    earlier = (f"    {visible_json(_compact(request, runs=True), None)}" for request in case.before)
    texts["before"] = "[\n" + ",\n".join(earlier) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {texts[key]}' for key in members) + "\n}"


def candidates(*prefixes: str) -> list[str]:
    return [
        id for id, each in spec.requirements().items() if id.startswith(prefixes) and each.level == "MUST"
    ]


def _compact(value: Json, runs: bool) -> Json:
    if isinstance(value, dict):
        return {key: _compact(item, runs) for key, item in value.items()}
    if isinstance(value, list):
        return [_compact(item, runs) for item in value]
    if not isinstance(value, str):
        return value
    parts: list[Json] = []
    for index, piece in enumerate(value.split("\0")):
        start = 0
        for run in _RUN.finditer(piece) if runs else ():
            parts += [piece[start : run.start()], {"repeat": run[1], "times": len(run[0])}]
            start = run.end()
        parts.append({"wording": piece} if index % 2 else piece[start:])
    return {"$text": [part for part in parts if part]} if len(parts) > 1 else value
