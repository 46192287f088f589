"""Train a population of networks. Threads share it out, and a network trains the same on any of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from fewfit.kernels.compiling import entry_point, kernel
from fewfit.kernels.layers import Wiring, forward, make_batch, make_pairs
from fewfit.kernels.steps import Stop, TrainingRule, Workspace, descent_epoch, marquardt_epoch
from fewfit.kernels.vectors import Matrix, fetch_and_increment, padded

_RUN = np.dtype(
    [(name, np.float64) for name in ("error", "mu", "best_loss", "determined")]
    + [(name, np.int64) for name in ("epoch", "best_epoch", "failures", "warm_up", "stop")]
)
_DIVERGED = 1e8  # times the starting loss


class Population(NamedTuple):
    """Everything about networks in training, so that they can be paused between epochs. One row each."""

    weights: Matrix
    best: Matrix  # the weights with the lowest validation loss, or the last ones without validation rows
    penalties: Matrix
    velocity: Matrix
    losses: Matrix  # networks × (training, validation) × epochs from 0: mean squared errors
    runs: Matrix
    next_index: Matrix


def make_population(starts: Matrix, max_epochs: int, mu: float, penalty: float, warm_up: int) -> Population:
    runs = np.zeros(len(starts), dtype=_RUN)
    runs["mu"], runs["best_loss"], runs["warm_up"] = mu, np.inf, warm_up
    return Population(
        weights=starts.copy(),
        best=starts.copy(),
        penalties=np.full_like(starts, penalty),
        velocity=np.zeros_like(starts),
        losses=np.zeros((len(starts), 2, max_epochs + 1)),
        runs=runs,
        next_index=np.zeros(1, dtype=np.int64),
    )


def make_workspace(
    wiring: Wiring,
    settings: TrainingRule,
    train: tuple[Matrix, Matrix],
    validation: tuple[Matrix, Matrix],
    groups: Matrix,
    dtype: Any,
) -> Workspace:
    weights, rows = wiring.n_weights, len(train[1])
    by_rows = rows < weights and not groups.any() and not settings.descend
    size = 0 if settings.descend else rows if by_rows else weights
    batch = make_batch(wiring, *train, dtype, whole=by_rows)
    return Workspace(
        batch,
        make_batch(wiring, *validation, dtype),
        by_rows,
        groups,
        padded(weights + 1, batch.length, dtype=dtype),
        padded(batch.signals.shape[1], batch.length, dtype=dtype),
        make_pairs(wiring, batch.length, dtype),
        image=padded(3, size, dtype=dtype),
        **{name: padded(size + 1, size + 1, dtype=dtype) for name in ("H", "U", "V")},
        **{name: np.zeros(weights, dtype) for name in ("gradient", "shift", "solution", "trial")},
    )


@kernel
def _end_epoch(
    wiring: Wiring, settings: TrainingRule, work: Workspace, population: Population, index: int
) -> None:
    """Record an epoch's losses, keep the best weights, and decide whether to go on."""
    run, w, losses = population.runs[index], population.weights[index], population.losses[index]
    loss = losses[0, run.epoch] = run.error / work.train.n_rows
    if not (math.isfinite(loss) and loss <= _DIVERGED * (losses[0, 0] + 1)):
        run.stop = Stop.DIVERGED.value
        return
    if work.validation.n_rows:
        loss = losses[1, run.epoch] = forward(wiring, w, work.validation) / work.validation.n_rows
        run.failures = 0 if loss < run.best_loss - settings.min_gain else run.failures + 1
    if loss < run.best_loss or not work.validation.n_rows:
        run.best_loss, run.best_epoch = loss, run.epoch
        for p in range(len(w)):
            population.best[index, p] = w[p]
    if run.failures >= settings.patience:
        run.stop = Stop.NO_VALIDATION_GAIN.value
    elif run.epoch >= settings.max_epochs:
        run.stop = Stop.MAX_EPOCHS.value


@entry_point
def advance(
    wiring: Wiring, settings: TrainingRule, work: Workspace, population: Population, index: int, epochs: int
) -> int:
    """Train for this many epochs in all: network `index`, or with −1 the next that no thread has taken.

    Returns the `index` to go on with, which is past the last network when none is left.
    """
    while True:
        if index < 0:
            index = fetch_and_increment(population.next_index)
        if index >= len(population.runs):
            return index
        run, w = population.runs[index], population.weights[index]
        run.error = forward(wiring, w, work.train)
        if run.epoch == 0:
            _end_epoch(wiring, settings, work, population, index)
        while not run.stop:
            if epochs <= 0:
                return index
            epochs -= 1
            if settings.descend:
                descent_epoch(wiring, settings, work, run, w, population.velocity[index])
            else:
                marquardt_epoch(wiring, settings, work, run, w, population.penalties[index])
            if not run.stop:
                run.epoch += 1
                _end_epoch(wiring, settings, work, population, index)
        index = -1
