"""What the report says of a forecast and of a soft sensor."""

import numpy as np
import pandas as pd
import pytest
from simulated_logs import autocorrelated, forecast

from fewfit.report import charts, verdict
from fewfit.report.alarms import alarm_section
from fewfit.report.methods import methods
from fewfit.report.predictions import chance_text


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    feed = autocorrelated(rng, 150, 0.8)
    return pd.DataFrame({"feed": feed, "level": np.roll(feed, 1) + rng.normal(0, 0.1, 150)})


def test_a_forecast_is_described_by_its_own_members_and_inputs(log):
    study = forecast(log)
    blend = charts(study)["blend"]
    assert "ridge regressions" in blend.caption and "auto" not in blend.title + blend.caption
    assert "from the recent values of feed, level," in methods(study)[0]


def test_a_soft_sensor_is_described_by_earlier_periods_and_the_present_value(log):
    study = forecast(log, horizon=0, above=1)
    assert "calibrated on the periods before it" in charts(study)["by-row"].caption
    assert "The chance that the present value is above 1 is" in verdict(study).headline
    assert f"tested on {study.alarms.origins} lab values" in alarm_section(study).blocks[0]


@pytest.mark.parametrize(("chance", "text"), [(0.001, "under 1%"), (0.33, "33%"), (0.999, "over 99%")])
def test_no_chance_is_rounded_to_certainty(chance, text):
    assert chance_text(chance) == text
