"""One run at the wire: each request is judged and recorded first, and only then answered."""

from collections.abc import Sequence
from typing import BinaryIO

from oneturn_conformance.core.result import Result
from oneturn_conformance.wire.endpoints import PATH_LIMIT, classify, clean_path
from oneturn_conformance.wire.jsonl import Unreadable, parse, write
from oneturn_conformance.wire.judge import Judge
from oneturn_conformance.wire.record import format_line, format_refusal
from oneturn_conformance.wire.rules import Dialect, Json
from oneturn_conformance.wire.standin import lookups
from oneturn_conformance.wire.standin.answer import Answer, read_wish
from oneturn_conformance.wire.standin.formats import FORMATS, Reply, name_answer
from oneturn_conformance.wire.standin.script import Script


class Gate:
    def __init__(
        self, judge: Judge, script: Script, *, bad_first: bool = False, record: BinaryIO | None = None
    ) -> None:
        self.judge = judge
        self.number = 0  # of the last request, which is also its line in the record
        self._script = script
        self._bad_first = bad_first
        self._record = record
        self._errors: list[str] = []
        self._spoiled: dict[str, bool] = {}  # by marker: whether a request for JSON got the bad answer
        self._last_spoiled = 0

    def look_up(self, url: str, target: str) -> Reply:
        """A request with no body that only reads or deletes. It sends no text, so it is not recorded."""
        self.judge.harmless += 1
        path = clean_path(target)
        if classify(path) == "unknown":
            return lookups.refuse(404, "there is nothing at this path")
        return lookups.look_up(url, path, None)

    def refuse(self, target: str, cause: str) -> Reply:
        path = clean_path(target)[:PATH_LIMIT]
        self.number += 1
        self.judge.refuse(self.number, path, cause)
        self._write(format_refusal(path, cause))
        return lookups.refuse(400, cause)

    def handle(self, url: str, target: str, content: bytes) -> Reply:
        path = clean_path(target)
        endpoint = classify(path)
        if len(path) > PATH_LIMIT:
            return self.refuse(target, "the path is too long")
        try:
            body = parse(content)
            write([body])  # the record nests it one level deeper
        except Unreadable as error:
            if isinstance(endpoint, Dialect) or (endpoint == "listing" and content):
                return self.refuse(target, str(error))
            # An upload is searched as text, since it may be stored with a marker in it.
            body = content.decode(errors="replace") if endpoint == "storage" else None

        self.number += 1
        answer_id = name_answer(endpoint, self.number) if isinstance(endpoint, Dialect) else None
        carried = self.judge.see(self.number, path, body, answer_id)
        if self._record:
            self._write(format_line(path, body, answer_id, self.judge.markers))

        if endpoint == "unknown" or (endpoint == "listing" and body):
            return lookups.refuse(404, "this endpoint is not known, so its requests cannot be judged")
        if not isinstance(endpoint, Dialect):
            return lookups.look_up(url, path, body)
        if type(body) is not dict:
            return lookups.refuse(400, "the body is not a JSON object")
        return FORMATS[endpoint](self._answer(endpoint, body, carried), body, target, self.number)

    def conclude(self, name: str, *, errors: Sequence[str] = (), unfinished: str = "") -> Result:
        notes = self._script.describe_unused()
        if self._spoiled:
            follow = (
                "No request followed it." if self._last_spoiled == self.number else "More requests followed."
            )
            notes.append(f"Request {self._last_spoiled} got a malformed answer on purpose. {follow}")
            if unfinished:
                unfinished += (
                    " If the malformed answer is the cause, catch the error: it must not end the run."
                )
        return self.judge.conclude(
            "wire", name, errors=(*errors, *self._errors), unfinished=unfinished, notes=notes
        )

    def _answer(self, dialect: Dialect, body: Json, carried: Sequence[str] | None) -> Answer:
        wish = read_wish(dialect, body)
        markers = (carried or ()) if self.judge.markers.texts or carried is None else [""]
        if self._bad_first and self._spoil(markers, wish.schema is not None):
            return wish.answer_badly()
        if carried is None and not body.get(dialect.turns):
            return Answer()  # Ollama is only loading the model
        return self._script.take(body, wish) or wish.answer_well()

    def _spoil(self, markers: Sequence[str], wants_json: bool) -> bool:
        """Free text is rarely checked, so spoiling it does not use up the turn of a request for JSON."""
        due = [text for text in markers if text not in self._spoiled or wants_json > self._spoiled[text]]
        self._spoiled.update(dict.fromkeys(due, wants_json))
        if due:
            self._last_spoiled = self.number
        return bool(due)

    def _write(self, line: bytes) -> None:
        if self._record:
            try:
                self._record.write(line)
                self._record.flush()
            except OSError as error:
                self._errors.append(f"cannot write {self._record.name}: {error.strerror}")
                self._record = None
