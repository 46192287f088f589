"""What a check returns."""

from dataclasses import dataclass, field
from typing import Literal

from fewfit.messages import Message

Status = Literal["pass", "fail", "not-applicable"]


@dataclass(frozen=True)
class Check:
    """A status, one sentence on what to do, and the figures behind them, which are ready for JSON."""

    status: Status
    advice: Message
    figures: dict[str, object] = field(default_factory=dict)
