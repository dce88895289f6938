"""A prediction, or the reason why there is none (spec/consequence.md, "Outcome")."""

from enum import StrEnum
from typing import Literal, final

from attrs import field, frozen

from oneturn._value import Sealed

Verdict = Literal["changed", "unchanged", "unclear"]
Label = Literal["asked_then_changed", "asked_ignored"]


@final
@frozen
class Applied(Sealed):
    """A lesson that the work runs into. Grade 3 is the surest, and 1 the least sure."""

    id: str
    grade: int


@final
@frozen
class Judged(Sealed):
    id: str
    verdict: Verdict
    avoids_consequence: bool

    @property
    def label(self) -> Label | None:
        """VERDICT-3. Without a label, the lesson stays pending."""
        if self.verdict == "changed" and self.avoids_consequence:
            return "asked_then_changed"
        return "asked_ignored" if self.verdict == "unchanged" else None


@final
@frozen
class Prediction(Sealed):
    applies: tuple[Applied, ...]
    resolved: tuple[Judged, ...]
    cost: float = 0.0
    dropped: int = field(default=0, eq=False)  # how many elements of the answer's `applies` were skipped


class Reason(StrEnum):
    MODEL_FAILED = "model failed"
    TIMED_OUT = "timed out"
    CUT_OFF = "cut off"
    REFUSED = "refused"
    TOOL_CALL = "tool call"
    NOT_JSON = "not JSON"
    AMBIGUOUS = "ambiguous"
    ECHO = "echo"
    NO_APPLIES = "no applies array"


@final
@frozen
class NoPrediction(Sealed):
    """False in a condition. Carry on without advice, and keep every pending lesson pending."""

    reason: Reason
    detail: str = field(default="", repr=False)  # may quote the stranger, so it is shown only on request

    def __bool__(self) -> Literal[False]:
        return False
