"""A calibration, read backwards."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import fewfit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_trees")]

STANDARDS = np.repeat(np.linspace(0, 10, 7), 3)
CURVES = {
    "straight": lambda x: 2 + 3 * x,
    "saturating": lambda x: 40 * x / (6 + x),
    "peak": lambda x: 25 - (x - 4) ** 2,
}


def read(curve, conc, rng):
    return pd.DataFrame({"conc": conc, "signal": CURVES[curve](conc) + rng.normal(0, 0.3, len(conc))})


@cache
def calibrated(curve, model="quadratic", seed=0):
    return fewfit.compare(
        read(curve, STANDARDS, np.random.default_rng(seed)), models=model, effort="quick", jobs=1
    ).model


def solved(model, *signals):
    return model.predict(pd.DataFrame({"signal": signals}), solve_for="Conc")


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_line_gives_the_classical_value_and_nearly_its_interval(repeats):
    frame = read("straight", STANDARDS, np.random.default_rng(0))
    model = fewfit.compare(frame, models="quadratic", terms="linear").model
    line = smf.ols("signal ~ conc", frame).fit()
    level, slope = line.params
    readings = pd.DataFrame({"sample": "s1", "signal": 15 + np.linspace(-1, 1, repeats) * (repeats > 1)})
    found = model.predict(readings, solve_for="conc", replicates="sample")
    assert_allclose(found["prediction"], (15 - level) / slope)
    leverage = 1 / 21 + (15 - frame["signal"].mean()) ** 2 / slope**2 / (21 * STANDARDS.var())
    half = stats.t.ppf(0.95, 19) * np.sqrt(line.scale * (1 / repeats + leverage)) / slope
    assert_allclose((found["upper"] - found["lower"]) / 2, half, rtol=0.12)
    assert found["in_range"].all() and "remark" not in found


@pytest.mark.parametrize(("curve", "name"), [("straight", "ridge"), ("saturating", "auto")])
def test_the_interval_covers_about_nine_in_ten(curve, name):
    covered = []
    for seed in range(16):
        rng = np.random.default_rng(100 + seed)
        unknowns = read(curve, rng.uniform(0, 10, 200), rng)
        found = calibrated(curve, name, seed).predict(unknowns, solve_for="conc")
        covered.append(found["conc"].between(found["lower"], found["upper"]).mean())
    assert 0.85 <= np.mean(covered) <= 0.95


def test_the_value_gives_the_reading_back():
    model = calibrated("saturating", "auto")
    found = solved(model, 3, 12, 22)
    assert_allclose(
        model.predict(pd.DataFrame({"conc": found["prediction"]}))["prediction"], [3, 12, 22], 1e-6
    )


def test_a_reading_beyond_the_standards_has_only_one_limit():
    found = solved(calibrated("straight"), 38, 500, -4, np.nan)
    assert found["remark"].tolist() == ["above the standards"] * 2 + ["below the standards", "no reading"]
    assert_allclose(found[["lower", "upper"]], [[10, np.inf], [10, np.inf], [-np.inf, 0], [np.nan] * 2])
    assert found["prediction"][0] == pytest.approx(12, abs=0.3) and not found["in_range"].any()


def test_a_curve_that_turns_gives_an_answer_only_where_there_is_one():
    found = solved(calibrated("peak"), 21, 0, 30)
    assert found["remark"].tolist() == ["several values give this reading", "", "no value gives this reading"]
    assert_allclose(found["prediction"], [np.nan, 9, np.nan], atol=0.1)
    assert found["lower"][0] < 2 and found["upper"][0] > 6
    assert found["in_range"].tolist() == [False, True, False]


def test_other_inputs_come_from_the_row_and_each_measured_response_counts():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"conc": rng.uniform(1, 10, 60), "heat": rng.uniform(20, 40, 60)})
    frame["coarse"] = frame["conc"] * frame["heat"] + rng.normal(0, 10, 60)
    frame["fine"] = frame["conc"] + frame["heat"] + rng.normal(0, 0.03, 60)
    model = fewfit.compare(frame, ["coarse", "fine"], models="quadratic").model
    new = pd.DataFrame({"heat": [25, 35], "coarse": [125, 175], "fine": [30, 40]})
    both, one = (model.predict(rows, solve_for="conc") for rows in (new, new.drop(columns="fine")))
    assert_allclose(both["prediction"], 5, atol=0.03)
    assert_allclose(one["prediction"], 5, atol=0.3)
    assert (both["upper"] - both["lower"] < (one["upper"] - one["lower"]) / 3).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"solve_for": "signal"}, "takes an input that is a number: conc"),
        ({"solve_for": "conc", "explain": True}, "cannot be used together"),
        ({"solve_for": "conc", "level": 90}, "between 0 and 1"),
        ({"replicates": "signal"}, "only together with"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(options, cause):
    with pytest.raises(fewfit.InputError, match=cause):
        calibrated("straight").predict(pd.DataFrame({"signal": [5]}), **options)


def test_match_lists_only_settings_that_match():
    assert_allclose(fewfit.optimize(calibrated("straight"), match=17).settings["prediction"], [17], atol=0.02)
    assert_allclose(sorted(fewfit.optimize(calibrated("peak"), match=21).settings["conc"]), [2, 6], atol=0.1)
    answer = fewfit.optimize(calibrated("peak"), match=40)
    assert len(answer.settings) == 1 and "The closest gives" in " ".join(map(str, answer.notes))


def test_standards_at_whole_numbers_are_no_ids():
    frame = read("straight", np.repeat(np.arange(1, 11), 4), np.random.default_rng(0))
    study = fewfit.compare(frame, models="ridge")
    assert study.model.schema.names == ["conc"] and not study.verdict.questions


def test_replicates_are_told_apart_by_their_text_and_must_agree(tmp_path):
    frame = read("straight", STANDARDS, np.random.default_rng(0))
    model = fewfit.compare(frame, models="quadratic", terms="linear").model
    low, high = frame["signal"].quantile([0.2, 0.8])
    rows = [("1.1", low), ("1.10", high), ("a", low), ("A ", low + 0.1), ("b", low), ("b", high)]
    rows += [("c", low), ("c", 9 * high)]
    pd.DataFrame(rows, columns=["sample", "signal"]).to_csv(file := tmp_path / "readings.csv", index=False)
    found, alone = (model.predict(file, solve_for="conc", replicates=by) for by in ("sample", None))
    assert_allclose(
        found["prediction"][:4], [*alone["prediction"][:2], *[alone["prediction"][2:4].mean()] * 2]
    )
    assert found["remark"].tolist() == [""] * 4 + ["the replicates disagree"] * 4
    assert found[["prediction", "lower"]][4:].isna().all(axis=None) and not found["in_range"][4:].any()
    assert model.predict(frame[["signal"]][:0], solve_for="conc").empty
