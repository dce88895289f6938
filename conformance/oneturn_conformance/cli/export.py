from pathlib import Path

import click

from oneturn_conformance.cli.output import Unusable, printing
from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile
from oneturn_conformance.reports.summary import plural
from oneturn_conformance.suite import vendoring


@click.command("export")
@click.option("--refresh", is_flag=True, help="Update an earlier export. Your own files are never touched.")
@click.option(
    "--gates/--no-gates",
    default=None,
    help="With or without the cases for wire and flow, which a port does not need. A new export has them, "
    "and a refresh keeps the earlier choice.",
)
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(directory: Path, refresh: bool, gates: bool | None) -> None:
    """Write the corpus, the schemas, the specification and their licence to DIR."""
    try:
        changes = vendoring.export(directory, refresh=refresh, gates=gates)
    except BadFile as error:
        raise Unusable(str(error)) from None
    except OSError as error:
        raise Unusable(f"cannot write {directory}: {error.strerror or error}") from None
    with printing():
        click.echo(f"Wrote oneturn {spec.VERSION}, corpus {spec.corpus_digest()}")
        if refresh:
            click.echo(f"{plural(changes.written, 'file')} added or changed, and {changes.removed} removed.")
