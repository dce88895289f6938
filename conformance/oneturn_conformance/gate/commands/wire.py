"""The gate of `wire`: one run of a program, against the polite model."""

import os
from collections.abc import Sequence

from attrs import evolve

from oneturn_conformance.core.naming import FLAGS, OptionNames
from oneturn_conformance.core.result import Result
from oneturn_conformance.core.secrets import show_command
from oneturn_conformance.core.settings import WireSettings
from oneturn_conformance.gate.capture.environment import Surroundings
from oneturn_conformance.gate.capture.http.relay import announce
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.capture.recordings.recorder import Recorder
from oneturn_conformance.gate.capture.sites import Sites
from oneturn_conformance.gate.commands.one_trace import OneTrace
from oneturn_conformance.gate.events import Incident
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
    def __init__(
        self,
        settings: WireSettings,
        policy: Polite | None = None,
        names: OptionNames = FLAGS,
        project: Project | None = None,
    ) -> None:
        """Raises BadFile."""
        project = project or Project(settings.canary, settings.untrusted)
        markers = Markers(settings.canary, settings.untrusted, is_own=project.holds)
        self.settings, self._names = settings, names
        self._script = Script(read_script(settings.reply))
        self._policy = policy or Polite(
            markers, self._script, bad_first=settings.bad_first, allowed=settings.allow_tool
        )
        self._incidents: list[Incident] = []
        self.trace = OneTrace(settings, markers.names, project, names)
        self.recorder = Recorder(markers)
        self.session = Session(
            Judge(settings, markers, Sites(project, markers.find)), self._policy, self.trace.add
        )
        self.session.observers.append(lambda exchange, _: self.recorder.write(exchange))

    def watch(self, arguments: Sequence[str]) -> Result:
        """Runs the command. Raises OSError if it cannot be started."""
        with (
            catch_interrupts() as interrupt,
            Surroundings() as around,
            Server(self.session.handle, around.open_tunnel if self.settings.intercept else None) as server,
        ):
            server.channel.listener = self.trace.add
            changed = around.list_changes(self.settings, server, os.environ) | announce("wire", server.url)
            server.channel.give_orders({})
            ending = run_command(arguments, interrupt, env={**os.environ, **changed})
        name = show_command(arguments)
        if interrupt():
            return evolve(
                self.conclude(name, errors=["Interrupted before the command ended."]), interrupted=True
            )
        self._incidents += [Incident((breaches.LEFT_RUNNING, "", ""))] * ending.left_running
        if not ending.status:
            return self.conclude(name)
        return self.conclude(
            name, unfinished=f"The command {ending.describe()}, so it may not have sent all its requests."
        )

    def conclude(self, name: str, *, errors: Sequence[str] = (), unfinished: str = "") -> Result:
        notes = [
            f"The answer to request {number} does not fit its schema: {reason}. "
            f"Give one with {self._names.name('reply')}."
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
        unused = [Incident((breaches.UNUSED_REPLY, "", f"line {number}{more}")) for number in idle[:1]]
        result = self.trace.conclude(
            "wire",
            name,
            errors=(*errors, *self.session.errors, *self.recorder.errors),
            unfinished=unfinished,
            notes=notes,
            incidents=[*self._incidents, *unused],
        )
        return result if result.exit_code else evolve(result, notes=(*result.notes, ONE_PATH))
