"""All that is reported of a response surface, as plain data."""

from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import evenly
from fewfit.estimators.polynomials import Term
from fewfit.estimators.surface.anova import (
    AnovaRow,
    Coefficient,
    Statistics,
    Variances,
    analyse_variance,
    estimate_coefficients,
    fit_statistics,
    share_coefficients,
)
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.estimators.surface.significance import FTest
from fewfit.estimators.surface.stationary import StationaryPoint, centre_settings, stationary_points

_MOST_RESIDUALS = 1000  # that are plotted
_MOST_PARTNERS = 3  # past this, a term is only one of many that a small design has no room for


@dataclass(frozen=True)
class CodedFactor:
    kind: str
    centre: float | None  # a number's value at 0, or a category's first code
    ends: list[float]  # a number's values at −1 and +1, a part's at 0 and 1, or a category's codes
    is_logged: bool


@dataclass(frozen=True)
class Alias:
    """A term that is not in the model, but whose effect would show in these terms that are."""

    term: Term
    partners: list[Term]


@dataclass(frozen=True)
class Printout:
    """What is reported of one fit. Its terms list factors by their positions among the inputs."""

    factors: list[CodedFactor]
    selection: str  # "forward", "aicc" or "backward", if the response had a say in the terms
    terms: list[Coefficient]
    shares: list[Coefficient]  # the coded equation, in which aliased terms share their effect
    anova: list[AnovaRow]
    statistics: Statistics
    variances: Variances | None  # of a split plot
    aliases: list[Alias]
    stationary: list[StationaryPoint]
    residuals: list[float]  # studentised, of the runs that have one

    @classmethod
    def of(cls, fit: LeastSquares, selection: str) -> "Printout":
        anova, terms = analyse_variance(fit), estimate_coefficients(fit)
        if selection == "aicc":  # the best of so many terms look significant in pure noise
            anova = [row.tested(FTest("none", np.empty(0))) for row in anova]
            terms = [replace(row, lower=None, upper=None, p_value=None) for row in terms]
        return cls(
            _coded_factors(fit),
            selection,
            terms,
            share_coefficients(fit),
            anova,
            fit_statistics(fit),
            Variances.of(fit),
            _aliases(fit),
            [] if any(row.source == "curvature" for row in anova) else stationary_points(fit),
            _studentised(fit),
        )

    @property
    def curvature(self) -> AnovaRow | None:
        """The test of a curvature that the runs cannot assign to one factor."""
        return next((row for row in self.anova if row.source == "curvature"), None)


def _coded_factors(fit: LeastSquares) -> list[CodedFactor]:
    design, found = fit.design, []
    below, level, above = design.decoded(np.outer([-1, 0, 1], np.ones(design.Z.shape[1]))).tolist()
    for factor, centre in zip(design.factors, centre_settings(design), strict=True):
        at = factor.columns[0]
        ends = {"number": [below[at], above[at]], "part": [level[at], above[at]]}.get(
            factor.kind, list(factor.levels)
        )
        found.append(CodedFactor(factor.kind, centre, ends, bool(design.coding.bend[at])))
    return found


def _aliases(fit: LeastSquares) -> list[Alias]:
    design, estimated = fit.design, set(fit.estimated)
    absent = (term for term in design.completed([*design.full, *fit.terms]) if term not in estimated)
    lost = (Alias(term, fit.partners(term)) for term in absent if not fit.gain([term])[1])
    # A main effect is never lost in silence.
    return [
        each
        for each in lost
        if each.partners and (len(each.partners) <= _MOST_PARTNERS or len(each.term) == 1)
    ]


def _studentised(fit: LeastSquares) -> list[float]:
    unexplained = 1 - fit.leverages
    if not (fit.dof and fit.squares):
        return []
    rows = np.flatnonzero(unexplained > 1e-9)
    rows = rows[evenly(len(rows), _MOST_RESIDUALS)]
    return (fit.residuals[rows] / np.sqrt(unexplained[rows] * fit.squares / fit.dof)).tolist()
