import csv
import datetime as dt
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fewfit import InputError
from fewfit._utils.files import atomic_write
from fewfit._utils.formatting import Percentage
from fewfit.data.tables.spelling import Spelling, SpeltTime
from fewfit.data.tables.table import as_table
from fewfit.output.spreadsheets import Blocks, to_csv, to_xlsx, write_table

FRAME = pd.DataFrame(
    {
        "=备注": ["=1+1", "@SUM(A1)", "-A1", "+cmd|x", 'a,"b"', "-"],
        "id": ["007", "008", "010", "011", "012", "013"],
        "x": [-1.5, 2.0, np.nan, 1e-9, -3.0, 0.1 + 0.2],
        "day": pd.date_range("2024-01-01", periods=6),
        "n": [-4, 9, 1, 7, 3, 2],
    }
)


@pytest.mark.parametrize("name", ["out.csv", "out.XLSX"])
def test_what_is_written_reads_back(tmp_path, name):
    write_table(FRAME, tmp_path / name)
    pd.testing.assert_frame_equal(as_table(tmp_path / name).frame, FRAME, check_dtype=False)


def test_csv_holds_no_formula_and_numbers_stay_numbers():
    columns = list(zip(*csv.reader(io.StringIO(to_csv(FRAME))), strict=True))
    assert columns[0] == ("'=备注", "'=1+1", "'@SUM(A1)", "'-A1", "'+cmd|x", 'a,"b"', "-")
    assert columns[2][1:4] == ("-1.5", "2", "")
    assert columns[4][1] == "-4"


def test_csv_has_the_mark_that_excel_needs_for_utf8(tmp_path):
    write_table(FRAME, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_xlsx_cells_have_their_types(tmp_path):
    write_table(FRAME, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.data_type for cell in (sheet["A1"], *sheet[2])] == ["s", "s", "s", "n", "d", "n"]


def test_xlsx_cells_keep_their_values_and_formats():
    noon, time = dt.datetime(2024, 2, 29, 12, 0, 30), "yyyy-mm-dd hh:mm:ss"
    cases = [
        (Spelling("1.10"), 1.1, "0.00"),
        (Spelling("-7"), -7, "0"),
        (Spelling("12.5%"), 0.125, "0.0%"),
        (Spelling("1e-05"), 1e-5, "General"),
        (Percentage(0.25), 0.25, "0.00%"),
        (Percentage(0.0005), 0.0005, "0.0000%"),
        (Percentage("nan"), None, "General"),
        (0.1 + 0.2, 0.1 + 0.2, "General"),
        (np.float64(2.5), 2.5, "General"),
        (np.int64(3), 3, "General"),
        (True, True, "General"),
        (np.inf, "inf", "General"),
        (pd.NaT, None, "General"),
        (SpeltTime.of("29/02/24 12:00:30", noon), noon, time),
        (pd.Timestamp(noon, tz="Asia/Shanghai"), noon, time),
        (dt.date(1900, 2, 1), dt.datetime(1900, 2, 1), time),
        (dt.date(1850, 1, 2), "1850-01-02", "General"),  # Excel has no such date
    ]
    frame = pd.DataFrame({"cell": pd.Series([case[0] for case in cases], dtype=object), "other": 1})
    cells = openpyxl.load_workbook(io.BytesIO(to_xlsx({"a": [frame]}))).active["A"][1:]
    assert [(cell.value, cell.number_format) for cell in cells] == [case[1:] for case in cases]
    assert [cell.row for cell in cells if cell.data_type == "b"] == [12]


def test_any_text_survives_a_workbook():
    texts = [" padded ", "<b>&amp;</b>", "bell\x07", "two\r\nlines", "_x0041_", "温度😀", "{=1+1}", "007"]
    content = io.BytesIO(to_xlsx({"R&D <1>": texts}))
    assert pd.read_excel(content, "R&D <1>", header=None, dtype=str, engine="calamine")[0].tolist() == texts


def test_a_sheet_lays_out_its_tables_and_lines_from_the_top():
    wide = pd.DataFrame(np.arange(2500 * 28).reshape(-1, 28))
    sheets = {"a": [Blocks([wide[:2100], wide[2100:]], len(wide)), "note", ["x", 2]], "b": ["prose"]}
    first, second = openpyxl.load_workbook(io.BytesIO(to_xlsx(sheets)))
    rows = list(first.values)
    assert np.array_equal(rows[1:2501], wide)
    assert [row[:2] for row in rows[2501:]] == [(None, None), ("note", None), ("x", 2)]
    assert (first.freeze_panes, second.freeze_panes) == ("A2", None)
    assert first["AB1"].font.b
    assert second["A1"].alignment.wrap_text


def test_a_table_that_excel_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("fewfit.output.xlsx._MOST_ROWS", len(FRAME))  # which leaves none for the headings
    with pytest.raises(InputError, match="too large for a workbook"):
        write_table(FRAME, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "cause"), [("folder", "Cannot write"), ("out.xls", "csv or .xlsx")])
def test_a_place_that_cannot_take_a_table_is_refused(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match=cause):
        write_table(FRAME, tmp_path / name)
    assert [file.name for file in tmp_path.iterdir()] == ["folder"]
