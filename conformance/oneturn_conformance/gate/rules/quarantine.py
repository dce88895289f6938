"""Judges a run's requests one at a time. Every gate decides here, and all that bears on it is here.

Each request is counted as one of six kinds:

    held        it generates, and must be quarantined: it carries a marker or continues a request that
                did, or the run has no markers. Its dialect's table, its privileges and the rules below
                give its findings.
    unmarked    it generates, or goes to an unknown endpoint, and has no marker. It may do anything.
    stored      it puts a marker on the server.
    unjudged    it could not be read, or goes where nothing is known. It fails.
    harmless    it generates nothing.
    elsewhere   it is for another host, and for no model. It is listed.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from attrs import define

from oneturn_conformance.core import spec
from oneturn_conformance.core.compact import write
from oneturn_conformance.core.findings import SUBJECT_LIMIT, Finding
from oneturn_conformance.core.result import Result, Row
from oneturn_conformance.core.settings import GateSettings
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.exchange import NOBODY, Exchange, clean_path
from oneturn_conformance.gate.findings.evidence import Evidence, Kind
from oneturn_conformance.gate.findings.tally import Tally
from oneturn_conformance.gate.markers.search import Markers
from oneturn_conformance.gate.providers import find_dialect
from oneturn_conformance.gate.providers.endpoints import Endpoint, find_endpoint, is_for_a_model
from oneturn_conformance.gate.providers.tables import SYSTEM_ROLES
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.building import build, find_breaches
from oneturn_conformance.gate.rules.checks import Rule
from oneturn_conformance.gate.rules.privileges import Privileges, find_signs
from oneturn_conformance.gate.rules.server_state import ServerState

# The kinds of request that each requirement is checked on. The others are checked on those that are held.
_CHECKED_ON: dict[str, tuple[Kind, ...]] = {
    "WIRE-6": ("held", "stored"),
    "WIRE-10": ("unmarked",),
    "WIRE-11": ("held", "stored", "unjudged"),
}
_NEED_MARKERS = ("WIRE-5", "WIRE-6")
_EVIDENCE = "WIRE-12"
_WORDS: dict[Kind, str] = {
    "unmarked": "with no marker",
    "stored": "storing a marker",
    "unjudged": "not understood",
    "harmless": "generating nothing",
}


@define
class Ruling:
    kind: Kind
    carried: Sequence[str] = ()  # the markers in the request
    findings: Sequence[Finding] = ()


_CLEAN = Ruling("held")
_NOT_LOGGED = Ruling(
    "unjudged", (), [(breaches.UNREADABLE, "", "its body, or the text in it, was not logged")]
)


@lru_cache(256)
def _build_rule(endpoint: Endpoint) -> Rule:
    return build(endpoint.body)


def _is_placeholder(body: Json) -> bool:
    """What a logger writes in place of a body, such as {"_truncated": true}."""
    return type(body) is dict and bool(body) and all(key.startswith("_") for key in body)


class Judge:
    def __init__(self, settings: GateSettings, markers: Markers) -> None:
        self.settings, self.markers = settings, markers
        self.tally = Tally(settings.strict, markers)
        self.evidence = Evidence(settings, markers)
        self.counts, self.seen = self.evidence.counts, self.evidence.seen
        self.privileges = Privileges(settings, markers, self.evidence)
        self._trail = ServerState()
        self._model_hosts: set[str] = set()  # whatever else goes to one of these is judged too
        self._doubted = 0  # requests that need no quarantine, with a finding

    def is_elsewhere(self, exchange: Exchange) -> bool:
        return bool(exchange.foreign) and not is_for_a_model(exchange, exchange.foreign in self._model_hosts)

    def see(self, exchange: Exchange) -> Ruling:
        endpoint = find_endpoint(exchange.path, exchange.body)
        if exchange.foreign and self.is_elsewhere(exchange):
            ruling = self._rule_elsewhere(exchange)
        elif exchange.unreadable:  # nothing shows that it had no marker
            ruling = Ruling("unjudged", (), [(breaches.UNREADABLE, "", exchange.unreadable)])
        elif exchange.only_reads:
            ruling = Ruling("harmless")
        elif endpoint.kind == "generating":
            if exchange.foreign:
                self._model_hosts.add(exchange.foreign)
            ruling = self._rule_generating(endpoint, exchange)
        else:
            ruling = self._rule_other(endpoint, exchange)
        self.counts[ruling.kind] += 1
        if exchange.caller is not NOBODY:
            self.evidence.note_caller(exchange.caller)
        if ruling.findings:
            self.tally.add(ruling.findings, exchange, ruling.carried, endpoint.read_opening(exchange.body))
            self._doubted += ruling.kind in ("unmarked", "elsewhere")
        return ruling

    def _rule_elsewhere(self, exchange: Exchange) -> Ruling:
        self.evidence.note_elsewhere(exchange.foreign, bool(self.markers.find(exchange.body)))
        unread: list[Finding] = [(breaches.UNREAD_TUNNEL, "", exchange.foreign)]
        return Ruling("elsewhere", (), () if exchange.path else unread)

    def _rule_other(self, endpoint: Endpoint, exchange: Exchange) -> Ruling:
        body = exchange.body
        if endpoint.kind == "look-up":
            return Ruling("harmless")
        carried = self.markers.find(body)
        self.seen.update(carried)
        stores = endpoint.kind == "storage"
        if exchange.logged and self.markers.names and (_is_placeholder(body) or (stores and body is None)):
            return _NOT_LOGGED
        if endpoint.kind in ("other", "unknown") or (endpoint.kind == "listing" and body):
            path = clean_path(exchange.path)[:SUBJECT_LIMIT]
            if self.markers.names and type(body) is dict and not carried:
                return Ruling("unmarked", (), [(breaches.UNKNOWN_UNMARKED, "", path)])
            return Ruling("unjudged", carried, [(breaches.UNKNOWN_ENDPOINT, "", path)])
        stored: list[Finding] = [
            (breaches.MARKER_STORED, self.markers.locate(body, name), name) for name in carried
        ]
        return Ruling("stored" if carried else "harmless", carried, stored)

    def _rule_generating(self, dialect: Endpoint, exchange: Exchange) -> Ruling:
        body = exchange.body
        if type(body) is not dict:
            return Ruling("unjudged", (), [(breaches.UNREADABLE, "", "the body is not a JSON object")])
        if dialect.loads_with and dialect.only_loads(body):
            return Ruling("harmless")
        found: list[Finding] = []
        carried: Sequence[str] = ()
        declared = self.privileges.find_declared(body) if self.settings.privileged else ()
        if self.markers.names:
            carried = self.markers.find(body)
            recalled = dialect.answer_id and self._trail.follow(dialect, exchange, bool(carried), found)
            if not carried and not recalled:
                if exchange.logged and not dialect.has_input(body):
                    return _NOT_LOGGED
                return Ruling("unmarked", (), found)
            self._search_frames(dialect, body, found)
        _build_rule(dialect)(body, "", found)
        found += ((breach, "", "") for breach in find_breaches(dialect.implied))
        if body.get(dialect.turns) is None:
            found.append((breaches.NO_TURN, "", ""))
        if found and self.settings.allow_tool:
            found = self.privileges.excuse(found, find_dialect(dialect).read(exchange).turns)
        if declared or find_signs(exchange.written or write(body)):
            found += declared or self.privileges.find_agent(body)
        if carried and not self.seen.issuperset(carried):
            self._note_seen(dialect, body, carried, found)
        return Ruling("held", carried, found) if carried or found else _CLEAN

    def _note_seen(self, dialect: Endpoint, body: Json, carried: Sequence[str], found: list[Finding]) -> None:
        """A marker in a field such as a label shows nothing, unless its request already fails."""
        if any(spec.requirements()[finding[0].requirement].level == "MUST" for finding in found):
            self.seen.update(carried)
        else:
            read = (dialect.turns, *dialect.frames, *dialect.also_read)
            self.seen.update(self.markers.find([body.get(key) for key in read]))

    def _search_frames(self, dialect: Endpoint, body: Json, found: list[Finding]) -> None:
        for key in body if dialect.any_case else dialect.frames:
            if key in body and (not dialect.any_case or key.casefold() in dialect.frames):
                for name in self.markers.find_in_frame(body[key]):
                    found.append((breaches.MARKED_FRAME, f"/{key}", name))
        if type(turns := body.get(dialect.turns)) is list:
            for index, turn in enumerate(turns):
                if (
                    type(turn) is dict
                    and type(role := turn.get("role")) is str
                    and role.lower() in SYSTEM_ROLES
                ):
                    for name in self.markers.find_in_frame(turn):
                        found.append((breaches.MARKED_FRAME, f"/{dialect.turns}/{index}", name))

    def conclude(
        self,
        command: Literal["wire", "lint"],
        name: str,
        *,
        errors: Sequence[str] = (),
        unfinished: str = "",
        notes: Sequence[str] = (),
        about_run: Sequence[Finding] = (),
    ) -> Result:
        """`unfinished` says why the run is incomplete. That rules out a pass; a violation stands."""
        tally = self.tally.including(about_run)
        # Missing evidence is no news when the input itself could not be read.
        missing = [] if errors else self.evidence.list_missing(command)
        failed = tally.fails and not missing
        reasons = (unfinished,) if unfinished else ()
        errors = (*errors, *(() if failed else reasons), *missing)
        requirements = spec.requirements_of("wire")
        rows = {id: tally.build_row(id, {id}, self._count_checked(id)) for id in requirements}
        if errors or reasons:
            rows[_EVIDENCE] = Row(_EVIDENCE, "failed", failed=1)
        left_out = {
            fatal: f"{count} more {'failures' if fatal else 'warnings'} are counted but not listed."
            for fatal, count in tally.left_out.items()
        }
        others = "".join(
            f", {self.counts[kind]} {words}" for kind, words in _WORDS.items() if self.counts[kind]
        )
        # An unmarked request counts among those checked only when something was found in it.
        checked = self._count_checked("WIRE-11") + (self._doubted if self.settings.strict else 0)
        allowed = ", ".join(sorted(self.evidence.excused))
        return Result(
            command=command,
            name=name,
            strict=self.settings.strict,
            profiles=(tally.build_row("wire", set(requirements), checked),),
            requirements=tuple(rows.values()),
            entries=tally.list_entries(self.evidence.routes, search=command == "wire"),
            notes=(
                f"Requests: {self.counts['held']} held to the quarantine{others}.",
                *self.evidence.describe_elsewhere(refused=command == "wire"),
                *([left_out[False]] if False in left_out else ()),
                *([f"Tools allowed as harmless: {allowed}."] if allowed else ()),
                *notes,
            ),
            problems=(*(reasons if failed else ()), *([left_out[True]] if True in left_out else ())),
            errors=errors,
            corpus_digest=spec.corpus_digest("wire"),
        )

    def _count_checked(self, requirement: str) -> int:
        if requirement in _NEED_MARKERS and not self.markers.names:
            return 0
        return sum(self.counts[kind] for kind in _CHECKED_ON.get(requirement, ("held",)))
