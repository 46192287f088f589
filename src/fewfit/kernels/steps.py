"""One epoch of each trainer.

Levenberg-Marquardt minimises ‖e‖² + wᵀΛw by steps s that solve (JᵀJ + Λ + μI)·s = Jᵀe − Λw. A step that
lowers the objective is taken and μ falls. Otherwise μ rises and the step is solved again.

With more weights than rows and one penalty λ, the same step comes from a smaller, row-by-row system:
s = Jᵀv − k·w, where k = λ / (λ + μ) and (JJᵀ + (λ + μ)I)·v = e + k·Jw.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from fewfit.kernels.algebra import add_tile, back_substitute, factor, fill, inverse_diagonal, invert_factor
from fewfit.kernels.compiling import kernel
from fewfit.kernels.layers import Batch, Pairs, Wiring, differentiate, forward, normal_equations
from fewfit.kernels.vectors import Matrix, lanes

# These keep the equations solvable.
_LEAST_MU = 1e-12
_PENALTY_RANGE = (1e-9, 1e6)

# A weak prior, so that a group whose weights are all zero still has a penalty: it leans on the common one as
# if by this many well-determined weights.
_POOLING = 0.1


class Stop(IntEnum):
    """Why training ended."""

    RUNNING = 0
    MAX_EPOCHS = 1
    NO_VALIDATION_GAIN = 2
    SMALL_GRADIENT = 3
    MAX_MU = 4
    DIVERGED = 5


class TrainingRule(NamedTuple):
    descend: bool  # gradient descent, not Levenberg-Marquardt
    regularise: bool  # re-estimate the penalties from the evidence
    max_epochs: int
    patience: int
    min_gain: float
    min_gradient: float
    learning_rate: float
    momentum: float
    mu_decrease: float
    mu_increase: float
    mu_max: float


class Workspace(NamedTuple):
    """One thread's data and scratch space."""

    train: Batch
    validation: Batch
    by_rows: bool  # solve the row-by-row system
    groups: Matrix  # for each weight, the group whose penalty it shares
    J: Matrix
    deltas: Matrix
    pairs: Pairs
    H: Matrix
    U: Matrix
    V: Matrix
    gradient: Matrix  # Jᵀe
    image: Matrix  # Jw, or the tallies of each group
    shift: Matrix
    solution: Matrix
    trial: Matrix


@kernel
def _dot(a: Matrix, b: Matrix, length: int) -> float:
    result = a[0] * b[0]
    for n in range(1, length):
        result += a[n] * b[n]
    return result


@kernel
def _objective(error: float, w: Matrix, penalties: Matrix) -> float:
    for p in range(len(w)):
        error += penalties[p] * w[p] * w[p]
    return error


@kernel
def descent_epoch(
    wiring: Wiring, settings: TrainingRule, work: Workspace, run: Any, w: Matrix, velocity: Matrix
) -> None:
    """velocity = momentum · velocity − rate · ∇MSE, and w moves by the velocity."""
    for p in range(len(w)):
        velocity[p] *= settings.momentum
    rate = 2 * settings.learning_rate / work.train.n_rows
    for chunk in range(len(work.train.signals)):
        differentiate(work.J, work.deltas, wiring, w, work.train, chunk)
        for p in range(len(w)):
            velocity[p] += rate * _dot(work.J[p], work.J[len(w)], work.train.length)
    for p in range(len(w)):
        w[p] += velocity[p]
    run.error = forward(wiring, w, work.train)


@kernel
def _linearise(wiring: Wiring, work: Workspace, w: Matrix) -> None:
    H, J, rows = work.H, work.J, work.train.n_rows
    if not work.by_rows:
        normal_equations(H, J, work.deltas, work.pairs, wiring, w, work.train)
        for p in range(len(w)):
            work.gradient[p] = H[p, len(w)]
        return
    differentiate(J, work.deltas, wiring, w, work.train, 0)
    fill(H, 0, rows + 3, rows + 2 * lanes(H), 0.0)
    for first in range(0, len(w), 128):  # a slab of J at a time, which stays in the cache
        for i in range(0, rows, 4):
            for c in range(i - i % lanes(H), rows, 2 * lanes(H)):
                add_tile(H, H, 1.0, J, J, i, c, first, min(first + 128, len(w)))
    fill(work.image, 0, 1, rows, 0.0)
    for p in range(len(w)):
        work.gradient[p] = _dot(J[p], J[len(w)], rows)
        for n in range(rows):
            work.image[0, n] += w[p] * J[p, n]


@kernel
def _factor_system(work: Workspace, w: Matrix, penalties: Matrix, mu: float) -> int:
    """Set up and factor the step's equations. Returns their number, or 0 if rounding made them singular."""
    size = work.train.n_rows if work.by_rows else len(w)
    for i in range(size):
        work.shift[i] = penalties[i] + mu
        if work.by_rows:
            work.H[i, size] = work.J[len(w), i] + penalties[0] / (penalties[0] + mu) * work.image[0, i]
        else:
            work.H[i, size] = work.gradient[i] - penalties[i] * w[i]
    return size if factor(work.U, work.H, work.shift, size) else 0


@kernel
def _reestimate(work: Workspace, run: Any, w: Matrix, penalties: Matrix) -> None:
    """MacKay's update, written for λ = a / b.

    γ = Σ (1 − λ·diagonal of the system's inverse) counts the weights that the data determines. The noise
    variance is Ed / (N − γ), a weight's prior variance is Ew / γ, and λ is their ratio.
    """
    size = _factor_system(work, w, penalties, 0.0)
    if size == 0:
        for p in range(len(w)):
            penalties[p] *= 2
        return
    invert_factor(work.V, work.U, size)
    inverse_diagonal(work.U, work.V, size)
    determined, squares = work.image[1], work.image[2]
    fill(work.image, 1, 3, size + 2, 0.0)
    run.determined = size_of_weights = 0.0
    for i in range(size):
        share = max(1 - penalties[i] * work.U[0, i], 0.0)
        determined[work.groups[i]] += share
        run.determined += share
    for p in range(len(w)):
        squares[work.groups[p]] += w[p] * w[p]
        size_of_weights += w[p] * w[p]
    run.determined = max(run.determined, 1e-3)
    noise = run.error / max(work.train.n_rows - run.determined, 1.0)
    prior = size_of_weights / run.determined
    for p in range(len(w)):
        group = work.groups[p]
        penalty = noise * (determined[group] + _POOLING) / (squares[group] + _POOLING * prior + 1e-30)
        penalties[p] = min(max(penalty, _PENALTY_RANGE[0]), _PENALTY_RANGE[1])


@kernel
def marquardt_epoch(
    wiring: Wiring, settings: TrainingRule, work: Workspace, run: Any, w: Matrix, penalties: Matrix
) -> None:
    _linearise(wiring, work, w)
    if settings.regularise and run.epoch >= run.warm_up:
        _reestimate(work, run, w, penalties)
    slope = 0.0
    for p in range(len(w)):
        downhill = work.gradient[p] - penalties[p] * w[p]
        slope += downhill * downhill
    if 2 * math.sqrt(slope) / work.train.n_rows < settings.min_gradient:
        run.stop = Stop.SMALL_GRADIENT.value
        return
    objective, trial = _objective(run.error, w, penalties), work.trial
    while run.mu <= settings.mu_max:
        size = _factor_system(work, w, penalties, run.mu)
        if size:
            back_substitute(work.solution, work.U, size)
            for p in range(len(w)):
                if work.by_rows:
                    trial[p] = w[p] * run.mu / (penalties[0] + run.mu) + _dot(work.J[p], work.solution, size)
                else:
                    trial[p] = w[p] + work.solution[p]
            error = forward(wiring, trial, work.train)
            if _objective(error, trial, penalties) < objective:
                for p in range(len(w)):
                    w[p] = trial[p]
                run.error, run.mu = error, max(run.mu * settings.mu_decrease, _LEAST_MU)
                return
        run.mu *= settings.mu_increase
    run.stop = Stop.MAX_MU.value
