import urllib.request

import pytest

# pytester forgets the modules that a run loaded, and cryptography cannot be loaded twice.
import oneturn_conformance.gate.capture.http.authority  # noqa: F401
from wire_support import INNER_TESTS


@pytest.fixture
def run(pytester):
    def run(source, *arguments, **options):
        urllib.request.install_opener(None)  # it keeps the proxy of an earlier session, which has closed
        pytester.makepyfile(INNER_TESTS + source)
        unneeded = ["-p", "no:hypothesispytest", "-p", "no:xdist", "-p", "no:cacheprovider"]
        return pytester.runpytest_inprocess(
            "--strict-markers", "--tb=short", *unneeded, *arguments, **options
        )

    return run
