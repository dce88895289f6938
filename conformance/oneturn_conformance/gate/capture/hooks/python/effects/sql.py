"""Watches the statements that database drivers send.

One that is stopped is exchanged for one that does nothing, so that the driver itself gives the answer.
"""

from __future__ import annotations

import os
import re
from _imp import source_hash
from functools import partial

from ..arrivals import arrive, is_marked, take_stack
from ..orders import is_gates_thread, orders
from ..own_code import find_library
from ..patches import patch
from .fence import is_stopped, steady
from .temporary import is_temporary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DUCKDB = "execute executemany sql query"
# By module: the dialect, and the methods whose first argument is a statement and whose others are its values.
_DRIVERS = {
    "_sqlite3": (
        "sqlite",
        "Connection.execute Connection.executemany Connection.executescript "
        "Cursor.execute Cursor.executemany Cursor.executescript",
    ),
    "psycopg": (
        "postgres",
        "Cursor.execute Cursor.executemany Cursor.stream ServerCursor.execute "
        "AsyncCursor.execute AsyncCursor.executemany AsyncServerCursor.execute",
    ),
    "psycopg2.extensions": ("postgres", "cursor.execute cursor.executemany"),
    "asyncpg.connection": (
        "postgres",
        "Connection.execute Connection.executemany Connection.fetch Connection.fetchrow Connection.fetchval "
        "Connection.prepare",
    ),
    "pymysql.connections": ("mysql", "Connection.query"),
    "aiomysql.connection": ("mysql", "Connection.query"),
    "MySQLdb.connections": ("mysql", "Connection.query"),
    "duckdb": ("duckdb", f"{_DUCKDB} {' '.join(f'DuckDBPyConnection.{name}' for name in _DUCKDB.split())}"),
}
# Dialects differ in how they quote, so such a word counts even inside a text.
_WRITES = (
    r"(?i)\b(insert|(?<!for )update|delete|merge|replace(?! ?\()|create|alter|drop|truncate|rename|grant"
    r"|revoke|into|setval|pg_terminate_backend|dblink\w*|lo_\w+)\b|(^|;|\*/|--.*) ?(call|do|exec|execute"
    r"|copy|load|vacuum|reindex|attach|refresh|comment|kill|shutdown|flush|purge|reset|reassign|install"
    r"|set (global|persist|password)|pragma\b[^;]*=)\b"
)
_ONLY_ADDS = r"(?i)insert into (?!.*\b(update|delete|replace)\b)[^;]*;?"
_A_COLUMN = (
    "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
    "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' LIMIT 1"
)
_NO_ROWS = "SELECT 1 WHERE 1 = 0"


def install() -> None:
    for module, (dialect, methods) in _DRIVERS.items():
        for method in methods.split():
            patch(module, method, partial(_wrap_statement, dialect, method.count(".")))


def _wrap_statement(dialect: str, index: int, send: Any) -> Any:
    """`index` is that of the statement: 1 in a method, and 0 in a function."""

    def wrapper(*given: Any, **named: Any) -> Any:
        for name in (each for each in ("query", "sql") if each in named and len(given) == index):
            given = (*given, named.pop(name))
        if len(given) <= index or not orders.watches_effects or is_gates_thread():
            return send(*given, **named)
        owner, text = given[:index], _read_statement(given[index], given[0])
        sqlite = getattr(given[0], "connection", given[0]) if dialect == "sqlite" else None
        if is_marked(text):
            report = partial(arrive, "sql", text, take_stack(), how=dialect, parts=_name_a_column(sqlite))
            report()
        if _stops(sqlite, text, [given[index + 1 :], named]):
            return (
                send(*owner, given[index], []) if send.__name__ == "executemany" else send(*owner, _NO_ROWS)
            )
        if not (orders.trials and is_marked(text)):
            return send(*given, **named)
        try:
            result = send(*given, **named)
        except Exception as error:
            report(outcome=str(error))
            raise
        return _await(result, report) if type(result).__name__ == "coroutine" else result

    return wrapper


async def _await(pending: Any, report: Any) -> Any:
    try:
        return await pending
    except Exception as error:
        report(outcome=str(error))
        raise


def _read_statement(statement: Any, cursor: Any) -> str:
    if hasattr(statement, "as_string"):  # psycopg has composed it
        return str(statement.as_string(cursor))
    return os.fsdecode(statement) if type(statement) is bytes else str(statement)


def _stops(sqlite: Any, statement: str, values: Any) -> bool:
    text = rest = " ".join(statement.split())
    for trial in orders.trials:  # it undoes itself
        rest = re.sub(re.escape(trial), "", steady(rest), flags=re.IGNORECASE)
    if not re.search(_WRITES, rest) or find_library() == "coverage":
        return False
    if sqlite is not None and not _lasts(sqlite):
        return False
    # The values tell one row's deletion from another's. They may be private, so only their digest is noted.
    if not re.fullmatch(_ONLY_ADDS, text):
        text += f" -- {source_hash(0, steady(repr(values)).encode()).hex()}"
    return is_stopped("sql", text)


def _ask(connection: Any, statement: str) -> list[Any] | None:
    try:
        cursor = connection.cursor()
        cursor.row_factory = None
        return list(cursor.execute(statement).fetchall())
    except Exception:
        return None


def _lasts(connection: Any) -> bool:
    """A database in memory or in a temporary file is the run's own."""
    if (rows := _ask(connection, "PRAGMA database_list")) is None:
        return True
    return any(
        file and not is_temporary(file, os.path.realpath(file)) for file in (os.fsdecode(r[2]) for r in rows)
    )


def _name_a_column(sqlite: Any) -> list[str]:
    rows = sqlite and _ask(sqlite, _A_COLUMN)
    return list(map(os.fsdecode, rows[0])) if rows else []
