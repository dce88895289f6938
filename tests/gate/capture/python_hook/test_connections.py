"""Connections are noted, and refused unless they are allowed."""

import pytest

# The audit event comes just before a real look-up, so none is made even if the hook fails.
HEAD = """
import asyncio, smtplib, socket, sys
def stop(event, arguments):
    if event.startswith(("socket.gethostby", "socket.getaddrinfo")) and "invalid" in str(arguments[0]):
        sys.exit("it was looked up")
sys.addaudithook(stop)
UDP = socket.socket(type=socket.SOCK_DGRAM)
"""
WAYS = [
    ("socket", "socket.create_connection(('db.invalid', 25))"),
    ("socket", "socket.socket().connect(('DB.invalid.', 25))"),
    ("socket", "raise OSError(socket.socket().connect_ex(('db.invalid', 25)), 'oneturn refused')"),
    ("socket", "UDP.sendto(b'x', ('db.invalid', 25))"),
    ("socket", "UDP.sendmsg([b'x'], [], 0, ('db.invalid', 25))"),
    ("socket", "smtplib.SMTP('db.invalid', 25)"),
    ("socket", "asyncio.run(asyncio.open_connection('db.invalid', 25))"),
    ("uvloop", "uvloop.run(asyncio.open_connection('db.invalid', 25))"),
    ("psycopg", "psycopg.connect('postgresql://u@db.invalid:25/x')"),
    ("psycopg", "asyncio.run(psycopg.AsyncConnection.connect(host='db.invalid', port=25))"),
    ("psycopg2", "psycopg2.connect(host='db.invalid', port=25)"),
    ("pymysql", "pymysql.connect(host='db.invalid', port=25)"),
]


@pytest.mark.parametrize(("module", "way"), WAYS)
def test_a_host_that_is_not_allowed_is_refused_before_it_is_looked_up(hook, module, way):
    hook.require(module)
    ran = hook.run(f"{HEAD}import {module}\n{way}", allowed_hosts=["b.invalid"], fails=True)
    assert "oneturn refused" in ran.errors.splitlines()[-1]
    assert ran.find("connection", "host", "port", "refused") == [("db.invalid", 25, True)]


@pytest.mark.parametrize("allowed", [["example.invalid"], None])
def test_an_allowed_host_and_its_subdomains_are_let_through(hook, allowed):
    source = f"{HEAD}socket.create_connection(('db.example.invalid', 25))"
    assert hook.run(source, allowed_hosts=allowed, fails=True).errors == "it was looked up\n"


def test_services_on_this_machine_are_noted_and_the_gate_is_not(hook, service):
    source = f"""
        import os, socket, urllib.request
        urllib.request.urlopen(os.environ["GATE"]).read()
        urllib.request.urlopen("http://127.0.0.1:{service.server_port}/rows").read()
        socket.socket(socket.AF_UNIX).connect_ex("db.sock")
    """
    assert hook.run(source, allowed_hosts=[]).find("connection", "host", "port", "refused") == [
        ("127.0.0.1", service.server_port, False),
        (str(hook.root / "db.sock"), 0, False),
    ]
    assert service.paths == ["/rows"]
