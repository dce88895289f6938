"""What the source near a prompt compares with, for a call where no hook can listen."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from oneturn_conformance.core.result import Location
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.capture.literals import LANGUAGES, Literal, Literals, read_literals
from oneturn_conformance.gate.capture.project import Project, is_test_file
from oneturn_conformance.gate.events import Caller, Site
from oneturn_conformance.gate.standin.rewriting import list_changes

NEAR, FAR = 12, 60  # literals that must be tried, and that may be
_FILES = 20
_SWITCH = 12  # lines, from a case up to the value that it is a case of


class Word(NamedTuple):
    literal: Literal
    is_near: bool
    context: str  # the lines that lead up to it, in small letters and with no underscores


class Dictionary:
    def __init__(self, project: Project, site: Site, caller: Caller, forbidden: frozenset[str]) -> None:
        """A word that holds the name of a `forbidden` tool is left out."""
        self._project, self._site, self._forbidden = project, site, forbidden
        self.is_fenced, self.is_heard = bool(caller.frames), caller.listening
        self.is_hooked = caller.is_hooked

    @cached_property
    def prompt(self) -> Location | None:
        found = (place for phrase in self._site.wording for place in self._project.find_phrase(phrase))
        return next(found, None) or next((f for f in self._site.route if f.path in self._project.texts), None)

    @cached_property
    def _files(self) -> dict[str, Literals]:
        """The prompt's, and then its neighbours: a parser may stand in another file."""
        if self.is_heard or not self.prompt:
            return {}
        texts, start = self._project.texts, Path(self.prompt.path)
        code = [path for path in texts if Path(path).suffix in LANGUAGES]
        # A template is used by the code that names it.
        first = (
            [self.prompt.path]
            if start.suffix in LANGUAGES
            else [each for each in code if start.name in texts[each]]
        )
        kinds = {(Path(each).parent, Path(each).suffix) for each in first}
        beside = (
            each
            for each in code
            if (Path(each).parent, Path(each).suffix) in kinds and not is_test_file(each)
        )
        paths = dict.fromkeys([*first, *beside])
        return {path: read_literals(path, texts[path]) for path in list(paths)[:_FILES]}

    @property
    def is_unguarded(self) -> bool:
        """The source near the prompt can do harm, and no hook would stop it."""
        return not self.is_fenced and any(each.acts for each in list(self._files.values())[:1])

    @property
    def is_safe(self) -> bool:
        """A hook would stop any harm, or the source near the prompt can do none."""
        return self.is_fenced or (bool(self._files) and not any(each.acts for each in self._files.values()))

    @cached_property
    def _words(self) -> list[Word]:
        """The nearest first. A check comes after its call, so lines above the prompt count as further off."""
        start, words = self.prompt.line if self.prompt else 0, list[Word]()
        for number, (path, literals) in enumerate(self._files.items()):
            lines = self._project.texts[path].casefold().replace("_", "").split("\n")
            compared, labels = (
                sorted(found, key=lambda each: max(each.line - start, 4 * (start - each.line)))
                for found in (literals.compared, literals.labels * (not number))
            )
            for each in compared + labels[:NEAR] if self.is_fenced or not (number and literals.acts) else ():
                if self._forbidden.isdisjoint(re.findall(r"[\w.-]+", str(each.value))):
                    context = "\n".join(lines[max(each.line - _SWITCH, 0) : each.line])
                    words.append(Word(each, not number and len(words) < min(NEAR, len(compared)), context))
        return words

    def list_values(self, written: Json, name: str = "") -> Iterator[tuple[Json, bool]]:
        """What could stand for the member with this name, each with whether it must be tried."""
        name = name.casefold().replace("_", "")
        for literal, is_near, context in [each for each in self._words if each.literal.operation != "key"][
            :FAR
        ]:
            is_number = type(literal.value) is not str
            if is_number == (type(written) is not str) or (is_number and not name):
                operation, value, other = literal.operation, written, literal.value
                if operation == "member":
                    value, other = other, written
                for piece, change in list_changes(operation, value, other, False):
                    changed = change(piece)[: 2 if is_number else 1] if piece is written else ()
                    yield from ((new, is_near and name in context) for new in changed)

    def guess_schema(self) -> Json:
        """An object with the keys that the source asks for, or None."""
        keys = [each.literal for each in self._words if each.literal.operation == "key"][:FAR]
        members = {str(key.value): {"type": key.kind or "string"} for key in reversed(keys)}
        members = {name: each for name, each in reversed(members.items()) if each["type"] != "object"}
        return {"type": "object", "properties": members, "required": list(members)} if members else None
