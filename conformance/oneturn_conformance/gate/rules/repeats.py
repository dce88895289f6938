"""Judges a request of a log quickly, if it is an earlier one with another text in its user's turn.

A quarantined call is the same in every line but for the mail. No table of a dialect reads that text. It
counts in three ways only: by its markers, by an agent's words in it, and by the instruction that it opens
with. So two requests that agree in these, and in all else byte for byte, get the same verdict.
"""

import marshal
from collections.abc import Hashable
from typing import NamedTuple

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import NOWHERE, ModelCall
from oneturn_conformance.gate.providers.request import Request
from oneturn_conformance.gate.rules.libraries import name_agent
from oneturn_conformance.gate.rules.quarantine import Judge

_KEPT, _LARGEST = 256, 2**16  # requests, and bytes of one without its text


def _find_text(body: Json, key: str) -> tuple[Json, str]:
    """The object and the member that hold the user's first text, if that is all that its turn holds."""
    holder = body
    while type(value := holder.get(key)) is list:
        if holder is not body:
            holder = value[0] if len(value) == 1 else None
        else:
            for holder in value:
                if type(holder) is not dict or holder.get("role") == "user":
                    break
        if type(holder) is not dict or not value:
            return None, ""
        key = "content" if "content" in holder else "parts" if "parts" in holder else "text"
    return (holder, key) if value and type(value) is str else (None, "")


class _Earlier(NamedTuple):
    call: ModelCall
    has_task: bool  # see `Sites.guess_instruction`
    instruction: list[str]


class Repeats:
    """For a judge that reads no source, and requests with no stack."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self._markers, self._sites = judge, judge.markers, judge.sites
        self._is_off = bool(judge.settings.privileged or judge.settings.untrusted)  # these read the text too
        self._earlier: dict[Hashable, _Earlier] = {}

    def judge(self, request: Request) -> ModelCall:
        exchange, endpoint, body = request.exchange, request.endpoint, request.exchange.body
        if self._is_off or endpoint.kind != "generating" or type(body) is not dict or exchange.unreadable:
            return self._judge.judge(request)
        holder, key = _find_text(body, endpoint.turns)
        if not holder or not self._markers.holds_all(text := holder[key]):
            return self._judge.judge(request)
        holder[key] = None
        rest, holder[key] = marshal.dumps(body), text
        likeness = (exchange.path, exchange.foreign, rest, name_agent(f"{rest.decode('latin-1')}\0{text}"))
        if earlier := self._earlier.get(likeness):
            call, has_task, instruction = earlier
            if call.site is NOWHERE or self._sites.guess_instruction(text, has_task) == instruction:
                self._judge.note_answer(request)
                return ModelCall(exchange.number, *call[1:])
        call = self._judge.judge(request)
        if call.kind == "held" and len(rest) <= _LARGEST and not endpoint.find_continued(body):
            self._keep(likeness, request, call, text)
        return call

    def _keep(self, likeness: Hashable, request: Request, call: ModelCall, text: str) -> None:
        if next((turn.text for turn in request.turns if turn.role == "user"), None) == text:
            if len(self._earlier) == _KEPT:
                self._earlier.clear()
            has_task = call.site is not NOWHERE and self._sites.has_task(request)
            self._earlier[likeness] = _Earlier(call, has_task, self._sites.guess_instruction(text, has_task))
