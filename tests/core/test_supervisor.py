"""No process that a command starts gets away, and the command runs as it would without us."""

import os
import signal
import subprocess
import sys

import pytest

from oneturn_conformance.core import keeper, supervisor
from oneturn_conformance.core.supervisor import Supervised

ESCAPES = {
    "in the background": "sleep 60 &",
    "in a group of its own": "timeout 60 sleep 60 &",
    "in a session of its own": "setsid sleep 60 &",
    "deaf to signals": "trap '' TERM; env -i setsid sleep 60 &",
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only the process group is followed")


@pytest.fixture
def measured(monkeypatch):
    """The keeper skips `site` for speed, and with it the hook that starts coverage."""
    monkeypatch.setattr(supervisor, "_BARE", ())


@on_linux
@pytest.mark.parametrize("script", ESCAPES.values(), ids=ESCAPES)
def test_a_process_left_behind_is_noticed_and_ended(script, monkeypatch, measured):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)
    with Supervised(["sh", "-c", script], stdout=subprocess.PIPE) as command:
        assert command.wait(30) == 0
        assert not command.wait_for_all()
        command.stop(signal.SIGTERM)
        command.kill()
        assert command.stdout.read() == b""  # it would block while the sleeper held the pipe


@on_linux
def test_killing_the_supervisor_ends_the_command():
    script = "setsid sleep 60 & echo started; sleep 60"
    code = f"import {supervisor.__name__} as s; s.Supervised(['sh', '-c', {script!r}]).wait(60)"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        process.kill()
        assert process.communicate(timeout=30)[0] == b""


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 7", 7), ("kill -s TERM 0", -signal.SIGTERM), ("kill -s PIPE $$", -signal.SIGPIPE)],
)
def test_the_status_is_the_commands_own(script, status, measured):
    with Supervised(["sh", "-c", script]) as command:
        assert (command.wait(30), command.wait_for_all()) == (status, True)


def test_the_command_gets_the_given_environment_and_no_descriptor_of_ours():
    code = "import os; print(os.environ['GIVEN'], sorted(os.listdir('/dev/fd')))"
    environment = os.environ | {"GIVEN": "yes"}
    with Supervised([sys.executable, "-S", "-c", code], env=environment, stdout=subprocess.PIPE) as command:
        assert command.stdout.read() == b"yes ['0', '1', '2', '3']\n"  # the last is the listing's


@pytest.mark.parametrize("name", ["no-such-program", ""])
def test_a_command_that_cannot_start_raises(name, measured):
    with pytest.raises(FileNotFoundError):
        Supervised([name])


def test_the_keeper_finds_and_signals_a_child_of_a_child():
    with subprocess.Popen(["sh", "-c", "sleep 60 & echo $!; wait $!"], stdout=subprocess.PIPE) as shell:
        grandchild = int(shell.stdout.readline())
        assert {shell.pid, grandchild} <= set(keeper.list_descendants())
        assert keeper.send(signal.SIGTERM, [grandchild])
    assert shell.returncode == 128 + signal.SIGTERM
    assert grandchild not in keeper.list_descendants()
