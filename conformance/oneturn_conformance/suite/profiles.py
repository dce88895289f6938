"""What the suite knows of each profile, beside its page in the specification and its cases."""

from collections.abc import Mapping
from typing import NamedTuple


class Profile(NamedTuple):
    # Each operation that `fuzz` tries, and how the IDs begin of the requirements that a difference may break.
    operations: Mapping[str, tuple[str, ...]]
    needs: tuple[str, ...] = ()  # the profiles that must be claimed with it
    worded: bool = False  # its adapter declares a wording


PROFILES = {
    "pass": Profile({"pass.ask": ("PASS",)}),
    "consequence": Profile(
        {
            "text.clip": ("TEXT",),
            "answer.schema": ("ANSWER-1",),
            "template.hash": ("WORDING-2",),
            "timeout.read": ("TIMEOUT",),
            "answer.parse": ("ANSWER-2", "ANSWER-3", "ANSWER-4", "GRADE", "VERDICT"),
            "judge.section": ("JUDGE-1", "JUDGE-3", "JUDGE-4", "JUDGE-5", "JUDGE-6"),
            "prompt.build": ("PROMPT",),
            "predict.run": ("PREDICT",),
        },
        worded=True,
    ),
    "reply": Profile({"reply.read": ("REPLY",)}),
    "hardened": Profile(
        {
            "template.hash": ("HARD-6",),
            "judge.section": ("HARD-2", "HARD-3", "HARD-4", "HARD-5"),
            "prompt.build": ("HARD-1", "HARD-3", "HARD-4"),
            "predict.run": ("HARD-1", "HARD-4", "HARD-7"),
        },
        needs=("consequence",),
    ),
    "handoff": Profile({"handoff.places": ("HANDOFF-2", "HANDOFF-3"), "handoff.narrow": ("HANDOFF",)}),
    "unwrap": Profile(
        {
            "reply.unwrap": ("UNWRAP-1", "UNWRAP-2", "UNWRAP-3", "UNWRAP-4", "UNWRAP-6", "UNWRAP-7"),
            "predict.reply": ("UNWRAP-5",),
        },
        needs=("consequence", "reply"),
    ),
    "deadline": Profile({"predict.timed": ("DEADLINE",)}, needs=("consequence",)),
}
