"""The values that an operand stands for: a literal, a list or a map of them, or a name for one of these."""

import re
from collections import defaultdict

from oneturn_conformance.gate.capture.literals.source import CLOSERS, OPENERS, Source, Value

DOTS = (".", "::", "?.", "->")
# What may lead up to the brackets of a collection, or of a call that only wraps a literal.
_MAKES = re.compile(
    r"new|map|vec|array|tuple|dict|frozenset|Object|Arrays|Collections|Stream|re|regexp|Regexp?|Pattern"
    r"|\w*(List|Set|Map|Dictionary)|\w*(list|set|map|array|List|Set|Map)(Of)?|[(\[{&]"
)
_BEFORE_VALUE = (":", "=>", "=", "to")  # in a map, whose keys alone are compared
_MOST = 100  # values of one operand
_LONGEST_CHAIN = 12  # of names and calls in one operand, so that a minified file is no slower than another


class Constants:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._values: dict[str, list[Value]] = defaultdict(list)
        self._collections: set[str] = set()
        for _ in range(2):  # a constant may use one that stands further down
            for index in source.find_all("=", ":="):
                self._bind(index)
        for index in source.find_all("define"):  # PHP's
            if type(name := source[index + 2].value) is str and source[index + 3].text == ",":
                self._values[name] = self.read(source.until(index + 4, (",",)))

    def _bind(self, equals: int) -> None:
        source = self._source
        span = source.until(equals + 1, (";", ","))
        if source[span.stop].text != "," and (values := self.read(span)):  # with a comma, it is an argument
            name = self._find_name(equals)
            self._values[name] = list(dict.fromkeys(self._values[name] + values))[:_MOST]
            if self._has_brackets(span):
                self._collections.add(name)

    def _find_name(self, equals: int) -> str:
        """It stands before the equals sign, or before a type that does."""
        source, start = self._source, equals
        while equals - start < 30 and source[start - 1].line == source[equals].line:
            if source[start - 1].text in ("const", "var", "val", "let", "{", "}"):
                break
            start -= 1
        texts = source.list_texts(range(start, equals)) or [""]
        return (
            texts[texts.index(":") - 1] if ":" in texts[1:-1] else texts[0 if source.language == "go" else -1]
        )

    def _has_brackets(self, span: range) -> bool:
        return any(self._source[index].text in OPENERS for index in span)

    def is_collection(self, index: int) -> bool:
        return self._source[index].text in self._collections

    def read(self, span: range) -> list[Value]:
        """Nothing, unless the whole span is one operand that is known."""
        source = self._source
        texts = source.list_texts(range(span.start, min(span.stop, span.start + 12)))
        if not texts:
            return []
        if (value := source[span.start].value) is not None and texts[1:2] in ([], ["."], ["as"]):
            return [value]
        if _MAKES.fullmatch(texts[0]) and self._has_brackets(span):
            return self.gather(span)
        is_name = source[span.stop - 1].is_name and all(text in DOTS for text in texts[1::2])
        return self._values.get(texts[-1], []) if is_name else []

    def gather(self, span: range) -> list[Value]:
        """Every literal and constant in the span, but for the values of a map."""
        source = self._source
        found: list[Value] = []
        skipped = span.start
        for index in span[: _MOST * 20]:
            token = source[index]
            if token.text in _BEFORE_VALUE and index >= skipped:
                skipped = source.until(index + 1, (",",)).stop
            elif index < skipped:
                continue
            elif token.value is not None:
                found.append(token.value)
            elif token.is_name and source[index + 1].text == ":" and source.language.endswith("script"):
                found.append(token.text)  # a key with no quotes
            elif index + 1 == span.stop or source[index + 1].text not in (*DOTS, "("):
                found += self._values.get(token.text, [])
        return found[:_MOST]

    def read_after(self, index: int) -> list[Value]:
        return self.read(self.find_after(index))

    def find_after(self, index: int) -> range:
        """The operand that follows this token."""
        source, stop = self._source, index + 1
        stop += source[stop].text in ("&", "new")
        for _ in range(_LONGEST_CHAIN):
            stop = max(source.partners.get(stop, stop), stop) + 1
            if source[stop].text in DOTS[:3] and source[stop + 1].is_name:
                stop += 1
            elif source[stop].text not in ("(", "[") or source[stop].line > source[stop - 1].line:
                break
        return range(index + 1, stop)

    def find_before(self, index: int) -> range:
        """The operand that leads up to this token."""
        source, start = self._source, index
        for _ in range(_LONGEST_CHAIN):
            start -= 1
            if source[start].text in CLOSERS:
                start = source.partners.get(start, start)
                before = source[start - 1]
                is_called = before.is_name and before.column + len(before.text) == source[start].column
                if is_called or (before.text in CLOSERS[:2] and before.line == source[start].line):
                    continue
            if source[start - 1].text not in DOTS:
                break
            start -= 1
        return range(start, index)
