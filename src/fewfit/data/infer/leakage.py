"""Target leakage: inputs that may be results of the run, and so are not known before the target is.

A result and a measured input can have the very same values, so these are only reasons to ask.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from fewfit._utils.arrays import Array, Flags, evenly
from fewfit._utils.formatting import some
from fewfit.data.infer.design import are_crossed, count_settings, find_mixture, has_few_levels, is_balanced
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.estimates import estimates
from fewfit.data.infer.formulas import reproducing
from fewfit.data.infer.roles import Inputs
from fewfit.data.patterns import (
    correlations,
    cubic,
    f_test,
    filled,
    labels,
    ranks,
    residuals,
    standardised,
    with_squares,
    within,
)
from fewfit.messages import Message

Sign = tuple[Message, list[str]]  # what was seen, and in which columns

# benchmarks/questions.py measures what these thresholds catch, and how often they ask in vain.
_MOST_RESULTS = 12  # more columns that behave alike are one block of inputs, such as a spectrum
_CLOSE, _VERY_CLOSE = 0.7, 0.9  # correlations with the target
_SIGNIFICANCE = 0.01
_SAME_ORDER = 0.9995
_EVEN_RANGE = 3.9  # deviations. An even spread has √12 = 3.5, and 25 normal values have 3.9.
_FEWEST_ROWS, _MOST_ROWS = 12, 1000
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NUMBERED = re.compile(r"(\D+?)[\W_]*\d+(\D*)")


def doubt_likely_results(draft: Draft) -> Doubt | None:
    """Columns that are more often results than not."""
    return _doubt(draft, list(_strong_signs(draft)), likely=True)


def doubt_possible_results(draft: Draft) -> Doubt | None:
    """Columns that are more often inputs than not."""
    return _doubt(draft, list(_weak_signs(draft)), likely=False)


def _strong_signs(draft: Draft) -> Iterator[Sign]:
    inputs = draft.inputs.without(set(compress(draft.inputs.names, _spectrum(draft.inputs))))
    numbers = inputs.numbers()
    for target, y in zip(draft.targets, draft.Y.T, strict=True):
        known, measured = ~np.isnan(y), dict(zip(inputs.names, numbers.T, strict=True)) | {target.name: y}
        yield Message("Named like an earlier prediction"), estimates(measured, target.name)
        terms = [inputs.names[at] for at in reproducing(numbers[known], y[known])]
        yield Message("The target can be computed from"), terms
    namesakes = _namesakes(draft)
    unset = _unset_in_design(inputs.without(namesakes))
    # MATLAB's Y[1] and Y[2], or y1 and y2 beside a design
    if all(name.endswith("]") for name in namesakes) or unset is not None:
        yield Message("Named like the target"), namesakes
    yield Message("Not set by the design that the other inputs form"), unset or []


def _weak_signs(draft: Draft) -> Iterator[Sign]:
    yield Message("Named like the target"), (namesakes := _namesakes(draft))
    inputs, rows = draft.inputs.without(namesakes), evenly(len(draft.Y), _MOST_ROWS)
    spectrum = _spectrum(inputs)
    X, free = filled(inputs.X[rows]), ~(inputs.categorical | spectrum)
    free[free] = ~_looks_set(inputs.X[:, free])
    if spectrum.any():
        yield Message("No part of the spectrum"), list(compress(inputs.names, free))
    for y in filled(draft.Y[rows]).T if X.shape[1] > 1 else ():
        found = _echoes(X, y, free)[: X.shape[1] - 1]
        yield Message("Moving closely with the target"), [inputs.names[at] for at in found]


def _echoes(X: Array, y: Array, free: Flags) -> list[int]:
    """The columns that move with the target as another result would, the closest first.

    An input may rule the target too. But it does not follow the other inputs, and they still add to it.
    """
    closeness = np.maximum(np.abs(correlations(X, y)), np.abs(correlations(ranks(X), ranks(y))))
    close = [int(at) for at in np.argsort(-closeness) if free[at] and closeness[at] >= _CLOSE]
    if len(close) > _MOST_RESULTS:
        return []
    found = [
        at
        for at in close
        if _follows_others(X, at) or (closeness[at] >= _VERY_CLOSE and _stands_for_target(X, at, y))
    ]
    # A true input seems to follow the results that it causes, but not the remaining inputs.
    rest = np.delete(X, found, axis=1)
    follow_rest = [at for at in found if rest.size and _explained(X[:, at], rest)[1] < _SIGNIFICANCE]
    least = min((closeness[at] for at in follow_rest), default=0)
    return [at for at in found if closeness[at] >= least]


def _namesakes(draft: Draft) -> list[str]:
    """Columns such as y2 beside the target y1, unless all are named so."""

    def stem(name: str) -> str | None:
        return (match := _NUMBERED.fullmatch(name)) and match[1].casefold()

    stems, inputs = {stem(target.name) for target in draft.targets} - {None}, draft.inputs
    found = [each.name for each in inputs.columns if not each.categories and stem(each.name) in stems]
    return found if len(found) < len(inputs.columns) else []


def _unset_in_design(inputs: Inputs) -> list[str] | None:
    """The columns of many values beside a design's factors. None if there is no design."""
    few = has_few_levels(inputs.X) | inputs.categorical
    factors = inputs.X[:, few]
    if not few.any() or not (is_balanced(factors) or find_mixture(inputs.numbers()[:, few])):
        return None
    # Factors that leave most rows alike, such as two lines and two shifts, may only sort a table.
    is_whole = few.sum() > 1 and 3 * count_settings(factors) >= len(factors)
    if not (is_whole or few.sum() > 1 or not inputs.categorical[few].all()):
        return None
    found = [
        column.name
        for column, x, is_set in zip(inputs.columns, inputs.X.T, few | _looks_set(inputs.X), strict=True)
        if not is_set and (is_whole or _follows_factors(x, factors))
    ]
    return found if found or is_whole or few.all() else None


def _looks_set(X: Array) -> Flags:
    """A few levels, even steps, or many levels that are repeated alike. A rare yes or no is an outcome."""

    def is_regular(x: Array) -> bool:
        levels, counts = np.unique(x[~np.isnan(x)], return_counts=True)
        if len(levels) <= 2:
            return bool(len(levels) < 2 or 4 * counts.min() >= counts.sum())
        steps, is_repeated = np.diff(levels), 2 * len(levels) <= len(x) + 1
        is_swept = np.mean(np.isclose(steps, np.median(steps))) >= 0.9 and counts.max() <= counts.min() + 1
        return bool(is_swept or (is_repeated and (len(levels) <= _MOST_RESULTS or are_crossed(x, 0 * x))))

    return np.array([is_regular(x) for x in X.T], bool)


def _follows_factors(x: Array, factors: Array) -> bool:
    known = ~np.isnan(x)
    x, settings = ranks(x[known]), labels(factors[known])
    count, scatter = int(settings.max()) + 1, within(x, settings)
    p_value = f_test(x - x.mean(), scatter, count - 1, len(x) - count)
    return bool(scatter.var() < x.var() / 2) and p_value < _SIGNIFICANCE / 10


def _follows_others(X: Array, at: int) -> bool:
    """An input can be worked back from a result and the other inputs, so correlations must show it too."""
    x, others = X[:, at], np.delete(X, at, axis=1)
    share, p_value = _explained(x, others)
    return min(share, 2 * np.sum(correlations(others, x) ** 2)) > _CLOSE**2 and p_value < _SIGNIFICANCE


def _stands_for_target(X: Array, at: int, y: Array) -> bool:
    """Whether the other columns add nothing to this one, which is not spread evenly as a setting is."""
    x = X[:, at]
    if len(y) < _FEWEST_ROWS:
        return False
    if abs(correlations(ranks(X[:, [at]]), ranks(y))[0]) >= _SAME_ORDER:
        return True
    is_uneven = np.ptp(x) > _EVEN_RANGE * x.std()
    return bool(is_uneven and _explained(residuals(y, cubic(x)), np.delete(X, at, axis=1))[1] > _SIGNIFICANCE)


def _explained(x: Array, others: Array) -> tuple[float, float]:
    """The share of its variance that the columns most like it explain, and the p-value of that."""
    nearest = np.argsort(-np.abs(correlations(others, x)))[: max(1, min(_MOST_RESULTS, len(x) // 8))]
    terms = with_squares(others[:, nearest])
    left = residuals(x, terms)
    return float(1 - left.var() / x.var()), f_test(
        x - x.mean(), left, terms.shape[1], len(x) - terms.shape[1] - 1
    )


def _spectrum(inputs: Inputs) -> Flags:
    """Many columns whose names differ only by a number, and of which each is much like the next."""
    stems = [_NUMBER.sub("#", name) for name in inputs.names]
    stem, count = Counter(stems).most_common(1)[0]
    block = np.array(stems) == stem
    if count <= 2 * _MOST_RESULTS:
        return np.zeros(len(stems), bool)
    along = np.argsort([float(_NUMBER.findall(name)[-1]) for name in compress(inputs.names, block)])
    Z = standardised(filled(inputs.X[evenly(len(inputs.X), _MOST_ROWS)][:, block][:, along]))
    return block & (np.median((Z[:, 1:] * Z[:, :-1]).mean(axis=0)) >= _CLOSE)


def _doubt(draft: Draft, signs: Sequence[Sign], likely: bool) -> Doubt | None:
    evidence, doubted = None, set[str]()
    for reason, found in signs:
        found = [name for name in found if name not in draft.named and name not in doubted]
        if 0 < len(found) <= _MOST_RESULTS and len(doubted) + len(found) < len(draft.inputs.columns):
            doubted.update(found)
            said = Message("{reason}: {names}.", reason=reason, names=found)
            evidence = Message("{first} {second}", first=evidence, second=said) if evidence else said
    if not evidence:
        return None
    names = [name for name in draft.inputs.names if name in doubted]
    question = Message("Are {names} known before a run, or are they results?", names=some(names))
    unknown = Message("If results")
    if len(names) == 1:
        question = Message("Is “{name}” known before a run, or is it a result?", name=names[0])
        unknown = Message("If a result")
    known = Message("If known")
    settable = Choice(known, Message("Known beforehand, and I can set it"), {"settable": names})
    measured = Choice(known, Message("Known beforehand, but I cannot set it"), {"measured": names})
    result = Choice(unknown, Message("A result, known only afterwards"), {"ignore": names})
    return Doubt(
        "inputs", names, question, evidence, (settable, measured, result), result if likely else settable
    )
