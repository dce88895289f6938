"""The literals that a source compares with, switches on, searches for, splits by or parses as."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from oneturn_conformance.gate.capture.literals.constants import DOTS, Constants
from oneturn_conformance.gate.capture.literals.records import name_kind
from oneturn_conformance.gate.capture.literals.source import PATTERN, Literal, Operation, Source, Value

Meaning = TypeVar("Meaning")


def _invert(table: Mapping[Meaning, str]) -> dict[str, Meaning]:
    return {name: meaning for meaning, names in table.items() for name in names.split()}


_OPERATORS: dict[str, Operation] = _invert({"equal": "== != === !== is", "order": "< > <= >="})
# Functions go by their names in lower case and with no underscores, so most need one entry for all languages.
_FUNCTIONS: dict[str, Operation] = _invert(
    {
        "equal": """equals equalsignorecase equalfold eqignoreasciicase contentequals compareto eq eql
            casecmp strcmp strcasecmp""",
        "member": """contains containskey includes include member has haskey key inarray arraykeyexists
            strcontains matches!""",
        "prefix": """startswith startwith strstartswith hasprefix trimprefix cutprefix stripprefix
            removeprefix deleteprefix""",
        "suffix": """endswith endwith strendswith hassuffix trimsuffix cutsuffix stripsuffix removesuffix
            deletesuffix""",
        "separator": """split splitn rsplit splitonce splitafter partition rpartition cut explode find rfind
            index indexof lastindex lastindexof strpos stripos strstr substringafter substringbefore""",
        "pattern": """compile mustcompile regex regexp toregex match matches ismatch matchstring fullmatch
            search findall finditer scan pregmatch pregmatchall pregsplit""",
        "key": """get getordefault fetch dig path getproperty trygetproperty trygetvalue getstring getint
            getdouble getboolean getjsonarray getjsonobject optstring optint optdouble optboolean""",
    }
)
_CONVERSIONS = _invert(
    {
        "integer": "atoi parseint parselong toint tointornull tolong toint32 toi intval isdigit",
        "number": "parsefloat parsedouble todouble todoubleornull tofloat tof floatval isnumeric",
        "json": "jsondecode fromjson readvalue readtree decodefromstring deserializeobject modelvalidatejson",
        "yaml": "safeload",
        "date-time": "strtotime parsefromrfc3339",
        "url": "urlparse urlsplit parseurl",
    }
)
# Those whose name says only that they parse. What they make is named beside them, as in `LocalDate.parse`.
_PARSERS = re.compile(
    r"(try)?parse(exact|str)?|valueof|from(str|string|slice|isoformat)|loads|unmarshal|deserialize|newdecoder"
)
_PARSED = _invert(
    {
        "integer": "int integer long int32 int64 i32 i64 u8 u32 u64 usize",
        "number": "float double decimal bigdecimal number f32 f64",
        "json": "json serdejson jsonserializer jsondocument jsonnode jsonobject",
        "yaml": "yaml serdeyaml",
        "date": "date localdate naivedate dateonly",
        "date-time": "time datetime datetimeoffset localdatetime offsetdatetime zoneddatetime instant",
        "uuid": "uuid guid",
        "url": "url uri",
    }
)
_CASTING = ("python", "ruby", "javascript", "typescript")  # where `int(text)` or `Number(text)` parses
_LENGTH = re.compile(r"(mb_)?(str)?len|length|size|count", re.I)
_NOT_AN_ANSWER = re.compile(r"env|environ|\$_[A-Z]+|headers?", re.I)
_SEARCHES = re.compile(r"any|some|all|every|none|find|first|filter|each|foreach|iter|stream|keys|map", re.I)


def list_comparisons(source: Source) -> Iterator[Literal]:
    constants = Constants(source)
    for index, token in enumerate(source.tokens):
        if token.text == PATTERN and token.value:
            yield Literal(token.line, "pattern", token.value)
        elif token.text in _OPERATORS:
            yield from _read_operator(source, constants, index)
        elif token.text == "[":
            yield from _read_index(source, constants, index)
        elif token.is_name:
            yield from _read_switch(source, constants, index)
            yield from _read_membership(source, constants, index)
            yield from _read_call(source, constants, index)
            if made := _read_conversion(source, constants, index):
                yield Literal(token.line, "convert", made)


def _note(line: int, operation: Operation, values: Iterable[Value]) -> Iterator[Literal]:
    return (Literal(line, operation, value) for value in values if value != "")


def _fold(name: str) -> str:
    return name.lower().replace("_", "")


def _read_operator(source: Source, constants: Constants, index: int) -> Iterator[Literal]:
    sides = [constants.find_before(index), constants.find_after(index)]
    while source[index].text == "is" and source[sides[-1].stop].text == "or":  # C#'s `is "a" or "b"`
        sides.append(constants.find_after(sides[-1].stop))
    is_length = any(_LENGTH.fullmatch(text) for side in sides for text in source.list_texts(side))
    if source[index].text == ">" and constants.is_collection(index + 1):  # it ends a type, as in List<String>
        return
    if not is_length and source[sides[0].start - 1].text != ";":  # or it is the test of a counting loop
        for side in sides:
            yield from _note(source[index].line, _OPERATORS[source[index].text], constants.read(side))


def _read_index(source: Source, constants: Constants, index: int) -> Iterator[Literal]:
    before, inside = source[index - 1], source.inside(index)
    is_index = before.text in (")", "]", "?.") or (
        before.is_name and before.column + len(before.text) == source[index].column
    )
    if not is_index or source[inside.stop + 1].text == "=" or _NOT_AN_ANSWER.fullmatch(before.text):
        return
    if constants.is_collection(index - 1):
        yield from _note(before.line, "member", constants.read(range(index - 1, index)))
    elif before.text != "Literal":
        yield from _note(source[index].line, "key", filter(_is_key, constants.read(inside)))


def _is_key(value: Value) -> bool:
    return type(value) is str and bool(re.fullmatch(r"\w[\w -]{0,60}", value))


def _read_switch(source: Source, constants: Constants, index: int) -> Iterator[Literal]:
    token = source[index]
    if source[index - 1].text in DOTS:
        return
    if token.text == ("when" if source.language == "ruby" else "case"):
        labels = source.until(index + 1, (":", "->", "then", "if", "when", "=", PATTERN))
        if source[labels.stop].text != "=":  # or it is a member of PHP's enum
            yield from _note(token.line, "equal", constants.gather(labels))
    elif token.text in ("match", "when", "switch") and source.language not in ("python", "ruby"):
        for arm in source.split(source.find_body(index), at_lines=True):
            # An arm with several labels is cut at its commas, and then all but the last stand alone.
            labels = source.until(arm.start, ("=>", "->", "if", ";"))
            is_test = {"==", "<", ">", "<=", ">=", "."} & set(source.list_texts(labels))
            if source[labels.stop].text in ("=>", "->", "if") and not is_test:
                yield from _note(source[arm.start].line, "equal", constants.gather(labels))


def _read_membership(source: Source, constants: Constants, index: int) -> Iterator[Literal]:
    """A loop over constants counts too, since its body mostly compares each with the answer."""
    token, after = source[index], source[index + 1].text
    if token.text == "in":
        sought = constants.find_before(index - (source[index - 1].text in ("not", "!")))
        yield from _note(token.line, "member", [*constants.read(sought), *constants.read_after(index)])
    elif constants.is_collection(index) and (
        source[index - 1].text in ("of", "range")
        or (source[index - 1].text, after) == (":", ")")
        or after == "as"
        or (after in DOTS and _SEARCHES.fullmatch(source[index + 2].text))
    ):
        yield from _note(token.line, "member", constants.read(range(index, index + 1)))


def _find_arguments(source: Source, index: int) -> list[range] | None:
    """None if the name is not called. Ruby needs no brackets, and its names can end in `?`."""
    index += 1 + (source[index + 1].text in ("?", "!"))
    if source[index].text == "(":
        return list(source.split(source.inside(index)))
    return [range(index, index + 1)] if source.language == "ruby" and source[index].value else None


def _read_call(source: Source, constants: Constants, index: int) -> Iterator[Literal]:
    name = _fold(source[index].text) + "!" * (source[index + 1].text == "!")
    owner = constants.find_before(index - 1) if source[index - 1].text in DOTS else range(0)
    operation = _FUNCTIONS.get(_fold(source[index - 2].text) if name == "new" and owner else name)
    if not operation or (arguments := _find_arguments(source, index)) is None:
        return
    line, receiver = source[index].line, constants.read(owner)
    given = [constants.read(each) for each in arguments if source[each.start].text != PATTERN]
    if name == "matches!":  # Rust's, whose second argument is an arm of a match
        given = [constants.gather(each) for each in arguments[1:]]
    if operation in ("equal", "member"):
        yield from _note(line, operation, [*receiver, *(value for each in given for value in each)])
    elif receiver and operation != "pattern":  # a look-up in a table, or a search of a list
        yield from _note(line, "member", receiver if constants.is_collection(index - 2) else ())
    elif operation == "key":
        if given and not _NOT_AN_ANSWER.fullmatch(source[index - 2].text):
            kind = name_kind([re.sub("^(get|opt)(json)?", "", name)])
            yield from (Literal(line, "key", key, kind) for key in filter(_is_key, given[0]))
    else:
        is_regex = name == "split" and (source.language == "java" or source[index - 2].text == "re")
        texts = [value for value in next(filter(None, [*given, receiver]), []) if type(value) is str]
        if name.startswith("preg"):  # PHP writes a pattern between delimiters
            texts = [re.sub(r"(?s)^(\W)(.*)\1[a-z]*$", r"\2", text) for text in texts]
        for text in texts:
            yield from _note(
                line, "pattern" if is_regex and re.search(r"[\\[|]", text) else operation, [text]
            )


def _read_conversion(source: Source, constants: Constants, index: int) -> str | None:
    name, after = _fold(source[index].text), source[index + 1].text
    is_method = source[index - 1].text in DOTS
    if after not in ("(", "<", "::") and not (is_method and source.language == "ruby"):
        return None
    if name == "strptime" and (arguments := _find_arguments(source, index)):
        return str(next(iter(constants.read(arguments[-1])), "date"))
    if _PARSERS.fullmatch(name):
        # The owner, the type in Rust's `parse::<i32>`, or the layout of a date in Go's `time.Parse`.
        made = _PARSED.get(_fold(source[index - 2].text)) if is_method else None
        layout = source[index + 2].value or source[index + 4].text
        if made == "date-time" and layout in ("2006-01-02", "DateOnly"):
            return "date"
        return made or (_PARSED.get(source[index + 3].text) if after == "::" else None)
    is_made = source[index - 1].text == "new" or (source.language in _CASTING and not is_method)
    if is_made and after == "(" and source[index + 2].is_name and name in _PARSED:
        return _PARSED[name]
    return _CONVERSIONS.get(name)
