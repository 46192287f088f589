"""The formulas that were found, with any named law that does better."""

from collections.abc import Sequence

import numpy as np

from fewfit.data.expressions.tree import written
from fewfit.estimators.formula.discovery import Found, discover
from fewfit.estimators.formula.law import spelt
from fewfit.estimators.rows import Rows

_DIGITS = 6  # as many as a handbook prints


def shortlist(rows: Rows, rng: np.random.Generator) -> tuple[list[Found], Found]:
    return discover(rows, rng)


def text_of(found: Found, inputs: Sequence[str], target: str) -> str:
    names = {"input": list(map(spelt, inputs)), "response": target}
    return f"{written(found.left, names)} = {written(found.right, names, _DIGITS)}"
