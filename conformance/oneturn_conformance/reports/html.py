"""One page that needs no network and runs no script."""

from oneturn_conformance.reports.templating import fill
from oneturn_conformance.result import Result


def render(result: Result) -> str:
    return fill("result.html", result=result)
