"""One test under the `oneturn_flow` mark: it runs many times in this process, and is reported once."""

import signal
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from linecache import getline
from typing import Any, cast

import pytest
from _pytest.runner import runtestprotocol
from attrs import evolve

from oneturn_conformance.core.naming import ARGUMENTS
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import FlowSettings
from oneturn_conformance.core.visible import visible
from oneturn_conformance.gate.capture.hooks import python as python_hook
from oneturn_conformance.gate.commands.check import apply_exceptions, name_entries
from oneturn_conformance.gate.commands.flow import FlowGate
from oneturn_conformance.gate.events import Incident
from oneturn_conformance.gate.findings import baseline
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.runners.run import Interrupted, Run
from oneturn_conformance.pytest_plugin.assertions import find_assertion
from oneturn_conformance.pytest_plugin.reporting import attach, name_scenario
from oneturn_conformance.pytest_plugin.shared_server import SharedServer, describe, find_project, open_gate
from oneturn_conformance.pytest_plugin.subtests import keeping_subtests


class Stopped(BaseException):
    """Not an Exception, which the program's own loop might catch."""


class _Watch:
    """A plugin for the time of one run. It notes the errors, and stops the user's code when told to."""

    def __init__(self, run: Run) -> None:
        self.errors: list[pytest.ExceptionInfo[BaseException]] = []
        self._run, self._in_users_code = run, False

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        self._in_users_code = True
        yield
        self._in_users_code = False

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        self.errors += filter(None, [call.excinfo])
        if self._in_users_code:  # it is a subtest's, and pytest would count its failure against the test
            report.outcome = "passed"

    @contextmanager
    def limiting(self, seconds: float) -> Iterator[None]:
        """A signal also ends a sleep or a wait. It is not the alarm, which other plugins use."""
        if not hasattr(signal, "pthread_kill") or threading.current_thread() is not threading.main_thread():
            yield
            return
        done, deadline, main = threading.Event(), time.monotonic() + seconds, threading.get_ident()

        def watch() -> None:
            while not done.wait(0.05):
                if time.monotonic() > deadline:
                    self._run.stopped = self._run.stopped or f"did not end within {seconds:g} seconds"
                if self._run.stopped:
                    signal.pthread_kill(main, signal.SIGUSR2)
                    done.wait(2)  # for the fixtures to end

        def stop(*_: object) -> None:
            if self._in_users_code:
                raise Stopped(self._run.stopped)

        previous = signal.signal(signal.SIGUSR2, stop)
        (thread := threading.Thread(target=watch, name="oneturn flow", daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            signal.signal(signal.SIGUSR2, previous)


class _Exploration:
    def __init__(self, item: pytest.Function, shared: SharedServer, mark: str) -> None:
        self.interrupted = False
        self.result: Result | None = None
        self.excepted: set[str] = set()
        self._item, self._shared, self._mark = item, shared, mark
        self._skip: BaseException | None = None

    def enforce(self) -> None:
        """Fails wherever the command would not exit 0."""
        item, shared = self._item, self._shared
        if item.get_closest_marker("oneturn_wire") or (shared.outer and shared.outer.command == "flow"):
            pytest.fail(
                f"{self._mark} cannot be used with oneturn_wire, or under `oneturn flow`.", pytrace=False
            )
        self._gate = open_gate(item, self._mark, self._build)
        if self._gate.settings.never and item.config.getoption("capture") == "no":
            pytest.fail(f"{self._mark}: never= reads what pytest captures, so leave out -s.", pytrace=False)
        shared.exploring = True
        vars(item)["repr_failure"] = lambda *_, **__: ""  # most runs fail, and a traceback is slow to write
        try:
            self._gate.explore(self._execute)
        finally:
            shared.exploring = False
            python_hook.release()
            del vars(item)["repr_failure"]
        result = self._gate.conclude(
            item.nodeid, lambda choices, _: f'add replay="{choices}" to the mark', ARGUMENTS
        )
        result, used = apply_exceptions(result, self._exceptions)
        for pattern in self._exceptions.keys() - used if not result.exit_code and not result.partial else ():
            pytest.fail(
                f"{self._mark}: this exception matches nothing. Remove it: {visible(pattern)}", pytrace=False
            )
        reasons = [f"Exception for {pattern}: {self._exceptions[pattern]}" for pattern in sorted(used)]
        scenario = name_scenario(item.nodeid)
        named = name_entries(result, scenario)
        self.excepted = {each.identity for each in named.entries if each.status == "known"}
        self.result = result = self._baseline.apply(evolve(named, notes=(*result.notes, *reasons)), scenario)
        reasons += (
            f"Known: {each.identity}"
            for each in result.entries
            if each.status == "known" and each.identity not in self.excepted
        )
        shown = (
            evolve(each, id=each.id.removeprefix(f"{scenario}: "))
            for each in result.entries
            if each.status != "known"
        )
        result = evolve(result, entries=tuple(shown), notes=named.notes)
        exit_code = self.result.exit_code
        if self._skip and exit_code != 1:
            raise self._skip
        if exit_code:
            pytest.fail("\n".join(describe(result)), pytrace=False)
        item.user_properties.append((self._mark, visible(" ".join([*result.notes, *reasons]))))
        replayed = ["One run was replayed. That is not an exploration."] * result.partial
        for line in filter(None, ["\n".join(describe(result)), *replayed]):
            item.warn(pytest.PytestWarning(line))

    def _build(
        self, *words: Any, exceptions: Any = None, known_failures: Any = None, **given: Any
    ) -> FlowGate:
        """Raises BadFile, TypeError or ValueError."""
        self._exceptions: dict[str, str] = dict(exceptions or {})
        if not all(type(text) is str and text.strip() for pair in self._exceptions.items() for text in pair):
            raise ValueError(
                'exceptions takes a reason for each pattern, as in {"FLOW-12 test *": "It is dead code."}'
            )
        settings = FlowSettings(*words, **given)
        if settings.serve:
            raise ValueError(
                "serve is for the command. In a test, start the server in a fixture, or use a test client"
            )
        config = self._item.config
        for_all = None if config.getoption("oneturn_adapter") else config.getoption("oneturn_known_failures")
        path = (
            config.rootpath / known_failures
            if known_failures
            else for_all and config.invocation_params.dir / for_all
        )
        to_write = config.getoption("oneturn_write_known_failures")
        self._baseline = (
            baseline.read(path) if path and (path.exists() or not to_write) else baseline.Baseline()
        )
        accepts = bool(self._exceptions or path or to_write)
        return FlowGate(settings, past_leaks=accepts, project=find_project(settings))

    def _execute(self, runs: Sequence[Run]) -> None:
        (run,), item = runs, self._item
        watch = _Watch(run)
        item.config.pluginmanager.register(watch)
        run.on_answer = self._shared.prepare_for
        self._shared.begin(self._gate.settings, run.session, run.handle, run.orders)
        try:
            with watch.limiting(self._gate.settings.timeout), keeping_subtests(item):
                # With its parent as the next item, only the test's own fixtures end.
                runtestprotocol(item, log=False, nextitem=cast(pytest.Item, item.parent))
        except KeyboardInterrupt:
            self.interrupted, run.stopped = True, "was interrupted"
            raise Interrupted from None
        finally:
            self._shared.end(item.nodeid, run.session.judge, quiet=0.002)
            item.config.pluginmanager.unregister(watch)
        printed = "".join(content for _, _, content in item._report_sections)
        run.check_output(
            content.encode(errors="replace") for _, key, content in item._report_sections if key == "stdout"
        )
        item._report_sections.clear()
        if item.cls:  # each run gets an instance of its own
            vars(item).pop("_instance", None)
            vars(item).pop("_obj", None)
        for place in filter(None, (find_assertion(each.value, item.path) for each in watch.errors)):
            run.record(
                Incident((breaches.FAILED_ASSERTION, "", getline(place.path, place.line).strip()), (place,))
            )
        for error in watch.errors[:1]:
            run.failure = f"raised {error.typename}"
            printed += error.exconly()
            if error.errisinstance(pytest.skip.Exception) and not self._gate.traces:
                self._skip = error.value
        run.output = printed


def explore_test(
    item: pytest.Function, nextitem: pytest.Item | None, shared: SharedServer, mark: str
) -> None:
    exploration, hook = _Exploration(item, shared, mark), item.ihook
    phases: dict[Any, Any] = {
        "setup": lambda: None,
        "call": exploration.enforce,
        "teardown": lambda: item.session._setupstate.teardown_exact(nextitem),
    }
    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for when, function in phases.items():
        call = pytest.CallInfo.from_call(function, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
        report = hook.pytest_runtest_makereport(item=item, call=call)
        if when == "call" and exploration.result:
            attach(report, exploration.result, exploration.excepted)
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    if exploration.interrupted:
        raise KeyboardInterrupt
