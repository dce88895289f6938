"""The runner's side of the adapter protocol (spec/protocol.md)."""

import json
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, NoReturn, Self

from oneturn_conformance.core.compact import write
from oneturn_conformance.core.spec import Json
from oneturn_conformance.core.visible import brief
from oneturn_conformance.suite.compare import same
from oneturn_conformance.suite.process import Fault, Process
from oneturn_conformance.suite.profiles import PROFILES

NESTING_LIMIT = 100
NAME_LIMIT = 100
REQUEST_LIMIT = 2**20
LONG_LINE = 4096  # the smallest buffer that common line readers have
TEXTS = ("shortlist", "whole", "grade", "judge")
_KINDS = ("output", "error", "unsupported")


class Hello(NamedTuple):
    name: str
    version: str
    profiles: tuple[str, ...]
    unknown_profiles: tuple[str, ...]
    wording: dict[str, str]
    pipelining: bool


class Declined(Exception):
    """A well-formed answer of `error` or `unsupported`."""


class Adapter:
    """One adapter process, started again after a fault. Use it in a `with`."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._process: Process | None = None
        self._hello: Hello | None = None
        self._id = 0
        self._unanswered: deque[tuple[int, int]] = deque()  # each request's id and length
        self._longest_answered = 0
        self.sent_bytes = 0  # to the running process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()

    def start(self) -> None:
        """Starts the process unless it is running, and does not wait for it. Raises `Fault`."""
        self._process = self._process or Process(self._command)

    def greet(self) -> Hello:
        """Says hello, once to each process. Raises `Fault`."""
        if self.sent_bytes and self._hello:
            return self._hello
        self.start()
        try:
            self._send("hello", {"protocol": 1})
            hello = read_hello(self._receive())
            if self._hello and hello != self._hello:
                raise Fault(
                    "The adapter's hello changed when it was started again. Keep it constant (PROTO-3)."
                )
        except Declined as declined:
            raise self._end(Fault(f"The adapter declined hello (PROTO-3): {declined}")) from None
        except Fault as fault:
            raise self._end(fault) from None
        self._hello = hello
        return hello

    def send(self, op: str, input: Json) -> None:
        """Raises `Fault`."""
        self.greet()
        self._send(op, input)

    def receive(self) -> Json:
        """The output for the oldest request that has none yet. Raises `Fault` or `Declined`."""
        _, length = self._unanswered[0]
        try:
            return self._receive()
        except Fault as fault:
            raise self._end(Fault(f"{fault}{self._describe_length(length)}", fault.line)) from None

    def restart(self) -> None:
        """The next call goes to a new process."""
        self.finish()
        self._kill()

    def finish(self) -> str:
        """Ends the input. Returns what was amiss with the way that the adapter left, if anything."""
        return self._process.finish() if self._process else ""

    def _send(self, op: str, input: Json) -> None:
        assert self._process
        self._id += 1
        line = write_request(self._id, op, input)
        self._unanswered.append((self._id, len(line)))
        self.sent_bytes += len(line)
        self._process.send(line + b"\n")

    def _receive(self) -> Json:
        assert self._process
        id, length = self._unanswered.popleft()
        output = _read_output(_decode(self._process.receive(self._timeout)), id)
        self._longest_answered = max(self._longest_answered, length)
        return output

    def _describe_length(self, line_bytes: int) -> str:
        if line_bytes < LONG_LINE:
            return ""
        length = f" The request was a line of {line_bytes:,} bytes"
        if line_bytes <= self._longest_answered:
            return f"{length}."
        return (
            f"{length}, and the longest that the adapter has answered had {self._longest_answered:,}. "
            "Its line reader may have a limit: allow 1 MiB (PROTO-1)."
        )

    def _kill(self) -> str:
        process, self._process = self._process, None
        self.sent_bytes = 0
        self._unanswered.clear()
        return process.kill() if process else ""

    def _end(self, fault: Fault) -> Fault:
        fault.stderr = self._kill()
        return fault


def write_request(id: int, op: str, input: Json) -> bytes:
    """Without its line feed."""
    return write({"id": id, "op": op, "input": input})


def _members(pairs: list[tuple[str, Json]]) -> Json:
    if len(members := dict(pairs)) < len(pairs):
        raise Fault("The adapter's answer repeats a key. Write each key once (PROTO-2).")
    return members


def _constant(name: str) -> NoReturn:
    raise ValueError(name)


_DECODER = json.JSONDecoder(object_pairs_hook=_members, parse_constant=_constant)


def _decode(line: bytes) -> Json:
    too_deep = f"The adapter's answer nests deeper than {NESTING_LIMIT}. Look for a cycle in it (PROTO-2)."
    try:
        text = line.decode()
        answer = _DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise Fault(
            f"The adapter's line is not UTF-8, at byte {error.start}. Set stdout's encoding (PROTO-1)."
        ) from None
    except RecursionError:
        raise Fault(too_deep) from None
    except ValueError:
        raise Fault(
            "The adapter's line is not JSON. Write one answer a line, and send everything else to stderr "
            "(PROTO-1).",
            brief(text),
        ) from None
    if len(line) > 2 * NESTING_LIMIT and _depth(answer) > NESTING_LIMIT:
        raise Fault(too_deep)
    return answer


def _depth(value: Json) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth


def _read_output(answer: Json, id: int) -> Json:
    if not isinstance(answer, dict) or "id" not in answer:
        raise Fault(
            "The adapter's line is no answer. An answer is an object with the request's \"id\" (PROTO-2).",
            brief(answer),
        )
    if not same(answer["id"], id):
        raise Fault(
            f"The adapter answered id {brief(answer['id'])} to request {id}. Copy the id, and write one line "
            "for each request (PROTO-2)."
        )
    kinds = [kind for kind in _KINDS if kind in answer]
    if len(kinds) != 1:
        raise Fault(
            f"The adapter's answer has {' and '.join(kinds) or 'no output'}. Give exactly one of "
            '"output", "error" and "unsupported"; a null result is "output": null (PROTO-2).'
        )
    if kinds != ["output"]:
        raise Declined(f"{kinds[0]} {brief(answer[kinds[0]], 400)}")
    return answer["output"]


def read_hello(output: Json) -> Hello:
    def refuse(need: str) -> Fault:
        return Fault(f"The adapter's hello needs {need} (PROTO-3). It gave {brief(output)}.")

    if not isinstance(output, dict) or not all(
        isinstance(output.get(key), str) for key in ("name", "version")
    ):
        raise refuse('a "name" and a "version", both text')
    claimed = output.get("profiles")
    if not isinstance(claimed, list) or not all(isinstance(name, str) for name in claimed):
        raise refuse('a list of "profiles"')
    if not (known := tuple(name for name in PROFILES if name in claimed)):
        raise refuse(f"at least one of the profiles {', '.join(PROFILES)}")
    for name in known:
        if missing := [need for need in PROFILES[name].needs if need not in known]:
            raise refuse(f"the profile {missing[0]} if it claims {name}")
    wording = {}
    if any(PROFILES[name].worded for name in known):
        given = output.get("wording")
        if not isinstance(given, dict) or not all(_is_text(given.get(name)) for name in TEXTS):
            raise refuse(f'a "wording" with the texts {", ".join(TEXTS)}')
        wording = {name: given[name] for name in TEXTS}
    unknown = tuple(name[:NAME_LIMIT] for name in claimed if name not in known)[:10]
    name, version = output["name"][:NAME_LIMIT], output["version"][:NAME_LIMIT]
    return Hello(name, version, known, unknown, wording, output.get("pipelining") is True)


def _is_text(value: Json) -> bool:
    """A lone surrogate has no UTF-8 to hash."""
    return isinstance(value, str) and value.encode(errors="replace").decode() == value
