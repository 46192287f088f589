"""Passes, fails, counts and failed runs in the app's state, with no browser."""

import numpy as np
import pandas as pd
import pytest

from fewfit.app.state.checklist import checklist_rows
from fewfit.app.state.roles import choose, choose_outcome, give_answer
from fewfit.app.state.run_sheet import record
from fewfit.app.state.stored import Change
from fewfit.app.state.work import Work

LAST = 31  # the row of the dryer's last run


def type_in(work, name, text, run=LAST):
    record(work.edits(), Change(cells={run: {name: text}}))


def pick(work, response, job, value):
    choose_outcome(work.state.roles, work.source(), response, job, value)


def judged(dryer, good, bad):
    """Its last run awaits the verdict."""
    verdicts = [good if each < 18 else bad for each in dryer["moisture"][:-1]]
    return dryer.assign(moisture=pd.Series(verdicts, dtype=object))


@pytest.mark.parametrize(
    ("good", "bad", "text", "share"),
    [
        ("pass", "fail", "PASS", 1),
        ("OK", "NG", "failed", 0),
        ("合格", "不合格", "失败", 0),
        ("TRUE", "FALSE", "true", 1),
        ("TRUE", "FALSE", "0", 0),
        (1, 0, "1", 1),
        ("pass", "fail", "5", None),
        ("pass", "fail", "maybe", None),
        (1, 0, "failed", None),
    ],
)
def test_a_verdict_is_entered_in_its_columns_own_words(work_on, dryer, good, bad, text, share):
    work = work_on(judged(dryer, good, bad))
    work.state.roles.targets = ["moisture"]
    type_in(work, "moisture", text)
    assert len(work.run_sheet().queries) == (share is None)
    if share is not None:
        source = work.source()
        event = source.event("moisture")
        assert (len(source.dataset.y), source.dataset.y[-1], len(event.values + event.others)) == (
            30,
            share,
            2,
        )


@pytest.mark.parametrize("said", ["", "none"])
def test_a_failed_run_is_a_result(work_on, dryer, said):
    work = work_on(dryer)
    pick(work, "moisture", "event", said)
    type_in(work, "moisture", "failed")
    source = work.source()
    assert source.targets == work.question("train")["target"] == ["moisture"]
    assert source.dataset.schema.responses == ["moisture", "moisture failure"]
    np.testing.assert_array_equal(source.dataset.Y[-1], [np.nan, 1])


def test_an_empty_column_takes_verdicts(work_on, dryer):
    work = work_on(dryer.assign(result=None))
    work.state.roles.targets = ["result"]
    for run, text in enumerate(["pass", "fail", "pass", "failed", "pass", "fail"], 2):
        type_in(work, "result", text, run)
    assert list(work.source().dataset.y) == [1, 0, 1, 0, 1, 0]


def test_an_answer_reopens_and_stays_with_its_table(work_on, dryer):
    table = dryer.assign(moisture=dryer["moisture"].astype(object).mask(dryer["heater"] > 4, "melted"))
    work = work_on(table)
    (question,) = work.source().questions
    give_answer(work.state, work.source(), question.answers[0].keywords)
    work.save()
    work = Work(work.folder)
    assert work.question("train")["event"] == {"moisture": "melted"} and not work.source().questions

    work_on(dryer * 2, "other.csv", work)
    assert "event" not in work.question("train")
    assert work_on(table, work=work).question("train")["event"] == {"moisture": "melted"}


def test_a_column_of_trials_is_no_input_while_its_count_is_a_response(work_on, dryer):
    work = work_on(dryer.assign(parts=20 + np.arange(30) * 7 % 11, good=dryer["moisture"].round()))
    roles = work.state.roles
    roles.settable = ["parts"]
    pick(work, "good", "trials", "parts")
    assert work.source().event("good").trials == "parts" and "parts" not in work.source().inputs
    assert [each.name for each in checklist_rows(roles, work.source()) if each.other_job] == ["parts"]
    choose(roles, work.source(), "target", ["moisture"])
    assert "parts" in work.source().inputs and "trials" not in work.question("train")
