"""Folders of the app's work, as releases kept them, open whole. Their results are simulated.

Never remake them. That of 0.3.0 lacks its loose figure files, which no page reads, and that of 0.4.0
its cached study.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from fewfit.app.state import searches, typed
from fewfit.app.state.outcome import kept_page
from fewfit.app.state.shelf import Shelf


@pytest.fixture(params=["as released", "saved again"])
def reopen(request, tmp_path):
    def reopen(folder):
        with tarfile.open(Path(__file__).parent / folder / "app-work.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        (listed,) = Shelf(tmp_path).recent()
        if request.param == "saved again":
            Shelf(tmp_path).work(listed.name).catch_up()
        work = Shelf(tmp_path).work(listed.name)
        work.catch_up()
        return work

    return reopen


@pytest.fixture
def work(reopen):
    return reopen("2")


def test_it_has_its_table_its_plan_and_the_entry_that_was_never_saved(work):
    sheet, dataset = work.run_sheet(), work.source().dataset
    assert [sheet.number(run) for run in sheet.runs] == list(range(1, 16))
    assert [sheet.text(run, "simulated_gain") for run in sheet.runs[-3:]] == ["44.4", "", ""]
    np.testing.assert_array_equal(dataset.y, [*work.model().response.observed.y, 44.4])
    plan = typed.design_options(work.state.design)
    assert (plan["input"], plan["require"]) == ({"temp": (60, 90), "time": (1, 5)}, ["temp + 5*time <= 105"])


def test_it_has_its_model_its_report_and_its_best_settings(work):
    model, best = work.model(), work.state.scenario.answers["best"].settings
    assert searches.is_asked(work, model, "best") and work.state.scenario.locked == ["time"]
    np.testing.assert_allclose(model.predictor.point(np.c_[best["temp"], best["time"]]), best["prediction"])
    assert "simulated_gain" in kept_page(work.models()[work.state.model].path.parent)[0]["openings"]
    assert work.state.chosen.takeover is None


def test_work_of_0_3_0_has_its_roles_its_question_and_its_answer(reopen):
    work = reopen("2-of-0.3.0")
    state, model = work.state, work.model()
    assert work.source().inputs == ["heat", "minutes", "dose"]
    assert work.answers_present_question("train", state.runs[0].question)
    assert (state.scenario.aims["simulated_gain"].goal, state.scenario.aims["simulated_haze"].high) == (
        "maximize",
        "10",
    )
    assert searches.is_asked(work, model, "best") and state.scenario.answers["best"].figure
    assert searches.fits_run_sheet(work, model) and state.new_rows.uses_table


def test_work_of_0_3_0_has_the_entries_of_its_earlier_table(reopen):
    work = reopen("2-of-0.3.0")
    (earlier,) = work.others().values()
    work.state.pending = earlier.table
    work.catch_up()
    assert work.source().dataset.y[0] == 6.5


def test_work_of_0_4_0_has_each_tables_choices_and_its_window(reopen):
    work = reopen("2-of-0.4.0")
    scenario, (earlier,) = work.state.scenario, work.others().values()
    assert (earlier.roles.ignore, scenario.cost.name) == (["load"], "energy")
    assert searches.is_asked(work, work.model(), "best") and scenario.answers["best"].window.ranges
    assert "simulated_gain" in kept_page(work.models()[work.state.model].path.parent)[0]["openings"]
