"""How often `fewfit check` calls for a refit, on simulated rows that are steady and on rows that are not.

python benchmarks/retest.py [--models 20] [--constants]
"""

import argparse
import warnings
from itertools import product

import constants
import joblib
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fewfit

BATCHES = 10
VARIATIONS = {
    "monitoring.performance._LATEST_ROWS": [3, 15],
    "monitoring.performance._FAR_OFF": [2.5, np.inf],
    "monitoring.performance._MEDIAN_SHARE": [0.0, 1.0],
    "monitoring.performance._ROWS_PER_DEGREE": [1, 4],
}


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


def retests(kind, seed):
    """For each batch: its kind, its rows, what was done to it, and its retest."""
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
            "noise added": 2 * error * np.random.default_rng(len(found)).normal(size=rows),
        }
        if simulate is table:  # in a log, a value is also an input of later rows
            shifts |= {"shifted": 1.5 * error, "1 wild": 30 * error * (places == 0)}
        for name, shift in shifts.items():
            found.append((kind, rows, name, fewfit.check(study.model, batch.assign(y=batch["y"] + shift))))
    return found


def refits(batches):
    judged = ((*about, not retest.holds) for *about, retest in batches)
    return pd.DataFrame(judged, columns=["kind", "rows", "batch", "refit"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", type=int, default=20, help="of each kind")
    constants.add_option(parser)
    options = parser.parse_args()
    jobs = (joblib.delayed(retests)(*case) for case in product(KINDS, range(options.models)))
    batches = [batch for found in joblib.Parallel(-1)(jobs) for batch in found]

    def overall():
        return refits(batches).groupby("batch", sort=False)["refit"].mean().to_dict()

    if options.constants is not None:
        constants.vary(overall, VARIATIONS, options.constants)
    else:
        shares = refits(batches).pivot_table("refit", ["kind", "rows"], "batch", sort=False)
        print(shares.to_string(float_format="{:.1%}".format, na_rep=""))


if __name__ == "__main__":
    main()
