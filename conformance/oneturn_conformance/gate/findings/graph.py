"""What the runs of `flow` saw, as a graph: sources and calls, and the text that passes between them."""

from collections import defaultdict
from collections.abc import Sequence

from oneturn_conformance.core.result import Edge, Node
from oneturn_conformance.gate.capture.stacks import Frames, blame, find_route
from oneturn_conformance.gate.events import Call, Trace
from oneturn_conformance.gate.findings.entries import is_violation
from oneturn_conformance.gate.findings.fold import Leaks, Origin, name_prompt

# A marker, or a call's title, tools and route. One call is two sites if only some of its requests are marked.
_Key = str | tuple[str, tuple[str, ...], Frames]
_STORED = "an answer that was stored earlier"


class _Graph:
    def __init__(self, leaks: Leaks) -> None:
        self.leaks = leaks
        self.index: dict[_Key, int] = {name: n for n, name in enumerate(leaks.markers.names)}
        self.fields: dict[tuple[int, int], dict[str, bool]] = defaultdict(dict)  # and whether each leaks
        self._sites: dict[str, _Key] = {}

    def find(self, end: Call | str) -> int:
        key: _Key
        if isinstance(end, str):
            key = end if end in self.index else _STORED
        else:
            looks = (end.title, end.tools, find_route(end.caller))
            key = self._sites.setdefault(self.leaks.name_site(end.looks), looks)
        return self.index.setdefault(key, len(self.index))

    def join(self, source: Origin | str, call: Call, leaks: bool) -> None:
        if isinstance(source, Origin):
            start, field = self.find(source.call), source.place
        else:
            tool = call.in_results.get(source)
            start, field = self.find(source), f"the result of {tool}" if tool else ""
        fields = self.fields[start, self.find(call)]
        fields[field] = leaks or fields.get(field, False)


def draw(traces: Sequence[Trace], leaks: Leaks) -> tuple[tuple[Node, ...], tuple[Edge, ...]]:
    graph = _Graph(leaks)
    options: dict[int, dict[tuple[str, int], bool]] = defaultdict(dict)  # and whether each was tried
    for call in (call for trace in traces for call in trace.calls):
        own = options[graph.find(call)]
        for name, point in call.points.items():
            for n in range(len(point.options)):
                own[name, n] = own.get((name, n)) or call.taken.get(name) == n
        for source in leaks.list_sources(call.carried, call):
            graph.join(source, call, False)
    sinks = set()
    for leak in leaks.list_all().values():
        if (reader := leak.call) and is_violation(leak.findings[0]):
            sinks.add(graph.find(reader))
            source = leak.source
            while source:
                graph.join(source, reader, True)
                reader, source = (source.call, source.source) if isinstance(source, Origin) else (reader, "")
    nodes = tuple(
        Node(key, "source")
        if isinstance(key, str)
        else Node(
            title=key[0],
            place=str(blame(key[2], leaks.routes, name_prompt(key[0]))) if key[2] else "",
            tools=key[1],
            explored=f"{sum(options[n].values())} of {len(options[n])} options tried" if options[n] else "",
            leaks=n in sinks,
        )
        for key, n in graph.index.items()
    )
    return nodes, tuple(
        Edge(
            *ends,
            tuple(filter(None, sorted(fields, key=lambda name: not fields[name]))),
            any(fields.values()),
        )
        for ends, fields in graph.fields.items()
    )
