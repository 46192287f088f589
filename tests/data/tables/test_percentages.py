"""Percentages are held as fractions, and read and shown as percentages."""

import io
import re
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fewfit
from fewfit.data import Column
from fewfit.data.statements.constraints import parse
from fewfit.data.tables.formats import Format
from fewfit.data.tables.percentages import are_percentages, with_signs_restored
from fewfit.messages import InputError
from fewfit.runtime import collecting_notes


def percent(low, high):
    return Column("y", format=Format(span=(low, high), percent=True))


YIELD, TRACE, FROM_ZERO = percent(0.5, 0.9), percent(0.001, 0.02), percent(0, 0.4)
PLAIN, FRACTIONS = Column("y", format=Format(span=(50, 90))), Column("y", format=Format(span=(0.5, 0.9)))


@pytest.fixture(scope="module")
def coatings():
    """Simulated runs, in which the hardener and the yield are written as percentages."""
    rng = np.random.default_rng(0)
    temp, hardener = rng.uniform(60, 90, 30).round(), rng.uniform(5, 20, 30).round(1)
    yields = temp - 20 + hardener + rng.normal(0, 1, 30)
    columns = {"hardener": [f"{each}%" for each in hardener], "yield": [f"{each:.1f}%" for each in yields]}
    return pd.DataFrame({"temp": temp, **columns})


@pytest.fixture(scope="module")
def folder(coatings, tmp_path_factory, few_trees):
    with collecting_notes():
        fewfit.compare(coatings, models="quadratic").save(
            folder := tmp_path_factory.mktemp("percent") / "out"
        )
    return folder


@pytest.mark.parametrize(
    ("column", "given", "value"),
    [
        *((YIELD, given, 0.8) for given in ("80%", "80 ％", "80", "0.8", 80, 0.8)),
        (TRACE, "0.005", 0.005),
        (TRACE, 0.5, 0.5),
        (FROM_ZERO, "0.2", 0.2),
        (FROM_ZERO, "0.2%", 0.002),
        (PLAIN, "80%", 80),
        (FRACTIONS, "80%", 0.8),
    ],
)
def test_a_typed_value_is_read_by_its_column(column, given, value):
    with collecting_notes():
        assert column.value(given) == value
        assert column.value(column.text(value), strict=True) == value


def test_a_small_number_without_its_sign_gets_a_note():
    with collecting_notes() as notes:
        FROM_ZERO.value("0.2")
    assert "0.2 is read as 20%" in str(notes[0])


@pytest.mark.parametrize(("column", "text", "strict"), [(FROM_ZERO, "0.2", True), (TRACE, "0.5", False)])
def test_a_number_that_could_be_either_is_refused(column, text, strict):
    with pytest.raises(InputError, match="Write it with its % sign"):
        column.value(text, strict=strict)


def test_one_far_fraction_rescales_no_row():
    cells = pd.Series([0.01, 0.02, 0.3])
    assert with_signs_restored("y", cells, cells, (0, 0.02)).tolist() == [0.01, 0.02, 0.3]


def test_the_limit_of_a_cost_is_no_percentage():
    assert parse("40*y <= 30", [FROM_ZERO])[0].limit == 30


@pytest.mark.parametrize("limit", ["30%", "30", "0.3"])
def test_first_runs_keep_a_limit_on_percentages(limit):
    runs = fewfit.design(input=["a=5%:20%", "b=5%:20%"], require=f"a + b <= {limit}")
    assert 0.25 < (runs["a"] + runs["b"]).max() <= 0.3 + 1e-9


def test_the_ends_of_a_range_are_read_alike_and_a_step_is_in_points():
    assert FROM_ZERO.limits(["1", "15"]) == FROM_ZERO.limits(["0.01", "15%"]) == (0.01, 0.15)
    assert YIELD.amount("0.5") == YIELD.amount("0.5%") == YIELD.amount(0.005) == 0.005


@pytest.mark.parametrize("text", ["y <= 80", "y <= 80%", "y <= 0.8", "y - 10% <= 70"])
def test_a_constraint_takes_percentages(text):
    assert parse(text, [YIELD])[0].limit == pytest.approx(0.8)


@pytest.mark.parametrize("cells", [["10%", "15%"], [10, 15], [0.1, 0.15]])
def test_new_rows_may_leave_out_the_sign(folder, cells):
    with collecting_notes():
        rows = pd.DataFrame({"temp": [70, 80], "hardener": cells})
        found = fewfit.load(folder / "model.fewfit").predict(rows, above=70)
    np.testing.assert_allclose(found["prediction"], [0.6, 0.75], atol=0.015)
    np.testing.assert_allclose(found["chance"], [0, 1], atol=0.02)


def test_a_terminal_and_a_workbook_show_percentages_and_a_pipe_keeps_fractions(
    folder, run, monkeypatch, tmp_path
):
    (tmp_path / "new.csv").write_text("temp,hardener\n70,10%\n80,15%\n")
    command = "predict", folder / "model.fewfit", "new.csv", "--above", "70"
    assert pd.read_csv(io.StringIO(run(*command)[1]))["prediction"][1] == pytest.approx(0.75, abs=0.015)
    run(*command, "--out", "new.xlsx")
    cell = openpyxl.load_workbook("new.xlsx").active["C3"]
    assert (cell.value, cell.number_format) == (pytest.approx(0.75, abs=0.015), "0.00%")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert re.search(r"80 +15%( +7\d\.\d%){3} +yes +over 99%", run(*command)[1])


def test_best_settings_are_asked_for_and_shown_in_percent(folder, run):
    words = "--match", "70", "--range", "hardener=10:15:0.5", "--out", "best.csv"
    shown = run("optimize", folder / "model.fewfit", *words)[1]
    best = pd.read_csv("best.csv")
    assert best["hardener"].between(0.1, 0.15).all() and np.allclose(best["prediction"], 0.7, atol=0.005)
    assert re.search(r"\ntemp .*\nhardener( +1\d(\.[05])?%)+ .*\nprediction( +(69|70)\.\d%)+", shown)


def test_the_report_and_its_tables_show_percentages(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert re.search(r"expected error \(RMSE\) of \d\.\d+%", page)
    assert ">70%<" in (folder / "figures" / "predicted-actual.svg").read_text(encoding="utf-8")
    rows = {row[0].value: row for row in openpyxl.load_workbook(folder / "tables.xlsx")["Statistics"].rows}
    assert [rows[name][4].number_format for name in ("temp", "yield")] == ["General", "0.00%"]


@pytest.mark.parametrize(("code", "is_percent"), [("0%", True), ("0.0%", True), ('0.00"%"', False)])
def test_a_workbook_shows_percentages_by_their_format(run, code, is_percent):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["temp", "yield"])
    for row, share in enumerate([0.53, 0.51, 0.78, 0.6, 0.66, 0.71], 2):
        sheet.append([60 + row * 7 % 11, share])
        sheet.cell(row, 2).number_format = code
    book.save("yields.xlsx")
    assert ("53% | 51%" if is_percent else "0.53 | 0.51") in run("inspect", "yields.xlsx")[1]


def test_first_runs_keep_the_percentages_of_their_ranges(run):
    run("design", "--input", "a=5%:20%", "--input", "b=1:3", "--out", "runs.xlsx")
    book = openpyxl.load_workbook("runs.xlsx")
    assert [book.worksheets[0][place].number_format for place in ("B2", "C2")] == ["0.00%", "General"]
    assert len(book.worksheets) == 2  # the plan is still kept


def test_an_answer_records_its_range_in_percent_and_a_named_sum_stands_beside_a_percentage(folder):
    asked = {"minimize": "cost = temp + 100*hardener", "require": ["yield >= 60%", "cost <= 95"]}
    with collecting_notes():
        answer = fewfit.optimize(fewfit.load(folder / "model.fewfit"), ranges={"hardener": (10, 15)}, **asked)
    assert "Range: hardener from 10% to 15%" in list(map(str, answer.asked))
    assert answer.settings["prediction"][0] == pytest.approx(0.62, abs=0.02)


def test_numpy_numbers_among_text_are_no_percentages():
    cells = pd.Series([np.float64(1.5), np.float64(2.5), ">3"], dtype=object)
    assert are_percentages(cells) is False
