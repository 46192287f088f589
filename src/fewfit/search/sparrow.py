"""The sparrow search algorithm, with the three improvements that make it ISSA."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array

# Tuned: benchmarks/corpus.py --constants varies this.
_STALL = 3  # iterations without a better best bird, after which it is mutated


def chaotic_points(kind: str, count: int, size: int, rng: np.random.Generator) -> Array:
    """Points in the unit cube, each one step of a chaotic map on from the last.

    The Tent map peaks at 0.7, because with slope 2 it shifts out one bit a step and reaches zero. The
    Logistic map stops just short of r = 4, where ½ would lead to 1 and then to zero.
    """
    points = np.empty((count, size))
    z = rng.uniform(0.01, 0.99, size)
    for point in points:
        z = np.where(z < 0.7, z / 0.7, (1 - z) / 0.3) if kind == "tent" else 3.9999 * z * (1 - z)
        point[:] = z = np.clip(z, 1e-9, 1 - 1e-9)
    return points


@dataclass(frozen=True)
class SparrowSettings:
    """The search's settings. Plain sparrow search has no chaos, no mutation, and p_min equal to p_max."""

    population: int = 30
    n_iterations: int = 50
    p_max: float = 0.3  # the producers' share in the first iteration
    p_min: float = 0.1  # and in the last
    scout_share: float = 0.2
    alarm_threshold: float = 0.8  # ST
    chaos: str | None = "tent"  # or "logistic"
    mutation: str | None = "cauchy"  # or "opposition"


class SparrowSearch:
    """Each bird remembers its best position and moves from there. Birds are ranked i = 1 … n by fitness.

    The first `ask` returns the starting population. Each iteration then asks twice, for the producers and for
    the birds that follow them, and scores n positions in all.
    """

    def __init__(self, low: Array, high: Array, settings: SparrowSettings, rng: np.random.Generator) -> None:
        self._low, self._high, self._settings, self._rng = low, high, settings, rng
        shape = (settings.population, len(low))
        unit = chaotic_points(settings.chaos, *shape, rng) if settings.chaos else rng.random(shape)
        self._x = low + unit * (high - low)
        self._f = np.full(settings.population, np.inf)
        self.curve: list[float] = []  # the best fitness at the start and after each iteration
        self._steps = self._run()
        self._asked: Array | None = next(self._steps)

    @property
    def done(self) -> bool:
        return self._asked is None

    @property
    def best(self) -> Array:
        return self._x[self._f.argmin()]

    def ask(self) -> Array:
        assert self._asked is not None, "the search is done"
        return self._asked

    def tell(self, fitness: Array) -> None:
        try:
            self._asked = self._steps.send(np.where(np.isnan(fitness), np.inf, fitness))
        except StopIteration:
            self._asked = None

    def _run(self) -> Generator[Array, Array, None]:
        settings, n = self._settings, self._settings.population
        self._f = yield self._x.copy()
        self.curve.append(float(self._f.min()))
        for share in np.linspace(settings.p_max, settings.p_min, settings.n_iterations):
            ranking = np.argsort(self._f, kind="stable")
            self._x, self._f = self._x[ranking], self._f[ranking]
            producers = int(np.clip(round(share * n), 1, n - 1))
            scouts = self._rng.permutation(n) < round(settings.scout_share * n)
            alarmed = self._scout()

            moves = np.where(scouts[:producers, None], alarmed[:producers], self._produce(producers))
            moves, fitness = yield from self._try(slice(producers), moves)

            leader = moves[fitness.argmin()]
            moves = np.where(scouts[producers:, None], alarmed[producers:], self._scrounge(producers, leader))
            if settings.mutation and len(self.curve) > _STALL and self.curve[-1 - _STALL] <= self._f.min():
                moves[-1] = self._mutate()  # in the worst bird's turn, so that it costs no extra training
            yield from self._try(slice(producers, n), moves)
            self.curve.append(float(self._f.min()))

    def _try(self, birds: slice, moves: Array) -> Generator[Array, Array, tuple[Array, Array]]:
        moves = np.clip(moves, self._low, self._high)
        fitness = yield moves
        better = fitness < self._f[birds]
        self._x[birds][better], self._f[birds][better] = moves[better], fitness[better]
        return moves, fitness

    def _produce(self, count: int) -> Array:
        """Move to x·exp(−i / (α·T)) while R2 < ST, and x + Q once alarmed."""
        x, i = self._x[:count], np.arange(1, count + 1)[:, None]
        if self._rng.random() < self._settings.alarm_threshold:
            alpha = 1 - self._rng.random((count, 1))
            return x * np.exp(-i / (alpha * self._settings.n_iterations))
        return x + self._rng.normal(size=(count, 1))

    def _scrounge(self, first: int, leader: Array) -> Array:
        """Move to Q·exp((x_worst − x) / i²) in the worse half, and x_P + mean(|x − x_P|·A) in the better."""
        n = len(self._x)
        x, i = self._x[first:], np.arange(first + 1, n + 1)[:, None]
        starving = self._rng.normal(size=i.shape) * np.exp(np.minimum((self._x[-1] - x) / i**2, 50))
        signs = 2 * self._rng.integers(2, size=x.shape) - 1
        following = leader + (np.abs(x - leader) * signs).mean(axis=1, keepdims=True)
        return np.where(i > n / 2, starving, following)

    def _scout(self) -> Array:
        """Move to x_best + β·|x − x_best|, or for the best bird x + K·|x − x_worst| / (f − f_worst + ε)."""
        x, f = self._x, np.minimum(self._f, 1e300)
        moves = x[0] + self._rng.normal(size=x.shape) * np.abs(x - x[0])
        # f − f_worst is never positive, so ε takes its sign and cannot cancel it.
        moves[0] = x[0] + self._rng.uniform(-1, 1) * np.abs(x[0] - x[-1]) / (f[0] - f[-1] - 1e-50)
        return moves

    def _mutate(self) -> Array:
        """A Cauchy step from the best bird, or a point on the way to its opposite in the box."""
        best = self.best
        if self._settings.mutation == "cauchy":
            return best + 0.05 * (self._high - self._low) * self._rng.standard_cauchy(len(best))
        return best + self._rng.random(len(best)) * (self._low + self._high - 2 * best)
