"""`models={"mine": estimator}`, against the built-in models that such estimators can equal."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import fewfit
from fewfit import (
    AutoRegressor,
    BayesISSABPRegressor,
    BPRegressor,
    InputError,
    QuadraticRegressor,
    RBFRegressor,
)
from fewfit.report import charts

pytestmark = pytest.mark.usefixtures("few_trees")


def quick(frame, models, **options):
    return fewfit.compare(frame, models=models, **{"folds": 2, "effort": "quick", "jobs": 1} | options)


def at_random(objective, lower, upper):
    while True:
        objective(objective.rng.uniform(lower, upper, (objective.population, len(lower))))


@pytest.fixture
def saved(tmp_path):
    """Saves a study, and returns its results.json and its report."""

    def saved(study):
        study.save(tmp_path)
        return json.loads((tmp_path / "results.json").read_bytes()), (tmp_path / "report.html").read_text(
            "utf-8"
        )

    return saved


def test_an_own_search_gets_the_efforts_budget_the_folds_and_the_control(trials, saved, tmp_path):
    mine = BayesISSABPRegressor(search=at_random)
    study = quick(trials, [{"随机-BP": mine}, "restart-bp"], repeats=2)
    np.testing.assert_array_equal(study.saved.repeats, study.results["restart-bp"].repeats)
    assert "no gain: 随机-BP (p = 1)" in " ".join(map(str, study.notes))
    assert "随机-BP" in charts(study)["issa-convergence"].svg()
    assert not hasattr(mine, "network_") and mine.n_trials == 10
    results, page = saved(study)
    assert (results["saved"], results["command"]) == ("随机-BP", None)
    assert results["models"]["随机-BP"]["settings"]["search"] == "at_random"
    assert "No command can repeat" in page and "fewfit fit" not in page
    model = fewfit.load(tmp_path / "models/随机-BP.fewfit")
    pd.testing.assert_frame_equal(model.predict(trials), study.models["restart-bp"].predict(trials))
    assert fewfit.optimize(model, maximize=True)
    assert "随机-BP" in fewfit.export_bytes(model, to="python").decode()


def test_a_function_among_the_parameters_leaves_valid_json_and_no_command(trials, saved):
    results, _ = saved(quick(trials, "ga-bp", params={"ga-bp": {"search": at_random}}))
    assert (results["settings"]["params"], results["command"]) == ({"ga-bp": {"search": "at_random"}}, None)


def test_a_search_with_another_budget_is_not_set_against_the_control(trials):
    study = quick(trials, [{"short": BayesISSABPRegressor(search=at_random, n_trials=1)}, "restart-bp"])
    notes = " ".join(map(str, study.notes))
    assert "different budgets" in notes and "no gain" not in notes and "search paid:" not in notes


def test_an_own_estimator_is_treated_as_the_built_in_one_of_its_class(trials):
    own = {"blend": AutoRegressor(), "rsm": QuadraticRegressor(), "small": RBFRegressor(3)}
    params = {"rbf": {next(iter(RBFRegressor.__dataclass_fields__)): 3}}
    study = quick(trials, [own, "auto,quadratic,rbf"], rises="load", params=params)
    for mine, ours in zip(own, ("auto", "quadratic", "rbf"), strict=True):
        np.testing.assert_array_equal(study.results[mine].predicted, study.results[ours].predicted)
        assert study.models[mine].verdict.grade == study.models[ours].verdict.grade
    assert study.checks.directions.status == "pass"


def test_a_failing_search_is_left_out_with_its_reason(trials):
    study = quick(trials, ["ridge", {"broken": BayesISSABPRegressor(search=lambda *given: 1 / 0)}])
    assert "ZeroDivisionError" in str(study.failures["broken"])


@pytest.mark.parametrize(
    ("models", "message"),
    [
        *(({name: BPRegressor()}, "cannot name a file") for name in ("../x", "", "a*/b", "NUL", "x" * 41, 3)),
        *(({name: BPRegressor()}, "is taken") for name in ("bp", "Ridge", "svr", "actual")),
        ({"mine": BPRegressor(), "Mine": BPRegressor()}, "is taken"),
        ({"mine": Ridge()}, "against"),
        ({"mine": BPRegressor}, "such as BPRegressor"),
        ([BPRegressor()], "dicts that name"),
        ({"mine": BPRegressor(hidden=-1)}, "hidden must be"),
        ({"mine": BPRegressor(ordered=True)}, "to set ordered"),
    ],
)
def test_a_bad_name_or_estimator_is_refused_before_the_file_is_read(models, message):
    with pytest.raises(InputError, match=message):
        fewfit.compare("absent.csv", models=models)


def test_a_baseline_does_not_take_an_own_models_name(trials):
    study = quick(trials, {"mine": RBFRegressor()}, against={"mine": Ridge()})
    assert (study.results["mine"].baseline, study.results["mine-2"].baseline) == (False, True)
