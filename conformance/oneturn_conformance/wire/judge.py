"""Judges a run's requests one at a time. `wire`, `lint` and the pytest fixture all decide here.

A request is *held* when it must be quarantined: with no markers every generating request is,
and otherwise those that carry one. A run in which no request was held is never a pass.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from oneturn_conformance.core.result import Result, Row
from oneturn_conformance.wire import faults
from oneturn_conformance.wire.endpoints import classify, clean_path
from oneturn_conformance.wire.faults import SUBJECT_LIMIT, Finding
from oneturn_conformance.wire.markers import Markers
from oneturn_conformance.wire.rules import FRAME_ROLES, Dialect, Json
from oneturn_conformance.wire.tally import Tally
from oneturn_conformance.wire.trail import Trail

_LOAD_FIELDS = frozenset(("model", "keep_alive", "options", "stream"))

_NOTHING_SEEN = {
    "wire": (
        "No model request was seen. The client may have a base URL of its own, may have been made before the "
        "variables were set, or may be mocked; or the command never reaches the call."
    ),
    "lint": 'No model request was seen. Each line must be {"path": ..., "body": ...} for a generating call.',
}


class Judge:
    def __init__(self, canaries: Iterable[str] = (), *, strict: bool = False) -> None:
        self.markers = Markers(canaries)
        self.strict = strict
        self.tally = Tally(strict)
        self.held = 0
        self.unmarked = 0
        self.harmless = 0
        self.stored = 0  # storage requests with a marker
        self.unjudged = 0
        self._seen: set[str] = set()
        self._trail = Trail()

    def see(self, number: int, path: str, body: Json, answer_id: Json = None) -> Sequence[str] | None:
        """Judges one request. If it was held, returns the markers that it carries."""
        endpoint = classify(path)
        if type(endpoint) is not Dialect:
            self._see_other(number, path, body)
            return None
        if type(body) is not dict:
            self.refuse(number, path, "the body is not a JSON object")
            return None
        if endpoint.loads_when_empty and not body.get(endpoint.turns) and _only_loads(body):
            self.harmless += 1
            return None

        found: list[Finding] = []
        carried: Sequence[str] = ()
        if self.markers.texts:
            carried = self.markers.find(body)
            recalled = self._trail.follow(endpoint.continues, body, answer_id, bool(carried), found)
            if not carried and not recalled:
                self.unmarked += 1
                if found:
                    self.tally.add(found, number, path)
                return None
            self._seen.update(carried)
            self._search_frames(endpoint, body, found)

        self.held += 1
        endpoint.body(body, "", found)
        if body.get(endpoint.turns) is None:
            found.append((faults.NO_TURN, "", ""))
        if found:
            self.tally.add(found, number, path)
        return carried

    def refuse(self, number: int, path: str, cause: str) -> None:
        """Counts a request that could not be read. Nothing shows that it had no marker, so it fails."""
        self.unjudged += 1
        self.tally.add([(faults.UNREADABLE, "", cause)], number, path)

    def _see_other(self, number: int, path: str, body: Json) -> None:
        kind = classify(path)
        carried = self.markers.find(body) if kind != "look-up" else []
        if kind == "unknown" or (kind == "listing" and body):
            cleared = bool(self.markers.texts) and type(body) is dict and not carried
            self.unmarked += cleared
            self.unjudged += not cleared
            fault = faults.UNKNOWN_UNMARKED if cleared else faults.UNKNOWN_ENDPOINT
            self.tally.add([(fault, "", clean_path(path)[:SUBJECT_LIMIT])], number, path)
        elif carried:
            self.stored += 1
            self.tally.add(
                [(faults.MARKER_STORED, self.markers.locate(body, text), text) for text in carried],
                number,
                path,
            )
        else:
            self.harmless += 1
        self._seen.update(carried)

    def _search_frames(self, dialect: Dialect, body: Json, found: list[Finding]) -> None:
        for name in dialect.frames:
            if name in body:
                for text in self.markers.find(body[name]):
                    found.append((faults.MARKED_FRAME, f"/{name}", text))
        if type(turns := body.get(dialect.turns)) is list:
            for index, turn in enumerate(turns):
                if type(turn) is dict and turn.get("role") in FRAME_ROLES:
                    for text in self.markers.find(turn):
                        found.append((faults.MARKED_FRAME, f"/{dialect.turns}/{index}", text))

    def conclude(
        self,
        command: Literal["wire", "lint"],
        name: str,
        *,
        errors: Sequence[str] = (),
        unfinished: str = "",
        notes: Sequence[str] = (),
    ) -> Result:
        """`unfinished` says why the run is incomplete. That rules out a pass; a violation stands."""
        tally = self.tally
        # Missing evidence is no news when the input itself could not be read.
        missing = [] if errors else self._list_missing(command)
        failed = tally.count_failed() > 0 and not missing
        reasons = (unfinished,) if unfinished else ()
        errors = (*errors, *(() if failed else reasons), *missing)
        marked = self.held if self.markers.texts else 0
        judged = self.held + self.stored + self.unjudged
        checked = {5: marked, 6: marked + self.stored, 10: self.unmarked, 11: judged}
        evidence = (
            Row("WIRE-12", "failed", failed=1) if errors or reasons else Row("WIRE-12", "passed", self.held)
        )
        left_out = (f"{tally.left_out} more findings are counted but not listed.",) if tally.left_out else ()
        return Result(
            command=command,
            name=name,
            strict=self.strict,
            profiles=(tally.build_total(judged),),
            requirements=(*(tally.build_row(n, checked.get(n, self.held)) for n in range(1, 12)), evidence),
            entries=tally.list_entries("request" if command == "wire" else "line"),
            notes=(self._summarise(), *left_out, *notes),
            problems=reasons if failed else (),
            errors=errors,
        )

    def _list_missing(self, command: str) -> list[str]:
        if not (self.held or self.stored or self.unmarked):
            return ["No request could be judged." if self.unjudged else _NOTHING_SEEN[command]]
        return [
            f"The marker {text} was in no model request. Check that it is in the untrusted fixture, "
            "and that the program does not cut, change or encode it."
            for text in self.markers.texts
            if text not in self._seen
        ]

    def _summarise(self) -> str:
        counts = (
            (self.unmarked, "with no marker"),
            (self.stored, "storing a marker"),
            (self.unjudged, "not understood"),
            (self.harmless, "generating nothing"),
        )
        others = "".join(f", {count} {what}" for count, what in counts if count)
        return f"Requests: {self.held} held to the quarantine{others}."


def _only_loads(body: Json) -> bool:
    return all(key in _LOAD_FIELDS for key, value in body.items() if value)
