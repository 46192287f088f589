"""The search for a short formula."""

import numpy as np
import pytest

from fewfit.data import Splitter
from fewfit.data.expressions.calculus import solved
from fewfit.data.expressions.tree import RESPONSE, computed, node, written
from fewfit.estimators.formula import discovery
from fewfit.estimators.formula.discovery import MOST_TERMS, criterion, discover
from fewfit.estimators.rows import Rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


def rows_of(X, y, groups=None):
    return Rows(X, y, Splitter.of(X, groups), is_grouped=groups is not None)


def search(X, y, groups=None):
    return discover(rows_of(X, y, groups), np.random.default_rng(0))


def text(found):
    return written(found.right, {"input": "abcdef"}, digits=6)


def inputs(count, width, low=1.0, high=5.0, seed=1):
    return np.random.default_rng(seed).uniform(low, high, (count, width))


def noise(count):
    return np.random.default_rng(2).normal(size=count)


def curved(X):
    return 10 + 4 * np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 3


@pytest.mark.parametrize("low", [1, -5])
def test_an_exact_product_is_found_as_it_is(low):
    X = inputs(30, 4, low)
    assert text(search(X, 3 * X[:, 0] * X[:, 1] ** 2)[1]) in ("3*a*b^2", "3*b^2*a")


def test_an_exact_power_law_is_found_on_logarithms():
    X = inputs(30, 2)
    best = search(X, np.e * X[:, 1] ** 1.7)[1]
    assert (best.left, text(best)) == (node("log", RESPONSE), "1 + 1.7*log(b)")


def test_four_rows_give_their_line():
    X = np.arange(4.0)[:, None]
    assert text(search(X, 2 - 3 * X[:, 0])[1]) == "2 - 3*a"
    assert search(X, 2 - 3 * X[:, 0] + 0.2 * noise(4))[1].terms == 1


def test_a_flag_changes_a_slope_and_a_constant_column_is_left_out():
    X = np.c_[inputs(30, 1, -2), np.arange(30) % 2, np.full(30, 7)]
    y = X[:, 0] * (1 + 2 * X[:, 1]) - 4
    best = search(X, y)[1]
    assert best.terms == 2
    assert sorted(best.right.leaves("input")) == [0, 1]
    assert computed(best.guarded, X) == pytest.approx(y)


@pytest.mark.parametrize(
    ("X", "y"), [(inputs(9, 2), np.zeros(9)), (np.ones((9, 2)), noise(9)), (inputs(60, 4), noise(60))]
)
def test_nothing_to_learn_gives_the_mean(X, y):
    best = search(X, y)[1]
    assert best.terms == 0
    assert computed(best.guarded, X) == pytest.approx(y.mean(), abs=0.05)


def test_a_curve_outside_the_vocabulary_is_followed_on_new_rows():
    X, new = inputs(80, 4), inputs(300, 4, seed=3)
    every, best = search(X, curved(X) + 0.5 * noise(80))
    assert [found.terms for found in every] == list(range(len(every)))
    assert best in every
    assert best.terms < MOST_TERMS
    assert every[-1].terms <= MOST_TERMS
    assert best.criterion < every[1].criterion < every[0].criterion
    assert np.std(computed(best.guarded, new) - curved(new)) < 0.4


@pytest.mark.parametrize("law", [curved, lambda X: np.exp(X[:, 0]) / X[:, 1]])
def test_the_guard_acts_only_far_from_the_rows(law):
    X = inputs(60, 3)
    y = law(X) * np.exp(0.05 * noise(60))
    near, far = np.r_[X, 1.05 * X - 0.15], np.random.default_rng(4).choice([-1e300, -1, 0, 1e300], (99, 3))
    for found in search(X, y)[0]:
        assert computed(found.guarded, near) == pytest.approx(computed(solved(found.left, found.right), near))
        assert np.abs(computed(found.guarded, far)).max() < 4 * y.max()


def test_the_order_and_units_of_columns_change_no_prediction():
    X = inputs(50, 4)
    y, other = curved(X) + 0.5 * noise(50), X[:, ::-1] * [3600, 1e-6, 1, 20]
    expected = computed(search(X, y)[1].guarded, X)
    assert computed(search(other, 1e3 * y)[1].guarded, other) == pytest.approx(1e3 * expected, rel=1e-5)


def test_the_offsets_of_a_few_groups_are_not_taken_for_a_law():
    groups = np.arange(120) // 15
    X, y = inputs(8, 3)[groups] + 0.01 * inputs(120, 3), noise(8)[groups] + 0.05 * noise(120)
    assert search(X, y, groups)[1].terms < search(X, y)[1].terms
    assert criterion(0, 3, rows_of(X, y, groups)) > criterion(0, 3, rows_of(X, y))
    assert criterion(5, 3, rows_of(X, y)) == pytest.approx(5 + 3 * np.log(120))


def test_two_inputs_are_found_among_hundreds():
    X = inputs(80, 300)
    best = search(X, 2 * X[:, 17] - 3 * X[:, 250] + 0.3 * noise(80))[1]
    assert sorted(best.right.leaves("input")) == [17, 250]


def test_every_row_of_a_long_table_counts(monkeypatch):
    monkeypatch.setattr(discovery, "MOST_ROWS", 100)
    X = inputs(5000, 2)
    y = 3 * X[:, 0] - 9 + noise(5000)
    residuals = y - computed(search(X, y)[1].guarded, X)
    assert residuals.mean() == pytest.approx(0, abs=1e-9)
    assert residuals.std() < 1.02
