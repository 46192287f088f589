"""Percentages are held as fractions. Among them, a number without its sign may be either: 80 or 0.8."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import Percentage, cell_text
from fewfit.messages import InputError
from fewfit.reading import parse_numbers
from fewfit.reading.cells import could_be_code
from fewfit.runtime import note

# These are choices of how many times a value may pass the ends of the training values.
_NEAR = 2
_FAR = 5  # for a fraction that stays within 100%


def has_percent_sign(cell: object) -> bool:
    return "%" in cell or "％" in cell if isinstance(cell, str) else isinstance(cell, Percentage)


def are_percentages(cells: pd.Series) -> bool:
    """A sign that was typed shows it. A cell's format may be left over, so most numbers must have that."""
    if cells.dtype.kind in "fiu":
        return False
    listed = cells.tolist()
    if set(map(type, listed)) == {str}:  # as in a text file, which may be long
        return has_percent_sign("".join(listed))
    signed = list(filter(has_percent_sign, listed))
    numbers = sum(isinstance(cell, int | float) and bool(cell) for cell in listed)
    return any(isinstance(cell, str) for cell in signed) or 2 * len(signed) > numbers


def hundredth(number: float) -> float:
    """Give the very float that the number has with a % sign."""
    return float(f"{number / 100:.15g}")


def _readings(number: float, span: Sequence[float]) -> tuple[bool, bool]:
    """Whether it could be a fraction, and whether a percentage, beside training values with this span."""
    low, high = span or (0, 1)
    least, most = max(low, -high, 0), max(-low, high)
    return abs(number) <= max(_NEAR * most, min(1, _FAR * most)), _NEAR * abs(number) / 100 >= least


def counts_in_percent(name: str, number: float, span: Sequence[float], strict: bool = False) -> bool:
    """Whether this number without a sign means so many percent.

    Programs give fractions, so unless `strict`, one up to 1 or within the training values is never rescaled.
    """
    as_fraction, as_percent = _readings(number, span)
    as_percent |= strict and abs(number) >= 1  # few would type 1 for 100%
    is_usual_fraction = not strict and abs(number) <= max([1, *map(abs, span)])
    if not (number and as_percent):
        return not (as_fraction or is_usual_fraction)
    if not (as_fraction or is_usual_fraction):
        return True
    values = {
        "name": name,
        "number": cell_text(number),
        "small": cell_text(Percentage(hundredth(number))),
        "large": cell_text(Percentage(number)),
    }
    if not (is_usual_fraction and as_fraction):
        raise InputError(
            "“{name}” holds percentages, so {number} could be {small} or {large}. Write it with its % sign.",
            **values,
        )
    note("In “{name}”, {number} is read as {large}. If you mean {small}, write the % sign.", **values)
    return False


def with_signs_restored(name: str, values: pd.Series, cells: pd.Series, span: Sequence[float]) -> pd.Series:
    """Read new rows of a column of percentages. The cells that lack a sign are all read in one way."""
    numbers: Array = parse_numbers(values).values
    plain: Flags = np.isfinite(numbers) & (numbers != 0) & ~cells.map(has_percent_sign).to_numpy(bool)
    plain &= ~np.isin(numbers, list(filter(could_be_code, np.unique(numbers[plain]).tolist())))
    if not plain.any():
        return values
    least, most = (float(end(numbers[plain], key=abs)) for end in (min, max))
    is_far_fraction = abs(most) <= 1 and not _readings(most, span)[0]  # its row will be out of range
    if is_far_fraction or not counts_in_percent(name, most, span):
        return values
    if _readings(least, span) == (True, False):
        raise InputError(
            "“{name}” holds percentages, but its cells have both {least} and {most}. Write each with its % "
            "sign.",
            name=name,
            least=cell_text(least),
            most=cell_text(most),
        )
    note("“{name}” holds percentages, so {number} is read as {number}%.", name=name, number=cell_text(most))
    restored = numbers.copy()
    restored[plain] = list(map(hundredth, numbers[plain].tolist()))
    return values.astype(object if values.dtype == object else float).mask(plain, pd.Series(restored))
