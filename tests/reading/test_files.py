import datetime as dt
import re
import sys
import zipfile

import matio
import numpy as np
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from prepared import make_dataset
from scipy.io import savemat

from fewfit import InputError
from fewfit.data.tables.table import as_table
from fewfit.reading import limits, plain_matlab
from fewfit.reading.limits import MAX_BYTES

DATA = np.random.default_rng(0).normal(size=(40, 3)).round(4)
FRAME = pd.DataFrame(DATA, columns=["温度", "b", "y"])
ROWS = [list(FRAME), *DATA.tolist()]


def save_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), cell in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row + 2, column + 1, cell)
    book.save(path)


SAVERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=2),
    "ods": lambda path: FRAME.to_excel(path, index=False, startrow=1, engine="odf"),
    "xls": save_xls,
    "parquet": FRAME.to_parquet,
    "mat": lambda path: matio.save_to_mat(
        str(path), {"trials": FRAME, "rate": np.ones((1, 1))}, version="v7.3"
    ),
    "tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_the_format_is_told_by_the_content(tmp_path, kind):
    SAVERS[kind](tmp_path / f"saved.{kind}")
    misnamed = (tmp_path / f"saved.{kind}").rename(tmp_path / ("t.csv" if kind == "xls" else "t.xls"))
    pd.testing.assert_frame_equal(as_table(misnamed).frame, FRAME)


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls", "parquet", "mat"])
def test_a_truncated_file_is_refused(tmp_path, kind):
    SAVERS[kind](path := tmp_path / f"saved.{kind}")
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(InputError, match="damaged"):
        as_table(path)


def test_the_only_sheet_with_a_table_is_taken(workbook):
    table = as_table(workbook(empty=[], notes=[["About"], ["Measured by", "Li"]], data=ROWS))
    assert (table.frame.shape, table.notes) == ((40, 3), [])


def test_other_tables_are_listed_and_can_be_chosen(workbook):
    path = workbook(summary=[["n", 40]], train=ROWS, Test=ROWS[:9])
    assert re.search("“train”.*summary, Test", str(as_table(path).notes[0]))
    assert len(as_table(path, sheet=" test").frame) == len(as_table(path, sheet=3).frame) == 8
    with pytest.raises(InputError, match="summary, train, Test"):
        as_table(path, sheet="other")


def test_typed_cells(workbook):
    rows = [
        ["day", "ok", dt.time(9), "y"],
        [dt.date(2024, 1, 2), True, "1,5", 2.125],
        ["2024-01-03", False, 2, 1],
    ]
    assert as_table(workbook(data=rows)).frame.to_dict("list") == {
        "day": [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-03")],
        "ok": ["True", "False"],
        "09:00:00": [1.5, 2],
        "y": [2.125, 1],
    }


def test_merged_cells_far_formats_and_a_wrong_declared_size(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A2:A4", "")
        for number, row in enumerate([["T", "y"], [20, 1], [None, 2], [None, 4], [30, 8]]):
            sheet.write_row(number, 0, row)
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    with zipfile.ZipFile(tmp_path / "a.xlsx") as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1"', source.read(name)))
    for name in ("a.xlsx", "b.xlsx"):
        assert as_table(tmp_path / name).frame.to_dict("list") == {"T": [20, 20, 20, 30], "y": [1, 2, 4, 8]}


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({"data": DATA}, ["data[1]", "data[2]", "data[3]"]),
        ({"data": DATA.T, "n": 40}, ["data[1]", "data[2]", "data[3]"]),
        ({"T": DATA[:, 2:].T, "P": DATA[:, :2].T}, ["P[1]", "P[2]", "T"]),
        ({"X": DATA[:, :2], "y": DATA[:, 2:].T}, ["X[1]", "X[2]", "y"]),
        ({"y": DATA[:, 2], "a": DATA[:, 0], "b": DATA[:, 1]}, ["a", "b", "y"]),
        ({"s": {"X": DATA[:, :2], "y": DATA[:, 2]}}, ["s.X[1]", "s.X[2]", "s.y"]),
    ],
)
def test_matlab_variables(tmp_path, variables, names):
    savemat(tmp_path / "t.mat", variables)
    pd.testing.assert_frame_equal(as_table(tmp_path / "t.mat").frame, pd.DataFrame(DATA, columns=names))


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_spectra_have_more_columns_than_samples(tmp_path, version):
    spectra, path = np.random.default_rng(0).random((60, 402)), str(tmp_path / "t.mat")
    for variables in ({"NIR": spectra[:, :401].T, "octane": spectra[:, 401:]}, {"data": spectra}):
        matio.save_to_mat(path, variables, version=version)
        np.testing.assert_array_equal(as_table(path).frame, spectra)
    np.testing.assert_array_equal(as_table(path, variable="data'").frame, spectra.T)


def test_a_workspace_lists_its_candidates(tmp_path):
    savemat(path := tmp_path / "t.mat", {"res": DATA, "P": DATA[:30, :2].T, "T": DATA[:30, 2], "note": "x"})
    for variable in (None, "other"):
        with pytest.raises(InputError, match=r"res \(40×3\), P \(2×30\), T \(1×30\)"):
            as_table(path, variable=variable)
    with pytest.raises(InputError, match="same number of samples, but res has 40, T has 30"):
        as_table(path, variable="res,T")
    np.testing.assert_array_equal(as_table(path, variable="P, T").frame, DATA[:30])


def test_training_and_test_inputs_are_not_joined_by_their_few_columns(tmp_path):
    savemat(path := tmp_path / "t.mat", {"P_train": DATA[:30].T, "P_test": DATA[30:].T})
    with pytest.raises(InputError, match="P_train has 30, P_test has 10"):
        as_table(path, variable="P_train,P_test")


def test_a_matlab_file_without_numbers_lists_what_it_has(tmp_path):
    savemat(tmp_path / "t.mat", {"note": "copper"})
    with pytest.raises(InputError, match=r"No numeric table.*note"):
        as_table(tmp_path / "t.mat")


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls", "parquet", "tsv"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 30), ("MAX_COLUMNS", 2), ("MAX_CELLS", 100)])
def test_every_format_keeps_to_the_limits(tmp_path, monkeypatch, kind, limit, value):
    SAVERS[kind](tmp_path / f"t.{kind}")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="too large"):
        as_table(tmp_path / f"t.{kind}")


def test_size_counts_after_unpacking(tmp_path, workbook, monkeypatch):
    savemat(tmp_path / "t.mat", {"data": np.zeros((1000, 20))}, do_compression=True)
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    for path in (tmp_path / "t.mat", workbook(data=[[0] * 20] * 200)):
        assert path.stat().st_size < 50_000
        with pytest.raises(InputError, match="MB"):
            as_table(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="201 MB"):
        as_table(tmp_path / "t.csv")


def test_a_value_in_the_last_cell_costs_nothing(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS, 100):
            sheet.write_row(number, 30, row)
        sheet.write("XFD1048576", 1)
    for every_row in (False, True):
        table = as_table(tmp_path / "t.xlsx", every_row=every_row)
        pd.testing.assert_frame_equal(table.frame, FRAME)
        assert table.rows.tolist() == list(range(102, 142))


def test_a_text_that_parquet_stores_once_counts_each_time(tmp_path, monkeypatch):
    pd.DataFrame({"note": ["x" * 2000] * 1000, "y": 1.0}).to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "MAX_BYTES", 500_000)
    monkeypatch.delattr(pd, "read_parquet")
    with pytest.raises(InputError, match="limit"):
        as_table(tmp_path / "t.parquet")


def test_texts_of_a_matlab_table_are_plain_labels(tmp_path):
    labels = np.empty(40, object)
    labels[:] = [np.array([name]) for name in ["water", "ethanol"] * 20]
    matio.save_to_mat(str(tmp_path / "t.mat"), {"t": FRAME.assign(solvent=labels)}, version="v7")
    assert as_table(tmp_path / "t.mat").frame["solvent"].tolist() == ["water", "ethanol"] * 20


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_values_never_move_the_target(tmp_path, engine):
    FRAME.assign(ratio=[f"=A{row}/B{row}" for row in range(2, 42)]).to_excel(
        tmp_path / "t.xlsx", index=False, engine=engine
    )
    for target in (None, "ratio"):
        with pytest.raises(InputError, match="“ratio” holds formulas"):
            make_dataset(tmp_path / "t.xlsx", target=target)
    assert make_dataset(tmp_path / "t.xlsx", target="y").schema.names == ["温度", "b"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_is_hidden_is_named_and_is_no_default_target(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, index=False, startcol=1)
        book.sheets["Sheet1"].set_column("D:D", options={"hidden": True})
        book.sheets["Sheet1"].set_row(4, options={"hidden": True})
    table = as_table(tmp_path / "t.xlsx")
    assert [str(note).rpartition(": ")[2] for note in table.notes] == ["5.", "y."]
    assert [make_dataset(table, target=name).schema.target for name in (None, "y")] == ["b", "y"]


def test_repeated_ods_cells_are_counted_before_they_are_loaded(tmp_path):
    SAVERS["ods"](tmp_path / "small.ods")
    with zipfile.ZipFile(tmp_path / "small.ods") as small, zipfile.ZipFile(tmp_path / "t.ods", "w") as large:
        for name in small.namelist():
            repeated = b'<table:table-row table:number-rows-repeated="900000">'
            large.writestr(name, small.read(name).replace(b"<table:table-row>", repeated))
    with pytest.raises(InputError, match="row 900,001"):
        as_table(tmp_path / "t.ods")


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize("variable", [pd.DataFrame({"a": np.zeros(50_000)}), {"a": np.zeros((5000, 10))}])
def test_matlab_tables_and_structs_are_measured_unread(tmp_path, monkeypatch, version, variable):
    matio.save_to_mat(str(tmp_path / "t.mat"), {"t": variable}, version=version)
    monkeypatch.setattr(limits, "MAX_BYTES", 300_000)
    monkeypatch.delattr(matio, "load_from_mat")
    with pytest.raises(InputError, match="MB"):
        as_table(tmp_path / "t.mat")


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_plain_matlab_files_need_no_mat_io(tmp_path, monkeypatch, version):
    path, variables = str(tmp_path / "t.mat"), {"s": {"X": DATA[:, :2], "name": "x"}, "y": DATA[:, 2:].T}
    matio.save_to_mat(path, variables, version=version)
    matio.save_to_mat(table := str(tmp_path / "table.mat"), {"t": FRAME, "data": DATA}, version=version)
    expected = as_table(path).frame
    monkeypatch.setattr("fewfit.reading.matlab.matio", plain_matlab)
    pd.testing.assert_frame_equal(as_table(path).frame, expected)
    assert list(expected) == ["s.X[1]", "s.X[2]", "y"] and "writetable" not in str(as_table(path).notes)
    np.testing.assert_array_equal(as_table(table, variable="data").frame, DATA)
    with pytest.raises(InputError, match=r"writetable.*pip install mat-io"):
        as_table(table)


def test_without_h5py_only_version_7_3_is_refused_with_what_to_install(tmp_path, monkeypatch):
    for version in ("v7", "v7.3"):
        matio.save_to_mat(str(tmp_path / f"{version}.mat"), {"s": {"X": DATA}}, version=version)
    monkeypatch.setattr("fewfit.reading.matlab.matio", plain_matlab)
    monkeypatch.setitem(sys.modules, "h5py", None)
    np.testing.assert_array_equal(as_table(tmp_path / "v7.mat").frame, DATA)
    with pytest.raises(InputError, match=r"writetable.*pip install h5py"):
        as_table(tmp_path / "v7.3.mat")
