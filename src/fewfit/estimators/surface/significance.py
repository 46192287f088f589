"""Tests each effect against its own error. The printout and the choice of terms both use these tests."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, fdtri

from fewfit._utils.arrays import Array
from fewfit.estimators.polynomials import Term
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.estimators.surface.lenth import FEWEST_EFFECTS, pseudo_error, ratios_by_chance
from fewfit.estimators.surface.whole_plots import KenwardRoger

ALPHA = 0.05
Method = Literal["residual", "reml", "lenth", "none"]


class FTest(NamedTuple):
    """The test that some sums of coefficients are zero. What it cannot give is NaN."""

    method: Method
    covariance: Array  # of those sums
    f: float = np.nan
    error_dof: float = np.nan
    p_value: float = np.nan
    critical_f: float = np.nan  # at ALPHA

    @classmethod
    def of(cls, method: Method, values: Array, covariance: Array, error_dof: float) -> "FTest":
        dof = len(values)
        f = float(values @ np.linalg.solve(covariance, values)) / dof
        return cls(
            method, covariance, f, error_dof, fdtrc(dof, error_dof, f), fdtri(dof, error_dof, 1 - ALPHA)
        )


class Tested(NamedTuple):
    """A row of the ANOVA: an effect, or the differences among a mixture's parts."""

    terms: list[Term]
    contrasts: Array  # its degrees of freedom × the coefficients


@dataclass(frozen=True, eq=False)
class Significance:
    fit: LeastSquares

    @cached_property
    def sources(self) -> list[Tested]:
        fit, design, identity = self.fit, self.fit.design, np.eye(self.fit.size)
        level = sum(each.dof for each in fit.effects if design.order(each.terms[0]) == 0)
        parts = Tested([(at,) for at in design.of_kind("part")], np.diff(identity[:level], axis=0))
        pairs = zip(fit.effects, fit.places, strict=True)
        effects = [
            Tested(each.terms, identity[place]) for each, place in pairs if design.order(each.terms[0])
        ]
        return [parts] * (level > 1) + effects

    def test(self, contrasts: Array) -> FTest:
        fit, values = self.fit, contrasts @ self.fit.coefficients
        if adjusted := self._adjusted:
            covariance = fit.noise * contrasts @ adjusted.covariance @ contrasts.T
            return FTest.of("reml", values, covariance, adjusted.dof(contrasts))
        unit, is_within = contrasts @ fit.covariance @ contrasts.T, self._is_within(contrasts)
        if fit.dof and is_within == self._is_residual_within:
            return FTest.of("residual", values, fit.noise * unit, fit.dof)
        dofs, noise = self._pools[is_within]
        if len(dofs) < FEWEST_EFFECTS or len(contrasts) not in dofs:
            return FTest("none", np.nan * unit)
        f = fit.partial_squares(contrasts) / len(contrasts) / noise
        by_chance = ratios_by_chance(dofs, len(contrasts))
        p_value = 1 - by_chance.searchsorted(f) / (len(by_chance) + 1)
        return FTest("lenth", noise * unit, f, np.nan, p_value, by_chance[int((1 - ALPHA) * len(by_chance))])

    def terms_under(self, alpha: float) -> list[Term]:
        """List the terms whose p is under alpha. One that cannot be tested gets the benefit of the doubt."""
        kept = (each for each in self.sources if not self.test(each.contrasts).p_value > alpha)
        return [term for each in kept for term in each.terms]

    @cached_property
    def _adjusted(self) -> KenwardRoger | None:
        fit, plots = self.fit, self.fit.design.plots
        return (
            KenwardRoger.of(plots, fit.F, fit.ratio, fit.covariance)
            if plots and fit.ratio is not None
            else None
        )

    @cached_property
    def _is_residual_within(self) -> bool:
        """Without REML, the whole residual lies either within the plots or between them."""
        return not (plots := self.fit.design.plots) or plots.within_dof(self.fit.F) > 0

    def _is_within(self, contrasts: Array) -> bool:
        fit, plots = self.fit, self.fit.design.plots
        return not plots or plots.is_within(fit.F @ (fit.covariance @ contrasts.T))

    @cached_property
    def _pools(self) -> dict[bool, tuple[tuple[int, ...], float]]:
        """The effects within plots and between them, as their degrees of freedom and Lenth's variance."""
        pools, sides = {}, [self._is_within(each.contrasts) for each in self.sources]
        for is_within in (True, False):
            own = [
                each.contrasts for each, side in zip(self.sources, sides, strict=True) if side == is_within
            ]
            sizes = np.sqrt([self.fit.partial_squares(each) / len(each) for each in own] or [0])
            noise = max(float(pseudo_error(sizes)) ** 2, self.fit.design.rounding)
            pools[is_within] = tuple(sorted(map(len, own))), noise
        return pools
