"""Choices stay with their table, and only a newer copy inherits them. With no browser."""

import pandas as pd
import pytest

from fewfit.app.state.stored import Roles
from fewfit.messages import Translated
from fewfit.output.spreadsheets import table_bytes


def dropped(work):
    return [str(Translated(each)) for each in work.state.chosen.takeover.dropped]


@pytest.fixture
def chosen(work_on, dryer):
    work = work_on(dryer[:24])
    work.state.chosen.roles = Roles(
        targets=["moisture"],
        ignore=["blower"],
        log=["dose"],
        split="independent",
        falls={"moisture": ["heater"]},
    )
    work.state.ahead.above = "20"
    return work


@pytest.mark.parametrize("name", ["trials.csv", "trials, March.csv"])
def test_a_newer_copy_has_every_choice(work_on, chosen, dryer, name):
    before = chosen.question("train")
    after = work_on(dryer.assign(remark=""), name, chosen).question("train")
    assert after | {"file": before["file"]} == before and after["file"] != before["file"]
    assert (chosen.state.ahead.above, dropped(chosen)) == ("20", [])


def test_other_rows_under_the_same_names_have_no_choice_until_asked(work_on, chosen, dryer):
    first, roles = chosen.state.key, chosen.state.roles.model_copy(deep=True)
    work_on(dryer * 2, "line 2.csv", chosen)
    assert chosen.state.roles == Roles() and not chosen.state.ahead.above
    chosen.use_choices_of(first)
    assert chosen.state.roles == roles
    chosen.state.roles.ignore.clear()
    assert work_on(dryer[:24], work=chosen).state.roles == roles


def test_a_namesake_with_other_columns_is_no_copy(work_on, chosen, trials):
    work_on(trials, work=chosen)
    assert chosen.state.roles == Roles() and chosen.state.chosen.takeover is None


def test_a_copy_drops_what_its_cells_contradict(work_on, chosen, dryer):
    dryer.loc[29, "dose"] = 0
    work_on(dryer.drop(columns="blower"), work=chosen)
    assert dropped(chosen)[0] == "Left out: blower" and dropped(chosen)[1].startswith(
        "Columns on a log scale"
    )
    assert chosen.source().problem is None and chosen.state.roles.split == "independent"


def test_a_closed_list_of_inputs_keeps_out_only_the_columns_that_it_has_seen(work_on, dryer):
    work = work_on(dryer)
    work.state.chosen.roles = Roles(targets=["moisture"], inputs=["heater", "dose"])
    work_on(dryer.rename(columns={"heater": "power"}), work=work)
    assert work.source().inputs == ["power", "dose"]


def test_a_copy_without_sheets_is_read_without_the_choice_of_one(work_on, dryer, trials):
    work = work_on(trials)
    workbook = work.keep("lines.xlsx", table_bytes(dryer[:20], ".xlsx"))
    workbook.reading["sheet"] = work.read(workbook).contents.sheets[0]
    work.state.pending = workbook
    work.catch_up()
    work.state.roles.ignore = ["dose"]
    work_on(dryer, "lines.csv", work)
    assert not work.state.table.reading and work.state.roles.ignore == ["dose"]


def test_an_answer_on_commas_holds_for_a_copy_that_still_has_them(work_on):
    loads = pd.DataFrame({"load": range(2001, 9000, 300), "wear": range(1100, 8100, 300)})
    texts = loads.map("{:,}".format)
    work = work_on(texts[:20].to_csv(index=False, sep=";"))
    work.state.pending.reading["decimal"] = ","
    work.catch_up()
    work_on(texts.to_csv(index=False, sep=";"), work=work)
    assert work.state.table.reading == {"decimal": ","} and work.source().dataset.y[-1] == 8.0


def test_another_experiment_on_the_same_design_is_no_copy(work_on, chosen, dryer):
    work_on(dryer[:24].drop(columns="moisture").assign(viscosity=dryer["moisture"]), "sauce.csv", chosen)
    assert chosen.state.roles == Roles()


def test_a_copy_keeps_what_only_looks_like_a_lost_column(work_on, dryer):
    work = work_on(dryer.assign(t=dryer["dose"] ** 2))
    work.state.chosen.roles = Roles(targets=["moisture"], falls={"moisture": ["heater", "t"]})
    work.formulas().texts = ["a*heater + b"]
    work_on(dryer, work=work)
    assert (work.state.roles.falls, dropped(work)) == ({"moisture": ["heater"]}, ["It falls with: t"])
    assert work.formulas().texts == ["a*heater + b"]


def test_a_wrong_row_of_names_loses_no_choice(chosen):
    before = chosen.question("train")
    for reading in ({"header_row": 2}, {"header_row": 3}, {}):
        chosen.state.table.reading = reading
        chosen.catch_up()
    assert chosen.question("train") == before
