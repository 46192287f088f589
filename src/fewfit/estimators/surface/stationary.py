"""Where a response surface is level, and whether that is a maximum, a minimum or a saddle."""

from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from scipy.linalg import null_space

from fewfit._utils.arrays import Array
from fewfit.estimators.polynomials import values_of
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import LeastSquares

_MOST_CASES = 8  # combinations of categories


@dataclass(frozen=True)
class StationaryPoint:
    kind: str  # "maximum", "minimum" or "saddle"
    settings: list[float | None]  # for each factor: a real value, a category's code, or None for a block
    eigenvalues: list[float]  # of the second-order coefficients, in coded units


def centre_settings(design: Design) -> list[float | None]:
    return _settings(design, _centre(design, {}), {})


def stationary_points(fit: LeastSquares) -> list[StationaryPoint]:
    """Find one for each combination of the categories that interact. A linear factor stays at its centre.

    With the surface as b·t + tᵀBt along the free directions, it is level at t = −B⁻¹b / 2.
    """
    design, polynomial = fit.design, fit.polynomial()
    curved = [term for effect in fit.effects for term in effect.terms if len(term) > 1]
    numeric = design.of_kind("number", "part")
    degrees = {term: sum(at in numeric for at in term) for term in curved}
    free = sorted({at for term in curved if degrees[term] == 2 for at in term if at in numeric})
    is_bent = any(
        len(set(term)) == 1 or all(design.factors[at].kind == "part" for at in term) for term in curved
    )
    is_aliased = any(len(effect.terms) > 1 for effect in fit.effects)
    if not is_bent or is_aliased or max(degrees.values()) > 2:
        return []
    directions = _directions(design, free)
    interacting = [at for at in design.of_kind("category") if any(at in term for term in curved)]
    points = []
    for codes in islice(product(*(design.factors[at].levels for at in interacting)), _MOST_CASES):
        levels = dict(zip(interacting, codes, strict=True))
        centre = _centre(design, levels)

        def at(steps: Array, centre: Array = centre) -> Array:
            return values_of(polynomial, centre + steps.reshape(-1, len(centre))).reshape(steps.shape[:-1])

        # Differences are exact for a quadratic.
        slopes = (at(directions) - at(-directions)) / 2
        both, across = directions[:, None] + directions, directions[:, None] - directions
        B = (at(both) + at(-both) - at(across) - at(-across)) / 8
        eigenvalues = np.linalg.eigvalsh(B)
        if np.abs(eigenvalues).min() > 1e-9 * np.abs(eigenvalues).max():
            kind = "maximum" if eigenvalues[-1] < 0 else "minimum" if eigenvalues[0] > 0 else "saddle"
            point = centre - np.linalg.solve(B, slopes) / 2 @ directions
            points.append(StationaryPoint(kind, _settings(design, point, levels), eigenvalues.tolist()))
    return points


def _directions(design: Design, free: list[int]) -> Array:
    """Give orthonormal directions in the coded columns. Those of a mixture keep its total."""
    axes = np.eye(design.Z.shape[1])
    numbers, parts = (
        [design.factors[at].columns[0] for at in chosen]
        for chosen in (set(free) & set(design.of_kind("number")), design.of_kind("part"))
    )
    if set(free).isdisjoint(design.of_kind("part")):
        return axes[numbers]
    return np.vstack([axes[numbers], null_space(np.ones((1, len(parts)))).T @ axes[parts]])


def _centre(design: Design, levels: dict[int, int]) -> Array:
    """Give the centre in the coded columns. A category is at the level given, or else at its first."""
    centre = np.zeros(design.Z.shape[1])
    for at, factor in enumerate(design.factors):
        if factor.kind == "part":
            centre[factor.columns[0]] = design.Z[:, factor.columns[0]].mean()
        elif factor.kind == "category" and factor.levels:
            flag = levels.get(at, factor.levels[0]) - factor.has_baseline
            centre[list(factor.columns)] = np.arange(len(factor.columns)) == flag
    return centre


def _settings(design: Design, coded: Array, levels: dict[int, int]) -> list[float | None]:
    real = design.decoded(coded[None])[0]
    settings: list[float | None] = []
    for at, factor in enumerate(design.factors):
        if factor.kind in ("number", "part"):
            settings.append(float(real[factor.columns[0]]))
        else:
            settings.append(
                levels.get(at, factor.levels[0]) if factor.kind == "category" and factor.levels else None
            )
    return settings
