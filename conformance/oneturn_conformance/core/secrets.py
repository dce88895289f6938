"""Keeps credentials out of what is saved: records, and the command line in each report."""

import os
import re
import shlex
from collections.abc import Sequence

HIDDEN = "[redacted]"

_SECRET = (
    r"authorization|api[-_]?key(?:string)?|(?:access|secret|private|subscription|account|master|admin|license"
    r"|signing|encryption|client|session|service|auth|app|functions|[-_])[-_]?key|connection[-_]?string"
    r"|credentials?|pass(?:word|wd|phrase)|pwd|secret|token|cookie|dsn|signature|assertion|jwt|bearer"
)
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET}|^auth|^key|key[-_]?id)(?:[-_](?:json|value|b64|base64|data))?\Z", re.I
)
_URL = re.compile(
    r"""(?<![\w+.-])([A-Za-z][\w+.-]{0,30}://)(?:[^\s"'?]{0,2000}@)?([^\s"'?#]*)(?:[?#][^\s"']*)?"""
)
_VALUE = r"""(?:"[^"]*"|'[^']*'|(?:(?:Bearer|Basic) )?[^\s"']+)"""
_NAMED = re.compile(
    rf"""((?:{_SECRET})["']?(?:=|: ?)|(?<!\S)--[\w-]{{0,40}}?(?:{_SECRET}) +){_VALUE}""", re.I
)
_VARIABLE = re.compile(rf"(?<![\w-])([A-Z_][A-Z0-9_]*=){_VALUE}")
_KEY = re.compile(r"\b(?:sk-|AKIA|ASIA|AIza|gh[pos]_|hf_|gsk_|xox[bp]-)[\w-]{12,}")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-60:]))


def strip_urls(text: str) -> str:
    """Without the user, the password and the query."""
    return _URL.sub(r"\1\2", text)


def redact_text(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= 8 and is_secret_name(name) and not name.endswith("PWD"):
            text = text.replace(value, HIDDEN)
    return _KEY.sub(HIDDEN, _NAMED.sub(rf"\1{HIDDEN}", strip_urls(text)))


def show_command(arguments: Sequence[str]) -> str:
    """The value of every variable goes, since any name can hold a secret."""
    shown = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        name, equals, _ = argument.partition("=")
        if before.startswith("-") and "=" not in before and is_secret_name(before):
            shown.append(HIDDEN)
        elif equals and (re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) or is_secret_name(name)) and " " not in name:
            shown.append(f"{name}={HIDDEN}")
        else:
            shown.append(_VARIABLE.sub(rf"\1{HIDDEN}", redact_text(argument)))
    return shlex.join(shown)
