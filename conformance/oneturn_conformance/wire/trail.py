"""Follows markers through state on the server: from an answer's id to the request that continues it."""

from oneturn_conformance.core.findings import Finding
from oneturn_conformance.core.spec import Json
from oneturn_conformance.wire import breaches
from oneturn_conformance.wire.strict_json import dig

REMEMBERED = 10_000  # answer ids


class Trail:
    def __init__(self) -> None:
        self._marked: dict[int, bool] = {}  # by the hash of the id, so that a long id costs no more
        self._any_marked = False
        self._forgot_marked = False

    def follow(
        self, path: tuple[str, ...], body: Json, answer_id: Json, carries: bool, found: list[Finding]
    ) -> bool:
        """Whether the request continues one that had a marker. `path` is where it would name that one."""
        if not path:
            return False
        recalled = False
        if path[0] in body and (earlier := dig(body, *path)):
            marked = self._marked.get(hash(str(earlier)))
            recalled = self._forgot_marked if marked is None else marked
            pointer = "/" + "/".join(path)
            if recalled:
                found.append((breaches.MARKER_RECALLED, pointer, ""))
            elif marked is None and self._any_marked and not carries:
                found.append((breaches.UNTRACED, pointer, ""))
        self._any_marked |= carries
        if answer_id is not None:
            key = hash(str(answer_id))
            if len(self._marked) < REMEMBERED or key in self._marked:
                self._marked[key] = recalled or carries
            elif recalled or carries:
                self._forgot_marked = True  # from here on, an unknown id may be this one
        return recalled
