"""Which choices follow to another table, with no browser."""

from fewfit.app.state.stored import Roles
from fewfit.messages import Translated
from fewfit.output.spreadsheets import table_bytes


def dropped(work):
    return [str(Translated(each)) for each in work.state.followed.dropped["table"]]


def test_every_choice_follows_to_a_grown_table_in_its_new_spelling(work_on, dryer):
    work = work_on(dryer)
    work.state.roles = Roles(
        targets=["moisture"],
        ignore=["blower"],
        log=["dose"],
        split="independent",
        falls={"moisture": ["heater"]},
    )
    work.state.ahead.above, before = "20", work.question("train")
    work_on(dryer.rename(columns=str.upper).assign(remark=""), "grown.csv", work)
    after = work.question("train")
    assert all(after[job] == [before[job][0].upper()] for job in ("target", "ignore", "log", "falls"))
    assert (after["independent"], work.state.ahead.above, dropped(work)) == (True, "20", [])


def test_no_choice_is_left_over_for_an_unrelated_table_or_comes_back(work_on, dryer, trials):
    work = work_on(dryer)
    work.state.roles = Roles(
        targets=["blower"], group=["heater", "dose"], split="ordered", bounds={"blower": ["0", ""]}
    )
    work.state.ahead.above, work.state.table.reading["decimal"] = "20", ","
    work.catch_up()
    work_on(trials, "other.csv", work)
    assert work.state.roles == Roles() and not work.state.ahead.above and not work.state.table.reading
    assert dropped(work) == [
        "Target: blower",
        "Group or batch column: heater, dose",
        "What you know of the response: blower",
        "The rows are in time order",
        "Alarm above",
        "Decimal mark",
    ]
    assert work_on(dryer, "dryer.csv", work).source().targets == ["moisture"]


def test_a_closed_list_of_inputs_keeps_out_only_the_columns_that_it_has_seen(work_on, dryer):
    work = work_on(dryer)
    work.state.roles = Roles(targets=["moisture"], inputs=["heater", "dose"])
    work_on(dryer.rename(columns={"heater": "power"}), "other.csv", work)
    assert work.source().inputs == ["power", "dose"]


def test_the_choice_of_a_sheet_does_not_follow_to_a_file_without_sheets(work_on, dryer, trials):
    work = work_on(dryer)
    workbook = work.keep("lines.xlsx", table_bytes(trials, ".xlsx"))
    workbook.reading["sheet"] = work.read(workbook).contents.sheets[0]
    work.state.pending = workbook
    work.catch_up()
    assert work.state.table.name == "lines.xlsx" and work.state.table.reading
    work_on(dryer.head(20), "other.csv", work)
    assert not work.state.table.reading and "Sheet" in dropped(work)
