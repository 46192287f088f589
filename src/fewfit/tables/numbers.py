"""Numbers as people write them: either decimal mark, grouped digits, percent signs and marks for “no value”."""

import re
import unicodedata
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit.tables.table import Floats, Mask

_NO_VALUE = re.compile(
    r"|[-–—−_.?/\\*]+|n\.?/?a\.?|n\.?d\.?|[+-]?nan|nat|<na>|null|none|missing|无|缺失|缺测|未测"
    r"|#(n/a|div/0!|value!|ref!|num!|null!|name\?|#+)",
    re.IGNORECASE,
)


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}|\d+"
    return re.compile(
        rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d{{1,3}}|[dD][+-]\d\d)?"
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans("dD", "ee", ", '’"),
    ",": str.maketrans(",dD", ".ee", ". '’"),
}
_CURRENCY = re.compile(r"^(-?)[$€£¥] ?| ?[$€£¥元]$")
_NEGATIVE = re.compile(r"\((.*[.,].*)\)|(.*\d)-")  # as accounts and some loggers write it
_INFINITY = re.compile(r"([+-]?)(?:inf|infinity|∞)", re.IGNORECASE)


def is_missing(cell: object) -> bool:
    """Whether a cell is blank, or holds a mark that stands for no number."""
    if isinstance(cell, str):
        return bool(_NO_VALUE.fullmatch(cell.strip()))
    return pd.isna(cell) is True


def to_number(cell: object, decimal: str = ".") -> float | None:
    """The number in a cell, or None. 12% is 0.12, as it is in a spreadsheet."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Real | Decimal) and not isinstance(cell, bool) else None
    if _NUMBER[decimal].fullmatch(cell):
        return float(cell.translate(_PLAIN[decimal]))
    if infinity := _INFINITY.fullmatch(cell.strip()):
        return float(infinity[1] + "inf")
    if re.search("[⁰¹²³⁴-⁹]", cell):  # 10³ is not 103
        return None
    text = unicodedata.normalize("NFKC", cell).strip().lstrip("'").replace("−", "-").replace("–", "-")
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    text = _CURRENCY.sub(r"\1", text)
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER[decimal].fullmatch(digits):
        return None
    return float(Decimal(digits.translate(_PLAIN[decimal])).scaleb(-2 if text.endswith("%") else 0))


def is_number(cell: object) -> bool:
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


class Numbers(NamedTuple):
    values: Floats  # NaN where a cell holds no number
    stray: Mask  # cells that hold something else

    @property
    def fill_column(self) -> bool:
        """Whether these are measurements with slips among them, and not codes such as 304, 316 and 316L."""
        numbers, strays = self.values[~np.isnan(self.values)], int(self.stray.sum())
        few = strays <= max(1, len(numbers) // 20)
        return len(numbers) > strays and (few or len(np.unique(numbers)) > 10)


def parse_numbers(cells: pd.Series, decimal: str = ".") -> Numbers:
    """Read a column of any type as numbers."""
    if cells.dtype.kind in "fiu":
        return Numbers(cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool))
    listed = cells.tolist()
    numbers = [to_number(cell, decimal) for cell in listed]
    stray = [number is None and not is_missing(cell) for cell, number in zip(listed, numbers, strict=True)]
    return Numbers(np.array(numbers, float), np.array(stray, bool))
