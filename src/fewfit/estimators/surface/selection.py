"""Which terms a response surface gets. Every choice keeps the hierarchy: a product comes with its factors."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from fewfit.estimators.polynomials import Term
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.runtime import checkpoint

ALPHA_TO_REMOVE = 0.1  # Minitab's and Design-Expert's default
# These bound the time of forward selection.
_MOST_CHOSEN = 120  # coefficients
_LOOK_AHEAD = 5  # coefficients that may be added past the best model so far


def choose(design: Design, terms: str | Sequence[Term] | None) -> tuple[LeastSquares, str]:
    """The fit, and "forward" or "backward" if the response had a say in its terms."""
    if terms is None:
        if _is_supported(fit := LeastSquares.of(design, design.full)):
            return fit, ""
        shifted = [term for term in design.full if len(term) == 1 or not design.has(term, "category")]
        if not _is_supported(fit := LeastSquares.of(design, shifted)):
            fit = LeastSquares.of(design, [])
        return _forward(fit), "forward"
    if terms == "backward":
        return _backward(LeastSquares.of(design, design.full)), "backward"
    if isinstance(terms, str):
        linear = design.main_effects
        terms = {"linear": linear, "interactions": linear + design.interactions, "full": design.full}[terms]
    return LeastSquares.of(design, terms), ""


def _is_supported(fit: LeastSquares) -> bool:
    """Whether it leaves runs to spare for the noise."""
    return fit.dof >= max(2, fit.size / 5)


def _forward(fit: LeastSquares) -> LeastSquares:
    """By AICc. It looks past a few steps that do not pay, and keeps the best model on its path."""
    design, best = fit.design, fit
    while fit.size < min(best.size + _LOOK_AHEAD, _MOST_CHOSEN):
        checkpoint()
        present = set(fit.terms)
        steps = {term: {term, *design.parents(term)} - present for term in design.full if term not in present}
        gains = {term: fit.gain(step) for term, step in steps.items()}
        scores = {term: fit.aicc(*gain) for term, gain in gains.items() if gain[1]}
        if not scores or np.isinf(scores[chosen := min(scores, key=scores.__getitem__)]):
            break
        wider = LeastSquares.of(design, [*fit.terms, chosen])
        # Terms that would have done just the same come with it. Squares do even if that takes their factors.
        aliases = [
            term
            for term in scores
            if design.order(term) == design.order(chosen)
            and (len(set(term)) < len(term) or set(design.parents(term)) <= set(wider.terms))
            and not wider.gain([term])[1]
            and fit.gain([term])[1]
        ]
        fit = LeastSquares.of(design, [*wider.terms, *aliases])
        best = min(best, fit, key=LeastSquares.aicc)
    return best


def _backward(fit: LeastSquares) -> LeastSquares:
    """Removes the least significant effect while its p is over alpha, or while the noise cannot be judged."""
    design = fit.design
    while True:
        checkpoint()
        # A term that is lost in one of a lower order must neither keep its parents nor inherit the effect.
        estimated = [term for effect in fit.effects for term in effect.terms]
        needed = {*design.always, *(parent for term in estimated for parent in design.parents(term))}
        evidence = {}
        for effect, place in zip(fit.effects, fit.places, strict=True):
            if needed.isdisjoint(effect.terms):
                mean = fit.partial_squares(np.eye(fit.size)[place]) / effect.dof
                noise = max(fit.squares / max(fit.dof, 1), 1e-14 * float(design.y.var()), 1e-300)
                evidence[effect] = -fdtrc(effect.dof, fit.dof, mean / noise) if fit.dof else mean
        if not evidence or (fit.dof and min(evidence.values()) >= -ALPHA_TO_REMOVE):
            return fit
        weakest = min(evidence, key=evidence.__getitem__)
        # Until there are runs to spare, such a term may only lack room.
        terms = estimated if fit.dof else fit.terms
        # A product that stayed would bring its factor back.
        fit = LeastSquares.of(
            design, [term for term in terms if set(weakest.terms).isdisjoint([term, *design.parents(term)])]
        )
