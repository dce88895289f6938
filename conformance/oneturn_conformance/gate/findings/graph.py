"""What the runs of `flow` saw, as a graph: sources and sites, and the text that passes between them."""

from collections import defaultdict
from collections.abc import Sequence

from oneturn_conformance.core.result import Edge, Node
from oneturn_conformance.gate.events import Misuse, ModelCall, Trace
from oneturn_conformance.gate.findings.entries import EntryWriter
from oneturn_conformance.gate.findings.fold import Findings, Origin

_STORED = "an answer that was stored earlier"


class _Graph:
    def __init__(self, markers: Sequence[str]) -> None:
        self.nodes: dict[str, ModelCall | Misuse | str] = {name: name for name in markers}
        self.fields: dict[tuple[str, str], dict[str, bool]] = defaultdict(dict)  # and whether each leaks

    def find(self, end: ModelCall | Misuse | str) -> str:
        if isinstance(end, Misuse):
            key = f"\0{end.site.key} {end.reach}"
        elif isinstance(end, ModelCall):
            key = f"\0{end.site.key}"  # no marker holds a NUL
        else:
            key = end = end if end in self.nodes else _STORED
        self.nodes.setdefault(key, end)
        return key

    def join(self, source: Origin | str, call: ModelCall | Misuse, leaks: bool) -> None:
        if isinstance(source, Origin):
            start, field = self.find(source.answer.call), source.issued.place
        else:
            tool = dict(call.results).get(source) if isinstance(call, ModelCall) else None
            start, field = self.find(source), f"the result of {tool}" if tool else ""
        fields = self.fields[start, self.find(call)]
        fields[field] = leaks or fields.get(field, False)


def draw(
    traces: Sequence[Trace], markers: Sequence[str], findings: Findings, writer: EntryWriter
) -> tuple[tuple[Node, ...], tuple[Edge, ...]]:
    graph = _Graph(markers)
    options: dict[str, dict[tuple[str, str], bool]] = defaultdict(dict)  # and whether each was tried
    for answer in (each for trace in traces for each in trace.answers if each.call.kind != "harmless"):
        own = options[graph.find(answer.call)]
        for decision in (each for each in answer.decisions if each.options[1:]):
            own |= {
                (decision.name, each.value): False
                for each in decision.options
                if (decision.name, each.value) not in own
            }
            own[decision.name, decision.taken.value] = True
        for source in findings.list_sources(answer.call):
            graph.join(source, answer.call, False)
    sinks = set()
    for finding in findings.found.values():
        reader = finding.event
        if finding.has_source and (
            type(reader) is Misuse or (type(reader) is ModelCall and reader.kind == "held")
        ):
            sinks.update([graph.find(reader)] * finding.is_leak)
            for source in findings.list_sources(sink := reader):
                reader = sink
                while source:
                    graph.join(source, reader, finding.is_leak)
                    reader, source = (
                        (source.answer.call, source.source) if isinstance(source, Origin) else (reader, "")
                    )
    nodes = tuple(
        Node(end, "source")
        if isinstance(end, str)
        else Node(end.reach, "effect", "".join(map(str, end.site.route[:1])), leaks=True)
        if isinstance(end, Misuse)
        else Node(
            title=end.site.title,
            place="".join(map(str, writer.blame(end.site))),
            tools=end.tools,
            explored=f"{sum(options[key].values())} of {len(options[key])} options tried"
            * bool(options[key]),
            leaks=key in sinks,
        )
        for key, end in graph.nodes.items()
    )
    index = {key: number for number, key in enumerate(graph.nodes)}
    return nodes, tuple(
        Edge(
            index[start],
            index[end],
            tuple(filter(None, sorted(fields, key=lambda n: not fields[n]))),
            any(fields.values()),
        )
        for (start, end), fields in graph.fields.items()
    )
