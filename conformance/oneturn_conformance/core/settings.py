"""What the user asks of a run. The command line and pytest both come down to these values."""

import math
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from attrs import Attribute, field, frozen


class BadSetting(ValueError):
    """The message names the setting and the cause."""


def several(given: Any) -> tuple[Any, ...]:
    """One value, or any number of them."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def covers(patterns: Iterable[str], name: str) -> bool:
    """Of tools' names, in which `*` is the only sign with a meaning."""
    return any(fnmatchcase(name, re.sub(r"[?[]", r"[\g<0>]", pattern)) for pattern in patterns)


def _optional_path(given: str | Path | None) -> Path | None:
    return None if given is None else Path(given)


def _paths(given: Any) -> tuple[Path, ...]:
    return tuple(map(Path, several(given)))


def _check_texts(_: object, setting: "Attribute[Any]", texts: tuple[str, ...]) -> None:
    name = "a canary" if setting.name == "canary" else f"a value of {setting.name.replace('_', '-')}"
    for text in texts:
        if not isinstance(text, str):
            raise BadSetting(f"{name} must be text, not {type(text).__name__}")
        if not text.strip():
            raise BadSetting(f"{name} must not be blank: is a variable unset?")
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise BadSetting(f"{name} must be valid Unicode")


def _check_hosts(settings: Any, _: object, hosts: tuple[str, ...]) -> None:
    for host in hosts:
        if not re.fullmatch(r"\w[\w-]*(\.[\w-]+)*", host, re.A):
            raise BadSetting(
                f"allow-host takes a name such as example.com, which covers its subdomains, not {host}"
            )
        if not settings.intercept:
            raise BadSetting("allow-host needs intercept: without it, every host is let past")


def _check_positive(_: object, setting: "Attribute[Any]", number: float) -> None:
    if type(number) not in (int, setting.type) or not 0 < number < math.inf:
        raise BadSetting(f"{setting.name} must be a number above 0")


@frozen(kw_only=True)
class AdapterSettings:
    command: tuple[str, ...] = field(converter=several)
    strict: bool = False
    timeout: float = field(default=10.0, validator=_check_positive)
    require: tuple[str, ...] = field(default=(), converter=several)


@frozen(kw_only=True)
class GateSettings:
    """Each name is that of the command's option, and of the mark's argument."""

    canary: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    untrusted: tuple[Path, ...] = field(default=(), converter=_paths)
    allow_tool: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    privileged: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    strict: bool = False
    reply: Path | None = field(default=None, converter=_optional_path)


@frozen(kw_only=True)
class ProgramSettings(GateSettings):
    """For the gates that watch a program run."""

    intercept: bool = False
    allow_host: tuple[str, ...] = field(default=(), converter=several, validator=[_check_texts, _check_hosts])
    hooks: bool = True


@frozen(kw_only=True)
class WireSettings(ProgramSettings):
    bad_first: bool = False


@frozen(kw_only=True)
class FlowSettings(ProgramSettings):
    intercept: bool = True
    call: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    no_call: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    runs: int = field(default=200, validator=_check_positive)
    timeout: float = field(default=60.0, validator=_check_positive)
    replay: str | None = None

    def __attrs_post_init__(self) -> None:
        if not self.canary and not self.untrusted:
            raise BadSetting("say which text is a stranger's, with --canary TEXT or --untrusted FILE")
