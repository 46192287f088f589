"""Checks that planned runs can fit the model that they are meant for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import some
from fewfit.data import Column, Encoder
from fewfit.data.infer.arrays import infer_structure
from fewfit.estimators.polynomials import Term, term_text
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.messages import Message
from fewfit.optimizer.space import Space
from fewfit.runtime import note


def note_inadequacy(inputs: Sequence[Column], space: Space, X: Array, is_for_quadratic: bool) -> None:
    """A classical design is meant for a full quadratic. Any other must at least fit a linear model."""
    names, y, encoder = [column.name for column in inputs], np.zeros(len(X)), Encoder.fit(inputs, X)
    categories = tuple((at,) for at in np.flatnonzero(space.categorical).tolist())
    structure = replace(
        infer_structure(X, y[:, None], False, categories),
        log_scales=tuple(np.flatnonzero(np.isfinite(space.origins)).tolist()),
    ).encoded(encoder.source)
    design = Design.of(encoder.transform(X), y, structure, structure.log_scales)
    wanted: list[Term] = [(at,) for at in range(len(inputs))]
    if is_for_quadratic:
        numbers = np.flatnonzero(~space.categorical).tolist()
        wanted += [*design.interactions, *((at, at) for at in numbers)]
    fit = LeastSquares.of(design, wanted)
    # Inputs that the user's own equalities tie are aliased in any design.
    tied = np.any(
        [np.zeros(len(inputs)), *(each.weights for each in space.constraints if each.relation == "=")], axis=0
    )
    whole = {
        effect.terms[0]
        for effect in fit.effects
        if effect.dof == np.prod([max(1, len(inputs[at].categories) - 1) for at in effect.terms[0]])
        and len(effect.terms) == 1
    }
    lost = [term for term in wanted if term not in whole and not tied[list(term)].all()]
    model = Message("a full quadratic") if is_for_quadratic else Message("even a linear model")
    if lost:
        note(
            "These runs cannot fit {model}, since they cannot tell these terms from others: {terms}. "
            "Add runs, or give whole numbers a wider range.",
            model=model,
            terms=some((term_text(term, names, " × ", ("²", "³")) for term in lost), 8),
        )
    elif fit.dof < 2:
        note(
            "These runs only just fit {model}, and leave too few to measure the noise. Add some.",
            model=Message("a full quadratic") if is_for_quadratic else Message("a linear model"),
        )
