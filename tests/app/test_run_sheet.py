"""What the run sheet makes of its entries, with no browser."""

import io

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset

from fewfit._utils.formatting import Percentage
from fewfit.app.state.outcome import kept_runs, run_and_keep
from fewfit.app.state.run_sheet import record
from fewfit.app.state.stored import Change, Run
from fewfit.app.state.work import Work
from fewfit.messages import InputError, Message, naming_runs
from fewfit.output.spreadsheets import table_bytes


def type_in(work, run, name, text):
    record(work.edits(), Change(cells={run: {name: text}}))


def column(cells, separator=","):
    """A file whose last run awaits its result, and stands in row 8."""
    rows = [("x", "y"), *zip("1352647", [*cells, ""], strict=True)]
    return "\n".join(separator.join(row) for row in rows)


PERCENT, PLAIN = ["50%", "61%", "72%", "83%", "54%", "65%"], ["50", "61", "72", "83", "54", "65"]


@pytest.mark.parametrize(
    ("table", "text", "shown", "value"),
    [
        (column(PERCENT), "55", "55%", 0.55),
        (column(PERCENT), "55.5 ％", "55.5%", 0.555),
        (column(PERCENT), "<55", "<55%", 0.55),
        (column(PLAIN), "55%", "55", 55),
        (column(PLAIN), " 55,5", "55.5", 55.5),
        (column([f"0.{each}" for each in PLAIN]), "55%", "0.55", 0.55),
        (column([f"{each} °C" for each in PLAIN]), "55°C", "55", 55),
        (column([f"1,{each}" for each in PLAIN], ";"), "1,605", "1.605", 1.605),
        (column([f'"1,{each}0.5"' for each in PLAIN]), "1,605", "1605", 1605),
    ],
)
def test_an_entry_is_read_as_its_column_is_written(work_on, table, text, shown, value):
    work = work_on(table)
    before = work.source().dataset.y
    type_in(work, 8, "y", text)
    assert (work.run_sheet().text(8, "y"), work.run_sheet().queries) == (shown, [])
    np.testing.assert_array_equal(work.source().dataset.y, [*before, value])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("850", "Run 7: “y” is 850, far from its other values, 50 to 83"),
        ("5.5", "far from"),
        ("-55", "far from"),
        ("1,605", "could be 1.605 or 1605"),
        ("hot", "needs a number"),
    ],
)
def test_no_model_learns_an_entry_that_is_in_doubt(work_on, text, said):
    work = work_on(column(PLAIN))
    type_in(work, 8, "y", text)
    with pytest.raises(InputError, match=said):
        work.question("train")
    assert work.run_sheet().text(8, "y") == text


def test_a_far_entry_counts_once_it_is_confirmed_and_only_that_entry(work_on):
    work = work_on(column(PLAIN))
    type_in(work, 8, "y", "850")
    work.edits().confirmed.append((8, "y", "850"))
    assert work.question("train") and work.source().dataset.y[-1] == 850
    type_in(work, 8, "y", "8500")
    assert len(work.run_sheet().queries) == 1


def test_an_entry_changes_no_other_cell(work_on, trials):
    table = trials.astype(object).assign(lot=["007", "1E5"] * 20)
    table.loc[0, "strength"], table.loc[39, "strength"] = "<10", None
    work = work_on(table)
    before = work.source().dataset
    type_in(work, 41, "strength", str(trials["strength"][39]))
    after = work.source()
    np.testing.assert_array_equal(after.dataset.X[:39], before.X)
    assert after.dataset.sides[0, 0] == -1 and list(after.table.frame["lot"]) == list(table["lot"])


def test_an_entry_stays_with_its_run_when_the_file_is_read_another_way(work_on):
    work = work_on("Trials of May\n\n" + column(PLAIN))
    type_in(work, 10, "y", "55")
    work.state.table.reading |= {"header_row": 3, "encoding": "cp1252"}
    work.catch_up()
    assert work.source().table.frame.iloc[-1].tolist() == [7, 55]


def test_an_entry_answers_no_question_on_commas(work_on):
    work = work_on(column([f'"3,{each}1"' for each in PLAIN]))
    type_in(work, 8, "y", "3600")
    assert "which number is “3,501”" in str(work.source().questions[0].text)


def test_dates_are_typed_in_the_order_of_their_column(work_on, dryer):
    work = work_on(dryer.assign(day=pd.date_range("2025-01-01", periods=30).strftime("%d/%m/%Y")))
    record(
        work.edits(), work.run_sheet().adding([{"day": "02/03/2025"}, {"day": "2025-03-04"}, {"day": "soon"}])
    )
    assert list(work.source().table.frame["day"][29:32].dt.strftime("%m-%d")) == ["01-30", "03-02", "03-04"]
    assert [query.run for query in work.run_sheet().queries] == [-3]


def test_the_download_keeps_the_units_and_is_the_table_that_is_learned(work_on, dryer, tmp_path):
    header, rows = dryer.to_csv(index=False).split("\n", 1)
    work = work_on(f"{header}\nkW,m/s,g,%\n{rows}")
    record(work.edits(), Change(removed=[5], cells={6: {"moisture": "18"}}))
    (path := tmp_path / "runs.xlsx").write_bytes(table_bytes(work.run_sheet().for_download(), ".xlsx"))
    again, learned = make_dataset(path), work.source().dataset
    assert again.schema.names == learned.schema.names and again.schema.inputs[0].format.unit == "kW"
    np.testing.assert_array_equal(
        np.c_[again.X, again.y, again.rows], np.c_[learned.X, learned.y, learned.rows]
    )


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_any_edits_give_what_they_give_in_a_dataframe_and_can_all_be_undone(work_on, dryer, numbered, seed):
    rng, first = np.random.default_rng(seed), 101 if numbered else 1
    expected = dryer.set_axis(pd.RangeIndex(first, first + 30, name="Run"))
    work, last = work_on(expected.reset_index(drop=not numbered)), first + 29
    version = work.table_version()
    for action in rng.choice(["type", "add", "remove"], 25):
        sheet = work.run_sheet()
        run, name, value = int(rng.choice(sheet.runs)), rng.choice(dryer.columns), round(rng.uniform(1, 5), 2)
        if action == "type":
            type_in(work, run, name, str(value))
            expected.loc[sheet.number(run), name] = value
        elif action == "add":
            record(work.edits(), sheet.adding([{name: value}]))
            expected.loc[last := last + 1, name] = value
        else:
            record(work.edits(), Change(removed=[run]))
            expected = expected.drop(sheet.number(run))
    work.save()
    reopened = Work(work.folder)
    downloaded = table_bytes(reopened.run_sheet().for_download(), ".csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(downloaded), index_col="Run"), expected)
    np.testing.assert_array_equal(reopened.source().table.frame[dryer.columns], expected)
    reopened.edits().done.clear()
    assert reopened.table_version() == version


@pytest.mark.parametrize("text", ["1,605", "=1+1", "inf", "12 K", "2025-01-01", "-", "1e999"])
def test_no_entry_and_no_removal_makes_the_sheet_unreadable(work_on, text):
    work = work_on(column(PERCENT, ";"))
    for run in work.run_sheet().runs:
        for name in "xy":
            type_in(work, run, name, text)
            assert work.source().table.names == ["x", "y"] and work.run_sheet().text(run, name) == text
    record(work.edits(), Change(removed=work.run_sheet().runs))
    assert "Too few rows" in str(work.source().problem) and work.run_sheet().for_download().empty


@pytest.mark.parametrize("text", ["55", "55%", "0.55"])
def test_a_workbook_of_percentages_takes_either_spelling(work_on, text):
    work = work_on(column(PLAIN))
    cells = {"x": [1, 3, 5, 2, 6, 4, 7], "y": [*(Percentage(int(each) / 100) for each in PLAIN), None]}
    work.offer(work.keep("yields.xlsx", table_bytes(pd.DataFrame(cells, dtype=object), ".xlsx")))
    work.catch_up()
    type_in(work, 8, "y", text)
    assert [work.run_sheet().text(run, "y") for run in (2, 8)] == ["50%", "55%"]
    assert not work.run_sheet().queries


@pytest.mark.parametrize(
    ("name", "text", "shown", "meant"),
    [
        ("solvent", "ethnol", "ethnol", ["ethanol"]),
        ("solvent", "DMSO", "DMSO", [""]),
        ("solvent", " Ethanol", "ethanol", []),
        ("passes", "4.5", "4.5", [""]),
        ("passes", "6", "6", []),
        ("speed", "42.5", "42.5", []),
    ],
)
def test_a_new_kind_of_value_is_asked_about_until_one_is_confirmed(work_on, dryer, name, text, shown, meant):
    levels = {"solvent": ["ethanol", "water"] * 15, "passes": [1, 2, 3, 4, 5] * 6, "speed": [30, 45, 60] * 10}
    work = work_on(pd.concat([pd.DataFrame(levels), dryer], axis=1))
    type_in(work, 2, name, text)
    type_in(work, 3, name, text)
    assert work.run_sheet().text(3, name) == shown
    assert [query.meant for query in work.run_sheet().queries] == meant * 2
    work.edits().confirmed.append((2, name, text))
    assert work.run_sheet().queries == []


def test_a_run_keeps_the_numbers_of_the_rows_that_it_learned(work_on, dryer, few_trees, tmp_path):
    work = work_on(dryer)
    record(work.edits(), Change(removed=[3]))
    question = {"models": "ridge", "jobs": 1}
    run = Run(folder="run", kind="train", question=question, table="trials.csv", when="")
    next(run_and_keep(run, work.source().table, tmp_path / "run", "en", None))
    with naming_runs(kept_runs(tmp_path / "run")):
        said = [str(Message("Row {row}", row=row)) for row in (2, 3, 99)]
    assert said == ["Run 1", "Run 3", "Row 99"]


@pytest.fixture
def blends():
    """Simulated blends of three parts."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(100 * rng.dirichlet([4, 4, 4], 40), columns=["a", "b", "c"]).round(1)
    return table.assign(y=table["a"] + table["b"] / 2 + rng.normal(0, 1, 40))


def test_a_recipe_that_misses_the_total_is_asked_about_and_leaves_the_mixture_whole(work_on, blends):
    work = work_on(blends)
    type_in(work, 2, "a", text := f"{blends['a'][0] + 20:.1f}")
    (query,) = work.run_sheet().queries
    assert "Run 1: a, b, c add up to 120 here, but to 100" in str(query.text)
    work.edits().confirmed.append((2, "a", text))
    assert not work.run_sheet().queries and work.source().dataset.structure.mixture.total == 100


def test_a_new_number_among_labels_is_asked_about(work_on, dryer):
    work = work_on(pd.concat([pd.DataFrame({"machine": [1, 2, 3] * 10}), dryer], axis=1))
    work.state.roles.category = ["machine"]
    type_in(work, 2, "machine", "4")
    assert "has no category “4”" in str(work.run_sheet().queries[0].text)
