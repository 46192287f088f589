"""A table with one row for each quantity is refused until it is transposed, and a wide one is not."""

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset
from table_files import as_text

from fewfit import InputError, compare
from fewfit.data import as_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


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
        with pytest.raises(InputError, match=r"sideways.*transpose"):
            make_dataset(table, target=target)


def test_a_few_spectra_do_not_lie_sideways():
    rng = np.random.default_rng(0)
    spectra = np.outer(rng.uniform(1, 3, 8), np.geomspace(0.01, 1, 60)) + rng.uniform(0, 1e-3, (8, 60))
    frame = pd.DataFrame(spectra).add_prefix("nm").assign(y=rng.random(8))
    frame.insert(0, "oil", ["olive", "palm", "rape", "soy", "corn", "flax", "hemp", "nut"])
    assert len(make_dataset(frame).schema.inputs) == 60


@pytest.fixture
def daily():
    """Simulated. All its quantities have the same scale."""
    values = np.random.default_rng(0).uniform(10, 50, (12, 20)).round(1)
    return pd.DataFrame(values, [*"abcdefghijk", "energy"], [f"S{n}" for n in range(20)])


def test_a_target_that_names_a_row_shows_that_the_table_lies_sideways(read_text, daily):
    with pytest.raises(InputError, match=r"“energy” is a row.*transpose"):
        make_dataset(read_text(daily.iloc[:, :8].to_csv()), target="energy")


def test_a_transposed_table_has_the_names_units_and_values_of_its_rows(read_text, workbook, daily):
    rows = [["quantity", "unit", *daily], *([name, "kg", *row] for name, row in daily.T.items())]
    for table in (read_text(as_text(rows), transpose=True), as_table(workbook(a=rows), transpose=True)):
        data = make_dataset(table, target="energy")
        assert (data.schema.names, data.schema.targets[0].format.unit) == (list("abcdefghijk"), "kg")
        assert data.y.tolist() == daily.loc["energy"].tolist()


def test_a_data_frame_is_transposed_too(daily):
    study = compare(daily, "energy", reading={"transpose": True}, models="ridge", effort="quick")
    assert study.predictions["actual"].tolist() == daily.loc["energy"].tolist()
