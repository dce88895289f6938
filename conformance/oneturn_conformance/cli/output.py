"""The report options that the judging commands share, and the one way that they end."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from oneturn_conformance.core.files import check_writable, replace_file
from oneturn_conformance.core.visible import visible
from oneturn_conformance.reports import FORMATS

if TYPE_CHECKING:
    from oneturn_conformance.core.result import Result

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


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(f"cannot write {path}: {error.strerror}") from None


def write(path: Path, text: str) -> None:
    with _writing(path):
        replace_file(path, text.encode(errors="backslashreplace"))


def write_all(texts: Iterable[tuple[Path, str]]) -> None:
    """One that fails does not stop the others."""
    failures = []
    for path, text in texts:
        try:
            write(path, text)
        except Unusable as error:
            failures.append(error.message)
    if failures:
        raise Unusable("; ".join(failures))


def write_baseline(result: "Result", path: Path, text: str, note: str) -> "Result":
    """The result with the note, or else with the failure as an error, so that the reports still follow."""
    from attrs import evolve

    try:
        write(path, text)
    except Unusable as error:
        return evolve(result, errors=(*result.errors, f"{error.message}. The file is as it was."))
    return evolve(result, notes=(*result.notes, note))


def clear_outputs(
    outputs: Iterable[Path | None],
    *inputs: Path | None,
    command: Iterable[str] = (),
    kept: Iterable[Path | None] = (),
) -> None:
    """Empties what an earlier run wrote, so that a run that dies leaves no old verdict behind.

    First it refuses any output that would destroy a file which the run also uses. Last it refuses any that
    cannot be written. The files in `kept` are to be updated, so they are checked but never emptied.
    """
    updated = list(filter(None, kept))
    uses = {_identify(path): "an input" for path in (*inputs, *updated) if path}
    uses |= {_identify(word): "named in the command" for word in command if os.access(word, os.F_OK)}
    uses |= {_identify(n): f"standard {name}" for n, name in enumerate(("input", "output", "error"))}
    targets = list(filter(None, outputs))
    for path in targets:
        if (file := _identify(path)) and file in uses:
            raise Unusable(f"cannot write {path}: that file is also {uses[file]}")
        uses[file] = "another output"
    write_all((path, "") for path in targets if os.path.isfile(path))  # noqa: PTH113 (it never raises)
    for path in (*targets, *updated):
        with _writing(path):
            check_writable(path)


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
        write_all(
            (path, import_module(f"oneturn_conformance.reports.{name}").render(result))
            for name, path in reports.items()
            if path
        )
    raise click.exceptions.Exit(result.exit_code)
