"""The chance of passing a limit, and its backtest."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated_logs import autocorrelated, forecast, slow_noise

import fewfit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_an_alarms_chances_are_as_frequent_as_its_crossings(run):
    pd.DataFrame({"y": autocorrelated(np.random.default_rng(0), 2000, 0.9)}).to_csv("log.csv", index=False)
    assert (
        run("forecast", "log.csv", "--horizon", 4, "--above", 1, "--models", "ridge", "--out", "out")[0] == 0
    )
    found, ahead = (
        json.loads(Path("out/results.json").read_bytes())["alarms"],
        pd.read_csv("out/forecast.csv"),
    )
    assert found["mean_chance"] == pytest.approx(found["share"], abs=0.04)
    caught, false = zip(*((each["caught"], each["false_alarms"]) for each in found["warnings"]), strict=True)
    assert found["crossings"] >= caught[0] > caught[-1] and false[0] > false[-1]
    assert caught[0] > 0.8 * found["crossings"]
    assert (ahead["chance"].cummax() <= ahead["chance_so_far"]).all() and ahead["chance_so_far"].iloc[
        -1
    ] <= ahead["chance"].sum()
    assert Path("out/figures/calibration.svg").exists()
    for limit in (["--above", 1], []):
        predicted = run("predict", "out/model.fewfit", "log.csv", *limit)[1]
        assert predicted == Path("out/forecast.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("horizon", [0, 2])
def test_a_saved_model_keeps_its_alarm_unless_another_is_given(plant, horizon, tmp_path):
    forecast(plant, horizon, below=9.5).model.save(tmp_path / "model.fewfit")
    kept, without = fewfit.load(tmp_path / "model.fewfit"), forecast(plant, horizon).model
    pd.testing.assert_frame_equal(kept.predict(plant), without.predict(plant, below=9.5))
    pd.testing.assert_frame_equal(kept.predict(plant, above=11), without.predict(plant, above=11))
    assert "chance" not in without.predict(plant)


def test_an_alarm_is_never_calm_on_readings_that_were_set_aside():
    log = pd.DataFrame({"ppm": (15 + slow_noise(np.random.default_rng(0), 300)).round(2)})
    model = forecast(log, 3).model
    saturated = log.assign(ppm=log["ppm"].mask(log.index >= 297, 999))
    assert (model.predict(log, above=100)["chance"] < 0.01).all()
    assert model.predict(saturated, above=100)[["chance", "in_range"]].to_numpy().tolist() == [[1, False]] * 3
    assert model.predict(saturated, below=0)["chance"].isna().all()
