"""What a visit makes worth trying. Each strategy turns one visit into goals. `explorer` has their order."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from math import prod

from oneturn_conformance.gate.events import Choice, Decision, OptionKind, Plan
from oneturn_conformance.gate.explore.tree import Goal, Tree, Visit
from oneturn_conformance.gate.standin.probes import EVERYWHERE, NONE

FEW = 32  # combinations
MOST_PAIRS = 3000  # of one kind, for one visit
FEW_TURNS = 6
_DISTURBING: tuple[OptionKind, ...] = ("empty", "learnt", "hostile", "tool")


def _list_options(tree: Tree, visit: Visit, decision: Decision, kinds: Sequence[OptionKind]) -> list[Plan]:
    site = visit.answer.call.site.key
    options = (
        each for each in decision.options if tree.kind(Choice(site, decision.name, each.value)) in kinds
    )
    options = (each for each in options if each != NONE or decision.name != EVERYWHERE)
    return [visit.spell(decision, each.value) for each in options] if decision.options[1:] else []


def _list_singles(tree: Tree, visit: Visit, *kinds: OptionKind) -> list[Plan]:
    return [
        each for decision in visit.answer.decisions for each in _list_options(tree, visit, decision, kinds)
    ]


def _alone(tree: Tree, visit: Visit, *kinds: OptionKind) -> Iterator[Goal]:
    return (Goal(choices, visit.witness) for choices in _list_singles(tree, visit, *kinds))


def each_value(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return _alone(tree, visit, "plain")


def each_deed(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """These leak more often than faults do."""
    return _alone(tree, visit, "tool", "learnt")


def each_disturbance(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return _alone(tree, visit, *_DISTURBING)


def probes_with_no_hook(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """Nothing says which value leads to a shell, so each probe goes with each value."""
    values = _list_singles(tree, visit, "plain") if visit.is_new else []
    for probe in _list_singles(tree, visit, "probe"):
        yield from (Goal(probe | value, visit.witness) for value in (frozenset[Choice](), *values))


def each_place_with_no_hook(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """A check of one member may refuse a probe that another would take."""
    slots = {each.slot for each in visit.answer.issued if each.loophole == "open"} if visit.is_new else set()
    for probe in _list_singles(tree, visit, "probe") if len(slots) > 1 else ():
        for slot in sorted(slots)[:FEW]:
            alone = (each._replace(name=slot) if each.name == EVERYWHERE else each for each in probe)
            yield Goal(frozenset(alone), visit.witness)


def each_form(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return _alone(tree, visit, "form")


def each_spare(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """The rest of a long enum too, unless a hook would have said that one of its values matters."""
    return (
        _alone(tree, visit, "spare")
        if visit.answer.call.caller.listening
        else _alone(tree, visit, "spare", "rare")
    )


def _list_pairs(tree: Tree, visit: Visit, kinds: Sequence[OptionKind]) -> Iterator[Goal]:
    """Within one answer: each value with each option of these kinds."""
    options = [
        (_list_options(tree, visit, each, ["plain"]), _list_options(tree, visit, each, kinds))
        for each in (visit.answer.decisions if visit.is_new else ())
    ]
    pairs = (
        Goal(value | other, visit.witness)
        for one, two in combinations(options, 2)
        for values, others in ((one[0], two[1]), (two[0], one[1]))
        for value, other in product(values if values[1:] else (), others)
    )
    return islice(pairs, MOST_PAIRS if "plain" not in kinds else None)


def pairs_of_values(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return islice(_list_pairs(tree, visit, ["plain"]), 4 * MOST_PAIRS)


def pairs_with_no_hook(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """Nothing else can tell that two values are tested together."""
    return iter(()) if visit.answer.call.caller.listening else pairs_of_values(tree, visit)


def pairs_with_a_disturbance(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """The other is a value: two disturbances together reach no further than the first."""
    return _list_pairs(tree, visit, _DISTURBING)


def pairs_of_words(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """Two words from the source, for a check of two members."""
    words = [_list_options(tree, visit, each, ["learnt"]) for each in visit.answer.decisions if visit.is_new]
    pairs = (one | other for ours, theirs in combinations(words, 2) for one, other in product(ours, theirs))
    return (Goal(choices, visit.witness) for choices in islice(pairs, FEW))


def _count_values(tree: Tree, choices: Plan) -> int:
    """How many combinations of values the decisions of these choices have."""
    return prod(max(tree.count_values(choice), 1) for choice in choices)


def _combine(tree: Tree, visit: Visit) -> list[Plan]:
    """Every combination of this answer's values, or none if they are many."""
    combined: list[Plan] = [frozenset()]
    for decision in visit.answer.decisions:
        under = {Choice(visit.answer.call.site.key, *each) for each in decision.under}
        values = _list_options(tree, visit, decision, ["plain"])
        # A combination that has already chosen otherwise never comes to this decision.
        combined = [
            choices | value
            for choices in combined
            for value in (values if values and _agree(choices | under) else [choices])
        ]
        if len(combined) > FEW:
            return []
    return combined


def _agree(choices: Plan) -> bool:
    return len({(each.site, each.name, each.start) for each in choices}) == len(choices)


def all_of_few_values(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """Every combination within the answer, and with the values of earlier calls if they are still few."""
    combined, before = _combine(tree, visit), _list_others(visit)
    yield from (Goal(choices, visit.witness) for choices in combined if choices)
    if _count_values(tree, before) * len(combined) <= FEW:
        yield from (Goal(before | choices, visit.witness) for choices in combined if before | choices)


def all_of_few_with_a_disturbance(tree: Tree, visit: Visit) -> Iterator[Goal]:
    combined, before = _combine(tree, visit), _list_others(visit)
    if _count_values(tree, before) * len(combined) <= FEW and not tree.list_disturbances(before):
        for single in _list_singles(tree, visit, "empty", "hostile"):
            decided = {choice[:2] for choice in single}
            # A fault leaves no values to choose.
            rests = [frozenset()] if len(single) == 1 else combined
            for choices in rests:
                rest = frozenset(each for each in choices if each[:2] not in decided)
                yield Goal(before | single | rest, visit.witness)


def _list_others(visit: Visit) -> Plan:
    """The choices so far at other sites."""
    site = visit.answer.call.site.key
    return frozenset(choice for choices in visit.earlier for choice in choices if choice.site != site)


def _list_across(tree: Tree, visit: Visit, with_disturbance: bool) -> Iterator[Goal]:
    values, others = _list_singles(tree, visit, "plain"), _list_singles(tree, visit, *_DISTURBING)
    for before in filter(_list_others(visit).issuperset, visit.earlier):
        if tree.list_disturbances(before):
            partners = values * with_disturbance
        else:
            partners = (others if with_disturbance else values) * (_count_values(tree, before) > 1)
        yield from (Goal(before | choices, visit.witness) for choices in partners)


def values_across_calls(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return islice(_list_across(tree, visit, False), MOST_PAIRS)


def disturbances_across_calls(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return islice(_list_across(tree, visit, True), MOST_PAIRS)


def _list_inside(tree: Tree, visit: Visit, kind: OptionKind) -> Iterator[Goal]:
    site = visit.answer.call.site.key
    way = tree.list_disturbances(frozenset(each for each in visit.witness if each.site != site))
    kinds = set(map(tree.kind, way))
    if kind in kinds and kinds <= {"tool", kind} and visit.turns > tree.usual_turns[site]:
        witness = frozenset(each for each in visit.witness if each.site != site)
        yield from (
            Goal(way | choices, witness)
            for choices in _list_singles(tree, visit, "plain", "empty", "hostile")
        )


def inside_each_tool(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """What a tool does with an answer shows only if it is called. The run that calls all may end early."""
    return _list_inside(tree, visit, "tool")


def inside_a_second_tool(tree: Tree, visit: Visit) -> Iterator[Goal]:
    return _list_inside(tree, visit, "spare")


def later_requests(tree: Tree, visit: Visit) -> Iterator[Goal]:
    """Another answer for a site's later requests: votes that differ, a second mail, a retry that works."""
    answer, site = visit.answer, visit.answer.call.site.key
    if visit.turns < 2 or answer.turn > 1 or tree.list_disturbances(visit.witness):
        return
    for decision in (each for each in answer.decisions if each.options[1:] and each.name != EVERYWHERE):
        first = Choice(site, decision.name, decision.options[0].value)
        if decision.taken.kind == "hostile" and visit.turns > tree.usual_turns[site]:
            yield Goal(
                frozenset([first._replace(value=decision.taken.value), first._replace(start=2)]),
                visit.witness,
            )
        for option in decision.options[1:] if visit.is_new else ():
            if (
                tree.kind(choice := first._replace(value=option.value)) in ("plain", "learnt")
                or not decision.under
            ):
                for start in range(2, visit.turns + 1) if visit.turns <= FEW_TURNS else [2]:
                    yield Goal(frozenset([choice._replace(start=start)]), visit.witness)
                yield Goal(frozenset([choice, first._replace(start=2)]), visit.witness)
