import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset
from sklearn import metrics

from fewfit import InputError, RBFRegressor, compare, load
from fewfit.estimators.catalog import MODELS, Entry
from fewfit.estimators.description import Description
from fewfit.estimators.ridge import RidgeRegressor
from fewfit.messages import Message
from fewfit.runtime import collecting_notes
from fewfit.study import checks
from fewfit.study.engine import run_plan
from fewfit.study.folds import plan_fit
from fewfit.study.judging import Check
from fewfit.study.plan import Plan, Problem
from fewfit.study.settings import Settings

pytestmark = pytest.mark.usefixtures("few_trees")


def quick(frame, models="ridge", **options):
    return compare(frame, models=models, **{"jobs": 1, "folds": 3, "effort": "quick"} | options)


def test_the_leaderboard_agrees_with_scikit_learn(trials):
    study = quick(trials, "rbf")
    board, predictions = study.leaderboard, study.predictions
    assert set(board.index) == {"rbf", "ridge", "extra-trees"}
    assert board["rmse"].is_monotonic_increasing
    assert board["yardstick"].to_dict() == {"rbf": False, "ridge": True, "extra-trees": True}
    for name, row in board.iterrows():
        pair = trials["strength"], predictions[name]
        assert row["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
        assert row["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
        assert row["r2"] == pytest.approx(metrics.r2_score(*pair))
        assert row["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(*pair))
        folds = [
            metrics.root_mean_squared_error(f["actual"], f[name]) for _, f in predictions.groupby("fold")
        ]
        assert row["rmse_sd"] == pytest.approx(np.std(folds, ddof=1))


def test_the_saved_model_is_the_first_refitted_on_all_rows(trials):
    frame = trials.drop(columns="alloy")
    study = quick(frame, "rbf,ridge", seed=4, effort="normal")
    X, y = frame[["heat", "load"]].to_numpy(), frame["strength"]
    reference = RBFRegressor(random_state=4).fit(X, y)
    assert study.model.name == "rbf"
    np.testing.assert_allclose(study.model.predict(frame)["prediction"], reference.predict(X))
    assert study.saved.history == reference.history_


EVERY = [name for name in MODELS if name != "formula-plus"]  # which needs a formula


@pytest.fixture(scope="module")
def noise():
    return pd.DataFrame(np.random.default_rng(1).normal(size=(60, 4)), columns=list("abcy"))


@pytest.fixture(scope="module")
def every_model(noise):
    return quick(noise, EVERY, folds=2)


def test_no_model_finds_skill_in_noise(every_model):
    assert set(every_model.results) == {*EVERY, "extra-trees"}
    assert every_model.leaderboard["r2"].max() < 0.1
    assert every_model.checks.beats_mean.status == "fail"
    assert any("The search showed no gain" in str(note) for note in every_model.notes)


def test_neither_its_targets_nor_the_cores_move_any_models_predictions_for_a_fold(noise, every_model):
    test = every_model.splits[0][1]
    changed = noise.assign(y=noise["y"].mask(noise.index.isin(test), 9 * noise["a"]))
    after = quick(changed, EVERY, folds=2, jobs=24)
    for name, result in every_model.results.items():
        np.testing.assert_array_equal(after.results[name].out_of_fold[test], result.out_of_fold[test])
        assert not np.array_equal(after.results[name].out_of_fold, result.out_of_fold)


def test_every_model_reloads_to_the_same_predictions(noise, every_model, tmp_path):
    every_model.save(tmp_path)
    for name in EVERY:
        expected = every_model.models[name].predict(noise)
        pd.testing.assert_frame_equal(
            load(tmp_path / f"models/{name}.fewfit").predict(noise), expected, rtol=1e-12
        )


def test_a_periods_targets_do_not_move_its_predictions(trials):
    before = quick(trials, "rbf", ordered=True)
    test = before.splits[1][1]
    trials.loc[test, "strength"] += np.arange(len(test)) * 7
    after = quick(trials, "rbf", ordered=True)
    for name, result in before.results.items():
        np.testing.assert_array_equal(after.results[name].out_of_fold[test], result.out_of_fold[test])
        assert not np.array_equal(after.results[name].out_of_fold, result.out_of_fold, equal_nan=True)


def test_missing_inputs_are_filled_from_the_training_rows_alone(trials):
    before = quick(trials.assign(heat=trials["heat"].mask(trials.index % 4 == 0)))
    _, test = before.splits[0]
    gaps, others = test[test % 4 == 0], test[test % 4 != 0]
    X = before.dataset.X.copy()
    X[others, 0] += 100
    after = run_plan(
        replace(
            before.plan, problems=[replace(before.plan.problems[0], dataset=replace(before.dataset, X=X))]
        )
    )
    assert len(gaps)
    np.testing.assert_array_equal(after.saved.out_of_fold[gaps], before.saved.out_of_fold[gaps])


def test_results_depend_on_the_seed_but_not_on_jobs_or_other_models(trials):
    alone = quick(trials, "rbf").predictions
    pd.testing.assert_frame_equal(quick(trials, "ridge,rbf", jobs=3).predictions, alone, check_exact=True)
    assert not quick(trials, seed=1).predictions["fold"].equals(alone["fold"])


def test_repeated_settings_and_groups_share_a_fold(trials):
    repeated = pd.concat([trials[:10]] * 4, ignore_index=True)
    repeated["strength"] += np.random.default_rng(0).normal(0, 0.1, 40)
    study = quick(repeated, "rbf", params={"rbf": {"n_centres": 20}})
    assert (study.predictions.groupby(repeated["heat"])["fold"].nunique() == 1).all()
    assert study.saved.scores.rmse < 2 * repeated["strength"].std()

    trials["batch"] = np.arange(40) // 5
    folds = quick(trials, target="strength", group="batch").predictions["fold"]
    assert (folds.groupby(trials["batch"]).nunique() == 1).all()


def test_estimators_are_told_of_groups_and_order(trials, monkeypatch):
    seen = []

    class Spy(RidgeRegressor):
        def fit(self, X, y, groups, structure):
            seen.append((self.ordered, len(groups) == len(y), len(set(groups)) == len(y) / 4))
            return super().fit(X, y, groups, structure)

    monkeypatch.setitem(MODELS, "ridge", replace(MODELS["ridge"], estimator=Spy, budgets={}))
    quick(trials.assign(batch=np.arange(40) // 4), target="strength", group="batch", ordered=True)
    assert seen == [(True, True, True)] * 5  # three folds, the final fit and the check's


def test_timed_rows_are_tested_only_after_their_training_rows(trials):
    trials["when"] = pd.date_range("2024-01-01", periods=40)[::-1]
    study = quick(trials, time="when", holdout=0.2)
    times = study.dataset.times
    assert all(times[train].max() < times[test].min() for train, test in study.splits)
    assert times.max() < study.holdout.times.min()
    assert study.predictions["ridge"].isna().equals(study.predictions["fold"].isna())


def test_the_holdout_influences_nothing(trials):
    before = quick(trials, holdout=0.2)
    held = before.holdout.rows - 1
    trials.loc[held, "strength"] += 50
    after = quick(trials, holdout=0.2)
    assert (len(held), len(before.predictions)) == (8, 32)
    pd.testing.assert_frame_equal(after.predictions, before.predictions, check_exact=True)
    pd.testing.assert_frame_equal(after.model.predict(trials), before.model.predict(trials), check_exact=True)
    assert after.saved.holdout_scores.rmse > 45


def test_a_test_table_is_scored_by_the_saved_model_and_changes_nothing(trials):
    test = trials[29:].iloc[:, ::-1].copy()
    test.loc[39, "strength"] = np.nan
    study = quick(trials[:30], test=test)
    predicted = study.model.predict(test[:-1])
    expected = metrics.root_mean_squared_error(predicted["strength"], predicted["prediction"])
    assert study.leaderboard.loc["ridge", "holdout_rmse"] == pytest.approx(expected)
    pd.testing.assert_frame_equal(study.predictions, quick(trials[:30]).predictions, check_exact=True)
    assert any("same inputs as a training row: 1 of 10" in str(note) for note in study.notes)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("rows", [8, 12])
def test_tiny_tables_fit_and_say_what_they_cannot_give(trials, rows, ordered):
    study = quick(trials[:rows], "rbf", folds=5, ordered=ordered)
    assert np.isfinite(study.leaderboard["rmse"]).all()
    tested = study.predictions["fold"].count()
    assert ("interval" in study.checks.by_name() and study.checks.interval.status == "fail") == (tested < 9)


def test_huge_offsets_and_a_column_constant_in_a_fold_lose_nothing(trials):
    trials.insert(0, "rare", (trials.index == 0).astype(float))
    plain = quick(trials).leaderboard["rmse"]
    shifted = quick(trials.assign(heat=trials["heat"] + 1e8, strength=trials["strength"] + 1e8))
    assert shifted.leaderboard["rmse"]["ridge"] == pytest.approx(plain["ridge"], rel=1e-3)
    assert shifted.leaderboard["rmse"]["extra-trees"] == pytest.approx(plain["extra-trees"], rel=0.25)
    assert plain.max() < 1.1 * trials["strength"].std()


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda frame: frame[:2], {}, "Too few rows"),
        (lambda frame: frame[:5], {"holdout": 0.5}, "Too few rows are left"),
        (lambda frame: frame.assign(strength=1.0), {}, "constant"),
        (
            lambda frame: frame.assign(heat=frame["heat"].mask(frame.index == 3, np.inf)),
            {},
            "Row 4.*heat.*infinite",
        ),
        (lambda frame: frame.assign(heat=1.0), {"inputs": ["heat"]}, "same inputs"),
        (lambda frame: frame.assign(lot="A"), {"group": "lot"}, "one group"),
        (None, {"models": "svm"}, "no model svm"),
        (None, {"params": {"rbf": {"n_centres": 3}}}, "not among the models"),
        (None, {"params": {"ridge": {"speed": 3}}}, "no parameter speed"),
        (None, {"params": {"ridge": {"random_state": 3}}}, "`seed`"),
        (None, {"folds": 1}, "`folds`"),
        (None, {"seed": -1}, "`seed`"),
        (None, {"holdout": 10}, "share of rows"),
        (None, {"holdout": 0.1, "test": "other.csv"}, "not both"),
        (None, {"test": pd.DataFrame({"heat": [1.0]})}, "test table.*load"),
    ],
)
def test_bad_input_names_its_cause(trials, change, options, cause):
    with pytest.raises(InputError, match=cause):
        quick(change(trials) if change else trials, **options)


def test_a_model_that_diverges_is_left_out_unless_it_is_the_one_to_save(trials, monkeypatch):
    class Diverging(RidgeRegressor):
        def predict(self, X):
            return np.full(len(X), np.inf)

    monkeypatch.setitem(MODELS, "rbf", replace(MODELS["rbf"], estimator=Diverging, budgets={}))
    study = quick(trials, "ridge,rbf")
    assert (set(study.results), set(study.failures)) == ({"ridge", "extra-trees"}, {"rbf"})
    assert any("rbf could not be fitted" in str(note) and "diverged" in str(note) for note in study.notes)
    with pytest.raises(InputError, match=r"rbf could not be fitted.*diverged"):
        quick(trials, "rbf")


def test_a_caller_may_bring_its_own_splits_and_baselines(trials):
    class FirstInput:
        def __init__(self, **shared):
            pass

        def fit(self, Z, y, groups):
            return self

        def predict(self, Z):
            return Z[:, 0]

        def describe(self, names):
            return Description(Message("{name} served as a baseline.", name=names.model))

    splits = [(np.arange(stop - 3), np.arange(stop, stop + 10)) for stop in (20, 30)]
    dataset, settings = make_dataset(trials, ordered=True), Settings(("ridge",), jobs=1)
    study = run_plan(
        Plan(dataset, [Problem(dataset, splits, settings.makers() | {"first": FirstInput})], settings)
    )
    expected = trials["heat"].mask(trials.index < 20)
    np.testing.assert_array_equal(study.results["first"].out_of_fold, expected)
    assert list(study.models) == ["ridge"]


def test_several_responses_share_their_folds_and_one_model_file(trials, tmp_path):
    frame = trials.assign(
        strength=trials["strength"] + 5 * trials["load"], noise=np.random.default_rng(0).normal(size=40)
    )
    frame.loc[[3, 8], "strength"] = frame.loc[5, "noise"] = np.nan
    with collecting_notes():
        plan = plan_fit(
            make_dataset(frame, target=["strength", "noise"]), Settings(("ridge",), folds=3, jobs=1)
        )
        study = run_plan(plan)
        study.model.save(tmp_path / "both.fewfit")
        model = load(tmp_path / "both.fewfit")
        predicted = model.predict(trials)
    first, second = (each.steps[0].predictions.set_index("row")["fold"] for each in study.responses.values())
    assert (len(first), len(second)) == (38, 39)
    assert first.drop(6).equals(second.drop([4, 9]))
    assert model.schema.names == ["heat", "load", "alloy"]
    assert [each.verdict.grade == "unreliable" for each in model.responses] == [False, True]
    assert model.verdict.grade == "unreliable"
    alone = quick(frame, target="strength", ignore=["noise"]).model.predictor.point(
        model.schema.values(trials)
    )
    np.testing.assert_allclose(predicted["strength prediction"], alone)
    assert list(predicted)[-4:] == ["noise prediction", "noise lower", "noise upper", "in_range"]


def test_a_new_model_is_one_entry_and_a_new_check_one_function(trials, monkeypatch, run):
    def even_rows(model):
        return Check(Message("Rows"), "fail", Message("Add a row."), Message("40"), grade="unreliable")

    monkeypatch.setitem(
        MODELS, "small-rbf", Entry(partial(RBFRegressor, 3), Message("Small."), compiles=False)
    )
    monkeypatch.setitem(checks.CHECKS, "table", (*checks.CHECKS["table"], even_rows))
    trials.to_csv("trials.csv", index=False)
    status, out, _ = run("fit", "trials.csv", "--models", "small-rbf", "--folds", 2, "--out", "out")
    results = json.loads(Path("out/results.json").read_bytes())
    assert (status, results["saved"], results["checks"]["even_rows"]["status"]) == (0, "small-rbf", "fail")
    assert "Add a row." in out and "Add a row." in Path("out/report.html").read_text(encoding="utf-8")
    assert "Rows: 40." in str(load("out/model.fewfit").verdict.reminder)
