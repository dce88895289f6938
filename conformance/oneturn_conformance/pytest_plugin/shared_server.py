"""The one server of a pytest session. Programs keep their clients, so its address must not change."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from http.client import HTTPException
from pathlib import Path
from typing import Any, TypeVar

import pytest

from oneturn_conformance.core.files import BadFile
from oneturn_conformance.core.findings import state
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import GateSettings, ProgramSettings, several
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import visible
from oneturn_conformance.gate.capture.environment import Surroundings
from oneturn_conformance.gate.capture.hooks import python as python_hook
from oneturn_conformance.gate.capture.http.relay import find_outer_gate
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.events import Answer, ModelCall
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.providers import refuse
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.rules.quarantine import Judge, is_must
from oneturn_conformance.gate.runners.session import Session
from oneturn_conformance.reports.terminal import label_output

T = TypeVar("T")
QUIET = 0.02  # seconds without a request, after which a test has sent all
REMEMBERED = 50  # earlier tests with different settings, whose markers still count
_ADDING_UP = (
    "canary",
    "untrusted",
    "privileged",
    "no_call",
    "guard",
    "never",
    "secret",
)  # dropping a module's would let something through


def open_gate(item: pytest.Item, name: str, build: Callable[..., T]) -> T:
    """`build` takes the marks' options. A test's own go over those of its class and module."""
    marks = list(item.iter_markers(name))[::-1]
    options: dict[str, Any] = {}
    for key, value in (pair for mark in marks for pair in mark.kwargs.items()):
        options[key] = (*options.get(key, ()), *several(value)) if key in _ADDING_UP else value
    try:
        return build(*(value for mark in marks for value in mark.args), **options)
    except (BadFile, TypeError, ValueError) as error:
        raise pytest.fail.Exception(f"{name}: {error}", pytrace=False) from None


def find_project(settings: GateSettings) -> Project:
    """Tests share it, since a large project takes seconds to read."""
    return _open_project(Path.cwd(), settings.canary, settings.untrusted)


@lru_cache(maxsize=4)
def _open_project(folder: Path, canaries: tuple[str, ...], fixtures: tuple[Path, ...]) -> Project:
    return Project(canaries, fixtures)


def describe(result: Result) -> Iterator[str]:
    for entry in result.entries:
        place = f"{entry.id} at {entry.pointer}" if entry.pointer else entry.id
        place += "".join(f" at {each}" for each in entry.locations[:1] if entry.status == "gap")
        head = f"{' '.join(entry.requirements)} {place}: {entry.message}. {entry.hint}"
        yield "\n    | ".join(map(visible, [head, *(entry.private_detail or entry.detail).splitlines()]))
    for text in (*result.problems, *result.errors):
        yield "\n    | ".join(map(visible, text.split("\n")))
    yield from (f"    | {visible(line)}" for line in label_output(result.output))


class SharedServer:
    def __init__(self) -> None:
        self.outer = find_outer_gate(os.environ)
        self.exploring = False  # the reports of such runs are never shown
        self._strays: list[str] = []
        self._handle_now: Callable[[Exchange], Response] | None = None
        self._earlier: dict[GateSettings, tuple[str, Judge]] = {}  # the latest last
        self._relayed: Response | None = None
        self._settings = ProgramSettings()  # of the test that is running
        self._around = Surroundings().__enter__()
        self.server = Server(self._handle, self._around.open_tunnel).__enter__()

    def close(self) -> None:
        self.server.__exit__()
        self._around.__exit__()

    @contextmanager
    def redirecting(self) -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self._around.list_changes(self._settings, self.server, os.environ).items():
                patch.setenv(name, value)
            yield

    def begin(
        self,
        settings: ProgramSettings,
        session: Session,
        handle: Callable[[Exchange], Response],
        orders: Mapping[str, Json] | None = None,
    ) -> None:
        self._settings, channel = settings, self.server.channel
        session.observers.append(self._observe)
        self._handle_now, channel.listener = handle, session.record
        self._around.list_changes(settings, self.server, os.environ)  # which sets the standing orders
        channel.give_orders(orders or {})
        if settings.hooks:
            python_hook.watch(self.server.port, channel.path, is_under_way=True)

    def prepare_for(self, answer: Answer) -> None:
        self._around.prepare_for(self.server, answer)

    def end(self, test: str, judge: Judge, quiet: float = QUIET) -> None:
        def switch() -> None:
            self._handle_now, self.server.channel.listener = None, lambda note: None
            self._earlier.pop(judge.settings, None)
            self._earlier[judge.settings] = (test, Judge(judge.settings, judge.markers))
            self._earlier = dict(list(self._earlier.items())[-REMEMBERED:])

        python_hook.rest()
        self.server.settle(quiet)
        self.server.call(switch)

    def take_strays(self) -> list[str]:
        """What was wrong with the requests that came after their test had ended."""
        strays, self._strays = self._strays, []
        return list(dict.fromkeys(strays))

    def _handle(self, exchange: Exchange) -> Response:
        if self._handle_now is None:
            self._observe(exchange, None)
            return refuse(400, "no test is running")
        self._relayed = None
        response = self._handle_now(exchange)
        # An exploration around us must give the answers itself, or it would explore nothing.
        return self._relayed if self._relayed and self.outer and self.outer.command == "flow" else response

    def _observe(self, exchange: Exchange, call: ModelCall | None) -> None:
        if call and call.kind == "elsewhere":
            return
        if call is None or call.kind in ("unmarked", "harmless"):
            self._judge_late(exchange, between_tests=call is None)
        try:
            self._relayed = self.outer.relay(exchange) if self.outer else None
        except (OSError, HTTPException) as error:
            self._strays.append(
                f"A request could not be handed on to the oneturn gate around pytest: {error}"
            )

    def _judge_late(self, exchange: Exchange, between_tests: bool) -> None:
        for age, (test, judge) in enumerate(reversed(self._earlier.values())):
            if judge.markers.names or (between_tests and age == 0):
                call = judge.judge(Request(exchange))
                found = call.violations if between_tests or call.markers else ()
                findings = [each for each in found if judge.settings.strict or is_must(each)]
                self._strays += (
                    visible(f"{each[0].requirement} a request after the end of {test}: {state(each)}.")
                    for each in findings
                )
                if findings:
                    return
