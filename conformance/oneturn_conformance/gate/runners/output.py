"""Keeps what a process prints, for the run that it belongs to."""

import os
from functools import partial
from tempfile import TemporaryFile
from typing import Self

from oneturn_conformance.gate.runners.run import OUTPUT_BYTES, Run

_CHUNK = 2**20


class Output:
    """With `is_apart`, standard output is kept apart from the errors."""

    def __init__(self, *, is_apart: bool, is_shown: bool = False) -> None:
        # For appending, since a server writes on while they are read.
        self._files = [TemporaryFile("a+b") for _ in range(1 + is_apart)]  # noqa: SIM115 (see `__exit__`)
        self._read, self._is_shown = [0] * len(self._files), is_shown
        self.streams = (
            {"stdout": self._files[0], "stderr": self._files[-1]} if is_apart or not is_shown else {}
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files:
            file.close()

    def hand_to(self, run: Run) -> None:
        """What is new since the last time."""
        for index, file in enumerate(self._files):
            start, end = self._read[index], os.fstat(file.fileno()).st_size
            self._read[index], read = end, partial(os.pread, file.fileno())
            if index == 0:
                run.check_output(read(_CHUNK, offset) for offset in range(start, end, _CHUNK))
            for offset in range(start, end, _CHUNK) if self._is_shown else ():
                os.write(1 + index, read(_CHUNK, offset))
            run.output += read(OUTPUT_BYTES, max(end - OUTPUT_BYTES, start)).decode(errors="replace")
