"""The wire gate for one pytest test, in process. Pytest loads this for every project, so imports wait."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from oneturn_conformance.core.result import Result
    from oneturn_conformance.wire.exchange import Exchange, Response
    from oneturn_conformance.wire.polite import PoliteGate
    from oneturn_conformance.wire.sources.server import Server

NAME = "oneturn_wire"
_SERVER: pytest.StashKey[Server] = pytest.StashKey()
_GATE: pytest.StashKey[PoliteGate] = pytest.StashKey()
_JUDGED: pytest.StashKey[int] = pytest.StashKey()  # how many requests the test had sent when judged


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{NAME}(canary=(), strict=False, bad_first=False, reply=None): "
        "fail unless the test's model requests are quarantined",
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """The mark alone is enough. The gate opens before the test's own fixtures, which may make a client.

    Wider fixtures stay ahead of it, or its end would undo the variables that they set.
    """
    for item in items:
        if isinstance(item, pytest.Function) and (item.get_closest_marker(NAME) or NAME in item.fixturenames):
            defined = item._fixtureinfo.name2fixturedefs
            wider = [n for n in item.fixturenames if defined.get(n) and defined[n][-1].scope != "function"]
            item.fixturenames = list(dict.fromkeys([*wider, NAME, *item.fixturenames]))


@pytest.fixture(scope="session")
def _oneturn_server() -> Iterator[Server]:
    """One address for the whole session, since programs keep their clients."""
    from oneturn_conformance.wire.sources.server import Server

    with Server(_refuse) as server:
        yield server


@pytest.fixture(name=NAME)
def gate_test(request: pytest.FixtureRequest, _oneturn_server: Server) -> Iterator[str]:
    """Points model clients at a stand-in server, and judges the test's requests. Gives the server's URL."""
    from oneturn_conformance.core.files import BadFile
    from oneturn_conformance.core.settings import WireSettings
    from oneturn_conformance.wire.polite import PoliteGate
    from oneturn_conformance.wire.providers import redirect

    server, item = _oneturn_server, request.node
    marks = list(item.iter_markers(NAME))[::-1]  # a test's own options go over its module's
    try:
        options = {name: value for mark in marks for name, value in mark.kwargs.items()}
        # Markers add up: dropping the module's would let its text through unheld.
        given = [mark.kwargs.get("canary", ()) for mark in marks]
        options["canary"] = [text for one in given for text in ([one] if isinstance(one, str) else one)]
        gate = PoliteGate(WireSettings(*(value for mark in marks for value in mark.args), **options))
    except (BadFile, TypeError, ValueError) as error:
        raise pytest.fail.Exception(f"{NAME}: {error}", pytrace=False) from None
    server.handle = gate.session.handle
    item.stash[_SERVER], item.stash[_GATE] = server, gate
    with pytest.MonkeyPatch.context() as patch:
        for name, value in redirect(server.url, os.environ).items():
            patch.setenv(name, value)
        yield server.url
    try:
        server.settle(0.02)
        if (
            item.stash.get(_JUDGED, gate.session.number) != gate.session.number
        ):  # other fixtures sent more as they ended
            _enforce(item, warn=False)
    finally:
        server.handle = _refuse


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judging here makes a breach a failed test, where judging in the fixture would make it an error."""
    yield
    if _SERVER in item.stash:
        _enforce(item, warn=True)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """A skip, or an expected failure of the test's own, does not take back what the test has sent."""
    report = yield
    excused = hasattr(report, "wasxfail") and _JUDGED in item.stash  # the failure expected is the gate's
    if report.skipped and report.when != "teardown" and _SERVER in item.stash and not excused:
        result, _ = _conclude(item)
        if any(entry.status == "failed" for entry in result.entries):
            report.outcome, report.longrepr = "failed", "\n".join(_describe(result))
            vars(report).pop("wasxfail", None)
    return report


def _refuse(exchange: Exchange) -> Response:
    from oneturn_conformance.wire.providers import refuse

    return refuse(400, "no test is running")


def _enforce(item: pytest.Item, *, warn: bool) -> None:
    result, item.stash[_JUDGED] = _conclude(item)
    if result.exit_code:
        pytest.fail("\n".join(_describe(result)), pytrace=False)
    for line in _describe(result) if warn else ():
        item.warn(pytest.PytestWarning(line))


def _conclude(item: pytest.Item) -> tuple[Result, int]:
    """The result so far, and the number of requests that it covers."""
    server = item.stash[_SERVER]
    gate = item.stash[_GATE]
    server.settle(0.02)
    return server.call(lambda: (gate.conclude(item.nodeid), gate.session.number))


def _describe(result: Result) -> Iterator[str]:
    from oneturn_conformance.core.visible import visible

    for entry in result.entries:
        place = f"{entry.id} at {entry.pointer}" if entry.pointer else entry.id
        yield visible(f"{entry.requirements[0]} {place}: {entry.message}. {entry.hint}")
    yield from map(visible, result.errors)
