"""Simplifies a generated input through its choices, so that every input on the way is valid too."""

from collections.abc import Callable, Sequence

from oneturn_conformance.core.spec import Json
from oneturn_conformance.strategies.dice import Dice


def simplify(generate: Callable[[Dice], Json], found: Dice, holds: Callable[[Json], bool]) -> None:
    """Calls `holds` with ever simpler inputs, starting from the one that `found` made."""
    best, tried = found, set[tuple[int, ...]]()

    def attempt(start: int, end: int, instead: Sequence[int] = ()) -> bool:
        nonlocal best
        input = generate(dice := Dice(record=[*best.choices[:start], *instead, *best.choices[end:]]))
        if _rank(dice) >= _rank(best) or tuple(dice.choices) in tried:
            return False
        tried.add(tuple(dice.choices))
        if better := holds(input):
            best = dice
        return better

    before = None
    while best is not before:
        before, index = best, 0
        # The largest items go first, which spares trying each of their parts.
        while index < len(items := sorted(best.items, key=lambda item: item[0] - item[1])):
            index += not (attempt(*items[index]) or attempt(*items[index], [0]))
        index = 0
        while index < len(best.choices):
            choice = best.choices[index]
            # A lower choice may need fewer of the choices that follow it.
            if not (choice and any(attempt(index, index + 1 + more, [0]) for more in range(5))):
                any(
                    attempt(index, index + 1, [lower])
                    for lower in (1, choice // 2, choice - 1)
                    if 0 < lower < choice
                )
            index += 1


def _rank(dice: Dice) -> tuple[int, list[int]]:
    return len(dice.choices), dice.choices
