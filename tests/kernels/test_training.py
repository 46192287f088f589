import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from fewfit.estimators import trainer as trainer_module
from fewfit.estimators.layout import Layout
from fewfit.estimators.trainer import Schedule, Trainer

# Between them: both depths and activations, more weights than rows, several chunks, and unpaired inputs.
CASES = [
    ((3, 4, 1), "tanh", 50),
    ((1, 1, 1), "tanh", 9),
    ((4, 3, 2, 1), "sigmoid", 61),
    ((5, 9, 1), "sigmoid", 23),
    ((2, 5, 4, 1), "tanh", 1100),
    ((45, 2, 1), "tanh", 130),
    ((60, 3, 2, 1), "tanh", 30),
]


def problem(sizes, activation, rows, networks=1):
    rng = np.random.default_rng(rows)
    X = rng.uniform(-1, 1, (rows, sizes[0]))
    y = np.sin(2 * X[:, 0]) + X[:, -1] ** 2 + 0.3 * rng.normal(size=rows)
    layout = Layout(sizes, activation)
    return layout, X, y, rng.uniform(-0.5, 0.5, (networks, layout.n_weights))


def train(layout, X, y, starts, trainer, epochs, threads=1, **settings):
    schedule = Schedule(trainer, epochs, **{"precision": "double"} | settings)
    return Trainer(layout, schedule, (X, y), None, threads).train(starts)


def finite_differences(function, w):
    return np.column_stack(
        [(function(w + step) - function(w - step)) / 2e-6 for step in 1e-6 * np.eye(len(w))]
    )


@pytest.mark.parametrize("case", CASES)
def test_the_compiled_jacobian_matches_finite_differences(case):
    layout, X, y, (w,) = problem(*case)
    trainer = Trainer(layout, Schedule("gd", 1, precision="double"), (X[:500], y[:500]), None, 1)
    trainer.train(w[None])
    expected = finite_differences(lambda w: reference.forward(layout.sizes, w, X[:500], case[1])[1], w)
    assert_allclose(trainer._works[0].J[: len(w), : len(expected)].T, expected, atol=1e-8)


@pytest.mark.parametrize("case", CASES)
def test_the_fitted_form_computes_the_same_network(case):
    layout, X, _, (w,) = problem(*case)
    assert_allclose(layout.part(w)(X), reference.forward(layout.sizes, w, X, case[1])[1], atol=1e-13)


@pytest.mark.parametrize("case", CASES)
def test_gradient_descent_with_momentum_matches_the_reference(case):
    layout, X, y, starts = problem(*case)
    trained = train(layout, X, y, starts, "gd", 30, learning_rate=0.05, momentum=0.8)
    expected = reference.descend(layout.sizes, starts[0], X, y, 30, 0.05, 0.8, case[1])
    assert_allclose(trained.best[0], expected, atol=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_levenberg_marquardt_matches_the_reference(case):
    layout, X, y, starts = problem(*case)
    trained = train(layout, X, y, starts, "lm", 4, mu_decrease=0.1, mu_increase=10)
    assert_allclose(
        trained.best[0], reference.marquardt(layout.sizes, starts[0], X, y, 4, case[1]), atol=1e-6
    )


@pytest.mark.parametrize("case", CASES[:-1])
def test_bayesian_regularisation_matches_the_reference(case):
    layout, X, y, starts = problem(*case)
    trained = train(layout, X, y, starts, "bayes", 9)
    expected = reference.marquardt(layout.sizes, starts[0], X, y, 9, case[1], 0.5, 8, penalty=0.01, warm_up=5)
    assert_allclose(trained.best[0], expected, atol=1e-6)


def test_single_precision_trains_as_well_as_double():
    layout, X, y, starts = problem((3, 6, 1), "tanh", 120, networks=30)
    single, double = (train(layout, X, y, starts, "lm", 60, precision=kind) for kind in ("single", "double"))
    assert np.median(single.runs["best_loss"]) == pytest.approx(np.median(double.runs["best_loss"]), rel=0.03)


@pytest.mark.parametrize("trainer", ["gd", "lm", "bayes"])
@pytest.mark.parametrize("case", CASES[2:4])
def test_threads_and_pauses_change_no_bit(monkeypatch, trainer, case):
    layout, X, y, starts = problem(*case, networks=9)
    alone = [train(layout, X, y, start[None], trainer, 15, precision="single").best[0] for start in starts]
    monkeypatch.setattr(trainer_module, "_OPERATIONS_BETWEEN_CHECKPOINTS", 0)
    assert_array_equal(train(layout, X, y, starts, trainer, 15, threads=3, precision="single").best, alone)


def test_a_penalty_for_each_input_mutes_the_useless_ones():
    layout, X, y, starts = problem((6, 4, 1), "tanh", 200, networks=5)

    def useless_weights(each):
        trained = train(layout, X, y, starts, "bayes", 100, input_penalties=each)
        return np.median(np.abs(layout.layers(trained.best)[0][:, :, 1:5]))

    assert useless_weights(True) < 0.5 * useless_weights(False)
