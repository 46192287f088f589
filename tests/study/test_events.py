"""A pass or fail, a count out of some trials, and runs that failed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from prepared import make_dataset
from scipy.special import expit, logit
from sklearn import metrics

import fewfit
from fewfit import InputError
from fewfit.messages import language
from fewfit.study.logistic import likely_odds
from fewfit.study.quick_model import quick_scores

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.usefixtures("few_trees"),
]


def tracks(rows=80, seed=0):
    """Simulated. A track passes between two ratios of power to speed."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"power": rng.integers(100, 400, rows), "speed": rng.integers(300, 1200, rows)})
    return frame.assign(result=np.where(passes(frame), "pass", "fail"))


def passes(frame):
    return (frame["power"] / frame["speed"]).between(0.25, 0.55)


def doses(seed=0, shift=0):
    dose = np.repeat(np.arange(1.0, 9), 3)
    dead = np.random.default_rng(seed).binomial(30, expit(dose - 4.5 + shift))
    return pd.DataFrame({"dose": dose, "n": 30, "dead": dead})


def failing(word="failed"):
    frame = tracks(40).drop(columns="result")
    ratio = frame["power"] / frame["speed"]
    strength = (80 + 50 * ratio + np.random.default_rng(0).normal(size=40)).round(1)
    return frame.assign(strength=strength.astype(object).mask(ratio > 0.45, word))


def quick(frame, *target, **options):
    return fewfit.compare(frame, *target, **{"models": "auto", "effort": "quick", "folds": 3} | options)


@pytest.fixture(scope="module")
def window():
    return quick(tracks())


@pytest.fixture(scope="module")
def counts():
    return quick(doses(), "dead", trials="n", models="ridge")


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("Pass", "FAIL"),
        ("OK", "NG"),
        ("合格", "不合格"),
        (True, False),
        ("TRUE", "false"),
        (1, 0),
        ("是", "否"),
    ],
)
def test_every_spelling_of_an_event_reads_alike(yes, no):
    frame = tracks(20)
    data = make_dataset(frame.assign(result=frame["result"].map({"pass": yes, "fail": no})), target="result")
    assert data.is_event
    assert list(data.y) == list(passes(frame))


def test_the_event_can_be_named_and_an_empty_cell_is_no_result():
    frame = tracks(20)
    frame.loc[3, "result"] = None
    assert list(make_dataset(frame, event="FAIL").y) == list(~passes(frame).drop(3))


def test_naming_the_event_keeps_its_other_spellings():
    frame = tracks(20)
    frame.loc[::3, "result"] = frame["result"].map({"pass": "OK", "fail": "NG"})
    assert list(make_dataset(frame, event="pass").y) == list(passes(frame))


def test_a_share_may_be_a_percentage(counts):
    assert fewfit.optimize(counts.model, minimize="dose", require="dead >= 90%").settings["dose"][0] == 7


def test_blanks_codes_and_pending_cells_are_honoured():
    frame = doses().assign(dead=lambda frame: frame["dead"].mask(frame["dead"] < 3))
    assert (make_dataset(frame, trials="n", blank={"dead": 0}).y == 0).sum() == frame["dead"].isna().sum() > 0
    coded = tracks(20).assign(result=[9, *np.resize([0, 1], 19)])
    assert make_dataset(coded, missing={"result": [9]}).is_event
    waiting = tracks(20)
    waiting.loc[:1, "result"] = "pending"
    assert (list((data := make_dataset(waiting)).y), len(data.sheet.pending)) == (
        list(passes(waiting)[2:]),
        2,
    )


def test_a_log_keeps_its_number_as_the_target():
    log = pd.DataFrame(
        {"level": np.sin(np.arange(80) / 3), "quality": np.resize(["Good", "Good", "Bad"], 80)}
    )
    assert fewfit.forecast(log, horizon=1, models="ridge").model.schema.target == "level"


def test_rates_of_a_few_in_a_million_are_scored():
    dose = np.linspace(0, 3, 20)
    frame = pd.DataFrame({"dose": dose, "bad": np.random.default_rng(0).poisson(3 * np.exp(dose))})
    assert quick(frame, "bad", trials=1_000_000, models="ridge").saved.scores.r2 > 0.7


@pytest.mark.parametrize("spec", ["result >= 0.98", "dead >= 18"])
def test_a_spec_whose_number_would_mean_nothing_is_refused(window, counts, spec):
    with pytest.raises(InputError, match="spec"):
        fewfit.optimize((window if "result" in spec else counts).model, require=spec)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["lived", "died"], {}, "Name the one whose chance"),
        (["keyhole", "balling", "good"], {}, "not one of several classes"),
        (["pass", "fail"], {"event": "passt"}, "no category “passt”"),
        ([3, 11], {"trials": 10}, "whole number from 0 to its trials"),
        (["pass", "fail"], {"log": ["result"]}, "takes no log scale"),
    ],
)
def test_an_unclear_event_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        make_dataset(tracks(30).assign(result=np.resize(values, 30)), target="result", **options)


def test_class_codes_are_asked_about_until_answered():
    frame = tracks(40).drop(columns="result")
    frame["mode"] = np.digitize(frame["power"] / frame["speed"], [0.2, 0.3, 0.5]) + 1
    (question,) = quick(frame, models="ridge").verdict.questions
    studies = [quick(frame, models="ridge", **answer.keywords) for answer in question.answers]
    assert [(each.dataset.is_event, each.verdict.questions) for each in studies] == [(False, ()), (True, ())]


def test_scores_are_scikit_learns(window):
    y, chances = window.dataset.y, window.saved.predicted.clip(1e-4, 1 - 1e-4)
    expected = 2 * metrics.log_loss(y, chances), metrics.brier_score_loss(y, chances)
    assert list(window.leaderboard.loc["auto", ["deviance", "brier", "auc"]]) == pytest.approx(
        [*expected, metrics.roc_auc_score(y, window.saved.predicted)], 1e-4
    )


def test_ridge_is_logistic_regression_with_its_band(counts):
    frame, new = doses(), np.array([2, 4.5, 7])
    fit = sm.GLM(
        np.c_[frame["dead"], 30 - frame["dead"]], sm.add_constant(frame["dose"]), sm.families.Binomial()
    )
    expected = fit.fit().get_prediction(sm.add_constant(new)).summary_frame(0.1)
    found = counts.model.predict(pd.DataFrame({"dose": new}))
    np.testing.assert_allclose(found["prediction"], expected["mean"], atol=0.015)
    widths = (found["upper"] - found["lower"]) / (expected["mean_ci_upper"] - expected["mean_ci_lower"])
    assert widths.between(0.9, 2.2).all()


def test_the_posterior_under_perfect_separation_is_that_of_a_fine_grid(monkeypatch):
    monkeypatch.setattr("fewfit.study.logistic._VARIANCES", [100.0])
    x = np.linspace(-1, 1, 12)
    u, y = x / x.std(), 1.0 * (x > 0)
    slope, level = np.meshgrid(np.linspace(-10, 60, 400), np.linspace(-50, 50, 400))
    chances = expit(level[..., None] + slope[..., None] * u)
    posterior = np.where(y, chances, 1 - chances).prod(axis=2) * np.exp(-(slope**2) / 200 - level**2 / 618)
    expected = np.tensordot(posterior, chances) / posterior.sum()
    np.testing.assert_allclose(expit(likely_odds(x[:, None], y, np.ones(12), "line")[0]), expected, atol=0.03)


def test_no_tested_result_influences_its_own_chance(window):
    train, test = window.splits[0]
    own = quick(tracks().iloc[train], seed=0).model.predict(tracks().iloc[test])["prediction"]
    np.testing.assert_allclose(window.saved.predicted[test], own, atol=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_two_events_never_share_a_fold_and_are_too_few(seed):
    study = quick(
        tracks(40).assign(result=[1, 1] + [0] * 38),
        "result",
        models="ridge",
        folds=2,
        seed=seed,
        unordered=True,
    )
    assert all(study.dataset.y[train].any() for train, _ in study.splits)
    assert (study.checks.events.status, study.verdict.grade) == ("fail", "unreliable")


@pytest.mark.parametrize("model", ["bp", "rbf", "pso-rbf", "quadratic", "formula"])
def test_every_model_gives_a_chance_and_reloads(model, tmp_path):
    found, new = quick(tracks(), models=model, folds=2).model, tracks(200, 1)
    found.save(tmp_path / "m.fewfit")
    pd.testing.assert_frame_equal(
        predicted := fewfit.load(tmp_path / "m.fewfit").predict(new), found.predict(new)
    )
    assert (
        (predicted["lower"] >= 0) & predicted["prediction"].between(predicted["lower"], predicted["upper"])
    ).all()
    assert np.mean((predicted["prediction"] > 0.5) == passes(new)) > 0.8


def test_a_dose_is_solved_for_a_chance(counts):
    found = counts.model.predict(pd.DataFrame({"dead": ["50%", "90%"]}), solve_for="dose")
    assert (found["lower"] < 4.5 + logit([0.5, 0.9])).all() and (
        found["upper"] > 4.5 + logit([0.5, 0.9])
    ).all()
    assert found["upper"][0] - found["lower"][0] < 0.7
    with pytest.raises(InputError, match="give its chance"):
        counts.model.predict(pd.DataFrame({"dead": [15]}), solve_for="dose")


def test_a_check_sees_an_edge_that_has_moved(window, counts):
    later = tracks(60, 5)
    assert fewfit.check(window.model, later).holds
    assert not fewfit.check(
        window.model,
        later.assign(result=np.where(passes(later.assign(power=1.6 * later["power"])), "pass", "fail")),
    ).holds
    assert (found := fewfit.check(counts.model, doses(1))).holds and found.figures["rows"].item() == 24
    assert not fewfit.check(counts.model, doses(1, shift=1.5)).holds


def test_the_commands_take_failed_runs_to_a_check(run, tmp_path):
    failing().to_csv("runs.csv", index=False)
    failing().assign(power=lambda frame: frame["power"] + 1).to_csv("later.csv", index=False)
    assert run("fit", "runs.csv", "--event", "failed", "--models", "ridge", "--out", "done")[0] == 0
    status, out, _ = run("check", "done/model.fewfit", "later.csv", "--out", "checked")
    shown = run("optimize", "done/model.fewfit", "--maximize", "--out", "best.csv")[1]
    assert float(next(line for line in shown.splitlines() if line.startswith("prediction")).split()[-1]) > 90
    assert status == 0 and "Expected share" in out and "Expected RMSE" in out
    assert "Running total" in (tmp_path / "checked/check.html").read_text(encoding="utf-8")


def test_a_pass_is_a_spec_that_survives_its_tolerances(window):
    tolerance = {"power": "5%", "speed": "5%"}
    found = fewfit.optimize(window.model, maximize="speed", require="result = pass", tolerance=tolerance)
    first = found.settings.iloc[0]
    strayed = pd.DataFrame(np.random.default_rng(0).uniform(0.95, 1.05, (500, 2)), columns=list(tolerance))
    assert first["chance_in_spec"] >= 0.9
    assert passes(strayed * first[list(tolerance)].astype(float)).mean() > 0.9
    assert not passes(fewfit.optimize(window.model, require="result = fail").settings).any()


@pytest.mark.parametrize("word", ["failed", "Cracked", "失败", "failed (after 3 min)"])
def test_a_failed_run_is_a_result(word):
    data = make_dataset(frame := failing(word))
    assert data.schema.responses == ["strength", "strength failure"]
    assert list(data.Y[:, 1]) == list(np.isnan(data.y)) == list(frame["strength"] == word)
    assert not len(data.sheet.pending)


def test_a_chinese_report_names_the_chance_of_failing_in_chinese(tmp_path):
    with language("zh"):
        model = quick(failing(), models="quadratic", out=tmp_path).model
        assert str(model.cautions()[0]).startswith("strength（试验失败）")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    # The equation keeps the name that the predicted columns have, and the table of columns explains it.
    rest = page.replace("logit(strength failure)", "").replace("<td>strength failure</td>", "", 1)
    assert "strength（试验失败）" in page and "strength failure" not in rest


def test_an_unknown_word_is_asked_about_and_pending_is_not():
    (question,) = quick(failing("no weld"), models="ridge").verdict.questions
    assert make_dataset(failing("no weld"), **question.answers[0].keywords).schema.targets[1].is_failure
    both = failing()
    both.loc[both["strength"].ne("failed").cumsum() <= 2, "strength"] = "melted"
    assert quick(both, models="ridge").model.schema.targets[-1].is_failure
    assert not quick(failing("pending"), models="ridge").verdict.questions


@pytest.mark.parametrize("options", [{}, {"formula": "a + b*power/speed", "models": "formula"}])
def test_searches_keep_to_where_runs_work(options):
    model = quick(failing(), **options).model
    predicted = model.predict(pd.DataFrame({"power": [200, 350], "speed": [900, 500]}))
    assert predicted["prediction"][0] == pytest.approx(80 + 50 * 2 / 9, abs=1.5)
    assert list(predicted["strength failure prediction"].round()) == [0, 1]
    assert model.predict(pd.DataFrame({"power": [350], "speed": [500]}), above=50)["chance"][0] < 0.2
    for explore in (None, 4):
        found = fewfit.optimize(model, maximize=True, explore=explore).settings
        assert (found["power"] / found["speed"]).between(0.3, 0.45).all()


def test_runs_that_fail_anywhere_do_not_displace_the_goal():
    frame = tracks(40).drop(columns="result")
    frame["strength"] = (
        (frame["power"] / 10).astype(object).mask(np.random.default_rng(0).random(40) < 0.3, "failed")
    )
    model = quick(frame, settable=["power", "speed"], typo={"strength": []}).model
    assert model.verdict.grade == "care"
    assert fewfit.optimize(model, maximize=True).settings["power"][0] > 370


def test_the_chance_of_failure_need_not_be_the_last_response():
    data = make_dataset(failing())
    swapped = replace(data, schema=replace(data.schema, targets=data.schema.targets[::-1]), Y=data.Y[:, ::-1])
    swapped = replace(swapped, structure=replace(data.structure, bounds=data.structure.bounds[::-1]))
    assert quick_scores(swapped) == quick_scores(data)
