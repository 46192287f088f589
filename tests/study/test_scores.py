import numpy as np
import pytest
from scipy import stats

from fewfit.data.splits import Splitter
from fewfit.estimators.extra_trees import ExtraTrees
from fewfit.study.scores import Scores, p_values_against_best, paired_p_value

ROWS = Splitter(np.arange(60))


def test_with_normal_errors_the_paired_test_is_pitmans_with_a_widened_variance():
    first, second = np.random.default_rng(0).multivariate_normal([0, 0], [[1.1, 0.6], [0.6, 1]], 20_000).T
    # Two variances are equal if the sum and the difference are not correlated.
    plain = stats.norm.isf(stats.pearsonr(first + second, first - second).pvalue / 2)
    found = stats.norm.isf(paired_p_value(first, second, Splitter(np.arange(20_000))) / 2)
    assert found == pytest.approx(plain / 1.5, rel=0.03)


def test_equal_models_are_tied_and_far_apart_ones_are_not():
    errors = np.random.default_rng(0).normal(size=60)
    assert paired_p_value(errors, -errors, ROWS) == 1
    assert paired_p_value(errors, 0 * errors, ROWS) == 0
    assert paired_p_value(errors, 3 * errors[::-1], ROWS) < 0.001
    assert paired_p_value(errors, 3 * errors, Splitter(np.zeros(60, int))) == 1


def test_nine_times_the_error_is_not_level_though_one_row_made_it():
    errors = np.random.default_rng(0).normal(size=15)
    blown_up = np.r_[9 * np.linalg.norm(errors), errors[1:]]
    assert paired_p_value(blown_up, errors, Splitter(np.arange(15))) < 0.05


@pytest.mark.parametrize("size", [1, 4])
def test_false_alarms_are_rare_and_twice_the_error_is_found(size):
    rng, blocks = np.random.default_rng(0), np.arange(60) // size
    errors = (rng.standard_t(5, (3, 300, 60)) + rng.normal(size=(3, 300, 60))[..., blocks]) * [
        [[1]],
        [[0.7]],
        [[0.7]],
    ]
    first, second = errors[0] + errors[1], errors[0] + errors[2]

    def found(factor):
        return np.mean(
            [
                paired_p_value(a, factor * b, Splitter(blocks)) <= 0.05
                for a, b in zip(first, second, strict=True)
            ]
        )

    assert found(1) < 0.05 and found(2) > 0.9


def test_the_models_that_are_level_with_the_best_come_first():
    rng = np.random.default_rng(0)
    for _ in range(50):
        errors = rng.standard_t(2, (6, 60)) * rng.uniform(0, 2, (6, 1)) + rng.normal(size=60)
        p_values = p_values_against_best(errors[np.argsort((errors**2).sum(axis=1))], ROWS)
        assert p_values[0] == 1 and p_values == sorted(p_values, reverse=True)


def test_undefined_scores_are_nan():
    assert np.isnan(Scores.of(np.array([0.0, 1.0]), np.ones(2)).mape)
    assert np.isnan(Scores.of(np.ones(2), np.zeros(2)).r2)


def test_extra_trees_match_scikit_learns_and_bound_their_rows(monkeypatch):
    from sklearn.ensemble import ExtraTreesRegressor

    X = np.random.default_rng(0).uniform(size=(400, 3))
    y = np.sin(4 * X[:, 0]) + X[:, 1] * X[:, 2]

    def error(forest):
        return np.std(forest.fit(X[:200], y[:200]).predict(X[200:]) - y[200:])

    forest = ExtraTrees(ordered=False, random_state=0, n_jobs=1)
    assert error(forest) == pytest.approx(error(ExtraTreesRegressor(random_state=0)), rel=0.15)
    monkeypatch.setattr(ExtraTrees, "MAX_ROWS", 20)
    assert max(tree.get_n_leaves() for tree in forest.fit(X, y)._trees) <= 20
