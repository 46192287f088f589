"""Makes a fitted network monotone in the stated inputs, by its form and so for any inputs at all.

An `Envelope` holds it along one input, and changes nothing where it already obeyed. Further inputs, and
tables with few rows, get a student network that is distilled from the fitted one, and cannot reverse:

    t = Σ v·tanh(w·z + b) + u·z + c,  with v ≥ 0, and w and u of the stated sign
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, minimize

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data import Splitter
from fewfit.data.patterns import binary_columns, labels
from fewfit.estimators.members.process import KernelModel
from fewfit.estimators.ridge import linear_part
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.models import Network
from fewfit.models.network import Envelope, Factored, Layered, Radial
from fewfit.models.uncertainty.geometry import nearest
from fewfit.runtime import checkpoint

# Tuned: benchmarks/designs.py --constants varies these.
_POINTS = 1200  # at which the student learns the network's predictions
_UNITS = 16
_NETWORKS = 2
_ITERATIONS = 150
_PENALTY = 1e-6  # on squared weights, beside the mean squared error
_KNOTS = 19  # of the envelope
_FEW_ROWS = 35  # at which the student has half the weight

_MOST_INPUTS = 20  # which bounds the time: a wider table is reduced to its leading principal components
_REMAINDER = KernelModel("matern", "cusp", evaluations=20)


def made_monotone(signs: Indices, free: Network, rows: Rows, rng: np.random.Generator) -> Network:
    held, share = np.flatnonzero(signs), 1 / (1 + (len(rows) / _FEW_ROWS) ** 2)
    # Rows that differ in one input alone show its effect in the most detail, so that one gets the envelope.
    column = int(min(held, key=lambda at: labels(np.delete(rows.X, at, axis=1)).max()))
    if len(held) > 1 or share > 0.2:
        student = _student(free, rows, signs, rng)
        if len(held) > 1:
            free = _with_remainder(student, rows, np.setdiff1d(held, column), rng)
        free = Network.blend([student, free], np.array([share, 1 - share]))
    return replace(free, envelope=Envelope(column, int(signs[column]), _knots(rows.X[:, column])))


def _knots(x: Array) -> Array:
    """Put knots at the input's levels or, of many, where rows are dense. Two more allow for new rows."""
    knots, shares, span = np.unique(x), np.linspace(0, 1, _KNOTS), np.ptp(x) or 1.0
    if len(knots) > _KNOTS:
        knots = 0.7 * np.quantile(x, shares) + 0.3 * (x.min() + span * shares)
    while len(knots) < _KNOTS * 2 / 3 and len(knots) > 1:
        knots = np.union1d(knots, knots[:-1] + np.diff(knots) / 2)
    return np.r_[knots[0] - span / 5, knots, knots[-1] + span / 5]


def _student(teacher: Network, rows: Rows, signs: Indices, rng: np.random.Generator) -> Network:
    held, scaler = signs != 0, ScalingPair.logged(rows).with_even_categories(rows.structure)
    X = _teaching_points(rows.X, held, rng)
    Z, t = scaler.inputs.apply(X), scaler.target.apply(teacher.predict(X)[:, None])[:, 0]
    # Far from the rows the teacher only drifts back to the mean, which is the reversal to be rid of.
    distances = nearest(Z, scaler.inputs.apply(rows.sample(_POINTS, rng).X))
    trust = 1 / (1 + (distances / (np.median(distances) or 1.0)) ** 2)
    free = _projection(Z[:, ~held])
    mixing = np.zeros((len(signs), held.sum() + free.shape[1]))
    mixing[held, : held.sum()], mixing[~held, held.sum() :] = np.diag(signs[held]) / 2, free
    parts = []
    for _ in range(_NETWORKS):
        W, v, u = _train(Z @ mixing, t, trust, int(held.sum()), rng)
        layers = (mixing @ W[:-1], v[:, None] / _NETWORKS), (W[-1], np.zeros(1))
        parts += [Layered(*layers), linear_part(mixing @ u[:-1] / _NETWORKS, u[-1] / _NETWORKS)]
    return scaler.network(*parts)


def _projection(Z: Array) -> Array:
    """Return inputs × components, giving values of about the size that tanh units start well with."""
    if Z.shape[1] <= _MOST_INPUTS:
        return np.eye(Z.shape[1]) / 2
    _, singular, directions = np.linalg.svd(Z[:2000], full_matrices=False)
    deviations = singular[:_MOST_INPUTS] / np.sqrt(len(Z[:2000]))
    # Half-way to whitening: in spectra the faint components carry the signal, and elsewhere the noise.
    return directions[:_MOST_INPUTS].T / np.sqrt(deviations + 1e-6) / 2


def _teaching_points(X: Array, held: Flags, rng: np.random.Generator) -> Array:
    """Return the rows and points near them, and then rows with other values of the monotone inputs."""
    half = _POINTS // 2
    start, other, donor = (X[rng.integers(len(X), size=half)] for _ in range(3))
    near = start + (other - start) * np.where(binary_columns(X), 0, rng.uniform(0, 0.5, start.shape))
    near[: len(X)] = rng.permutation(X)[:half]
    swept = donor + (other - donor) * rng.random((half, 1)) ** 3
    return np.vstack(
        [near, np.where(held & (rng.random(start.shape) < max(0.5, 1 / held.sum())), swept, start)]
    )


def _train(
    Z: Array, t: Array, trust: Array, rising: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Fit W, v and u by L-BFGS-B, which keeps the weights of the first `rising` inputs at zero or above."""
    Z, scale = np.c_[Z, np.ones(len(Z))], trust / np.linalg.norm(trust)
    width = Z.shape[1]
    is_rising = np.arange(width) < rising
    signed = np.r_[np.repeat(is_rising, _UNITS), np.ones(_UNITS, bool), is_rising]

    def unpack(weights: Array) -> tuple[Array, Array, Array]:
        W, v, u = np.split(weights, [width * _UNITS, (width + 1) * _UNITS])
        return W.reshape(width, _UNITS), v, u

    def loss(weights: Array) -> tuple[float, Array]:
        checkpoint()
        W, v, u = unpack(weights)
        hidden = np.tanh(Z @ W)
        errors = scale * (hidden @ v + Z @ u - t)
        slopes = scale * errors
        by_W = (Z.T * slopes) @ (1 - hidden**2) * v
        gradient = np.concatenate([by_W.ravel(), slopes @ hidden, slopes @ Z]) + _PENALTY * weights
        return float(errors @ errors + _PENALTY * weights @ weights), 2 * gradient

    start = np.r_[rng.normal(0, 1 / np.sqrt(width), width * _UNITS), np.full(_UNITS, 0.1), np.zeros(width)]
    start[signed] = np.abs(start[signed])
    bounds, options = Bounds(np.where(signed, 0, -np.inf)), {"maxiter": _ITERATIONS, "ftol": 0}
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


def _with_remainder(student: Network, rows: Rows, unseen: Indices, rng: np.random.Generator) -> Network:
    """Add what the student still misses, as far as it can be told without the `unseen` inputs."""
    (branch,), X = student.branches, rows.X.copy()
    X[:, unseen] = X[:, unseen].mean(axis=0)
    missed = Rows(X, (rows.y - student.predict(rows.X)) / branch.target.spread, Splitter(np.arange(len(X))))
    (found,) = _REMAINDER(missed, ScalingPair(branch.inputs, ScalingPair.of(missed).target), rng).branches
    (level,), (size,), parts = found.target.centre, found.target.spread, []
    for part in found.parts[:-1]:
        assert isinstance(part, Radial | Factored)
        part.widths[unseen] = 1e30  # across which nothing changes
        parts.append(replace(part, weights=size * part.weights))
    constant = linear_part(np.zeros(X.shape[1]), level + size * found.parts[-1](0 * X[:1])[0])
    return Network((replace(branch, parts=(*branch.parts, *parts, constant)),))
