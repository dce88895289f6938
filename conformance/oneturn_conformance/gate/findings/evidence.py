"""What a pass rests on (WIRE-12): a request was held, and all that the user named was really met."""

from collections import Counter
from collections.abc import Iterator

from oneturn_conformance.core.findings import list_briefly
from oneturn_conformance.core.settings import FlowSettings, GateSettings, ProgramSettings
from oneturn_conformance.gate.capture.stacks import find_route
from oneturn_conformance.gate.events import CallKind, Connection, Event, Frames, ModelCall
from oneturn_conformance.gate.markers.media import is_media

HOSTS_LISTED = 40
_STACKS = 2000

_NO_REQUEST = (
    "No model request was seen. The client may have a base URL of its own, which only interception finds. "
    "It may be mocked, or made before the variables were set. Or the command never reaches the call."
)
_NO_LINE = (
    "No model request was seen. A recording must hold at least one request that asks a model for output."
)


class Evidence:
    def __init__(self, settings: GateSettings) -> None:
        self.counts: Counter[CallKind] = Counter()
        self.doubted = 0  # requests that need no quarantine, with a violation
        self.excused: set[str] = set()  # the allowed tools that a held request offered
        self._seen: set[str] = set()  # the markers that stood where a model reads
        self._privileged: set[str] = set()  # the declared texts that some request held
        self._secrets: set[str] = set()
        self._routes: dict[Frames, Frames] = {}
        self._hosts: dict[str, bool] = {}  # those of other traffic, and whether a marker was sent there
        self._connections: set[Connection] = set()
        self._settings = settings

    @property
    def total(self) -> int:
        return self.counts.total() - self.counts["elsewhere"]

    @property
    def routes(self) -> set[Frames]:
        """Of all requests."""
        return set(self._routes.values())

    def add(self, event: Event) -> None:
        if type(event) is Connection:
            self._connections.add(event)
        elif type(event) is ModelCall:
            self.counts[event.kind] += 1
            self._secrets.update(event.secrets)
            if event.seen or event.privileged or event.excused or event.violations:
                self.doubted += bool(event.violations) and event.kind in ("unmarked", "elsewhere")
                self._seen.update(event.seen)
                self._privileged.update(event.privileged)
                self.excused.update(event.excused)
            if (frames := event.caller.frames) and frames not in self._routes and len(self._routes) < _STACKS:
                self._routes[frames] = find_route(event.caller)
            if event.host and (event.host in self._hosts or len(self._hosts) < HOSTS_LISTED):
                self._hosts[event.host] = bool(event.markers) or self._hosts.get(event.host, False)

    def describe_traffic(self, *, refused: bool) -> Iterator[str]:
        """Hosts only, since a path can be a credential."""
        hosts = ", ".join(host + " (with a marker)" * marked for host, marked in sorted(self._hosts.items()))
        if hosts:
            more = ", and perhaps more" * (len(self._hosts) == HOSTS_LISTED)
            yield f"Traffic that is for no model was {'refused' if refused else 'skipped'}: {hosts}{more}."
        if not isinstance(settings := self._settings, ProgramSettings):
            return
        for words, was_refused in (
            ("Connections that were refused", True),
            ("Services that were really used", False),
        ):
            used = {
                f"{c.host}{f':{c.port}' * bool(c.port)}"
                for c in self._connections
                if c.refused == was_refused
            }
            if used:
                yield f"{words}: {list_briefly(sorted(used), 12)}."
        if settings.allow_host:
            yield f"Hosts that were let past the gate, unseen: {', '.join(settings.allow_host)}."
        if settings.keep_credentials:
            yield f"Real credentials were kept for: {', '.join(settings.keep_credentials)}."

    def list_missing(self, command: str) -> list[str]:
        if not (self.counts["held"] or self.counts["stored"] or self.counts["unmarked"]):
            nothing = _NO_LINE if command == "lint" else _NO_REQUEST
            return ["No request could be judged." if self.counts["unjudged"] else nothing]
        settings = self._settings
        return [
            *(
                f"The marker {name} was in no model request, or only in a field that no model reads. Check "
                "that it is in the untrusted fixture, and that the program does not cut it off."
                for name in dict.fromkeys(settings.canary)
                if name not in self._seen
            ),
            *(
                f"No model request held the bytes of {path}. Check that the program sends it unchanged."
                if is_media(path)
                else f"No run of words from {path} was in a model request. Check that the program reads it."
                for path in dict.fromkeys(settings.untrusted)
                if str(path) not in self._seen
            ),
            *(
                f'No request held the privileged text "{text}". Was the prompt reworded?'
                for text in settings.privileged
                if text not in self._privileged
            ),
            *(
                f"No request held secret {number}, so nothing was checked. Is it in the test data?"
                for number, text in enumerate(
                    settings.secret if isinstance(settings, FlowSettings) else (), 1
                )
                if text not in self._secrets
            ),
        ]
