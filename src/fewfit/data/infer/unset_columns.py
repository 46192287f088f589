"""The columns of a designed experiment that the design did not set."""

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.infer.design import count_settings, find_mixture, has_few_levels, is_balanced
from fewfit.data.infer.layout import looks_set
from fewfit.data.infer.roles import Inputs
from fewfit.data.patterns import f_test, labels, ranks, within

# Tuned: benchmarks/questions.py --constants varies these.
_ROWS_PER_SETTING = 3  # at most, on average, in a design that accounts for the whole table
_FACTORS_SHARE = 0.5  # of a result's variance that a design's factors explain
_FACTORS_SIGNIFICANCE = 0.001


def unset_in_design(inputs: Inputs) -> list[str] | None:
    """The columns that a design did not set, beside its factors. None if there is no design."""
    few = has_few_levels(inputs.X) | inputs.categorical
    factors = inputs.X[:, few]
    if not few.any() or not (is_balanced(factors) or find_mixture(inputs.numbers()[:, few])):
        return None
    # Factors that leave most rows alike, such as two lines and two shifts, may only sort a table.
    is_whole = few.sum() > 1 and _ROWS_PER_SETTING * count_settings(factors) >= len(factors)
    if few.sum() == 1 and inputs.categorical[few].all():
        return None
    found = [
        column.name
        for column, x, is_set in zip(inputs.columns, inputs.X.T, few | looks_set(inputs.X), strict=True)
        if not is_set and (is_whole or _follows_factors(x, factors))
    ]
    return found if found or is_whole or few.all() else None


def _follows_factors(x: Array, factors: Array) -> bool:
    """Whether the factors' settings explain much of x, by an analysis of variance of its ranks."""
    known = ~np.isnan(x)
    x, settings = ranks(x[known]), labels(factors[known])
    count, scatter = int(settings.max()) + 1, within(x, settings)
    p_value = f_test(x - x.mean(), scatter, count - 1, len(x) - count)
    return bool(scatter.var() < (1 - _FACTORS_SHARE) * x.var()) and p_value < _FACTORS_SIGNIFICANCE
