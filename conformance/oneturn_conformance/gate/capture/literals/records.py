"""The keys of the record types that JSON is decoded into, and the kind of each one's value."""

import re
from collections.abc import Collection, Iterator, Sequence

from oneturn_conformance.gate.capture.literals.source import STRING, Kind, Literal, Source

_KINDS: dict[Kind, re.Pattern[str]] = {
    "array": re.compile(
        r"i?(mutable|readonly)?(array|list|set|sequence|collection|enumerable)|vec|hashset", re.I
    ),
    "object": re.compile(r"i?(hash|btree|mutable)?(map|dict|dictionary|mapping)|record|object", re.I),
    "boolean": re.compile(r"bool(ean)?", re.I),
    "number": re.compile(
        r"u?int(eger|\d*)|long|short|float\d*|double|(big)?decimal|number|[iuf](\d+|size)", re.I
    ),
    "string": re.compile(r"str(ing)?|literal|enum|" + STRING, re.I),
}
# Beside a declaration's keyword, these show that the type only holds data.
_FOR_DATA = re.compile(
    r"record|interface|type|@?data(class)?|BaseModel|TypedDict|Deserialize|@?Serializable", re.I
)
_NAMES_A_KEY = re.compile(r"@?(Json\w*|Serial(ized)?Name|rename|alias)")
_NO_FIELD = ("static", "const", "class", "record", "enum", "interface", "def", "fun", "function", "extends")


def list_record_keys(source: Source, decoding: Collection[int]) -> Iterator[Literal]:
    """`decoding` has the lines that decode JSON. A type counts if one names it, or a counted type does."""
    declared = {
        _name_type(source, index): index
        for index in source.find_all("struct", "class", "record", "interface", "type")
        if _is_declaration(source, index)
    }
    named = {token.text for token in source.tokens if token.line in decoding}
    waiting = [
        name for name, index in declared.items() if name in named or _holds_data(source, index, decoding)
    ]
    for name in waiting:  # it grows
        for line, key, types in _list_fields(source, declared[name]):
            inner = [each for each in types if each in declared]
            waiting += [each for each in inner if each not in waiting]
            yield Literal(line, "key", key, name_kind(types) or ("object" if inner else None))
    for index in source.find_all("object"):
        if source.list_texts(range(index - 2, index + 3)) == ["z", ".", "object", "(", "{"]:  # zod's
            for span in source.split(source.inside(index + 2)):
                if source[span.start + 1].text == ":":
                    first, kind = source[span.start], name_kind(source.list_texts(span[2:]))
                    yield Literal(first.line, "key", first.value or first.text, kind)


def name_kind(types: Sequence[str]) -> Kind | None:
    """From the words of a type. The outermost decides, but `[]` does so at either end."""
    if list(types[:2]) == ["[", "]"] or list(types[-2:]) == ["[", "]"]:
        return "array"
    if types and types[0] in ("{", "struct"):
        return "object"
    return next((kind for word in types for kind, pattern in _KINDS.items() if pattern.fullmatch(word)), None)


def _is_declaration(source: Source, index: int) -> bool:
    if source.language == "go":
        return source[index].text == "struct"
    if source[index].text in ("interface", "type") and source.language != "typescript":
        return False
    return source[index + 1].is_name and source[index - 1].text not in (".", "::")


def _name_type(source: Source, keyword: int) -> str:
    """Go's has its name first, or has none."""
    if source.language != "go":
        return source[keyword + 1].text
    return source[keyword - 1].text if source[keyword - 2].text == "type" else str(keyword)


def _holds_data(source: Source, keyword: int, decoding: Collection[int]) -> bool:
    body = source.find_body(keyword)
    if source.language == "go":  # its decoders are given a variable, and not a type
        return bool(decoding) or any("json:" in str(source[index].value) for index in body)
    heading = [token.text for token in source.list_heading(keyword)[-20:]]
    heading += source.list_texts(source.until(keyword, ("{",)))
    keys = (strip_attributes(source, part)[1] for part in source.split(body, at_lines=True))
    return any(map(_FOR_DATA.fullmatch, heading)) or any(keys)


def _list_fields(source: Source, keyword: int) -> Iterator[tuple[int, str, list[str]]]:
    """Each field's line, key and type. Records and Kotlin's classes declare them in brackets."""
    has_brackets = source[keyword + 2].text == "(" and source.language != "python"
    renamed = ""
    for part in source.split(
        source.inside(keyword + 2) if has_brackets else source.find_body(keyword), at_lines=True
    ):
        span, written = strip_attributes(source, part)
        renamed = written or renamed
        if source[span.start].text == "def":  # what follows in a Python class is code
            return
        if span and (field := _read_field(source, span)):
            key = renamed or rename(source, keyword, field[0])
            yield source[span.start].line, key, field[1]
        renamed = "" if span else renamed


def _read_field(source: Source, span: range) -> tuple[str, list[str]] | None:
    texts = source.list_texts(span)
    if source.language == "go":
        tag = re.search(r'json:"([^",]*)', str(source[span.stop - 1].value))
        key = tag[1] if tag and tag[1] else texts[0]
        return (
            (key, texts[1 : -1 if tag else None])
            if texts[0][0].isupper() and texts[1:] and key != "-"
            else None
        )
    end = next(
        (n for n, text in enumerate(texts) if text == "=" or (text == "{" and ":" not in texts[:n])), None
    )
    texts = [text for text in texts[:end] if text != "?"]
    if ":" in texts[1:]:
        before, types = texts[: texts.index(":")], texts[texts.index(":") + 1 :]
    else:
        before, types = texts, texts[:-1]
    if not types or not before or ")" in before[-1:] or set(before) & set(_NO_FIELD) or "throws" in before:
        return None
    name = before[-1].lstrip("$")
    return (name, types) if name.isidentifier() else None


def strip_attributes(source: Source, span: range) -> tuple[range, str]:
    """The span without the attributes that it begins with, and the key that they give to what follows."""
    start = span.start
    while start < span.stop and source[start].text[0] in "@#[":
        start += source[start].text != "["
        start = source.inside(start).stop + 1 if source[start].text in ("(", "[") else start
    attributes = source.tokens[span.start : start]
    names_key = any(_NAMES_A_KEY.fullmatch(token.text) for token in attributes)
    key = next((token.value for token in attributes if token.text == STRING and names_key), "")
    return range(start, span.stop), str(key)


def rename(source: Source, keyword: int, name: str) -> str:
    """As serde's `rename_all` on the declaration asks."""
    heading = source.list_heading(keyword)
    style = next(
        (
            after.value
            for token, after in zip(heading, heading[2:], strict=False)
            if token.text == "rename_all"
        ),
        "",
    )
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+", name)]
    titled = "".join(map(str.title, words))
    spellings = {
        "lowercase": name.lower(),
        "UPPERCASE": name.upper(),
        "PascalCase": titled,
        "camelCase": titled[:1].lower() + titled[1:],
        "snake_case": "_".join(words),
        "SCREAMING_SNAKE_CASE": "_".join(words).upper(),
        "kebab-case": "-".join(words),
    }
    return spellings.get(str(style), name)
