"""Intervals that follow the size of recent errors."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from simulated_logs import forecast

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_intervals_follow_errors_that_grow():
    sizes = np.exp(np.arange(600) / 150)
    log = pd.DataFrame({"y": (np.random.default_rng(0).normal(size=600) * sizes).cumsum()})
    model = forecast(log[:300], 1).model
    for end in (300, 450, 600):
        (half,) = model.predict(log[:end]).eval("upper - prediction")
        assert 0.7 < half / (1.645 * sizes[end - 1]) < 2


def test_intervals_follow_the_errors_that_fresh_history_shows():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"y": lfilter([1], [1, -0.6], rng.normal(size=800) * np.repeat([1, 4], 400))})
    model = forecast(log[:400], 1).model
    (found,) = model.predict_from(model.read(log), np.arange(429, 799, 3), steps=[1])
    assert log["y"][430::3].between(found.lower, found.upper).mean() > 0.82


def test_a_calm_backtest_does_not_make_later_intervals_too_narrow():
    sizes, origins, held = np.repeat([1, 0.3, 1], [300, 300, 600]), np.arange(620, 1188), []
    for seed in range(4):  # one log's errors so far ahead are worth only a few dozen
        noise = sizes * np.random.default_rng(seed).normal(size=1200)
        log = pd.DataFrame({"y": lfilter([1], [1, -0.8], noise)})
        model = forecast(log[:600], 12).model
        (found,) = model.predict_from(model.read(log), origins, steps=[12])
        held.append(log["y"][origins + 12].between(found.lower, found.upper).mean())
    assert 0.85 < np.mean(held) < 0.95
