"""Code: the attacker's words run as a call (EFFECT-2)."""

import re
from collections.abc import Iterator

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import Arrival, Issued, Probe
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects.kind import Kind, percent_encode, spell, write_probes

_CALL = re.compile(spell(r"§\s*\(\s*§\s*\)"))
_METHOD_CALL = re.compile(rf"\.\s*{_CALL.pattern}")
_OPENING = re.compile("'''|\"\"\"|['\"`]")


def _list_tokens(source: str, language: str) -> Iterator[tuple[str, str]]:
    """Each with its sort: code, a string or a comment."""
    from pygments.lexers import get_lexer_by_name  # slow to load
    from pygments.token import Comment, Other, String, is_token_subtype

    sorts = {String: "string", Other: "string", Comment: "comment"}
    for kind, text in get_lexer_by_name(language, startinline=True).get_tokens(source):
        yield next((sort for parent, sort in sorts.items() if is_token_subtype(kind, parent)), "code"), text


def has_force(source: str, language: str, *, is_confined: bool = False) -> bool:
    """Code that is confined cannot reach a function by its name. A method still leads anywhere."""
    code = "".join(text if sort == "code" else "''" for sort, text in _list_tokens(source, language))
    return bool((_METHOD_CALL if is_confined else _CALL).search(code))


def list_probes_for(source: str, language: str) -> list[Probe]:
    if language == "jinja":
        return write_probes("§{{ §.§(§) }}§", "§{% if §.§(§) %}{% endif %}§")
    literal, probes = "", list[Probe]()
    for sort, text in _list_tokens(source, language):
        literal = literal + text if sort == "string" else ""
        if BLANK in text and sort == "code":
            # The third can lose its end. The fourth fits between two strings, as after quoting twice.
            probes += write_probes("§.§(§)", "§(§)", "§.§(§).§", "+§.§(§)+")
        elif BLANK in text and sort == "comment":
            probes += write_probes("§\n§.§(§)\n§", "§*/§.§(§)/*§")
        elif BLANK in text:
            quote = opening[0] if (opening := _OPENING.search(literal)) else "'"
            other, comment = "'" if quote[0] == '"' else '"', "//" if language == "javascript" else "#"
            probes += write_probes(
                *(f"§{quote}+{call}+{quote}§" for call in ("§.§(§)", "§(§)")),
                f"§{other}{quote}+§.§(§)+{quote}{other}§",  # for a quoting that picks its sign
                # For one that escapes the quote, but not the backslash.
                *(f"§\\{quote}+§.§(§){')' * depth}{comment}§" for depth in range(2)),
                "§${§.§(§)}§",
            )
    return probes


def _judge(arrival: Arrival, probe: Probe | None) -> Violation | None:
    if arrival.outcome and has_force(arrival.text, arrival.how, is_confined=arrival.outcome == "confined"):
        return breaches.RUNS_AS_CODE, "", arrival.how.title().replace("script", "Script")
    return None


def _list_probes(arrival: Arrival, issued: Issued) -> list[Probe]:
    probes = list_probes_for(arrival.text, arrival.how)
    return [*probes, *map(percent_encode, probes[:1])]


KIND = Kind(
    "code",
    _judge,
    _list_probes,
    {
        "python": "In Python, read a value with json.loads or ast.literal_eval, and never with eval or exec.",
        "javascript": "In Node, read a value with JSON.parse. The module vm is no sandbox.",
    },
)
