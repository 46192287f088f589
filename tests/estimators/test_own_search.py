"""`search=function`: the user's optimiser gets what ours get, and no more."""

from contextlib import suppress
from threading import Event

import numpy as np
import pytest
from scipy.optimize import minimize

from fewfit import BayesISSABPRegressor, InputError
from fewfit.runtime import Cancelled, watching

X = np.random.default_rng(0).uniform(size=(30, 2))
y = np.sin(3 * X[:, 0]) + X[:, 1]
BUDGET = 2 * 5 * (3 + 1)


def fit(search):
    small = {"n_trials": 2, "population": 5, "n_iterations": 3, "n_members": 2, "random_state": 0}
    return BayesISSABPRegressor(3, search=search, **small).fit(X, y)


def at_random(objective, lower, upper, size=None):
    while True:
        objective(objective.rng.uniform(lower, upper, (size or objective.population, len(lower))))


def test_random_starts_of_ones_own_are_the_built_in_control():
    own, control = fit(at_random), fit("restart")
    assert own.history_ == control.history_
    np.testing.assert_array_equal(own.predict(X), control.predict(X))


def swallowing(objective, lower, upper):
    while True:
        with suppress(Exception):
            at_random(objective, lower, upper, 7)


def with_scipy(objective, lower, upper):
    minimize(objective, upper / 2, method="Nelder-Mead", bounds=np.c_[lower, upper])


@pytest.mark.parametrize("search", [swallowing, with_scipy, lambda *given: at_random(*given, 1000)])
def test_a_search_is_stopped_when_its_budget_is_spent(search):
    assert fit(search).history_["trainings"] == BUDGET


def test_the_objective_gives_the_scores_that_the_history_records():
    scores = []

    def search(objective, lower, upper):
        while objective.left:
            scores.extend(objective(objective.rng.uniform(lower, upper, (4, len(lower)))))
            assert objective.left == objective.budget - len(scores)

    assert fit(search).history_["convergence"][-1] == (BUDGET, min(scores))


def test_a_point_outside_the_box_is_scored_at_its_edge_and_a_short_search_says_so():
    def search(objective, lower, upper):
        far = objective.rng.normal(0, 3, len(lower))
        copy = far.copy()
        assert objective(far) == objective(far.clip(lower, upper))
        np.testing.assert_array_equal(far, copy)

    with pytest.warns(UserWarning, match=f"scored 2 of the {BUDGET} points.*put 1 of 2 points outside"):
        fit(search)


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda objective, lower, upper: None, "scored no point"),
        (lambda objective, lower, upper: objective(lower * np.nan), "NaN"),
        (lambda objective, lower, upper: objective(np.c_[lower, upper]), r"shape \(13, 2\).* 13 numbers"),
        (lambda objective, lower, upper: objective([lower, lower[1:]]), "array of numbers"),
        (lambda objective, lower, upper: 1 / 0, r"ZeroDivisionError.*test_own_search.py:\d+"),
        (lambda objective, box: None, r"\(objective, lower, upper\) failed. TypeError"),
        ("gwo", "or a function"),
    ],
)
def test_a_mistake_in_the_search_is_named(search, message):
    with pytest.raises(InputError, match=message):
        fit(search)


def test_a_search_cannot_swallow_a_cancel():
    cancel = Event()

    def search(*given):
        cancel.set()
        swallowing(*given)

    with watching(cancel=cancel), pytest.raises(Cancelled):
        fit(search)
