"""Intervals and chances for each kind of row, through `predict`, against the simulated truth."""

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset
from scipy.special import ndtr

import fewfit
from fewfit.data import Encoder
from fewfit.study.pilot import Pilot

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

# The mean on the scale where the noise is normal, that noise, and whether the scale is logarithmic.
TRUTHS = {
    "constant": (lambda a, b: 10 + 80 * a + 10 * b, 2.0, False),
    "relative": (lambda a, b: np.log(15 + 60 * a + 10 * b), 0.1, True),
    "decades": (lambda a, b: 8 * a - 2 * b, 0.25, True),
}


def inputs(rng, rows):
    return pd.DataFrame({"a": rng.random(rows), "b": rng.random(rows)})


def fitted(table, model="ridge", **options):
    names = [name for name in table if name != "y"]
    return fewfit.compare(table, "y", settable=names, models=model, effort="quick", **options)


def simulated(kind, rng, rows=50):
    (truth, noise, is_log), frame = TRUTHS[kind], inputs(rng, rows)
    t = truth(frame.a, frame.b) + noise * rng.normal(size=rows)
    return frame.assign(y=np.exp(t) if is_log else t)


def held_and_width(kind, found):
    """The true chance that each interval holds a new result, and its width over the true one."""
    truth, noise, is_log = TRUTHS[kind]
    mean, ends = truth(found.a, found.b).to_numpy(), found[["lower", "upper"]].to_numpy(float).T
    true = mean + 1.645 * noise * np.array([[-1], [1]])
    scores = ((np.log(ends.clip(1e-300)) if is_log else ends) - mean) / noise
    widths = np.diff(ends, axis=0)[0] / np.diff(np.exp(true) if is_log else true, axis=0)[0]
    return pd.DataFrame({"mean": mean, "held": ndtr(scores[1]) - ndtr(scores[0]), "width": widths})


@pytest.mark.parametrize("kind", TRUTHS)
def test_each_fifth_the_best_setting_and_a_solved_input_are_held(kind):
    rng, rows, best, solved = np.random.default_rng(0), [], [], []
    for _ in range(25):
        model = fitted(simulated(kind, rng)).model
        rows.append(held_and_width(kind, model.predict(inputs(rng, 200))))
        best.append(held_and_width(kind, fewfit.optimize(model, maximize=True).settings[:1]))
        new = simulated(kind, rng, 60)
        found = model.predict(new[["b", "y"]], solve_for="a")
        solved.append(new.assign(held=(found.lower <= new.a) & (new.a <= found.upper)))
    rows, solved = pd.concat(rows), pd.concat(solved)
    fifths = rows.groupby(pd.qcut(rows["mean"].to_numpy(), 5, labels=False)).mean()
    assert fifths.held.between(0.82, 0.98).all()
    assert (fifths.width < 1.6).all()
    assert 0.82 < pd.concat(best).held.mean() < 0.98
    assert solved.groupby(solved.a // 0.25).held.mean().between(0.82, 0.98).all()


@pytest.mark.parametrize("model", ["auto", "bp", "rbf", "ridge"])
def test_results_that_span_decades_are_given_within_a_factor(model):
    study = fitted(simulated("decades", rng := np.random.default_rng(1), 80), model)
    found = study.model.predict(inputs(rng, 500))
    assert (found.lower > 0).all()
    assert held_and_width("decades", found).held.mean() > 0.8
    assert np.median(found.upper / found.lower) < 4
    assert "within about a factor of 1." in str(study.verdict.summary)
    assert study.leaderboard["log_rmse"].is_monotonic_increasing
    assert study.leaderboard["log_rmse"][model] == pytest.approx(0.25, rel=0.35)


def test_even_noise_keeps_the_plain_scale_however_wide_the_range():
    study = fitted(simulated("constant", np.random.default_rng(0)), "auto")
    assert study.model.predictor.errors.scale.is_plain
    assert "log_rmse" not in study.leaderboard
    assert "within about ±" in str(study.verdict.summary)


@pytest.mark.parametrize("limit", [np.inf, 60])
def test_a_product_with_little_noise_needs_no_logarithms(limit):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.uniform(0.1, 10, (60, 3)), columns=list("abc"))
        y = table["a"] * table["b"] + table["c"] + rng.normal(0, 0.01, 60)
        data = make_dataset(table.assign(y=y.astype(str).where(y < limit, f">{limit}")), target="y")
        assert Pilot.fit(data, Encoder.fit(data.schema.inputs, data.X), "flexible").scale.is_plain


def test_a_stated_log_scale_holds_where_the_rows_could_not_show_it():
    frame = inputs(rng := np.random.default_rng(0), 20)
    frame["y"] = 50 * np.exp(0.5 * frame.a + 0.01 * rng.normal(size=20))
    study = fitted(frame, "quadratic", log="y")
    assert study.saved.description.equation.lines[-1].startswith("ln(y) = ")
    assert study.model.predict(pd.DataFrame({"a": [0.5], "b": [0.5]})).prediction[0] == pytest.approx(
        64.2, 0.01
    )
    assert "%" in str(study.verdict.summary)


def test_a_rows_result_does_not_reach_its_own_prediction_through_the_scale():
    table = simulated("decades", np.random.default_rng(0))
    before = fitted(table).predictions["ridge"]
    # A result under zero rules the logarithm out, for every fit that sees it.
    study = fitted(table.assign(y=np.where(table.index == table.y.idxmin(), -0.01, table.y)))
    is_same_fold = study.predictions["fold"] == study.predictions["fold"][table.y.idxmin()]
    assert study.predictions["ridge"][is_same_fold].tolist() == before[is_same_fold].tolist()
    assert not np.allclose(study.predictions["ridge"], before)


def two_rigs(rng, rows, share=0.2, noise=8.0):
    frame = inputs(rng, rows).assign(rig=np.where(rng.permutation(rows) < share * rows, "old", "new"))
    return frame.assign(
        y=40 * frame.a - 10 * frame.b + np.where(frame.rig == "old", noise, 1) * rng.normal(size=rows)
    )


def test_a_noisy_category_has_its_own_intervals():
    rng, found = np.random.default_rng(0), []
    for _ in range(25):
        new = two_rigs(rng, 400)
        found.append(fitted(two_rigs(rng, 60)).model.predict(new))
    found = pd.concat(found)
    by_rig = found.assign(
        held=found.y.between(found.lower, found.upper), half=(found.upper - found.lower) / 2
    )
    by_rig = by_rig.groupby("rig")[["held", "half"]].mean()
    assert by_rig.held.between(0.82, 0.98).all()
    assert (by_rig.half / [1.645, 1.645 * 8] < 1.7).all()


def test_the_verdict_the_outliers_and_a_check_know_each_rigs_noise():
    study = fitted(two_rigs(rng := np.random.default_rng(0), 200, share=0.1, noise=15.0))
    assert "where “rig” is “new” and ±" in str(study.verdict.summary)
    assert study.checks.outliers.status == "pass"
    assert fewfit.check(study.model, two_rigs(rng, 30, share=1, noise=15.0)).holds
    quiet = two_rigs(rng, 30, share=0)
    assert fewfit.check(study.model, quiet).holds
    # This shift is under the RMSE of all rows together.
    assert study.model.rmse > 3.5
    assert not fewfit.check(study.model, quiet.assign(y=quiet.y + 3)).holds


def test_a_check_sees_a_fault_among_the_small_results():
    model = fitted(simulated("decades", rng := np.random.default_rng(0))).model
    new = simulated("decades", rng, 100).query("a < 0.4")
    assert fewfit.check(model, new).holds
    retest = fewfit.check(model, new.assign(y=3 * new.y))
    assert not retest.holds
    assert "times its prediction" in str(retest.sentence)


def test_a_small_value_is_matched_among_decades():
    model = fitted(simulated("decades", np.random.default_rng(0))).model
    assert fewfit.optimize(model, match=0.5).settings.prediction.to_numpy() == pytest.approx(0.5, rel=0.01)


def test_folds_of_one_row_do_not_condemn_a_close_fit():
    a = np.linspace(0, 1, 12)
    y = 10 * a + np.where(np.arange(12) == 5, 2.6, 0.05 * np.random.default_rng(0).normal(size=12))
    study = fitted(pd.DataFrame({"a": a, "y": y}), folds=12)
    assert study.saved.scores.r2 > 0.93
    assert "hardly" not in str(study.verdict.summary)


def test_a_forecast_that_loses_to_the_mean_shows_no_trends():
    noise = pd.DataFrame({"y": np.random.default_rng(0).normal(size=300)})
    verdict = fewfit.forecast(noise, target="y", horizon=2, models="ridge").verdict
    assert verdict.grade == "unreliable"
    assert "guessing the mean" in str(verdict.summary)


def test_a_reading_of_zero_is_not_infinitely_surprising():
    def table(rows):
        x = rng.uniform(1, 100, rows)
        return pd.DataFrame({"x": x, "y": x + 0.3 * np.sqrt(x) * rng.uniform(-1.7, 1.7, rows)})

    rng = np.random.default_rng(0)
    model = fitted(table(200)).model
    assert 0 < model.predictor.errors.scale.power < 1
    zeros = pd.DataFrame({"x": [1.0, 1.1], "y": 0.0})
    assert fewfit.check(model, pd.concat([zeros, table(100)])).holds


def test_a_stated_typo_is_left_out_of_the_test_table_too():
    test = simulated("constant", rng := np.random.default_rng(0), 20)
    test.loc[3, "y"] = 555
    study = fitted(simulated("constant", rng), test=test, typo={"y": [555]})
    assert len(study.holdout.y) == 19
    assert study.saved.holdout_scores.rmse < 3
