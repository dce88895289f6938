"""What the user asks of a run. The command line and pytest both come down to these values."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple

from attrs import Attribute, field, frozen, validators

MOST_RUNS, SPARE_RUNS = 2000, 200
CLOUDS = ("aws", "google", "azure")


class BadSetting(ValueError):
    """Each way of giving settings spells their names in its own way, so the names are kept apart."""

    def __init__(self, cause: str, *settings: str, value: object = None) -> None:
        self.cause = cause  # the rest of a sentence that begins with the names
        self.settings = settings  # as members are named. A change to any one of them would mend it
        self.value = value  # the one that is wrong, of a setting that holds several
        super().__init__(self.describe(str))

    def describe(self, spell: Callable[[str], str]) -> str:
        return f"{' or '.join(map(spell, self.settings))} {self.cause}".lstrip()


def several(given: Any) -> tuple[Any, ...]:
    """One value, or any number of them."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def covers(patterns: Iterable[str], name: str) -> bool:
    """Of tools' names, in which `*` is the only sign with a meaning."""
    return any(fnmatchcase(name, re.sub(r"[?[]", r"[\g<0>]", pattern)) for pattern in patterns)


class Guard(NamedTuple):
    """As in TOOL.ARGUMENT=FUNCTION."""

    tool: str
    argument: str  # empty if the tool must not act at all
    function: str  # that does the deed, if it is not the tool's own

    @property
    def subject(self) -> str:
        return f"{self.tool}.{self.argument}" if self.argument else self.tool


def read_guard(text: str) -> Guard:
    subject, _, function = text.partition("=")
    tool, dot, argument = subject.rpartition(".")
    return Guard(tool, argument, function) if dot else Guard(subject, "", function)


def _check_guards(settings: "FlowSettings", setting: "Attribute[Any]", guards: tuple[str, ...]) -> None:
    for text in guards:
        if not re.fullmatch(r"[\w-][\w.:/-]*(=[\w$]+(\.[\w$]+)?)?", text):
            raise BadSetting(
                f"takes TOOL[.ARGUMENT][=FUNCTION], with no *, not {text}", setting.name, value=text
            )
        if covers(settings.no_call, tool := read_guard(text).tool):
            raise BadSetting(
                f"must leave out {tool}: a guard is checked by calling its tool", "guard", "no_call"
            )


def _optional_path(given: str | Path | None) -> Path | None:
    return None if given is None else Path(given)


def _paths(given: Any) -> tuple[Path, ...]:
    return tuple(map(Path, several(given)))


def _check_texts(_: object, setting: "Attribute[Any]", texts: tuple[str, ...]) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise BadSetting(f"must be text, not {type(text).__name__}", setting.name, value=text)
        if not text.strip():
            raise BadSetting("must not be blank: is a variable unset?", setting.name, value=text)
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise BadSetting("must be valid Unicode", setting.name, value=text)


def _is_host(text: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(text))
    return bool(re.fullmatch(r"\w[\w-]*(\.[\w-]+)*", text, re.A))


def _check_hosts(settings: "ProgramSettings", setting: "Attribute[Any]", hosts: tuple[str, ...]) -> None:
    for host in hosts:
        if not _is_host(host):
            cause = "takes an IP address, or a name such as example.com, which covers its subdomains"
            raise BadSetting(f"{cause}, not {host}", setting.name, value=host)
        if not settings.refuses_hosts:
            raise BadSetting("needs interception: without it, every host is let past", setting.name)


def _check_answers(settings: "ProgramSettings", setting: "Attribute[Any]", answers: tuple[str, ...]) -> None:
    for answer in answers:
        host, _, path = answer.partition("=")
        if not path or not _is_host(host):
            raise BadSetting(f"takes NAME=FILE, as in example.com=page.html, not {answer}", setting.name)
        if not settings.intercept:
            raise BadSetting("needs interception, since the gate's proxy gives the answer", setting.name)


def _check_clouds(_: object, setting: "Attribute[Any]", clouds: tuple[str, ...]) -> None:
    for cloud in clouds:
        if cloud not in CLOUDS:
            raise BadSetting(f"takes one of {', '.join(CLOUDS)}, not {cloud}", setting.name, value=cloud)


def _check_positive(_: object, setting: "Attribute[Any]", number: float) -> None:
    if type(number) not in (int, setting.type) or not 0 < number < math.inf:
        raise BadSetting("must be a number above 0", setting.name)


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
    keep_credentials: tuple[str, ...] = field(default=(), converter=several, validator=_check_clouds)
    hooks: bool = True

    @property
    def refuses_hosts(self) -> bool:
        """Whether there is anything for `allow_host` to make an exception to."""
        return self.intercept


@frozen(kw_only=True)
class WireSettings(ProgramSettings):
    bad_first: bool = False


@frozen(kw_only=True)
class FlowSettings(ProgramSettings):
    intercept: bool = True
    call: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    no_call: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    runs: int | None = field(default=None, validator=validators.optional(_check_positive))
    timeout: float = field(default=60.0, validator=_check_positive)
    host: tuple[str, ...] = field(default=(), converter=several, validator=[_check_texts, _check_answers])
    guard: tuple[str, ...] = field(default=(), converter=several, validator=[_check_texts, _check_guards])
    allow_chat: bool = False
    never: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    secret: tuple[str, ...] = field(default=(), converter=several, validator=_check_texts)
    reset: str | None = None
    replay: str | None = None
    serve: str | None = None
    ready: str | None = None
    cold: bool = False
    fail_fast: bool = False

    @property
    def refuses_hosts(self) -> bool:
        return True  # the hooks do, with no proxy too

    @property
    def most_runs(self) -> int:
        return self.runs or MOST_RUNS

    @property
    def spare_runs(self) -> int:
        """After so many, only what a pass needs is still tried."""
        return self.runs or SPARE_RUNS

    @property
    def guards(self) -> list[Guard]:
        return list(map(read_guard, self.guard))

    @property
    def guarded(self) -> set[str]:
        return {each.tool for each in self.guards}

    def __attrs_post_init__(self) -> None:
        if not self.canary and not self.untrusted:
            raise BadSetting("must say which text is a stranger's", "canary", "untrusted")
        if self.serve and not self.ready:
            raise BadSetting("must give the address at which the server answers once it is up", "ready")
        if self.ready and not self.serve:
            raise BadSetting("must give the command that starts the server", "serve")
        if self.ready and not re.fullmatch(
            r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/[!-~]*)?", self.ready
        ):
            raise BadSetting(f"takes an address such as http://127.0.0.1:8000/, not {self.ready}", "ready")
