"""The response surface: a second-order polynomial in coded units, by least squares."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from fewfit.arrays import Array, Flags, Indices
from fewfit.data.patterns import level_counts
from fewfit.estimators.anova import LeastSquares, Term
from fewfit.estimators.base import History, NetworkRegressor, Rows, Seed
from fewfit.estimators.description import Description, Names
from fewfit.estimators.equation import Equation, polynomial_text
from fewfit.estimators.parameters import FLAG, each, optional, whole
from fewfit.estimators.references import RESPONSE_SURFACES
from fewfit.estimators.ridge import linear_part
from fewfit.estimators.scaling import Scaler, fit_scaling
from fewfit.messages import InputError, Message
from fewfit.models.network import Network, Quadratic, Scaling
from fewfit.runtime import checkpoint

MOST_FACTORS = 30
_MOST_CHOSEN = 120  # terms
_MOST_CODED_LEVELS = 7


@dataclass(eq=False, repr=False, kw_only=True)
class QuadraticRegressor(NetworkRegressor):
    """Fit a response surface, with every input, square and product of two inputs.

    Inputs that add up to a constant get Scheffé's mixture form, which has no intercept or squares. If the
    runs cannot support every term, terms are added one by one, each with its inputs, while AICc falls.

    Parameters
    ----------
    categories : list of int or None, default=None
        For each column, −1 for a number, or else a label that the 0/1 columns of one category share.
        A category shifts the surface, as a block does, and is in no product.
    ordered : bool, default=False
        Unused, since nothing is tuned on inner splits.
    random_state : int, RandomState or None, default=None
        Unused, since nothing is random.

    Attributes
    ----------
    network_ : Network
        The fitted polynomial, as plain arrays.
    history_ : dict
        The coded `terms` with their errors, the `real_terms`, the `coding`, the `anova`, `predicted_r2` and
        other `statistics`, the columns of any `mixture`, and whether terms were `selected`.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Box and Wilson (1951). On the experimental attainment of optimum conditions.

    Examples
    --------
    >>> X, y = [[x] for x in range(9)], [x**2 for x in range(9)]
    >>> QuadraticRegressor().fit(X, y).predict([[2.5]]).round(6)
    array([6.25])
    """

    categories: Sequence[int] | None = field(default=None, metadata=optional(each(whole(-1))))
    ordered: bool = field(default=False, metadata=FLAG)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        X = rows.X
        labels = np.full(X.shape[1], -1) if self.categories is None else np.array(self.categories)
        if len(labels) != X.shape[1]:
            raise InputError(
                "{name} needs one entry for each of the {count} inputs.", name="categories", count=X.shape[1]
            )
        if (labels < 0).sum() > MOST_FACTORS:
            raise InputError("A response surface takes at most {most} inputs.", most=MOST_FACTORS)
        structure = rows.structure
        mixture, total = structure.mixture_parts, structure.mixture.total if structure.mixture else 0.0
        coding = _coding(X, labels >= 0, mixture, total)
        Z = coding.apply(X)
        sources = _sources(Z, labels, mixture)
        fit = LeastSquares.of(Z, rows.y, sources)
        if selected := not fit.is_supported:
            fit = _select(Z, rows.y, sources)
        level, slopes, curvature = _polynomial(fit.terms, fit.coefficients, X.shape[1])
        # The target's scaling only clips, so the parts are in its own units.
        target = replace(fit_scaling(rows.y[:, None]), centre=np.zeros(1), spread=np.ones(1))
        network = Scaler(coding, target).network(linear_part(slopes, level), Quadratic(curvature))
        return network, {
            **fit.tables(),
            "real_terms": _in_real_units(level, slopes, curvature, coding, mixture, total),
            "coding": {"centre": coding.centre.tolist(), "step": coding.spread.tolist()},
            "mixture": mixture,
            "selected": selected,
        }

    def describe(self, names: Names) -> Description:
        """Return the fit's method, size and equation, for a report."""
        structure = Message("a polynomial of {count} terms", count=len(self.history_["terms"]))
        method = Message(
            "{name} ({structure}) was a response surface, by least squares {ref}.",
            name=names.model,
            structure=structure,
            ref=RESPONSE_SURFACES,
        )
        terms = {tuple(term["columns"]): term["coefficient"] for term in self.history_["real_terms"]}
        return Description(
            method, structure, Equation([f"{names.target} = {polynomial_text(terms, names.inputs)}"])
        )

    def _column_order(self, X: Array) -> Indices:
        """Nothing is random, and terms are listed as the table has them."""
        return np.arange(X.shape[1])


def _coding(X: Array, flags: Flags, mixture: list[int], total: float) -> Scaling:
    """±1 is a factor's commonest level off its centre. A mixture's parts become pseudo-components."""
    coding = fit_scaling(X, "symmetric")
    for at in np.flatnonzero(level_counts(X) <= _MOST_CODED_LEVELS):
        distances = np.abs(X[:, at] - coding.centre[at]) / coding.spread[at]
        levels, counts = np.unique(distances[distances > 0.05].round(9), return_counts=True)
        if len(levels) > 1 and np.sort(counts)[-1] > np.sort(counts)[-2]:
            coding.spread[at] *= distances[distances.round(9) == levels[counts.argmax()]].mean()
    coding.centre[flags], coding.spread[flags] = 0, 1
    coding.centre[mixture] = X[:, mixture].min(axis=0)
    coding.spread[mixture] = total - coding.centre[mixture].sum()
    return coding


def _sources(Z: Array, labels: Indices, mixture: list[int]) -> list[list[Term]]:
    """Terms that enter and are tested together. The first source is always in."""
    levels = level_counts(Z)
    factors = [at for at in np.flatnonzero((labels < 0) & (levels > 1)).tolist() if at not in mixture]
    sources: list[list[Term]] = [[(at,) for at in mixture] or [()]]
    for label in np.unique(labels[labels >= 0]):
        flags = np.flatnonzero((labels == label) & (levels > 1)).tolist()
        baseline = int(Z[:, flags].sum(axis=1).min() > 0)
        sources.append([(at,) for at in flags[baseline:]])
    sources += [[(at,)] for at in factors]
    sources += [[pair] for pair in (*combinations(mixture, 2), *combinations(factors, 2))]
    sources += [[(part, at)] for at in factors for part in mixture[:-1]]
    sources += [[(at, at)] for at in factors if levels[at] > 2]
    return list(filter(None, sources))


def _select(Z: Array, y: Array, sources: list[list[Term]]) -> LeastSquares:
    """Forward selection. It looks past a few steps that do not pay, and keeps the best model on its path."""
    best = fit = LeastSquares.of(Z, y, sources[:1])
    while len(fit.terms) < min(len(best.terms) + 5, _MOST_CHOSEN):
        checkpoint()
        left = [source for source in sources if source not in fit.sources]
        steps = [[*(parent for parent in left if _is_parent(parent, source)), source] for source in left]
        scores = [fit.aicc_with([term for source in step for term in source]) for step in steps]
        if not np.isfinite(scores).any():
            break
        chosen = [*fit.sources, *steps[int(np.argmin(scores))]]
        fit = LeastSquares.of(Z, y, [source for source in sources if source in chosen])
        best = min(best, fit, key=lambda each: each.aicc_with([]))
    return best


def _is_parent(parent: list[Term], source: list[Term]) -> bool:
    return len(source[0]) == 2 and len(parent[0]) == 1 and parent[0][0] in source[0]


def _polynomial(terms: list[Term], coefficients: Array, width: int) -> tuple[float, Array, Array]:
    """As level + slopes·z + z·curvature·z."""
    parts = [np.zeros((width,) * degree) for degree in range(3)]
    for term, coefficient in zip(terms, coefficients, strict=True):
        parts[len(term)][term] = coefficient
    return float(parts[0]), parts[1], parts[2]


def _in_real_units(
    level: float, slopes: Array, curvature: Array, coding: Scaling, mixture: list[int], total: float
) -> list[dict[str, Any]]:
    centre, products = coding.centre, curvature / np.outer(coding.spread, coding.spread)
    level += float(centre @ products @ centre - slopes / coding.spread @ centre)
    slopes = slopes / coding.spread - (products + products.T) @ centre
    if mixture:  # its parts add up to the total, so they can carry the constant
        slopes[mixture] += level / total
    parts = [slopes, products] if mixture else [np.array(level), slopes, products]
    found = ((term, part[term]) for part in parts for term in np.ndindex(part.shape))
    return [
        {"columns": list(term), "coefficient": float(value)} for term, value in found if value or not term
    ]
