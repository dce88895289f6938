"""What a program's source shows of the answers that it expects, for a language in which no hook runs.

A lexer cannot tell which values come from a model. So this lists every literal that the source tests a value
against, and errs towards too many: one that is of no use costs a run, and one that is missed can hide a leak.
"""

import re

from attrs import frozen

from oneturn_conformance.gate.capture.literals.comparisons import list_comparisons
from oneturn_conformance.gate.capture.literals.deeds import can_act
from oneturn_conformance.gate.capture.literals.enums import list_enum_members
from oneturn_conformance.gate.capture.literals.records import list_record_keys
from oneturn_conformance.gate.capture.literals.source import LANGUAGES, Literal, read_source

__all__ = ["LANGUAGES", "Literal", "Literals", "read_literals"]
_LABEL = re.compile(r"\w{2,20}([ -]\w{1,20})?")


@frozen
class Literals:
    compared: tuple[Literal, ...]  # by line
    acts: bool  # the file starts processes, runs SQL, or writes or deletes files
    labels: tuple[Literal, ...] = ()  # its other short texts, in case one is compared in a way not known here


def read_literals(path: str, text: str) -> Literals:
    """A file whose suffix is not in `LANGUAGES` cannot be shown to be harmless, so it counts as acting."""
    if not (source := read_source(path, text)):
        return Literals((), acts=True)
    found = list(list_comparisons(source))
    decoding = {each.line for each in found if (each.operation, each.value) == ("convert", "json")}
    found += [*list_enum_members(source), *list_record_keys(source, decoding)]
    compared, known = sorted(dict.fromkeys(found), key=lambda each: each.line), {each.value for each in found}
    texts = {each.value: each.line for each in source.tokens if type(each.value) is str}
    labels = (Literal(line, "equal", text) for text, line in texts.items() if text not in known)
    return Literals(
        tuple(compared), can_act(source), tuple(e for e in labels if _LABEL.fullmatch(str(e.value)))
    )
