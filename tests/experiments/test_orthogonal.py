"""Orthogonal arrays: their plans, and the range analysis of their results."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fewfit

pytestmark = pytest.mark.usefixtures("few_trees")


def planned(levels, **options):
    factors = {f"x{at}": [10 * n for n in range(1, count + 1)] for at, count in enumerate(levels)}
    return fewfit.design(factors, "y", kind="orthogonal", **options).drop(columns="Run")


@pytest.mark.parametrize(
    ("levels", "runs"),
    [
        *(([2] * count, runs) for count, runs in {3: 4, 4: 8, 7: 8, 11: 12, 15: 16, 19: 20, 23: 24}.items()),
        *(([3] * count, runs) for count, runs in {2: 9, 4: 9, 7: 18, 13: 27}.items()),
        ([2, 3], 6),
        ([2, 4, 2, 2, 2], 8),
        ([2, 2, 3, 2, 2], 12),
        ([4] * 5, 16),
        ([4, 4, *[2] * 9], 16),
        ([2, *[3] * 7], 18),
        ([6, *[3] * 6], 18),
        ([5] * 6, 25),
    ],
)
def test_the_smallest_array_has_each_pair_of_levels_equally_often(levels, runs):
    frame = planned(levels).drop(columns="y")
    assert len(frame) == runs and frame.nunique().tolist() == levels
    assert all(np.ptp(pd.crosstab(frame[a], frame[b]).to_numpy()) == 0 for a, b in combinations(frame, 2))


def test_levels_that_no_array_has_are_run_in_proportion():
    frame = planned([2, 2, 3, 3, 3]).drop(columns="y")
    assert len(frame) == 16 and np.abs(frame.corr().to_numpy() - np.eye(5)).max() < 1e-12


def test_four_factors_in_an_l8_keep_their_products_off_the_main_effects():
    X = planned([2] * 4).drop(columns="y").to_numpy() - 15
    assert not np.einsum("ni,nj,nk->ijk", X, X, X).any()


def test_ranges_get_three_levels_and_names_stay_categories():
    factors = {"t": (60, 90), "dose": (1, 100, "log"), "n": (1, 2, "int"), "oil": ["a", "b", "c"]}
    frame = fewfit.design(factors, kind="orthogonal")
    assert [sorted(set(frame[name])) for name in factors] == [[60, 75, 90], [1, 10, 100], [1, 2], [*"abc"]]


def test_runs_picks_a_larger_array_or_repeats_one():
    assert len(planned([3] * 3, runs=27).drop_duplicates()) == 27
    assert planned([3] * 3, runs=36).value_counts(dropna=False).tolist() == [4] * 9
    with pytest.raises(fewfit.InputError, match="9, 18, 27"):
        planned([3] * 3, runs=10)
    with pytest.raises(fewfit.InputError, match="No orthogonal array"):
        planned([7, 7])


@pytest.mark.parametrize("levels", [[2] * 3, [3] * 4, [2, 3, 3, 3]])
def test_the_report_has_the_means_by_level(levels, tmp_path):
    frame = planned(levels)
    frame["y"] = frame["x0"] + np.random.default_rng(0).normal(0, 3, len(frame))
    study = fewfit.compare(frame, models="quadratic", out=tmp_path)
    for factor in study.findings.level_means:
        groups = frame.groupby(factor.name)["y"]
        assert_allclose([*factor.means, factor.range], [*groups.mean(), np.ptp(groups.mean())])
        assert factor.share == pytest.approx(groups.transform("mean").var() / frame["y"].var())
    assert len(study.findings.level_means) == len(levels)
    assert (tmp_path / "figures/main-effects.svg").exists()
    assert (tmp_path / "figures/half-normal.svg").exists() == (len(frame) < 10)
    assert "Means by level" in pd.ExcelFile(tmp_path / "tables.xlsx", "calamine").sheet_names


def test_a_lost_run_does_not_bias_the_means():
    frame = planned([3] * 3)
    frame["y"] = frame["x0"] + 2 * frame["x1"]
    frame.loc[0, "y"] = np.nan
    found = fewfit.compare(frame, models="ridge").findings.level_means
    assert_allclose([each.range for each in found], [20, 40, 0], atol=1e-9)


def test_a_composite_design_has_no_means_by_level():
    frame = fewfit.design({"a": (0, 1), "b": (0, 1)}, "y", kind="composite")
    assert not fewfit.compare(frame.assign(y=frame["a"]), models="ridge").findings.level_means


@pytest.mark.parametrize(("empty", "more"), [("空列", []), ("误差", ["10,3,2,2,1,70"])])
def test_a_textbook_table_with_its_empty_column_and_its_sums_is_read(empty, more, tmp_path):
    runs = ["1111,31", "1222,54", "1333,38", "2123,53", "2231,49", "2312,42", "3132,57", "3213,62", "3321,64"]
    lines = [f"{n},{','.join(run[:4])}{run[4:]}" for n, run in enumerate(runs, 1)]
    sums = ["K1,123,141,135,144,450", "K2,144,165,171,153,", "K3,183,144,144,153,", "R,20,8,12,3,"]
    (tmp_path / "l9.csv").write_text(
        "\n".join([f"试验号,A,B,C,{empty},转化率", *lines, *more, *sums]), "utf-8"
    )
    found = fewfit.compare(tmp_path / "l9.csv", models="quadratic").findings.level_means
    assert {each.name: each.range for each in found} == pytest.approx({"A": 20, "B": 8, "C": 12})
    assert found[0].f == pytest.approx(618 / 18)


def test_a_column_that_is_kept_for_a_product_is_no_factor():
    frame = planned([2] * 3, runs=8).assign(y=[3.0, 5, 4, 9, 2, 7, 6, 1])
    frame.insert(2, "x0×x1", 1 + (frame["x0"] != frame["x1"]))
    assert fewfit.compare(frame, models="ridge").dataset.schema.names == ["x0", "x1", "x2"]
