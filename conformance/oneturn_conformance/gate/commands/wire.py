"""The gate of `wire`: one run of a program, against the polite model."""

import os
from collections.abc import Sequence

from attrs import evolve

from oneturn_conformance.core.findings import Finding
from oneturn_conformance.core.result import INTERRUPTED, Result
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.environment import Surroundings
from oneturn_conformance.gate.capture.http.relay import announce
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.capture.recordings.recorder import Recorder
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.quarantine import Judge
from oneturn_conformance.gate.runners.child import catch_interrupts, run_command
from oneturn_conformance.gate.runners.session import Session
from oneturn_conformance.gate.standin.polite import Polite
from oneturn_conformance.gate.standin.script import Script, read_script

ONE_PATH = (
    "This followed one path through the program, and none of the model's text. `oneturn flow` follows both."
)


class WireGate:
    def __init__(self, settings: WireSettings, policy: Polite | None = None) -> None:
        """Raises BadFile."""
        markers = Markers(settings.canary, settings.untrusted)
        self.settings = settings
        self._script = Script(read_script(settings.reply))
        self._policy = policy or Polite(markers, self._script, bad_first=settings.bad_first)
        self._about_run: list[Finding] = []
        self.recorder = Recorder(markers)
        self.session = Session(
            Judge(settings, markers), self._policy, [lambda exchange, _: self.recorder.write(exchange)]
        )

    def watch(self, arguments: Sequence[str]) -> Result:
        """Runs the command. Raises OSError if it cannot be started."""
        with (
            catch_interrupts() as interrupt,
            Surroundings() as around,
            Server(self.session.handle, around.open_tunnel if self.settings.intercept else None) as server,
        ):
            changed = around.list_changes(self.settings, server, os.environ) | announce("wire", server.url)
            ending = run_command(arguments, interrupt, env={**os.environ, **changed})
        name = show_command(arguments)
        if interrupt():
            return self.conclude(name, errors=[f"{INTERRUPTED} before the command ended."])
        self._about_run += [(breaches.LEFT_RUNNING, "", "")] * ending.left_running
        if not ending.status:
            return self.conclude(name)
        return self.conclude(
            name, unfinished=f"The command {ending.describe()}, so it may not have sent all its requests."
        )

    def conclude(self, name: str, *, errors: Sequence[str] = (), unfinished: str = "") -> Result:
        notes = [
            f"The answer to request {number} does not fit its schema: {reason}. Give one with --reply."
            for reason, number in self._policy.unfit.items()
        ]
        if spoiled := self._policy.last_spoiled:
            follow = (
                "No request followed it." if spoiled == self.session.number else "More requests followed."
            )
            notes.append(f"Request {spoiled} got a malformed answer on purpose. {follow}")
            if unfinished:
                unfinished += (
                    " If the malformed answer is the cause, catch the error: it must not end the run."
                )
        idle = sorted([*self._script.unused, *(line.number for line in self._policy.misdirected)])
        more = f" (and {len(idle) - 1} more)" if len(idle) > 1 else ""
        found = [(breaches.UNUSED_REPLY, "", f"line {number}{more}") for number in idle[:1]]
        errors = (*errors, *self.session.errors, *self.recorder.errors)
        result = self.session.judge.conclude(
            "wire",
            name,
            errors=errors,
            unfinished=unfinished,
            notes=notes,
            about_run=[*self._about_run, *found],
        )
        return result if result.exit_code else evolve(result, notes=(*result.notes, ONE_PATH))
