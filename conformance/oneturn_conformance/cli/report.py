from pathlib import Path

import click

from oneturn_conformance.cli.output import FILE, Unusable, clear_outputs, printing, write_all
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.reports import json, matrix


@click.command("report")
@click.argument("paths", nargs=-1, required=True, type=FILE, metavar="RESULT.json...")
@click.option("--markdown", type=FILE, metavar="FILE", help="Write the table as Markdown.")
@click.option(
    "--html", type=FILE, metavar="FILE", help="Write it as a page, with a row for each requirement too."
)
def command(paths: tuple[Path, ...], markdown: Path | None, html: Path | None) -> None:
    """Print a table of implementation by profile, from results of `run --json`.

    It exits with the highest exit code among those runs.
    """
    for path in (markdown, html):
        if path and path.suffix == ".json":  # as in `--html *.json`
            raise Unusable(f"{path} looks like a result, which the table would overwrite. Name another file.")
    clear_outputs([markdown, html], *paths)
    try:
        results = [json.load(path) for path in paths]
    except BadFile as error:
        raise Unusable(str(error)) from None
    for path, result in zip(paths, results, strict=True):
        if result.command != "run":
            raise Unusable(f"{path}: this is a result of `{result.command}`; the table takes those of `run`.")
    renderers = [(markdown, matrix.markdown), (html, matrix.html)]
    write_all((path, render(results)) for path, render in renderers if path)
    with printing():
        click.echo(matrix.markdown(results), nl=False)
    raise click.exceptions.Exit(max(result.exit_code for result in results))
