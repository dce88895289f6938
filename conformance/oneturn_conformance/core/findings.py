"""What a gate can find in an application, and what makes two findings the same one."""

from typing import TypeAlias

from attrs import frozen

SUBJECT_LIMIT = 120


@frozen(eq=False)  # hashed by identity, once for each finding
class Breach:
    """One way to miss one requirement."""

    name: str  # part of each finding's identity, so it never changes
    requirement: str
    message: str  # {} stands for the finding's subject
    hint: str = ""


# The breach, a JSON pointer into the request, and a subject such as a role, or the names of several tools.
# A plain tuple, since a large log makes millions.
Subject: TypeAlias = str | tuple[str, ...]
Finding: TypeAlias = tuple[Breach, str, Subject]


def spell(subject: Subject) -> str:
    return (subject if isinstance(subject, str) else ", ".join(subject))[:SUBJECT_LIMIT]


def state(finding: Finding) -> str:
    return finding[0].message.format(spell(finding[2]))


def identify(finding: Finding) -> str:
    """It leaves out the request's number and our wording, which change while the finding stays."""
    breach, pointer, subject = finding
    names = [subject] if isinstance(subject, str) else sorted(subject)
    return " ".join(filter(None, [breach.requirement, breach.name, pointer, *names]))
