"""What a report is made of. The page escapes all of it, so any string here may be a user's."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

from fewfit.report.drawing import Chart

BLANK = "–"


@dataclass(frozen=True)
class Grid:
    """A table. Columns not in `left` hold numbers, and align right."""

    kind: ClassVar = "grid"
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Collection[int] = (0,)
    tones: Sequence[str] = ()  # a style for each row: "saved", "yardstick", or a check's status
    note: str = ""
    folded: str = ""  # the table stays closed under this line until it is clicked


@dataclass(frozen=True)
class Command:
    kind: ClassVar = "command"
    text: str


Block = str | list[str] | Grid | Chart | Command  # a string is a paragraph, and a list is bullets


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def number(value: float | None, digits: int = 4) -> str:
    if value is None or not math.isfinite(value):
        return BLANK
    if 10 ** (digits - 1) <= abs(float(f"{value:.{digits}g}")) < 1e9:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}" if value else "0"


def fixed(value: float | None, form: str) -> str:
    return BLANK if value is None or not math.isfinite(value) else format(value, form)
