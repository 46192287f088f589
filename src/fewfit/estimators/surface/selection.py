"""Which terms a response surface gets. Every choice keeps the hierarchy: a product comes with its factors.

A design's runs alone decide the model that is tested. The results can add only what chance cannot explain,
given the number of terms that were tried. benchmarks/false_terms.py measures the false alarms and the power.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import fdtrc

from fewfit.estimators.polynomials import Term
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import ALIASED, LeastSquares
from fewfit.estimators.surface.significance import ALPHA, Significance
from fewfit.runtime import checkpoint

ALPHA_TO_REMOVE = 0.1  # Minitab's and Design-Expert's default
ALPHA_TO_ADD = ALPHA / 2  # for each of the two searches
# The p under which a factor may have products. It is lenient, since a product that is left out hides its own
# factors. This and the next were tuned on benchmarks/false_terms.py.
_ACTIVE = 0.2
_FEWEST_TO_SEARCH = 6  # residual degrees of freedom. With fewer, one false term makes all look significant.
_NEARLY_ORTHOGONAL = 0.2  # a correlation of two estimates. Those of a simplex lattice have 1/6.
# These bound the time of forward selection.
_MOST_CHOSEN = 120  # coefficients
_LOOK_AHEAD = 4  # terms that may be added past the last one that was significant


def choose(design: Design, terms: str | Sequence[Term] | None) -> tuple[LeastSquares, str]:
    """Return the fit, and "forward", "aicc" or "backward" if the response had a say in its terms."""
    if terms is None or terms == "backward":
        planned = _planned(design)
        fit = _extended(planned) if planned else _by_aicc(design)
        selection = "" if fit is planned else "forward" if planned else "aicc"
        return (_backward(fit), "backward") if terms else (fit, selection)
    if isinstance(terms, str):
        linear = design.main_effects
        terms = {"linear": linear, "interactions": linear + design.interactions, "full": design.full}[terms]
    return LeastSquares.of(design, terms), ""


def _planned(design: Design) -> LeastSquares | None:
    """Fit the richest of the usual models that the runs were made for, if they were made for any."""
    shifted = [term for term in design.full if len(term) == 1 or not design.has(term, "category")]
    additive = [design.main_effects + design.squares, design.main_effects] if design.is_planned else []
    for terms in dict.fromkeys(map(tuple, [design.full, shifted, *additive])):
        if _has_tangled_products(fit := LeastSquares.of(design, terms)):
            continue
        if _is_supported(fit):
            return fit
        if design.is_planned and _is_orthogonal(fit):
            return _saturated(fit) if fit.dof == 1 else fit
    return LeastSquares.of(design, []) if design.is_planned else None


def _is_supported(fit: LeastSquares) -> bool:
    """Tell whether it leaves runs to spare for the noise."""
    return fit.dof >= max(2, fit.size / 5)


def _has_tangled_products(fit: LeastSquares) -> bool:
    """In a fraction, aliased products are one column. In a Plackett-Burman design, they only overlap."""
    aliased = (each.terms for each in fit.effects if len(each.terms) > 1 and len(set(each.terms[0])) > 1)
    return any(np.linalg.matrix_rank(fit.design.values(terms), rtol=ALIASED) > 1 for terms in aliased)


def _is_orthogonal(fit: LeastSquares) -> bool:
    """Tell whether the effects of different factors are estimated independently, as Lenth's test assumes."""
    design, errors = fit.design, np.sqrt(fit.covariance.diagonal())
    if any(len(each.terms) > 1 and design.order(each.terms[0]) <= 2 for each in fit.effects):
        return False
    correlations = np.abs(fit.covariance / errors / errors[:, None])
    tested = [(set(each.terms[0]), at) for each, at in fit.places.items() if design.order(each.terms[0]) > 1]
    return all(
        first <= second or second <= first or correlations[one, other].max() < _NEARLY_ORTHOGONAL
        for (first, one), (second, other) in combinations(tested, 2)
    )


def _saturated(fit: LeastSquares) -> LeastSquares:
    """Spend a factorial's last degree of freedom on ABC. Lenth's test finds far more than F on one does."""
    design = fit.design
    if design.of_kind("part") or not set(design.interactions) <= set(fit.terms):
        return fit
    whole = LeastSquares.of(design, [*fit.terms, *combinations(design.of_kind("number", "category"), 3)])
    return fit if whole.dof or _has_tangled_products(whole) else whole


def _extended(planned: LeastSquares) -> LeastSquares:
    design = planned.design
    left_out = [term for term in design.full if term not in planned.estimated]
    has_room = planned.dof >= _FEWEST_TO_SEARCH or not design.is_planned
    fit = _forward(planned, left_out) if has_room else planned
    return _in_place_of_inert(planned, left_out) if fit is planned and design.is_planned and left_out else fit


def _in_place_of_inert(planned: LeastSquares, left_out: list[Term]) -> LeastSquares:
    """In a screening design, a product passes for several main effects, and shows only once they are gone."""
    design, active = planned.design, Significance(planned).terms_under(_ACTIVE)
    # A term that is wholly aliased with one other has been tested already.
    candidates = [
        term
        for term in _inheriting(left_out, active)
        if len(term) > 1 and (planned.gain([term])[1] or len(planned.partners(term)) > 1)
    ]
    trials = []
    for term in candidates:
        tests = Significance(_forward(LeastSquares.of(design, [term]), active))
        own = (each.contrasts for each in tests.sources if term in each.terms)
        trials += [(tests.test(contrasts).p_value, tests.fit) for contrasts in own]
    significant = [trial for trial in trials if len(candidates) * trial[0] < ALPHA_TO_ADD]
    return _forward(min(significant, key=lambda trial: trial[0])[1], design.full) if significant else planned


def _inheriting(terms: list[Term], active: Iterable[Term]) -> list[Term]:
    """Keep a product only if all its factors are active."""
    factors = {at for term in active for at in term}
    return [term for term in terms if len(set(term)) == 1 or set(term) <= factors]


def _forward(fit: LeastSquares, candidates: list[Term]) -> LeastSquares:
    """Add the best term while it is significant by Bonferroni's rule.

    Two large effects hide each other, so it looks a few steps ahead, and tests those steps together.
    """
    design, best, ahead, tried = fit.design, fit, 0, 1
    while candidates and ahead < _LOOK_AHEAD and fit.size < _MOST_CHOSEN:
        checkpoint()
        if not ahead:
            active = Significance(best).terms_under(_ACTIVE)
        parents = [*active, *set(fit.terms) - set(best.terms)]
        allowed = _inheriting(candidates, parents) if design.is_planned else candidates
        if not (scores := {term: _p_value(fit, *gain) for term, gain in _gains(fit, allowed).items()}):
            break
        fit, ahead, tried = _widened(fit, scores), ahead + 1, tried * len(scores)
        tests = Significance(fit)
        added = [each.contrasts for each in tests.sources if not set(each.terms) <= set(best.terms)]
        if added and tried * tests.test(np.vstack(added)).p_value < ALPHA_TO_ADD:
            best, ahead, tried = fit, 0, 1
    return best


def _by_aicc(design: Design) -> LeastSquares:
    """Select for prediction. It looks past a few steps that do not pay, and keeps the best on its path."""
    best = fit = LeastSquares.of(design, [])
    while fit.size <= min(best.size + _LOOK_AHEAD, _MOST_CHOSEN):
        checkpoint()
        if not (gains := _gains(fit, design.full)):
            break
        fit = _widened(fit, {term: _aicc(fit, *gain) for term, gain in gains.items()})
        best = min(best, fit, key=_aicc)
    return best


def _aicc(fit: LeastSquares, gained: float = 0.0, dof: int = 0) -> float:
    """Give Akaike's corrected criterion, after any such gain."""
    rows, count = len(fit.F), fit.size + dof
    if rows - count < 2:
        return np.inf
    squares = max(fit.squares - gained, rows * fit.design.rounding)
    return fit.deviance + rows * np.log(squares / fit.noise) + 2 * count * rows / (rows - count - 1)


def _gains(fit: LeastSquares, terms: list[Term]) -> dict[Term, tuple[float, int]]:
    """Give what each new term would gain with its parents, if there is room for them."""
    present = set(fit.terms)
    gains = {
        term: fit.gain({term, *fit.design.parents(term)} - present) for term in terms if term not in present
    }
    return {term: gain for term, gain in gains.items() if 0 < gain[1] <= fit.dof - 2}


def _p_value(fit: LeastSquares, gained: float, dof: int) -> tuple[float, float]:
    """Give a gain's p, and for when that is 0, its negative F."""
    f = gained / dof / max((fit.squares - gained) / (fit.dof - dof), fit.design.rounding)
    return fdtrc(dof, fit.dof - dof, f), -f


def _widened(fit: LeastSquares, scores: Mapping[Term, Any]) -> LeastSquares:
    design, chosen = fit.design, min(scores, key=scores.__getitem__)
    wider = LeastSquares.of(design, [*fit.terms, chosen])
    # Terms that would have done just the same come with it. Squares do even if that takes their factors.
    aliases = [
        term
        for term in scores
        if term != chosen
        and design.order(term) == design.order(chosen)
        and (len(set(term)) < len(term) or set(design.parents(term)) <= set(wider.terms))
        and not wider.gain([term])[1]
        and fit.gain([term])[1]
    ]
    return LeastSquares.of(design, [*wider.terms, *aliases]) if aliases else wider


def _backward(fit: LeastSquares) -> LeastSquares:
    """Remove the least significant effect while its p is over alpha."""
    design = fit.design
    if not _is_supported(fit):  # one by one, the smallest effects would pass for the noise, and shrink it
        return LeastSquares.of(design, Significance(fit).terms_under(ALPHA_TO_REMOVE))
    while True:
        checkpoint()
        # A term that is lost in one of a lower order must neither keep its parents nor inherit the effect.
        needed = {*design.always, *(parent for term in fit.estimated for parent in design.parents(term))}
        tests = Significance(fit)
        free = (each for each in tests.sources if needed.isdisjoint(each.terms))
        p_values = {tuple(each.terms): tests.test(each.contrasts).p_value for each in free}
        if not (weak := [terms for terms, p_value in p_values.items() if p_value > ALPHA_TO_REMOVE]):
            return fit
        weakest = max(weak, key=p_values.__getitem__)
        fit = LeastSquares.of(design, [term for term in fit.estimated if term not in weakest])
