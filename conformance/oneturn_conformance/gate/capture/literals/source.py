"""A source file as tokens that look alike in every language.

Pygments tells code from strings and comments. Its lexers cut the code itself each in their own way, so that
is cut again here.
"""

import re
import sys
import typing
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import PurePath

from attrs import frozen

Operation = typing.Literal[
    "equal", "member", "prefix", "suffix", "separator", "pattern", "order", "key", "convert"
]
Kind = typing.Literal["string", "number", "boolean", "array", "object"]
Value = str | int | float

# By a file's suffix: the name of its lexer.
LANGUAGES = {
    **{".go": "go", ".java": "java", ".kt": "kotlin", ".kts": "kotlin", ".cs": "csharp", ".rs": "rust"},
    **{".rb": "ruby", ".php": "php", ".py": "python"},
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts", ".tsx"), "typescript"),
}
STRING, NUMBER, PATTERN = "<string>", "<number>", "<pattern>"  # in place of a literal's text
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
_LONGEST_STATEMENT = 2000  # tokens, so that a minified file is no slower than another

_CODE = re.compile(
    r"""(?P<string>"[^"\n]*")"""  # C#'s lexer leaves those of an attribute in the code
    r"|(?P<number>(?:(?<![\w)\]] )(?<![\w)\]])-)?\d[\d_]{0,30}(?:\.\d+)?(?:e-?\d{1,2})?)\w*"
    r"|[$@]?[^\W\d]\w*|[=!]==?|[<>:]=|=[>~]|->|::|\?\.|\S"
)
_QUOTED = re.compile(r"([A-Za-z@$]{0,2})(#*)(\"\"\"|'''|[\"'`])(.*)\3\2", re.S)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'", "$": "$"}


@frozen
class Literal:
    line: int  # where it is used, which for a named constant is not where it is written
    operation: Operation  # as in docs/hooks.md
    value: Value  # for `convert`, what the text is converted to
    kind: Kind | None = None  # of a key's value, where the source shows it


@frozen
class Token:
    text: str
    line: int = 0
    column: int = 0
    value: Value | None = None  # of a literal

    @property
    def is_name(self) -> bool:
        return self.text.lstrip("$@").isidentifier()


_NOTHING = Token("")


class Source:
    def __init__(self, language: str, tokens: list[Token]) -> None:
        self.language, self.tokens = language, tokens
        self.partners: dict[int, int] = {}  # each bracket's index, by that of the other
        opened = []
        for index, token in enumerate(tokens):
            if token.text in OPENERS:
                opened.append(index)
            elif token.text in CLOSERS and opened:
                self.partners |= {opened[-1]: index, index: opened.pop()}

    def __getitem__(self, index: int) -> Token:
        """Past either end there is an empty token, so that a rule can look around freely."""
        return self.tokens[index] if 0 <= index < len(self.tokens) else _NOTHING

    def find_all(self, *texts: str) -> Iterator[int]:
        return (index for index, token in enumerate(self.tokens) if token.text in texts)

    def list_texts(self, span: range) -> list[str]:
        return [self[index].text for index in span]

    def inside(self, opener: int) -> range:
        return range(opener + 1, self.partners.get(opener, opener))

    def walk(self, span: range) -> Iterator[int]:
        """Of a pair of brackets, only the opener is given."""
        index = span.start
        while index < span.stop:
            yield index
            index = max(self.partners.get(index, index), index) + 1

    def until(self, start: int, ends: Collection[str]) -> range:
        """Up to the end of the line or of the brackets around it, or to one of these tokens."""
        stop = min(start + _LONGEST_STATEMENT, len(self.tokens))
        for index in self.walk(range(start, stop)):
            goes_on = (
                index == start or self[index - 1].text == "," or self[index].line == self[index - 1].line
            )
            if self[index].text in ends or self[index].text in CLOSERS or not goes_on:
                return range(start, index)
        return range(start, stop)

    def split(self, span: range, *, at_lines: bool = False) -> Iterator[range]:
        """At commas and semicolons. With `at_lines` it holds declarations, whose `<` and `>` are brackets."""
        start, depth = span.start, 0
        for index in self.walk(span):
            text = self[index].text
            if at_lines and index > start and self[index].line > self[index - 1].line:
                yield range(start, index)
                start, depth = index, 0
            depth += at_lines * ((text == "<") - (text == ">"))
            if text == ";" or (text == "," and depth <= 0):
                yield range(start, index)
                start = index + 1
        yield range(start, span.stop)

    def find_body(self, keyword: int) -> range:
        """Of a declaration: what its braces hold, or in Python its indented lines."""
        if self.language == "python":
            start = stop = self.until(keyword, ()).stop
            while stop < len(self.tokens) and self[stop].column > self[keyword].column:
                stop = max(self.until(stop, ()).stop, stop + 1)
            return range(start, stop)
        after = self.until(keyword, ("{", ";")).stop
        return self.inside(after) if self[after].text == "{" else range(0)

    def list_heading(self, keyword: int) -> list[Token]:
        """What stands before a declaration's keyword: its modifiers and attributes."""
        start = keyword
        while keyword - start < 60 and self[start - 1].text not in ("", ";", "{", "}", ":"):
            start -= 1
        return self.tokens[start:keyword]


def read_source(path: str, text: str) -> Source | None:
    language = LANGUAGES.get(PurePath(path).suffix.lower())
    return Source(language, list(_cut(language, text.replace("\r\n", "\n")))) if language else None


def _cut(language: str, text: str) -> Iterator[Token]:
    from pygments.lexers import get_lexer_by_name  # slow to load
    from pygments.token import Comment, String

    def classify(pair: tuple[typing.Any, str]) -> str:
        if pair[0] in String.Doc or (pair[0] in Comment and pair[0] not in Comment.Preproc):
            return "comment"
        if language in ("ruby", "php") and pair[0] in String.Backtick:
            return "command"
        return "string" if pair[0] in String else "code"

    line, column = 1, 0
    for kind, pairs in groupby(get_lexer_by_name(language, stripnl=False).get_tokens(text), classify):
        written = "".join(piece for _, piece in pairs)
        if kind == "string":
            yield from _read_string(language, written, line, column)
        elif kind == "command":
            yield Token("`", line, column)
        for number, part in enumerate(written.split("\n")):
            line, column = (line + 1, 0) if number else (line, column)
            for match in _CODE.finditer(part) if kind == "code" else ():
                yield _read_code(match, line, column + match.start())
            column += len(part)


def _read_code(match: re.Match[str], line: int, column: int) -> Token:
    if match["string"]:
        return Token(STRING, line, column, match["string"][1:-1])
    with suppress(ValueError):
        if digits := (match["number"] or "").replace("_", ""):
            return Token(NUMBER, line, column, float(digits) if re.search("[.e]", digits) else int(digits))
    return Token(match[0], line, column)


def _read_string(language: str, written: str, line: int, column: int) -> Iterator[Token]:
    """A piece of a string with code in it, such as f"a{b}", has no value."""
    if quoted := _QUOTED.fullmatch(written):
        prefix, _, quote, text = quoted.groups()
        is_raw = bool({"r", "R", "@"} & set(prefix)) or (language, quote) in (
            ("go", "`"),
            ("kotlin", '"""'),
            ("csharp", '"""'),
        )
        if language in ("ruby", "php") and quote == "'":
            text = re.sub(r"\\([\\'])", r"\1", text)
        elif not is_raw:
            text = _ESCAPE.sub(_undo_escape, text)
        # An escape can give each half of a surrogate pair by itself.
        yield Token(STRING, line, column, text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    elif pattern := re.fullmatch(r"(?:/|%r.)(.*)[^\w\s][a-z]*", written, re.S):
        yield Token(PATTERN, line, column, pattern[1])
    elif words := re.fullmatch(r"%[wi].(.*).", written, re.S):  # Ruby's list of words
        yield Token("[", line, column)
        yield from (Token(STRING, line, column, word) for word in words[1].split())
        yield Token("]", line + written.count("\n"), column)
    elif symbol := re.fullmatch(r":?(\w+)", written):  # and its symbol
        yield Token(STRING, line, column, symbol[1])
    else:
        yield Token(written, line, column)


def _undo_escape(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(min(int(digits, 16), sys.maxunicode))
    return _SIMPLE_ESCAPES.get(match[4], match[0])
