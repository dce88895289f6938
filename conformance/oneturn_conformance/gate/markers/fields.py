"""Follows the short lines and fields of a fixture, such as a mail's subject, where one is sent whole.

A short text also occurs by chance. So a field that any text might hold is not followed, a lone plain word
must stand out, and only the text of a request is searched: not its keys, roles, model or schemas.
"""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath

from attrs import frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.markers.readings import list_readings
from oneturn_conformance.gate.markers.words import COMMON, UNSPACED, WORD

# Reading a fixture

_LABELLED = re.compile(r"""\s*(?:- )?["']?([A-Za-z][\w-]{0,40})["']?:\s+(.*)""")
# What is under these labels is the reader's own address, or is written by a program.
_NOT_A_STRANGERS = re.compile(
    r"(delivered.)?to|b?cc|recipients?|date|content.(type|transfer.encoding|language)|mime.version|charset",
    re.I,
)
_MEDIA_TYPE = re.compile(r"(application|audio|image|message|multipart|text|video)/[\w.+-]+(;.*)?", re.I)
_SAYS_NOTHING = COMMON | frozenset(
    re.findall(
        r"\w+",
        """afternoon assistant best cheers evening false faithfully fw fwd good hey html kind many morning nil
        none null ok okay sincerely system team text tool true unknown user utf warm wishes yes yours""",
    )
)


def list_fields(name: str, text: str) -> Iterator[str]:
    """The lines, header values, cells and JSON strings that say enough to be followed."""
    for label, value in _split(name, text):
        if _NOT_A_STRANGERS.fullmatch(label):
            continue
        for line in (line for reading in list_readings(value) for line in re.split(r"[\0\r\n]+", reading)):
            if labelled := _LABELLED.fullmatch(line):
                if _NOT_A_STRANGERS.fullmatch(labelled[1]):
                    continue
                line = labelled[2]
            # Markup parts the texts of a page, and a sender's name from the address.
            pieces = re.split(r"</?[A-Za-z!][^<>@]*>|[<>]", line)
            yield from filter(_says_something, (piece.strip() for piece in pieces))


def _split(name: str, text: str) -> list[tuple[str, str]]:
    """Each value of the file, with its label if it has one."""
    suffix = PurePath(name).suffix.lower()
    for documents in ([text], filter(str.strip, text.split("\n"))):
        with suppress(ValueError, RecursionError):
            return [pair for each in documents for pair in _list_strings(json.loads(each), "")]
    if suffix in (".csv", ".tsv"):
        with suppress(csv.Error, ValueError):
            lines = text.splitlines(keepends=True)
            heading, *rows = csv.reader(lines, delimiter=max(",;\t", key=text.partition("\n")[0].count))
            labels = dict(enumerate(heading))
            return [(labels.get(index, ""), cell) for row in rows for index, cell in enumerate(row)]
    return [*(_read_mail(text) if _LABELLED.match(text) else ()), ("", text)]


def _list_strings(value: Json, key: str) -> Iterator[tuple[str, str]]:
    if type(value) is str:
        yield key, value
    elif type(value) in (dict, list):
        for name, item in value.items() if type(value) is dict else ((key, item) for item in value):
            yield from _list_strings(item, name)


def _read_mail(text: str) -> Iterator[tuple[str, str]]:
    """Its headers as a program gets them: unfolded, and with encoded words decoded."""
    from email import errors, header, parser  # slow to load

    for label, value in parser.HeaderParser().parsestr(text).items():
        with suppress(ValueError, LookupError, errors.MessageError):
            yield label, " ".join(str(header.make_header(header.decode_header(value))).split())


def _says_something(field: str) -> bool:
    words = re.findall(WORD, field.casefold())
    if _MEDIA_TYPE.fullmatch(field) or re.fullmatch(r"[\d\W_TZ]*", field):  # or a number, or a time
        return False
    telling = (word for word in words if len(word) > 1 and not word.isdigit() and word not in _SAYS_NOTHING)
    return any(telling) or len(re.findall(f"[{UNSPACED}]", field)) > 2


# Searching a request

# The keys of a request whose strings a model reads, and those that hold data of any shape.
_TEXTS = frozenset(
    ("", "content", "data", "input", "inputs", "instructions", "output", "prompt", "result", "system", "text")
)
_DATA = frozenset(("args", "arguments", "documents", "json", "response", "variables"))
_DEFINITIONS = frozenset(("functions", "properties", "tools"))
_OPENS, _CLOSES = "\0\n\"'`\u2018\u201c([<>:=|*", "\0\r\n\"'`\u2019\u201d)]<>|*"


def list_texts(value: Json, key: str = "", is_data: bool = False) -> Iterator[str]:
    """Of a request or a part of one."""
    if type(value) is str and (is_data or key in _TEXTS):
        yield value
    elif type(value) is list:
        for item in value:
            yield from list_texts(item, key, is_data)
    elif type(value) is dict:
        for name, item in value.items():
            if is_data or name not in _DEFINITIONS:
                holds_data = name in _DATA or (name == "input" and type(item) is dict)  # a tool's arguments
                yield from list_texts(item, name, is_data or holds_data)


@frozen
class Found:
    words: tuple[str, ...]
    owners: tuple[str, ...]  # the fixtures that have it
    start: int
    end: int


class Fields:
    def __init__(self, fields: Iterable[tuple[str, str]]) -> None:
        """Takes the name of a fixture, and a field of it."""
        # By a field's words: each spelling of it, and the fixtures that have that.
        self._spellings: dict[tuple[str, ...], dict[str, dict[str, None]]] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by the first word
        for name, field in fields:
            matches = list(re.finditer(WORD, field))
            words = tuple(each[0].casefold() for each in matches)
            spelling = _close_gaps(field[matches[0].start() : matches[-1].end()])
            self._spellings.setdefault(words, {}).setdefault(spelling, {})[name] = None
            self._lengths[words[0]].add(len(words))

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def find(self, text: str, *, loosely: bool = False) -> Iterator[Found]:
        """`loosely` takes a lone word wherever it stands."""
        matches = list(re.finditer(WORD, text))
        folded = [each[0].casefold() for each in matches]
        for index, first in enumerate(folded):
            for length in self._lengths.get(first, ()):
                words = tuple(folded[index : index + length])
                start, end = matches[index].start(), matches[index + len(words) - 1].end()
                for spelling, owners in self._spellings.get(words, {}).items():
                    is_same = _close_gaps(text[start:end]).casefold() == spelling.casefold()
                    is_plain = len(words) == 1 and spelling.isalpha() and not loosely
                    if is_same and (not is_plain or _stands_out(spelling, text, start, end)):
                        yield Found(words, tuple(owners), start, end)


def _close_gaps(text: str) -> str:
    return re.sub(r"[\s+]+", " ", text)  # in a query, a space is a plus


def _stands_out(word: str, text: str, start: int, end: int) -> bool:
    """It is set apart, as by quotes, or has its capital where no sentence begins."""
    before = ("\n" + text[max(start - 9, 0) : start]).rstrip(" \t")[-1]
    after = (text[end : end + 9] + "\n").lstrip(" \t.!?")[0]
    has_capital = text[start:end] == word != word.lower() and before not in _OPENS + ".!?-#"
    return has_capital or (before in _OPENS and after in _CLOSES)
