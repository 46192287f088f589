"""Numbers and cells as people read them, for the terminal, the report, the app and every message."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Sequence

from fewfit.messages import _

BLANK = "–"


def number(value: float | None, digits: int = 4, *, spread: float = 0.0, zeros: bool = True) -> str:
    """To `digits` significant digits of the value or, if given, of a `spread` such as an interval's width.

    So 100000.4 ± 0.2 is not shown as 100000. Without `zeros`, 2.50 is 2.5.
    """
    if value is None or not math.isfinite(value):
        return BLANK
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
    """With at least `digits` digits each, and more if that is what it takes to tell them apart."""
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


def with_interval(prediction: float, lower: float, upper: float) -> list[str]:
    """A lopsided interval may be far wider than its lower end, which must not then be shown as 0."""
    width, values = upper - lower, (prediction, lower, upper)
    return [number(value, 3, spread=min(width, 10 * value) if lower > 0 else width) for value in values]


def cell_text(cell: object, longest: int = 80) -> str:
    """A cell of a table, of any type."""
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
    """On one line, and without the control codes that could rewrite a screen or end a comment."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def function_name(function: object) -> str:
    """Of anything that can be called, also a partial function or an object."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))
