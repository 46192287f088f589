"""What is particular to each method."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge

from fewfit import AutoRegressor, BayesISSABPRegressor, BPRegressor, InputError, PSORBFRegressor, RBFRegressor
from fewfit.estimators.layout import Layout, drop_outlying_networks
from fewfit.estimators.members.blending import blend_weights
from fewfit.estimators.ridge import RidgePath, inner_folds
from fewfit.estimators.scaling import fit_log_scaling, fit_scaling
from fewfit.estimators.trainer import Schedule
from fewfit.estimators.weight_search import WeightSearch

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (100, 3))
TRUTH = np.sin(3 * X[:, 0]) + X[:, 1] ** 2
y = TRUTH + 0.3 * RNG.normal(size=100)
TINY = {"n_trials": 2, "population": 4, "n_iterations": 2, "n_members": 3, "random_state": 0}


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(("trainer", "patience"), [("lm", 6), ("gd", 50)])
def test_early_stopping_restores_the_best_weights(trainer, patience):
    model = BPRegressor(
        20, trainer=trainer, learning_rate=0.1, min_gain=0, max_epochs=20_000, ordered=True, random_state=0
    )
    history = model.fit(X, y).history_
    curve = history["validation_rmse"]
    assert history["stopped"] == "no-validation-gain"
    assert history["best_epoch"] == np.argmin(curve) == len(curve) - 1 - patience
    assert rmse(model.predict(X[80:]) - y[80:]) == pytest.approx(min(curve), rel=1e-5)


def test_bayesian_regularisation_keeps_an_oversized_network_from_overfitting():
    lm, bayes = (
        BPRegressor(25, trainer=t, early_stopping=False, max_epochs=150, random_state=0)
        for t in ("lm", "bayes")
    )
    assert rmse(bayes.fit(X, y).predict(X) - TRUTH) < 0.6 * rmse(lm.fit(X, y).predict(X) - TRUTH)


def test_a_committee_is_the_mean_of_networks_from_the_given_weights():
    starts = RNG.uniform(-1, 1, (3, 21))
    settings = {"hidden": 4, "max_epochs": 10, "early_stopping": False}
    alone = [BPRegressor(init=start, **settings).fit(X, y).predict(X) for start in starts]
    assert_allclose(
        BPRegressor(init=starts, n_networks=3, **settings).fit(X, y).predict(X), np.mean(alone, axis=0)
    )


def test_nguyen_widrow_gives_hidden_units_their_norm():
    layout = Layout((3, 8, 1))
    hidden = layout.layers(layout.nguyen_widrow(2, RNG))[0]
    assert_allclose(np.linalg.norm(hidden[..., :-1], axis=-1), 0.7 * 8 ** (1 / 3))


@pytest.mark.parametrize("model", [BPRegressor(), BayesISSABPRegressor(**TINY)])
def test_divergence_is_named(model):
    with pytest.raises(InputError, match="diverged"):
        model.set_params(trainer="gd", learning_rate=1e6).fit(X, y)


@pytest.mark.parametrize(("method", "ends"), [("minmax", [0.1, 0.9]), ("symmetric", [-1, 1])])
def test_min_max_scalings_reach_their_ends(method, ends):
    Z = fit_scaling(X, method).apply(X)
    assert_allclose([Z.min(axis=0), Z.max(axis=0)], np.repeat(ends, 3).reshape(2, 3))


def test_only_skewed_columns_are_logged_and_they_stay_positive():
    columns = np.column_stack([np.exp(2 * RNG.normal(size=300)), RNG.normal(size=300)])
    scaling = fit_log_scaling(columns)
    Z = scaling.apply(columns)
    assert np.corrcoef(Z[:, 0], np.log(columns[:, 0]))[0, 1] > 0.99
    assert scaling.bend[1] == 0
    assert_allclose([Z.mean(axis=0), Z.std(axis=0)], [[0, 0], [1, 1]], atol=1e-9)
    assert_allclose(scaling.restore(Z), columns)
    assert scaling.restore(np.full((1, 2), -1e6))[0, 0] > 0


def test_the_ridge_path_matches_scikit_learn():
    weights, biases = RidgePath(X, y).solve(np.array([3.0]))
    expected = Ridge(3.0).fit(X, y)
    assert_allclose([*weights[:, 0], *biases], [*expected.coef_, expected.intercept_])


def test_the_pseudo_inverse_gives_way_to_ridge_only_when_ill_conditioned():
    sound, wide = (RBFRegressor(25, width=width, ridge=0, random_state=0).fit(X, y) for width in (1.0, 300.0))
    assert sound.history_["condition"] < 1e10 < wide.history_["condition"]
    assert sound.history_["ridge"] == 0 < wide.history_["ridge"]
    assert rmse(wide.predict(X) - y) < y.std()


@pytest.mark.parametrize("search", ["solved", "joint"])
def test_the_swarms_fitness_only_improves(search):
    model = PSORBFRegressor(10, search=search, n_particles=10, n_iterations=40, random_state=0).fit(X, y)
    fitness = model.history_["fitness"]
    assert len(fitness) == 41
    assert (np.diff(fitness) <= 1e-12).all() and fitness[-1] < fitness[0]


def test_the_joint_search_fits_the_training_rows_within_its_bounds():
    model = PSORBFRegressor(search="joint", n_iterations=30, random_state=0).fit(X, y)
    (layer,) = model.network_.branches[0].parts
    scaled_error = 0.8 * (model.predict(X) - y) / np.ptp(y)
    assert model.history_["fitness"][-1] == pytest.approx(
        np.mean(scaled_error**2) + 1e-3 * sum(layer.weights**2)
    )
    assert layer.centres.min() >= 0.05 and layer.centres.max() <= 0.95 and 0.01 <= layer.widths[0] <= 0.5


def test_the_swarm_widens_a_useless_input():
    widths = PSORBFRegressor(30, random_state=0).fit(X, y).network_.branches[0].parts[0].widths
    assert widths[2] > 3 * widths[0]


RANGES = TINY | {"n_trials": 6, "population": (4, 10), "n_iterations": (2, 6), "hidden_range": (2, 6)}


def test_all_three_levels_run():
    search = BayesISSABPRegressor(**RANGES).fit(X, y)
    trials = search.history_["trials"]
    assert len({trial["p_max"] for trial in trials[:4]}) == 4 and len(trials) == 6
    assert all(4 <= trial["population"] <= 10 and 2 <= trial["n_iterations"] <= 6 for trial in trials)
    best = trials[search.history_["best_trial"]]
    assert best["score"] == search.history_["fitness"][-1] == min(trial["score"] for trial in trials)
    assert search.network_.branches[0].parts[0].weights[0].shape == (3, best["hidden"])


@pytest.mark.parametrize("seed", [0, 1])
def test_every_search_spends_the_same_budget_in_its_own_way(seed):
    searches = ["issa", "untuned-issa", "ssa", "ga", "pso", "restart"]
    fits = [
        BayesISSABPRegressor(search=each, **RANGES | {"random_state": seed}).fit(X, y) for each in searches
    ]
    assert len({tuple(fit.history_["fitness"]) for fit in fits}) == len(searches)
    for fit in fits:
        spent, best = np.transpose(fit.history_["convergence"])
        assert spent[-1] == fit.history_["trainings"] == 6 * 7 * 5
        assert (np.diff(best) <= 0).all() and best[-1] == fit.history_["fitness"][-1]
        assert rmse(fit.predict(X) - TRUTH) < 0.3


def test_a_start_that_is_met_again_keeps_its_score_and_costs_no_epochs():
    layout = Layout.of(3, 4)
    starts = layout.xavier(3, np.random.default_rng(0))

    def scores_and_epochs(*batches):
        told, asked = [], iter([*batches, [0]])
        searcher = SimpleNamespace(ask=lambda: starts[next(asked)], tell=told.extend)
        search = WeightSearch((X[:70], y[:70]), (X[70:], y[70:]), 1.0, threads=1, keep=2)
        search.run(layout, Schedule(), searcher, 1, sum(map(len, batches)) + 1)
        return np.array(told), search.epochs

    scores, epochs = scores_and_epochs([0, 1, 2])
    repeated, with_repeats = scores_and_epochs([1, 1, 0], [0], [2, 1])
    assert len(set(scores)) == 3 and with_repeats == epochs
    assert_allclose(repeated, scores[[1, 1, 0, 0, 2, 1]])


@pytest.mark.parametrize("population", [2, 5, 19])
def test_odd_populations_fit(population):
    for model in (
        BayesISSABPRegressor(**TINY | {"population": population}),
        PSORBFRegressor(20, n_particles=population, random_state=0),
    ):
        assert rmse(model.fit(X, y).predict(X) - TRUTH) < 0.3


def test_the_single_best_bird_keeps_its_validation_score():
    model = BayesISSABPRegressor(**TINY | {"n_members": 1}, final_trainer="lm", ordered=True).fit(X, y)
    assert rmse(model.predict(X[75:]) - y[75:]) == pytest.approx(model.history_["fitness"][-1], rel=1e-5)


def test_an_outlying_network_is_dropped():
    layout = Layout((3, 4, 1))
    members = RNG.normal(size=21) + 0.01 * RNG.normal(size=(6, 21))
    members[2] *= 5
    kept = drop_outlying_networks(layout, members, X, RNG)
    assert len(kept) >= 4 and not (kept == members[2]).all(axis=1).any()


def test_blend_weights_follow_the_inverse_variances_of_independent_errors():
    errors = np.random.default_rng(0).normal(size=(20_000, 3)) * [1, 2, 100]
    assert_allclose(blend_weights(errors), [0.8, 0.2, 0], atol=0.02)


def test_auto_follows_a_step_better_than_a_smooth_network():
    unseen = np.random.default_rng(1).uniform(-1, 1, (500, 3))

    def error(model):
        return rmse(model.fit(X, np.sign(X).sum(axis=1)).predict(unseen) - np.sign(unseen).sum(axis=1))

    assert error(AutoRegressor(n_folds=2, random_state=0)) < 0.7 * error(RBFRegressor(random_state=0))


def test_auto_extends_a_straight_line():
    line = X @ [1, 2, 3]
    model = AutoRegressor(n_folds=2, ordered=True, random_state=0).fit(X, line + 0.01 * (y - TRUTH))
    assert_allclose(model.predict(3 * X), 3 * line, atol=0.2)


@pytest.mark.parametrize("ordered", [False, True])
def test_auto_leaves_out_mistyped_targets_and_no_others(ordered):
    precise = TRUTH + 0.1 * (y - TRUTH)
    mistyped = precise.copy()
    mistyped[[5, 50, 90]] += 8
    clean, robust = (
        AutoRegressor(n_folds=3, ordered=ordered, random_state=0).fit(X, t) for t in (precise, mistyped)
    )
    assert (clean.history_["rows_left_out"], robust.history_["rows_left_out"]) == (0, 3)
    assert rmse(robust.predict(X) - TRUTH) < 1.5 * rmse(clean.predict(X) - TRUTH)


@pytest.mark.parametrize(
    ("params", "is_brief"),
    [
        ({}, True),
        ({"search_epochs": 100}, False),
        ({"n_members": 1}, False),
        ({"final_trainer": "lm"}, False),
    ],
)
def test_the_search_trains_briefly_only_to_rank_the_starts_of_a_regularised_committee(params, is_brief):
    history = BayesISSABPRegressor(**TINY | params).fit(X, y).history_
    assert (history["epochs"] <= 3 * history["trainings"]) == is_brief


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_swarm_with_a_centre_on_each_row_gives_the_gaussian_process(monkeypatch, repeats):
    """The wide units and the tiny ridge of nearly exact data are where normal equations fail."""
    monkeypatch.setattr("fewfit.estimators.pso_rbf._LOG_RIDGE", (np.log(1e-6), np.log(1e-6) + 1e-9))
    rng = np.random.default_rng(0)
    X, new = np.r_[(first := rng.random((30, 2))), first[: 20 * (repeats - 1)]], rng.random((9, 2))
    y = np.exp(X[:, 0]) * X[:, 1] + rng.normal(0, 1e-4, len(X))
    model = PSORBFRegressor(log_inputs=False, log_target=False, random_state=0).fit(X, y)
    (branch,) = model.network_.branches
    kernel = Matern(branch.parts[0].widths * 5**0.5, nu=2.5)
    process = GaussianProcessRegressor(kernel, alpha=1e-6, optimizer=None)
    process.fit(branch.inputs.apply(X), branch.target.apply(y[:, None]))
    expected = branch.target.restore(process.predict(branch.inputs.apply(new))[:, None])
    assert_allclose(model.predict(new), expected.ravel(), atol=1e-5)


@pytest.mark.parametrize("kind", ["independent", "grouped", "ordered"])
def test_rbf_leaves_out_single_rows_only_if_they_are_independent(monkeypatch, kind):
    monkeypatch.setattr("fewfit.estimators.rbf.inner_folds", spy := Mock(wraps=inner_folds))
    X = np.random.default_rng(0).random((60, 2))
    model = RBFRegressor(10, ordered=kind == "ordered", random_state=0)
    model.fit(X, X.sum(axis=1), groups=np.arange(60) // (2 if kind == "grouped" else 1))
    assert spy.called == (kind != "independent")
