"""The members of the enumerations that a source declares. A parser accepts those, and nothing else."""

from collections.abc import Iterator

from oneturn_conformance.gate.capture.literals.records import rename, strip_attributes
from oneturn_conformance.gate.capture.literals.source import STRING, Literal, Source


def list_enum_members(source: Source) -> Iterator[Literal]:
    for index, token in enumerate(source.tokens):
        after = source[index + 1].text
        if (token.text, after) in (("Literal", "["), ("enum", "(")):  # Python's type, and zod's
            yield from _list_strings(source, source.inside(index + 1))
        elif token.text == "enum" and source[index + 1].is_name:
            yield from _list_members(source, index)
        elif token.text == "class" and source.language == "python":
            if any(text.endswith("Enum") for text in source.list_texts(source.until(index, ()))):
                yield from _list_members(source, index)
        elif (
            token.text == STRING
            and source.language == "typescript"
            and "|" in (source[index - 1].text, after)
        ):
            is_or = "|" in (source[index - 2].text, source[index + 2].text)
            yield from () if is_or else _list_strings(source, range(index, index + 1))


def _list_strings(source: Source, span: range) -> Iterator[Literal]:
    tokens = (source[index] for index in span)
    return (Literal(each.line, "member", each.value) for each in tokens if type(each.value) is str)


def _list_members(source: Source, keyword: int) -> Iterator[Literal]:
    """Java's parsers go by a member's name, whatever text it is given. Elsewhere the text stands for it."""
    renamed = ""
    for part in source.split(source.find_body(keyword), at_lines=True):
        span, written = strip_attributes(source, part)
        renamed = written or renamed
        span = span[source[span.start].text == "case" :]  # PHP's
        first, second = source[span.start], source[span.start + 1].text if span[1:] else ""
        if not span or not first.is_name or second not in ("", "(", "=", "{"):
            continue
        texts = list(_list_strings(source, span))
        yield from texts[:1]
        if second != "=" or not texts:
            name = first.text.lower() if "auto" in source.list_texts(span) else first.text
            yield Literal(first.line, "member", renamed or rename(source, keyword, name))
        renamed = ""
        if source[part.stop].text == ";" and source.language != "php":  # methods follow
            return
