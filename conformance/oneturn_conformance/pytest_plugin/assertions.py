"""Tells a test's own failed assertion from an exception that came out of the program."""

from pathlib import Path
from traceback import walk_tb

import pytest

from oneturn_conformance.core.result import Location
from oneturn_conformance.gate.capture.project import is_test_file
from oneturn_conformance.gate.capture.stacks import name_path

_HELPERS = ("_pytest", "unittest", "mock", "pytest_mock", "numpy.testing", "pandas._testing")


def find_assertion(error: BaseException, test_file: Path) -> Location | None:
    """Its line. An `assert` in the program is one of its checks, and so the program has failed closed."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, (find_assertion(each, test_file) for each in error.exceptions)), None)
    if not isinstance(error, AssertionError | pytest.fail.Exception) or isinstance(
        error, pytest.xfail.Exception
    ):
        return None
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        module, path = f"{frame.f_globals.get('__name__')}.", frame.f_code.co_filename
        if Path(path) == test_file or is_test_file(name_path(path)):
            return Location(name_path(path), line, frame.f_code.co_name)
        if not (
            frame.f_locals.get("__tracebackhide__") or module.startswith(tuple(f"{n}." for n in _HELPERS))
        ):
            break
    return None
