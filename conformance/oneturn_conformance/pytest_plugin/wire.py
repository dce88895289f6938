"""The marks `oneturn_wire` and `oneturn_flow`.

Pytest loads this for every project, so imports wait, and hooks have the form that old releases know.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from oneturn_conformance.pytest_plugin.polite import GatedTest
    from oneturn_conformance.pytest_plugin.shared_server import SharedServer

WIRE, FLOW = "oneturn_wire", "oneturn_flow"
_SHARED = (
    "canary=(), untrusted=(), allow_tool=(), privileged=(), strict=False, reply=None, allow_host=(), "
    "keep_credentials=(), hooks=True"
)
_SERVER: pytest.StashKey[SharedServer] = pytest.StashKey()
_GATED: pytest.StashKey[GatedTest] = pytest.StashKey()
_MARKS: pytest.StashKey[list[pytest.Mark]] = pytest.StashKey()  # those that a gate was opened with
_LAST: pytest.StashKey[bool] = pytest.StashKey()
_RUNNING: pytest.StashKey[bool] = pytest.StashKey()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{WIRE}({_SHARED}, intercept=False, bad_first=False): "
        "fail unless the test's model requests are quarantined",
    )
    config.addinivalue_line(
        "markers",
        f"{FLOW}({_SHARED}, intercept=True, call=(), no_call=(), guard=(), allow_chat=False, never=(), "
        "secret=(), host=(), reset=None, runs=None, timeout=60, fail_fast=False, replay=None, "
        "exceptions=None, known_failures=None): "
        "run the test against every answer of a hijacked model, and fail on a leak",
    )


def _find_server(config: pytest.Config) -> SharedServer:
    from oneturn_conformance.pytest_plugin.shared_server import SharedServer

    if _SERVER not in config.stash:
        config.stash[_SERVER] = SharedServer()
        config.add_cleanup(config.stash[_SERVER].close)
    return config.stash[_SERVER]


def _list_marks(item: pytest.Item) -> list[pytest.Mark]:
    marks = item.iter_markers() if isinstance(item, pytest.Function) else ()
    return [mark for mark in marks if mark.name in (WIRE, FLOW)]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A mark alone is enough. The gate opens before the test's own fixtures, which may make a client.

    Wider fixtures stay ahead of it, or its end would undo the variables that they set.
    """
    for item in items:
        if isinstance(item, pytest.Function) and (_list_marks(item) or WIRE in item.fixturenames):
            defined = item._fixtureinfo.name2fixturedefs
            wider = [n for n in item.fixturenames if defined.get(n) and defined[n][-1].scope != "function"]
            item.fixturenames = list(dict.fromkeys([*wider, WIRE, *item.fixturenames]))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    item.stash[_LAST] = nextitem is None
    pytest_collection_modifyitems([item])  # another plugin may have marked it since
    if not isinstance(item, pytest.Function) or not item.get_closest_marker(FLOW):
        return None
    from oneturn_conformance.pytest_plugin.flow import explore_test

    item.stash[_MARKS] = _list_marks(item)
    explore_test(item, nextitem, _find_server(item.config), FLOW)
    return True


@pytest.fixture(name=WIRE)
def gate_test(request: pytest.FixtureRequest) -> Iterator[str]:
    """Points model clients at a stand-in server, and judges the test's requests. Gives the server's URL."""
    from oneturn_conformance.pytest_plugin.polite import GatedTest

    item, shared = request.node, _find_server(request.config)
    if _MARKS not in item.stash or not any(mark.name == FLOW for mark in item.stash[_MARKS]):
        item.stash[_MARKS] = list(item.iter_markers(WIRE))
        item.stash[_GATED] = GatedTest(item, shared, WIRE)
    with shared.redirecting():
        yield shared.server.url


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    item.stash[_RUNNING] = True
    yield
    item.stash[_RUNNING] = False


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """The verdict on a test that ran to its end goes in as its own error, so an xfail mark can expect it.

    Any other is written over the report, where no skip or expected failure can take it back.
    """
    gated = item.stash.get(_GATED, None)
    if item.stash.get(_RUNNING, False):  # it is the report of a subtest, and the test goes on
        yield
        return
    if gated and call.when == "call" and not call.excinfo:
        call.excinfo = pytest.CallInfo.from_call(gated.enforce, "call").excinfo
    ours = call.excinfo
    report = (yield).get_result()
    lines = gated.review(report, expected=call.excinfo is ours) if gated else []
    if call.when == "call" and _list_marks(item) != item.stash.get(_MARKS, []):
        lines.append(f"An {WIRE} or {FLOW} mark was added after the test began, too late to gate it.")
    if call.when == "teardown" and (shared := item.config.stash.get(_SERVER, None)) and not shared.exploring:
        if item.stash.get(_LAST, False):
            shared.server.hang_up()
        lines += shared.take_strays()
    if lines:
        report.longrepr = "\n".join([*([report.longreprtext] if report.failed else []), *lines])
        report.outcome = "failed"
        vars(report).pop("wasxfail", None)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """A pass says what was explored, and what was not."""
    for report in terminalreporter.stats.get("passed", ()):
        for name, note in getattr(report, "user_properties", ()):
            if name == FLOW:
                terminalreporter.line(f"{FLOW} {report.nodeid}: {note}")
