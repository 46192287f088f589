"""The analysis of variance, the coefficients and the statistics that a response surface is reported with.

They are defined as Minitab defines them, so blocks count toward the model. What is undefined is None.
"""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from scipy.special import fdtrc

from fewfit.data.patterns import labels, within
from fewfit.estimators.polynomials import Term
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import Effect, LeastSquares
from fewfit.estimators.surface.significance import FTest, Method, Significance, Tested

Figure = float | None


@dataclass(frozen=True)
class AnovaRow:
    """A row of the ANOVA table."""

    source: str  # "model", "blocks", "mixture", "term", "curvature", "residual", "lack of fit" and so on
    dof: int
    sum_of_squares: Figure
    mean_square: Figure
    f: Figure = None
    p_value: Figure = None
    terms: list[Term] = field(default_factory=list)  # several if they are aliased
    columns: list[int] = field(default_factory=list)  # that the first of them multiplies
    method: Method = "none"
    error_dof: Figure = None
    critical_f: Figure = None

    @classmethod
    def of(cls, source: str, squares: float, dof: int) -> "AnovaRow":
        mean = _defined(np.float64(max(squares, 0)) / dof)
        return cls(source, dof, _defined(max(squares, 0)), mean)

    def tested(self, test: FTest) -> "AnovaRow":
        names = ("f", "p_value", "error_dof", "critical_f")
        figures: dict[str, Any] = {name: _defined(getattr(test, name)) for name in names}
        return replace(self, method=test.method, **figures)


@dataclass(frozen=True)
class Coefficient:
    terms: list[Term]  # several if they are aliased, and then the coefficient is their sum
    contrasts: list[int]  # for each factor of the first: which of its contrasts
    columns: list[int]
    coefficient: float
    std_error: Figure = None
    lower: Figure = None  # of the 95% confidence interval
    upper: Figure = None
    p_value: Figure = None
    vif: Figure = None
    error_dof: Figure = None


@dataclass(frozen=True)
class Statistics:
    sd: Figure
    mean: Figure
    cv: Figure  # in percent
    r2: Figure
    adjusted_r2: Figure
    predicted_r2: Figure
    press: Figure
    adequate_precision: Figure


@dataclass(frozen=True)
class Variances:
    """The two errors of a split plot. One that the model leaves no residual for is None."""

    plots: int
    between: Figure  # the variance that a plot adds to all its runs
    between_dof: int
    within: Figure
    within_dof: int

    @classmethod
    def of(cls, fit: LeastSquares) -> "Variances | None":
        if not (plots := fit.design.plots):
            return None
        dof = plots.within_dof(fit.F)
        between = None if fit.ratio is None else fit.ratio * fit.noise
        return cls(len(plots.sizes), between, fit.dof - dof, fit.noise if dof else None, dof)


def _defined(value: float) -> Figure:
    return float(value) if np.isfinite(value) else None


def aliased_squares(design: Design) -> list[Term]:
    """List the squares of factors that only left their centres together, as in a factorial with centres."""
    squares = [term for term in design.squares if len(design.factors[term[0]].levels) == 3]
    effects = LeastSquares.of(design, squares).effects
    return next(
        (each.terms for each in effects if each.dof == 1 < len(each.terms) and each.terms[0] in squares), []
    )


def _columns(design: Design, term: Term) -> list[int]:
    return [design.factors[at].columns[0] for at in term]


@np.errstate(all="ignore")
def analyse_variance(fit: LeastSquares) -> list[AnovaRow]:
    """Each sum of squares is partial: what the fit would lose without that source alone.

    With whole plots no sums of squares add up, so the table has only the tests.
    """
    design, y, aliased = fit.design, fit.design.y, aliased_squares(fit.design)
    tests, total = Significance(fit), len(y) * float(y.var())
    effects = [_effect_row(tests, each, aliased) for each in tests.sources]
    # Curvature that the model was not given is still tested, as a part of the residual.
    curved, curvature = fit, []
    if fit.gain(aliased[:1])[1]:
        curved = LeastSquares.of(design, [*fit.terms, *aliased])
        own = Significance(curved)
        curvature = [_effect_row(own, each, aliased) for each in own.sources if each.terms == aliased]
    if design.plots:
        return [replace(row, sum_of_squares=None, mean_square=None) for row in effects + curvature]
    model = AnovaRow.of("model", total - fit.squares, fit.size - 1)
    if fit.dof and effects:
        model = model.tested(tests.test(np.vstack([each.contrasts for each in tests.sources])))
    residual = AnovaRow.of("residual", fit.squares if fit.dof else 0, fit.dof)
    return [
        model,
        *effects,
        residual,
        *curvature,
        *_lack_of_fit(curved),
        AnovaRow.of("total", total, len(y) - 1),
    ]


def _effect_row(tests: Significance, tested: Tested, aliased: list[Term]) -> AnovaRow:
    fit, (terms, contrasts) = tests.fit, tested
    source = {0: "mixture", 1: "blocks"}.get(
        fit.design.order(terms[0]), "curvature" if terms == aliased else "term"
    )
    row = AnovaRow.of(source, fit.partial_squares(contrasts), len(contrasts)).tested(tests.test(contrasts))
    return replace(row, terms=terms, columns=_columns(fit.design, terms[0]))


def _lack_of_fit(fit: LeastSquares) -> list[AnovaRow]:
    y, settings = fit.design.y, labels(fit.design.Z)
    pure, repeats = float(np.sum(within(y, settings) ** 2)), len(y) - int(settings.max()) - 1
    if not 0 < repeats < fit.dof:
        return []
    lack = AnovaRow.of("lack of fit", fit.squares - pure, fit.dof - repeats)
    f = np.float64(lack.mean_square) / (pure / repeats)
    test = FTest("residual", np.empty(0), f, repeats, fdtrc(lack.dof, repeats, f))
    return [lack.tested(test), AnovaRow.of("pure error", pure, repeats)]


@np.errstate(all="ignore")
def estimate_coefficients(fit: LeastSquares) -> list[Coefficient]:
    """A mixture has no intercept, so its variance inflation is measured from zero, not from the mean."""
    design, significance = fit.design, Significance(fit)
    tests = [significance.test(row[None]) for row in np.eye(fit.size)]
    errors = np.sqrt([test.covariance.item() for test in tests])
    margins = np.sqrt([test.critical_f for test in tests]) * errors
    plain = replace(fit, ratio=None) if fit.ratio else fit  # the inflation describes the runs alone
    F = fit.F if design.of_kind("part") else fit.F - fit.F.mean(axis=0)
    inflation = plain.covariance.diagonal() * np.sum(F**2, axis=0)
    figures = np.c_[
        errors,
        fit.coefficients - margins,
        fit.coefficients + margins,
        [test.p_value for test in tests],
        np.where(inflation > 0.5, inflation, np.nan),  # the intercept has none
        [test.error_dof for test in tests],
    ]
    rows = []
    for effect, place in fit.places.items():
        labelled = _contrasts(design, effect)
        if effect.dof == len(labelled) or effect.dof == 1 == len(design.columns(effect.terms[0])):
            estimates = zip(labelled, fit.coefficients[place].tolist(), figures[place], strict=False)
            rows += [
                Coefficient(effect.terms, contrasts, _columns(design, term), x, *map(_defined, own))
                for (term, contrasts), x, own in estimates
            ]
        else:  # only some sums of these can be estimated, so no single one has an error
            rows += [each for each in share_coefficients(fit) if each.terms[0] in effect.terms]
    return rows


def share_coefficients(fit: LeastSquares) -> list[Coefficient]:
    """List a coefficient for each column of each term."""
    labelled = (each for effect in fit.effects for each in _contrasts(fit.design, effect))
    return [
        Coefficient([term], contrasts, _columns(fit.design, term), float(x))
        for (term, contrasts), x in zip(labelled, fit.shared_coefficients, strict=True)
    ]


def _contrasts(design: Design, effect: Effect) -> list[tuple[Term, list[int]]]:
    """List the term and the contrasts of each of the effect's columns."""
    return [
        (term, list(chosen))
        for term in effect.terms
        for chosen in product(*(range(len(design.factors[at].contrasts)) for at in term))
    ]


@np.errstate(all="ignore")
def fit_statistics(fit: LeastSquares) -> Statistics:
    """With whole plots, a residual holds both errors, and no run can be left out by itself."""
    y, fitted = fit.design.y, fit.F @ fit.coefficients
    squares, total = np.sum((y - fitted) ** 2), len(y) * y.var()
    noise = squares / fit.dof if fit.dof else np.nan
    unexplained = 1 - fit.leverages
    press = np.sum((fit.residuals / unexplained) ** 2) if unexplained.min() > 1e-9 else np.nan
    precision = np.ptp(fitted) / np.sqrt(noise * fit.size / len(y))
    if fit.design.plots:
        press = precision = np.nan
    figures = {
        "sd": np.sqrt(noise),
        "mean": y.mean(),
        "cv": 100 * np.sqrt(noise) / abs(y.mean()),
        "r2": 1 - squares / total,
        "adjusted_r2": 1 - noise * (len(y) - 1) / total,
        "predicted_r2": 1 - press / total,
        "press": press,
        # Design-Expert's: the range of the fitted values over their mean standard error.
        "adequate_precision": precision,
    }
    return Statistics(**{name: _defined(value) for name, value in figures.items()})
