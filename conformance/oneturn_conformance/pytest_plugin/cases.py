"""The corpus as pytest items, which share one adapter process."""

import shlex
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click
import pytest

from oneturn_conformance.core import known_failures, spec
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.result import Entry
from oneturn_conformance.core.settings import AdapterSettings
from oneturn_conformance.core.visible import visible, visible_lines
from oneturn_conformance.reports import summary, terminal
from oneturn_conformance.suite.checker import Checker
from oneturn_conformance.suite.corpus import NothingSelected, Selection, ids
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter
from oneturn_conformance.suite.runner import unclaimed


class Cases:
    """The plugin proper."""

    def __init__(self, config: pytest.Config) -> None:
        options = config.option
        try:
            if not (command := shlex.split(options.oneturn_adapter)):
                raise ValueError("--oneturn-adapter is empty.")
            settings = AdapterSettings(
                command=command,
                strict=options.oneturn_strict,
                timeout=options.oneturn_timeout,
                require=options.oneturn_require,
            )
            path = options.oneturn_known_failures
            self.known = known_failures.read(Path(path)) if path else known_failures.KnownFailures()
            adapter = Adapter(settings.command, settings.timeout)
            config.add_cleanup(adapter.__exit__)
            self.checker = Checker(
                adapter, strict=settings.strict, known=self.known.ids, whole=options.verbose > 0
            )
            self.chosen = Selection().choose(self.checker.hello.profiles)
        except Fault as fault:
            raise pytest.UsageError(
                visible_lines(f"oneturn: No hello. {fault}\n{fault.output}".strip())
            ) from None
        except (BadFile, NothingSelected, ValueError) as error:
            raise pytest.UsageError(visible(f"oneturn: {error}")) from None
        missing = unclaimed(self.checker.hello, settings.require)
        self.problems = [Entry("required-profile", "failed", "", (), text) for text in missing]
        self.problems += self.known.vanished(ids())
        self.nodeids = {f"oneturn::{case.id}" for case in self.chosen}
        self.ran = 0

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(collector, pytest.Session):
            report.result.append(Corpus.from_parent(collector, name="oneturn", nodeid="oneturn", cases=self))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        """The problems join after every other plugin has chosen, so that no selection can hide them."""
        yield
        parent = Corpus.from_parent(session, name="oneturn", nodeid="oneturn", cases=self)
        for entry in self.problems:
            items.append(CaseItem.from_parent(parent, name=entry.id, check=partial(lambda same: same, entry)))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.ran += report.when == "call" and report.nodeid in self.nodeids

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        hello = self.checker.hello
        absent = ", ".join(name for name in spec.PROFILES if name not in hello.profiles) or "none"
        terminalreporter.write_line(f"oneturn: spec {spec.VERSION}, corpus {spec.corpus_digest()}")
        terminalreporter.write_line(f"oneturn: {visible(hello.name)}; profiles not claimed: {absent}")
        if self.ran < len(self.chosen):
            terminalreporter.write_line(
                f"oneturn: {self.ran} of {len(self.chosen)} cases ran. That is not full conformance."
            )


class Corpus(pytest.Collector):
    def __init__(self, *, cases: Cases, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.cases = cases

    def collect(self) -> Iterator[pytest.Item]:
        # An unclaimed profile gets no items: skipped ones would let `-k` pass with nothing checked.
        for case in self.cases.chosen:
            item = CaseItem.from_parent(self, name=case.id, check=partial(self.cases.checker.check, case))
            item.extra_keyword_matches.update([case.profile, *case.requirements])
            yield item


class CaseItem(pytest.Item):
    def __init__(self, *, check: Callable[[], Entry], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.check = check

    def runtest(self) -> None:
        entry = self.check()
        if entry.status in ("known", "warned"):
            pytest.xfail("a known failure" if entry.status == "known" else "a SHOULD that is not met")
        if entry.status != "passed":
            stated = map(terminal.state, summary.cited(entry)) if entry.status == "failed" else ()
            pytest.fail(click.unstyle("\n".join([*stated, *terminal.describe(entry)])), pytrace=False)

    def reportinfo(self) -> tuple[str, None, str]:
        return str(self.path), None, self.name
