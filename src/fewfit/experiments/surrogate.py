"""What the runs so far leave in doubt: a Gaussian process that is averaged over its own settings.

A dozen runs cannot tell which inputs matter, how noisy the results are or how skewed. One best guess at those
would be sure of too much, so sequential Monte Carlo keeps many guesses, called particles. For each,

    warp(y) ~ N(0, signal·((1 − share)·Matérn + share·additive) + 1 + noise·I)

`auto`'s process has one set of settings and gives only a mean, so it cannot serve here.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from fewfit._utils.arrays import Array, Indices
from fewfit.runtime import checkpoint

_PARTICLES, _KEPT = 48, 16
_MOVES = 3  # of each particle, at each temperature
_TUNING_ROWS = 80
_BLOCK_ROWS = 64
_WAVES = np.arange(1, 5)  # the half-periods over an input's range, in its additive part
_CATEGORY_SIZE = 0.85  # of a flag, where a number's range is 1
# Normal priors, as mean and deviation, of the settings in the first columns of a particle.
_PRIORS = {
    "log width": (0.0, 0.6),
    "log signal": (0.0, 0.5),
    "logit share": (-1.0, 1.5),
    "log noise": (-1.5, 1.0),
    "skew": (0.0, 0.7),
}
_RELEVANCE_STD = 0.7  # of each input's log relevance, in the other columns


class KernelInputs(NamedTuple):
    """Rows as the two kernels see them. Each column belongs to one input."""

    places: Array
    place_inputs: Indices
    waves: Array
    wave_inputs: Indices

    @classmethod
    def of(cls, U: Array, levels: Indices) -> "KernelInputs":
        """U holds shares of each input's range, or the code of a category that has so many `levels`."""
        places, waves, sizes = [], [], 2**0.5 / _WAVES / np.linalg.norm(1 / _WAVES)
        for u, count in zip(U.T[:, :, None], levels, strict=True):
            flags = (u == np.arange(count)).astype(float)
            places.append(_CATEGORY_SIZE * flags if count else u)
            waves.append(flags if count else sizes * np.cos(np.pi * _WAVES * (0.1 + 0.8 * u)))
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

    def noisy_covariance(self, A: KernelInputs) -> Array:
        noise = np.exp(2 * self._setting("log noise")) + 1e-5
        return self.covariance(A, A) + noise[:, None] * np.eye(len(A.places))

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
        """Particles × rows of A × rows of B."""
        stretch, radial, additive = self._parts()
        a, b = (each.places * np.sqrt(stretch[:, None, each.place_inputs]) for each in (A, B))
        a2, b2, waves = (a**2).sum(axis=2), (b**2).sum(axis=2), A.waves * additive[:, None, A.wave_inputs]
        # Particle by particle and in place, so that each matrix stays in the cache.
        K = np.empty((len(a), a.shape[1], b.shape[1]))
        for at, out in enumerate(K):
            r = -2 * a[at] @ b[at].T
            r += a2[at, :, None]
            r += b2[at]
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
        """Yeo and Johnson's, for each particle."""
        power = np.where(u >= 0, self.power, 2 - self.power)
        return np.sign(u) * ((1 + np.abs(u)) ** power - 1) / power

    def unwarp(self, t: Array) -> Array:
        power = np.where(t >= 0, self.power, 2 - self.power)
        return np.sign(t) * np.expm1(np.minimum(np.log1p(power * np.abs(t)) / power, 3))

    def log_likelihood(self, rows: KernelInputs, u: Array) -> Array:
        t = self.warp(u)
        spread, count = t.std(axis=1, keepdims=True) + 1e-12, len(u)
        t = (t - t.mean(axis=1, keepdims=True)) / spread
        # With t as a further row, the factor's last row is L⁻¹t.
        K = np.full((len(t), count + 1, count + 1), 1e15)
        K[:, :-1, :-1] = self.noisy_covariance(rows)
        K[:, -1, :-1] = t
        L = np.linalg.cholesky(K)
        stretch = (self.power[:, 0] - 1) * (np.sign(u) @ np.log1p(np.abs(u))) - count * np.log(spread[:, 0])
        return (
            stretch
            - (L[:, -1, :-1] ** 2).sum(axis=1) / 2
            - np.log(np.einsum("pii->pi", L)[:, :-1]).sum(axis=1)
        )


def _sample_particles(rows: KernelInputs, u: Array, rng: np.random.Generator) -> Particles:
    """Temper from the prior to the posterior. Moves keep the prior, as Crank and Nicolson's do."""
    count = _PARTICLES
    theta = rng.normal(size=(count, len(_PRIORS) + rows.place_inputs.max() + 1))
    score, heat, step = Particles(theta).log_likelihood(rows, u), 0.0, 0.6
    while heat < 1:
        checkpoint()
        rise = min(1 - heat, max(1.2 / (score.std() + 1e-9), 0.03 * heat, 1e-4))
        weights = np.exp(rise * (score - score.max()))
        kept = np.searchsorted(np.cumsum(weights / weights.sum()), (np.arange(count) + rng.random()) / count)
        theta, score, heat = theta[kept], score[kept], heat + rise
        for _ in range(_MOVES):
            steps = step * (rng.random(theta.shape) < 0.5)
            trial = np.sqrt(1 - steps**2) * theta + steps * rng.normal(size=theta.shape)
            found = Particles(trial).log_likelihood(rows, u)
            taken = np.log(rng.random(count)) < heat * (found - score)
            theta[taken], score[taken] = trial[taken], found[taken]
            step = float(np.clip(step * np.exp(taken.mean() - 0.35), 0.05, 0.95))
    return Particles(theta[:: count // _KEPT])


def _lower_times(lower: Array, B: Array) -> Array:
    """lower @ B, in place of B, for stacks of lower triangles. Block by block, most zeros are passed over."""
    for stop in range(B.shape[1], 0, -_BLOCK_ROWS):
        rows = slice(max(stop - _BLOCK_ROWS, 0), stop)
        B[:, rows] = lower[:, rows, :stop] @ B[:, :stop]
    return B


class Surrogate:
    """Of one response, given its results `y` at `rows`."""

    def __init__(self, rows: KernelInputs, y: Array, rng: np.random.Generator) -> None:
        self._level, self._unit, self._rows = float(np.median(y)), float(y.std()) / 1.5 or 1.0, rows
        u, tuning = (y - self._level) / self._unit, rng.permutation(len(y))[:_TUNING_ROWS]
        self._particles = particles = _sample_particles(rows.take(tuning), u[tuning], rng)
        t = particles.warp(u)
        self._centre, self._spread = t.mean(axis=1, keepdims=True), t.std(axis=1, keepdims=True) + 1e-12
        self._whitening = np.linalg.inv(np.linalg.cholesky(particles.noisy_covariance(rows)))
        self._white = self._whitening @ ((t - self._centre) / self._spread)[:, :, None]

    def draws(self, points: KernelInputs, count: int, rng: np.random.Generator, joint: bool) -> Array:
        """Draws × points of the true response, without noise. Unless `joint`, each point is drawn alone."""
        V = _lower_times(self._whitening, self._particles.covariance(self._rows, points))
        mean, each = self._white.mT @ V, count // len(V)
        if joint:
            left = self._particles.covariance(points, points) - V.mT @ V
            t = (
                mean
                + rng.normal(size=(len(V), each, V.shape[2]))
                @ np.linalg.cholesky(left + 1e-7 * np.eye(V.shape[2])).mT
            )
        else:
            std = np.sqrt(np.maximum(self._particles.variance(points) - np.einsum("pij,pij->pj", V, V), 0))
            t = mean + std[:, None] * rng.normal(size=(len(V), each, 1))
        u = self._particles.unwarp(self._centre + self._spread * t.reshape(len(V), -1))
        return self._level + self._unit * u.reshape(len(V) * each, -1)
