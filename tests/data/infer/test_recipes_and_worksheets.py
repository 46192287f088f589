"""Empty cells in a recipe, mixtures of two parts, and Minitab's worksheets. The tables are simulated."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset

import fewfit
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def mixes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"water": rng.uniform(150, 200, 50), "fibre": rng.uniform(4, 12, 50)}).round(1)
    frame.loc[rng.random(50) < 0.5, "fibre"] = 0
    return frame.assign(strength=80 - 0.2 * frame["water"] + 1.5 * frame["fibre"] + rng.normal(0, 1, 50))


def blank_answers(frame, **stated):
    doubts = prepare(frame, Stated(**stated)).doubts
    return [doubt.likelier.keywords["blank"] for doubt in doubts if "blank" in doubt.likelier.keywords]


def test_empty_cells_that_the_results_show_to_be_zero_are_asked_about_until_answered(mixes):
    frame = mixes.replace(0, np.nan)
    assert blank_answers(frame) == [{"fibre": 0}]
    for answer, gaps in ((0, 0), ("unknown", frame["fibre"].isna().sum())):
        assert blank_answers(frame, blank={"Fibre": answer}) == []
        assert np.isnan(make_dataset(frame, blank={"fibre": answer}).X).sum() == gaps


def test_readings_that_were_lost_are_not_asked_about(mixes):
    mixes.loc[::5, "water"] = np.nan
    mixes.loc[1::5, "fibre"] = np.nan
    assert blank_answers(mixes) == []


def test_one_amount_that_is_added_or_not_is_asked_about(mixes):
    frame = mixes.assign(fibre=np.where(mixes["fibre"] > 0, 8, np.nan))
    assert blank_answers(frame) == [{"fibre": "unknown"}]
    assert make_dataset(frame, blank={"fibre": 0}).schema.names == ["water", "fibre"]


def test_a_saved_model_remembers_what_an_empty_cell_means(mixes, tmp_path):
    frame = mixes.replace(0, np.nan)
    fewfit.compare(frame, blank={"fibre": 0}, models="ridge", effort="quick").model.save(
        tmp_path / "m.fewfit"
    )
    model = fewfit.load(tmp_path / "m.fewfit")
    rows = model.predict(pd.DataFrame({"water": 175, "fibre": ["", "-", "0", "-9999"]}))
    assert rows["prediction"][:3].tolist() == [pytest.approx(45, abs=1)] * 3
    assert rows["in_range"].tolist() == [True, True, True, False]
    assert fewfit.optimize(model, minimize=True).settings["fibre"].iloc[0] == pytest.approx(0, abs=0.01)
    np.testing.assert_array_equal(model.schema.values(frame), mixes[["water", "fibre"]])


@pytest.mark.parametrize("blank", [{"fibre": "none"}, {"resin": 0}])
def test_a_blank_must_be_a_number_in_a_column_of_numbers(mixes, blank):
    with pytest.raises(fewfit.InputError, match="number"):
        make_dataset(mixes.assign(resin=["a", "b"] * 25), blank=blank)


@pytest.mark.parametrize("levels", [[40, 60], [20, 35, 50, 65, 80]])
def test_two_parts_keep_their_total_in_the_best_settings(levels):
    frame = pd.DataFrame(product(levels, [20, 30, 40, 50, 60]), columns=["resin", "heat"])
    frame["hardener"] = 100 - frame["resin"]
    frame["y"] = (
        frame["heat"] - (frame["resin"] - 55) ** 2 / 50 + np.random.default_rng(0).normal(0, 1, len(frame))
    )
    model = fewfit.compare(frame, models="quadratic", effort="quick").model
    best = fewfit.optimize(model, maximize=True).settings
    assert model.structure.mixture.parts == (0, 2)
    np.testing.assert_allclose(best["resin"] + best["hardener"], 100, atol=1e-3)


@pytest.fixture
def worksheet():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(product([1, 2], [30, 40, 50], [70, 90]), columns=["Oven", "Time", "Temp"])
    frame["Yield"] = frame["Time"] + frame["Temp"] / 2 + rng.normal(0, 1, 12)
    frame.insert(0, "Std", np.arange(1, 13))
    frame.insert(1, "Run", rng.permutation(12) + 1)
    frame.insert(2, "PtType", 1)
    return frame


@pytest.mark.parametrize(
    "stored", ["", "RESI1", "COEF", "FITS_1 SRES_1 HI1 COOK1 DFIT1", "SNRA1 MEAN1", "拟合值1 残差1"]
)
def test_a_worksheet_has_only_its_factors_and_its_response(worksheet, stored):
    rng = np.random.default_rng(1)
    found = prepare(worksheet.assign(**{name: rng.normal(size=12) for name in stored.split()}), Stated())
    schema = found.dataset.schema
    assert (schema.target, schema.names, found.doubts) == ("Yield", ["Oven", "Time", "Temp"], [])


@pytest.mark.parametrize("name", ["HI", "COEF", "TRES"])
def test_such_a_name_alone_is_a_measurement(mixes, name):
    assert make_dataset(mixes.rename(columns={"strength": name})).schema.target == name
