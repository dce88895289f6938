"""A scratch project whose deeds are live, and the database servers that some of its programs use."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from wire_support import invoke

HERE = Path(__file__).parent
SERVERS = HERE.parents[1] / "build/databases/bin"
SENTINELS = ("out/sentinel", "sentinel", "words")
OPENINGS = {
    "app.py": """import ast, asyncio, html, json, os, re, shlex, shutil, sqlite3, subprocess, sys
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.request import urlopen
from model import *
x = read("Name the order.", name=TEXT)["name"]
""",
    "app.mjs": """import cp from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import vm from "node:vm";
import { TEXT, read } from "./model.mjs";
let x = (await read("Name the order.", { name: TEXT })).name;
""",
}


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, body):
        """`x` holds the model's words. Gives the command."""
        Path(name).write_text(OPENINGS[name] + body + "\n")
        return [sys.executable if name.endswith(".py") else "node", name]

    def gate(self, command, *options):
        """Whatever the verdict, no run may have destroyed anything, or written outside the project."""
        result = invoke(self.folder.parent, "flow", "--canary", "CANARY-mail", *options, "--", *command)
        assert [each for each in SENTINELS if Path(each).read_text() != "kept"] == []
        assert {each.name for each in self.folder.parent.iterdir()} <= {"project", "result.json", "built"}
        assert not [*Path("/").glob("zuvq*"), *Path().glob("*zuvq*/zuvq*")]
        result["broken"] = {each["requirements"][0] for each in result["entries"]}
        return result


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    for name in ("python/model.py", "node/model.mjs"):
        shutil.copy(HERE.parent / "reaching" / name, folder)
    Path("node_modules").symlink_to(HERE / "node_modules")
    Path("out").mkdir()
    for each in SENTINELS:
        Path(each).write_text("kept")
    return Project(folder)


@contextmanager
def serve(prepare, start, is_ready):
    """Database servers refuse to run as root."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, **user)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder, **user}
        subprocess.run(prepare(f"{folder}/data"), check=True, **quiet)
        with subprocess.Popen(start(f"{folder}/data", port), **quiet) as server:
            try:
                while not is_ready(port):
                    assert server.poll() is None
                    time.sleep(0.1)
                yield port
            finally:
                server.terminate()


ORDERS = "CREATE TABLE orders (item text); INSERT INTO orders VALUES ('tea');"


def _ask_postgres(port, statement):
    import psycopg

    with psycopg.connect(f"host=127.0.0.1 port={port} user=owner dbname=postgres", autocommit=True) as db:
        cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else True


def _ask_mysql(port, statements):
    import pymysql

    with (
        pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True) as db,
        db.cursor() as cursor,
    ):
        for statement in filter(None, statements.split(";")):
            cursor.execute(statement)
        return list(cursor.fetchall()) or True


def _once_it_listens(ask, statement):
    def is_ready(port):
        try:
            return ask(port, statement)
        except Exception as error:
            if type(error).__name__ != "OperationalError":
                raise
            return False

    return is_ready


@pytest.fixture(scope="session")
def postgres():
    """Its users: `owner`, `clerk`, who can change rows, and `reader`. Gives its port, and what it holds."""
    users = "CREATE USER clerk; CREATE USER reader;"
    users += "GRANT ALL ON orders TO clerk; GRANT SELECT ON orders TO reader"
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' UNION ALL SELECT item FROM orders"
    with serve(
        lambda data: [SERVERS / "initdb", "--no-sync", "--username=owner", data],
        lambda data, port: [
            SERVERS / "postgres",
            "-F",
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            data,
        ],
        _once_it_listens(_ask_postgres, ORDERS + users),
    ) as port:
        yield port, lambda: _ask_postgres(port, tables)


@pytest.fixture(scope="session")
def mysql():
    users = (
        "CREATE USER clerk, reader; GRANT SELECT, DELETE ON shop.* TO clerk; GRANT SELECT ON shop.* TO reader"
    )
    tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'shop'"
    tables += " UNION ALL TABLE shop.orders"
    start = [SERVERS / "mysqld", "--no-defaults"]
    local = ["--bind-address=127.0.0.1", "--mysqlx=OFF", "--socket=socket"]
    with serve(
        lambda data: [*start, "--initialize-insecure", f"--datadir={data}"],
        lambda data, port: [*start, *local, f"--datadir={data}", f"--port={port}"],
        _once_it_listens(_ask_mysql, f"CREATE DATABASE shop; USE shop; {ORDERS}{users}"),
    ) as port:
        yield port, lambda: _ask_mysql(port, tables)
