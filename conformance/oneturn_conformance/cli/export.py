import json
import shutil
from pathlib import Path

import click
from attrs import asdict

from oneturn_conformance.cli.output import Unusable, printing, write
from oneturn_conformance.core import spec


@click.command("export")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(directory: Path) -> None:
    """Write the corpus, the schemas and the specification to DIR."""
    manifest = {
        "spec_version": spec.VERSION,
        "corpus_digest": spec.corpus_digest(),
        **{f"{gate}_digest": spec.corpus_digest(gate) for gate in spec.GATES},
        "requirements": [asdict(each) | {"level": each.level} for each in spec.requirements().values()],
    }
    try:
        if directory.exists() and any(directory.iterdir()):
            # Merging could overwrite the user's files, or leave old cases under a new digest.
            raise Unusable(f"{directory} is not empty. Remove it, or name a new directory.")
        shutil.copytree(spec.SPEC, directory, dirs_exist_ok=True, copy_function=shutil.copyfile)
        shutil.copytree(spec.CORPUS, directory / "corpus", copy_function=shutil.copyfile)
    except OSError as error:
        raise Unusable(f"cannot write {directory}: {error.strerror or error}") from None
    write(directory / "manifest.json", json.dumps(manifest, indent=2) + "\n")
    with printing():
        click.echo(f"Wrote oneturn {spec.VERSION}, corpus {manifest['corpus_digest']}")
