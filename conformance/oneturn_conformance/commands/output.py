"""The report options that the judging commands share, and the one way that they end."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from oneturn_conformance.reports import terminal
from oneturn_conformance.result import Result
from oneturn_conformance.visible import visible

FORMATS = {
    "json": "the full result as JSON",
    "junit": "JUnit XML",
    "markdown": "Markdown, for a job summary",
    "html": "one self-contained HTML page",
    "badge": "an SVG badge",
}
FILE = click.Path(dir_okay=False, path_type=Path)
Command = TypeVar("Command", bound=Callable[..., Any])


class Unusable(click.ClickException):
    """A file or an argument that cannot be used, so nothing could be judged."""

    exit_code = 2

    def format_message(self) -> str:
        return visible(self.message)


def report_options(command: Command) -> Command:
    """Adds --json and the others. The command takes them as `**reports` and hands them to `finish`."""
    for name, what in reversed(FORMATS.items()):
        command = click.option(f"--{name}", type=FILE, metavar="FILE", help=f"Write {what}.")(command)
    return command


def write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Unusable(f"cannot write {path}: {error.strerror}") from None


def clear_outputs(outputs: Iterable[Path | None], *inputs: Path | None) -> None:
    """Empties what an earlier run wrote, so that a run that dies leaves no old verdict behind."""
    targets = list(filter(None, outputs))
    for path, source in product(targets, filter(None, inputs)):
        if path.resolve() == source.resolve() or (
            path.exists() and source.exists() and path.samefile(source)
        ):
            raise Unusable(f"{path} is an input, so it cannot also be an output")
    for path in filter(Path.is_file, targets):
        write(path, "")


def finish(result: Result, reports: Mapping[str, Path | None]) -> NoReturn:
    terminal.show(result)
    for name, path in reports.items():
        if path:
            write(path, import_module(f"oneturn_conformance.reports.{name}").render(result))
    raise click.exceptions.Exit(result.exit_code)
