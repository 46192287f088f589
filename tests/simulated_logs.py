"""What the tests of forecasts and of times share."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fewfit
from fewfit.forecasting.history import StatedLog, make_history
from fewfit.forecasting.lagged import Lagged
from fewfit.forecasting.lags import Lags, Order
from fewfit.runtime import collecting_notes

HOURS = pd.date_range("2024-01-01", periods=60, freq="h")
VALUES = np.arange(60) / 2


def autocorrelated(rng, rows, rho):
    """A first-order autoregression with a variance of 1."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=rows))


def slow_noise(rng, rows):
    """A first-order autoregression whose innovations have a variance of 1."""
    return lfilter([1], [1, -0.9], rng.normal(size=rows))


def forecast(data, horizon=2, **options):
    """The quickest study: the linear model, on two periods."""
    return fewfit.forecast(data, horizon=horizon, **{"models": "ridge", "folds": 2, "jobs": 1, **options})


def history_of(data, horizon=1, **options):
    """The history of the column y, and what was said while reading it. Nothing is fitted."""
    with collecting_notes() as said:
        history = make_history(data, StatedLog(horizon=horizon, target="y", **options))
    return SimpleNamespace(**vars(history), history=history, notes=" ".join(map(str, said)))


def lagged(read, ahead=1):
    """Its table of three lags of the target and two of each input."""
    return Lagged.of(read.history, read.training, Lags((Order(3, 2, level=False),)), ahead).features()
