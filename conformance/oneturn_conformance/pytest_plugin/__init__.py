"""pytest loads this for everyone who installed oneturn, so it imports nothing until it is asked to."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("oneturn")
    group.addoption(
        "--oneturn-adapter", metavar="COMMAND", help="add a test for each case, run against this adapter"
    )
    group.addoption("--oneturn-strict", action="store_true", help="fail on SHOULD too")
    group.addoption(
        "--oneturn-timeout", metavar="S", type=float, default=10.0, help="seconds for each answer"
    )
    group.addoption("--oneturn-known-failures", metavar="FILE", help="expect the cases in it to fail")
    group.addoption(
        "--oneturn-require", metavar="PROFILE", action="append", default=[], help="fail unless it is claimed"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("oneturn_adapter") is not None:
        from oneturn_conformance.pytest_plugin.cases import Cases

        config.pluginmanager.register(Cases(config), "oneturn-cases")
