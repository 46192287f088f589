"""Alarms and soft sensors, on evenly spaced logs that have their target last.

python benchmarks/sensors.py --data DIR
"""

import argparse
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import fewfit

ROWS, AHEAD = 1200, 3
SOFT_SENSORS = ("debutanizer", "sulfur_recovery")
LAB_EVERY = 8


def alarm(log: pd.DataFrame) -> dict[str, float]:
    """The backtest of a limit at the log's upper fifth."""
    target = log.columns[-1]
    with warnings.catch_warnings(action="ignore"):
        limit = log[target].quantile(0.8)
        study = fewfit.forecast(log, target, horizon=AHEAD, above=limit, models="auto", jobs=1)
    return {"mean chance": study.alarms.mean_chance, "real share": study.alarms.share}


def soft_sensor(log: pd.DataFrame) -> dict[str, float]:
    """R² on the last third. With sparse lab values, also to train on, a row's own value is never given."""
    target, cut, found = log.columns[-1], len(log) * 2 // 3, {}
    sparse = log.assign(**{target: log[target].where(log.index % LAB_EVERY == 0)})
    for trained, table in (("every value", log), ("sparse values", sparse)):
        with warnings.catch_warnings(action="ignore"):
            model = fewfit.forecast(table[:cut], target, horizon=0, models="auto", jobs=1).model
            for given, history in (("inputs alone", log.drop(columns=target)), ("lab values", sparse)):
                errors = model.predict(history)["prediction"].reindex(log.index)[cut:] - log[target][cut:]
                found[f"{trained}: {given}"] = 1 - np.mean(errors**2) / log[target][cut:].var(ddof=0)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()

    jobs = {
        path.stem: joblib.delayed(alarm)(pd.read_csv(path, nrows=ROWS)) for path in options.data.glob("*.csv")
    }
    print(pd.DataFrame(joblib.Parallel(-1)(jobs.values()), list(jobs)).sort_index().round(3))
    jobs = {
        name: joblib.delayed(soft_sensor)(pd.read_csv(options.data / f"{name}.csv")) for name in SOFT_SENSORS
    }
    print(pd.DataFrame(joblib.Parallel(-1)(jobs.values()), list(jobs)).T.round(3))


if __name__ == "__main__":
    main()
