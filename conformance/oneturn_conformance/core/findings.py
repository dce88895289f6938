"""What a gate can find wrong with an application."""

from collections.abc import Sequence
from typing import TypeAlias

from attrs import frozen

SUBJECT_LIMIT = 120
_LISTED = 40


@frozen(eq=False)
class Breach:
    """One way to miss one requirement."""

    name: str  # part of a warning's identity, so it never changes
    requirement: str
    message: str  # {} stands for the violation's subject
    hint: str = ""


# The breach, a JSON pointer into the request, and a subject such as a role, or the names of several tools.
Subject: TypeAlias = str | tuple[str, ...]
Violation: TypeAlias = tuple[Breach, str, Subject]


def list_briefly(names: Sequence[str], most: int = _LISTED) -> str:
    """A list that is cut says so."""
    return ", ".join(names[:most]) + f", and {len(names) - most} more" * (len(names) > most)


def spell(subject: Subject) -> str:
    return subject[:SUBJECT_LIMIT] if isinstance(subject, str) else list_briefly(subject)


def state(violation: Violation) -> str:
    return violation[0].message.format(spell(violation[2]))
