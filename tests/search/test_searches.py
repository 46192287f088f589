"""Every optimum here is away from the origin, which the sparrow search would find by its bias alone."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fewfit._utils.threads import serial_math
from fewfit.search.bayesian import BayesianSearch
from fewfit.search.genetic import GeneticSearch, RandomSearch
from fewfit.search.sparrow import SparrowSearch, SparrowSettings, chaotic_points
from fewfit.search.swarm import ParticleSwarm

LOW, HIGH = np.array([-5.0, -5, 0, 100]), np.array([5.0, 5, 1, 300])
OPTIMUM = np.array([3.1, -2.2, 0.8, 140])
SEEDS = range(7)


def bowl(x):
    return (((x - OPTIMUM) / (HIGH - LOW)) ** 2).sum(axis=-1)


def run(search, function=bowl):
    asked = []
    while not search.done:
        asked.append(search.ask().copy())
        search.tell(function(asked[-1]))
    return asked


def sparrows(seed=0, **settings):
    return SparrowSearch(LOW, HIGH, replace(SparrowSettings(), **settings), np.random.default_rng(seed))


def best_of_random(count):
    return np.median([bowl(np.random.default_rng(s).uniform(LOW, HIGH, (count, 4))).min() for s in SEEDS])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_swarm_finds_a_shifted_optimum_within_each_bound_and_speed_limit(seed):
    swarm = ParticleSwarm(LOW, HIGH, 30, 100, np.random.default_rng(seed))
    path = np.array(run(swarm))
    assert bowl(swarm.best) == swarm.best_fitness == bowl(path).min() < 1e-6
    assert len(path) == 101
    assert ((path >= LOW) & (path <= HIGH)).all()
    assert (np.abs(np.diff(path, axis=0)) <= 0.2001 * (HIGH - LOW)).all()


def test_the_swarm_draws_for_each_coordinate():
    swarm = ParticleSwarm(
        LOW, HIGH, 2, 1, np.random.default_rng(0), starts=np.array([OPTIMUM, OPTIMUM + 0.01])
    )
    before, after = run(swarm)
    assert len(set((after - before)[1].round(8))) == 4


def test_the_swarm_keeps_its_start_and_ignores_invalid_particles():
    swarm = ParticleSwarm(LOW, HIGH, 5, 10, np.random.default_rng(0), starts=OPTIMUM[None])
    run(swarm, lambda x: np.where(x[:, 0] < 0, np.nan, bowl(x)))
    assert_array_equal(swarm.best, OPTIMUM)


@pytest.mark.parametrize("mutation", ["cauchy", "opposition", None])
def test_sparrows_beat_random_points_on_a_shifted_bowl(mutation):
    searches = [sparrows(seed, mutation=mutation) for seed in SEEDS]
    for search in searches:
        run(search)
    assert np.median([search.curve[-1] for search in searches]) < best_of_random(30 * 51) / 10


@pytest.mark.parametrize("population", [2, 5, 19, 500])
def test_sparrows_remember_their_best_and_spend_one_score_each_an_iteration(population):
    search = sparrows(population=population, n_iterations=12)
    asked = np.vstack(run(search))
    assert len(asked) == population * 13
    assert ((asked >= LOW) & (asked <= HIGH)).all()
    assert search.curve == [bowl(asked[: population * count]).min() for count in range(1, 14)]
    assert bowl(search.best) == search.curve[-1]


def test_sparrows_survive_invalid_scores():
    search = sparrows()
    assert np.isfinite(np.vstack(run(search, lambda x: np.full(len(x), np.nan)))).all()


@pytest.mark.parametrize("kind", ["tent", "logistic"])
def test_chaos_does_not_collapse_in_500_birds(kind):
    late = chaotic_points(kind, 500, 200, np.random.default_rng(0))[-100:]
    assert late.std(axis=0).min() > 0.15
    assert len(np.unique(late)) == late.size


def test_the_producers_share_falls():
    asked = run(sparrows(population=50, n_iterations=4, p_max=0.4, p_min=0.1))
    assert [len(batch) for batch in asked[1::2]] == [20, 15, 10, 5]


@pytest.mark.parametrize(("threshold", "shrinks"), [(1.0, True), (0.0, False)])
def test_producers_shrink_until_the_alarm(threshold, shrinks):
    box = np.full(6, 100.0)
    settings = SparrowSettings(n_iterations=5, scout_share=0, alarm_threshold=threshold)
    start, producers, *_ = run(
        SparrowSearch(-box, box, settings, np.random.default_rng(0)), lambda x: x.std(axis=1)
    )
    ratios = producers[0] / start[start.std(axis=1).argmin()]
    assert (np.ptp(ratios) < 1e-12) == shrinks


def test_only_a_stalled_best_bird_is_mutated():
    def flat(x):
        return np.zeros(len(x))

    plain, mutating = (run(sparrows(mutation=kind, n_iterations=4), flat) for kind in (None, "cauchy"))
    assert [np.array_equal(a, b) for a, b in zip(plain, mutating, strict=True)] == [True] * 8 + [False]


def bayesian_trials(seed, count, noise=0.0, **options):
    rng = np.random.default_rng(seed)
    search, points = BayesianSearch(LOW, HIGH, rng, **options), []
    with serial_math():
        for _ in range(count):
            points.append(search.ask())
            search.tell(bowl(points[-1]) + noise * rng.normal())
    return np.array(points)


def test_bayesian_search_beats_random_points_on_a_shifted_bowl():
    assert np.median([bowl(bayesian_trials(seed, 25)).min() for seed in range(3)]) < best_of_random(25) / 5


def test_plus_keeps_noisy_trials_further_apart():
    def crowding(plus):
        points = [bayesian_trials(seed, 30, 0.1, plus=plus) / (HIGH - LOW) for seed in range(3)]
        return np.mean([np.linalg.norm(p[i] - p[:i], axis=1).min() for p in points for i in range(15, 30)])

    assert crowding(True) > crowding(False)


def test_the_genetic_search_beats_random_search_on_a_shifted_sphere():
    box, shift, best = np.ones(10), np.random.default_rng(0).uniform(-0.7, 0.7, 10), {}
    for kind in (GeneticSearch, RandomSearch):
        search, scores = kind(-box, box, 20, np.random.default_rng(1)), []
        for _ in range(60):
            points = search.ask()
            assert np.abs(points).max() <= 1
            search.tell(fitness := ((points - shift) ** 2).sum(axis=1))
            scores.append(fitness.min())
        best[kind] = min(scores)
    assert best[GeneticSearch] < best[RandomSearch] / 20
