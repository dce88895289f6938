"""Makes Python's runs cheap: a *parent* imports the program's libraries once, and forks for each run.

The first run is cold, and its hook records what was imported. In a later run the command starts as usual,
but its Python hands itself over to the parent. At any doubt that a warm run does what a cold one would, that
run is repeated cold, and all later ones are cold. hooks/python/warm has the other side.
"""

import json
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from oneturn_conformance.core import keeper
from oneturn_conformance.core.supervisor import Supervised
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.events import Effect, ModelCall, Trace, Watched
from oneturn_conformance.gate.exchange import Exchange, Response
from oneturn_conformance.gate.providers import refuse
from oneturn_conformance.gate.runners.run import Run

_MOST_PARENTS = 3


def refuse_all(exchange: Exchange) -> Response:
    return refuse(403, "no run is under way")


class Warmth:
    def __init__(self, server: Server, seconds: float, doubts: list[str]) -> None:
        self._server, self._folder, self._seconds, self._doubts = (
            server,
            server.channel.folder,
            seconds,
            doubts,
        )
        self._parents = ExitStack()
        self._cold: Trace | None = None  # the first run
        self._has_started = self._is_warm = self._is_checked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for path in self._folder.glob("parent-*"):
            path.unlink(missing_ok=True)
        self._parents.close()
        self._is_warm = False

    def prepare(self, run: Run, interrupt: Callable[[], int]) -> dict[str, object]:
        """Gives further orders for the run."""
        if self._doubts:
            self.__exit__()
        elif not self._cold:
            return {"records_imports": True}
        elif not self._has_started:
            self._has_started = True
            if doubt := self._start_parents(run, interrupt):
                self._go_cold(run, doubt)
        return {}

    def review(self, run: Run) -> bool:
        """Whether the run can be believed."""
        if not self._cold:
            self._cold = run.to_trace()
        elif self._is_warm and (doubt := self._read_doubt() or self._compare(run, self._cold)):
            self._go_cold(run, doubt)
            return False
        return True

    def _start_parents(self, run: Run, interrupt: Callable[[], int]) -> str:
        server, deadline = self._server, time.monotonic() + self._seconds
        server.handle, server.channel.listener = refuse_all, lambda note: None
        server.channel.give_orders({"libraries": run.orders["libraries"], "keeper": keeper.__file__})
        started: dict[Path, Supervised] = {}
        for path in sorted(self._folder.glob("imports-*"))[:_MOST_PARENTS]:
            with suppress(OSError, ValueError):  # that process stays cold
                record = json.loads(path.read_bytes())
                # Python remembers whether a stream can seek, and a fork may be given a pipe.
                streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
                variables = {**record["variables"], "ONETURN_PARENT": str(path)}
                parent = Supervised(record["command"], env=variables, cwd=record["folder"], **streams)
                started[path.with_name(path.name.replace("imports", "parent"))] = self._parents.enter_context(
                    parent
                )
        for address, parent in started.items():
            while not address.exists():
                if parent.wait(0.01) is not None or time.monotonic() > deadline or interrupt():
                    return self._read_doubt() or "the libraries could not be imported by themselves"
        self._is_warm = bool(started)
        return ""

    def _read_doubt(self) -> str:
        path = self._folder / "doubt"
        return path.read_text(errors="replace")[:200] if path.exists() else ""

    def _compare(self, run: Run, cold: Trace) -> str:
        if run.stopped or "signal" in run.failure:  # a library's thread does not survive a fork
            return "a warm run hung or was killed"
        if run.plan == cold.plan and not self._is_checked:
            self._is_checked, warm = True, run.to_trace()
            if _list_deeds(warm) != _list_deeds(cold) or not _list_effects(warm) <= _list_effects(cold):
                return "the first warm run did not do what the cold one did"
        return ""

    def _go_cold(self, run: Run, doubt: str) -> None:
        self.__exit__()
        self._doubts.append(doubt)
        run.remarks.append(f"Each run started the program afresh, since {doubt}.")


def _list_deeds(trace: Trace) -> Counter[object]:
    calls = (
        each
        for each in trace.events
        if type(each) is ModelCall and each.kind not in ("elsewhere", "harmless")
    )
    deeds = Counter[object](
        (each.site.key, each.kind, frozenset(each.markers), each.violations) for each in calls
    )
    return deeds + Counter(
        {trace.failure, *((each.tool, each.function) for each in trace.events if type(each) is Watched)}
    )


def _list_effects(trace: Trace) -> set[tuple[str, str]]:
    """A library has had its own in the parent. A file's name may be new in each run."""
    effects = (each for each in trace.events if type(each) is Effect)
    return {(each.kind, each.target if each.kind == "connection" else str(each.at)) for each in effects}
