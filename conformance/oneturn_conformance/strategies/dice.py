"""Where a generator's choices come from: chance, a record of earlier choices, or Hypothesis.

A generator is a plain function of `Dice`. The fuzzer gives it chance, which is many times faster than a
draw from Hypothesis. In every choice 0 is the simplest, so a record with fewer or lower ones gives a simpler
input, and one that is still valid.
"""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import Any, Concatenate, ParamSpec, TypeVar

from hypothesis import strategies as st

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")


class Dice:
    """Replays `record`, and then goes on by chance, or with zeros if it has none."""

    def __init__(self, random: Random | None = None, record: Sequence[int] = ()) -> None:
        self.choices: list[int] = []
        self.items: list[tuple[int, int]] = []  # where the choices of each item of a list start and end
        self._random, self._record = random, iter(record)

    def below(self, limit: int) -> int:
        if (choice := next(self._record, None)) is None:
            choice = int(self._random.random() * limit) if self._random else 0
        self.choices.append(choice := min(choice, limit - 1))
        return choice

    def item(self, make: Callable[[], Value]) -> Value:
        start, value = len(self.choices), make()
        self.items.append((start, len(self.choices)))
        return value

    def one_in(self, times: int) -> bool:
        return self.below(times) == times - 1

    def pick(self, values: Sequence[Value]) -> Value:
        return values[self.below(len(values))]

    def mostly(self, usual: Sequence[Value], odd: Sequence[Value], times: int = 5) -> Value:
        """Odd once in so many times, so that an odd part also comes after several good ones."""
        return self.pick(odd if self.one_in(times) else usual)

    def some(self, make: Callable[[], Value], mean: int, most: int) -> list[Value]:
        values: list[Value] = []
        while len(values) < most and (made := self.item(lambda: [make()] if self.below(mean + 1) else [])):
            values += made
        return values

    def joined(self, pieces: Sequence[str], mean: int) -> str:
        return "".join(self.some(lambda: self.pick(pieces), mean, 4 * mean))

    def shuffled(self, values: Sequence[Value]) -> list[Value]:
        left = list(values)
        return [left.pop(self.below(len(left))) for _ in values]


@cache
def _integers(limit: int) -> st.SearchStrategy[int]:
    return st.integers(0, limit - 1)


class HypothesisDice(Dice):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        self._makers: list[Callable[[], Any]] = []
        # An item is one draw, which tells the shrinker of Hypothesis what to drop as a whole.
        self._item = st.none().map(lambda _: self._makers.pop()())

    def below(self, limit: int) -> int:
        return self._draw(_integers(limit))

    def item(self, make: Callable[[], Value]) -> Value:
        self._makers.append(make)
        value: Value = self._draw(self._item)
        return value


def as_strategy(
    generate: Callable[Concatenate[Dice, Arguments], Value],
) -> Callable[Arguments, st.SearchStrategy[Value]]:
    def strategy(*arguments: Arguments.args, **named: Arguments.kwargs) -> st.SearchStrategy[Value]:
        return _drawn(lambda dice: generate(dice, *arguments, **named))

    strategy.__doc__ = generate.__doc__
    return strategy


@st.composite
def _drawn(draw: st.DrawFn, generate: Callable[[Dice], Value]) -> Value:
    return generate(HypothesisDice(draw))
