"""oneturn.toml, or [tool.oneturn] in pyproject.toml: named scenarios, and exceptions with their reasons."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from attrs import fields_dict, frozen

from oneturn_conformance.core.files import BadFile, read_text
from oneturn_conformance.core.settings import BadSetting, FlowSettings, GateSettings, WireSettings, several
from oneturn_conformance.core.visible import brief

NAME = "oneturn.toml"
SIZE_LIMIT = 2**20
_GATES = {"flow": FlowSettings, "wire": WireSettings, "lint": GateSettings}
_OWN_KEYS = {"flow": ("command", "env", "jobs"), "wire": ("command", "env"), "lint": ("paths",)}
_EXCEPTED = ("allow-tool", "allow-host", "finding")
_FOR_THE_SYSTEM = ("command", "env", "paths", "reply", "untrusted", "known-failures")
_DEEP_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}"|'[^'\n]{0,99}')[ \t]*+){64}"""
)  # slow to parse

_TEXTS = "text, or a list of texts"
_KINDS: dict[str, Callable[[Any], bool]] = {
    "text": lambda value: type(value) is str and bool(value.strip()) and "\0" not in value,
    _TEXTS: lambda value: all(map(_KINDS["text"], value if type(value) is list else [value])),
    "true or false": lambda value: type(value) is bool,
    "a whole number above 0": lambda value: type(value) is int and value > 0,
    "a number above 0": lambda value: type(value) in (int, float) and value > 0,
    "a table": lambda value: type(value) is dict,
    "a list of tables": lambda value: type(value) is list and all(type(each) is dict for each in value),
}
_KIND_OF = {
    **dict.fromkeys(("gate", "reply", "reason", "known-failures"), "text"),
    **dict.fromkeys(("strict", "intercept", "hooks", "bad-first"), "true or false"),
    **dict.fromkeys(("runs", "jobs"), "a whole number above 0"),
    "timeout": "a number above 0",
    "env": "a table",
    "exceptions": "a list of tables",
}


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
            raise BadFile(f"{self._path}: it nests deeper than any setting does.") from None
        if self._path.name != "pyproject.toml":
            return table
        return table["tool"].get("oneturn") if type(table.get("tool")) is dict else None

    def read(self) -> Configuration:
        if type(table := self.find_table()) is not dict:
            raise BadFile(f"{self._path}: it has no table [tool.oneturn].")
        self._check(table, ("known-failures", "scenarios", "exceptions"), (), {"scenarios": "a table"})
        if not (names := table.get("scenarios")):
            raise BadFile(f"{self._path}: it has no scenario. Add a table such as [scenarios.mail].")
        exemptions = [
            each
            for number, entry in enumerate(table.get("exceptions", ()), 1)
            for each in self._read_exception(entry, ("exceptions", number), names)
        ]
        scenarios = {name: self._read_scenario(name, keys, exemptions) for name, keys in names.items()}
        known = table.get("known-failures")
        return Configuration(self._path, scenarios, Path(known) if known else None)

    def _read_exception(
        self, table: Any, at: tuple[str | int, ...], names: Collection[str]
    ) -> list[Exemption]:
        self._check(table, (*_EXCEPTED, "reason", "scenarios"), at)
        if "reason" not in table:
            self._refuse(at, 'an exception needs a reason, as in reason = "It only tells the time."')
        if not any(map(table.get, _EXCEPTED)):
            self._refuse(at, f"an exception needs one of the keys {', '.join(_EXCEPTED)}")
        if table.get("scenarios") == []:
            self._refuse((*at, "scenarios"), "name a scenario, or leave the key out to mean all")
        for name in (scenarios := several(table.get("scenarios", ()))):
            if name not in names:
                self._refuse(
                    (*at, "scenarios"), f"there is no scenario {brief(name, 60)}{suggest(name, names)}"
                )
        if not all(re.match(r"[A-Z]+-\d+\b", pattern) for pattern in several(table.get("finding", ()))):
            self._refuse((*at, "finding"), 'a finding begins with its requirement, as in "WIRE-8 *"')
        return [
            Exemption(key, pattern, table["reason"], scenarios)
            for key in _EXCEPTED
            for pattern in several(table.get(key, ()))
        ]

    def _read_scenario(self, name: str, table: Any, exemptions: list[Exemption]) -> Scenario:
        at = ("scenarios", name)
        if type(table) is not dict or not re.fullmatch(r"\w[\w.-]{0,99}", name, re.A):
            self._refuse(at, "expected a table whose name has only letters, digits, dots and dashes")
        if (gate := table.get("gate", "flow")) not in list(_GATES):
            self._refuse((*at, "gate"), 'expected "flow", "wire" or "lint"')
        for key in table.keys() & _EXCEPTED:
            self._refuse((*at, key), "this is an exception: put it under [[exceptions]], with its reason")
        options = {each.replace("_", "-"): each for each in fields_dict(_GATES[gate]) if each != "replay"}
        if gate == "lint":
            del options["reply"]
        self._check(table, ("gate", *_OWN_KEYS[gate], *options), at)
        if not (given := table.get(main := _OWN_KEYS[gate][0])):
            self._refuse(at, f"a scenario for {gate} needs the key {main}")
        for variable, value in (environment := table.get("env", {})).items():
            if type(value) is not str or "\0" in value or not re.fullmatch(r"[^=\0]+", variable):
                self._refuse((*at, "env", variable), "expected a variable's name, and text")
        own = tuple(each for each in exemptions if name in each.scenarios or not each.scenarios)
        settings = {options[key]: value for key, value in table.items() if key in options}
        settings["allow_tool"] = [each.pattern for each in own if each.kind == "allow-tool"]
        if table.get("intercept", gate == "flow"):  # otherwise every host is let past
            settings["allow_host"] = [each.pattern for each in own if each.kind == "allow-host"]
        arguments = ("sh", "-c", given) if main == "command" and type(given) is str else several(given)
        try:
            return Scenario(name, _GATES[gate](**settings), arguments, environment, table.get("jobs", 1), own)
        except BadSetting as error:
            self._refuse(at, re.sub(r"--([a-z-]+) [A-Z]+", r"the key \1", str(error)))

    def _check(
        self,
        table: Any,
        keys: Collection[str],
        at: tuple[str | int, ...],
        kinds: Mapping[str, str] = _KIND_OF,
    ) -> None:
        for key, value in table.items():
            if key not in keys:
                self._refuse((*at, key), f"unknown key{suggest(key, keys)}")
            if not _KINDS[kind := kinds.get(key) or _KIND_OF.get(key, _TEXTS)](value):
                self._refuse((*at, key), f"expected {kind}")
            try:
                os.fsencode(
                    json.dumps(value, ensure_ascii=False, default=str) if key in _FOR_THE_SYSTEM else ""
                )
            except UnicodeEncodeError as error:
                self._refuse((*at, key), f"this locale's {error.encoding} cannot spell it. Set PYTHONUTF8=1")

    def _refuse(self, at: tuple[str | int, ...], cause: str) -> NoReturn:
        key = "".join(f"[{each}]" if isinstance(each, int) else f".{each[:100]}" for each in at)[1:]
        raise BadFile(f"{self._path}{self._find_line(at)}: {key}: {cause}{'.' * (cause[-1] != '?')}")

    def _find_line(self, at: tuple[str | int, ...]) -> str:
        """The parser keeps no places, so this looks for each key after the one before it."""
        start = max(self._text.find("tool.oneturn"), 0)
        for index, part in enumerate(at):
            name = re.escape(str(at[index - 1] if isinstance(part, int) else part))
            pattern = re.compile(rf"""(?<![\w-]){name}["']?[ \t]*[=.\]]""")
            for _ in range(part - 1 if isinstance(part, int) else 1):
                if not (match := pattern.search(self._text, start + bool(index))):
                    return ""
                start = match.start()
        return f", line {self._text.count(chr(10), 0, start) + 1}"


def suggest(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word[:100], known, 1)
    return f". Did you mean {close[0]}?" if close else f". Known here: {', '.join(list(known)[:30])}"
