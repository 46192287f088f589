"""Numbers and cells as people read them, for the terminal, the report, the app and every message."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from statistics import median_low

from fewfit.messages import _

BLANK = "–"

_DECADES = 30  # a choice: intervals whose widths differ so many times cannot share their decimals


class Percentage(float):
    """A fraction that people read in percent. All of this module, and a workbook, show 0.12 as 12%."""

    __slots__ = ()


def number(value: float | None, digits: int = 4, *, spread: float = 0.0, zeros: bool = True) -> str:
    """Write `digits` significant digits of the value, or of a `spread` such as an interval's width.

    So 100000.4 ± 0.2 is not shown as 100000. Without `zeros`, 2.50 is 2.5.
    """
    if value is None or not math.isfinite(value):
        return BLANK
    if isinstance(value, Percentage):
        return number(100 * value, digits, spread=100 * spread, zeros=zeros) + "%"
    size = abs(float(f"{value:.{digits}g}"))
    scale = max(spread, 1e-12 * size) if 0 < spread < math.inf else size
    if not scale:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(scale))
    if 1e-4 <= max(size, scale) < 1e12:
        text = f"{value:.{max(decimals, 0)}f}"
    else:
        text = f"{value:.{max(decimals + math.floor(math.log10(size or scale)), 0)}e}"
    return text if zeros or "." not in text else re.sub(r"\.?0*(?=e|$)", "", text, count=1)


def fixed(value: float | None, form: str) -> str:
    """A figure with a known scale, such as R² or a share."""
    return BLANK if value is None or not math.isfinite(value) else format(value, form)


def apart(values: Sequence[float], digits: int = 4) -> list[str]:
    """Write at least `digits` digits of each, and more if that is what it takes to tell them apart."""
    known = [value for value in values if math.isfinite(value)]
    width = max(known, default=0) - min(known, default=0) or math.inf
    spreads = (min(width * 10 ** (digits - 2), abs(value)) for value in values)
    return [number(v, digits, spread=s, zeros=False) for v, s in zip(values, spreads, strict=True)]


def extent(values: Iterable[float]) -> str:
    known = [value for value in values if math.isfinite(value)]
    if not known:
        return BLANK
    low, high = apart([min(known), max(known)])
    return _("{low} to {high}", low=low, high=high)


def aligned(values: Sequence[float], digits: int, *, of_largest: bool = False) -> list[str]:
    """Write a column with one number of decimals: enough for `digits` digits of each, or of the largest."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if of_largest or not sizes:
        place = _place(max(sizes), digits) if sizes else 0
    else:
        shown = (Decimal(f"{size:.{digits - 1}e}").normalize() for size in sizes)
        place = min(int(each.as_tuple().exponent) for each in shown)
        if max(sizes) > 1e4 * min(sizes):
            return [number(value, digits, zeros=False) for value in values]
    return _to_place(values, place)


def with_intervals(
    predictions: Sequence[float], lowers: Sequence[float], uppers: Sequence[float]
) -> list[list[str]]:
    """Write three columns, to two digits of the usual distance from a prediction to its nearer end.

    Results that span decades keep their significant digits instead. An open end is blank.
    """
    columns = predictions, lowers, uppers
    reaches = [
        (middle, reach)
        for middle, low, high in zip(*columns, strict=True)
        for reach in (middle - low, high - middle)
        if 1e-12 * abs(middle) < reach < math.inf
    ]
    if not reaches:
        return [[number(value) for value in column] for column in columns]
    sizes = [reach for _middle, reach in reaches]
    known = [value for column in columns for value in column if math.isfinite(value)]
    if min(known) > 0 and min(max(sizes) / min(sizes), max(known) / min(known)) > _DECADES:
        digits = 2 + max(0, round(math.log10(median_low(middle / reach for middle, reach in reaches))))
        return [[_to_digits(value, digits) for value in column] for column in columns]
    texts = iter(_to_place([value for column in columns for value in column], _place(median_low(sizes), 2)))
    return [[next(texts) for _value in column] for column in columns]


def with_interval(prediction: float, lower: float, upper: float) -> list[str]:
    return [text for (text,) in with_intervals([prediction], [lower], [upper])]


def _place(size: float, digits: int) -> int:
    """The power of ten of the last of so many digits."""
    return int(f"{size:.{digits - 1}e}".partition("e")[2]) + 1 - digits


def _to_digits(value: float, digits: int) -> str:
    return _to_place([value], _place(value, digits))[0] if math.isfinite(value) else BLANK


def _to_place(values: Sequence[float], place: int) -> list[str]:
    """Round to a power of ten. Very large and very small numbers share one exponent."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    exponent = math.floor(math.log10(largest)) if largest else 0
    is_plain = exponent >= -4 and (exponent < 6 or (place <= 0 and exponent < 12))

    def text(value: float) -> str:
        if not math.isfinite(value):
            return BLANK
        shift, suffix = (0, "") if is_plain else (-exponent, f"e{exponent:+03d}")
        shift, suffix = (2, "%") if isinstance(value, Percentage) else (shift, suffix)
        rounded = Decimal(repr(round(float(value), -place) + 0.0)).scaleb(shift)  # + 0.0 drops the sign of −0
        return f"{rounded:.{max(-place - shift, 0)}f}{suffix}"

    return list(map(text, values))


def cell_text(cell: object, longest: int = 80) -> str:
    """Write a cell of a table, of any type."""
    if str(cell) in ("None", "nan", "NaT", "<NA>") and not isinstance(cell, str):
        return ""
    if isinstance(cell, bool):
        return _("yes") if cell else _("no")
    if isinstance(cell, float) and math.isfinite(cell):
        return number(cell, 12, zeros=False)
    text = str(cell).removesuffix(" 00:00:00") if isinstance(cell, dt.datetime) else str(cell)
    return text if len(text) <= longest else text[:longest] + "…"


def some(items: Iterable[object], most: int = 20) -> list[str]:
    """The first few items, for a message."""
    shown = [str(item) for item in items]
    return shown if len(shown) <= most else [*shown[:most], "…"]


def printable(text: object) -> str:
    """Put a text on one line, without the control codes that could rewrite a screen or end a comment."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def function_name(function: object) -> str:
    """Name anything that can be called, also a partial function or an object."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))
