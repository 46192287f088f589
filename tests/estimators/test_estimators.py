"""What holds for every estimator."""

import doctest
import inspect
import json
import pickle
import pydoc
import re
from ast import literal_eval
from threading import Event

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fewfit import BPRegressor, InputError
from fewfit._utils.threads import thread_count
from fewfit.data.splits import Splitter
from fewfit.estimators.catalog import MODELS, make_estimator
from fewfit.runtime import Cancelled, watching

pytestmark = pytest.mark.slow

SMALL = {
    "auto": {"n_folds": 2},
    "pso-rbf": {"n_particles": 6, "n_iterations": 8, "n_centres": 30},
    "bayes-issa-bp": {"n_trials": 2, "population": (3, 5), "n_iterations": 2, "n_members": 4},
}
NETWORKS = ["auto", "bp", "rbf", "pso-rbf", "bayes-issa-bp"]
every_model = pytest.mark.parametrize("name", NETWORKS)


def small(name, **params):
    return make_estimator(name, "quick", **{"random_state": 0, "n_jobs": 1} | SMALL.get(name, {}) | params)


def surface(rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 3))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + noise * rng.normal(size=rows)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", [*NETWORKS, "ridge", "formula"])
def test_scikit_learns_checks_pass(name):
    results = check_estimator(small(name), on_fail=None)
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []


@pytest.mark.parametrize("name", [*NETWORKS, "formula"])
def test_every_parameter_is_documented_in_order_with_its_type_and_default(name):
    estimator = type(small(name))
    section = inspect.getdoc(estimator).split("Parameters\n")[1].split("Attributes\n")[0]
    documented = [
        pair
        for names, defaults in re.findall(r"^(\w[\w, ]*) : .+, default=(.+)\n    \S", section, re.M)
        for pair in zip(names.split(", "), literal_eval(f"[{defaults}]"), strict=True)
    ]
    assert documented == [(p.name, p.default) for p in inspect.signature(estimator).parameters.values()]


@every_model
def test_every_key_of_the_history_is_documented(name):
    model = small(name).fit(*surface(30))
    section = inspect.getdoc(model).split("history_ : dict")[1].split("n_features_in_")[0]
    assert [key for key in model.history_ if f"`{key}`" not in section] == []


@pytest.mark.parametrize("name", [*NETWORKS, "formula"])
def test_the_docstrings_example_runs(name):
    (example,) = doctest.DocTestFinder(recurse=False).find(type(small(name)))
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > 0 == failed


def test_a_dataclass_estimator_behaves_as_scikit_learns_do():
    model = BPRegressor(4, trainer="gd")
    copies = [clone(model), pickle.loads(pickle.dumps(model))]
    assert {repr(each) for each in copies} == {"BPRegressor(hidden=4, trainer='gd')"}
    assert len({model, *copies}) == 3
    assert "activation: str = 'tanh'" in pydoc.render_doc(BPRegressor)
    with pytest.raises(TypeError, match="positional"):
        BPRegressor(4, "tanh")


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"ridge", "quadratic", "formula", "formula-plus"}))
def test_a_curved_surface_is_learned_in_raw_units(name):
    (X, y), (unseen, truth) = surface(150), surface(200, seed=1, noise=0)
    units, zero = np.array([1e-6, 0.5, 1e4]), np.array([0, 1e8, -3e4])
    model = make_estimator(name, "quick", random_state=0).fit(X * units + zero, 1e3 * y + 1e7)
    assert np.std(model.predict(unseen * units + zero) - (1e3 * truth + 1e7)) < 70
    json.dumps(model.history_, allow_nan=False)


@every_model
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(name):
    X, y = surface(110 if name == "rbf" else 60)  # with a centre on every row, little is left to chance
    extra = {"n_networks": 5} if name == "bp" else {}
    one, three = (small(name, n_jobs=jobs, **extra).fit(X, y).predict(X) for jobs in (1, 3))
    assert_array_equal(one, three)
    assert not np.array_equal(one, small(name, random_state=1, **extra).fit(X, y).predict(X))


@every_model
def test_a_rows_prediction_does_not_depend_on_its_neighbours(name):
    model, X = small(name).fit(*surface(60)), surface(300, seed=1)[0]
    assert_array_equal(
        model.predict(np.asfortranarray(X))[::37], [model.predict(row[None])[0] for row in X[::37]]
    )


SPECTRA = np.random.default_rng(0).normal(size=(15, 120)).cumsum(axis=1)
HARD = {
    "2 rows": surface(2),
    "8 rows": surface(8),
    "12 rows": surface(12),
    "one setting": (np.ones((10, 3)), np.arange(10.0)),
    "a constant input": (surface(40)[0] * [1, 0, 1], surface(40)[1]),
    "10 settings, 4 times": (
        np.tile(surface(10)[0], (4, 1)),
        np.tile(surface(10)[1], 4) + np.arange(40) / 400,
    ),
    "exact repeats": (np.tile(surface(10)[0], (4, 1)), np.tile(surface(10)[1], 4)),
    "no noise": (surface(40)[0], surface(40)[0] @ [1, 2, 3]),
    "wide": (SPECTRA, SPECTRA[:, 60]),
    "huge units": (1e150 * surface(30)[0], 1e100 * surface(30)[1]),
}


@every_model
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("table", HARD)
def test_hard_tables_give_predictions_near_their_targets(name, table):
    X, y = HARD[table]
    centres = {"n_centres": 20} if "rbf" in name else {}
    assert np.std(small(name, **centres).fit(X, y).predict(X) - y) <= 1.3 * y.std()


@every_model
@pytest.mark.filterwarnings("error")
def test_a_constant_target_is_predicted_exactly(name):
    X = surface(20)[0]
    assert_allclose(small(name).fit(X, np.full(20, 0.1)).predict(3 * X), 0.1, rtol=1e-12)


@every_model
def test_predictions_stay_sane_far_outside_skewed_data(name):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(80, 2))
    y = X[:, 0] ** 2 * X[:, 1] * rng.lognormal(sigma=0.1, size=80)
    far = np.array([[a, b] for a in (-1e300, -1, 0, 1, 1e12) for b in (-1e9, 0, 1, 1e300)])
    predicted = small(name).fit(X, y).predict(far)
    assert np.abs(predicted).max() < 7 * y.max()
    assert name in ("bp", "rbf") or predicted.min() >= 0


@pytest.mark.parametrize("name", ["auto", "bp", "rbf", "bayes-issa-bp", "ridge"])
@pytest.mark.parametrize("ordered", [False, True])
def test_inner_splits_respect_groups_and_order(monkeypatch, name, ordered):
    splitters = []

    def spying_on(method):
        return lambda self, *arguments: splitters.append(self) or method(self, *arguments)

    monkeypatch.setattr(Splitter, "folds", spying_on(Splitter.folds))
    monkeypatch.setattr(Splitter, "holdout", spying_on(Splitter.holdout))
    model = small(name, ordered=ordered, **{"trainer": "lm"} if name == "bp" else {})
    model.fit(*surface(48), groups=[f"batch {row // 4}" for row in range(48)])
    assert splitters
    assert all(each.ordered == ordered and set(np.bincount(each.blocks)) == {4} for each in splitters)


@every_model
def test_a_fit_can_be_cancelled(name):
    cancel = Event()
    cancel.set()
    with watching(cancel=cancel), pytest.raises(Cancelled):
        small(name, n_jobs=2).fit(*surface(60))


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("bp", {"hidden": 0}, "hidden must be"),
        ("bp", {"hidden": (3, 3, 3)}, "hidden must be"),
        ("bp", {"trainer": "adam"}, "one of gd, lm, bayes"),
        ("bp", {"init": [1.0, 2.0]}, "finite weights"),
        ("bp", {"n_jobs": 0}, "n_jobs must be"),
        ("rbf", {"width": -1}, "above zero"),
        ("rbf", {"hidden": 3}, "has no parameter hidden"),
        ("bayes-issa-bp", {"population": 1}, "population must be"),
        ("svm", {}, "no model svm"),
    ],
)
def test_bad_parameters_are_named(name, params, cause):
    with pytest.raises(InputError, match=cause):
        make_estimator(name, **params).fit(*surface(20))


def test_a_parallel_grid_search_over_a_pipeline_finds_the_larger_network():
    pipeline = make_pipeline(StandardScaler(), BPRegressor(n_networks=4, random_state=0))
    search = GridSearchCV(pipeline, {"bpregressor__hidden": [1, 8]}, cv=2, n_jobs=2).fit(*surface(160))
    assert search.best_params_ == {"bpregressor__hidden": 8}


def test_workers_of_another_pool_default_to_one_thread():
    assert Parallel(2, prefer="threads")(delayed(thread_count)(None) for _ in range(2)) == [1, 1]
    assert Parallel(2)(delayed(thread_count)(None) for _ in range(2)) == [1, 1]
