"""Whether a source starts processes, runs SQL, or writes or deletes files. In doubt, it does."""

import re

from oneturn_conformance.gate.capture.literals.source import STRING, Source

# Patterns for the code, in which comments are gone and every string but a file's mode is emptied.
_PROCESSES = r"""
    exec\.Command\w* StartProcess syscall\.Exec ProcessBuilder getRuntime ProcessStartInfo Process\.Start
    Command::new subprocess Open3 shell_exec passthru proc_open create_subprocess_\w+ os\.(exec|spawn)\w*
    (exec|execFile|spawn)Sync execFile execa Deno\.Command (system|popen|spawn)[("] (?<!\.)exec[("]
"""
_SQL = r"""
    execute(Update|Query|Batch|many|script|_batch) Execute(NonQuery|Reader|Scalar|Sql)\w* prepareStatement
    create(Native)?Query [Jj]dbcTemplate (query|execute)Raw\w* sqlx rusqlite diesel sqlite3? PDO mysqli\w*
    psycopg\d? pymysql sqlalchemy duckdb gorm ActiveRecord
    (db|tx|conn\w*|cur\w*|pool|pdo|stmt|statement)(\.|->)(?i:exec|query|prepare)\w*
"""
_FILES = r"""
    (os|ioutil)\.(?i:writefile|create|openfile|remove|rename|replace|truncate)\w*
    (Files?|Directory|FileUtils|IO|fs|promises)(\.|::)(?i:write|append|create|copy|move|rename|replace)\w*
    (Files?|Directory|FileUtils|fs|promises)(\.|::)(?i:delete|remove|truncate|rm|mv|cp)\w*
    (write|append)(Text|Bytes|File|FileSync) write_(text|bytes) file_put_contents newBufferedWriter
    File(Writer|OutputStream) newOutputStream StreamWriter OpenOptions shutil deleteRecursively delete\(\)
    rmSync rmtree unlink(Sync)? rmdir(Sync)? remove_(file|dir|dir_all)
    f?open\([^\n]{0,200}?"([wax]|r.?\+)[bt+]*"
"""
_MODULES = (
    "child_process",
    "node:child_process",
    "os/exec",
    "database/sql",
    "pg",
    "mysql2",
    "better-sqlite3",
)
# A prompt can begin "Select a label from", so a query in small letters needs one more clause.
_STATEMENT = r"""
    ^(\w?["'])?\W{0,20}
    ( (?-i:SELECT\s.{0,500}?\sFROM) | select\s.{0,500}?\sfrom\s+\w+\s+(where|order|limit|join)
    | insert\s+into | update\s+\S+\s+set | delete\s+from | (drop|alter|create|truncate)\s+table )\b
"""


def can_act(source: Source) -> bool:
    # A piece of a string with code in it has no value, and stands as it was written.
    texts = [str(token.value or token.text) for token in source.tokens if not token.is_name]
    if any(text in _MODULES or re.search(_STATEMENT, text, re.I | re.S | re.X) for text in texts):
        return True
    names = "|".join((_PROCESSES + _SQL + _FILES).split())
    # No match ends inside a word. In Ruby and PHP, backticks run a command.
    return bool(re.search(rf"\b({names})(?!(?<=\w)\w)|`", _write_code(source)))


def _write_code(source: Source) -> str:
    pieces = []
    for index, token in enumerate(source.tokens):
        before = source[index - 1]
        pieces.append("\n" if token.line > before.line else " " * (token.is_name and before.is_name))
        if token.text == STRING or (token.value is None and not token.is_name and len(token.text) > 3):
            pieces.append(f'"{token.value}"' if re.fullmatch("[rwaxbt+]{1,3}", str(token.value)) else '""')
        else:
            pieces.append(token.text if source.language in ("ruby", "php") else token.text.replace("`", '"'))
    return "".join(pieces)
