"""Split plots and screening designs, against statsmodels, the classical ANOVA and simulation."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import hadamard

import fewfit
from fewfit import QuadraticRegressor
from fewfit.experiments.orthogonal import arrays_for

pytestmark = pytest.mark.usefixtures("few_trees")

PLACKETT_BURMAN = 2.0 * arrays_for([2] * 11)[0] - 1


def split_plot(seed=0, ovens=(-1, 1) * 3):
    rng = np.random.default_rng(seed)
    rows = [(plot, oven, *run) for plot, oven in enumerate(ovens, 1) for run in product((-1, 1), repeat=2)]
    frame = pd.DataFrame(rows, columns=["plot", "oven", "x", "z"])
    drift = rng.normal(0, 2, len(ovens))[frame["plot"] - 1]
    return frame.assign(
        y=50 + frame["x"] + 0.4 * frame["x"] * frame["z"] + drift + rng.normal(0, 0.5, len(frame))
    )


def by_term(history):
    return {row["terms"][0]: row for row in history["anova"] if row["terms"]}


def with_plots(frame, terms=None):
    return QuadraticRegressor(terms=terms).fit(frame[["oven", "x", "z"]], frame["y"], frame["plot"]).history_


@pytest.mark.parametrize("ovens", [(-1, 1) * 3, (-1, 0, 1) * 3])
def test_a_balanced_split_plot_has_the_classical_tests(ovens):
    frame = split_plot(ovens=ovens)
    found, means = by_term(with_plots(frame)), frame.groupby("plot").mean()
    between = smf.ols("y ~ oven" + " + I(oven**2)" * (0 in ovens), means).fit()
    inside = smf.ols("y ~ C(plot) + x*z + x:oven + z:oven", frame).fit()
    assert (found[0,]["p_value"], found[0,]["error_dof"]) == pytest.approx(
        (between.pvalues["oven"], between.df_resid), rel=1e-5
    )
    assert (found[1, 2]["p_value"], found[1, 2]["error_dof"]) == pytest.approx(
        (inside.pvalues["x:z"], inside.df_resid), rel=1e-5
    )


def test_a_category_that_is_hard_to_change_gets_one_test_against_the_plots():
    frame = split_plot(ovens=(-1, 0, 1) * 3)
    expected = stats.f_oneway(*(each["y"] for _, each in frame.groupby("plot").mean().groupby("oven")))
    frame["oven"] = frame["oven"].map({-1: "gas", 0: "wood", 1: "coal"})
    row = by_term(fewfit.compare(frame, "y", group="plot", models="quadratic").saved.history)[0,]
    assert (row["dof"], row["error_dof"], row["p_value"]) == pytest.approx((2, 6, expected.pvalue), rel=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_an_unbalanced_split_plot_has_statsmodels_estimates():
    frame = split_plot(1).drop([0, 5, 6, 19])
    found = with_plots(frame)
    expected = smf.mixedlm("y ~ (oven + x + z)**2", frame, groups="plot").fit(method="powell", ftol=1e-12)
    assert_allclose([each["coefficient"] for each in found["terms"]], expected.fe_params, atol=1e-5)
    variances = found["variances"]["between"], found["variances"]["within"]
    assert variances == pytest.approx((expected.cov_re.iloc[0, 0], expected.scale), rel=1e-3)


def test_an_inert_factor_that_is_hard_to_change_is_seldom_kept_or_significant():
    found = [by_term(with_plots(split_plot(seed).drop([3, 9]), "backward")) for seed in range(60)]
    assert sum(each[0,]["p_value"] < 0.05 for each in found if (0,) in each) <= 7
    assert all(each[1,]["p_value"] < 0.05 for each in found)


def test_a_factor_with_one_plot_for_each_level_gets_no_test():
    found = with_plots(split_plot(ovens=(-1, 1)), "linear")
    assert by_term(found)[0,]["p_value"] is None and by_term(found)[1,]["error_dof"] == 4
    assert found["variances"]["between"] is None


@pytest.mark.parametrize(
    ("name", "others", "options"),
    [
        ("Whole Plots", {}, {}),
        ("WP", {"StdOrder": range(1, 25), "Blocks": 1}, {}),
        ("Group", {"Std": range(1, 25), "Run": range(24, 0, -1)}, {}),
        ("Block", {}, {}),
        ("shift", {}, {"block": "shift"}),
    ],
)
def test_whole_plots_are_known_however_they_are_written(name, others, options):
    frame = split_plot()
    table = pd.DataFrame(others, frame.index).join(frame.rename(columns={"plot": name}))
    study = fewfit.compare(table, "y", models="quadratic", **options)
    assert study.dataset.schema.names == ["oven", "x", "z"] and not study.verdict.questions
    assert by_term(study.saved.history)[0,]["p_value"] == pytest.approx(
        by_term(with_plots(frame))[0,]["p_value"]
    )


def test_blocks_that_must_stay_blocks_name_the_factor_that_they_hide():
    study = fewfit.compare(split_plot(), "y", models="quadratic", block="plot", ungrouped=True)
    assert any("hide the effect of oven" in str(note) for note in study.notes)


def test_lenths_standard_error_follows_its_definition():
    X = hadamard(16)[:, 1:].astype(float)
    y = X[:, :3] @ [4, -3, 2] + np.random.default_rng(0).normal(size=16)
    sizes = np.abs(X.T @ y / 16)
    expected = 1.5 * np.median(sizes[sizes < 2.5 * 1.5 * np.median(sizes)])
    first = QuadraticRegressor().fit(X, y).history_["terms"][1]
    assert first["std_error"] == pytest.approx(expected)
    assert first["upper"] - first["coefficient"] == pytest.approx(stats.t.ppf(0.975, 5) * expected)


@pytest.mark.parametrize("factors", [7, 11])
def test_a_screening_design_finds_real_factors_and_few_others(factors):
    X, rng, false = PLACKETT_BURMAN[:, :factors], np.random.default_rng(0), 0
    for _ in range(60):
        found = by_term(QuadraticRegressor().fit(X, 4 * X[:, 0] + rng.normal(size=12)).history_)
        significant = {term for term, row in found.items() if row["p_value"] < 0.05}
        assert (0,) in significant
        false += len(significant) - 1
    assert false / 60 / (factors - 1) < 0.08


def test_a_product_of_active_factors_takes_the_place_of_those_that_it_passed_for():
    X = PLACKETT_BURMAN
    y = 3 * X[:, 0] + 3 * X[:, 1] + 2 * X[:, 0] * X[:, 1] + np.random.default_rng(0).normal(0, 0.2, 12)
    assert list(by_term(QuadraticRegressor().fit(X, y).history_)) == [(0,), (1,), (0, 1)]


def test_an_unreplicated_factorial_gets_every_effect():
    X = np.array(list(product((-1.0, 1.0), repeat=3)))
    found = by_term(
        QuadraticRegressor().fit(X, 5 * X[:, 0] + np.random.default_rng(0).normal(0, 0.3, 8)).history_
    )
    assert len(found) == 7 and {row["method"] for row in found.values()} == {"lenth"}


def test_kenward_and_rogers_errors_follow_the_papers_matrices():
    frame = split_plot(1).drop([0, 5, 6, 19])
    found, Z = with_plots(frame, "linear"), pd.get_dummies(frame["plot"]).to_numpy(float)
    X, G = np.c_[np.ones(len(frame)), frame[["oven", "x", "z"]]], [Z @ Z.T, np.eye(len(frame))]
    inverse = np.linalg.inv(found["variances"]["between"] * G[0] + found["variances"]["within"] * G[1])
    plain = np.linalg.inv(X.T @ inverse @ X)
    residual = inverse - inverse @ X @ plain @ X.T @ inverse
    W = np.linalg.inv([[np.trace(residual @ a @ residual @ b) / 2 for b in G] for a in G])
    bias = sum(
        W[i, j] * X.T @ inverse @ G[i] @ residual @ G[j] @ inverse @ X for i, j in product((0, 1), repeat=2)
    )
    slopes = np.array([(plain @ X.T @ inverse @ each @ inverse @ X @ plain).diagonal() for each in G])
    terms = pd.DataFrame(found["terms"])
    assert_allclose(terms["std_error"] ** 2, (plain + 2 * plain @ bias @ plain).diagonal())
    assert_allclose(
        terms["error_dof"], 2 * plain.diagonal() ** 2 / np.einsum("ia,ij,ja->a", slopes, W, slopes)
    )


@pytest.mark.parametrize("options", [{}, {"group": "Whole plot"}])
def test_plots_may_be_numbered_again_in_each_block(options):
    frame = split_plot(ovens=(-1, 1, 1, -1, -1, 1, 1, -1))
    frame["Block"], frame["Whole plot"] = np.divmod(frame.pop("plot") + 1, 2)
    study = fewfit.compare(frame, "y", models="quadratic", **options)
    assert study.dataset.schema.names == ["oven", "x", "z", "Block"]
    assert by_term(study.saved.history)[0,]["error_dof"] == pytest.approx(3)


@pytest.mark.parametrize("blocks", [{"Block": np.repeat([1, 2, 3], 9)}, {}])
def test_a_field_trials_main_plot_and_sub_plot_are_its_factors(blocks):
    frame = pd.DataFrame(
        list(product(["dry", "damp", "wet"], ["no", "low", "high"])) * 3, columns=["Main plot", "Sub plot"]
    )
    noise = np.random.default_rng(0).normal(0, 0.3, 27)
    frame = frame.assign(
        **blocks, y=3 * (frame["Main plot"] == "wet") + 2 * (frame["Sub plot"] == "no") + noise
    )
    study = fewfit.compare(frame, "y", models="quadratic")
    assert study.dataset.schema.names[:2] == ["Main plot", "Sub plot"]
    assert by_term(study.saved.history)[0,]["error_dof"] == pytest.approx(4 if blocks else 18)


def test_whey_protein_is_no_whole_plot():
    frame = (
        split_plot(ovens=(1, 2, 3)).rename(columns={"plot": "WP"}).assign(oven=lambda runs: 10 - runs["WP"])
    )
    assert not fewfit.compare(frame, "y", models="quadratic").dataset.group


def test_terms_that_were_selected_to_predict_get_no_p_values():
    X, y = np.random.default_rng(0).normal(size=(20, 6)), np.random.default_rng(1).normal(size=20)
    found = QuadraticRegressor().fit(X, y + 3 * X[:, 0] * X[:, 1]).history_
    assert (0, 1) in by_term(found) and {row["p_value"] for row in found["anova"] + found["terms"]} == {None}


def test_the_users_own_surface_names_its_terms_by_the_columns():
    study = fewfit.compare(
        split_plot().drop(columns="plot"), "y", models={"q": QuadraticRegressor(terms="x*z")}
    )
    assert list(by_term(study.saved.history)) == [(1,), (2,), (1, 2)]
