"""What a user sees and gets in a notebook."""

import io
import re
from html import unescape

import matplotlib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fewfit
from fewfit.messages import language
from fewfit.report import charts

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]

QUICK = {"models": "ridge", "folds": 3, "jobs": 1}
HEAT, STRENGTH = "<i>heat</i> $a$", "<img src=x> & strength"


def table(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({HEAT: rng.uniform(1, 3, rows).round(2), "load": rng.uniform(1, 2, rows).round(2)})
    frame[STRENGTH] = (3 * frame[HEAT] + frame["load"] + rng.normal(0, 0.1, rows)).round(2)
    return frame


@pytest.fixture(scope="module")
def study(few_trees):
    frame = table().assign(site="north")
    frame.loc[:2, STRENGTH] = np.nan
    frame.loc[9, STRENGTH] *= 10
    return fewfit.compare(frame, STRENGTH, **QUICK)


@pytest.fixture(scope="module")
def two(few_trees):
    frame = table().assign(noise=np.random.default_rng(5).normal(size=40))
    return fewfit.compare(frame, [STRENGTH, "noise"], **QUICK)


def both_forms(result):
    """Give the text, and what a browser shows of the HTML."""
    html = result._repr_html_()
    assert set(re.findall(r"<(\w+)", html)) <= {
        "div",
        "p",
        "ul",
        "li",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    return repr(result), unescape(re.sub("<.*?>", " ", html))


def test_a_study_shows_its_verdict_its_questions_and_what_it_dropped(study):
    (question,) = study.verdict.questions
    assert any("site" in str(note) for note in study.notes)
    for shown in both_forms(study):
        for said in (study.verdict.status, study.verdict.summary, question.text, *study.notes, "extra-trees"):
            assert str(said) in shown
        assert f"typo={{{STRENGTH!r}: []}}" in shown and "--" not in shown
    with language("zh"):
        assert str(study.verdict.status) in repr(study) and "Question" not in repr(study)


def test_what_comes_of_a_study_repeats_its_verdict_and_question(study):
    answer = fewfit.optimize(study.model, maximize=True, require="load <= 1.5")
    retest = fewfit.check(study.model, table(20, seed=1))
    for result in (study.model, study.verdict, answer, retest):
        for shown in both_forms(result):
            assert str(study.verdict.status) in shown and str(study.verdict.questions[0].text) in shown
    assert all(HEAT in shown and "load <= 1.5" in shown.replace("≤", "<=") for shown in both_forms(answer))
    assert all(str(retest.sentence) in shown for shown in both_forms(retest))


def test_a_long_answer_shows_a_few_settings_with_the_compromise(study):
    answer = fewfit.optimize(study.model, maximize=True, minimize="load")
    text, count = repr(answer), len(answer.settings)
    assert f"5 of {count} are shown." in text and re.search("^compromise .*yes", text, re.M)


@pytest.mark.parametrize("horizon", [0, 2])
def test_a_forecast_and_its_model_show_their_verdict(horizon, tmp_path):
    log = table(120).assign(hour=np.arange(120) / 2)
    found = fewfit.forecast(log, STRENGTH, horizon=horizon, time="hour", **QUICK)
    for shown in (*both_forms(found), *both_forms(found.model)):
        assert str(found.verdict.status) in shown and STRENGTH in shown
    assert found.plot("leaderboard").axes
    log.to_csv(tmp_path / "log.csv", index=False)
    pd.testing.assert_frame_equal(found.model.predict(tmp_path / "log.csv"), found.model.predict(log))


def test_inspect_gives_the_roles_and_the_question_without_fitting(study):
    frame = table().assign(site="north")
    frame.loc[9, STRENGTH] *= 10
    found = fewfit.inspect(frame)
    assert found.columns["used as"].tolist() == ["input", "input", "target", "-"]
    assert all(str(found.questions[0].text) in shown and HEAT in shown for shown in both_forms(found))
    assert not fewfit.inspect(frame, **found.questions[0].answers[0].keywords).questions


def test_the_checks_are_those_of_the_verdict(two):
    assert (two.only(STRENGTH).verdict.grade, two.verdict.grade) == ("good", "unreliable")
    assert two.checks is two.only("noise").checks
    assert all(re.search("beats_mean +fail", shown) for shown in both_forms(two.checks))
    assert fewfit.report.verdict(two).problems == []  # it words the first response


def test_every_figure_of_the_report_can_be_plotted(study):
    before = dict(matplotlib.rcParams)
    figures = {name: study.plot(name) for name in charts(study)}
    assert dict(matplotlib.rcParams) == before
    axes = figures["predicted-actual"].axes[0]
    assert STRENGTH in axes.get_xlabel() and not axes.xaxis.label.get_parse_math()
    assert Image.open(io.BytesIO(axes.figure._repr_png_())).format == "PNG"
    with pytest.raises(fewfit.InputError, match=r"no figure parity\. Choose from: .*predicted-actual"):
        study.plot("parity")


def test_a_figure_is_of_the_first_response_unless_another_is_named(two):
    figures = (
        two.plot("predicted-actual"),
        two.plot("2-predicted-actual"),
        two.only("noise").plot("predicted-actual"),
    )
    assert ["noise" in figure.axes[0].get_xlabel() for figure in figures] == [False, True, True]


def test_a_warning_points_at_the_users_line(study):
    with pytest.warns(UserWarning, match="Use with care") as caught:
        study.model.predict(table())
        fewfit.export_bytes(study.model, to="c")
    assert [each.filename for each in caught] == [__file__] * 2


def test_predict_takes_one_row_in_any_form(study):
    row = {HEAT: 2.0, "load": 1.5}
    expected = study.model.predict(pd.DataFrame([row]))
    for given in (row, [row], pd.Series(row), {HEAT: [2.0], "load": 1.5}):
        pd.testing.assert_frame_equal(study.model.predict(given), expected)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_predict_gives_a_files_numbers_as_numbers(study, tmp_path, suffix):
    given = {"id": [1, 2, 3], "lot": ["007", "008", "A"], HEAT: [1.25, None, 2.0], "load": [1.5, "n/a", 2]}
    path, frame = tmp_path / f"new.{suffix}", pd.DataFrame(given)
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    found = study.model.predict(path)
    assert found["lot"].tolist() == given["lot"]
    numbers = found[["id", HEAT, "load"]].to_numpy()
    assert numbers.dtype == float
    np.testing.assert_array_equal(numbers, [[1, 1.25, 1.5], [2, np.nan, np.nan], [3, 2, 2]])


def test_a_tuned_estimator_is_saved_optimised_and_exported(tmp_path):
    from sklearn.model_selection import GridSearchCV

    frame = table().set_axis(["heat", "load", "strength"], axis=1)
    X, y = frame[["heat", "load"]], frame["strength"]
    tuned = (
        GridSearchCV(fewfit.QuadraticRegressor(), {"terms": ["linear", "full"]}, cv=2)
        .fit(X, y)
        .best_estimator_
    )
    fewfit.compare(X, y, **QUICK | {"models": {"tuned": tuned}}).model.save(tmp_path / "tuned.fewfit")
    model, exported = fewfit.load(tmp_path / "tuned.fewfit"), {}
    np.testing.assert_allclose(model.predict(X)["prediction"], tuned.predict(X))
    assert fewfit.optimize(model, maximize=True).settings["heat"][0] > 2.8
    fewfit.export(model, path=tmp_path / "tuned.py", to="python")
    exec((tmp_path / "tuned.py").read_text("utf-8"), exported)
    np.testing.assert_allclose(exported["predict"](X.to_numpy())[0], tuned.predict(X))


def test_inspect_takes_x_and_y_as_compare_does(trials):
    X, y = trials.drop(columns="strength"), trials["strength"]
    assert repr(fewfit.inspect(X, y)) == repr(fewfit.inspect(X.assign(strength=y), "strength"))
