"""Very many rows take another way through the code than a few, and get the same answers."""

import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit._utils.threads import in_batches, using_threads
from fewfit.cli import predict
from fewfit.models.network import Factored, Layered, Quadratic, Radial, in_bulk
from fewfit.output.spreadsheets import table_bytes
from fewfit.reading import read_cells


@pytest.mark.parametrize(("inputs", "units"), [(1, 1), (3, 7), (8, 300), (70, 33)])
def test_the_compiled_units_agree_with_numpys(inputs, units):
    rng = np.random.default_rng(inputs)
    centres, widths = rng.normal(size=(units, inputs)), rng.uniform(0.3, 3, inputs) * inputs**0.5
    depths, weights = rng.random(inputs) ** 3, rng.normal(size=units)
    z = np.r_[rng.normal(size=(50, inputs)), centres[:1], np.full((1, inputs), 1e4)]
    parts = [
        *(Radial(shape, centres, widths, weights) for shape in ("gaussian", "matern")),
        *(Factored(centres, widths, depths, weights, smooth) for smooth in (False, True)),
        Layered((centres.T, weights[:, None]), (weights, weights[:1])),
        Quadratic(centres.T @ centres),
    ]
    for part in parts:
        with in_bulk():
            compiled = part(z)
        np.testing.assert_allclose(compiled, part(z), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("size", [1e6, 1e9])
def test_large_weights_keep_eight_digits_in_bulk(size):
    rng = np.random.default_rng(0)
    centres, weights, z = (
        rng.normal(size=(100, 2)),
        rng.normal(size=100) * size / 100,
        rng.normal(size=(50, 2)),
    )
    part = Radial("gaussian", centres, np.full(2, 2.0), weights)
    with in_bulk():
        compiled = part(z)
    np.testing.assert_allclose(compiled, part(z), rtol=0, atol=1e-8)


@pytest.mark.parametrize("rows", [0, 5, 1000])
def test_batches_keep_their_order_on_any_number_of_threads(rows):
    for threads in (1, 3):
        with using_threads(threads):
            found = in_batches(np.add, np.arange(rows), np.arange(rows), rows=7)
        np.testing.assert_array_equal(found, 2 * np.arange(rows))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_table_written_in_blocks_is_the_table_written_whole(
    trials, few_trees, run, monkeypatch, tmp_path, suffix
):
    model = fewfit.compare(trials, models="ridge").model
    model.save(tmp_path / "m.fewfit")
    rows = trials.assign(heat=trials["heat"].map("{:.2f}".format), lot=["1.10", "1.1", "=1", "007"] * 10)
    rows.mask(np.eye(*rows.shape, -33) > 0).to_csv(tmp_path / "new.csv", index=False)
    monkeypatch.setattr(predict, "_ROWS_AT_ONCE", 7)
    assert run("predict", "m.fewfit", "new.csv", "--out", f"out{suffix}")[0] == 0
    (tmp_path / f"whole{suffix}").write_bytes(
        table_bytes(model.predict(read_cells(tmp_path / "new.csv")), suffix)
    )
    read = pd.read_excel if suffix == ".xlsx" else pd.read_csv
    found, whole = (read(tmp_path / f"{name}{suffix}", dtype=object) for name in ("out", "whole"))
    pd.testing.assert_frame_equal(found, whole)
    assert list(found["lot"][:2]) == ["1.10", "1.1"] and found["imputed"].count() == 3
