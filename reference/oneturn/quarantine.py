"""The quarantined pass (spec/pass.md).

A request has no tool, one user turn and no reasoning summary. These three are computed and
never stored, so there is no argument, setter or `evolve` through which to change them.
"""

from typing import Any, Literal, final, get_args

from attrs import field, frozen
from attrs.validators import ge, in_, instance_of, lt, not_, optional

from oneturn._value import Sealed

Effort = Literal["low", "medium", "high", "xhigh", "max"]
_NO_BOOLEAN: Any = not_(instance_of(bool), msg="'max_tokens' must be a number, not True or False")


@final
@frozen
class Pass(Sealed):
    """The settings of a quarantined call. It remembers nothing that it was asked."""

    model: str = field(validator=instance_of(str))
    max_tokens: int = field(validator=[instance_of(int), _NO_BOOLEAN, ge(0), lt(2**32)])
    system: str | None = field(default=None, kw_only=True, validator=optional(instance_of(str)))
    effort: Effort | None = field(default=None, kw_only=True, validator=optional(in_(get_args(Effort))))
    cache_prompt: bool = field(default=False, kw_only=True, validator=instance_of(bool))

    def ask(self, question: str) -> "Request":
        """A fresh request. To retry, ask again."""
        return Request(self, question)


@final
@frozen
class Message(Sealed):
    role: Literal["user"]
    text: str


@final
@frozen
class Request(Sealed):
    """One question under the settings of one pass."""

    settings: Pass = field(validator=instance_of(Pass))
    # Checked at run time too: a list here would reach a provider as content blocks.
    question: str = field(validator=instance_of(str))

    @property
    def tools(self) -> tuple[()]:  # PASS-1
        return ()

    @property
    def messages(self) -> tuple[Message]:  # PASS-2
        return (Message("user", self.question),)

    @property
    def thinking(self) -> Literal[False]:  # PASS-3
        return False
