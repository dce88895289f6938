"""Where no hook saw a request's frames: finds its prompt's words and its tools' names in the source."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from oneturn_conformance.core.result import Location
from oneturn_conformance.gate.capture.stacks import is_test_file

FILES_VISITED, FILE_SIZE, TOTAL_SIZE = 20_000, 2**20, 32 * 2**20
_HITS = 2  # for each thing that is sought
_SOURCE = re.compile(
    r"\.(go|rs|java|kts?|scala|cs|fs|rb|php|swift|exs?|dart|clj|lua|c|cc|cpp|h|sh|py|[cm]?[jt]sx?"
    r"|txt|j2|jinja2?|tmpl|prompty?|baml|ya?ml|st)$"
)
_NOT_SOURCE = re.compile(r"\..*|node_modules|vendor|target|build|dist|venv|site-packages|obj")


class Sources:
    """Those under the current folder. They are read at the first search."""

    def find(self, opening: str, tools: Sequence[str]) -> Iterator[tuple[Location, str]]:
        """Each place, and what stands there."""
        words = re.findall(r"\w+", opening)
        # A template holds only the start of what was sent.
        for count in range(len(words), min(len(words), 3) - 1, -1) if len(words) > 1 else ():
            if found := self._search(r"(?:\W|\\n){1,20}".join(words[:count]), words[0]):
                yield from ((place, "the prompt's text") for place in found)
                break
        for tool in tools[:3]:
            name = re.escape(tool)
            found = self._search(rf"[\"'`]{name}[\"'`]", tool) or self._search(rf"\b{name}\b", tool)
            yield from ((place, f"the name {tool}") for place in found)

    def _search(self, pattern: str, word: str) -> list[Location]:
        hits = (
            Location(path, text.count("\n", 0, match.start()) + 1)
            for path, text in self._texts
            if word in text
            for match in re.finditer(pattern, text)
        )
        return list(islice(hits, _HITS))

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        texts, size = [], 0
        for path in islice(walk(), FILES_VISITED):
            with suppress(OSError):
                if size < TOTAL_SIZE and _SOURCE.search(path.name) and 0 < path.stat().st_size <= FILE_SIZE:
                    texts.append((path.as_posix(), path.read_text("utf-8", "replace")))
                    size += len(texts[-1][1])
        return sorted(texts, key=lambda each: is_test_file(each[0]))


def walk() -> Iterator[Path]:
    for parent, folders, names in os.walk("."):
        folders[:] = sorted(name for name in folders if not _NOT_SOURCE.fullmatch(name))
        yield from (Path(parent, name) for name in sorted(names))
