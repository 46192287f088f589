"""The formulas that were found, with any named law that does better."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from fewfit.data.expressions.tree import computed, constant, leaf, written
from fewfit.data.structure import UNBOUNDED
from fewfit.estimators.formula.curve import Curve
from fewfit.estimators.formula.discovery import Found, discover, scored, within_reach
from fewfit.estimators.formula.law import read_law, spelt
from fewfit.estimators.formula.named import LAWS
from fewfit.estimators.formula.search import optima
from fewfit.estimators.rows import Rows
from fewfit.messages import InputError

_DIGITS = 6  # as many as a handbook prints
_SPARE_SETTINGS = 3  # a choice: beyond a law's parameters
# The search finds these curves itself, or another name has the same one.
_REPEATED = ("arrhenius", "basquin", "freundlich", "michaelis-menten", "pseudo-second-order")


def shortlist(rows: Rows, rng: np.random.Generator) -> tuple[list[Found], Found]:
    """Return the best formula of each length, and the one to use."""
    sums, chosen = discover(rows, rng)
    best = {each.terms: each for each in sums}
    for law in _named_laws(rows, rng) if rows.X.shape[1] == 1 and chosen.terms else ():
        if law.criterion < min(each.criterion for each in best.values() if each.terms <= law.terms):
            best[law.terms] = law
        if law.criterion < chosen.criterion:
            chosen = law
    return [best[terms] for terms in sorted(best)], chosen


def _named_laws(rows: Rows, rng: np.random.Generator) -> Iterator[Found]:
    X, ones = rows.X, np.ones(len(rows))
    grid = np.linspace(2 * X.min() - X.max(), 2 * X.max() - X.min(), 300)[:, None]
    for name in (name for name in LAWS if name not in _REPEATED):
        law = read_law(LAWS[name].formula, ())
        count, places = len(law.parameters), {name: at for at, name in enumerate(law.parameters)}
        if len(np.unique(X)) < count + _SPARE_SETTINGS:
            continue
        right = law.right.replaced("input", lambda name: leaf("input", 0))
        numbered = right.replaced("parameter", lambda name, places=places: leaf("parameter", places[name]))
        low, high = np.array([law.bounds.get(name, UNBOUNDED) for name in law.parameters]).T
        curve = Curve(numbered, X, rows.y, ones, np.zeros(len(rows), np.intp), low, high)
        with suppress(InputError):  # such as a power of a negative number
            values = optima(curve, np.arange(count), np.full(count, np.nan), rng)[0].parameters
            right = numbered.replaced("parameter", lambda at, values=values: constant(values[at]))
            guarded = within_reach(right, X, True)
            steps = np.diff(computed(guarded, grid))
            if (steps >= 0).all() or (steps <= 0).all():  # each of these laws is monotone, but for a pole
                # Choosing the law is counted as fitting one more constant.
                yield scored(count - 1, count + 1, False, right, guarded, rows)._replace(law=name)


def text_of(found: Found, inputs: Sequence[str], target: str) -> str:
    names = {"input": list(map(spelt, inputs)), "response": target}
    return f"{written(found.left, names)} = {written(found.right, names, _DIGITS)}"
