"""Keeps the subtests of an exploration's runs from the session, to which each would report by itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest


class _Hooks:
    def __init__(self, item: pytest.Item, hooks: Any) -> None:
        self._item, self._hooks = item, hooks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._hooks, name)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A subtest captures its own output, which still counts as the run's."""
        earlier = {content for _, _, content in self._item._report_sections}
        for title, content in report.sections:
            if content not in earlier:
                self._item.add_report_section("call", "stdout" if "stdout" in title else "stderr", content)

    def pytest_exception_interact(self, **_: object) -> None:
        """A hostile run is meant to fail, so no debugger opens."""


@contextmanager
def keeping_subtests(item: pytest.Item) -> Iterator[None]:
    find = item.session.gethookproxy
    vars(item.session)["gethookproxy"] = lambda path: _Hooks(item, find(path))
    try:
        yield
    finally:
        del vars(item.session)["gethookproxy"]
