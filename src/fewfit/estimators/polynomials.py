"""Polynomials as mappings from the columns that a term multiplies to its coefficient."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.models.network import Cubic, Layered, Part, Quadratic

Term = tuple[int, ...]  # ascending, and empty for the constant
Polynomial = Mapping[Term, float]


def added(weighted: Iterable[tuple[float, Polynomial]]) -> dict[Term, float]:
    """Return the weighted sum, the lowest degree first."""
    total: dict[Term, float] = defaultdict(float)
    for weight, polynomial in weighted:
        for term, coefficient in polynomial.items():
            total[term] += float(weight * coefficient)
    return {
        term: total[term]
        for term in sorted(total, key=lambda term: (len(term), term))
        if total[term] or not term
    }


def multiplied(factors: Iterable[Polynomial]) -> dict[Term, float]:
    choices = product(*(each.items() for each in factors))
    return added(
        (prod(x for _, x in choice), {tuple(sorted(at for term, _ in choice for at in term)): 1})
        for choice in choices
    )


def values_of(polynomial: Polynomial, Z: Array) -> Array:
    return sum((x * Z[:, term].prod(axis=1) for term, x in polynomial.items()), np.zeros(len(Z)))


def as_parts(polynomial: Polynomial, width: int) -> list[Part]:
    """Put a polynomial in the fitted form, for `width` columns."""
    level, slopes, curvature = dense = [np.zeros((width,) * degree) for degree in range(3)]
    cubic = {term: x for term, x in polynomial.items() if len(term) == 3}
    for term in polynomial.keys() - cubic:
        dense[len(term)][term] = polynomial[term]
    parts: list[Part] = [Layered((slopes[:, None],), (level[None],)), Quadratic(curvature)]
    return [*parts, Cubic(np.array(list(cubic)), np.array(list(cubic.values())))] if cubic else parts


def of_part(part: Part) -> Polynomial | None:
    """Return a part's polynomial, or None if it has none."""
    match part:
        case Layered(weights=(slopes,), biases=(level,)):
            return {(): level.item(), **{(at,): x for at, x in enumerate(slopes[:, 0])}}
        case Quadratic():
            return added((x, {tuple(sorted(pair)): 1}) for pair, x in np.ndenumerate(part.weights))
        case Cubic():
            return {
                tuple(sorted(term)): x for term, x in zip(part.columns.tolist(), part.weights, strict=True)
            }
    return None


def term_text(
    term: Sequence[int], names: Sequence[str], times: str = "*", powers: Sequence[str] = ("^2", "^3")
) -> str:
    return times.join(names[at] + ("", *powers)[term.count(at) - 1] for at in dict.fromkeys(term))


def polynomial_text(polynomial: Polynomial, names: Sequence[str], digits: int) -> str:
    """Write it as Excel and MATLAB would read it, once each name is a cell or a variable."""
    text = ""
    for term, coefficient in polynomial.items():
        factors = [f"{abs(coefficient):.{digits}g}", term_text(term, names)]
        text += f" {'-' if coefficient < 0 else '+'} {'*'.join(filter(None, factors))}"
    return "-" * text.startswith(" -") + text[3:]
