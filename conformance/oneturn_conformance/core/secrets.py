"""Keeps credentials out of what is saved.

A record must keep its text, so there only what looks like a credential goes. No name or shape tells
every secret, so a report keeps only what is known to be safe of a command or a prompt.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

HIDDEN = "[redacted]"
SHORTEST_KEY = 8  # a shorter value would be found in any text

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
# It is slow to compile, and many runs never need it.
_NAMED = rf"""(?i)((?:{_SECRET})["']?(?:=|: ?)|(?<!\S)--[\w-]{{0,40}}?(?:{_SECRET}) +){_VALUE}"""
_KEY = re.compile(r"\b(?:sk-|AKIA|ASIA|AIza|gh[pos]_|hf_|gsk_|xox[bp]-)[\w-]{12,}")
_HINT_OF_SECRET = re.compile(r"(pass\w*|pwd?|secret|token|key|auth|cred\w*|^-p)\Z", re.I)
_OPTION = re.compile(r"--|-[A-Za-z]|--[a-z]{1,20}(?:-[a-z]{1,20}){0,5}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w{0,60}(?==[^=])", re.A)  # and not base64, with its padding
_OPERATORS = ("&&", "||", "|", ";", "&")
# Programs and subcommands whose next word can be another one.
_LAUNCHERS = frozenset(
    re.findall(
        r"\w+",
        """adapter bun bundle cargo coverage deno dotnet env exec go gradle hatch java mvn nice node npm npx
        pdm pipenv pnpm poetry pytest run start task test time tsx uv uvx yarn""",
    )
)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-60:]))


def strip_urls(text: str) -> str:
    """Without the user, the password and the query."""
    return _URL.sub(r"\1\2", text)


def hide_keys(text: str) -> str:
    """Only what is surely a credential: a provider's key by its shape, or the value of a secret variable."""
    for name, value in os.environ.items():
        if len(value) >= SHORTEST_KEY and value in text and is_secret_name(name) and not name.endswith("PWD"):
            text = text.replace(value, HIDDEN)
    return _KEY.sub(HIDDEN, text)


def redact_text(text: str) -> str:
    return re.sub(_NAMED, rf"\1{HIDDEN}", strip_urls(hide_keys(text)))


def keep_plain_words(text: str) -> str:
    """Without any word that could be a key, an address, or the number of a person or an account."""
    return re.sub(
        r"\S+",
        lambda word: HIDDEN if re.search(r"[\d@=]|\w[./_]+\w|://|[A-Za-z]{21}", word[0]) else word[0],
        redact_text(text),
    )


def looks_secret(before: str, argument: str) -> bool:
    """By its shape, its name, or the option before it. That it does not look like one proves nothing."""
    name, equals, _ = argument.partition("=")
    is_value = _OPTION.fullmatch(before) and not _OPTION.fullmatch(name)
    hinted = (is_value and _HINT_OF_SECRET.search(before)) or (equals and _HINT_OF_SECRET.search(name))
    return bool(hinted) or redact_text(argument) != argument


def show_command(arguments: Sequence[str]) -> str:
    """Only programs, existing files, and the names of options and of variables are shown."""
    return shlex.join(_show_words(arguments))


def _show_words(words: Sequence[str]) -> Iterator[str]:
    program, before, launching = "", "", True
    for word in words:
        name, equals, value = word.partition("=")
        runs = launching and (word in _LAUNCHERS or bool(shutil.which(word)))
        if word in _OPERATORS or _OPTION.fullmatch(word) or runs or _is_path(before, word):
            yield word
        elif equals and _OPTION.fullmatch(name):
            yield f"{name}={value if _is_path(name, value) else HIDDEN}"
        elif launching and _ASSIGNMENT.match(word):
            yield f"{name}={HIDDEN}"
        elif re.fullmatch(r"(ba|da|z)?sh -c", f"{program} {before}"):
            yield _show_script(word)
        elif (not before or re.fullmatch(r"python[\d.]* -m", f"{program} {before}")) and _is_name(word):
            yield word  # a program that was not found, or a module
        else:
            yield HIDDEN
        program = os.path.basename(word) if runs or not before else program  # noqa: PTH119
        launching = word in _OPERATORS or (
            launching and (word in _LAUNCHERS or bool(_ASSIGNMENT.match(word)))
        )
        before = word


def _show_script(script: str) -> str:
    try:
        return " ".join(_show_words(shlex.split(script)))
    except ValueError:
        return HIDDEN


def _is_name(word: str) -> bool:
    return bool(re.fullmatch(r"[\w./+-]+", word))


def _is_path(before: str, word: str) -> bool:
    """A password such as `test` can be a folder's name too. Pytest puts a test's name after its file's."""
    if _OPTION.fullmatch(before) and _HINT_OF_SECRET.search(before) and not re.search("[./]", word):
        return False
    return os.path.exists(re.sub(r"(::\w+)+\Z", "", word))  # noqa: PTH110 (it never raises)
