"""Looks for a simpler plan that shows the same finding. `plans.measure` says what is simpler."""

from collections.abc import Iterator

from oneturn_conformance.gate.events import Plan


def list_simpler(plan: Plan) -> Iterator[Plan]:
    """The plan without each half, then without each quarter, and so on down to each single choice."""
    choices, size = sorted(plan), len(plan)
    while size > 1 or size == len(plan) == 1:
        size = (size + 1) // 2
        yield from (plan - set(choices[start : start + size]) for start in range(0, len(choices), size))
        if size == 1:
            return
