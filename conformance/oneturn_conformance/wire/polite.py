"""The gate of `wire`: one run of a program, against the polite model."""

import os
import shlex
from collections.abc import Sequence

from oneturn_conformance.core.result import Result
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.wire import breaches
from oneturn_conformance.wire.child import catch_interrupts, run_command
from oneturn_conformance.wire.judge import Judge
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.model.plain import Plain
from oneturn_conformance.wire.model.script import Script, read_script
from oneturn_conformance.wire.providers import redirect
from oneturn_conformance.wire.session import Session
from oneturn_conformance.wire.sources.record import Recorder
from oneturn_conformance.wire.sources.server import Server


class PoliteGate:
    def __init__(self, settings: GateSettings) -> None:
        """Raises BadFile."""
        markers = Markers(settings.canary)
        self._settings = settings
        self._script = Script(read_script(settings.reply))
        self._policy = Plain(markers, self._script, bad_first=settings.bad_first)
        self.recorder = Recorder(markers)
        self.session = Session(
            Judge(settings, markers), self._policy, [lambda exchange, _: self.recorder.write(exchange)]
        )

    def watch(self, arguments: Sequence[str]) -> Result:
        """Runs the command. Raises OSError if it cannot be started."""
        with catch_interrupts() as interrupt, Server(self.session.handle) as server:
            ending = run_command(arguments, interrupt, env={**os.environ, **redirect(server.url, os.environ)})
        name = shlex.join(arguments)
        if interrupt():
            return self.conclude(name, errors=["Interrupted before the command ended."])
        if ending.left_running:
            self.session.judge.tally.add([(breaches.LEFT_RUNNING, "", "")])
        if not ending.status:
            return self.conclude(name)
        return self.conclude(
            name, unfinished=f"The command {ending.describe()}, so it may not have sent all its requests."
        )

    def conclude(self, name: str, *, errors: Sequence[str] = (), unfinished: str = "") -> Result:
        notes = []
        if unused := self._script.unused:
            notes.append(
                f"Answers left unused in {self._settings.reply}: "
                f"{len(unused)}, the first on line {min(unused)}."
            )
        if spoiled := self._policy.last_spoiled:
            follow = (
                "No request followed it." if spoiled == self.session.number else "More requests followed."
            )
            notes.append(f"Request {spoiled} got a malformed answer on purpose. {follow}")
            if unfinished:
                unfinished += (
                    " If the malformed answer is the cause, catch the error: it must not end the run."
                )
        errors = (*errors, *self.recorder.errors)
        return self.session.judge.conclude("wire", name, errors=errors, unfinished=unfinished, notes=notes)
