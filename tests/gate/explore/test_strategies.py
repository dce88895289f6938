"""Each strategy by itself, on a tree of one or two runs."""

import pytest

from oneturn_conformance.gate.events import Answer, Caller, Choice, Decision, ModelCall, Option, Site, Trace
from oneturn_conformance.gate.explore import strategies
from oneturn_conformance.gate.explore.explorer import Explorer
from oneturn_conformance.gate.explore.shrinking import list_simpler
from oneturn_conformance.gate.explore.tree import Goal, Tree

KINDS = {"fault": "hostile", "null": "empty", "fetch": "tool", "yaml": "form", "zz": "rare", "again": "spare"}


def answer(site, plan=(), turn=1, listening=False, **decisions):
    """Each decision is its options, with spaces between them."""
    made = []
    for name, values in decisions.items():
        options = tuple(Option(each, KINDS.get(each, "plain")) for each in values.split())
        planned = (each for each in options if Choice(site, name, each.value) in plan)
        made.append(Decision(name, options, next(planned, options[0])))
    return Answer(ModelCall(1, "", "held", Caller(listening=listening), site=Site(site)), turn, tuple(made))


def to_plan(*words):
    return frozenset(Choice(*each.split(".")) for each in words)


def spell(choices):
    return " ".join(sorted(f"{c.site}.{c.name}.{c.value}{f'@{c.start}' * (c.start > 1)}" for c in choices))


def list_goals(strategy, *answers, plan=frozenset(), tree=None):
    tree = tree or Tree()
    return {spell(goal.choices) for visit in tree.add(Trace(answers, plan)) for goal in strategy(tree, visit)}


@pytest.mark.parametrize(
    ("strategy", "goals"),
    [
        (strategies.each_value, {"a.x.1", "a.x.2", "a.y.1", "a.y.2"}),
        (strategies.each_disturbance, {"a.y.null"}),
        (strategies.each_form, {"a.y.yaml"}),
        (strategies.each_spare, {"a.x.zz"}),
        (strategies.pairs_with_no_hook, {f"a.x.{x} a.y.{y}" for x in "12" for y in "12"}),
        (strategies.all_of_few_values, {f"a.x.{x} a.y.{y}" for x in "12" for y in "12"}),
        (strategies.pairs_with_a_disturbance, {"a.x.1 a.y.null", "a.x.2 a.y.null"}),
        (strategies.values_across_calls, set()),
        (strategies.later_requests, set()),
    ],
)
def test_the_goals_of_one_answer(strategy, goals):
    assert list_goals(strategy, answer("a", x="1 2 zz", y="1 2 null yaml")) == goals


@pytest.mark.parametrize("strategy", [strategies.pairs_with_no_hook, strategies.each_spare])
def test_a_hook_makes_blind_tries_needless(strategy):
    assert list_goals(strategy, answer("a", listening=True, x="1 2 zz", y="1 2")) == set()


def test_across_calls_the_earlier_choice_is_the_one_that_was_made():
    run = [answer("a", x="1 2"), answer("b", y="1 2 fault")]
    assert list_goals(strategies.values_across_calls, *run) == {"a.x.1 b.y.1", "a.x.1 b.y.2"}
    assert list_goals(strategies.disturbances_across_calls, *run) == {"a.x.1 b.y.fault"}


def test_many_values_are_not_combined_in_full():
    assert list_goals(strategies.all_of_few_values, answer("a", **dict.fromkeys("uvwxyz", "1 2"))) == set()


def test_a_later_request_gets_another_answer_than_the_first():
    run = [answer("a", turn=turn, x="1 2") for turn in (1, 2, 3)]
    assert list_goals(strategies.later_requests, *run) == {"a.x.2@2", "a.x.2@3", "a.x.1@2 a.x.2"}


def test_a_call_inside_a_tool_is_explored_with_that_tool():
    tree, plan = Tree(), to_plan("a.tool.fetch")
    tree.add(Trace((answer("a", tool="none fetch"),)))
    run = [answer("a", plan, tool="none fetch"), answer("b", y="1 fault")]
    goals = list_goals(strategies.inside_each_tool, *run, plan=plan, tree=tree)
    assert goals == {"a.tool.fetch b.y.1", "a.tool.fetch b.y.fault"}


def test_a_run_with_a_fault_meets_only_the_goals_that_asked_for_it():
    tree, plan = Tree(), to_plan("a.x.2", "a.y.fault")
    tree.add(Trace((answer("a", plan, x="1 2", y="1 fault"),), plan))
    assert (tree.has_met(Goal(to_plan("a.x.2"))), tree.has_met(Goal(plan))) == (False, True)


def test_a_run_that_was_stopped_meets_nothing():
    (tree := Tree()).add(Trace((answer("a", x="1 2"),), stopped="hung"))
    assert not tree.has_met(Goal(to_plan("a.x.1")))


def drive(program):
    explorer, plans = Explorer(), [frozenset()]
    while plans:
        explorer.learn(Trace(tuple(program(plans[0])), plans[0]))
        plans = explorer.plan(1)
    return explorer


def test_values_share_a_run_and_each_fault_has_its_own():
    explorer = drive(lambda plan: [answer("a", plan, x="1 2 fault"), answer("b", plan, y="1 2 fault")])
    assert [spell(each.plan) for each in explorer.tree.traces][:5] == [
        "",
        "",
        "a.x.2 b.y.2",
        "a.x.fault",
        "b.y.fault",
    ]


def test_a_choice_keeps_its_meaning_when_the_options_shift():
    explorer = drive(lambda plan: [answer("a", plan, x="1 2 3"), answer("a", plan, turn=2, x="3 4 1")])
    taken = {each.decisions[0].taken.value for trace in explorer.tree.traces for each in trace.answers}
    assert (taken, explorer.list_remaining()[:2]) == (set("1234"), ([], []))


def test_a_goal_that_no_run_gets_back_to_is_lost():
    sites = iter("aa")
    explorer = drive(lambda plan: [answer(site, plan, x="1 2") for site in next(sites, "")])
    assert list(map(spell, explorer.list_remaining().lost)) == ["a.x.2"]


@pytest.mark.parametrize("size", range(8))
def test_shrinking_offers_only_smaller_plans_and_drops_each_choice_alone(size):
    plan = to_plan(*(f"a.x{n}.2" for n in range(size)))
    simpler = list(list_simpler(plan))
    assert all(each < plan for each in simpler)
    assert all(plan - {choice} in simpler for choice in plan)
