"""Least squares on a design's terms, some of which the runs may not tell apart.

Aliased terms of one order share their effect equally, so none gets it for coming first in the table.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.sparse.csgraph import connected_components

from fewfit._utils.arrays import Array
from fewfit.estimators.polynomials import Term, added
from fewfit.estimators.surface.design import Design

# Of a column's size, as in R's lm. With less of it left unexplained by the others, it cannot be estimated.
ALIASED = 1e-7


@dataclass(frozen=True, eq=False)
class Effect:
    """What is estimated and tested as one: a term, or several that are aliased."""

    terms: list[Term]
    shares: Array  # the terms' columns × its degrees of freedom

    @property
    def dof(self) -> int:
        return self.shares.shape[1]


def _new_directions(values: Array, known: Array) -> tuple[Array, Array]:
    """Find what columns add to the `known` orthonormal ones: in the space of rows, and in their own."""
    sizes = np.maximum(np.linalg.norm(values, axis=0), 1e-300)
    left = values / sizes - known @ (known.T @ values) / sizes
    rows, singular, columns = np.linalg.svd(left, full_matrices=False)
    return rows[:, singular > ALIASED], columns[singular > ALIASED]


def _effects(design: Design, terms: list[Term], estimable: Array) -> list[Effect]:
    """Group terms of one order into effects. `estimable` spans what the runs can tell of their columns."""
    owners = np.repeat(np.arange(len(terms)), [design.values([term]).shape[1] for term in terms])
    if len(estimable) == len(owners):
        return [
            Effect([term], np.eye(size))
            for term, size in zip(terms, np.bincount(owners, minlength=len(terms)), strict=True)
            if size
        ]
    projector = estimable.T @ estimable
    sizes = np.maximum(np.linalg.norm(design.values(terms), axis=0), 1e-300)
    groups = connected_components((np.abs(projector) > 1e-6) | (owners[:, None] == owners))[1]
    found = []
    for columns in (groups == group for group in np.unique(groups)):
        weights, directions = np.linalg.eigh(projector[np.ix_(columns, columns)])
        shares = (
            np.eye(len(weights))
            if weights.min() > 0.5
            else directions[:, weights > 0.5] / sizes[columns, None]
        )
        if shares.shape[1] == 1:  # so that its coefficient is the whole effect
            shares /= np.abs(shares).sum() * (np.sign(shares[0, 0]) or 1)
        if shares.size:
            found.append(Effect([terms[at] for at in np.unique(owners[columns])], shares))
    return found


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """With the effects' values F = QR, the coefficients are R⁻¹Qᵀy, and their covariance is σ²·R⁻¹R⁻ᵀ.

    With whole plots, F and y are whitened first, and so are the residuals: it is generalised least squares.
    """

    design: Design
    terms: list[Term]  # also those that are lost in effects of a lower order
    effects: list[Effect]
    F: Array
    ratio: float | None  # of the whole plots' variance to σ², if the runs can tell the two apart

    @classmethod
    def of(cls, design: Design, wanted: Iterable[Term]) -> "LeastSquares":
        terms, effects, known = design.completed(wanted), [], design.Z[:, :0]
        for alike in (list(group) for _, group in groupby(terms, design.order)):
            rows, estimable = _new_directions(design.values(alike), known)
            effects += _effects(design, alike, estimable)
            known = np.c_[known, rows]
        F = np.hstack([design.values(each.terms) @ each.shares for each in effects])
        return cls(
            design, terms, effects, F, design.plots.variance_ratio(F, design.y) if design.plots else None
        )

    def _whitened(self, values: Array) -> Array:
        return self.design.plots.whitened(values, self.ratio) if self.design.plots and self.ratio else values

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        return np.linalg.qr(self._whitened(self.F))

    @property
    def Q(self) -> Array:
        return self._factors[0]

    def _solved(self, values: Array) -> Array:
        return solve_triangular(self._factors[1], self.Q.T @ self._whitened(values))

    @property
    def estimated(self) -> list[Term]:
        return [term for effect in self.effects for term in effect.terms]

    @property
    def size(self) -> int:
        return self.F.shape[1]

    @property
    def dof(self) -> int:
        return len(self.F) - self.size

    @cached_property
    def coefficients(self) -> Array:
        return self._solved(self.design.y[:, None])[:, 0]

    @cached_property
    def covariance(self) -> Array:
        """The covariance of the coefficients, over the variance of the noise."""
        inverse = solve_triangular(self._factors[1], np.eye(self.size))
        return inverse @ inverse.T

    @cached_property
    def residuals(self) -> Array:
        y = self._whitened(self.design.y[:, None])[:, 0]
        return y - self.Q @ (self.Q.T @ y)

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def noise(self) -> float:
        """The variance σ² of a single run."""
        return max(self.squares / max(self.dof, 1), self.design.rounding)

    @cached_property
    def places(self) -> dict[Effect, slice]:
        """The place of each effect among the coefficients."""
        ends = np.cumsum([each.dof for each in self.effects])
        return {each: slice(end - each.dof, end) for each, end in zip(self.effects, ends, strict=True)}

    @property
    def leverages(self) -> Array:
        return (self.Q**2).sum(axis=1)

    @property
    def shared_coefficients(self) -> Array:
        """A coefficient for each column of each effect's terms."""
        return block_diag(*(each.shares for each in self.effects)) @ self.coefficients

    def polynomial(self) -> dict[Term, float]:
        """Give the surface as a polynomial in the coded columns."""
        columns = (
            column for each in self.effects for term in each.terms for column in self.design.columns(term)
        )
        return added(zip(self.shared_coefficients, columns, strict=True))

    def partial_squares(self, contrasts: Array) -> float:
        """Give what the fit would lose if these sums of its coefficients were zero."""
        values = contrasts @ self.coefficients
        return float(values @ np.linalg.solve(contrasts @ self.covariance @ contrasts.T, values))

    def gain(self, terms: Iterable[Term]) -> tuple[float, int]:
        """The sum of squares and the degrees of freedom that these terms would add."""
        directions = _new_directions(self._whitened(self.design.values(terms)), self.Q)[0]
        return float(np.sum((directions.T @ self.residuals) ** 2)), directions.shape[1]

    def partners(self, term: Term) -> list[Term]:
        """List the estimated terms in which this one's effect would show."""
        loadings = np.abs(self._solved(self.design.values([term]))).max(axis=1, initial=0)
        found = [effect.terms[0] for effect, place in self.places.items() if loadings[place].max() > 1e-6]
        return [each for each in found if each] or found

    @property
    def deviance(self) -> float:
        """−2 log likelihood, apart from a constant."""
        plots = self.design.plots
        volume = np.log1p((self.ratio or 0) * plots.sizes).sum() if plots else 0
        return float(len(self.F) * np.log(self.noise) + volume)
