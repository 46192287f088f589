"""The surrogate of Bayesian optimisation: a Gaussian process that is averaged over its hyperparameters.

It chooses both an engineer's next runs and the trials of Bayes-ISSA-BP. A dozen results cannot tell which
inputs matter, how noisy the results are or how skewed. One best guess at those would be overconfident, so
sequential Monte Carlo keeps many guesses, called particles. For each,

    warp(y) ~ N(0, signal·((1 − share)·Matérn + share·additive) + 1 + noise·I)

`auto` needs another trade: it has hundreds of rows and wants only a mean, so it fits one set of
hyperparameters, by gradients. See `estimators/members/process.py`.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from fewfit._utils.arrays import Array, Indices
from fewfit.runtime import checkpoint

# Tuned: benchmarks/explore.py --constants varies these.
_PARTICLES = 48
_MOVES = 3  # of each particle, at each temperature
_CATEGORY_SIZE = 0.85  # of a category's 0/1 column, where a number's range is 1
_WAVES = 4  # cosines in an input's additive part
_RELEVANCE_STD = 0.7  # of the prior of each input's log relevance

# Weakly informative normal priors, as mean and deviation, for inputs in the unit cube and a standardised
# response. These hyperparameters are a particle's first columns, and the inputs' log relevances follow.
_PRIORS = {
    "log width": (0.0, 0.6),
    "log signal": (0.0, 0.5),
    "logit share": (-1.0, 1.5),
    "log noise": (-1.5, 1.0),
    "skew": (0.0, 0.7),
}

# These bound the time.
_KEPT_PARTICLES = 16
_TUNING_ROWS = 80
_BLOCK_ROWS = 64
_CELLS_AT_ONCE = 20_000  # which stay in the CPU's cache


class KernelInputs(NamedTuple):
    """Rows as the two kernels see them. Each column belongs to one input."""

    places: Array
    place_inputs: Indices
    waves: Array
    wave_inputs: Indices

    @classmethod
    def of(cls, U: Array, levels: Indices) -> "KernelInputs":
        """U holds shares of each input's range, or the code of a category that has so many `levels`."""
        places, waves = [], []
        half_periods = np.arange(1, _WAVES + 1)
        sizes = 2**0.5 / half_periods / np.linalg.norm(1 / half_periods)  # which give a variance near 1
        for u, count in zip(U.T[:, :, None], levels, strict=True):
            flags = (u == np.arange(count)).astype(float)
            places.append(_CATEGORY_SIZE * flags if count else u)
            # Every cosine is flat at 0 and 1, so the input's range stops short of both.
            waves.append(flags if count else sizes * np.cos(np.pi * half_periods * (0.1 + 0.8 * u)))
        owners = [
            np.repeat(np.arange(len(levels)), [part.shape[1] for part in each]) for each in (places, waves)
        ]
        return cls(np.hstack(places), owners[0], np.hstack(waves), owners[1])

    def take(self, rows: Indices) -> "KernelInputs":
        return self._replace(places=self.places[rows], waves=self.waves[rows])


@dataclass(frozen=True)
class Particles:
    """Each row of `theta` is standard normal under the prior."""

    theta: Array

    def _setting(self, name: str) -> Array:
        mean, deviation = _PRIORS[name]
        return mean + deviation * self.theta[:, [list(_PRIORS).index(name)]]

    def narrowed(self) -> "Particles":
        """Halve the length scales."""
        theta = self.theta.copy()
        theta[:, list(_PRIORS).index("log width")] -= np.log(2) / _PRIORS["log width"][1]
        return replace(self, theta=theta)

    @property
    def noise(self) -> Array:
        return np.exp(2 * self._setting("log noise")) + 1e-5

    def noisy_covariance(self, A: KernelInputs) -> Array:
        return self.covariance(A, A) + self.noise[:, None] * np.eye(len(A.places))

    @property
    def power(self) -> Array:
        return 1 + 0.99 * np.tanh(self._setting("skew"))

    def _parts(self) -> tuple[Array, Array, Array]:
        """The weights of the inputs' squared distances, the Matérn part's variance, and each input's own."""
        relevance = softmax(2 * _RELEVANCE_STD * self.theta[:, len(_PRIORS) :], axis=1)
        signal, share = np.exp(2 * self._setting("log signal")), expit(self._setting("logit share"))
        stretch = 5 * relevance * np.exp(-2 * self._setting("log width"))
        return stretch, signal * (1 - share), signal * share * relevance

    def covariance(self, A: KernelInputs, B: KernelInputs) -> Array:
        """Return particles × rows of A × rows of B."""
        stretch, radial, additive = self._parts()
        a, b = (each.places * np.sqrt(stretch[:, None, each.place_inputs]) for each in (A, B))
        a_squares, b_squares = (a**2).sum(axis=2), (b**2).sum(axis=2)
        waves, radial = A.waves * additive[:, None, A.wave_inputs], radial[:, None]
        # radial·(1 + r + r²/3)·exp(−r), in place and for a few particles at a time, to stay in the cache.
        K = np.empty((len(a), a.shape[1], b.shape[1]))
        at_once = 1 + _CELLS_AT_ONCE // max(K[0].size, 1)
        for first in range(0, len(K), at_once):
            at = slice(first, first + at_once)
            out, r = K[at], -2 * a[at] @ b[at].mT
            r += a_squares[at, :, None]
            r += b_squares[at, None]
            np.sqrt(np.maximum(r, 0, out=r), out=r)
            np.multiply(r, radial[at] / 3, out=out)
            out += radial[at]
            out *= r
            out += radial[at]
            out *= np.exp(np.negative(r, out=r), out=r)
            out += waves[at] @ B.waves.T
        return np.add(K, 1, out=K)

    def variance(self, A: KernelInputs) -> Array:
        _, radial, additive = self._parts()
        return radial + additive[:, A.wave_inputs] @ A.waves.T**2 + 1

    def warp(self, u: Array) -> Array:
        """Apply each particle's Yeo-Johnson transform."""
        power = np.where(u >= 0, self.power, 2 - self.power)
        return np.sign(u) * ((1 + np.abs(u)) ** power - 1) / power

    def unwarp(self, t: Array) -> Array:
        power = np.where(t >= 0, self.power, 2 - self.power)
        return np.sign(t) * np.expm1(np.minimum(np.log1p(power * np.abs(t)) / power, 3))

    def log_likelihood(self, rows: KernelInputs, u: Array) -> Array:
        """Return each particle's log likelihood, up to a constant."""
        t = self.warp(u)
        spread, count = t.std(axis=1, keepdims=True) + 1e-12, len(u)
        t = (t - t.mean(axis=1, keepdims=True)) / spread
        # With t as a further row, the factor's last row is L⁻¹t.
        K = np.full((len(t), count + 1, count + 1), 1e15)
        K[:, :-1, :-1] = self.noisy_covariance(rows)
        K[:, -1, :-1] = t
        L = np.linalg.cholesky(K)
        log_jacobian = (self.power[:, 0] - 1) * (np.sign(u) @ np.log1p(np.abs(u)))
        log_jacobian -= count * np.log(spread[:, 0])
        half_log_determinant = np.log(np.einsum("pii->pi", L)[:, :-1]).sum(axis=1)
        return log_jacobian - (L[:, -1, :-1] ** 2).sum(axis=1) / 2 - half_log_determinant


def _sample_particles(rows: KernelInputs, u: Array, rng: np.random.Generator, moves: int) -> Particles:
    """Temper from the prior to the posterior. The moves are preconditioned Crank-Nicolson proposals."""
    count = _PARTICLES
    theta = rng.normal(size=(count, len(_PRIORS) + rows.place_inputs.max() + 1))
    score, heat, step = Particles(theta).log_likelihood(rows, u), 0.0, 0.6
    while heat < 1:
        checkpoint()
        # Log weights with a deviation of 1.2 leave an effective sample of exp(−1.2²), a quarter of them.
        rise = min(1 - heat, max(1.2 / (score.std() + 1e-9), 0.03 * heat, 1e-4))
        weights = np.exp(rise * (score - score.max()))
        kept = np.searchsorted(np.cumsum(weights / weights.sum()), (np.arange(count) + rng.random()) / count)
        theta, score, heat = theta[kept], score[kept], heat + rise
        for _ in range(moves):
            steps = step * (rng.random(theta.shape) < 0.5)
            trial = np.sqrt(1 - steps**2) * theta + steps * rng.normal(size=theta.shape)
            found = Particles(trial).log_likelihood(rows, u)
            taken = np.log(rng.random(count)) < heat * (found - score)
            theta[taken], score[taken] = trial[taken], found[taken]
            step = float(np.clip(step * np.exp(taken.mean() - 0.35), 0.05, 0.95))  # to accept about a third
    return Particles(theta[:: count // _KEPT_PARTICLES])


def _lower_times(lower: Array, B: Array) -> Array:
    """Put lower @ B in place of B, for stacks of lower triangles. Most zeros are passed over."""
    for stop in range(B.shape[1], 0, -_BLOCK_ROWS):
        rows = slice(max(stop - _BLOCK_ROWS, 0), stop)
        B[:, rows] = lower[:, rows, :stop] @ B[:, :stop]
    return B


class Posterior(NamedTuple):
    """Both are particles × points, without the noise, on each particle's warped and standardised scale."""

    mean: Array
    std: Array


class Surrogate:
    """A model of one response, given its results `y` at `rows`."""

    def __init__(
        self, rows: KernelInputs, y: Array, rng: np.random.Generator, moves: int | None = None
    ) -> None:
        self._level, self._unit, self._rows = float(np.median(y)), float(y.std()) / 1.5 or 1.0, rows
        u, tuning = (y - self._level) / self._unit, rng.permutation(len(y))[:_TUNING_ROWS]
        particles = _sample_particles(rows.take(tuning), u[tuning], rng, _MOVES if moves is None else moves)
        t = particles.warp(u)
        self._centre, self._spread = t.mean(axis=1, keepdims=True), t.std(axis=1, keepdims=True) + 1e-12
        self._targets = (t - self._centre) / self._spread
        self._condition(particles)

    def narrow(self) -> None:
        """Halve the length scales, so that less is known between the rows."""
        self._condition(self.particles.narrowed())

    def posterior(self, points: KernelInputs) -> Posterior:
        mean, V = self._explained(points)
        variance = self.particles.variance(points) - np.einsum("pij,pij->pj", V, V)
        return Posterior(mean, np.sqrt(np.maximum(variance, 1e-12)))

    def draws(self, points: KernelInputs, count: int, rng: np.random.Generator, joint: bool) -> Array:
        """Return draws × points of the noise-free response. Unless `joint`, each point is drawn alone."""
        particles, size = len(self._targets), len(points.places)
        each = count // particles
        if joint:
            mean, V = self._explained(points)
            factor = np.linalg.cholesky(
                self.particles.covariance(points, points) - V.mT @ V + 1e-7 * np.eye(size)
            )
            t = mean[:, None] + rng.normal(size=(particles, each, size)) @ factor.mT
        else:
            mean, std = self.posterior(points)
            t = mean[:, None] + std[:, None] * rng.normal(size=(particles, each, 1))
        u = self.particles.unwarp(self._centre + self._spread * t.reshape(particles, -1))
        return self._level + self._unit * u.reshape(particles * each, -1)

    def _condition(self, particles: Particles) -> None:
        self.particles = particles
        self._whitening = np.linalg.inv(np.linalg.cholesky(particles.noisy_covariance(self._rows)))
        self._white = self._whitening @ self._targets[:, :, None]

    def _explained(self, points: KernelInputs) -> tuple[Array, Array]:
        """The posterior mean, and V such that the rows have lowered the covariance by VᵀV."""
        V = _lower_times(self._whitening, self.particles.covariance(self._rows, points))
        return (self._white.mT @ V)[:, 0], V
