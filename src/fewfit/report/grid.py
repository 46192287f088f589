"""A table for people. It stands apart from the figures, so that printing one need not load matplotlib."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Grid:
    """A table. Columns not in `left` hold numbers, and align right."""

    kind: ClassVar = "grid"
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Collection[int] = (0,)
    tones: Sequence[str] = ()  # a style for each row: "saved", "yardstick", or a check's status
    note: str = ""
    title: str = ""
