"""The invariants of the pass, at run time and for the type checker."""

import subprocess
import sys

import attrs
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

import oneturn
from oneturn import Message, Pass, Request

FORBIDDEN = {"tools": ("sh",), "messages": (Message("user", "a"), Message("user", "b")), "thinking": True}
VALUES = [value for value in vars(oneturn).values() if isinstance(value, type) and attrs.has(value)]
SETTINGS = st.fixed_dictionaries(
    {"model": st.text(), "max_tokens": st.integers(0, 2**32 - 1)},
    optional={"system": st.text(), "effort": st.sampled_from(["low", "max"]), "cache_prompt": st.booleans()},
)


class Asking(RuleBasedStateMachine):
    """Whatever is asked, derived or attempted later, every request stays what it was made as."""

    passes = Bundle("passes")

    def __init__(self):
        super().__init__()
        self.asked = []

    @rule(target=passes, settings=SETTINGS)
    def make(self, settings):
        return Pass(**settings), settings

    @rule(target=passes, old=passes, changes=SETTINGS)
    def derive(self, old, changes):
        return attrs.evolve(old[0], **changes), old[1] | changes

    @rule(made=passes, question=st.text())
    def ask(self, made, question):
        self.asked.append((made[0].ask(question), question, made[1]))

    @rule(made=passes, name=st.sampled_from(sorted(FORBIDDEN)))
    def tamper(self, made, name):
        for target in [made[0], *(request for request, _, _ in self.asked)]:
            with pytest.raises(AttributeError):
                setattr(target, name, FORBIDDEN[name])

    @invariant()
    def isolated(self):
        for request, question, settings in self.asked:
            assert (request.tools, request.thinking) == ((), False)
            assert request.messages == (Message("user", question),)
            unset = {"system": None, "effort": None, "cache_prompt": False}
            assert attrs.asdict(request.settings) == unset | settings


TestAsking = Asking.TestCase


@pytest.mark.parametrize("name", FORBIDDEN)
def test_no_argument_or_evolve_breaks_the_quarantine(name):
    quarantine, extra = Pass("m", 1), {name: FORBIDDEN[name]}
    for attempt in (
        lambda: Pass("m", 1, **extra),
        lambda: Request(quarantine, "q", **extra),
        lambda: quarantine.ask("q", **extra),
        lambda: attrs.evolve(quarantine, **extra),
        lambda: attrs.evolve(quarantine.ask("q"), **extra),
    ):
        with pytest.raises(TypeError):
            attempt()


@pytest.mark.parametrize("name", FORBIDDEN)
def test_going_around_the_frozen_setter_does_not_either(name):
    with pytest.raises(AttributeError):
        object.__setattr__(Pass("m", 1).ask("q"), name, FORBIDDEN[name])


@pytest.mark.parametrize("value", VALUES)
def test_no_value_can_be_subclassed(value):
    class Mixin:
        pass

    for bases in [(value,), (Mixin, value)]:
        with pytest.raises(TypeError, match="cannot extend"):
            type("Loose", bases, {})


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: Pass("m", 1).ask([{"type": "tool_result"}]),
        lambda: Pass("m", 1, system=[{"type": "tool_addition"}]),
        lambda: Request(object(), "q"),
        lambda: Pass("m", -1),
        lambda: Pass("m", 2**32),
        lambda: Pass("m", 1.5),
        lambda: Pass(None, 1),
        lambda: Pass("m", 1, effort="extreme"),
        lambda: Pass("m", 1, cache_prompt="no"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(attempt):
    with pytest.raises((TypeError, ValueError)):
        attempt()


def test_mypy_rejects_each_attempt_and_nothing_else(tmp_path):
    good = ["import attrs", "from oneturn import Pass, Request", "p = Pass('m', 1)", "r = p.ask('q')"]
    bad = [
        "Pass('m', 1, tools=['sh'])",
        "Request(p, 'q', thinking=True)",
        "p.ask('q', 'second')",
        "p.ask(['q', 'second'])",
        "r.tools = ()",
        "r.thinking = False",
        "r.question = 'other'",
        "r.messages.append(r.messages[0])",
        "attrs.evolve(r, tools=('sh',))",
        "attrs.evolve(r, messages=r.messages * 2)",
        "class Loose(Request): ...",
        "class Open(Pass): ...",
    ]
    (tmp_path / "attempts.py").write_text("\n".join(good + bad))
    command = [sys.executable, "-m", "mypy", "--strict", "attempts.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    rejected = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert rejected == set(range(len(good) + 1, len(good + bad) + 1)), output
