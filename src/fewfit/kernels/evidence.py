"""The log marginal likelihood, or log evidence, of a radial network with a centre on every row.

Such a network is a Gaussian process. The targets t have the covariance

    K = a·R + b·F + c·P + 1 + noise·I + g·G

where R holds the radial units, F the factored ones, P a polynomial's terms, and G is 1 for two rows of one
group. The negative log marginal likelihood is (tᵀK⁻¹t + log|K|) / 2, with the derivative Σ W ∘ ∂K, where
W = (K⁻¹ − ααᵀ) / 2 and α = K⁻¹t.
"""

import math
from typing import NamedTuple

import numpy as np

from fewfit.kernels.algebra import add_tile, back_substitute, factor, fill, invert_factor, log_determinant
from fewfit.kernels.compiling import entry_point, kernel
from fewfit.kernels.radial import by_input, factored_row, radial_row
from fewfit.kernels.vectors import Matrix, lanes, load, padded, splat, store, total


class Covariance(NamedTuple):
    """A process's settings. An amplitude of zero switches its part off."""

    amplitudes: Matrix  # a, b, c, the noise and g
    radial_widths: Matrix
    factor_widths: Matrix
    depths: Matrix


class Process(NamedTuple):
    """Data and scratch space. Only the upper triangles of the square matrices are used."""

    rows: Matrix
    points: Matrix  # the same, by input
    t: Matrix
    groups: Matrix
    excess: Matrix  # each row's noise beyond the common one
    matern: bool
    smooth: bool  # whether the factors are round, and have no cusp
    linear: Matrix
    radial: Matrix
    slopes: Matrix
    factored: Matrix
    K: Matrix
    U: Matrix
    V: Matrix
    alpha: Matrix
    scales: Matrix


def make_process(
    Z: Matrix, t: Matrix, matern: bool, smooth: bool, polynomial: Matrix, groups: Matrix
) -> Process:
    linear, radial, slopes, factored, K, U, V = (
        padded(len(t), len(t) + 1, dtype=np.float64) for _ in range(7)
    )
    linear[: len(t), : len(t)] = polynomial
    matrices = linear, radial, slopes, factored, K, U, V
    data = np.array(Z, order="C"), by_input(Z), t.copy(), groups.astype(float), np.zeros(len(t))
    return Process(*data, matern, smooth, *matrices, np.zeros(len(t)), np.zeros((2, Z.shape[1])))


@kernel
def _fill_covariance(process: Process, settings: Covariance) -> None:
    points, size, F = process.points, len(process.t), process.factored
    a, b, c = settings.amplitudes[0], settings.amplitudes[1], settings.amplitudes[2]
    radial_scales, factor_scales = process.scales[0], process.scales[1]
    for j in range(len(points)):
        radial_scales[j], factor_scales[j] = 1 / settings.radial_widths[j], 1 / settings.factor_widths[j]
    for i in range(size):
        first, centre = i - i % lanes(F), process.rows[i]
        if a:
            radial_row(
                process.radial, process.slopes, i, centre, points, radial_scales, process.matern, first, size
            )
        if b:
            factored_row(F, i, centre, points, factor_scales, settings.depths, process.smooth, first, size)
        for n in range(first, size, lanes(F)):
            store(F, i, n, b * load(F, i, n))
            sums = a * load(process.radial, i, n) + load(F, i, n) + c * load(process.linear, i, n) + 1.0
            store(process.K, i, n, sums)
        for n in range(i, size if settings.amplitudes[4] else 0):
            process.K[i, n] += settings.amplitudes[4] * (process.groups[n] == process.groups[i])
        process.K[i, size] = process.t[i]


@kernel
def _fill_sensitivity(W: Matrix, process: Process) -> None:
    """W's upper triangle, doubled off the diagonal to stand for the lower, and zero elsewhere."""
    size, alpha = len(process.t), process.alpha
    fill(W, 0, size + 3, size + 2 * lanes(W), 0.0)
    for c in range(0, size, 2 * lanes(W)):
        for i in range(0, min(c + 2 * lanes(W), size), 4):
            add_tile(W, W, 1.0, process.V, process.V, i, c, c, size)
    for i in range(size):
        row, later = W[i, i:size], alpha[i:]
        for n in range(len(row)):
            row[n] -= alpha[i] * later[n]
        row[0] /= 2
        W[i, i - i % lanes(W) : i] = 0


@kernel
def _add_gradient(gradient: Covariance, process: Process, settings: Covariance, W: Matrix, i: int) -> None:
    points, size, first = process.points, len(process.t), i - i % lanes(W)
    cusp = 0.0 if process.smooth else 2.0
    by_radial = by_factored = by_linear = splat(W, 0.0)
    for n in range(first, size, lanes(W)):
        by_radial += load(W, i, n) * load(process.radial, i, n)
        by_factored += load(W, i, n) * load(process.factored, i, n)
        by_linear += load(W, i, n) * load(process.linear, i, n)
    gradient.amplitudes[0] += settings.amplitudes[0] * total(by_radial)
    gradient.amplitudes[1] += total(by_factored)
    gradient.amplitudes[2] += settings.amplitudes[2] * total(by_linear)
    gradient.amplitudes[3] += settings.amplitudes[3] * W[i, i]
    for n in range(i, size if settings.amplitudes[4] else 0):
        gradient.amplitudes[4] += settings.amplitudes[4] * W[i, n] * (process.groups[n] == process.groups[i])
    for j in range(len(points) if settings.amplitudes[0] else 0):
        centre, by_width = points[j, i], splat(W, 0.0)
        for n in range(first, size, lanes(W)):
            gap = load(points, j, n) - centre
            by_width += load(W, i, n) * load(process.slopes, i, n) * gap * gap
        width = settings.radial_widths[j]
        gradient.radial_widths[j] += settings.amplitudes[0] * total(by_width) / (width * width)
    for j in range(len(points) if settings.amplitudes[1] else 0):
        centre, scale, depth = points[j, i], 1 / settings.factor_widths[j], settings.depths[j]
        by_width = by_depth = splat(W, 0.0)
        for n in range(first, size, lanes(W)):
            gap = (load(points, j, n) - centre) * scale
            r = max(gap, 0.0 - gap)
            far = 1.0 + cusp * r + r * r
            # W·F over this input's own factor, and over far², in a single division.
            share = load(W, i, n) * load(process.factored, i, n) / (far * ((1 - depth) * far + depth))
            by_width += share * r * (cusp + 2.0 * r)
            by_depth += share * (1.0 - far) * far
        gradient.factor_widths[j] += depth * total(by_width)
        gradient.depths[j] += depth * (1 - depth) * total(by_depth)


@entry_point
def negative_log_marginal_likelihood(gradient: Covariance, process: Process, settings: Covariance) -> float:
    """Return it up to a constant. `gradient` gains its derivative by each setting's log, or depth's logit."""
    size = len(process.t)
    _fill_covariance(process, settings)
    for i in range(size):
        process.alpha[i] = settings.amplitudes[3] + process.excess[i]
    if not factor(process.U, process.K, process.alpha, size):
        return math.inf
    back_substitute(process.alpha, process.U, size)
    invert_factor(process.V, process.U, size)
    if not len(gradient.amplitudes):  # `whitening` needs no more, and a second entry point would be compiled
        return 0.0
    _fill_sensitivity(process.K, process)
    value = log_determinant(process.U, size)
    for i in range(size):
        value += process.alpha[i] * process.t[i]
        _add_gradient(gradient, process, settings, process.K, i)
    return value / 2


def whitening(process: Process, settings: Covariance) -> Matrix:
    """Return the lower triangle V with VᵀV = K⁻¹. It leaves α in the process, and K without its noise."""
    if negative_log_marginal_likelihood(Covariance(*np.empty((4, 0))), process, settings):
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    return process.V[: len(process.t), : len(process.t)]
