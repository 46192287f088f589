"""The rule that finds mistyped cells, on bare arrays."""

import numpy as np
import pytest

from fewfit.data.infer.typos import find_typos


def plane(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform([60, 10, 1], [120, 50, 5], (rows, 3))
    return X, X @ [0.4, 0.3, 6] + 20 + rng.normal(0, 1.2, rows)


def cells(X, y, is_exact=None):
    return {(each.row, each.input) for each in find_typos(X, y, is_exact)}


@pytest.mark.parametrize("rows", [12, 40, 20_000])
@pytest.mark.parametrize("factor", [10, 0.1, 100, -1])
def test_one_result_is_found_with_what_it_should_be(rows, factor):
    X, y = plane(rows)
    true, y[7] = y[7], factor * y[7]
    (typo,) = find_typos(X, y)
    assert (typo.row, typo.input) == (7, None)
    assert typo.expected[0] == pytest.approx(true, abs=5)


def test_typos_do_not_hide_each_other():
    X, y = plane(60)
    y[[3, 31, 44]] *= 10
    X[9, 2] *= 10
    assert cells(X, y) == {(3, None), (31, None), (44, None), (9, 2)}


@pytest.mark.parametrize(("column", "factor"), [(2, 10), (0, 0.1)])
def test_an_input_is_found_in_any_order_of_the_columns(column, factor):
    X, y = plane(40)
    X[8, column] *= factor
    assert cells(X, y) == {(8, column)}
    assert cells(X[:, ::-1], y) == {(8, 2 - column)}


def test_a_far_input_that_its_result_bears_out_is_real():
    X, y = plane(40)
    y[8] += 6 * 9 * X[8, 2]
    X[8, 2] *= 10
    assert cells(X, y) == set()


def test_in_a_log_far_results_that_follow_each_other_are_a_change_of_the_process():
    X, y = plane(100)
    y[-6:] += 200
    y[20] *= 10
    assert len(find_typos(X, y)) == 7
    assert [each.row for each in find_typos(X, y, ordered=True)] == [20]


def test_a_limit_and_a_value_that_recurs_are_meant():
    X, y = plane(40)
    y[5] = 1000
    assert cells(X, y) == {(5, None)}
    assert cells(X, y, y < 1000) == set()
    y[6] = 1000
    assert cells(X, y) == set()


HONEST = {
    "decades": lambda X, rng: (X, 1e8 * X[:, 2] ** -8 * rng.lognormal(0, 0.4, len(X))),
    "a long-tailed result": lambda X, rng: (X, rng.lognormal(X[:, 2] / 4, 1)),
    "long-tailed inputs": lambda X, rng: (
        Z := rng.lognormal(0, 1.2, X.shape),
        np.log(Z).sum(axis=1) + X[:, 2],
    ),
    "an exact law": lambda X, rng: (X, X[:, 0] * X[:, 1] / X[:, 2]),
}


@pytest.mark.parametrize("make", HONEST.values(), ids=HONEST)
def test_honest_tables_are_seldom_doubted(make):
    tables = (make(plane(30, seed)[0], np.random.default_rng(100 + seed)) for seed in range(30))
    assert sum(bool(cells(X, y)) for X, y in tables) <= 1


@pytest.mark.filterwarnings("error")
def test_results_that_hardly_vary_give_nothing_to_judge_by():
    X = plane(20)[0]
    assert (
        cells(X, np.zeros(20)) == cells(X, 1.0 * (np.arange(20) == 3)) == cells(X[:5], X[:5, 0] ** 9) == set()
    )
