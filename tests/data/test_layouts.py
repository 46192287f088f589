"""Tables whose header, numbers or direction would mislead: each is read right, or refused with its cause."""

import numpy as np
import pandas as pd
import pytest

from fewfit import InputError
from fewfit.data import as_table, make_dataset
from fewfit.reading import limits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BODY = np.random.default_rng(0).uniform(1, 90, (12, 5)).round(1).tolist()
NAMES = ["Cement", "Water", "Strength 3", "Strength 7", "Strength 28"]
HEADERS = {
    "blanks below": [["Cement", "Water", "Strength", "", ""], ["", "", 3, 7, 28]],
    "merged downwards": [["Cement", "Water", "Strength", "", ""], ["Cement", "Water", 3, 7, 28]],
    "blanks above": [["", "", "Strength", "", ""], ["Cement", "Water", 3, 7, 28]],
    "the title repeated": [["Cement", "Water", *["Strength"] * 3], ["", "", 3, 7, 28]],
    "units beside": [["Cement", "Water", "Strength", "", ""], ["kg", "kg", 3, 7, 28]],
    "under a title": [["Trials"], ["Cement", "Water", "Strength", "", ""], ["", "", 3, 7, 28]],
}


def as_text(rows, delimiter=","):
    return "\n".join(delimiter.join(map(str, row)) for row in rows)


@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
def test_numbers_under_a_title_are_names(header, read_text, workbook):
    rows, last = [*header, *BODY], len(header)
    tables = [read_text(as_text(rows), header_row=row) for row in (None, last - 1, last)]
    for table in (*tables, as_table(workbook(data=rows))):
        assert (table.names, table.frame.to_numpy().tolist()) == (NAMES, BODY)
        assert table.rows[0] == last + 1


def test_a_first_row_of_data_is_no_header(read_text):
    assert len(read_text("T,T,y\n" + as_text(row[:3] for row in BODY)).rows) == 12
    assert len(read_text("a,b,c,d,y\n,,3,7,28\n" + as_text(BODY)).rows) == 13


def test_numbers_that_a_spreadsheet_mangled_are_named(read_text, workbook):
    spelt = ["0.855891720", "1.407.698.315", "0.912345678", "1.414.698.315"] * 2
    with pytest.raises(InputError, match=r"“tensile” has “1.407.698.315”.*row 3, 5, 7, 9"):
        read_text(as_text([["load", "tensile"], *enumerate(spelt)], ";"))
    stored = [0.85589172, 1407698315, 0.912345678, 1414698315] * 2
    with pytest.raises(InputError, match=r"“tensile” has “1407698315”.*row 3, 5, 7, 9"):
        as_table(workbook(data=[["load", "tensile"], *enumerate(stored)]))


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["950", "12.500", "0,5", "1.407.698"], 1407698),
        (["0.0123456", "850", "31000", "2412345"], 2412345),
        (["0.0123456", "0.5", "1000000", "20000000"], 2e7),
    ],
)
def test_real_millions_are_numbers(read_text, cells, last):
    assert (
        read_text(as_text([["load", "cycles"], *enumerate(cells * 2)], ";")).frame["cycles"].iloc[-1] == last
    )


@pytest.mark.parametrize("quantities", [3, 8, 14])
@pytest.mark.parametrize("header", ["numbered", "named", "none"])
def test_a_table_that_lies_sideways_is_told_so(read_text, quantities, header):
    rng = np.random.default_rng(0)
    names = ["heat", "feed", *(f"part {letter}" for letter in "abcdefghijk"[: quantities - 3]), "yield"]
    values = rng.uniform(1, 2, (quantities, 30)) * 10.0 ** (np.arange(quantities) % 3)[:, None]
    top = {"numbered": [["run", *range(1, 31)]], "named": [["", *(f"S{n}" for n in range(30))]], "none": []}
    table = read_text(
        as_text([*top[header], *([name, *row] for name, row in zip(names, values.round(2), strict=True))])
    )
    for target in (None, "yield"):
        with pytest.raises(InputError, match=r"sideways.*feed.*Transpose"):
            make_dataset(table, target=target)


def test_a_few_spectra_do_not_lie_sideways():
    rng = np.random.default_rng(0)
    spectra = np.outer(rng.uniform(1, 3, 8), np.geomspace(0.01, 1, 60)) + rng.uniform(0, 1e-3, (8, 60))
    frame = pd.DataFrame(spectra).add_prefix("nm").assign(y=rng.random(8))
    frame.insert(0, "oil", ["olive", "palm", "rape", "soy", "corn", "flax", "hemp", "nut"])
    assert len(make_dataset(frame).schema.inputs) == 60


def test_the_limit_counts_rows_of_data(read_text, workbook, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 12)
    rows = [["Trials"], list("abcde"), ["mm"] * 5, *BODY]
    assert len(read_text(as_text(rows)).rows) == len(as_table(workbook(data=rows)).rows) == 12
    with pytest.raises(InputError, match="too large"):
        read_text(as_text([*rows, BODY[0]]))
