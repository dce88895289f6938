"""Keeps `pytest -p oneturn_conformance.pytest_wire` working, for suites that switch off plugin discovery."""

pytest_plugins = ["oneturn_conformance.pytest_plugin.wire"]
