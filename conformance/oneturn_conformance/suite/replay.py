"""Runs one case that `fuzz` printed earlier."""

import json
from pathlib import Path

from attrs import evolve

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.result import Result, Row
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import brief
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.corpus import Case, expand
from oneturn_conformance.suite.process import LINE_LIMIT, Fault
from oneturn_conformance.suite.profiles import PROFILES
from oneturn_conformance.suite.protocol import REQUEST_LIMIT, TEXTS, Adapter, write_request
from oneturn_conformance.suite.runner import no_hello

SIZE_LIMIT = 128 * 2**20


def read_case(path: Path) -> Case:
    """From the case itself, or from a JSON result that holds it. Raises `BadFile`."""
    try:
        data = json.loads(read_text(path, SIZE_LIMIT))
        if isinstance(data, dict) and isinstance(data.get("found_case"), str):
            if not data["found_case"]:
                raise BadFile(f"{path}: this result holds no case, since its run found none.")
            data = json.loads(data["found_case"])
        _validate(path, "cases", "case", data)
        if "op" not in data:
            raise BadFile(f"{path}: this case sends no request. Run it with `oneturn run --case`.")
        case = Case(profile=_profile(data), **data)
        _check_requests(path, case)
    except json.JSONDecodeError as bad:
        raise BadFile(
            f"{path}, line {bad.lineno}: not JSON: {bad.msg}. Save the case alone, from brace to brace."
        ) from None
    except UnicodeEncodeError:
        raise BadFile(f"{path}: it holds a lone surrogate, which no request can carry.") from None
    except (RecursionError, TypeError, ValueError):
        raise BadFile(f"{path}: not a case: it nests too deeply, or holds an unusable number.") from None
    return case


def _validate(path: Path, schema: str, name: str, value: Json) -> None:
    if misfit := spec.find_misfit(schema, name, value):
        raise BadFile(f"{path}: not a valid {name}: {misfit}.")


def _check_requests(path: Path, case: Case) -> None:
    wording = dict.fromkeys(TEXTS, "")
    if any(_repeated(each) > LINE_LIMIT for each in (*case.requests, case.output)):
        raise BadFile(f"{path}: a text in it repeats to more than a line of the protocol can hold.")
    expand(case.output, wording)
    for request in case.requests:
        op, input = request["op"], expand(request["input"], wording)
        _validate(path, "operations", f"{op}.input", input)
        if (size := len(write_request(0, op, input))) > REQUEST_LIMIT:
            raise BadFile(
                f"{path}: its request for {op} has {size:,} bytes, and the limit is 1 MiB (PROTO-1)."
            )


def _repeated(value: Json) -> float:
    """How many characters its repeats stand for, found without making them."""
    if isinstance(value, dict):
        if isinstance(value.get("repeat"), str) and isinstance(value.get("times"), int | float):
            return float(max(1, len(value["repeat"])) * value["times"])
        return _repeated(list(value.values()))
    return sum(map(_repeated, value)) if isinstance(value, list) else 0


def _profile(request: Json) -> str:
    if request["input"].get("hardened"):
        return "hardened"
    return next(name for name, profile in PROFILES.items() if request["op"] in profile.operations)


def replay(settings: AdapterSettings, case: Case) -> Result:
    with Adapter(settings.command, settings.timeout) as adapter:
        try:
            checker = Checker(adapter, strict=True, whole=True)
        except Fault as fault:
            return no_hello(Result(command="fuzz", name=show_command(settings.command)), fault)
        hello = checker.hello
        result = Result(command="fuzz", name=hello.name, version=hello.version, partial=True)
        if missing := sorted({*map(_profile, case.requests)} - {*hello.profiles}):
            error = f"The case needs the profile {missing[0]}, and the adapter does not claim it."
            return evolve(result, errors=(error,))
        try:
            entry = checker.check(case)
        except KeyError as name:
            return evolve(
                result, errors=(f"The case uses the wording {brief(name.args[0])}, and there is none.",)
            )
        adapter.finish()
    row = Row(case.profile, "passed", 1) if entry.status == "passed" else Row(case.profile, "failed", 0, 1)
    return evolve(result, strict=case.level == "SHOULD", profiles=(row,), entries=(evolve(entry, hint=""),))
