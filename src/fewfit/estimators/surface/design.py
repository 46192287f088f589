"""A table's inputs as the factors of a design, and the terms that can be made of them.

A `Term` here lists factors, each of which is one of the user's inputs. A category brings a column for each of
its contrasts.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Literal

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.patterns import level_counts
from fewfit.data.structure import Structure
from fewfit.estimators.polynomials import Polynomial, Term, added, multiplied, values_of
from fewfit.estimators.scaling import fit_scaling, with_logarithms
from fewfit.estimators.surface.whole_plots import WholePlots
from fewfit.models.scaling import Scaling

# These decide only the coded units that are shown. The fitted surface is the same in any.
_MOST_CODED_LEVELS = 7
_SAME_LEVEL = 0.02  # of half the range, since settings are rounded


@dataclass(frozen=True)
class Factor:
    kind: Literal["number", "part", "category", "block"]  # a part is one of a mixture
    columns: tuple[int, ...]
    contrasts: Sequence[Polynomial]  # in the coded columns; none if it never varies
    levels: Sequence[int]  # the codes of a category's levels that were run; of a number, just so many
    has_baseline: bool = False  # whether a category's first level has no flag

    @classmethod
    def of_category(cls, Z: Array, flags: tuple[int, ...], is_block: bool) -> "Factor":
        """A category's contrasts sum to zero, so that other terms hold for the mean of its levels.

        Each is +1 at one level and −1 at the first, which is the one without a flag if there is such.
        """
        indicators: list[Polynomial] = [{(flag,): 1} for flag in flags]
        if has_baseline := len(flags) == 1 or not Z[:, flags].any(axis=1).all():
            indicators.insert(0, {(): 1, **{(flag,): -1 for flag in flags}})
        levels = [code for code, each in enumerate(indicators) if (values_of(each, Z) == 1).any()]
        contrasts = [added([(1, indicators[code]), (-1, indicators[levels[0]])]) for code in levels[1:]]
        return cls("block" if is_block else "category", flags, contrasts, levels, has_baseline)


@dataclass(frozen=True, eq=False)
class Design:
    coding: Scaling
    Z: Array  # the coded columns
    y: Array
    factors: list[Factor]
    plots: WholePlots | None
    is_planned: bool  # whether the runs were laid out as a whole design
    _values: dict[Term, Array] = field(default_factory=dict)

    @classmethod
    def of(
        cls, X: Array, y: Array, structure: Structure, logs: Sequence[int], groups: Indices | None = None
    ) -> "Design":
        coding = _coding(X, structure, logs)
        Z, flags = coding.apply(X), {at: each for each in structure.categories for at in each}
        factors = []
        for at, count in enumerate(level_counts(Z)):
            if at not in flags:
                is_part = at in structure.mixture_parts
                contrasts: list[Polynomial] = [{(at,): 1}] if is_part or count > 1 else []
                factors.append(Factor("part" if is_part else "number", (at,), contrasts, range(count)))
            elif at == flags[at][0]:
                factors.append(Factor.of_category(Z, flags[at], at in structure.blocks))
        is_planned = structure.design == "balanced" or (
            structure.design == "grid" and bool(structure.mixture)
        )
        return cls(coding, Z, y, factors, WholePlots.of(groups), is_planned)

    @property
    def rounding(self) -> float:
        """A variance under which noise is only rounding."""
        return max(1e-14 * float(self.y.var()), 1e-200)

    def decoded(self, Z: Array) -> Array:
        """Give coded rows in real units, also far beyond the runs, where the network would clip them."""
        endless = np.full(Z.shape[1], np.inf)
        return replace(self.coding, low=-endless, high=endless).restore(Z)

    def of_kind(self, *kinds: str) -> list[int]:
        return [at for at, factor in enumerate(self.factors) if factor.kind in kinds and factor.contrasts]

    def columns(self, term: Term) -> list[Polynomial]:
        return list(map(multiplied, product(*(self.factors[at].contrasts for at in term))))

    def values(self, terms: Iterable[Term]) -> Array:
        """Compute the terms' columns for each run."""
        found = [self.Z[:, :0]]
        for term in terms:
            if term not in self._values:
                columns = [values_of(column, self.Z) for column in self.columns(term)]
                self._values[term] = np.column_stack([found[0], *columns])
            found.append(self._values[term])
        return np.hstack(found)

    @property
    def always(self) -> list[Term]:
        """The intercept, for which a mixture has its parts, as in Scheffé's form; and the blocks."""
        level: list[Term] = [(at,) for at in self.of_kind("part")] or [()]
        return level + [(at,) for at in self.of_kind("block")]

    @property
    def main_effects(self) -> list[Term]:
        return [(at,) for at in self.of_kind("number", "category")]

    @property
    def interactions(self) -> list[Term]:
        """The products of any two factors. Each category may also have its own blending of two parts."""
        blends = product(combinations(self.of_kind("part"), 2), self.of_kind("category"))
        triples = (tuple(sorted([*pair, category])) for pair, category in blends)
        return [*combinations(self.of_kind("number", "part", "category"), 2), *triples]

    @property
    def squares(self) -> list[Term]:
        return [(at, at) for at in self.of_kind("number") if len(self.factors[at].levels) > 2]

    @property
    def full(self) -> list[Term]:
        return [*self.main_effects, *self.interactions, *self.squares]

    def has(self, term: Term, kind: str) -> bool:
        return any(self.factors[at].kind == kind for at in term)

    def parents(self, term: Term) -> list[Term]:
        """The terms that the hierarchy asks for beside this one. Scheffé's form has none without a part."""
        subsets = dict.fromkeys(each for size in range(1, len(term)) for each in combinations(term, size))
        return [each for each in subsets if self.has(each, "part") == self.has(term, "part")]

    def order(self, term: Term) -> int:
        """Rank a term. Where terms cannot be told apart, those of the lower order get the effect."""
        if len(term) > 1:
            return 2 * len(term) + (len(set(term)) < len(term))
        return 0 if not term or self.has(term, "part") else 1 if self.has(term, "block") else 2

    def completed(self, terms: Iterable[Term]) -> list[Term]:
        """Add their parents, and sort. A factor goes if it is the sum of its products with a mixture."""
        found = {each for term in terms for each in (*self.parents(term), term)} | set(self.always)
        parts = self.of_kind("part")
        implied = {
            term for term in found if parts and all(tuple(sorted([*term, at])) in found for at in parts)
        }
        return sorted(found - implied, key=lambda term: (self.order(term), term))


def _coding(X: Array, structure: Structure, logs: Sequence[int]) -> Scaling:
    """Flags stay 0 and 1, and a mixture's parts become pseudo-components."""
    coding = with_logarithms(_factor_coding(X), X, logs, _factor_coding)
    flags = [at for columns in structure.categories for at in columns]
    coding.centre[flags], coding.spread[flags], coding.low[flags], coding.high[flags] = 0, 1, 0, 1
    if mixture := structure.mixture:
        parts = list(mixture.parts)
        coding.centre[parts] = X[:, parts].min(axis=0)
        coding.spread[parts] = mixture.total - coding.centre[parts].sum()
    return coding


def _factor_coding(X: Array) -> Scaling:
    """±1 is a factor's commonest level off its centre, such as the cube of a composite design."""
    coding = fit_scaling(X, "symmetric")
    for at in np.flatnonzero(level_counts(X) <= _MOST_CODED_LEVELS):
        distances, counts = np.unique(
            np.abs(X[:, at] - coding.centre[at]) / coding.spread[at], return_counts=True
        )
        alike = (np.abs(distances[:, None] - distances) < _SAME_LEVEL) * counts * (distances > 0.05)
        commonest = alike[alike.sum(axis=1) == alike.sum(axis=1).max()]
        if commonest.any() and (commonest == commonest[0]).all():
            coding.spread[at] *= np.average(distances, weights=commonest[0])
    return coding
