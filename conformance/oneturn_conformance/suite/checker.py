"""Judges one case at a time against a running adapter."""

import re
from collections import deque
from collections.abc import Container, Iterable, Mapping
from itertools import islice

from attrs import evolve

from oneturn_conformance.core.result import Entry, EntryStatus
from oneturn_conformance.core.spec import Json
from oneturn_conformance.suite.compare import Difference, describe, differences, show
from oneturn_conformance.suite.corpus import Case, expand
from oneturn_conformance.suite.process import Fault
from oneturn_conformance.suite.protocol import Adapter, Declined

FAULT_LIMIT = 5
AHEAD = 64  # requests that may wait for their answers, if the adapter allows pipelining
_BEFORE = 5  # how many of a case's earlier requests its failure shows
_INK = re.compile(r"[\S\x1c-\x1f]")  # Python takes four more characters for white space than we do

# Every `pass.ask` case compares whole requests. Blaming by field keeps one stray tool from failing all six.
_FIELDS = {
    "tools": "PASS-1",
    "messages": "PASS-2",
    "thinking": "PASS-3",
    "system": "PASS-4",
    "cache_prompt": "PASS-5",
    "model": "PASS-6",
    "max_tokens": "PASS-6",
    "effort": "PASS-6",
}


class Checker:
    def __init__(
        self,
        adapter: Adapter,
        *,
        strict: bool = False,
        known: Container[str] = (),
        fault_limit: float = FAULT_LIMIT,
        whole: bool = False,
    ) -> None:
        """Greets the adapter, so it may raise `Fault`. With `whole`, a failure's input is not cut."""
        self.hello = adapter.greet()
        self._adapter, self._strict, self._known = adapter, strict, known
        self._faults, self._fault_limit = 0, fault_limit
        self._whole = whole
        self.sent: list[Case] = []  # to the running process; a new process gets a new list
        self._expected: deque[Json] = deque()  # requests that can be sent before their turn
        self._ahead = 0  # those that have been

    @property
    def stopped(self) -> bool:
        return self._faults >= self._fault_limit

    def expect(self, cases: Iterable[Case]) -> None:
        """Says that exactly these will be checked next, in this order."""
        if self.hello.pipelining:
            self._expected.extend(request for case in cases for request in case.requests)

    def check(self, case: Case) -> Entry:
        if self.stopped:
            return _entry(case, "not run", f"The run stopped after {FAULT_LIMIT} faults in a row.")
        entry = _check_wording(case, self.hello.wording) if case.wording else self._check_call(case)
        if case.id not in self._known:
            return entry
        if entry.status == "passed":
            return _entry(case, "stale", "This case passes now. Remove it from the known-failures file.")
        return evolve(entry, status="known") if entry.status == "failed" else entry

    def restart(self) -> None:
        self._adapter.restart()
        self.sent = []

    def _call(self, case: Case) -> Json:
        self.sent.append(case)
        for number, request in enumerate(case.before, 1):
            try:
                self._exchange(request)
            except Declined:
                continue
            except Fault as fault:
                fault.args = (f'At request {number} under "before": {fault}',)
                raise
        return self._exchange(case.requests[-1])

    def _exchange(self, request: Json) -> Json:
        if not self._ahead and not self._expected:
            self._expected.append(request)
        while self._expected and self._ahead < AHEAD:
            due = self._expected.popleft()
            self._adapter.send(due["op"], expand(due["input"], self.hello.wording))
            self._ahead += 1
        self._ahead -= 1
        return self._adapter.receive()

    def _detail(self, case: Case, rest: str = "") -> str:
        sent = [f"after {each['op']} {show(each['input'], self._whole)}" for each in case.before[-_BEFORE:]]
        if len(case.before) > _BEFORE:
            sent[:0] = [f"after {len(case.before) - _BEFORE:,} earlier requests, and"]
        return "\n".join(filter(None, [*sent, f"input {show(case.input, self._whole)}", rest]))

    def _check_call(self, case: Case) -> Entry:
        wording = self.hello.wording
        try:
            output = self._call(case)
        except Fault as fault:
            self._faults += 1
            # Whatever went ahead is lost with the process. From here on, requests go one at a time.
            self.sent, self._expected, self._ahead = [], deque(), 0
            entry = _entry(case, "failed", str(fault), self._detail(case))
            return evolve(entry, private_detail=self._detail(case, fault.output))
        except Declined as declined:
            self._faults = 0
            message = f"The adapter claims {case.profile} (PROTO-4), but answered {declined}"
            return _entry(case, "failed", message, self._detail(case))
        self._faults = 0
        if not (found := list(islice(differences(expand(case.output, wording), output), 100))):
            return _entry(case, "passed")
        status: EntryStatus = "failed" if self._strict or case.level == "MUST" else "warned"
        detail = self._detail(case, describe(found, self._whole))
        entry = _entry(case, status, f"The output of {case.op} differs.", detail)
        return evolve(entry, requirements=_blame(case, found), pointer=found[0].pointer)


def _entry(case: Case, status: EntryStatus, message: str = "", detail: str = "") -> Entry:
    hint = case.catches if status in ("failed", "warned") else ""
    return Entry(case.id, status, case.profile, tuple(case.requirements), message, hint, detail=detail)


def _blame(case: Case, found: list[Difference]) -> tuple[str, ...]:
    blamed = set()
    for difference in found:
        field = difference.path[1] if case.op == "pass.ask" and len(difference.path) > 1 else None
        blamed.update([_FIELDS[field]] if field in _FIELDS else case.requirements)
    return tuple(sorted(blamed))


def _check_wording(case: Case, wording: Mapping[str, str]) -> Entry:
    assert case.wording
    rule, name = case.wording, case.wording["text"]
    if rule["check"] == "filled" and not _INK.search(wording[name]):
        return _entry(case, "failed", f"The declared {name} text is blank.")
    if rule["check"] == "differs" and wording[name] == wording[rule["from"]]:
        return _entry(case, "failed", f"The declared {name} text equals the {rule['from']} text.")
    if rule["check"] == "lacks" and (at := (lower := wording[name].lower()).find(rule["word"])) >= 0:
        around = lower[max(0, at - 30) : at + 40]
        return _entry(case, "failed", f"The declared {name} text holds the word {rule['word']!r}.", around)
    return _entry(case, "passed")
