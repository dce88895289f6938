"""Lays out the graph of a flow, for HTML and for Markdown.

Each node has a row. The text that leaves a node runs down a lane at the left, and turns into each row that
reads it, so no line crosses a box however many there are. Past a screenful, calls that are on no leak's way
fold into one row.
"""

from collections import defaultdict
from collections.abc import Iterable

from attrs import frozen

from oneturn_conformance.core.result import Edge, Node, Result
from oneturn_conformance.core.visible import visible

ROWS, ROWS_WITH_LEAKS = 12, 40


@frozen
class Lane:
    row: int  # where its text comes from
    column: int
    edges: tuple[Edge, ...]


@frozen
class Picture:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    folded: int  # how many nodes the last one stands for

    @property
    def lanes(self) -> list[Lane]:
        leaving: dict[int, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            leaving[edge.start].append(edge)
        spans = {
            row: range(min(rows := [row, *(e.end for e in edges)]), max(rows) + 1)
            for row, edges in leaving.items()
        }
        taken: dict[int, set[int]] = defaultdict(set)
        lanes = []
        for row in sorted(spans, key=lambda row: len(spans[row])):  # the short ones run nearest
            column = next(n for n in range(len(spans)) if taken[n].isdisjoint(spans[row]))
            taken[column].update(spans[row])
            lanes.append(Lane(row, column, tuple(leaving[row])))
        return lanes

    def describe_input(self, row: int) -> str:
        edges = sorted((edge for edge in self.edges if edge.end == row), key=lambda edge: not edge.leaks)
        read = [f"{list_briefly(edge.fields, 2) or 'the text'} from {edge.start + 1}" for edge in edges]
        return f"reads {'; '.join(read)}" if read else "reads no stranger's text"


def cut(text: str, width: int) -> str:
    text = visible(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def list_briefly(names: Iterable[str], most: int) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + f" and {len(listed) - most} more" * (len(listed) > most)


def lay_out(result: Result) -> Picture:
    nodes = result.nodes
    on_a_way = {end for edge in result.edges if edge.leaks for end in (edge.start, edge.end)}
    on_a_way |= {n for n, node in enumerate(nodes) if node.leaks}
    by_interest = sorted(
        range(len(nodes)), key=lambda n: (n not in on_a_way, nodes[n].kind != "source", not nodes[n].tools)
    )
    room = min(max(len(on_a_way), ROWS), ROWS_WITH_LEAKS)
    kept = sorted(by_interest[: room + (len(nodes) == room + 1)])
    if len(kept) < len(nodes):
        kept.sort(key=lambda n: n not in on_a_way)
    rest = [nodes[n] for n in by_interest[len(kept) :]]
    rows = {n: row for row, n in enumerate(kept)}
    joined: dict[tuple[int, int], list[Edge]] = defaultdict(list)
    for edge in result.edges:
        joined[rows.get(edge.start, len(kept)), rows.get(edge.end, len(kept))].append(edge)
    edges = tuple(
        Edge(
            *ends,
            tuple(dict.fromkeys(name for edge in some for name in edge.fields)),
            any(e.leaks for e in some),
        )
        for ends, some in joined.items()
        if ends[0] != ends[1]
    )
    leaking = sum(node.leaks for node in rest)
    others = Node(
        title=f"{len(rest):,} more, of which {leaking or 'none'} {'leak' if leaking > 1 else 'leaks'}",
        tools=tuple(dict.fromkeys(tool for node in rest for tool in node.tools)),
        leaks=bool(leaking),
    )
    return Picture((*(nodes[n] for n in kept), *[others] * bool(rest)), edges, len(rest))
