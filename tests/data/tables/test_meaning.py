"""Cells mean what they say, from the training table to the predictions."""

from contextlib import nullcontext

import numpy as np
import openpyxl
import pandas as pd
import pytest
from prepared import make_dataset
from reports import without_report

import fewfit
from fewfit import InputError
from fewfit.data import as_table

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("few_trees")]


@pytest.fixture(scope="module")
def plant():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"mix": rng.choice(["A", "B"], 80), "heat": rng.uniform(20, 80, 80).round(1)})
    frame["press"] = rng.uniform(1, 5, 80).round(2)
    return frame.assign(y=frame["heat"] / 10 + 4 * frame["press"] + rng.normal(0, 0.2, 80))


def fit(frame, **options):
    return fewfit.compare(frame, models="ridge", folds=3, jobs=1, **options)


@pytest.fixture(scope="module")
def model(plant):
    return fit(plant).model


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_file_and_a_dataframe_get_the_same_row_for_each_row(model, plant, tmp_path, seed, suffix):
    rng = np.random.default_rng(seed)
    rows = plant.sample(rng.integers(1, 9), random_state=seed).iloc[:, :3].reset_index(drop=True)
    for statistic in rng.choice(["mean", "sum", "min"], rng.integers(3)):
        rows.loc[len(rows)] = ["A", *rows[["heat", "press"]].agg(statistic).round(4)]
    rows = rows.mask(rng.random(rows.shape) < rng.choice([0, 0.4]))
    rows["case"] = rng.choice(["base", "Total", "average", "max", "# 2", "checked by Li"], len(rows))
    rows = rows[rng.permutation(rows.columns)]
    (rows.to_csv if suffix == "csv" else rows.to_excel)(tmp_path / f"new.{suffix}", index=False)
    from_file, expected = model.predict(tmp_path / f"new.{suffix}"), model.predict(rows)
    assert from_file["case"].tolist() == rows["case"].tolist()
    assert from_file["heat"].isna().tolist() == rows["heat"].isna().tolist()
    pd.testing.assert_frame_equal(from_file.iloc[:, 4:], expected.iloc[:, 4:])


def test_a_limit_is_read_at_its_value_and_marked(model):
    predicted = model.predict(pd.DataFrame({"mix": "A", "heat": 50, "press": ["<1.5", "1.5", "> 4", "4"]}))
    assert predicted["prediction"][[0, 2]].tolist() == predicted["prediction"][[1, 3]].tolist()
    assert predicted["at_limit"].tolist() == ["press", "", "press", ""]


def test_classes_are_not_limits(plant):
    data = make_dataset(plant.assign(heat=np.where(plant["heat"] < 50, "<50", ">50")))
    assert data.schema.inputs[1].categories == ("<50", ">50")


def test_a_target_at_a_limit_is_marked_and_scored_as_the_true_values_would_be(plant):
    study = fit(plant.assign(y=plant["y"].astype(object).mask(plant["y"] < 13, "<13")))
    rows = study.predictions
    assert (len(rows), (rows["at_limit"] == "<").sum()) == (80, (plant["y"] < 13).sum())
    assert (rows["ridge"] < 13).any()
    assert study.model.rmse == pytest.approx(np.sqrt(np.mean((rows["ridge"] - plant["y"]) ** 2)), rel=0.15)


@pytest.mark.parametrize("mark", [-9999, -999.25, 9999, 65535, 1e30, -99.9, 3.4e38])
def test_a_missing_value_code_is_missing(plant, model, mark):
    marked = plant.assign(press=plant["press"].mask(plant.index == 3, mark))
    assert np.flatnonzero(np.isnan(make_dataset(marked).X[:, 2])).tolist() == [3]
    assert model.predict(marked[3:4])["imputed"].tolist() == ["press"]


@pytest.mark.parametrize(
    "values", [[8200, 9999, 12000], [1010, 999, 1012], [95.1, 99.9, 96], [4e29, 1e30, 1e28]]
)
def test_such_a_number_among_its_like_is_a_number(values):
    assert as_table(pd.DataFrame({"x": values})).frame["x"].tolist() == values


@pytest.mark.parametrize("place", ["cells", "name", "row"])
def test_a_unit_is_remembered_wherever_it_was_written(plant, tmp_path, place):
    name = "press (bar)" if place == "name" else "press"
    table = plant.assign(press=plant["press"].astype(str) + " bar" * (place == "cells")).rename(
        columns={"press": name}
    )
    lines = table.to_csv(index=False).splitlines(True)
    (tmp_path / "t.csv").write_text("".join([lines[0], "-,°C,bar,kN\n" * (place == "row"), *lines[1:]]))
    model = fit(tmp_path / "t.csv").model
    same = model.predict(pd.DataFrame({"mix": "A", "heat": 50, name: ["2 Bar", "2"]}))
    assert same["prediction"].nunique() == 1
    for rows in ("A,50,2 MPa", "-,°C,MPa\nA,50,2"):
        (tmp_path / "new.csv").write_text(f"mix,heat,{name}\n{rows}\n")
        with pytest.raises(InputError, match=r"MPa.*bar"):
            model.predict(tmp_path / "new.csv")


def test_a_missing_input_widens_the_interval_by_what_it_could_have_done(plant):
    study = fit(plant.assign(press=plant["press"].mask(plant.index == 0)))
    low, blank, high = study.model.predict(
        pd.DataFrame({"mix": "A", "heat": 50, "press": [1.1, None, 4.9]})
    ).itertuples()
    assert blank.lower < low.prediction < high.prediction < blank.upper < blank.lower + 20
    assert not blank.in_range
    assert study.predictions["scored"].sum() == 79


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S+08:00",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%m月%d日 %H:%M",
        "%a, %d %b %Y %H:%M",
        "%Y%m%d%H%M",
    ],
)
def test_times_come_back_in_the_users_clock_and_spelling(run, tmp_path, form):
    hours = pd.date_range("2025-03-12 08:00", periods=65, freq="h").strftime(form)
    pd.DataFrame({"time": hours[:62], "y": np.sin(np.arange(62) / 3)}).to_csv("log.csv", index=False)
    # To the report, the others are the same plain timestamps as the last.
    with nullcontext() if form.endswith(("+08:00", "日 %H:%M", "%H%M")) else without_report():
        study = fewfit.forecast("log.csv", horizon=3, models="ridge", folds=2, jobs=1, out="out")
    assert pd.read_csv("out/forecast.csv", dtype=str)["time"].tolist() == list(hours[62:])
    assert set(pd.read_csv("out/predictions.csv", dtype=str)["time"]) < set(hours)
    assert str(study.forecast["time"][2]) in ("2025-03-15 00:00:00+08:00", "2025-03-15 00:00:00", hours[-1])
    assert run("predict", "out/model.fewfit", "log.csv", "--out", "next.xlsx")[0] == 0
    assert str(openpyxl.load_workbook("next.xlsx").active["B2"].value) in ("2025-03-14 22:00:00", hours[62])


def test_a_lot_code_stays_text_in_a_workbook(model, run, tmp_path):
    model.save("m.fewfit")
    (tmp_path / "new.csv").write_text("lot,mix,heat,press,mass\n1E5,A,50,<2,12 ± 1\n2E3,B,60,3,14 ± 1\n")
    assert run("predict", "m.fewfit", "new.csv", "--out", "out.xlsx")[0] == 0
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2][:5]] == [
        "1E5",
        "A",
        50,
        "<2",
        "12 ± 1",
    ]
