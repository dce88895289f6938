"""oneturn.toml, or [tool.oneturn] in pyproject.toml: named scenarios, and exceptions with their reasons.

spec/schemas/configuration.schema.json says which keys there are, what each holds, and how a mistake is told.
"""

import json
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from attrs import evolve, fields_dict, frozen

from oneturn_conformance.core import spec
from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.settings import (
    BadSetting,
    FlowSettings,
    GateSettings,
    ProgramSettings,
    WireSettings,
    several,
)
from oneturn_conformance.core.visible import brief

Keys: TypeAlias = tuple[str | int, ...]  # the way to a value: keys, and indexes into lists

NAME = "oneturn.toml"
SIZE_LIMIT = 2**20
_GATES: dict[str, type[GateSettings]] = {"flow": FlowSettings, "wire": WireSettings, "lint": GateSettings}
_FOR_THE_SYSTEM = (
    "command",
    "env",
    "paths",
    "reply",
    "untrusted",
    "host",
    "reset",
    "serve",
    "known-failures",
)
_TOO_DEEP = "it nests deeper than any setting does"
_COMMENT_LINE = re.compile(r"^[ \t]*#.*", re.M)
_DEEP_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}"|'[^'\n]{0,99}')[ \t]*+){64}"""
)  # slow to parse


@frozen
class Exemption:
    kind: str  # its key
    pattern: str
    reason: str
    scenarios: tuple[str, ...]  # none stands for all


@frozen
class Scenario:
    name: str
    settings: GateSettings  # its class says which gate it is for
    arguments: tuple[str, ...]  # the command, or the paths of recordings
    environment: Mapping[str, str]
    jobs: int
    exemptions: tuple[Exemption, ...]


@frozen
class Configuration:
    path: Path
    scenarios: Mapping[str, Scenario]
    known_failures: Path | None


def find(folder: Path) -> Path | None:
    """The one in this folder. Raises BadFile."""
    own, project = folder / NAME, folder / "pyproject.toml"
    has_table = project.is_file() and _Reader(project).find_table() is not None
    if has_table and own.exists():
        raise BadFile(f"{own} and {project} both configure oneturn. Keep one of them.")
    return project if has_table else own if own.exists() else None


def read(path: Path) -> Configuration:
    """Raises BadFile."""
    return _Reader(path).read()


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path, SIZE_LIMIT)

    def find_table(self) -> Any:
        try:
            if _DEEP_KEY.search(self._text):
                raise RecursionError
            table = tomllib.loads(self._text)
        except ValueError as error:
            raise BadFile(f"{self._path}: not TOML: {str(error)[:200]}.") from None
        except RecursionError:
            raise BadFile(f"{self._path}: {_TOO_DEEP}.") from None
        if self._path.name != "pyproject.toml":
            return table
        return table["tool"].get("oneturn") if type(table.get("tool")) is dict else None

    def read(self) -> Configuration:
        if type(table := self.find_table()) is not dict:
            raise BadFile(f"{self._path}: it has no table [tool.oneturn].")
        self._check_shape(table)
        self._check_spelling(table, ())
        exemptions = [
            pair
            for index, entry in enumerate(table.get("exceptions", ()))
            for pair in self._read_exception(entry, ("exceptions", index), table["scenarios"])
        ]
        scenarios = {
            name: self._read_scenario(name, keys, exemptions) for name, keys in table["scenarios"].items()
        }
        known = table.get("known-failures")
        return Configuration(self._path, scenarios, Path(known) if known else None)

    def _check_shape(self, table: Any) -> None:
        """The schema is written in the order in which mistakes are best told, so the first is the one."""
        from jsonschema import Draft202012Validator  # slow to load

        try:
            error: Any = next(
                Draft202012Validator(spec.read_schema("configuration")).iter_errors(table), None
            )
        except RecursionError:
            raise BadFile(f"{self._path}: {_TOO_DEEP}.") from None
        if error is None:
            return
        at = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            known = error.schema["properties"]
            key = next(key for key in error.instance if key not in known)
            self._refuse((*at, key), f"unknown key{suggest(key, known)}")
        if list(error.schema_path)[-2:-1] == ["propertyNames"]:
            at = (*at, error.instance)
        self._refuse(at, error.schema.get("errorMessage") or error.message[-200:])

    def _check_spelling(self, table: Any, at: Keys) -> None:
        """A schema cannot know the locale, in which paths and commands are handed to the system."""
        for key in table.keys() & _FOR_THE_SYSTEM:
            try:
                os.fsencode(json.dumps(table[key], ensure_ascii=False))
            except UnicodeEncodeError as error:
                self._refuse((*at, key), f"this locale's {error.encoding} cannot spell it. Set PYTHONUTF8=1")

    def _read_exception(self, table: Any, at: Keys, names: Collection[str]) -> list[tuple[Exemption, Keys]]:
        for name in (scenarios := several(table.get("scenarios", ()))):
            if name not in names:
                self._refuse(
                    (*at, "scenarios"), f"there is no scenario {brief(name, 60)}{suggest(name, names)}"
                )
        return [
            (Exemption(key, pattern, table["reason"], scenarios), (*at, key))
            for key, patterns in table.items()
            if key not in ("reason", "scenarios")
            for pattern in several(patterns)
        ]

    def _read_scenario(self, name: str, table: Any, exemptions: list[tuple[Exemption, Keys]]) -> Scenario:
        at = ("scenarios", name)
        self._check_spelling(table, at)
        own = [pair for pair in exemptions if name in pair[0].scenarios or not pair[0].scenarios]
        gate = _GATES[table.get("gate", "flow")]
        members = {_spell(member): member for member in fields_dict(gate)}
        try:
            settings = gate(**{members[key]: table[key] for key in table.keys() & members})
        except BadSetting as error:
            keys = [key for key in map(_spell, error.settings) if key in table]
            self._refuse((*at, *keys[:1]), error.describe(_name_key))
        if isinstance(settings, ProgramSettings) and not settings.refuses_hosts:
            del members["allow-host"]  # an exception for all scenarios has nothing to do in this one
        excepted: dict[str, Any] = {
            members[kind]: [each.pattern for each, _ in own if each.kind == kind]
            for kind in {each.kind for each, _ in own} & members.keys()
        }
        try:
            settings = evolve(settings, **excepted)
        except BadSetting as error:
            place = next((keys for each, keys in own if each.pattern == error.value), at)
            self._refuse(place, error.describe(_name_key))
        given = table.get("command") or table["paths"]
        arguments = ("sh", "-c", given) if type(table.get("command")) is str else several(given)
        jobs = int(table.get("jobs", 1))  # to a schema, 2.0 is a whole number too
        return Scenario(name, settings, arguments, table.get("env", {}), jobs, tuple(each for each, _ in own))

    def _refuse(self, at: Keys, cause: str) -> NoReturn:
        while at and isinstance(at[-1], int) and at[:-1] != ("exceptions",):  # only tables are numbered
            at = at[:-1]
        key = "".join(f"[{each + 1}]" if isinstance(each, int) else f".{each[:100]}" for each in at)[1:]
        place = f"{self._find_line(at)}: {key}" if at else ""
        raise BadFile(f"{self._path}{place}: {cause}{'.' * (cause[-1] != '?')}")

    def _find_line(self, at: Keys) -> str:
        """The parser keeps no places, so this looks for each key after the one before it."""
        text = _COMMENT_LINE.sub("", self._text)
        start = max(text.find("tool.oneturn"), 0)
        for index, part in enumerate(at):
            name = re.escape(str(at[index - 1] if isinstance(part, int) else part))
            pattern = re.compile(rf"""(?<![\w-]){name}["']?[ \t]*[=.\]]""")
            for _ in range(part if isinstance(part, int) else 1):
                if not (match := pattern.search(text, start + bool(index))):
                    return ""
                start = match.start()
        return f", line {text.count(chr(10), 0, start) + 1}"


def _spell(member: str) -> str:
    return member.replace("_", "-")


def _name_key(member: str) -> str:
    return f"the key {_spell(member)}"


def suggest(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word[:100], known, 1)
    return f". Did you mean {close[0]}?" if close else f". Known here: {', '.join(list(known)[:30])}"
