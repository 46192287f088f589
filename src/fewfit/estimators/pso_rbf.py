"""The radial network whose shape is searched by a particle swarm."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array
from fewfit._utils.threads import thread_map
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description
from fewfit.estimators.parameters import FLAG, JOBS, between, one_of, optional, pair, whole
from fewfit.estimators.rbf import kmeans_centres, median_width
from fewfit.estimators.references import PARTICLE_SWARM
from fewfit.estimators.ridge import RIDGE_FLOOR, solve_weights
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.kernels.radial import make_scorer, score_by_error, score_by_evidence, score_by_exact_evidence
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.models.network import Radial
from fewfit.runtime import checkpoint
from fewfit.search.swarm import ParticleSwarm

# These bound the time.
_SEARCH_ROWS = 800
_MOST_CENTRES = 200
_MOST_ROWS_AS_CENTRES = 300  # which take no longer to search than 200 clustered ones, by their exact evidence
_OPERATIONS_BETWEEN_CHECKPOINTS = 2e9

# The swarm's box. Tuned: benchmarks/corpus.py --constants varies these.
_LOG_RIDGE = (-14.0, 3.0)
_LOG_WIDTH = (-3.0, 3.0)  # from the median width, for all inputs together and for each one apart
_CENTRE_STEP = 0.3  # how far a centre may move along an input, in that input's deviations


@dataclass(eq=False, repr=False)
class PSORBFRegressor(NetworkRegressor):
    """Predict with a radial basis function network that is tuned by particle swarm optimisation (PSO).

    By default the swarm tunes the ridge penalty and a width for each input. The last quarter of its
    iterations searches near the best, and moves the centres too, unless every row has one. Output weights
    are solved exactly. Fitness is the negative log marginal likelihood, which needs no validation rows.
    One particle starts at k-means centres and the median width.

    Parameters
    ----------
    n_centres : int or None, default=None
        The number of units. None takes one for each distinct row, or 200 past 300 rows, or 20 in the joint
        search.
    n_particles, n_iterations : int, default=20, 40
        The size of the swarm, and the number of times that it moves.
    search : {"solved", "joint"}, default="solved"
        "solved" is described above. In "joint", a particle holds the centres, one width and the output
        weights of Gaussian units, on data scaled to [0.1, 0.9].
    inertia : pair of float, default=(0.9, 0.4)
        The inertia weight at the first and the last iteration.
    c1, c2 : float, default=2.0, 2.0
        The pull toward a particle's own best position, and toward the swarm's.
    units : {"matern", "gaussian"}, default="matern"
        The radial function of the solved search.
    log_inputs, log_target : bool, default=True, True
        Whether the solved search takes logarithms of inputs, and of a target, that are skewed to the right.
    centre_range, width_range, weight_range : pair of float, default=(0.05, 0.95), (0.01, 0.5), (-5.0, 5.0)
        The bounds of the joint search, in scaled units.
    weight_penalty : float, default=0.001
        The joint search's fitness is the training MSE + weight_penalty·‖w‖².
    ordered : bool, default=False
        Accepted as by the other estimators. It has no effect, since this one makes no inner split.
    n_jobs : int or None, default=None
        The number of threads, which never changes the result. None uses every core.
    random_state : int, RandomState or None, default=None
        An int makes the fit repeatable.

    Attributes
    ----------
    network_ : Network
        The fitted network, as plain arrays.
    history_ : dict
        The best `fitness` at the start and after each iteration.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Kennedy and Eberhart (1995). Particle swarm optimization. doi:10.1109/ICNN.1995.488968

    Examples
    --------
    >>> X, y = [[x] for x in range(30)], [x**2 for x in range(30)]
    >>> PSORBFRegressor(n_centres=10, random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    n_centres: int | None = field(default=None, metadata=optional(whole(1, most=5000)))
    _: KW_ONLY
    n_particles: int = field(default=20, metadata=whole(1))
    n_iterations: int = field(default=40, metadata=whole(0))
    search: str = field(default="solved", metadata=one_of("solved", "joint"))
    inertia: tuple[float, float] = field(default=(0.9, 0.4), metadata=pair(between(0, 2)))
    c1: float = field(default=2.0, metadata=between(0, 10))
    c2: float = field(default=2.0, metadata=between(0, 10))
    units: Literal["gaussian", "matern"] = field(default="matern", metadata=one_of("matern", "gaussian"))
    log_inputs: bool = field(default=True, metadata=FLAG)
    log_target: bool = field(default=True, metadata=FLAG)
    centre_range: tuple[float, float] = field(default=(0.05, 0.95), metadata=pair(between(-10, 10)))
    width_range: tuple[float, float] = field(default=(0.01, 0.5), metadata=pair(between(1e-6, 100)))
    weight_range: tuple[float, float] = field(default=(-5.0, 5.0), metadata=pair(between(-1e6, 1e6)))
    weight_penalty: float = field(default=1e-3, metadata=between(0, 1e6))
    ordered: bool = field(default=False, metadata=FLAG)
    n_jobs: int | None = field(default=None, metadata=JOBS)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        curve: list[float] = []
        network = (self._search_joint if self.search == "joint" else self._search_solved)(rows, rng, curve)
        return network, {"fitness": curve}

    def idle_params(self) -> list[str]:
        joint = ["centre_range", "width_range", "weight_range", "weight_penalty"]
        return ["units", "log_inputs", "log_target"] if self.search == "joint" else joint

    def _describe(self, name: str) -> Description:
        count = self.network_.sizes["units"]
        structure = Message("{count} radial units", count=count)
        method = Message(
            "{name} ({structure}) was tuned by a swarm of {n_particles} particles in {n_iterations} "
            "iterations {ref}.",
            name=name,
            structure=structure,
            n_particles=self.n_particles,
            n_iterations=self.n_iterations,
            ref=PARTICLE_SWARM,
        )
        return Description(method, structure, chosen={"n_centres": count})

    def _search_solved(self, rows: Rows, rng: np.random.Generator, curve: list[float]) -> Network:
        scaler = ScalingPair.logged(rows, self.log_inputs, "log" if self.log_target else "none")
        Z, t = scaler.scale(rows.sample(max(_SEARCH_ROWS, 2 * (self.n_centres or 0)), rng))
        count = self.n_centres or (len(Z) if len(Z) <= _MOST_ROWS_AS_CENTRES else _MOST_CENTRES)
        centres = kmeans_centres(Z, count, rng)
        width, inputs = median_width(centres), Z.shape[1]
        is_exact = len(Z) <= min(count, 2 * len(centres))  # with more repeats, the few centres are quicker
        kernel, scored = (score_by_exact_evidence, Z) if is_exact else (score_by_evidence, centres)
        score = self._scoring(kernel, Z, t, len(scored), self.units == "matern")

        def unpack(x: Array, unmoved: Array) -> tuple[Array, Array, Array]:
            """A particle is log ridge, the common log width, each input's own, and any centres' moves."""
            moves = x[:, 2 + inputs :].reshape(len(x), -1, inputs) if x.shape[1] > 2 + inputs else 0
            placed = np.broadcast_to(unmoved + moves, (len(x), *unmoved.shape))
            return placed, width * np.exp(x[:, 1:2] + x[:, 2 : 2 + inputs]), np.exp(x[:, 0])

        def fitness(x: Array) -> Array:
            # A normal prior on the inputs' own widths, and on the moves, keeps them from fitting noise.
            return (score(*unpack(x, scored)) + (x[:, 2:] ** 2).sum(axis=1) / 2) / len(t)

        low, high = np.array([_LOG_RIDGE, *[_LOG_WIDTH] * (1 + inputs)]).T
        starts = rng.uniform(low, high, (self.n_particles, len(low)))
        starts[:, 2:] *= rng.random((self.n_particles, 1)) / 2
        starts[0] = np.append(-5.0, np.zeros(1 + inputs))
        refining = self.n_iterations // 4
        best = _run_swarm(self._swarm(low, high, self.n_iterations - refining, rng, starts), fitness, curve)
        if refining:
            moves = 0 if is_exact else centres.size  # a centre on every row is already in its place
            best = np.append(best, np.zeros(moves))
            radius = np.append((high - low) / 20, np.full(moves, _CENTRE_STEP))
            steps = radius * rng.uniform(-1, 1, (self.n_particles, len(best)))
            starts = best + steps * rng.random((self.n_particles, 1))
            starts[0] = best
            swarm = self._swarm(best - radius, best + radius, refining - 1, rng, starts)
            best = _run_swarm(swarm, fitness, curve)
        placed, widths, ridge = (array[0] for array in unpack(best[None], centres))
        layer = Radial(self.units, placed.copy(), widths, np.zeros(len(placed)))
        if is_exact:
            weights = _exact_weights(layer, Z, t, float(ridge))
        else:
            weights = solve_weights(layer.units, placed, *scaler.scale(rows), float(ridge))
        return scaler.network(replace(layer, weights=weights))

    def _search_joint(self, rows: Rows, rng: np.random.Generator, curve: list[float]) -> Network:
        scaler = ScalingPair.of(rows, "minmax")
        Z, t = scaler.scale(rows)
        count, inputs = self.n_centres or 20, Z.shape[1]
        score = self._scoring(score_by_error, Z, t, count)

        def unpack(x: Array) -> tuple[Array, Array, Array]:
            centres, width, weights = np.split(x, [count * inputs, count * inputs + 1], axis=1)
            return centres.reshape(len(x), count, inputs), width.repeat(inputs, axis=1), weights

        def fitness(x: Array) -> Array:
            return score(*unpack(x)) + self.weight_penalty * (x[:, -count:] ** 2).sum(axis=1)

        ranges = np.sort([self.centre_range, self.width_range, self.weight_range])
        low, high = np.repeat(ranges.astype(float), [count * inputs, 1, count], axis=0).T
        best = _run_swarm(self._swarm(low, high, self.n_iterations, rng), fitness, curve)
        return scaler.network(Radial("gaussian", *(array[0].copy() for array in unpack(best[None]))))

    def _scoring(self, kernel: Any, Z: Array, t: Array, count: int, *flags: bool) -> Callable[..., Array]:
        """Return a function that scores a whole swarm, shared out over the threads."""
        threads = min(self._threads(), self.n_particles)
        scorers = [make_scorer(Z, t, count, RIDGE_FLOOR * len(t)) for _ in range(threads)]
        at_once = 1 + int(_OPERATIONS_BETWEEN_CHECKPOINTS / (len(t) * count * (count + Z.shape[1])))

        def score(centres: Array, widths: Array, last: Array) -> Array:
            scores, arrays = np.empty(len(centres)), (centres, 1 / widths, last)

            def score_share(thread: int) -> None:
                share = np.arange(thread, len(scores), threads)
                for start in range(0, len(share), at_once):
                    checkpoint()
                    batch = share[start : start + at_once]
                    scored = np.empty(len(batch))
                    kernel(scored, scorers[thread], *(np.ascontiguousarray(a[batch]) for a in arrays), *flags)
                    scores[batch] = scored

            thread_map(score_share, range(threads), threads)
            return scores

        return score

    def _swarm(
        self, low: Array, high: Array, iterations: int, rng: np.random.Generator, starts: Array | None = None
    ) -> ParticleSwarm:
        coefficients: dict[str, Any] = {"inertia": self.inertia, "c1": self.c1, "c2": self.c2}
        return ParticleSwarm(low, high, self.n_particles, iterations, rng, starts=starts, **coefficients)


def _exact_weights(layer: Radial, Z: Array, t: Array, ridge: float) -> Array:
    """Solve (Φ + ridge / repeats)·w = each setting's mean, where every setting is a centre.

    Normal equations would square Φ's condition, and so fail to reach the network that the swarm chose.
    """
    setting = cdist(Z, layer.centres).argmin(axis=1)
    repeats = np.bincount(setting)
    system = layer.units(layer.centres) + np.diag(ridge / repeats)
    return cho_solve(cho_factor(system), np.bincount(setting, t) / repeats)


def _run_swarm(swarm: ParticleSwarm, fitness: Callable[[Array], Array], curve: list[float]) -> Array:
    """Return the best position. The best fitness after each iteration is appended to `curve`."""
    while not swarm.done:
        swarm.tell(fitness(swarm.ask()))
        curve.append(min([swarm.best_fitness, *curve[-1:]]))
        checkpoint(swarm.best_fitness)
    return swarm.best
