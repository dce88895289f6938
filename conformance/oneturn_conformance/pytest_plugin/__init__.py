"""pytest loads this for everyone who installed oneturn, so it imports nothing until it is asked to."""

import pytest

from oneturn_conformance.reports import FORMATS


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("oneturn")
    group.addoption(
        "--oneturn-adapter", metavar="COMMAND", help="add a test for each case, run against this adapter"
    )
    group.addoption("--oneturn-strict", action="store_true", help="fail on SHOULD too")
    group.addoption(
        "--oneturn-timeout", metavar="S", type=float, default=10.0, help="seconds for each answer"
    )
    group.addoption(
        "--oneturn-known-failures",
        metavar="FILE",
        help="expect the cases in it to fail, or accept the findings in it under oneturn_flow",
    )
    group.addoption(
        "--oneturn-write-known-failures", metavar="FILE", help="list the findings of oneturn_flow in it"
    )
    for name, what in FORMATS.items():
        group.addoption(
            f"--oneturn-{name}", metavar="FILE", help=f"write {what}, for the tests under oneturn_flow"
        )
    group.addoption(
        "--oneturn-require", metavar="PROFILE", action="append", default=[], help="fail unless it is claimed"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("oneturn_adapter") is not None:
        from oneturn_conformance.pytest_plugin.cases import Cases

        config.pluginmanager.register(Cases(config), "oneturn-cases")
    wanted = (config.getoption(f"oneturn_{name}") for name in (*FORMATS, "write_known_failures"))
    if any(wanted) and not hasattr(config, "workerinput"):
        from oneturn_conformance.pytest_plugin.reporting import Reporting

        config.pluginmanager.register(Reporting(config), "oneturn-reporting")
