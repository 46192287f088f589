"""Every model stays sound on few rows, on one far row, and in any order of the columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut, cross_val_score

from fewfit import AutoRegressor, BPRegressor, RBFRegressor
from fewfit.data import Splitter
from fewfit.estimators.auto import MEMBERS
from fewfit.estimators.baselines import Baseline
from fewfit.estimators.catalog import BASELINES, MODELS, make_estimator
from fewfit.estimators.description import Names
from fewfit.estimators.extra_trees import ExtraTrees
from fewfit.estimators.rows import Rows

SHARED = {"ordered": False, "random_state": 0, "n_jobs": 1}


def table(rows, inputs=4, seed=0):
    """Simulated, with a skewed input and a skewed target."""
    rng = np.random.default_rng(seed)
    X = np.c_[rng.lognormal(0, 0.8, rows), rng.uniform(-1, 1, (rows, inputs - 1))]
    return X, np.exp(np.log(X[:, 0]) / 2 + X[:, 1] - X[:, 2] ** 2 + rng.normal(0, 0.1, rows))


def learner(name):
    if name in BASELINES:
        return Baseline(name, **SHARED)
    return make_estimator(name, "quick", **SHARED) if name in MODELS else ExtraTrees(**SHARED)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "name", [*sorted(MODELS.keys() - {"formula-plus"}), "extra-trees", "boosting", "pls"]
)
def test_the_order_of_the_columns_changes_no_prediction(name):
    (X, y), new, order = table(30), table(20, seed=1)[0], [2, 0, 3, 1]
    expected = learner(name).fit(X, y).predict(new)
    assert_allclose(learner(name).fit(X[:, order], y).predict(new[:, order]), expected, rtol=1e-6)


def test_a_direction_stays_with_its_column():
    X, y = table(40)
    line = np.tile(np.median(X, axis=0), (50, 1))
    line[:, 2] = np.linspace(-1, 1, 50)
    held = AutoRegressor(monotone=[0, 0, 1, 0], **SHARED).fit(X, y)
    assert np.diff(held.predict(line)).min() > -1e-9 > np.diff(held.unconstrained_.predict(line)).min()


@pytest.mark.parametrize("rows", [12, 15, 25, 60])
def test_a_default_bp_always_fits_its_rows_better_than_their_mean(rows):
    for seed in range(25):
        X, y = table(rows, seed=seed)
        model = BPRegressor(random_state=seed).fit(X, y)
        assert model.score(X, y) > 0 and model.history_["best_epoch"] > 0


def test_a_network_that_early_stopping_left_untrained_says_so():
    fits = [BPRegressor(trainer="lm", random_state=seed).fit(*table(12, seed=seed)) for seed in range(25)]
    said = ["untrained" in str(fit.describe(Names("bp", list("abcd"), "y")).method) for fit in fits]
    assert said == [fit.history_["best_epoch"] == 0 for fit in fits] and any(said)


@pytest.mark.parametrize("name", MEMBERS)
def test_one_far_row_blows_up_no_member(name):
    """A member may extend a trend or a parabola, but no exponential."""
    X, y = table(70)
    rows, member = Rows(X, y, Splitter.of(X)), MEMBERS[name]
    network = member.learner(rows, member.scaler(rows), np.random.default_rng(0))
    far = np.median(X, axis=0) + np.vstack([np.eye(4), -np.eye(4)]) * 1.5 * np.ptp(X, axis=0)
    assert np.abs(network.predict(far) - np.median(y)).max() < (4 if "quadratic" in name else 2) * np.ptp(y)


def test_a_row_that_breaks_the_correlation_of_many_inputs_is_predicted_sanely():
    """Descriptors of a chemical series move together, until one compound of another kind comes."""
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 1, 81)
    X = np.outer(size, rng.uniform(1, 2, 22)) + rng.normal(0, 0.01, (81, 22))
    X[-1] += rng.normal(0, 0.15, 22)
    y = 100 * size + rng.normal(0, 1, 81)
    assert AutoRegressor(**SHARED).fit(X[:-1], y[:-1]).predict(X[-1:]) == pytest.approx(y[-1], abs=8)


def test_an_rbf_on_every_row_is_kernel_ridge_regression():
    X, y = table(25)
    model = RBFRegressor(width=1.5, ridge=0.1, scaling="standard").fit(X, y)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    K = np.exp(-((Z[:, None] - Z) ** 2).sum(axis=2) / (2 * 1.5**2))
    # With a free constant, the weights sum to zero.
    system = np.block([[K + 0.1 * np.eye(25), np.ones((25, 1))], [np.ones(25), 0]])
    *weights, level = np.linalg.solve(system, np.r_[y, 0])
    assert_allclose(model.predict(X), K @ weights + level, rtol=1e-4)


def test_partial_least_squares_takes_the_number_of_components_that_cross_validates_best():
    rng = np.random.default_rng(0)
    amounts = rng.uniform(0, 1, (10, 3))
    X, y = amounts @ rng.normal(size=(3, 40)) + rng.normal(0, 0.05, (10, 40)), amounts[:, 0]
    Z, fitted = (X - X.mean(axis=0)) / X.std(axis=0), Baseline("pls", **SHARED).fit(X, y)
    scoring = {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"}
    scores = [
        cross_val_score(PLSRegression(count, scale=False), Z, y, **scoring).mean() for count in range(1, 9)
    ]
    assert fitted.history_["chosen"] == {"n_components": np.argmax(scores) + 1}
    assert_allclose(fitted.predict(X), PLSRegression(np.argmax(scores) + 1).fit(X, y).predict(X), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_auto_extends_a_few_standards_as_a_straight_line(seed):
    x = np.array([[0.0], [1], [2], [5], [10]])
    area = 1500 * x[:, 0] + np.random.default_rng(seed).normal(0, 40, 5)
    assert AutoRegressor(random_state=0).fit(x, area).predict([[20]]) == pytest.approx(30_000, rel=0.01)


def test_auto_still_follows_a_bend_among_few_rows():
    x = np.linspace(1, 10, 7)[:, None]
    y = np.sqrt(x[:, 0]) + np.random.default_rng(0).normal(0, 0.005, 7)
    between = (x[1:] + x[:-1]) / 2
    assert_allclose(
        AutoRegressor(random_state=0).fit(x, y).predict(between), np.sqrt(between[:, 0]), atol=0.03
    )
