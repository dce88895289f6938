"""What an option is called in advice, which depends on where the user gave the others."""

import json
import shlex
from collections.abc import Callable, Iterable

from attrs import frozen

_EXCEPTIONS = ("allow-tool", "allow-host", "keep-credentials")


@frozen
class OptionNames:
    """Each function takes the option's name as the command line has it, without the dashes."""

    name: Callable[[str], str]
    setting: Callable[[str, Iterable[str]], str]  # a line to paste


FLAGS = OptionNames(
    lambda name: f"--{name}",
    lambda name, values: " ".join(f"--{name} {shlex.quote(value)}" for value in values),
)
KEYS = OptionNames(
    lambda name: f"an exception for {name}" if name in _EXCEPTIONS else f"the key {name}",
    lambda name, values: f"{name} = {json.dumps(list(values), ensure_ascii=False)}",
)
ARGUMENTS = OptionNames(
    lambda name: f"the mark's {name.replace('-', '_')}=",
    lambda name, values: f"{name.replace('-', '_')}={list(values)!r}",
)
