"""Inputs that stray, against closed forms and plain simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import fewfit
from fewfit.models.tolerances import Tolerances
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.shape import Shape

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture(scope="module")
def plane():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.uniform(0, 10, 400), "b (%)": rng.uniform(0, 10, 400)})
    frame["kind"] = rng.choice(["x", "z"], 400)
    frame["y"] = 3 * frame["a"] + frame["b (%)"] + 0.3 * rng.normal(size=400)
    return fewfit.compare(frame, "y", models="ridge").model


def rows(*a):
    return pd.DataFrame({"a": a, "b (%)": 5.0, "kind": "x"})


def test_the_chance_is_that_of_simulated_runs(plane):
    a, strays = np.linspace(4, 6, 11), np.random.default_rng(0).uniform(-1, 1, (2, 50_000, 1))
    true = norm.sf(20, 3 * (a + 0.5 * strays[0]) + 5 * (1 + 0.2 * strays[1]), 0.3).mean(axis=0)
    found = plane.predict(rows(*a), above=20, tolerance={"A": "±0.5", "b (%)": "20％"})
    assert found["chance"].tolist() == pytest.approx(true, abs=0.03)
    plain = plane.predict(rows(*a), above=20)
    assert (plain["chance"] - true).abs().max() > 0.2
    pd.testing.assert_frame_equal(found[["prediction", "lower"]], plain[["prediction", "lower"]])


@pytest.mark.parametrize(
    ("inputs", "process", "gap"),
    [
        (3, lambda U: U.sum(axis=1), 0.012),
        (8, lambda U: U.sum(axis=1), 0.015),
        (4, lambda U: U[:, 0] * U[:, 1] - (U**2).sum(axis=1), 0.012),
        (3, lambda U: np.tanh(6 * U.sum(axis=1)) + 0.3 * U[:, 0], 0.04),  # a cliff, which no polynomial fits
    ],
)
def test_the_chance_holds_where_tolerances_outweigh_the_noise(inputs, process, gap):
    def predict(X):
        return [Distribution(process(X), np.full(len(X), 0.02), Shape.student(1000))]

    none = np.zeros(inputs)
    tolerances = Tolerances(none + 1, none, none - np.inf, none.astype(bool))
    rng = np.random.default_rng(0)
    runs = process(rng.uniform(-1, 1, (200_000, inputs))) + rng.normal(0, 0.02, 200_000)
    for true in (0.2, 0.5, 0.8, 0.9, 0.95, 0.99):
        limit = np.quantile(runs, true)
        found = tolerances.chance(
            predict, lambda each, _, at=limit: np.c_[each[0].chance_under(at)], none[None]
        )
        assert found[0] == pytest.approx(true, abs=gap)


def test_the_scatter_and_its_shares_follow_the_slopes(plane):
    found = plane.predict(rows(5), tolerance={"a": 0.5, "b (%)": "20%"}).iloc[0]
    assert found["scatter"] == pytest.approx(np.sqrt((1.5**2 + 1**2) / 3), rel=0.02)
    assert found[["a share", "b (%) share"]].tolist() == pytest.approx([2.25 / 3.25, 1 / 3.25], abs=0.01)


def test_a_missing_value_or_a_tolerance_of_zero_does_not_stray(plane):
    assert plane.predict(rows(np.nan), tolerance={"a": "5%"})["scatter"].item() == 0
    assert plane.predict(rows(5), above=20, tolerance={"a": 0}).equals(plane.predict(rows(5), above=20))


def test_a_share_of_a_percentage_is_spelt_out(plane):
    with pytest.warns(UserWarning, match="percentage points"):
        plane.predict(rows(5), tolerance={"b (%)": "5%"})


def test_a_mixture_keeps_its_total_and_no_part_turns_negative():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(100 * rng.dirichlet([2, 2, 2], 40), columns=list("abc"))
    model = fewfit.compare(frame.assign(y=frame["a"] + rng.normal(size=40)), "y", models="ridge").model
    strayed = model.tolerances({"a": 2}).strayed(np.array([[1.0, 33, 66]]))[:, 0]
    assert strayed.sum(axis=1) == pytest.approx(100)
    assert strayed[:, 2] / strayed[:, 1] == pytest.approx(2)
    assert [strayed[:, 0].min(), strayed[:, 0].max()] == pytest.approx([0, 300 / 102], abs=0.04)


@pytest.mark.parametrize(
    ("tolerance", "cause"),
    [
        ({"kind": 1}, "is a category"),
        ({"y": 1}, "is a response"),
        ({"speed": 1}, "no column"),
        ({"a": 1, "A": 2}, "more than one"),
        (0.5, "must be a dict"),
        ({"a": None}, "must be a number or text"),
        *(({"a": bad}, "must be an amount") for bad in (-1, "-5%", "150%", "much", "", "%", np.nan)),
    ],
)
def test_bad_tolerances_name_their_cause(plane, tolerance, cause):
    with pytest.raises(fewfit.InputError, match=cause):
        plane.predict(rows(5), tolerance=tolerance)


def test_the_command(plane, run):
    plane.save("m.fewfit")
    rows(5).to_csv("rows.csv", index=False)
    status, out, _ = run("predict", "m.fewfit", "rows.csv", "--above", 20, "--tolerance", "a=10%")
    assert (status, out.splitlines()[0].split(",")[-3:]) == (0, ["chance", "scatter", "a share"])
    assert run("predict", "m.fewfit", "rows.csv", "--solve-for", "a", "--tolerance", "a=1")[0] == 2


def test_an_events_chance_is_averaged_over_the_tolerances():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"power": rng.uniform(0, 10, 80), "speed": rng.uniform(1, 2, 80)})
    runs["result"] = np.where(runs["power"] + rng.normal(0, 0.5, 80) > 5, "pass", "fail")
    model = fewfit.compare(runs, "result", models="ridge", jobs=1).model
    setting = pd.DataFrame({"power": [6.0], "speed": 1.5})
    strayed = model.predict(pd.DataFrame({"power": np.linspace(3, 9, 601), "speed": 1.5}))["prediction"]
    found = model.predict(setting, tolerance={"power": 3}).iloc[0]
    assert found["chance"] == pytest.approx(strayed.mean(), abs=0.002)
    assert found["chance"] < found["prediction"] - 0.05 and "chance" not in model.predict(setting)
