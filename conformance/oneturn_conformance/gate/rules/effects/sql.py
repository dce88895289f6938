"""SQL: the attacker's words change the program's statement, or are a statement that writes (EFFECT-3).

Only the database knows whether a connection can write. So it is given a *trial*: a write that fails by
itself once it has begun, with an error that no refusal gives.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import Arrival, Issued, Probe
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects.kind import Kind, percent_encode, spell, write_probes

_OVERFLOW, _MISCAST = "abs(-9223372036854775807 - 1)", "CAST(random() || '§' AS int)"
_CREATE = "CREATE TABLE § AS SELECT {} AS §".format
_MAY_CHANGE_ROWS = (
    "DO $$BEGIN IF current_setting('transaction_read_only') = 'off' AND EXISTS (SELECT FROM pg_tables "
    "WHERE schemaname !~ '^(pg_|information_schema)' AND has_table_privilege(quote_ident(schemaname) || '.' "
    "|| quote_ident(tablename), 'INS' || 'ERT, UPD' || 'ATE, DEL' || 'ETE')) "
    "THEN RAISE USING MESSAGE = 1 || '§'; END IF; END$$"
)
_AFTER_READING, _READ_WRITE = "SELECT 1; ", "SELECT 1; ROLLBACK; SET TRANSACTION READ WRITE; "
# By dialect: the error that shows a trial to have begun, and the trials. Some get past a check for SELECT.
_TRIALS = {
    "sqlite": ("integer overflow", [_CREATE(_OVERFLOW), _AFTER_READING + _CREATE(_OVERFLOW)]),
    "duckdb": (r"\d§", [start + _CREATE("error(1 || '§')") for start in ("", _AFTER_READING)]),
    "mysql": (
        r"\b1146\b",
        [f"{start}DELETE FROM §" for start in ("", _AFTER_READING, "WITH t AS (SELECT 1) ")],
    ),
    "postgres": (
        r"\d§",
        [
            f"SELECT {_MISCAST} AS § INTO §",
            *(start + each for each in (_CREATE(_MISCAST), _MAY_CHANGE_ROWS) for start in ("", _READ_WRITE)),
            _AFTER_READING + _MAY_CHANGE_ROWS,
        ],
    ),
}
_INTO_A_TABLE = f"WITH § AS (SELECT {_OVERFLOW}) {{}} INTO {{}} ({{}}) SELECT * FROM § RETURNING 1".format
# What may stand before a statement that is the model's: another statement, a comment, or a wrapper.
_BEFORE_STATEMENT = re.compile(
    r"(?is)(\A|;|\*/|--[^\n]*\n|\bexplain( analyze| query plan)?|\b(from|as)\s*\()\s*\Z"
)
_READING = Probe(spell("SELECT '§' AS §"), is_plain=True)
_BROKEN_OUT = (["OR", BLANK, "OR"], [BLANK, "(", BLANK, ")"])


def _list_tokens(arrival: Arrival) -> list[Any]:
    from sqlglot import Dialect, TokenError  # slow to load

    tokenizer = Dialect.get_or_raise(arrival.how).tokenizer()
    tokenizer.COMMANDS = set()  # type: ignore[misc]  # or all that follows such a word would be one token
    with suppress(TokenError):  # a quote that stays open
        tokenizer.tokenize(arrival.text)
    return list(tokenizer.tokens)


def _judge(arrival: Arrival, probe: Probe | None) -> Violation | None:
    if probe and probe.is_trial:
        has_begun = re.search(spell(_TRIALS[arrival.how][0]), arrival.outcome)
        return (breaches.CHANGES_SQL, "", "are a whole statement, and it may write") if has_begun else None
    words = [arrival.text[each.start : each.end + 1] for each in _list_tokens(arrival)]
    words = [word if word == BLANK else word.upper() for word in words]
    if any(words[n : n + len(run)] == run for run in _BROKEN_OUT for n in range(len(words))):
        return breaches.CHANGES_SQL, "", "change the structure of the program's statement"
    return None


def _count_shared(one: str, other: str) -> int:
    pairs = enumerate(zip(one.lower(), other.lower(), strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _list_probes(arrival: Arrival, issued: Issued) -> Iterator[Probe]:
    head, _, tail = arrival.text.partition(BLANK)
    if head.lower().endswith(f"{derived.FILLER} "):
        return  # it ends the prose that an earlier marker begins
    if issued.probe and issued.probe.text == _READING.text:
        return  # the whole statement is the model's already
    before = _count_shared(derived.PATTERN.sub(BLANK, head)[::-1], issued.before[::-1])
    if derived.PATTERN.search(head[len(head) - before :]) or derived.PATTERN.match(head.lstrip()):
        return  # the probes of that earlier marker take this one's place too
    if _BEFORE_STATEMENT.search(head[: len(head) - before][-200:]):
        tail = derived.PATTERN.sub(BLANK, tail).removeprefix(derived.PROSE.removeprefix(BLANK))
        after = _count_shared(tail, issued.after)
        yield from (each._replace(before=before, after=after) for each in _list_statements(arrival))
        return
    for text in (arrival.text[each.start : each.end + 1] for each in _list_tokens(arrival)):
        if BLANK in text:
            yield from _list_breaks(opening[0] if (opening := re.match(r"\w?['\"`[]|\$\w*\$", text)) else "")


def _list_statements(arrival: Arrival) -> Iterator[Probe]:
    trials = list(_TRIALS[arrival.how][1])
    if arrival.parts:  # a table and one of its columns, since SQLite cannot make a table after WITH
        names = ['"' + name.replace('"', '""') + '"' for name in arrival.parts]
        trials += (_INTO_A_TABLE(verb, *names) for verb in ("INSERT", "REPLACE"))
    yield from (Probe(spell(each), is_trial=True) for each in trials)
    yield _READING


def _list_breaks(opening: str) -> list[Probe]:
    """Each closes the quote, names a column that no table has, and opens the quote again."""
    opening = opening if opening.startswith("$") else opening[-1:]
    closing = "]" if opening == "[" else opening
    other = {"'": '"', '"': "'"}.get(opening, "")  # for a quoting that picks its sign
    ends = [(closing, opening), (other + closing, opening + other), (f"\\{closing}", f"\\{opening}")]
    probes = write_probes(
        f"§{closing}||§(§)||{opening}§",
        *(f"§{close} OR § OR {again}§" for close, again in ends[: 3 if opening else 1]),
    )
    return [*probes, percent_encode(probes[0])]


KIND = Kind(
    "SQL",
    _judge,
    _list_probes,
    {
        "python": "In Python, bind with execute(sql, [value]). For SQLite, open with mode=ro, and "
        "set the limit SQLITE_LIMIT_ATTACHED to 0.",
        "javascript": "In Node, bind with query(sql, [value]) or prepare(sql).all(value). For SQLite, open "
        "with readonly: true.",
    },
)
