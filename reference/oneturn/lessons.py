"""Lessons, and those that await a verdict (spec/consequence.md, "Lessons")."""

from typing import Literal, final, get_args

from attrs import field, frozen
from attrs.validators import in_, instance_of, optional

from oneturn._value import Sealed, texts

Channel = Literal["stop", "live", "early", "queued", "placebo"]


@final
@frozen
class Lesson(Sealed):
    """Something that went wrong before: what to ask, where it arises and what follows."""

    id: str = field(validator=instance_of(str))
    question: str = ""
    situations: tuple[str, ...] = field(default=(), converter=texts)
    consequence: str = ""


@final
@frozen
class Pending(Sealed):
    """A lesson delivered earlier, with the work on either side of the delivery."""

    lesson: Lesson
    before: str
    after: str
    declared: bool | None = field(default=None, validator=optional(instance_of(bool)))
    # The route. It is the caller's record, and the judge must never learn it (JUDGE-1).
    check: str = ""
    channel: Channel = field(default="stop", validator=in_(get_args(Channel)))
    stripped: bool = False
