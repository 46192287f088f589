"""A formula's fit, against SciPy started from the truth."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from fewfit import FormulaRegressor, InputError
from fewfit.estimators.description import Names
from fewfit.estimators.formula.law import read_law
from fewfit.estimators.formula.named import LAWS
from fewfit.runtime import collecting_notes

X = np.linspace(0.5, 10, 40)
NOISE = np.random.default_rng(0).normal(size=40)
CASES = {
    "a*exp(-b*x) + c": (lambda x, a, b, c: a * np.exp(-b * x) + c, [8, 0.5, 2]),
    "a*b*x/(1 + b*x)": (lambda x, a, b: a * b * x / (1 + b * x), [40, 0.7]),
    "a/(1 + exp(-b*(x - c)))": (lambda x, a, b, c: a / (1 + np.exp(-b * (x - c))), [7, 1.1, 4]),
    "a*exp(-((x - b)/c)^2) + d": (
        lambda x, a, b, c, d: a * np.exp(-(((x - b) / c) ** 2)) + d,
        [5, 7, 0.6, 9],
    ),
}


def fitted(formula, y, x=X, **given):
    return FormulaRegressor(formula, random_state=0).fit(x[:, None], y, **given)


def remarks(model):
    return " ".join(map(str, model.describe(Names("formula", ["x1"], "y")).law.remarks))


def values(by_name):
    return np.array(list(by_name.values()))


@pytest.mark.parametrize("formula", CASES)
def test_parameters_and_errors_are_scipys(formula):
    function, truth = CASES[formula]
    y = function(X, *truth) + 0.1 * NOISE
    expected, covariance = optimize.curve_fit(function, X, y, truth, xtol=1e-14, ftol=1e-14)
    model = fitted(formula, y)
    np.testing.assert_allclose(values(model.parameters_), expected, 1e-6)
    np.testing.assert_allclose(values(model.standard_errors_), np.sqrt(np.diag(covariance)), 1e-4)


@pytest.mark.parametrize("formula", CASES)
@pytest.mark.parametrize(("across", "up"), [(3600, 1e-6), (1e-6, 3600)])
def test_units_change_no_prediction(formula, across, up):
    function, truth = CASES[formula]
    y = function(X, *truth) + 0.1 * NOISE
    found = fitted(formula, up * y, across * X).predict(across * X[:, None])
    np.testing.assert_allclose(found / up, fitted(formula, y).predict(X[:, None]), 1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_wave_is_not_given_as_its_faster_alias(seed):
    x = np.arange(1.0, 41)
    model = FormulaRegressor("a*sin(2*pi*x/T) + b", random_state=seed)
    assert abs(
        model.fit(x[:, None], np.sin(2 * np.pi * x / 9) + 0.1 * NOISE).parameters_["T"]
    ) == pytest.approx(9, 0.01)


def test_a_lines_intervals_are_students():
    line = stats.linregress(X, y := 1 + 2 * X + NOISE)
    expected = line.slope + stats.t.ppf([0.025, 0.975], 38) * line.stderr
    np.testing.assert_allclose(fitted("a + b*x", y).intervals_["b"], expected, 1e-4)


def test_a_curves_interval_ends_where_the_f_test_rejects():
    x, y = X[::6], (40 * X / (3 + X) + 2 * NOISE)[::6]
    model = fitted("top*x/(half + x)", y, x)

    def squares(half):
        return np.linalg.lstsq((x / (half + x))[:, None], y)[1][0]

    least = squares(model.parameters_["half"])
    ratios = [(squares(end) - least) / (least / 5) for end in model.intervals_["half"]]
    np.testing.assert_allclose(ratios, stats.f.ppf(0.95, 1, 5), 1e-3)


def test_noise_in_proportion_widens_the_intervals_and_leaves_the_usual_errors():
    y = X**3 * (1 + 0.1 * NOISE)
    model, covariance = fitted("a*x^3", y), optimize.curve_fit(lambda x, a: a * x**3, X, y)[1]
    assert model.standard_errors_["a"] == pytest.approx(covariance.item() ** 0.5, 1e-5)
    assert np.ptp(model.intervals_["a"]) > 1.4 * 4 * model.standard_errors_["a"]
    assert "noise is uneven" in remarks(model)


@pytest.mark.parametrize(
    ("formula", "mean", "sd"),
    [("a*exp(b*x)", np.exp(X[::7]), 0.05 * np.exp(X[::7])), ("1/y = a + b/x", 1 / (0.1 + 1 / X[::7]), 0.1)],
)
def test_six_rows_of_uneven_noise_keep_their_coverage(formula, mean, sd):
    noises = sd * np.random.default_rng(0).normal(size=(40, 6))
    ends = np.array([fitted(formula, mean + noise, X[::7]).intervals_["b"] for noise in noises])
    assert np.mean((ends[:, 0] < 1) & (ends[:, 1] > 1)) >= 0.85


def test_residuals_that_follow_a_curve_are_named():
    y = 0.9 * (1 - np.exp(-0.3 * X)) + 0.005 * NOISE
    assert "follow a curve" in remarks(fitted("1 - exp(-k*x)", y))
    assert not remarks(fitted("a*(1 - exp(-k*x))", y))


@pytest.mark.parametrize(
    ("formula", "column", "message"),
    [
        ("log(y) = a - E/(8.314*T)", "T (°C)", "not in kelvin"),
        ("arrhenius", "1000/T", "temperature itself"),
        ("arrhenius", "T (Rankine)", "°C or in K"),
        ("first-order", "year", "nearer zero"),
    ],
)
def test_an_input_counted_from_the_wrong_zero_is_refused(formula, column, message):
    with pytest.raises(InputError, match=message):
        FormulaRegressor(formula, random_state=0).fit(pd.DataFrame({column: 2000 + X}), np.exp(-0.4 * X))


def test_standard_deviations_weight_the_rows():
    function, truth = CASES["a*exp(-b*x) + c"]
    y = function(X, *truth) + (sd := X / 20) * NOISE
    expected, covariance = optimize.curve_fit(function, X, y, truth, sd)
    model = fitted("a*exp(-b*x) + c", y, sd=sd)
    np.testing.assert_allclose(values(model.parameters_), expected, 1e-5)
    np.testing.assert_allclose(values(model.standard_errors_), np.sqrt(np.diag(covariance)), 1e-4)


def test_a_parameter_takes_one_value_for_each_level():
    frame = pd.DataFrame({"浓度": X, "sorbent": ["clay", "char"] * 20})
    y = np.where(frame["sorbent"] == "clay", 20, 50) * 0.7 * X / (1 + 0.7 * X)
    model = FormulaRegressor("q[sorbent]*K*浓度/(1 + K*浓度)").fit(frame, y)
    assert model.parameters_ == pytest.approx({"q[clay]": 20, "q[char]": 50, "K": 0.7})


def test_fixed_values_and_bounds_hold():
    y = 3 * X**1.5 + NOISE
    assert fitted("a*x^b; b = 2", y).parameters_ == pytest.approx({"a": X**2 @ y / (X**4).sum(), "b": 2})
    model = FormulaRegressor("a*x^b", bounds={"b": (None, 1.2)}).fit(X[:, None], y)
    assert model.parameters_["b"] == pytest.approx(1.2)
    assert "lie on a bound" in remarks(model)


def test_parameters_that_only_occur_together_are_named():
    model = fitted("a*b*x + c", 1 + 2 * X + NOISE)
    assert list(np.isinf(values(model.standard_errors_))) == [True, True, False]
    assert "cannot tell these parameters apart: a, b." in remarks(model)


@pytest.mark.parametrize("name", LAWS)
def test_each_named_law_gives_its_parameters_back(name):
    x = 280 + 10 * X if name == "arrhenius" else X
    law = read_law(LAWS[name].formula, ())
    truth = dict(zip(law.parameters, [9, 0.5, 2, 1.5], strict=False))
    left, right = law.along(read_law("a*z", ["z"]).right.operands[1]).text("y", truth).split(" = ")
    y = eval(right.replace("^", "**"), dict(vars(np)), {"z": x})
    y = {"y": np.asarray, "log(y)": np.exp, "log10(y)": lambda y: 10**y}[left](y)
    with collecting_notes():
        model = FormulaRegressor(name, random_state=0).fit(pd.DataFrame({"z (K)": x}), y)
    assert model.parameters_ == pytest.approx(truth, 1e-5)


def test_the_search_offers_a_named_law():
    model = FormulaRegressor(random_state=0).fit(X[:, None], 7 / (1 + np.exp(-2 * (X - 4))) + 0.02 * NOISE)
    assert str(model.describe(Names("formula", ["x"], "y")).structure) == "the named law logistic"


@pytest.mark.parametrize("start", [300, 1.7e9])
def test_a_found_formula_is_printed_as_it_predicts(start):
    x = start + 10 * X
    model = FormulaRegressor(random_state=0).fit(x[:, None], 2 + np.exp(X / 4) + 0.02 * NOISE)
    left, _, right = model.formula_.rpartition(" = ")
    value = eval(right.replace("^", "**"), dict(vars(np)), {"x1": x})
    np.testing.assert_allclose(np.exp(value) if left else value, model.predict(x[:, None]), atol=0.005)
    assert not re.search(r"e\+1[2-9]", right)


def test_a_name_may_hold_a_semicolon_and_a_category_one_level():
    frame = pd.DataFrame({"a;b": X, "kind": "clay"})
    assert FormulaRegressor('k[kind]*"a;b"; k > 0').fit(frame, 2 * X).parameters_ == pytest.approx(
        {"k[clay]": 2}
    )


def test_where_a_formula_is_undefined_there_is_no_prediction():
    assert list(np.isnan(fitted("a*log(x)", np.log(X)).predict([[2], [-2]]))) == [False, True]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').getcwd()*a*x", "Cannot read"),
        ("a*x +", "Cannot read"),
        ("a*x" + "+x" * 600, "1,000 characters"),
        ("exp(" * 60 + "a*x" + ")" * 60, "deep|Cannot read"),
        ("asin(" * 12 + "a*x" + ")" * 12, "deep"),
        ("a*x^b; b", "After a semicolon"),
        ("a/2pi*x", "Cannot read"),
        ("a*x^-2b", "Cannot read"),
        ("a*K*x1/(1 + Kx1)", "lack a"),
        ("2*x1", "needs 1 to"),
        ("a*b", "names no column"),
        ("a*x; c > 0", "no parameter"),
        ("a*x; a > 2; a < 1", "within its bounds"),
        ("a*log(-x)", "cannot be computed"),
        ("y*y = a*x", "left side"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(InputError, match=message):
        fitted(formula, X)


def test_a_found_formulas_text_gives_its_predictions():
    frame = pd.DataFrame({"heat": 300 + 9 * X, "dose": np.exp(NOISE)})
    model = FormulaRegressor(random_state=0).fit(
        frame, np.exp(X / 5 + NOISE[::-1] / 20) * frame["dose"] ** 0.5
    )
    left, _, right = model.formula_.rpartition(" = ")
    value = eval(right.replace("^", "**"), dict(vars(np)), dict(frame))
    np.testing.assert_allclose(np.exp(value) if left else value, model.predict(frame), 1e-3)
