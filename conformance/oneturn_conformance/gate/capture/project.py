"""The program's source: the files under the current folder that hold code or prompts."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from oneturn_conformance.core.result import Location
from oneturn_conformance.gate.markers.media import is_media

FILES_VISITED, FILE_SIZE, TOTAL_SIZE = 20_000, 2**20, 32 * 2**20
_INPUT_LINES = 40
_HITS = 2  # for each thing that is sought
_CODE = r"\.(go|rs|java|kts?|scala|cs|fs|rb|php|swift|exs?|dart|clj|lua|c|cc|cpp|h|sh|py|[cm]?[jt]sx?)$"
_SOURCE = re.compile(
    rf"{_CODE}|\.(j2|jinja2?|tmpl|prompty?|baml|st)$|(?i:prompt|template).*\.(txt|md|ya?ml|toml)$"
)
_NOT_SOURCE = re.compile(r"\..*|node_modules|vendor|target|build|dist|venv|site-packages|obj")
_TEST_FILE = re.compile(
    r"(^|/)((tests?|__tests__|spec)/|(test_[^/]*|conftest|tests?)\.\w+$)|[._](test|spec)\.\w+$"
)
_LITERAL = re.compile(r'"""[^\0]*?"""|\'\'\'[^\0]*?\'\'\'|`[^`]*`')  # of several lines
_NO_WORDS = re.compile(r"""\\[nrt]|\b[rf]{1,2}(?=["'])""")  # an escape, and the prefix of a string


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(Path(path).name if Path(path).is_absolute() else path))


def walk(folder: Path = Path()) -> Iterator[Path]:
    """Gives paths that start at the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _NOT_SOURCE.fullmatch(name))
        yield from (Path(parent, name).relative_to(folder) for name in sorted(names))


def _list_words(text: str) -> str:
    """So that quotes, line breaks and concatenation make no difference."""
    return " " + " ".join(re.findall(r"\w+", _NO_WORDS.sub(" ", text).casefold())) + " "


class Project:
    """Its files are read when they are first needed."""

    def __init__(
        self, canaries: Sequence[str] = (), fixtures: Sequence[Path] = (), paths: Iterable[Path] | None = None
    ) -> None:
        """The `canaries` and the `fixtures` tell test inputs in the source from the program's own words."""
        self._folder = Path.cwd()  # a test may move to another before the files are needed
        self._canaries, self._fixtures = (
            canaries,
            [self._folder / each for each in fixtures if not is_media(each)],
        )
        self._paths = walk(self._folder) if paths is None else paths
        self._held: dict[str, bool] = {}

    @cached_property
    def texts(self) -> dict[str, str]:
        """By path, with the tests last."""
        texts, size = {}, 0
        for path in islice(self._paths, FILES_VISITED):
            with suppress(OSError):
                name, file = path.as_posix(), self._folder / path
                if size < TOTAL_SIZE and _SOURCE.search(name) and 0 < file.stat().st_size <= FILE_SIZE:
                    texts[name] = file.read_text("utf-8", "replace")
                    size += len(texts[name])
        return dict(sorted(texts.items(), key=lambda each: is_test_file(each[0])))

    @cached_property
    def _words(self) -> str:
        own = (self._drop_inputs(text) for path, text in self.texts.items() if not is_test_file(path))
        return "\n".join(map(_list_words, own))

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self._words.split())

    @cached_property
    def _inputs(self) -> list[set[str]]:
        """The lines of each fixture, without the names of headers."""
        texts = (path.read_text("utf-8", "replace") for path in self._fixtures)
        lines = ([_list_words(re.sub(r"^[\w-]+:", "", line)) for line in text.split("\n")] for text in texts)
        return [{line for line in each[:_INPUT_LINES] if line.strip()} for each in lines]

    def _is_input(self, text: str) -> bool:
        """Whether it holds a canary, or half of a fixture's lines and more than one."""
        words = _list_words(text) if self._inputs else ""
        return any(canary in text for canary in self._canaries) or any(
            sum(line in words for line in lines) >= min(max(len(lines) / 2, 2), len(lines))
            for lines in self._inputs
        )

    def _drop_inputs(self, text: str) -> str:
        if not self._is_input(text):
            return text
        text = _LITERAL.sub(lambda match: "" if self._is_input(match[0]) else match[0], text)
        return "\n".join(line for line in text.split("\n") if not self._is_input(line))

    def holds(self, phrase: str) -> bool:
        """Whether these words stand in a row in the program, outside its tests."""
        if phrase not in self._held:
            words = _list_words(phrase)
            self._held[phrase] = self._vocabulary.issuperset(words.split()) and words in self._words
        return self._held[phrase]

    def find_phrase(self, phrase: str) -> list[Location]:
        words = re.findall(r"\w+", phrase)
        # A template holds only the start of what was sent.
        for count in range(len(words), min(len(words), 3) - 1, -1) if len(words) > 1 else ():
            if found := self._search(r"(?:\W|\\n){1,20}".join(words[:count]), words[0]):
                return found
        return []

    def find_name(self, name: str) -> list[Location]:
        word = re.escape(name)
        return self._search(rf"[\"'`]{word}[\"'`]", name) or self._search(rf"\b{word}\b", name)

    def _search(self, pattern: str, word: str) -> list[Location]:
        hits = (
            Location(path, text.count("\n", 0, match.start()) + 1)
            for path, text in self.texts.items()
            if word in text
            for match in re.finditer(pattern, text)
        )
        return list(islice(hits, _HITS))
