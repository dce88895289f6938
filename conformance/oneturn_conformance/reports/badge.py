"""An SVG badge. It is green only for a whole run with no failure, and then names the profiles."""

from oneturn_conformance.core.result import Result
from oneturn_conformance.reports import summary
from oneturn_conformance.reports.templating import fill

_FILLS = {"green": "#1a7f37", "yellow": "#9a6700", "red": "#cf222e"}


def render(result: Result) -> str:
    conforms = result.verdict == "conforms"
    caveat = ", deadline not checked" * ("DEADLINE-1" in result.unchecked)
    return fill(
        "badge.svg",
        result=result,
        label=f"oneturn {result.spec_version} ({result.corpus_digest[:8]})",
        message=f"conforms: {', '.join(summary.claimed(result))}{caveat}" if conforms else result.verdict,
        colour=_FILLS[summary.COLOURS[result.verdict]],
    )
