"""One typo spoils no answer, and leaving it out is never silent."""

import json

import numpy as np
import pandas as pd
import pytest
import situations
from reports import without_report

import fewfit

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("few_trees")]


def runs(seed=0, **typed):
    """With a noise of 0.3. The cells that are `typed` go in row 9."""
    frame = situations.plain(np.random.default_rng(seed))[0]
    for name, factor in typed.items():
        frame.loc[8, name] = round(factor * frame.loc[8, name], 6)
    return frame


def fit(frame, target="y", **options):
    return fewfit.compare(frame, target, **{"models": "ridge", "folds": 3} | options)


def notes(study):
    return " ".join(map(str, study.notes))


def test_a_tenfold_result_has_both_scores_and_blinds_no_check(tmp_path):
    frame = runs(y=10)
    with without_report():
        study = fit(frame, out=tmp_path)
    results = json.loads((tmp_path / "results.json").read_bytes())
    figures, miss = results["models"]["ridge"], 0.9 * frame["y"][8]
    assert figures["rmse"] < 0.6 and results["data"]["mistyped_rows"] == [9]
    assert figures["rmse_with_mistyped"] == pytest.approx(miss / np.sqrt(len(frame)), rel=0.02)
    assert f"{figures['rmse_with_mistyped']:.1f} if they are scored too" in notes(study)
    assert study.verdict.grade == "care" and "have no target" not in notes(study)
    assert len(study.plan.dataset.sheet.pending) == 0
    new = runs(1)
    assert fewfit.check(study.model, new).holds
    assert not fewfit.check(study.model, new.assign(y=new["y"] + 3)).holds


def test_a_stated_typo_is_not_asked_about_but_still_has_both_scores():
    frame = runs(y=10)
    study = fit(frame.sort_values("heat"), typo={"Y": frame["y"][8]})
    assert study.verdict.grade == "good" and "if they are scored too" in notes(study)


@pytest.mark.parametrize("said", [{"typo": {"y": []}}, {"typo": {"y": "none"}}, {"missing": {"y": []}}])
def test_auto_learns_from_a_value_that_is_said_to_be_real(said):
    study = fit(frame := runs(y=10), models="auto", folds=2, **said)
    assert not study.verdict.questions and len(study.dataset.y) == len(frame)
    assert study.saved.history["left_out"] == [] and study.saved.scores.rmse > 10


def test_a_tenfold_input_stretches_neither_the_range_nor_the_search():
    frame = runs(heat=10)
    far = frame[["heat", "feed", "dwell"]].median().to_frame().T.assign(heat=20)
    model = fit(frame).model
    assert not model.predict(far)["in_range"].item()
    assert fewfit.optimize(model, maximize=True).settings["heat"].max() <= 9


def test_a_typo_costs_only_its_own_response():
    frame = runs(y=10)
    frame["z"] = frame["feed"] + np.random.default_rng(1).normal(0, 0.2, len(frame))
    study = fit(frame, ["y", "z"])
    assert [each.columns for each in study.verdict.questions] == [("y",)]
    assert [len(each.dataset.y) for each in study.each()] == [47, 48]


def test_a_typo_hides_no_leak():
    frame = runs(y=10)
    frame["copy"] = 4 * runs()["y"] + np.random.default_rng(1).normal(0, 0.1, len(frame))
    assert {each.columns for each in fit(frame).verdict.questions} >= {("y",), ("copy",)}


def test_a_statement_lapses_once_the_cell_is_corrected():
    study = fit(runs(y=10), typo={"y": [123.4]})
    assert "no cell that reads 123.4" in notes(study)
    assert [each.columns for each in study.verdict.questions] == [("y",)]


def test_the_option_may_be_repeated_for_one_column(run):
    (frame := runs()).to_csv("runs.csv", index=False)
    code, *shown = run(
        "inspect", "runs.csv", *(word for y in frame["y"][:2] for word in ("--typo", f"y={y}"))
    )
    assert code == 0 and "".join(shown).count("is left out as a typo") == 2


def test_a_typo_in_a_column_that_is_not_used_costs_no_row():
    frame = runs(heat=10)
    assert len(fit(frame, typo={"heat": frame["heat"][8]}, ignore=["heat"]).dataset.y) == len(frame)


@pytest.mark.parametrize(("typo", "reason"), [({"y": "much"}, "needs a number"), ({"rig": 1}, "of numbers")])
def test_only_a_number_can_be_a_typo(typo, reason):
    with pytest.raises(fewfit.InputError, match=reason):
        fit(runs().assign(rig=pd.Series(["old", "new"] * 24)), typo=typo)
