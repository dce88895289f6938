"""Follows markers through state on the server: from an answer's id to the request that continues it."""

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.exchange import Exchange
from oneturn_conformance.gate.providers.endpoints import Endpoint
from oneturn_conformance.gate.rules import breaches

REMEMBERED = 10_000  # answer ids


class ServerState:
    def __init__(self) -> None:
        self._marked: dict[int, bool] = {}  # by the hash of the id, so that a long id costs no more
        self._any_marked = False
        self._forgot_marked = False

    def follow(self, endpoint: Endpoint, exchange: Exchange, carries: bool, found: list[Violation]) -> bool:
        """Whether the request continues one that had a marker."""
        recalled, path, answer_id = False, endpoint.continues, exchange.answer_id
        if earlier := endpoint.find_continued(exchange.body):
            marked = self._marked.get(hash(str(earlier)))
            recalled = self._forgot_marked if marked is None else marked
            pointer = "".join(f"/{key}" for key in path)
            if recalled:
                found.append((breaches.MARKER_RECALLED, pointer, ""))
            elif marked is None and self._any_marked and not carries:
                found.append((breaches.UNTRACED, pointer, ""))
        self._any_marked |= carries
        if answer_id is not None:
            key = hash(str(answer_id))
            if len(self._marked) < REMEMBERED or key in self._marked:
                self._marked[key] = recalled or carries or self._marked.get(key, False)
            elif recalled or carries:
                self._forgot_marked = True  # from here on, an unknown id may be this one
        return recalled
