"""The response surface against statsmodels."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from designs import box_behnken, composite
from numpy.testing import assert_allclose
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import fewfit
from fewfit import QuadraticRegressor
from fewfit.estimators.surface.notation import parse_terms

FORMULA = "y ~ a + b + c + I(a*b) + I(a*c) + I(b*c) + I(a**2) + I(b**2) + I(c**2)"


def runs(coded, seed=0):
    frame = pd.DataFrame(coded, columns=["a", "b", "c"])
    noise = np.random.default_rng(seed).normal(0, 0.4, len(frame))
    return frame.assign(y=frame.eval("50 + 3*a - 2*b + a*c - 4*a**2 - b**2") + noise)


def real(frame):
    return frame[["a", "b", "c"]].to_numpy() * [10, 0.02, 150] + [60, 0.3, 900]


@pytest.mark.parametrize("coded", [box_behnken(3), composite(3), composite(3)[1:]])
def test_coefficients_and_anova_match_statsmodels(coded):
    frame = runs(coded)
    fit, expected = QuadraticRegressor().fit(real(frame), frame["y"]).history_, smf.ols(FORMULA, frame).fit()
    terms, anova = pd.DataFrame(fit["terms"]), pd.DataFrame(fit["anova"]).set_index("source")
    assert not fit["selected"]
    json.dumps(fit, allow_nan=False)
    assert_allclose(
        terms[["coefficient", "std_error", "p_value"]],
        np.c_[expected.params, expected.bse, expected.pvalues],
        atol=1e-8,
    )
    assert_allclose(terms[["lower", "upper"]], expected.conf_int(), atol=1e-8)
    partial = anova_lm(expected, typ=3).iloc[1:-1]
    assert_allclose(
        anova.loc["term", ["sum_of_squares", "f", "p_value"]].astype(float),
        partial[["sum_sq", "F", "PR(>F)"]],
        atol=1e-7,
    )
    assert_allclose(anova.loc["model", ["f", "p_value"]].astype(float), [expected.fvalue, expected.f_pvalue])
    saturated = smf.ols("y ~ C(setting)", frame.assign(setting=frame.groupby(["a", "b", "c"]).ngroup())).fit()
    lack = anova.loc["lack of fit", ["f", "p_value", "dof"]].astype(float)
    assert_allclose(lack, saturated.compare_f_test(expected))
    press = expected.get_influence().ess_press
    assert fit["statistics"]["predicted_r2"] == pytest.approx(1 - press / expected.centered_tss)
    assert fit["statistics"]["adjusted_r2"] == pytest.approx(expected.rsquared_adj)


def test_the_real_terms_give_the_prediction():
    frame = runs(composite(3))
    model, X = QuadraticRegressor().fit(real(frame), frame["y"]), real(frame) * 1.01
    total = sum(
        term["coefficient"] * X[:, term["columns"]].prod(axis=1) for term in model.history_["real_terms"]
    )
    assert_allclose(total, model.predict(X))


def test_blocks_shift_the_surface_and_are_tested_together():
    frame = runs(np.tile(box_behnken(3), (3, 1))).assign(block=np.repeat([1, 2, 3], 15))
    frame["y"] += frame["block"].map({1: 0, 2: 2, 3: -1})
    study = fewfit.compare(frame, "y", models="quadratic")
    expected = anova_lm(smf.ols(FORMULA + " + C(block)", frame).fit(), typ=3).loc["C(block)"]
    row = study.saved.history["anova"][1]
    assert study.model.schema.inputs[-1].categories == ("1", "2", "3")
    assert (row["dof"], row["f"]) == pytest.approx((2, expected["F"]))


def test_a_mixture_has_scheffes_form():
    shares = np.array([parts for parts in product(range(5), repeat=3) if sum(parts) == 4]) / 4
    frame = runs(shares)
    model = QuadraticRegressor().fit(10 + 70 * shares, frame["y"])
    expected = smf.ols("y ~ 0 + a + b + c + a:b + a:c + b:c", frame).fit()
    terms = pd.DataFrame(model.history_["terms"])
    assert terms["columns"].tolist() == [[0], [1], [2], [0, 1], [0, 2], [1, 2]]
    assert_allclose(terms[["coefficient", "std_error"]], np.c_[expected.params, expected.bse])
    assert model.history_["anova"][1]["f"] == pytest.approx(expected.f_test("a = b, b = c").fvalue)
    X = 10 + 70 * shares
    total = sum(
        term["coefficient"] * X[:, term["columns"]].prod(axis=1) for term in model.history_["real_terms"]
    )
    assert_allclose(total, expected.fittedvalues)


def test_too_few_runs_get_chosen_terms_with_their_parents():
    rng = np.random.default_rng(0)
    X, new = rng.uniform(-1, 1, (2, 20, 6))

    def truth(X):
        return 3 * X[:, 0] + 4 * X[:, 1] * X[:, 2]

    model = QuadraticRegressor().fit(X, truth(X) + rng.normal(0, 0.05, 20))
    chosen = [tuple(term["columns"]) for term in model.history_["terms"]]
    assert model.history_["selected"]
    assert {(0,), (1,), (2,), (1, 2)} <= set(chosen)
    assert np.abs(model.predict(new) - truth(new)).max() < 0.3


def fitted(frame, terms=None, **options):
    return fewfit.compare(frame, "y", models="quadratic", terms=terms, **options).saved


def effects(result):
    return {tuple(row.terms): row for row in result.description.surface.anova if row.terms}


HALF = pd.DataFrame([(*row, np.prod(row)) for row in product((-1, 1), repeat=3)] * 2, columns=list("abcd"))
CUBE = pd.DataFrame([*product((-1, 1), repeat=3), *[(0, 0, 0)] * 4], columns=list("abc"))


def with_response(frame, formula, noise=0.1):
    return frame.assign(y=frame.eval(formula) + np.random.default_rng(0).normal(0, noise, len(frame)))


def test_inflation_and_precision_match_statsmodels():
    frame = runs(composite(3)[2:])
    fit, expected = QuadraticRegressor().fit(real(frame), frame["y"]).history_, smf.ols(FORMULA, frame).fit()
    inflation = [variance_inflation_factor(expected.model.exog, at) for at in range(1, 10)]
    assert_allclose([term["vif"] for term in fit["terms"][1:]], inflation)
    mean_variance = np.mean(expected.get_prediction().se_mean ** 2)
    assert fit["statistics"]["adequate_precision"] == pytest.approx(
        np.ptp(expected.fittedvalues) / mean_variance**0.5
    )
    assert fit["statistics"]["cv"] == pytest.approx(100 * expected.scale**0.5 / frame["y"].mean())
    assert_allclose(fit["residuals"], expected.get_influence().resid_studentized_internal)


def test_aliased_interactions_share_their_effect_and_are_named():
    frame = with_response(HALF, "3*a + 2*b + a*b")
    result, expected = fitted(frame), smf.ols("y ~ a + b + c + d + a:b + a:c + a:d", frame).fit()
    assert effects(result)[(0, 1), (2, 3)].p_value == pytest.approx(expected.pvalues["a:b"])
    (chain,) = (row for row in result.description.surface.terms if row.terms == [(0, 1), (2, 3)])
    assert (chain.coefficient, chain.std_error) == pytest.approx(
        (expected.params["a:b"], expected.bse["a:b"])
    )
    # In the half that was not run, ab and cd pull opposite ways, and neither is preferred.
    assert result.predictor.point(np.array([[1.0, 1, 1, -1]])) == pytest.approx(5, abs=0.15)


def test_an_interaction_that_a_main_effect_hides_is_named():
    surface = fitted(with_response(HALF.assign(d=HALF.a * HALF.b), "a + b + d")).description.surface
    assert [(0, 1), [(3,)]] in [[alias.term, alias.partners] for alias in surface.aliases]


@pytest.mark.parametrize("terms", [None, "linear", "backward"])
def test_centre_points_give_one_test_of_curvature(terms):
    frame = with_response(CUBE, "3*a + 2*b + c - 6*b**2").assign(centre=lambda frame: frame["a"] == 0)
    anova = fitted(frame.drop(columns="centre"), terms).description.surface.anova
    (row,) = (
        row
        for row in anova
        if row.source == "curvature" or any(len(set(term)) < len(term) for term in row.terms)
    )
    expected = anova_lm(smf.ols("y ~ (a + b + c)**2 + centre", frame).fit(), typ=2).loc["centre"]
    assert (row.terms, row.dof, row.sum_of_squares) == (
        [(0, 0), (1, 1), (2, 2)],
        1,
        pytest.approx(expected["sum_sq"]),
    )


def test_categories_interact_with_factors_as_in_statsmodels():
    frame = runs(np.tile(box_behnken(3), (3, 1))).assign(oil=np.repeat(["olive", "palm", "soy"], 15))
    frame["y"] += 3 * frame["a"] * (frame["oil"] == "palm")
    found = effects(fitted(frame))
    expected = anova_lm(smf.ols(FORMULA + " + C(oil, Sum)*(a + b + c)", frame).fit(), typ=3)["F"]
    pairs = {(0,): "a", (3,): "C(oil, Sum)", (0, 3): "C(oil, Sum):a", (1, 3): "C(oil, Sum):b"}
    assert_allclose([found[term,].f for term in pairs], expected[list(pairs.values())])


def blends(**others):
    shares = [parts for parts in product(range(5), repeat=3) if sum(parts) == 4]
    rows = [(*np.divide(parts, 4), *rest) for parts in shares for rest in product(*others.values())]
    return pd.DataFrame(rows, columns=[*"abc", *others])


def test_each_category_gets_its_own_blend_surface():
    frame = blends(oven=["gas", "wood"])
    frame = with_response(frame, "10*a + 5*b + (oven == 'gas')*(8*c + 20*a*b)")
    expected = smf.ols("y ~ 0 + oven:(a + b + c + a:b + a:c + b:c)", frame).fit()
    result = fitted(frame)
    assert_allclose(
        result.predictor.point(np.c_[frame[[*"abc"]], frame["oven"] == "wood"]), expected.fittedvalues
    )
    assert result.scores.r2 > 0.99


@pytest.mark.parametrize("terms", [None, "linear", "backward"])
@pytest.mark.parametrize(
    "frame",
    [
        with_response(blends(heat=[-1, 0, 1]), "10*a + 5*b + 8*a*b + 2*a*heat + heat**2"),
        with_response(blends(heat=[-1, 1]).iloc[::3], "10*a + 5*b + 2*heat"),
        with_response(HALF[:8], "3*a + 2*b + 2*a*b"),
        with_response(CUBE, "3*a - 6*b**2"),
        runs(composite(3, 0)),
    ],
)
def test_no_result_depends_on_the_order_of_the_columns(frame, terms):
    def described(names):
        model = QuadraticRegressor(terms=terms).fit(frame[names], frame["y"])
        new = frame[names] * 0.9 + frame[names].iloc[::-1].to_numpy() * 0.1
        rows = {
            (row["source"], frozenset(tuple(sorted(names[at] for at in term)) for term in row["terms"])): row[
                "sum_of_squares"
            ]
            for row in model.history_["anova"]
        }
        return model.predict(new), rows

    names = list(frame.columns[:-1])
    (first, rows), (second, others) = described(names), described(names[::-1])
    assert_allclose(first, second, atol=1e-8)
    assert rows == pytest.approx(others, abs=1e-8)


def test_backward_elimination_matches_a_loop_over_statsmodels():
    frame = runs(composite(3))
    kept = {name: [letter for letter in "abc" if letter in name] for name in FORMULA[4:].split(" + ")}
    while True:
        p_values = smf.ols("y ~ " + " + ".join(kept), frame).fit().pvalues.set_axis(["1", *kept])
        parents = {letter for name in kept if len(name) > 1 for letter in kept[name]}
        if (free := p_values.drop(["1", *parents])).max() <= 0.1:
            break
        del kept[free.idxmax()]
    model = QuadraticRegressor(terms="backward").fit(real(frame), frame["y"])
    assert len(kept) < 9
    assert_allclose(model.predict(real(frame)), smf.ols("y ~ " + " + ".join(kept), frame).fit().fittedvalues)


def test_a_choice_of_terms_is_made_again_in_each_fold():
    frame = with_response(pd.DataFrame(box_behnken(4), columns=list("abcd")), "0*a", noise=1)
    study = fewfit.compare(frame, "y", models="quadratic", terms="backward")
    X, y = study.dataset.X, study.dataset.y
    for train, test in study.splits[:6]:
        alone = QuadraticRegressor(terms="backward").fit(X[train], y[train])
        assert_allclose(study.saved.predicted[test], alone.predict(X[test]), atol=1e-9)


NAMES = ["Temp (°C)", "hold time", "剂量"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Temp (°C), hold time*剂量, 剂量^2", [(0,), (1, 2), (2, 2)]),
        ("A B AB C² ABC", [(0,), (1,), (0, 1), (2, 2), (0, 1, 2)]),
        ("temp(°c) + HOLD TIME : A；剂量×剂量，B**2", [(0,), (0, 1), (2, 2), (1, 1)]),
        ('+ "hold time"*A, AB^2 C,', [(0, 1), (0, 1, 1), (2,)]),
        (" Full", "full"),
    ],
)
def test_terms_are_read_by_name_or_by_letter(text, terms):
    assert parse_terms(text, NAMES) == terms


def test_a_number_is_a_name_among_terms_unless_it_is_an_exponent():
    assert parse_terms("2, 450*2, 450^2", ["450", "2"]) == [(1,), (0, 1), (0, 0)]


def test_a_listed_product_brings_its_factors():
    assert list(effects(fitted(runs(composite(3)), "a*c, a^2"))) == [((0,),), ((2,),), ((0, 2),), ((0, 0),)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a, speed", "“speed” is none"),
        ("a^0", "is none"),
        ("a*", "is none"),
        ("a^2*b^2", "up to three"),
        ("oil^2", "no square"),
    ],
)
def test_terms_that_cannot_be_used_are_refused_before_any_fit(text, cause):
    frame = runs(np.tile(box_behnken(3), (2, 1))).assign(oil=np.repeat(["olive", "soy"], 15))
    with pytest.raises(fewfit.InputError, match=cause):
        fewfit.compare(frame, "y", models="ridge", terms=text)


@pytest.mark.parametrize(("signs", "kind"), [((-1, -1), "maximum"), ((1, 1), "minimum"), ((1, -1), "saddle")])
def test_the_stationary_point_is_found_and_named(signs, kind):
    coded = composite(2)
    y = (coded - [0.3, -0.5]) ** 2 @ np.multiply(signs, [2, 1]) + 0.5 * (coded - [0.3, -0.5]).prod(axis=1)
    X = np.c_[60 + 10 * coded[:, 0], 10 ** coded[:, 1]]
    (point,) = QuadraticRegressor().fit(X, y).history_["stationary"]
    assert (point["kind"], point["settings"]) == (kind, pytest.approx([63, 10**-0.5]))


def test_geometric_steps_are_a_log_scale_unless_the_response_is_straight():
    dose, rng = np.repeat(2.0 ** np.arange(6), 2)[:, None], np.random.default_rng(0)
    for truth, is_logged in ((np.log(dose[:, 0]), True), (dose[:, 0], False)):
        model = QuadraticRegressor().fit(dose, truth + rng.normal(0, 0.05, 12))
        assert model.history_["factors"][0]["is_logged"] == is_logged
