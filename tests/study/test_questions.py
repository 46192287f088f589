"""What only the user knows is asked, through every interface, and nothing else is."""

import json
import os
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import situations
from reports import without_report
from situations import FACTORS

import fewfit
from fewfit import InputError
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.messages import language
from fewfit.study.questions import ask

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("few_trees")]


def simulate(make, seed=0):
    return make(np.random.default_rng(seed))


def asked(frame, **options):
    found = prepare(frame, Stated(**{"target": "y"} | options))
    return ask(found.doubts, found.dataset, found.if_answered)


def fit(frame, **options):
    return fewfit.compare(frame, "y", models="ridge", **options)


@pytest.mark.parametrize("make", situations.PLAIN)
@pytest.mark.parametrize("seed", range(3))
def test_a_plain_table_gets_no_question(make, seed):
    assert asked(simulate(make, seed)[0]) == ()


@pytest.mark.parametrize("make", situations.DOUBTFUL)
def test_the_truth_is_among_the_answers_and_each_answer_settles_its_question(make):
    frame, truth = simulate(make)
    question = next(each for each in asked(frame) if truth in [answer.keywords for answer in each.answers])
    assert sum(answer.assumed for answer in question.answers) == 1
    for answer in question.answers:
        left = [(each.about, each.columns) for each in asked(frame, **answer.keywords)]
        assert (question.about, question.columns) not in left


@pytest.mark.parametrize("make", situations.DOUBTFUL)
def test_the_assumed_answer_gives_the_same_fit_and_the_command_keeps_it_open(make, run):
    simulate(make)[0].to_csv("data.csv", index=False)

    def results(*words):
        with without_report():
            assert run(*words, "--out", "out")[0] == 0
        return json.loads(Path("out/results.json").read_bytes())

    first = results("fit", "data.csv", "--target", "y", "--models", "ridge", "--folds", 2)
    command, questions = shlex.split(first["command"])[1:], first["verdict"]["questions"]
    assert first["verdict"]["grade"] != "good"
    assert set(command) <= {
        "fit",
        "data.csv",
        "--target",
        "y",
        *["--models", "ridge", "--folds", "2"],
        *["--effort", "normal", "--seed", "0"],
    }
    assumed = [
        word
        for each in questions
        for answer in each["answers"]
        if answer["assumed"]
        for word in answer["options"]
    ]
    answered = results(*command, *assumed)
    assert answered["verdict"]["questions"] == []
    assert answered["models"]["ridge"]["rmse"] == first["models"]["ridge"]["rmse"]


def test_the_scores_shown_are_those_of_the_two_readings():
    (question,) = asked(simulate(situations.another_result)[0])
    known, measured, result = question.answers
    # The target has noise of 0.8, and the other result tells it to 0.6 / 3.
    assert (known.rmse, result.rmse) == pytest.approx((0.2, 0.8), rel=0.3)
    assert measured.rmse == known.rmse
    assert "errors in “y”. If known: ±0." in str(question.text)
    assert str(question.text).endswith("The smaller error is false unless its answer is true.")
    with language("zh"):
        assert "试验前已知" in str(question.text)


def test_a_doubt_that_does_not_matter_is_not_asked():
    rng = np.random.default_rng(0)
    frame = situations.free(rng, 120).assign(Coil=[f"K{unit:02}" for unit in np.arange(120) // 20])
    frame["y"] = situations.response(rng, frame)
    found = prepare(frame, Stated(target="y"))
    assert [doubt.columns for doubt in found.doubts] == [["Coil"]] and asked(frame) == ()


def test_no_column_is_left_out_on_a_guess_without_a_question():
    rng = np.random.default_rng(0)
    frame = situations.factorial()
    frame = frame.assign(y=situations.response(rng, frame), humidity=rng.random(27))
    idle = {"Run": rng.permutation(27) + 1, "rig": 3, "remark": [f"bay {row}" for row in range(27)]}
    study = fit(frame.assign(**idle))
    assert study.dataset.schema.names == FACTORS
    assert [each.columns for each in study.verdict.questions] == [("humidity",)]


@pytest.mark.parametrize("job", ["inputs", "ignore", "settable", "measured", "rises"])
def test_what_the_user_named_is_never_questioned(job):
    assert (
        asked(simulate(situations.another_result)[0], **{job: [*FACTORS * (job == "inputs"), "mass"]}) == ()
    )


def test_every_loss_of_data_is_asked_about_the_weightiest_first():
    rng = np.random.default_rng(0)
    frame = situations.units_with_a_name(rng)[0]
    frame["y_predicted"] = frame["y"] + rng.normal(0, 0.05, 96)
    frame["Sample"] = np.tile([1, 2], 48)
    frame.loc[3, "heat"] = 9999
    found = prepare(frame, Stated(target="y"))
    weights = [max(errors := [answer.rmse for answer in each.answers]) / min(errors) for each in asked(frame)]
    assert len(found.doubts) == len(weights) > 3 and weights == sorted(weights, reverse=True)


@pytest.mark.parametrize(
    ("make", "grade"),
    [(situations.another_result, "care"), (situations.a_function_of_the_target, "unreliable")],
)
def test_the_verdict_is_that_of_the_worse_answer_and_travels_with_the_model(make, grade, tmp_path):
    frame = simulate(make)[0]
    assert fit(frame, settable=list(frame.columns.drop("y"))).verdict.grade == "good"
    study = fit(frame)
    study.model.save(tmp_path / "m.fewfit")
    model = fewfit.load(tmp_path / "m.fewfit")
    assert model.verdict == study.verdict and model.verdict.grade == grade
    with pytest.warns(UserWarning, match="known before a run"):
        model.predict(frame)
    assert b"known before a run" in fewfit.export_bytes(model, to="python").replace(b"\n# ", b" ")


def test_fit_asks_before_the_long_work_and_opens_with_the_question(run):
    frame = simulate(situations.results_of_a_design)[0].rename(columns={"Rz": "<b>R z"})
    frame.to_csv("data.csv", index=False)
    _, out, err = run("fit", "data.csv", "--target", "y", "--models", "ridge", "--out", "out")
    assert out.startswith("Question 1: Are <b>R z, Rq known before a run, or are they results? ")
    assert err.index("Question 1") < err.index("Finished")
    quote = '"' if os.name == "nt" else "'"
    assert f"(assumed for now): --ignore {quote}<b>R z{quote} --ignore Rq" in out
    assert out.split("\n\n")[0] in run("inspect", "data.csv", "--target", "y")[1]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.index("Are &lt;b&gt;R z, Rq known") < page.index("Use with care") and "<b>R" not in page


def test_a_measured_input_is_held_and_the_optimizer_says_where():
    frame, truth = simulate(situations.ambient_beside_a_design)
    model, usual = fit(frame, **truth).model, frame["ambient"].median()
    for explore in (None, 2):
        answer = fewfit.optimize(model, maximize=True, explore=explore)
        assert (answer.settings["ambient"].isna() if explore else answer.settings["ambient"] == usual).all()
        assert any(f"usual value: {usual:g}" in str(note) for note in answer.notes)
        answer = fewfit.optimize(model, maximize=True, explore=explore, fix={"AMBIENT": 15})
        assert (answer.settings["ambient"] == 15).all()
        assert any("value given: 15" in str(note) for note in answer.notes)
    for candidates in (frame, frame[FACTORS]):
        runs = fewfit.optimize(model, maximize=True, explore=2, candidates=candidates).settings
        at_usual = model.predict(runs[FACTORS].assign(ambient=usual))
        np.testing.assert_allclose(runs["prediction"], at_usual["prediction"])
    with pytest.raises(InputError, match="cannot be set"):
        fewfit.optimize(model, maximize=True, ranges={"ambient": (12, 20)})


def test_a_doubted_column_is_no_setting_but_a_recipes_columns_are():
    frame = simulate(situations.another_result)[0][["mass", *FACTORS, "y"]]
    answer = fewfit.optimize(fit(frame).model, maximize=True)
    assert (answer.settings["mass"] == np.sort(frame["mass"])[24]).all()
    assert any("“mass” is in doubt" in str(note) for note in answer.notes)
    runs = fewfit.optimize(fit(frame).model, maximize=True, explore=1).settings
    assert runs["mass"].item() == np.sort(frame["mass"])[24]  # it may be a setting, so the run needs a value
    model = fit(simulate(situations.recipes)[0]).model
    assert model.verdict.questions and model.unsettable == []


def test_an_answer_on_missing_value_codes_holds_for_new_rows(tmp_path):
    frame = simulate(situations.a_missing_value_code)[0]
    new = pd.DataFrame({"heat": ["999", "9999", "-9999"], "feed": "5", "dwell": "5"})
    for marks, imputed in (([999], [True, False, True]), ("none", [False, False, True])):
        fit(frame, missing={"heat": marks}).model.save(tmp_path / "m.fewfit")
        model = fewfit.load(tmp_path / "m.fewfit")
        predicted, exported = model.predict(new), {}
        assert (predicted["imputed"] == "heat").tolist() == imputed
        exec(fewfit.export_bytes(model, to="python"), exported)
        np.testing.assert_allclose(exported["predict"](new)[0], predicted["prediction"])


def test_an_impossible_value_is_not_asked_about_and_read_table_keeps_a_possible_one(tmp_path):
    frame = simulate(situations.plain)[0]
    frame.loc[3, "heat"], frame.loc[4, "feed"] = -9999, 999
    frame.to_csv(tmp_path / "data.csv", index=False)
    read = fewfit.read_table(tmp_path / "data.csv")
    assert np.isnan(read.loc[3, "heat"]) and read.loc[4, "feed"] == 999
    assert [each.columns for each in asked(read)] == [("feed",)]


@pytest.mark.parametrize("horizon", [0, 1])
def test_a_forecast_asks_about_missing_value_codes_too(horizon):
    frame = simulate(situations.log_without_a_time)[0]
    frame.loc[[100, 200], "y"] = 999
    open_, answered = (
        fewfit.forecast(frame, "y", horizon=horizon, models="ridge", folds=2, missing=missing)
        for missing in (None, {"y": [999]})
    )
    assert [each.about for each in open_.verdict.questions] == ["values"] and not answered.verdict.questions
    assert open_.saved.scores.rmse == answered.saved.scores.rmse < 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"measured": "heat", "ignore": ["HEAT"]}, "named by both"),
        ({"measured": "heat", "settable": "heat"}, "named by both"),
        ({"measured": "y"}, "is the target"),
        ({"ordered": True, "unordered": True}, "not both"),
        ({"group": "heat", "ungrouped": True}, "not both"),
        ({"missing": {"heat": "many"}}, "needs a number"),
        ({"missing": {"colour": 999}}, "no column"),
    ],
)
def test_statements_that_cannot_hold_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        fit(simulate(situations.plain)[0], **options)


@pytest.mark.parametrize("function", [fewfit.compare, partial(fewfit.forecast, horizon=1)])
def test_commas_that_may_mark_decimals_are_asked_about(function, few_trees, tmp_path):
    load = (5000 + 2000 * np.sin(np.arange(60) / 3)).astype(int)
    table = pd.DataFrame({"load": load, "wear": load + 7 * (load % 9)}).map("{:,}".format)
    table.to_csv(path := tmp_path / "wear.csv", index=False)
    (question,) = [
        each for each in function(path, models="ridge").verdict.questions if each.about == "values"
    ]
    thousands, decimals = question.answers
    assert (thousands.assumed, decimals.options) == (True, ["--decimal", ","])
    assert thousands.rmse == pytest.approx(1000 * decimals.rmse, rel=0.1)
    answered = function(path, models="ridge", **decimals.keywords)
    assert all(each.about != "values" for each in answered.verdict.questions) and answered.dataset.y.max() < 8

    table.assign(gap=np.arange(60) % 7 / 4).to_csv(path, index=False)  # 0.25 shows which mark is which
    assert all(each.about != "values" for each in function(path, "wear", models="ridge").verdict.questions)
