import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit import demo
from fewfit.messages import language
from fewfit.report import verdict


def test_a_sound_model_is_named_with_its_error(fit, table):
    study = fit(table())
    rmse = np.sqrt(np.mean((study.predictions["actual"] - study.predictions["ridge"]) ** 2))
    found = verdict(study)
    assert (found.grade, found.problems, found.simulated) == ("good", [], "")
    assert all(part in found.headline for part in ("ridge", "“strength”", f"{rmse:#.3g}"))
    with language("zh"):
        assert "预期误差" in verdict(study).headline


def test_one_stray_row_is_advice_and_leaves_the_grade_alone(fit, table):
    frame = table(200)
    frame.loc[20, "strength"] += 2
    found = verdict(fit(frame))
    assert (found.grade, found.problems) == ("good", [])
    assert dict(found.advice)["Outliers"].count(": 21.") == 1


def test_a_model_that_explains_under_half_is_never_good(fit, table):
    study = fit(table(400, noise=0.6))
    assert 0.15 < study.saved.scores.r2 < 0.5
    assert study.verdict.grade == "care"
    assert "broad trends" in verdict(study).summary


def test_sound_tables_are_good(fit):
    grades = []
    for rng in map(np.random.default_rng, range(20)):
        X = rng.lognormal(sigma=0.4, size=(rng.integers(25, 150), 4))
        y = X @ rng.uniform(0.5, 2, 4) + 0.15 * rng.standard_t(5, len(X))
        grades.append(fit(pd.DataFrame(X).add_prefix("x").assign(y=y)).verdict.grade)
    assert grades.count("good") >= 18


def test_the_inputs_are_named_as_what_must_be_known(fit, table):
    assert "known beforehand: heat, load." in verdict(fit(table())).inputs


def test_a_block_need_not_be_known_but_the_error_is_for_a_known_one(fit, table):
    study = fit(table().assign(day=[1, 2, 3] * 20), target="strength", block=["day"])
    needed = verdict(study).inputs
    assert "known beforehand: heat, load." in needed and "in a known block (day)" in needed


def test_a_mistyped_row_is_named_and_is_not_the_best_observed(fit, table):
    frame = table(50, noise=0.02)
    frame.loc[20, "strength"] *= 10
    study = fit(frame, models="auto,ridge", folds=2)
    assert any("looks mistyped: 21." in sentence for sentence in verdict(study).sentences)
    for model in study.models.values():
        assert (
            fewfit.optimize(model, maximize=True).observed.index[0] == frame["strength"].drop(20).idxmax() + 1
        )


def test_a_model_of_noise_is_not_to_be_relied_on(fit, table):
    assert verdict(fit(table(noise=100))).grade == "unreliable"


def test_beating_the_past_mean_of_a_drifting_target_is_not_enough(fit, table):
    frame = table()
    frame["strength"] += np.arange(60)
    frame["heat"] = np.minimum(np.arange(60), 20) + frame["heat"]
    study = fit(frame, ordered=True)
    assert study.checks.beats_mean.status == "fail"
    assert verdict(study).grade == "unreliable"


def test_a_test_table_that_contradicts_the_folds_is_a_problem(fit, table):
    frame = table(80)
    train, test = frame[:60], frame[60:]
    agreeing = verdict(fit(train, test=test))
    assert agreeing.problems == []
    assert any("Test table: RMSE" in sentence for sentence in agreeing.sentences)
    shifted = verdict(fit(train, test=test.assign(strength=test["strength"] + 1)))
    assert shifted.grade == "unreliable"
    assert "covered 0 of 20 rows" in dict(shifted.problems)["Test table"]


def test_too_few_rows_for_the_interval_call_for_care(fit, table):
    found = verdict(fit(table(8, noise=0.001)))
    assert found.grade == "care"
    assert "Too few rows" in dict(found.problems)["90% interval"]


def test_a_clearly_better_model_is_named(fit, table):
    frame = table(150)
    frame["strength"] += 20 * (frame["heat"] - 0.5) ** 2
    assert any("extra-trees did clearly better" in sentence for sentence in verdict(fit(frame)).sentences)


def test_the_demo_is_called_simulated(fit):
    assert "simulated" in verdict(fit(demo.simulate(40))).simulated


@pytest.mark.parametrize("ordered", [False, True])
def test_the_drawn_intervals_are_those_that_were_calibrated(fit, table, ordered):
    study = fit(table(300), ordered=ordered)
    (lower, upper), y = study.saved.intervals, study.dataset.y
    assert np.mean(((lower <= y) & (y <= upper))[np.isfinite(lower)]) == pytest.approx(0.9, abs=0.015)
