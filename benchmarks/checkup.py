"""How often `fewfit check` calls for a refit, on simulated rows that are steady and on rows that are not."""

import warnings

import joblib
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fewfit

MODELS, BATCHES = 20, 10


def table(rng, rows):
    frame = pd.DataFrame(rng.uniform(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=frame.eval("5*a - 2*b") + 0.3 * rng.standard_t(4, rows))


def log(rng, rows):
    u = rng.normal(size=rows)
    return pd.DataFrame({"u": u, "y": lfilter([1], [1, -0.8], np.roll(u, 2) + 0.5 * rng.standard_t(4, rows))})


KINDS = {
    "table of 30 rows": (table, lambda rng: fewfit.compare(table(rng, 30), models="ridge", jobs=1)),
    "table of 200 rows": (table, lambda rng: fewfit.compare(table(rng, 200), models="ridge", jobs=1)),
    "soft sensor": (log, lambda rng: fewfit.forecast(log(rng, 400), horizon=0, models="ridge", jobs=1)),
    "forecast, 6 steps": (log, lambda rng: fewfit.forecast(log(rng, 400), horizon=6, models="ridge", jobs=1)),
}


def refits(kind, seed):
    warnings.simplefilter("ignore")
    rng, (simulate, fit) = np.random.default_rng(seed), KINDS[kind]
    study, found = fit(rng), []
    error = study.model.rmse if simulate is table else study.model.steps[-1].predictor.rmse
    for rows in np.repeat((10, 40, 400) if simulate is table else (60, 150, 1000), BATCHES):
        batch, places = simulate(rng, rows), np.arange(rows)
        shifts = {
            "steady": 0,
            "last 5 far off": 8 * error * (places >= rows - 5),
            "4 wild": 30 * error * np.isin(places, rng.choice(places[rows // 2 :], 4, replace=False)),
        }
        holds = {
            name: fewfit.check(study.model, batch.assign(y=batch["y"] + by)).holds
            for name, by in shifts.items()
        }
        found.append({"kind": kind, "rows": rows, **{name: not held for name, held in holds.items()}})
    return found


if __name__ == "__main__":
    runs = joblib.Parallel(-1)(joblib.delayed(refits)(kind, seed) for kind in KINDS for seed in range(MODELS))
    shares = pd.DataFrame([row for run in runs for row in run]).groupby(["kind", "rows"], sort=False).mean()
    print(shares.to_string(float_format="{:.1%}".format))
