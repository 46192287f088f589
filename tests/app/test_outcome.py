"""A run's files, for whichever of its models is in use."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit.app.state import kept_study
from fewfit.app.state.outcome import report_of, run_and_keep, with_alarm
from fewfit.app.state.stored import Run
from fewfit.data import as_table
from fewfit.study.engine import with_saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def kept(tmp_path, monkeypatch, few_trees):
    """Run in a piece of work on a shelf, as far as the first language's files and the study."""
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr("fewfit.app.state.outcome.LANGUAGES", ["en"])

    def kept(table, kind="train", **question):
        run = Run(folder="run", kind=kind, question=question | {"jobs": 1}, table="t.csv", when="")
        folder = tmp_path / "shelf" / "work" / run.folder
        (run.models,) = run_and_keep(run, as_table(table), folder, "en", lambda event: None)
        return run, folder

    return kept


def test_another_models_study_is_that_of_a_run_which_saved_it(dryer, few_trees):
    first, second = (
        fewfit.compare(dryer, models=names, jobs=1) for names in ("rbf,quadratic", "quadratic,rbf")
    )
    described = with_saved(first, "quadratic")
    assert (described.model.name, first.model.name) == ("quadratic", "rbf")
    assert described.plan.origin.command == second.plan.origin.command
    assert second.is_chosen_beforehand and not described.is_chosen_beforehand
    assert fewfit.report.verdict(described) == fewfit.report.verdict(second)
    assert len(described.findings.curves) == len(second.findings.curves) > 0


def test_a_forecasts_files_are_those_of_the_model_that_is_asked_for(kept):
    log = pd.DataFrame({"level": np.sin(np.arange(120) / 4) + np.random.default_rng(0).normal(0, 0.05, 120)})
    run, folder = kept(log, "forecast", horizon=2, above=0.1, models="rbf", folds=2)
    assert not (folder / "reports").exists()
    report, model = report_of(run, folder, "ridge"), fewfit.load(folder / "ridge.fewfit")
    assert json.loads((report.output / "results.json").read_bytes())["saved"] == report.model == "ridge"
    ahead = pd.read_csv(report.output / "forecast.csv")[["prediction", "chance"]]
    np.testing.assert_allclose(ahead, model.predict(log)[["prediction", "chance"]], rtol=1e-6)

    older = replace(model, alarm=None)
    assert with_alarm(older, run).alarm == model.alarm and with_alarm(older, None).alarm is None


def test_a_study_of_another_user_or_release_is_never_opened(kept, isotherm, tmp_path, monkeypatch):
    run, folder = kept(isotherm[["Ce", "qe"]], formula=["langmuir", "freundlich"], models="formula")
    (other := tmp_path / "other user").mkdir()
    for home in (other, tmp_path / "no such folder"):
        with monkeypatch.context() as patch:
            patch.setattr(Path, "home", lambda home=home: home)
            assert report_of(run, folder, "freundlich").model == "langmuir"
    assert "The model freundlich" in report_of(run, folder, "freundlich").page["openings"]["qe"]["headline"]

    monkeypatch.setattr("fewfit.study.plan.__version__", "99")
    assert kept_study.kept_study(folder) is None
    assert report_of(run, folder, "freundlich").model == "freundlich"
