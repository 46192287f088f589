"""Forecasts three steps ahead beside five peers, and soft sensors beside ridge, on evenly spaced logs.

    python benchmarks/forecast.py --data DIR [--cache DIR]

Each log has its target last, and is cut to 1,500 rows. "long" trains on the first 80%, and "short" on the
last 200 of those. Forecasts are made from 60 evenly spaced origins in the last fifth, with the history since
the first training row, and nothing is fitted again. An alarm at the training rows' upper fifth is backtested.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from forecast_peers import AHEAD, NAMES, forecast_by
from tables import geometric_mean

import fewfit

ROWS, SHORT, ORIGINS = 1500, 200, 60
SOFT_SENSORS = ("debutanizer", "sulfur_recovery")
LAB_EVERY = 8


def cases(folder: Path) -> Iterator[tuple[str, pd.DataFrame, int, np.ndarray]]:
    """A name, the log, the number of its first rows that train, and the origins."""
    for path in sorted(folder.glob("*.csv")):
        log = pd.read_csv(path, nrows=ROWS)
        cut = len(log) * 4 // 5
        origins = np.linspace(cut, len(log) - AHEAD - 1, ORIGINS).astype(int)
        yield f"{path.stem}, long", log, cut, origins
        if cut > 2 * SHORT:
            yield f"{path.stem}, short", log[cut - SHORT :], SHORT, origins - (cut - SHORT)


def one_case(log: pd.DataFrame, trained: int, origins: np.ndarray, cache: Path | None) -> dict[str, float]:
    values, peer = log.to_numpy(float), joblib.Memory(cache, verbose=0).cache(forecast_by)
    actual = values[origins + AHEAD, -1]
    with warnings.catch_warnings(action="ignore"):
        limit = np.quantile(values[:trained, -1], 0.8)
        study = fewfit.forecast(
            log[:trained], log.columns[-1], horizon=AHEAD, above=limit, models="auto", jobs=1
        )
        ours = pd.DataFrame([study.model.predict(log[: origin + 1]).iloc[-1] for origin in origins])
    forecasts = {
        "fewfit": ours["prediction"],
        **{name: peer(name, values, trained, origins) for name in NAMES},
    }
    rmse = {name: np.sqrt(np.mean((each - actual) ** 2)) for name, each in forecasts.items()}
    best, held = min(rmse[name] for name in NAMES), (ours["lower"] <= actual) & (actual <= ours["upper"])
    return {name: error / best for name, error in rmse.items()} | {
        "best RMSE": best,
        "held": held.mean(),
        "alarm's chance": study.alarms.mean_chance,
        "its share": study.alarms.share,
    }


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
    parser.add_argument("--cache", type=Path, help="keep the peers' forecasts here between runs")
    options = parser.parse_args()

    jobs = {name: joblib.delayed(one_case)(*case, options.cache) for name, *case in cases(options.data)}
    table = pd.DataFrame(joblib.Parallel(-1)(jobs.values()), list(jobs))
    table.loc["mean"] = {**table[["fewfit", *NAMES]].apply(geometric_mean), "held": table["held"].mean()}
    print(table.to_string(float_format="{:.3g}".format, na_rep=""))
    jobs = {
        name: joblib.delayed(soft_sensor)(pd.read_csv(options.data / f"{name}.csv")) for name in SOFT_SENSORS
    }
    print(pd.DataFrame(joblib.Parallel(-1)(jobs.values()), list(jobs)).T.round(3))


if __name__ == "__main__":
    main()
