"""Watches the statements that database drivers send.

One that is stopped is exchanged for one that does nothing, so that the driver itself gives the answer.
"""

from __future__ import annotations

import os
import re
from _imp import source_hash
from functools import partial

from ..orders import is_gates_thread, orders
from ..own_code import find_library
from ..patches import patch
from .fence import is_stopped, steady
from .temporary import is_temporary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The methods whose first argument is a statement, and whose others are its values.
_DRIVERS = {
    "_sqlite3": "Connection.execute Connection.executemany Connection.executescript "
    "Cursor.execute Cursor.executemany Cursor.executescript",
    "psycopg": "Cursor.execute Cursor.executemany AsyncCursor.execute AsyncCursor.executemany",
    "psycopg2.extensions": "cursor.execute cursor.executemany",
    "asyncpg.connection": "Connection.execute Connection.executemany Connection.fetch Connection.fetchrow "
    "Connection.fetchval",
    "pymysql.connections": "Connection.query",
    "MySQLdb.connections": "Connection.query",
    "duckdb": "DuckDBPyConnection.execute DuckDBPyConnection.executemany DuckDBPyConnection.sql",
}
# Dialects differ in how they quote, so such a word counts even inside a text.
_WRITES = (
    r"(?i)\b(insert|(?<!for )update|delete|merge|replace(?! ?\()|create|alter|drop|truncate|rename|grant"
    r"|revoke|into|setval|pg_terminate_backend|dblink\w*|lo_\w+)\b|(^|;|\*/|--.*) ?(call|do|exec|execute"
    r"|copy|load|vacuum|reindex|attach|refresh|comment|kill|shutdown|flush|purge|reset|reassign|install"
    r"|set (global|persist|password)|pragma\b[^;]*=)\b"
)
_ONLY_ADDS = r"(?i)insert into (?!.*\b(update|delete|replace)\b)[^;]*;?"
_NO_ROWS = "SELECT 1 WHERE 1 = 0"


def install() -> None:
    for module, methods in _DRIVERS.items():
        patch(module, methods, partial(_wrap_statement, module == "_sqlite3"))


def _wrap_statement(is_sqlite: bool, send: Any) -> Any:
    def wrapper(self: Any, /, *given: Any, **named: Any) -> Any:
        if (
            given
            and orders.watches_effects
            and _stops(self if is_sqlite else None, given[0], [given[1:], named])
        ):
            return send(self, given[0], []) if send.__name__ == "executemany" else send(self, _NO_ROWS)
        return send(self, *given, **named)

    return wrapper


def _stops(sqlite: Any, statement: Any, values: Any) -> bool:
    text = " ".join((os.fsdecode(statement) if type(statement) is bytes else str(statement)).split())
    if not re.search(_WRITES, text) or is_gates_thread() or find_library() == "coverage":
        return False
    if sqlite is not None and not _lasts(getattr(sqlite, "connection", sqlite)):
        return False
    # The values tell one row's deletion from another's. They may be private, so only their digest is noted.
    if not re.fullmatch(_ONLY_ADDS, text):
        text += f" -- {source_hash(0, steady(repr(values)).encode()).hex()}"
    return is_stopped("sql", text)


def _lasts(connection: Any) -> bool:
    """A database in memory or in a temporary file is the run's own."""
    try:
        cursor = connection.cursor()
        cursor.row_factory = None
        files = [os.fsdecode(row[2]) for row in cursor.execute("PRAGMA database_list").fetchall()]
    except Exception:
        return True
    return any(file and not is_temporary(file, os.path.realpath(file)) for file in files)
