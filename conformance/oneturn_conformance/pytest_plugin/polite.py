"""One test under the `oneturn_wire` mark or fixture."""

from typing import Any

import pytest

from oneturn_conformance.core.naming import ARGUMENTS
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.commands.wire import WireGate
from oneturn_conformance.pytest_plugin.shared_server import (
    QUIET,
    SharedServer,
    describe,
    find_project,
    open_gate,
)


def _build(*words: Any, **options: Any) -> WireGate:
    settings = WireSettings(*words, **options)
    return WireGate(settings, names=ARGUMENTS, project=find_project(settings))


class GatedTest:
    def __init__(self, item: pytest.Item, shared: SharedServer, mark: str) -> None:
        self._item, self._shared = item, shared
        self._gate = open_gate(item, mark, _build)
        self._told = 0  # how many breaches a report has shown, or an xfail mark has expected
        self._enforced = False
        shared.begin(self._gate.settings, self._gate.session, self._gate.session.handle)

    def enforce(self) -> None:
        """Fails wherever the command would not exit 0."""
        self._enforced = True
        result = self._conclude()
        if result.exit_code:
            pytest.fail("\n".join(describe(result)), pytrace=False)
        for text in describe(result):
            self._item.warn(pytest.PytestWarning(text))

    def review(self, report: pytest.TestReport, expected: bool) -> list[str]:
        """The breaches not yet shown. `expected` says that pytest kept the error that `enforce` raised."""
        if report.when == "setup" and report.passed:
            return []
        if report.when == "teardown":
            self._shared.end(self._item.nodeid, self._gate.session.judge)
        result = self._conclude(0)
        breaches = sum(
            entry.count for entry in result.entries if entry.status == "failed" and entry.id != "command"
        )
        told, self._told = self._told, breaches
        if report.when == "call" and self._enforced and expected and not report.passed:
            return []
        return list(describe(result)) if breaches > told else []

    def _conclude(self, quiet: float = QUIET) -> Result:
        self._shared.server.settle(quiet)
        return self._shared.server.call(lambda: self._gate.conclude(self._item.nodeid))
