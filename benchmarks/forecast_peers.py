"""The five usual forecasters that fewfit is measured against. Each forecasts the last column of `values`.

Chronos-2 needs `pip install chronos-forecasting`, and downloads amazon/chronos-2 from Hugging Face.
"""

import warnings

import numpy as np
from peers import PEERS

AHEAD = 3
CONTEXT = 512
MOST_PROCESS_ROWS = 400


def on_lags(peer: str, lags: int, values: np.ndarray, trained: int, origins: np.ndarray) -> np.ndarray:
    """It learns the change, as fewfit does: trees and processes cannot follow a level beyond its past."""

    def lagged(rows: np.ndarray) -> np.ndarray:
        return np.hstack([values[rows - lag] for lag in range(lags)])

    rows, y = np.arange(lags - 1, trained - AHEAD), values[:, -1]
    rows = rows[-MOST_PROCESS_ROWS:] if peer == "gp" else rows
    with warnings.catch_warnings(action="ignore"):
        model = PEERS[peer](lagged(rows).shape[1]).fit(lagged(rows), y[rows + AHEAD] - y[rows])
    return y[origins] + model.predict(lagged(origins))


def chronos(values: np.ndarray, origins: np.ndarray) -> np.ndarray:
    from chronos import Chronos2Pipeline

    windows = (values[max(0, origin + 1 - CONTEXT) : origin + 1].T for origin in origins)
    tasks = [
        {"target": w[-1], "past_covariates": {str(at): x for at, x in enumerate(w[:-1])}} for w in windows
    ]
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    _, medians = pipeline.predict_quantiles(tasks, prediction_length=AHEAD, batch_size=32)
    return np.array([float(each[0, -1]) for each in medians])


def forecast_by(peer: str, values: np.ndarray, trained: int, origins: np.ndarray) -> np.ndarray:
    """Models train on so many first rows. Chronos-2 trains on none, and reads the rows up to each origin."""
    if peer == "persistence":
        return values[origins, -1]
    if peer == "chronos-2":
        return chronos(values, origins)
    return on_lags(peer, 4 if peer == "gp" else 6, values, trained, origins)


NAMES = ("persistence", "ridge", "extra-trees", "gp", "chronos-2")
