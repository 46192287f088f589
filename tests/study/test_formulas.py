"""A formula is a model like any other."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fewfit
from fewfit import FormulaRegressor, InputError, compare

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("few_trees")]
NOISE = np.random.default_rng(0).normal(size=40)
HOURS = np.random.default_rng(1).uniform(1, 10, 40)
DECAY = pd.DataFrame({"hours": HOURS, "assay": 100 * np.exp(-0.05 * HOURS) + 0.5 * NOISE})


def study_of(frame, formula, **options):
    return compare(frame, formula=formula, **{"models": "formula", "effort": "quick"} | options)


def estimates(study):
    return study.parameters.set_index("name")["value"].to_dict()


@pytest.fixture(scope="module")
def decay():
    return study_of(DECAY, "C0*exp(-k*hours)")


def test_six_rows_give_their_parameters_and_say_what_was_not_tested(run, tmp_path):
    Ce, qe = [2.1, 6.3, 15.2, 33, 61.5, 104], [14.8, 29.5, 43.9, 54.6, 58.8, 62.9]
    pd.DataFrame({"Ce (mg/L)": Ce, "qe": qe}).to_csv("isotherm.csv", index=False)
    status, out, _ = run(
        "fit", "isotherm.csv", "--formula", "langmuir", "--formula", "KF*Ce^n", "--out", "done"
    )
    (qmax, _), _ = optimize.curve_fit(lambda x, q, K: q * K * x / (1 + K * x), Ce, qe, [60, 0.1])
    assert status == 0
    assert f"{qmax:.2f}" in out and "ΔAICc" in out and "could not be tested" in out
    assert "Correlations of the parameters" in (tmp_path / "done/report.html").read_text(encoding="utf-8")
    assert "qmax" in json.dumps(json.loads((tmp_path / "done/results.json").read_bytes()))


def test_each_fold_has_a_fit_of_its_own(decay):
    train, test = decay.splits[0]
    own = FormulaRegressor("C0*exp(-k*hours)").fit(DECAY.iloc[train, :1], DECAY["assay"].iloc[train])
    np.testing.assert_allclose(
        decay.results["formula"].out_of_fold[test], own.predict(DECAY.iloc[test]), 1e-7
    )


def test_a_lines_band_is_the_textbooks_also_beyond_the_data():
    y, at = 1 + 2 * HOURS + NOISE, np.array([5, 40.0])
    line = stats.linregress(HOURS, y)
    sd = np.std(y - line.intercept - line.slope * HOURS, ddof=2)
    half = stats.t.ppf(0.95, 38) * sd * np.sqrt(1 + 1 / 40 + (at - HOURS.mean()) ** 2 / (40 * HOURS.var()))
    got = study_of(DECAY.assign(assay=y), "a + b*hours").model.predict(pd.DataFrame({"hours": at}))
    np.testing.assert_allclose(got["upper"] - got["prediction"], half, 5e-3)
    assert list(got["in_range"]) == [True, False]


def test_a_shelf_life_is_solved_beyond_the_data(decay):
    found = decay.model.predict(pd.DataFrame({"assay": [50]}), solve_for="hours").iloc[0]
    C0, k = estimates(decay).values()
    assert found["prediction"] == pytest.approx(np.log(C0 / 50) / k, 1e-3)
    assert found["lower"] < np.log(2) / 0.05 < found["upper"] < 15
    assert not found["in_range"]


def test_a_threshold_near_a_plateau_keeps_its_value_and_its_lower_limit():
    t = np.linspace(1, 10, 12)
    frame = pd.DataFrame(
        {"t": t, "y": 50 * (1 - np.exp(-0.3 * t)) + np.random.default_rng(1).normal(0, 0.5, 12)}
    )
    study = study_of(frame, "qe*(1 - exp(-k*t))")
    found, (qe, k) = (
        study.model.predict(pd.DataFrame({"y": [49.5]}), solve_for="t").iloc[0],
        estimates(study).values(),
    )
    assert (found["prediction"], found["upper"]) == pytest.approx((-np.log(1 - 49.5 / qe) / k, np.inf), 1e-3)
    assert study.model.predict(pd.DataFrame({"t": [found["lower"]]}))["upper"][0] == pytest.approx(49.5, 1e-3)


def test_a_row_where_it_is_undefined_does_not_spoil_a_check():
    model = study_of(DECAY, "a + b*sqrt(hours)").model
    later = DECAY.assign(assay=DECAY["assay"] + 9, hours=np.r_[-1, HOURS[1:]])
    assert "nan" not in str((found := fewfit.check(model, later)).figures).lower()
    assert not found.holds


def test_it_is_saved_and_optimised(decay, tmp_path):
    decay.model.save(tmp_path / "m.fewfit")
    model, new = fewfit.load(tmp_path / "m.fewfit"), pd.DataFrame({"hours": [0, 3, 99]})
    pd.testing.assert_frame_equal(model.predict(new), decay.model.predict(new))
    assert fewfit.optimize(model, maximize=True).settings["hours"].iloc[0] == pytest.approx(HOURS.min(), 0.02)


def test_no_setting_is_proposed_where_it_is_undefined():
    model = study_of(DECAY.assign(assay=np.sqrt(HOURS - 0.9) + NOISE / 99), "a*sqrt(hours - b)").model
    found = fewfit.optimize(model, maximize=True, ranges={"hours": (0, 2)}, extrapolate=True).settings
    assert found["hours"][0] == 2 and found["prediction"].notna().all()


def test_auto_shows_what_a_law_misses_and_a_correction_learns_it():
    bent = DECAY.assign(assay=DECAY["assay"] + 4 * np.sin(HOURS))
    study = study_of(bent, "first-order", models="formula,formula-plus,auto")
    assert (study.checks.law.status, study.model.verdict.grade) == ("fail", "care")
    assert study.results["formula-plus"].scores.rmse < 0.4 * study.results["first-order"].scores.rmse
    assert study_of(DECAY, "first-order", models=()).checks.law.status == "pass"


def test_aicc_is_the_textbooks_and_allows_for_a_left_side():
    study = study_of(DECAY, ["a + b*hours", "log(assay) = a + b*hours"])
    for name, y, jacobian in [
        ("formula", DECAY["assay"], 0),
        ("formula-2", np.log(DECAY["assay"]), np.log(DECAY["assay"]).sum()),
    ]:
        residuals = y - np.polyval(np.polyfit(HOURS, y, 1), HOURS)
        likelihood = stats.norm.logpdf(residuals, 0, np.std(residuals)).sum() - jacobian
        assert study.results[name].description.law.aicc == pytest.approx(-2 * likelihood + 6 + 24 / 36)


def test_lives_that_were_cut_short_give_the_likeliest_arrhenius_law():
    celsius = np.repeat([150.0, 170, 190, 220], 10)
    inverse, end = 1 / (8.617333262e-5 * (celsius + 273.15)), 9000
    life = np.exp(-14 + 0.86 * inverse + 0.4 * NOISE)
    frame = pd.DataFrame({"temp (°C)": celsius, "hours": life.clip(0, end), "failed": life < end})
    study = study_of(frame, "arrhenius", target="hours", censored={"failed": False})

    def deviance(p):
        z = (np.log(frame["hours"]) - p[0] - p[1] * (inverse - 26)) / p[2]
        return -np.where(frame["failed"], stats.norm.logpdf(z) - np.log(p[2]), stats.norm.logsf(z)).sum()

    best = optimize.minimize(deviance, [8, 0.8, 0.4], method="Nelder-Mead", tol=1e-9).x
    assert (~frame["failed"]).sum() > 5
    assert estimates(study)["Ea"] == pytest.approx(best[1], 1e-5)
    frozen = study.model.predict(pd.DataFrame({"temp (°C)": [-20]}))["prediction"]
    found = study.model.predict(pd.DataFrame({"hours": frozen}), solve_for="temp (°C)")
    assert found["prediction"][0] == pytest.approx(-20, abs=0.01)


def test_a_column_of_deviations_weights_the_rows_and_is_no_input():
    study = study_of(DECAY.assign(error=HOURS / 5), "a + b*hours", target="assay", sd="error")
    assert study.model.schema.names == ["hours"]
    assert list(estimates(study).values()) == pytest.approx(
        np.polyfit(HOURS, DECAY["assay"], 1, w=5 / HOURS)[::-1]
    )


def test_a_regressor_that_the_user_set_up_joins_the_models():
    study = compare(DECAY, models={"mine": FormulaRegressor("C0*exp(-k*hours)", bounds={"C0": (100, 100)})})
    assert estimates(study) == pytest.approx({"k": 0.05, "C0": 100}, 0.02)


def test_a_formula_that_was_found_is_shown_beside_auto(run, trials):
    trials.to_csv("trials.csv", index=False)
    status, out, _ = run("fit", "trials.csv", "--models", "formula", "--effort", "quick")
    assert status == 0
    assert re.search(r"Against auto.*\n─+\n *\d+ +[\d.]+ +[+-]\d+%", out)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a*exp(-k*hours) + b*Tmp", {}, "“Tmp” looks like the column “Temp”"),
        ("a*exp(-k*hours) + b*Tmp", {"settable": "Temp"}, "looks like the column"),
        ("a*hours", {"sd": "assay"}, "is the target"),
        ("a*Temp", {"sd": "Temp"}, "holds the standard deviations"),
        ("a*exp(-k*hou) + b*Temp", {}, "“hou” looks like"),
        ("langmuir", {}, "Name the column that x stands for"),
        ("arrhenius(Temp)", {}, "°C or in K"),
        ("a*hours*assay", {}, "cannot be an input"),
        (None, {"sd": "Temp"}, "needs"),
    ],
)
def test_what_is_unclear_is_asked(formula, options, message):
    with pytest.raises(InputError, match=message):
        study_of(DECAY.assign(Temp=300 + 9 * NOISE[::-1]), formula, target="assay", **options)


def test_a_row_at_which_the_formula_is_undefined_has_no_contributions_and_no_scatter():
    model = study_of(DECAY, "a - b*log(hours)").model
    found = model.predict(pd.DataFrame({"hours": [2, -2]}), explain=True, tolerance={"hours": 0.1})
    figures = found[["prediction", "hours contribution", "scatter", "hours share"]]
    assert figures.iloc[0].notna().all() and figures.iloc[1].isna().all()
