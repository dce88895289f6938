"""The reference implementation of oneturn: frozen values and pure functions."""

from oneturn.answer import Schema, answer_schema, parse_answer
from oneturn.handoff import narrow, open_places
from oneturn.judge import JUDGE_VERSION, judge_section
from oneturn.lessons import Channel, Lesson, Pending
from oneturn.outcome import Applied, Judged, Label, NoPrediction, Prediction, Reason, Verdict
from oneturn.prediction import TIMEOUT_SETTING, Answer, Model, Reply, predict, read_reply, read_timeout
from oneturn.prompt import build_prompt
from oneturn.quarantine import Effort, Message, Pass, Request
from oneturn.reply import Stop
from oneturn.text import clip
from oneturn.unwrapping import unwrap
from oneturn.wording import WORDING, Layout, Wording, template_hash

__all__ = [
    "JUDGE_VERSION", "TIMEOUT_SETTING", "WORDING", "Answer", "Applied", "Channel", "Effort", "Judged",
    "Label", "Layout", "Lesson", "Message", "Model", "NoPrediction", "Pass", "Pending", "Prediction",
    "Reason", "Reply", "Request", "Schema", "Stop", "Verdict", "Wording", "answer_schema", "build_prompt",
    "clip", "judge_section", "narrow", "open_places", "parse_answer", "predict", "read_reply",
    "read_timeout", "template_hash", "unwrap",
]  # fmt: skip
