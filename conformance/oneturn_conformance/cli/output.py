"""The report options that the judging commands share, and the one way that they end."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from oneturn_conformance.core.visible import visible

if TYPE_CHECKING:
    from oneturn_conformance.core.result import Result

FORMATS = {
    "json": "the full result as JSON",
    "junit": "JUnit XML",
    "markdown": "Markdown, for a job summary",
    "html": "one self-contained HTML page",
    "sarif": "SARIF 2.1.0, for code scanning",
    "annotations": "the commands that make GitHub Actions mark the lines",
    "badge": "an SVG badge",
}
Command = TypeVar("Command", bound=Callable[..., Any])


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).startswith("-"):  # or `--json --strict` would lose the --strict
            self.fail(f"expected a file, found {visible(str(value))}", param, ctx)
        return super().convert(value, param, ctx)


FILE = _File(dir_okay=False, path_type=Path)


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


def take_reports(options: dict[str, Any]) -> dict[str, Path | None]:
    """Removes the report options from a command's others."""
    return {name: options.pop(name) for name in FORMATS}


def write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Unusable(f"cannot write {path}: {error.strerror}") from None


def clear_outputs(outputs: Iterable[Path | None], *inputs: Path | None, command: Iterable[str] = ()) -> None:
    """Empties what an earlier run wrote, so that a run that dies leaves no old verdict behind.

    First it refuses any output that would destroy a file which the run also uses.
    """
    uses = {_identify(path): "an input" for path in inputs if path}
    uses |= {_identify(word): "named in the command" for word in command if os.access(word, os.F_OK)}
    uses |= {_identify(n): f"standard {name}" for n, name in enumerate(("input", "output", "error"))}
    targets = list(filter(None, outputs))
    for path in targets:
        if (file := _identify(path)) and file in uses:
            raise Unusable(f"cannot write {path}: that file is also {uses[file]}")
        uses[file] = "another output"
    for path in filter(Path.is_file, targets):
        write(path, "")


def _identify(file: Path | str | int) -> object:
    """Equal for two names of one file. None for a device or a pipe, which can be shared."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None if isinstance(file, int) else os.path.realpath(file)
    return (status.st_dev, status.st_ino) if S_ISREG(status.st_mode) else None


@contextmanager
def printing() -> Iterator[None]:
    """A reader that leaves early, as `head` does, must not change the exit code."""
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit fails again
        if not isinstance(error, BrokenPipeError):
            raise Unusable(f"cannot write standard output: {error.strerror}") from None


def finish(result: "Result", reports: Mapping[str, Path | None]) -> NoReturn:
    from oneturn_conformance.reports import terminal

    try:
        with printing():
            terminal.show(result)
    finally:
        for name, path in reports.items():
            if path:
                write(path, import_module(f"oneturn_conformance.reports.{name}").render(result))
    raise click.exceptions.Exit(result.exit_code)
