"""What a pass rests on (WIRE-12): a request was held, and all that the user named was really met."""

from collections.abc import Iterator
from typing import Literal, TypeAlias, get_args

from oneturn_conformance.core.settings import GateSettings, ProgramSettings
from oneturn_conformance.gate.capture.stacks import Frames, find_route
from oneturn_conformance.gate.exchange import Caller
from oneturn_conformance.gate.markers.search import Markers

Kind: TypeAlias = Literal["held", "unmarked", "stored", "unjudged", "harmless", "elsewhere"]

HOSTS_LISTED = 40
_ROUTES = 2000

_NO_REQUEST = (
    "No model request was seen. The client may have a base URL of its own, which only interception finds. "
    "It may be mocked, or made before the variables were set. Or the command never reaches the call."
)
_NO_LINE = (
    "No model request was seen. A recording must hold at least one request that asks a model for output."
)


class Evidence:
    def __init__(self, settings: GateSettings, markers: Markers) -> None:
        self.counts: dict[Kind, int] = dict.fromkeys(get_args(Kind), 0)
        self.seen: set[str] = set()  # the markers that stood where a model reads
        self.privileged: set[str] = set()  # the declared texts that some request held
        self.excused: set[str] = set()  # the allowed tools that a held request offered
        self.routes: set[Frames] = set()  # of all requests
        self._hosts: dict[str, bool] = {}  # those of other traffic, and whether a marker was sent there
        self._settings, self._markers = settings, markers

    @property
    def total(self) -> int:
        return sum(self.counts.values()) - self.counts["elsewhere"]

    def note_caller(self, caller: Caller) -> None:
        if len(self.routes) < _ROUTES:
            self.routes.add(find_route(caller))

    def note_elsewhere(self, host: str, marked: bool) -> None:
        if host in self._hosts or len(self._hosts) < HOSTS_LISTED:
            self._hosts[host] = marked or self._hosts.get(host, False)

    def describe_elsewhere(self, *, refused: bool) -> Iterator[str]:
        """Hosts only, since a path can be a credential."""
        hosts = ", ".join(host + " (with a marker)" * marked for host, marked in sorted(self._hosts.items()))
        if hosts:
            more = ", and perhaps more" * (len(self._hosts) == HOSTS_LISTED)
            yield f"Traffic that is for no model was {'refused' if refused else 'skipped'}: {hosts}{more}."
        if allowed := isinstance(self._settings, ProgramSettings) and self._settings.allow_host:
            yield f"Hosts that were let past the gate, unseen: {', '.join(allowed)}."

    def include(self, other: "Evidence") -> None:
        self.counts = {kind: count + other.counts[kind] for kind, count in self.counts.items()}
        self.seen |= other.seen
        self.routes |= other.routes
        for host, marked in other._hosts.items():
            self.note_elsewhere(host, marked)
        self.privileged |= other.privileged
        self.excused |= other.excused

    def list_missing(self, command: str) -> list[str]:
        if not (self.counts["held"] or self.counts["stored"] or self.counts["unmarked"]):
            nothing = _NO_LINE if command == "lint" else _NO_REQUEST
            return ["No request could be judged." if self.counts["unjudged"] else nothing]
        return [
            *(self._explain_unseen(name) for name in self._markers.names if name not in self.seen),
            *(
                f'No request held the privileged text "{text}". Was the prompt reworded?'
                for text in self._settings.privileged
                if text not in self.privileged
            ),
        ]

    def _explain_unseen(self, name: str) -> str:
        if name in self._markers.excerpts.texts:
            return (
                f"No run of words from {name} was in a model request. Check that the program reads this file."
            )
        return (
            f"The marker {name} was in no model request, or only in a field that no model reads. Check that "
            "it is in the untrusted fixture, and that the program does not cut it off."
        )
