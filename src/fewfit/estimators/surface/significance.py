"""Tests each effect against its own error. The printout and the choice of terms both use these tests."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, fdtri

from fewfit._utils.arrays import Array
from fewfit.estimators.polynomials import Term
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.estimators.surface.whole_plots import KenwardRoger

ALPHA = 0.05
_FEWEST_EFFECTS = 3  # for Lenth's test, so that one can stand out from the median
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
        tested = (each for each in fit.effects if design.order(each.terms[0]))
        effects = [Tested(each.terms, identity[fit.places[each]]) for each in tested]
        return [parts] * (level > 1) + effects

    def test(self, contrasts: Array) -> FTest:
        fit, values = self.fit, contrasts @ self.fit.coefficients
        if adjusted := self._adjusted:
            covariance = fit.noise * contrasts @ adjusted.covariance @ contrasts.T
            return FTest.of("reml", values, covariance, adjusted.dof(contrasts))
        unit, is_within = contrasts @ fit.covariance @ contrasts.T, self._is_within(contrasts)
        if fit.dof and is_within == self._is_residual_within:
            return FTest.of("residual", values, fit.noise * unit, fit.dof)
        count, noise = self._pools[is_within]
        if count < _FEWEST_EFFECTS:
            return FTest("none", np.nan * unit)
        return FTest.of("lenth", values, noise * unit, count / 3)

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
    def _pools(self) -> dict[bool, tuple[int, float]]:
        """The number of effects and the variance that they suggest, within plots and between them."""
        sizes: dict[bool, list[float]] = {True: [], False: []}
        for _terms, contrasts in self.sources:
            sizes[self._is_within(contrasts)].append(
                np.sqrt(self.fit.partial_squares(contrasts) / len(contrasts))
            )
        return {
            is_within: (len(own), max(_pseudo_error(np.array(own or [0])) ** 2, self.fit.design.rounding))
            for is_within, own in sizes.items()
        }


def _pseudo_error(sizes: Array) -> float:
    """Lenth's (1989) estimate of the noise, from those effects that do not stand out."""
    return 1.5 * float(np.median(sizes[sizes <= 2.5 * 1.5 * np.median(sizes)]))
