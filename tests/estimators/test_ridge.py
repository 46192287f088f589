"""The ridge solver, against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

from fewfit.estimators.ridge import PENALTIES, RidgePath


@pytest.mark.parametrize("columns", [3, 40])
def test_leave_one_out_errors_match(columns):
    rng, penalties = np.random.default_rng(0), np.logspace(-4, 3, 5)
    X, y = 5 + rng.normal(size=(20, columns)), rng.normal(size=20)
    expected = RidgeCV(penalties, store_cv_results=True).fit(X, y).cv_results_
    assert_allclose(RidgePath(X, y).leave_one_out_errors(X, y, penalties) ** 2, expected, rtol=1e-5)


def test_repeats_of_a_setting_are_left_out_together():
    rng, penalties = np.random.default_rng(0), np.array([1e-3, 2.0])
    settings = rng.permutation(np.repeat(np.arange(12), rng.integers(1, 5, 12)))
    X, y = rng.normal(size=(12, 4))[settings], rng.normal(size=len(settings))
    found = RidgePath(X, y).leave_one_out_errors(X, y, penalties, settings)
    for own in settings == np.arange(12)[:, None]:
        expected = [Ridge(each).fit(X[~own], y[~own]).predict(X[own]) - y[own] for each in penalties]
        assert_allclose(found[own].T, expected)


@pytest.mark.parametrize("columns", [3, 19, 40])
def test_the_squared_path_gives_the_same_predictions_for_collinear_features(columns):
    rng = np.random.default_rng(0)
    X, y = 5 + np.vander(rng.random(30), columns), rng.normal(size=20)
    exact, squared = (RidgePath(X[:20], y, squared=each) for each in (False, True))
    penalties = PENALTIES * exact.singular[0] ** 2
    (weights, biases), (others, other_biases) = exact.solve(penalties), squared.solve(penalties)
    assert_allclose(X @ others + other_biases, X @ weights + biases, rtol=1e-4, atol=1e-5)
