"""The formulas that were found, with any named law that does better."""

from collections.abc import Sequence

import numpy as np

from fewfit._utils.arrays import evenly
from fewfit.data.expressions.tree import computed, constant, leaf, written
from fewfit.data.structure import UNBOUNDED
from fewfit.estimators.formula.curve import Curve
from fewfit.estimators.formula.discovery import MOST_ROWS, Found, discover, scored, within_reach
from fewfit.estimators.formula.estimates import Estimates
from fewfit.estimators.formula.law import read_law, spelt
from fewfit.estimators.formula.named import LAWS
from fewfit.estimators.formula.search import rough_optimum
from fewfit.estimators.rows import Rows

_RUNAWAY = 1e3  # a choice: a parameter over the largest number in the table
_SPARE_SETTINGS = 3  # a choice: beyond a law's parameters
# The search finds these curves itself, or another name has the same one.
_REPEATED = ("arrhenius", "basquin", "freundlich", "michaelis-menten", "pseudo-second-order")


def shortlist(rows: Rows, rng: np.random.Generator) -> tuple[list[Found], Found]:
    """Return the best formula of each length, and the one to use."""
    sums, chosen = discover(rows, rng)
    best = {each.terms: each for each in sums}
    names = [name for name in LAWS if name not in _REPEATED and rows.X.shape[1] == 1 and chosen.terms]
    for law in filter(None, (_fitted(name, rows, rng) for name in names)):
        if law.criterion < min(each.criterion for each in best.values() if each.terms <= law.terms):
            best[law.terms] = law
        if law.criterion < chosen.criterion:
            chosen = law
    return [best[terms] for terms in sorted(best)], chosen


def _fitted(name: str, rows: Rows, rng: np.random.Generator) -> Found | None:
    """Fit a named law to one input. None if the rows do not determine it, or it has a pole near them."""
    law, X = read_law(LAWS[name].formula, ()), rows.X
    if len(np.unique(X)) < (count := len(law.parameters)) + _SPARE_SETTINGS:
        return None
    right = law.along(leaf("input", 0)).right
    right = right.replaced("parameter", lambda name: leaf("parameter", law.parameters.index(name)))
    low, high = np.array([law.bounds.get(name, UNBOUNDED) for name in law.parameters]).T
    curve = Curve(right, X, rows.y, np.ones(len(X)), np.zeros(len(X), np.intp), low, high)
    curve = curve.take(np.argsort(X[:, 0])[evenly(len(X), MOST_ROWS)])
    if not (best := rough_optimum(curve, rng)):  # such as a power of a negative number
        return None
    sizes, most = np.abs(best.parameters), _RUNAWAY * max(np.abs(X).max(), np.abs(rows.y).max(), 1)
    if ((Estimates(curve, best, None).errors > sizes) | (sizes > most)).any():  # it mimics a simpler curve
        return None
    right = right.replaced("parameter", lambda at: constant(best.parameters[at]))
    guarded = within_reach(right, X, True)
    steps = np.diff(computed(guarded, X.min() + np.ptp(X) * np.linspace(-1, 2, 300)[:, None]))
    if not ((steps >= 0).all() or (steps <= 0).all()):  # each law is monotone, but for a pole
        return None
    # Choosing the law is counted as fitting one more constant.
    return scored(count - 1, count + 1, False, right, guarded, rows)._replace(law=name)


def text_of(found: Found, inputs: Sequence[str], target: str) -> str:
    names = {"input": list(map(spelt, inputs)), "response": target}
    return f"{written(found.left, names)} = {written(found.right, names, found.digits)}"
