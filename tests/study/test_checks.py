import json
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset
from scipy.signal import lfilter
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.stattools import acf

import fewfit
from fewfit.study.checks import effects
from fewfit.study.diagnostics import fold_spread, ljung_box
from fewfit.study.plan import Problem
from fewfit.study.sensitivity import influences, response_curves

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]  # notes, uncollected


def table(function, rows=150, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1, 1, (3, rows))
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": function(a, b) + noise * rng.normal(size=rows)})


def checked(frame, model="ridge", **options):
    return fewfit.compare(frame, "y", models=model, folds=4, effort="quick", jobs=1, **options).checks


def influences_on(frame, predict):
    return influences(Problem(make_dataset(frame), [], {}), predict)


def check_sensitivity(found):
    return effects.sensitivity(SimpleNamespace(influences=found, result=Mock(description=Mock(law=None))))


def line(a, b):
    return 2 * a + b


@pytest.mark.parametrize(("rows", "lags"), [(300, 10), (30, 6)])
def test_ljung_box_matches_statsmodels(rows, lags):
    errors = lfilter([1], [1, -0.15], np.random.default_rng(0).normal(size=rows)) + 3
    figures = ljung_box(errors)
    expected = acorr_ljungbox(errors, lags=[lags]).iloc[0]
    assert (figures["statistic"], figures["p_value"]) == pytest.approx((expected.lb_stat, expected.lb_pvalue))
    assert figures["autocorrelation"][:lags] == pytest.approx(acf(errors, nlags=lags)[1:])


def test_a_sound_ordered_model_passes():
    found = checked(table(line), ordered=True)
    statuses = {name: check.status for name, check in found.by_name().items()}
    assert statuses == dict.fromkeys(statuses, "pass") | {"beats_ridge": "not-applicable"}
    assert len(found.residuals.figures["autocorrelation"]) == 20
    json.dumps([check.figures for check in found.by_name().values()], allow_nan=False)


def test_a_late_drift_fails_the_residuals_the_extrapolation_and_the_folds():
    frame = table(line)
    frame.loc[125:, "y"] += 0.5
    found = checked(frame, ordered=True)
    assert (found.residuals.status, found.extrapolation.status, found.folds.status) == ("fail",) * 3


def test_unordered_rows_are_not_checked_for_drift():
    found = checked(table(lambda a, b: a + 5 * np.maximum(a**2 + b**2 - 1, 0)))
    assert (found.extrapolation.status, found.residuals.status) == ("not-applicable", "not-applicable")


def test_noise_is_no_better_than_the_mean():
    assert checked(table(lambda a, b: 0 * a)).beats_mean.status == "fail"


def test_a_network_beats_ridge_only_on_a_curve():
    assert checked(table(lambda a, b: a**2 + b, rows=60), "rbf").beats_ridge.status == "pass"
    assert checked(table(line, rows=60, noise=0.5), "rbf").beats_ridge.status == "fail"


def test_outliers_are_named_by_their_row_in_the_file(tmp_path):
    frame = table(line)
    frame.loc[3, "y"] = np.nan
    frame.loc[[40, 90], "y"] += [3, -1]
    frame.to_csv(tmp_path / "trials.csv", index=False)
    found = checked(tmp_path / "trials.csv").outliers
    assert (found.status, found.figures["rows"]) == ("fail", [42, 92])
    assert "42, 92" in str(found.advice)


@pytest.mark.parametrize("rows", [40, 1000])
def test_honest_errors_rarely_fail_the_outliers_or_the_folds(rows):
    rng, statuses = np.random.default_rng(0), []
    for _ in range(50):
        predicted = rng.uniform(1, 10, rows)
        errors = 0.05 * predicted * rng.normal(size=rows)
        fold_rmse = np.sqrt((errors.reshape(5, -1) ** 2).mean(axis=1))
        table = pd.DataFrame({"x": predicted, "y": predicted + errors})
        statuses.append(fewfit.compare(table, "y", models="ridge").checks.outliers.status == "fail")
        statuses.append(fold_spread(fold_rmse, predicted + errors)[0])
    assert sum(statuses) <= 6


def test_sensitivity_figures_match_the_formula_and_ignore_the_zero():
    frame = table(lambda a, b: 100 + line(a, b), rows=500, noise=0)
    a, b, c = influences_on(frame, lambda X: 100 + line(X[:, 0], X[:, 1]))
    assert (a.importance, b.importance, c.importance) == pytest.approx((0.8**0.5, 0.2**0.5, 0), abs=0.05)
    assert a.relative_change == pytest.approx(0.05 * 2 * frame.a.abs().mean() / frame.y.mean())

    kelvin = frame.assign(a=frame.a + 273, y=frame.y - 100)
    shifted = influences_on(kelvin, lambda X: line(X[:, 0] - 273, X[:, 1]))
    assert (shifted[0].importance, shifted[0].steepness) == pytest.approx((a.importance, a.steepness))
    assert shifted[0].relative_change > 0.5
    assert check_sensitivity(shifted).status == "pass"


@pytest.mark.parametrize(
    ("predict", "advice"), [(lambda X: np.sin(20 * X[:, 1]), "range of b"), (lambda X: 0 * X[:, 0], "hardly")]
)
def test_a_jumpy_or_flat_response_fails(predict, advice):
    check = check_sensitivity(influences_on(table(lambda a, b: np.sin(20 * b)), predict))
    assert check.status == "fail"
    assert advice in str(check.advice)


def test_response_curves_cover_the_important_numbers_and_categories():
    frame = table(line).assign(b=["甲", "乙", "丙"] * 50)
    frame.loc[0, "a"] = np.nan
    dataset = make_dataset(frame)

    def predict(X):
        return 3 * np.nan_to_num(X[:, 0]) + X[:, 1]

    a, b = response_curves(dataset, predict, influences(Problem(dataset, [], {}), predict))
    assert (a.values[0], a.values[-1]) == (frame.a.min(), frame.a.max())
    assert np.diff(a.mean) == pytest.approx(3 * np.diff(a.values))
    assert b.values == dataset.schema.inputs[1].categories
    assert np.diff(b.mean) == pytest.approx([1, 1])


def test_the_number_of_predictions_is_bounded():
    dataset, counts = make_dataset(pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 401)))), []

    def predict(X):
        counts.append(len(X))
        return X.sum(axis=1)

    assert len(response_curves(dataset, predict, influences(Problem(dataset, [], {}), predict))) == 8
    assert sum(counts) < 41_000


def test_folds_that_climb_steadily_disagree_though_none_stands_out():
    y = np.random.default_rng(0).normal(0, 100, 1000)
    assert fold_spread([13, 60, 110, 150, 169], y)[0]
    assert not fold_spread([90, 60, 110, 150, 169], y)[0]


def test_an_input_on_a_log_scale_moves_by_a_share_of_its_log_range():
    frame = table(line, noise=0)
    plain = influences_on(frame, lambda X: line(X[:, 0], X[:, 1]))[0]
    logged = fewfit.compare(frame.assign(a=100**frame.a), "y", log="a", models="ridge", jobs=1)
    assert logged.findings.influences[0].steepness == pytest.approx(plain.steepness, rel=0.02)
    assert logged.checks.sensitivity.status == "pass"
