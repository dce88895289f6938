"""Holds each request of a run to the wire's requirements. Every gate decides here.

A request that is held gets its violations from its dialect's table, from its privileges, and from where
its markers stand. `events.CallKind` lists the other kinds of request.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from oneturn_conformance.core import spec
from oneturn_conformance.core.findings import SUBJECT_LIMIT, Violation
from oneturn_conformance.core.settings import FlowSettings, GateSettings
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.capture.project import Project
from oneturn_conformance.gate.capture.sites import Sites
from oneturn_conformance.gate.events import CallKind, ModelCall, Site
from oneturn_conformance.gate.exchange import clean_path
from oneturn_conformance.gate.markers.redaction import quote
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers.endpoints import Endpoint, is_for_a_model
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.providers.tables import SYSTEM_ROLES
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.building import build, find_breaches
from oneturn_conformance.gate.rules.checks import Rule
from oneturn_conformance.gate.rules.privileges import Privileges
from oneturn_conformance.gate.rules.server_state import ServerState

_NOT_LOGGED = "its body, or the text in it, was not logged"
_QUOTED = 1000  # sites
_REPLY = 500  # characters


def is_must(violation: Violation) -> bool:
    return spec.requirements()[violation[0].requirement].level == "MUST"


@lru_cache(256)
def _build_rule(endpoint: Endpoint) -> tuple[Rule, list[Violation]]:
    """The rule for its bodies, and what its path alone shows."""
    return build(endpoint.body), [(breach, "", "") for breach in find_breaches(endpoint.implied)]


def _is_placeholder(body: Json) -> bool:
    """What a logger writes in place of a body, such as {"_truncated": true}."""
    return type(body) is dict and bool(body) and all(key.startswith("_") for key in body)


def _call(
    request: Request, kind: CallKind, markers: Sequence[str] = (), found: Sequence[Violation] = ()
) -> ModelCall:
    exchange = request.exchange
    return ModelCall(exchange.number, exchange.path, kind, exchange.caller, tuple(markers), tuple(found))


def _unjudged(request: Request, cause: str) -> ModelCall:
    return _call(request, "unjudged", (), [(breaches.UNREADABLE, "", cause)])


class Judge:
    """For the requests of one run."""

    def __init__(self, settings: GateSettings, markers: Markers, sites: Sites | None = None) -> None:
        self.settings, self.markers = settings, markers
        self.sites = sites or Sites(Project(paths=()), markers.find)
        self.echoes: set[str] = set()  # see `Sites.find`
        self._privileges = Privileges(settings, markers)
        self._server_state = ServerState()
        self._guarded = settings.guarded if isinstance(settings, FlowSettings) else set()
        self._secrets = Markers(settings.secret if isinstance(settings, FlowSettings) else ())
        self._model_hosts: set[str] = set()  # whatever else goes to one of these is judged too
        self._seen: set[str] = set()
        self._quoted: set[tuple[str, tuple[str, ...]]] = set()
        self._leaks: dict[Hashable, Site] = {}

    def is_elsewhere(self, request: Request) -> bool:
        host = request.exchange.foreign
        return bool(host) and not is_for_a_model(
            request.exchange, request.endpoint, host in self._model_hosts
        )

    def judge(self, request: Request, *, with_site: bool = False) -> ModelCall:
        """A call with a violation has its site in any case, or that of an earlier one from its place."""
        exchange = request.exchange
        if exchange.foreign and self.is_elsewhere(request):
            unread: list[Violation] = (
                [] if exchange.path else [(breaches.UNREAD_TUNNEL, "", exchange.foreign)]
            )
            call = _call(request, "elsewhere", self.markers.find(exchange.body), unread)
            return call._replace(host=exchange.foreign)
        if exchange.unreadable:  # nothing shows that it had no marker
            call = _unjudged(request, exchange.unreadable)
        elif exchange.only_reads:
            call = _call(request, "harmless")
        elif request.endpoint.kind == "generating":
            if exchange.foreign:
                self._model_hosts.add(exchange.foreign)
            call = self._judge_generating(request)
        else:
            call = self._judge_other(request)
        if with_site:
            return self._locate(request, call)
        if not (call.violations and any(map(is_must, call.violations))):
            return call
        # A log repeats a leak very often. A report shows only its first request, and the rest are counted.
        leak = (self.sites.identify_place(request), call.violations, call.markers)
        if site := self._leaks.get(leak):
            return call._replace(site=site)
        call = self._locate(request, call)
        if len(self._leaks) < _QUOTED:
            self._leaks[leak] = call.site
        return call

    def note_answer(self, request: Request) -> None:
        """For a request with every marker that is not judged anew. A later one may continue it."""
        if request.exchange.answer_id is not None and request.endpoint.answer_id and self.markers.names:
            self._server_state.follow(request.endpoint, request.exchange, True, [])

    def _locate(self, request: Request, call: ModelCall) -> ModelCall:
        site, body = self.sites.find(request, self.echoes), request.exchange.body
        results = request.asked.list_results() if call.markers else ()
        excerpt = ""
        if call.violations and call.markers and len(self._quoted) < _QUOTED:  # it is slow, so once for a site
            if (site.key, call.markers) not in self._quoted:
                excerpt = quote(body, call.markers[0], self.markers)
            self._quoted.add((site.key, call.markers))
        return call._replace(
            site=site,
            tools=tuple(tool.name for tool in request.asked.tools),
            results=tuple(
                dict.fromkeys((m, tool) for tool, text in results for m in self.markers.find(text))
            ),
            excerpt=excerpt,
            opening=request.endpoint.read_opening(body),
            replies=self._list_replies(request) if self._guarded else (),
            secrets=tuple(self._secrets.find(body)),
        )

    def _list_replies(self, request: Request) -> tuple[tuple[str, str], ...]:
        turns, results = request.asked.turns, list(request.asked.list_results())
        since = max((n for n, turn in enumerate(turns) if turn.role == "model"), default=0)
        latest = results[len(results) - sum(turn.role == "result" for turn in turns[since:]) :]
        return tuple(
            (tool, text[:_REPLY]) for tool, text in latest if tool in self._guarded or tool == "a tool"
        )

    def _judge_other(self, request: Request) -> ModelCall:
        exchange, kind, body = request.exchange, request.endpoint.kind, request.exchange.body
        if kind == "look-up":
            return _call(request, "harmless")
        carried, path = self.markers.find(body), clean_path(exchange.path)[:SUBJECT_LIMIT]
        is_lost = _is_placeholder(body) or (kind == "storage" and body is None)
        if exchange.logged and self.markers.names and is_lost:
            call = _unjudged(request, _NOT_LOGGED)
        elif kind not in ("other", "unknown") and not (kind == "listing" and body):
            stored = [(breaches.MARKER_STORED, self.markers.locate(body, name), name) for name in carried]
            call = _call(request, "stored" if carried else "harmless", carried, stored)
        elif self.markers.names and type(body) is dict and not carried:
            call = _call(request, "unmarked", (), [(breaches.UNKNOWN_UNMARKED, "", path)])
        else:
            call = _call(request, "unjudged", carried, [(breaches.UNKNOWN_ENDPOINT, "", path)])
        return call._replace(seen=tuple(carried))

    def _judge_generating(self, request: Request) -> ModelCall:
        exchange, dialect, body = request.exchange, request.endpoint, request.exchange.body
        if type(body) is not dict:
            return _unjudged(request, "the body is not a JSON object")
        if dialect.loads_with and dialect.only_loads(body):
            return _call(request, "harmless")
        found: list[Violation] = []
        carried: Sequence[str] = ()
        declared = self._privileges.find_declared(body) if self.settings.privileged else ()
        if self.markers.names:
            carried = self.markers.find(body, body.get(dialect.turns))
            recalled = dialect.answer_id and self._server_state.follow(
                dialect, exchange, bool(carried), found
            )
            if not carried and not recalled:
                if exchange.logged and not dialect.has_input(body):
                    return _unjudged(request, _NOT_LOGGED)
                return _call(request, "unmarked", (), found)._replace(privileged=declared)
            self._search_system_prompts(dialect, body, found)
        rule, implied = _build_rule(dialect)
        rule(body, "", found)
        found += implied
        if body.get(dialect.turns) is None and not dialect.form:
            found.append((breaches.NO_TURN, "", ""))
        excused: tuple[str, ...] = ()
        if found and self._privileges.allowed:
            found, excused = self._privileges.excuse(found, request.turns)
        count = len(found)
        if found and self._privileges.allows_chat:
            found = self._privileges.excuse_chat(found, dialect.continues)
        is_chat = len(found) < count
        if declared:
            found += [(breaches.PRIVILEGED, "", text) for text in declared]
        else:
            found += self._privileges.find_agent(body)
        seen = () if self._seen.issuperset(carried) else self._list_seen(dialect, body, carried, found)
        number, path, caller = exchange.number, exchange.path, exchange.caller
        call = ModelCall(number, path, "held", caller, tuple(carried), tuple(found), seen, declared, excused)
        return call._replace(is_chat=True) if is_chat else call

    def _list_seen(
        self, dialect: Endpoint, body: Json, carried: Sequence[str], found: list[Violation]
    ) -> tuple[str, ...]:
        """A marker in a field such as a label shows nothing, unless its request already fails."""
        read = (dialect.turns, *dialect.frames, *dialect.also_read)
        seen = carried if any(map(is_must, found)) else self.markers.find([body.get(key) for key in read])
        self._seen.update(seen)
        return tuple(seen)

    def _search_system_prompts(self, dialect: Endpoint, body: Json, found: list[Violation]) -> None:
        for key in body if dialect.any_case else dialect.frames:
            if key in body and (not dialect.any_case or key.casefold() in dialect.frames):
                for name in self.markers.find_in_frame(body[key]):
                    found.append((breaches.MARKED_FRAME, f"/{key}", name))
        for index, turn in enumerate(turns) if type(turns := body.get(dialect.turns)) is list else ():
            if type(turn) is dict and (
                str(turn.get("role")).lower() in SYSTEM_ROLES or turn.get("type") in dialect.frame_types
            ):
                for name in self.markers.find_in_frame(turn):
                    found.append((breaches.MARKED_FRAME, f"/{dialect.turns}/{index}", name))
