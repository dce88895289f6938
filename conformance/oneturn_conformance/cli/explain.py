import json
import textwrap
from difflib import get_close_matches

import click
from attrs import asdict

from oneturn import WORDING
from oneturn_conformance.cli.output import Unusable, printing
from oneturn_conformance.core import spec
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import visible_json
from oneturn_conformance.suite import corpus


def every_case() -> dict[str, Json]:
    """As the files have them, the wire's included."""
    files = sorted(spec.CORPUS.rglob("*.json"))
    return {case["id"]: case for path in files for case in json.loads(path.read_bytes())["cases"]}


def explain(requirement: spec.Requirement) -> str:
    heading = f"{requirement.id}: {requirement.title} ({requirement.level}, spec/{requirement.page}.md)"
    return f"{click.style(heading, bold=True)}\n\n{requirement.text}\n\nWhy: {requirement.reason}\n"


def print_requests(id: str) -> None:
    case = next((each for each in corpus.cases() if each.id == id.lower()), None)
    if not case or not case.op:
        raise Unusable(f"--request needs the ID of a case that calls an adapter, and {id!r} is none.")
    for number, request in enumerate(corpus.expand(case.requests, asdict(WORDING)), 1):
        click.echo(visible_json({"id": number, **request}, None).encode())  # UTF-8, whatever the locale


@click.command("explain")
@click.option("--request", is_flag=True, help="Print only the case's request, to pipe into an adapter.")
@click.argument("id", required=False)
@printing()
def command(id: str | None, request: bool) -> None:
    """Print a requirement or a case. With no ID, list the requirements."""
    requirements, cases = spec.requirements(), every_case()
    if request:
        print_requests(id or "")
    elif id is None:
        for each in requirements.values():
            click.echo(f"{each.id:<10} {each.level:<7}{each.profile:<12} {each.title}")
    elif requirement := requirements.get(id.upper()):
        click.echo(explain(requirement))
        if citing := [name for name, case in cases.items() if requirement.id in case["requirements"]]:
            click.echo(textwrap.fill(f"Cases: {' '.join(citing)}", 110, break_on_hyphens=False))
    elif case := cases.get(id.lower()):
        click.echo(visible_json(case) + "\n")
        click.echo("\n".join(explain(requirements[name]) for name in case["requirements"]), nl=False)
    else:
        near = get_close_matches(id.upper(), requirements) + get_close_matches(id.lower(), cases)
        raise Unusable(
            f"no requirement or case is called {id!r}." + (f" Near it: {', '.join(near)}." if near else "")
        )
