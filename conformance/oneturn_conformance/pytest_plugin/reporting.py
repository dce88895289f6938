"""One report, and one baseline, for all the tests under `oneturn_flow`. Each test counts as a scenario."""

import pickle
import re
from base64 import b64decode, b64encode
from importlib import import_module
from typing import Any

import pytest

from oneturn_conformance.core.files import BadFile, check_writable, replace_file
from oneturn_conformance.core.known_failures import KnownFailures
from oneturn_conformance.core.result import Result
from oneturn_conformance.gate.commands.check import combine
from oneturn_conformance.gate.findings import baseline
from oneturn_conformance.reports import FORMATS

_CARRIED = "oneturn_result"  # a member of pytest's report, which also comes back from a worker of xdist


def name_scenario(test: str) -> str:
    return re.sub(r"[^\w.-]+", "-", test, flags=re.A).strip("-")


def attach(report: pytest.TestReport, result: Result, excepted: set[str]) -> None:
    """`excepted` are the findings that belong in no baseline."""
    setattr(report, _CARRIED, b64encode(pickle.dumps((result, excepted))).decode())


class Reporting:
    def __init__(self, config: pytest.Config) -> None:
        given = {name: config.getoption(f"oneturn_{name}") for name in (*FORMATS, "write_known_failures")}
        self._paths = {name: config.invocation_params.dir / path for name, path in given.items() if path}
        self._results: dict[str, Result] = {}
        self._excepted: set[str] = set()
        known = self._paths.get("write_known_failures")
        try:
            self._earlier = (
                baseline.read(known) if known and known.is_file() else baseline.Baseline(KnownFailures(known))
            )
            for path in self._paths.values():
                check_writable(path)
                if path != known and path.is_file():  # so that a run that dies leaves no old verdict behind
                    replace_file(path, b"")
        except (BadFile, OSError) as error:
            raise pytest.UsageError(f"oneturn: {error}") from None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if carried := getattr(report, _CARRIED, ""):
            self._results[name_scenario(report.nodeid)], excepted = pickle.loads(b64decode(carried))
            self._excepted |= excepted

    def pytest_sessionfinish(self) -> None:
        result = combine("pytest", dict(sorted(self._results.items())), (), partial=False)
        finished = {name for name, each in self._results.items() if baseline.is_finished(each)}
        for name, path in self._paths.items():
            if name in FORMATS:
                text = import_module(f"oneturn_conformance.reports.{name}").render(result)
            else:
                entries = [
                    e
                    for test in finished
                    for e in self._results[test].entries
                    if e.identity not in self._excepted
                ]
                text = self._earlier.updated(entries, finished.__contains__)
            replace_file(path, text.encode(errors="backslashreplace"))
