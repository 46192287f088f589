"""`fewfit check`: few false alarms on steady rows, and few misses after a shift."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import fewfit

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]


def measured(rng, rows):
    frame = pd.DataFrame(rng.uniform(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=frame.eval("5*a - 2*b") + 0.3 * rng.standard_t(4, rows))


def test_steady_batches_hold_and_a_shift_of_two_errors_is_caught():
    rng, steady, shifted = np.random.default_rng(0), [], []
    for _ in range(5):
        model = fewfit.compare(measured(rng, 60), models="ridge").model
        for batch in (measured(rng, 30) for _ in range(20)):
            steady.append(fewfit.check(model, batch).holds)
            shifted.append(fewfit.check(model, batch.assign(y=batch["y"] - 2 * model.rmse)).holds)
    assert np.mean(steady) >= 0.95
    assert np.mean(shifted) <= 0.1


def test_the_command_exits_with_its_answer_and_names_what_moved(run):
    rng = np.random.default_rng(0)
    fewfit.compare(old := measured(rng, 80), models="ridge").model.save("m.fewfit")
    pd.concat([old, measured(rng, 40)]).to_csv("steady.csv", index=False)
    (new := measured(rng, 40)).assign(c=new["c"] + 1, y=new["y"] + 1).to_csv("moved.csv", index=False)
    status, said, notes = run("check", "m.fewfit", "steady.csv")
    assert (status, "The model holds" in said, "not scored: 80" in notes) == (0, True, True)
    status, said, _ = run("check", "m.fewfit", "moved.csv", "--out", "out")
    assert (status, "in training: c." in said) == (1, True)
    assert json.loads(Path("out/check.json").read_bytes())["targets"]["y"]["bias"] == pytest.approx(
        1, abs=0.2
    )
    assert "Refit the model" in Path("out/check.html").read_text(encoding="utf-8")
    new.drop(columns="y").to_csv("bare.csv", index=False)
    assert run("check", "m.fewfit", "bare.csv")[0] == 2


@pytest.mark.parametrize("horizon", [0, 2])
def test_the_models_of_a_log_are_checked_too(horizon):
    u, noise = np.random.default_rng(0).normal(size=(2, 600))
    log = pd.DataFrame({"u": u, "y": lfilter([0, 0, 1], [1, -0.5], u) + 0.1 * noise})
    model = fewfit.forecast(log[:400], horizon=horizon, models="ridge").model
    assert fewfit.check(model, log[400:]).holds
    assert not fewfit.check(model, log[400:].eval("y = 1.5 * y")).holds


def test_latest_rows_that_are_far_off_call_for_a_refit_and_one_outlier_is_named():
    rng = np.random.default_rng(0)
    model, new = fewfit.compare(measured(rng, 80), models="ridge").model, measured(rng, 2000)
    late = fewfit.check(model, new.assign(y=new["y"] + 3 * (new.index >= 1990)))
    assert (late.holds, "latest values" in str(late.sentence)) == (False, True)
    stray = fewfit.check(model, new.assign(y=new["y"] + 100 * (new.index == 7)))
    assert (stray.holds, "row 8 " in str(stray.sentence)) == (True, True)


def test_a_response_with_few_values_is_never_passed_over_in_silence():
    rng = np.random.default_rng(0)
    old, new = (measured(rng, 60).eval("z = y + c") for _ in range(2))
    model, few = fewfit.compare(old, ["y", "z"], models="ridge").model, new["z"].where(new.index < 4)
    assert not fewfit.check(model, new.assign(z=few + 50)).holds
    assert "“z” has too few" in str(fewfit.check(model, new.assign(z=few)).sentence)


def test_no_training_row_of_a_long_table_is_scored():
    table = measured(np.random.default_rng(0), 6030)
    model = fewfit.compare(table[:6000], models="ridge", folds=2).model
    assert len(model.responses[0].observed.y) < 6000
    assert fewfit.check(model, table).performances[0].rows.tolist() == list(range(6001, 6031))


@pytest.mark.parametrize(("horizon", "start"), [(0, 0), (2, 0), (2, 250)])
def test_no_training_row_of_a_log_that_has_grown_is_scored(horizon, start):
    u, noise = np.random.default_rng(0).normal(size=(2, 340))
    log = pd.DataFrame({"u": u, "y": lfilter([0, 0, 1], [1, -0.5], u) + 0.1 * noise})
    model = fewfit.forecast(log[:300], horizon=horizon, models="ridge").model
    assert (start + fewfit.check(model, log[start:]).performances[0].rows).tolist() == list(range(301, 341))


def test_the_training_table_is_refused_with_the_reason():
    table = measured(np.random.default_rng(0), 40)
    with pytest.raises(fewfit.InputError, match="fitted on 40 of these rows"):
        fewfit.check(fewfit.compare(table, models="ridge").model, table)


def test_a_row_that_looked_mistyped_is_still_a_training_row():
    table = measured(np.random.default_rng(0), 70)
    table.iloc[7, -1] += 100
    study = fewfit.compare(table[:50], models="auto", folds=2)
    assert [cell.row for cell in study.dataset.mistyped] == [8]
    assert fewfit.check(study.model, table).performances[0].rows.tolist() == list(range(51, 71))
