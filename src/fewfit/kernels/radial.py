"""Radial and factored units in double precision: to sum them, and to score a swarm's networks.

Points and centres are stored inputs × count, so that a vector holds one input of several points.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fewfit.kernels.algebra import add_row_products, factor, fill, log_determinant
from fewfit.kernels.compiling import entry_point, kernel
from fewfit.kernels.vectors import Matrix, lanes, load, load_two, padded, splat, splat_two, sqrt, store, total


def by_input(Z: Matrix) -> Matrix:
    """Lay out rows × inputs for the kernels."""
    points = padded(Z.shape[1], len(Z), dtype=np.float64)[: Z.shape[1]]
    points[:, : len(Z)] = Z.T
    return points


@kernel
def _decay(x: Any) -> Any:
    """exp(−x) for x ≥ 0, to about 1e-14: a Padé approximant at x / 32, squared five times."""
    u = min(x, 50.0) * (1 / 32)
    s = u * u
    even, odd = 1.0 + s * (1 / 9 + s * (1 / 1008)), u * (1 / 2 + s * (1 / 72 + s * (1 / 30240)))
    value = (even - odd) / (even + odd)
    for _ in range(5):
        value *= value
    return value


@kernel
def radial_row(
    values: Matrix,
    slopes: Matrix,
    i: int,
    centre: Matrix,
    points: Matrix,
    scales: Matrix,
    matern: bool,
    first: int,
    last: int,
) -> None:
    """values[i, first:last] = the unit at each point, and slopes[i] = −2·∂unit / ∂r².

    `scales` are 1 / widths. The slopes are written first, so a caller that needs none passes `values` twice.
    """
    for n in range(first, last, 2 * lanes(points)):
        squared = splat_two(points, 0.0)
        for j in range(len(points)):
            gap = (load_two(points, j, n) - centre[j]) * scales[j]
            squared += gap * gap
        store(values, i, n, sqrt(squared) if matern else 0.5 * squared)
    for n in range(first, last, 2 * lanes(points)):
        r = load_two(values, i, n)
        slope = value = _decay(r)
        if matern:
            slope, value = (1.0 + r) * value * (1 / 3), (1.0 + r * (1.0 + r * (1 / 3))) * value
        store(slopes, i, n, slope)
        store(values, i, n, value)


@kernel
def factored_row(
    values: Matrix,
    i: int,
    centre: Matrix,
    points: Matrix,
    scales: Matrix,
    depths: Matrix,
    smooth: bool,
    first: int,
    last: int,
) -> None:
    """values[i, first:last] = Π (1 − depth + depth / far), with one division for every few inputs."""
    cusp = 0.0 if smooth else 2.0
    for n in range(first, last, 2 * lanes(points)):
        above = below = splat_two(points, 1.0)
        for j in range(len(points)):
            gap = (load_two(points, j, n) - centre[j]) * scales[j]
            r = max(gap, 0.0 - gap)
            far = 1.0 + r * (cusp + r)
            above, below = above * (far * (1 - depths[j]) + depths[j]), below * far
            if j % 16 == 15:  # before either could overflow
                above, below = above / below, splat_two(points, 1.0)
        store(values, i, n, above / below)


@entry_point
def sum_units(
    sums: Matrix,
    z: Matrix,
    centres: Matrix,
    scales: Matrix,
    depths: Matrix,
    work: Matrix,
    count: int,
    rough: bool,
) -> None:
    """Σ weight · unit, for each row of z. The weights are work[0], and work[1] is scratch.

    With `depths` the units are factored, and `rough` ones have a cusp. Without, rough units are Matérn's.
    """
    for row in range(len(sums)):
        if len(depths):
            factored_row(work, 1, z[row], centres, scales, depths, not rough, 0, count)
        else:
            radial_row(work, work, 1, z[row], centres, scales, rough, 0, count)
        terms = splat(work, 0.0)
        for n in range(0, count, lanes(work)):
            terms += load(work, 0, n) * load(work, 1, n)
        sums[row] = total(terms)


def lay_out_units(centres: Matrix, widths: Matrix, depths: Matrix, weights: Matrix) -> tuple[Matrix, ...]:
    """Return what `sum_units` takes between z and the count."""
    work = padded(2, len(weights), dtype=np.float64)[:2]
    work[0, : len(weights)] = weights
    return by_input(centres), 1 / widths, depths.copy(), work


def weighted_units(z: Matrix, laid_out: tuple[Matrix, ...], count: int, rough: bool) -> Matrix:
    sums, (*units, work) = np.empty(len(z)), laid_out
    # numba would compile it again for a z that is read-only or has gaps. Each thread needs its own scratch.
    sum_units(sums, np.array(z, order="C"), *units, work.copy(), count, rough)
    return sums


class Scorer(NamedTuple):
    """One thread's data and scratch space."""

    points: Matrix
    n_rows: int
    units: Matrix  # Φ: centres × rows, with the targets as one more row
    centres: Matrix
    prior: Matrix
    H: Matrix
    U: Matrix
    floor: Matrix  # added to both diagonals, which bounds the weights whatever the ridge


def make_scorer(Z: Matrix, t: Matrix, n_centres: int, floor: float) -> Scorer:
    units = padded(n_centres + 1, len(t), dtype=np.float64)
    units[n_centres, : len(t)] = t
    prior, H, U = (padded(n_centres + 1, n_centres + 1, dtype=np.float64) for _ in range(3))
    centres = by_input(np.zeros((n_centres, Z.shape[1])))
    return Scorer(by_input(Z), len(t), units, centres, prior, H, U, np.full(n_centres, floor))


@kernel
def _fill_units(scorer: Scorer, centres: Matrix, scales: Matrix, matern: bool) -> None:
    for i in range(len(centres)):
        radial_row(scorer.units, scorer.units, i, centres[i], scorer.points, scales, matern, 0, scorer.n_rows)
        scorer.units[i, scorer.n_rows :] = 0


@entry_point
def score_by_evidence(
    scores: Matrix, scorer: Scorer, centres: Matrix, scales: Matrix, ridges: Matrix, matern: bool
) -> None:
    """Find each particle's negative log marginal likelihood, solving for its output weights and noise.

    The weights minimise E = ‖t − Φᵀw‖² + wᵀPw. P is the ridge times the units' overlap with each other,
    which penalises the roughness of the fitted function itself. Up to a constant, the score is
    (N·log E + log|ΦΦᵀ + P| − log|P|) / 2.
    """
    size, H, prior = centres.shape[1], scorer.H, scorer.prior
    for particle in range(len(scores)):
        own = centres[particle]
        _fill_units(scorer, own, scales[particle], matern)
        for i in range(size):
            for j in range(own.shape[1]):
                scorer.centres[j, i] = own[i, j]
        fill(H, 0, size + 4, size + 4, 0.0)
        add_row_products(H, scorer.units, scorer.units, -1, 0, size + 1, scorer.n_rows)
        for i in range(size):
            radial_row(
                prior, prior, i, own[i], scorer.centres, scales[particle], matern, i - i % lanes(H), size
            )
            for j in range(i, size):
                prior[i, j] *= ridges[particle]
                H[i, j] += prior[i, j]
        scores[particle] = math.inf
        if not factor(scorer.U, prior, scorer.floor, size):
            continue
        complexity = -log_determinant(scorer.U, size)
        if factor(scorer.U, H, scorer.floor, size):
            error = H[size, size]
            for i in range(size):
                error -= scorer.U[i, size] * scorer.U[i, size]
            complexity += log_determinant(scorer.U, size)
            scores[particle] = (scorer.n_rows * math.log(max(error, scorer.floor[0])) + complexity) / 2


@entry_point
def score_by_exact_evidence(
    scores: Matrix, scorer: Scorer, rows: Matrix, scales: Matrix, ridges: Matrix, matern: bool
) -> None:
    """Do the same where every row is a centre, in a third of the time.

    Φ is then the overlap itself. With K = Φ + ridge·I, the score comes to (N·log tᵀK⁻¹t + log|K|) / 2.
    """
    size, K = scorer.n_rows, scorer.H
    for particle in range(len(scores)):
        for i in range(size):
            radial_row(
                K, K, i, rows[particle, i], scorer.points, scales[particle], matern, i - i % lanes(K), size
            )
            K[i, i] += ridges[particle]
            K[i, size] = scorer.units[size, i]
        scores[particle] = math.inf
        if factor(scorer.U, K, scorer.floor, size):
            error = 0.0
            for i in range(size):
                error += scorer.U[i, size] * scorer.U[i, size]
            least = scorer.floor[0] / ridges[particle]
            scores[particle] = (size * math.log(max(error, least)) + log_determinant(scorer.U, size)) / 2


@entry_point
def score_by_error(scores: Matrix, scorer: Scorer, centres: Matrix, scales: Matrix, weights: Matrix) -> None:
    """The mean squared error of each particle that brings its own output weights."""
    size = centres.shape[1]
    for particle in range(len(scores)):
        _fill_units(scorer, centres[particle], scales[particle], False)
        squares = 0.0
        for n in range(scorer.n_rows):
            error = scorer.units[size, n]
            for i in range(size):
                error -= weights[particle, i] * scorer.units[i, n]
            squares += error * error
        scores[particle] = squares / scorer.n_rows
