"""One page that needs no network and runs no script."""

from oneturn_conformance.core.result import Result
from oneturn_conformance.reports.templating import fill


def render(result: Result) -> str:
    return fill("result.html", result=result)
