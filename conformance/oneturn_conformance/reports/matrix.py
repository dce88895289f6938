"""Several results side by side: implementation by profile."""

from collections.abc import Sequence

from oneturn_conformance.core import spec
from oneturn_conformance.core.result import Result, Row
from oneturn_conformance.reports import summary
from oneturn_conformance.reports.markdown import table
from oneturn_conformance.reports.templating import fill


def markdown(results: Sequence[Result]) -> str:
    names = _profiles(results)
    rows = [
        [
            summary.subject(result),
            *(f"{row.status} {_score(row)}".strip() for row in _rows(result.profiles, names)),
            _verdict(result),
            f"{result.spec_version} {result.corpus_digest[:12]}",
        ]
        for result in results
    ]
    blocks = [table(["Implementation", *names, "Verdict", "Spec, corpus"], rows), *_cautions(results)]
    return "\n\n".join(blocks) + "\n"


def html(results: Sequence[Result]) -> str:
    ids = list(dict.fromkeys(row.name for result in results for row in result.requirements))
    return fill(
        "matrix.html",
        results=results,
        profiles=_profiles(results),
        ids=ids,
        rows=_rows,
        verdict=_verdict,
        cautions=_cautions(results),
    )


def _profiles(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys([*spec.PROFILES, *(row.name for result in results for row in result.profiles)]))


def _rows(rows: Sequence[Row], names: Sequence[str]) -> list[Row]:
    by_name = {row.name: row for row in rows}
    return [by_name.get(name, Row(name, "not run")) for name in names]


def _score(row: Row) -> str:
    return summary.score(row) and f"({summary.score(row)})"


def _verdict(result: Result) -> str:
    return result.verdict + " strictly" * (result.strict and result.verdict == "conforms")


def _cautions(results: Sequence[Result]) -> list[str]:
    mixed = len({result.corpus_digest for result in results}) > 1
    return ["These results come from different corpora, so their counts cannot be compared."] * mixed
