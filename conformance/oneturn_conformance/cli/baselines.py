"""--known-failures and --write-known-failures, for the commands that judge an application."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import click
from attrs import evolve, frozen

from oneturn_conformance.cli.output import FILE, Command, write_baseline
from oneturn_conformance.core.known_failures import KnownFailures
from oneturn_conformance.core.result import Result
from oneturn_conformance.gate.findings import baseline
from oneturn_conformance.gate.findings.baseline import Baseline


def baseline_options(command: Command) -> Command:
    for name, help in [
        ("--write-known-failures", "List today's findings in it."),
        ("--known-failures", "Accept the findings in it, and fail on new ones."),
    ]:
        command = click.option(name, type=FILE, metavar="FILE", help=help)(command)
    return command


@frozen
class BaselineFiles:
    to_use: Path | None
    to_write: Path | None

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Removes both options from a command's others."""
        return cls(options.pop("known_failures"), options.pop("write_known_failures"))

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.to_use, self.to_write) if path]

    def read(self) -> "Baselines":
        """Before the run, so that a bad file costs no waiting. Raises BadFile."""
        exists = self.to_write and self.to_write.is_file()
        is_first = (
            self.to_use and self.to_write and not exists and self.to_use.resolve() == self.to_write.resolve()
        )
        return Baselines(
            baseline.read(self.to_use) if self.to_use and not is_first else Baseline(),
            baseline.read(self.to_write)
            if self.to_write and exists
            else Baseline(KnownFailures(self.to_write)),
        )


@frozen
class Baselines:
    known: Baseline
    earlier: Baseline  # the file to write, as it stands

    def settle(self, result: Result) -> Result:
        return self.update(self.known.apply(result), lambda _: True)

    def update(self, result: Result, was_run: Callable[[str], bool], *, selected: bool = False) -> Result:
        """`selected` says that the result is partial only by leaving whole scenarios out."""
        if not (path := self.earlier.file.path):
            return result
        note = f"{path} was not written, since the run did not finish."
        if baseline.is_finished(evolve(result, partial=result.partial and not selected)):
            listed = self.known.list_accepted(result.entries)  # any other known one has an exception
            entries = [each for each in result.entries if each.status != "known" or each.identity in listed]
            note = f"Wrote {path}." + f" To use it, run with --known-failures {path}." * (
                self.known.file.path != path
            )
            return write_baseline(result, path, self.earlier.updated(entries, was_run), note)
        return evolve(result, notes=(*result.notes, note))
