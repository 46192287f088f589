"""Alarms and soft sensors, on evenly spaced logs that have their target last.

python benchmarks/sensors.py --data DIR [--constants [TEXT]]

--constants gives each score over that of the package as it is.
"""

import argparse
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import constants
import final_fit
import joblib
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fewfit
from fewfit._utils.threads import serial_math
from fewfit.data.time.samples import find_filling
from fewfit.forecasting.drift import fit_drift

ROWS, AHEAD = 1200, 3
SOFT_SENSORS = ("debutanizer", "sulfur_recovery")
LAB_EVERY = 8

# --constants makes a soft sensor of each log that has inputs, from every lab value and from sparse ones.
# It also makes some of simulated processes, whose dead times are known.
PROCESS_ROWS, SIMULATED = 2400, 8
# By the stage that they act on. Where a constant belongs to a rule, one value switches that off.
VARIATIONS = {
    "lags": {
        "forecasting.dead_times._TIME_CONSTANTS": [(0,)],
        "forecasting.dead_times._SWEEPS": [1],
        "forecasting.dead_times._LEAST_CHI_SQUARED": [-1e9],
        "forecasting.dead_times._LONG_DEAD_TIME": [10],
        "forecasting.dead_times._LONG_DEAD_TIME_SHARE": [0],
        "forecasting.sensor_lags._LAGS_PER_DELAY": [1],
        "forecasting.sensor_lags._WINDOWS": [{}, dict.fromkeys((6, 12, 24, 48), 1.0)],
        "forecasting.sensor_lags._DRIFT_AUTOCORRELATION": [0],
    },
    "linear": {
        "forecasting.drifting_ridge._AUTOCORRELATIONS": [(0,), (0.6,)],
        "forecasting.drifting_ridge._BLENDING_SHARE": [0.5],
        "forecasting.drifting_ridge._LOG_ORIGINS": [(np.inf,)],
    },
    "drift": {
        "forecasting.drift._AGE_EXPONENT": [0.0],
        "forecasting.drift._TIE_TOLERANCE": [0],
    },
    "filling": {
        "data.time.samples._EXCEPTIONS": [0, 0.3],
        "data.time.samples._MOST_SET_POINTS": [0],
        "data.time.samples._LEAST_JUMP": [0],
        "data.time.samples._SCHEDULE_TOLERANCE": [0, 1e9],
        "data.time.samples._LINE_TOLERANCE": [0, 1e9],
    },
}


def with_sparse_target(log: pd.DataFrame) -> pd.DataFrame:
    target = log.columns[-1]
    return log.assign(**{target: log[target].where(log.index % LAB_EVERY == 0)})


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
    sparse = with_sparse_target(log)
    for trained, table in (("every value", log), ("sparse values", sparse)):
        with warnings.catch_warnings(action="ignore"):
            model = fewfit.forecast(table[:cut], target, horizon=0, models="auto", jobs=1).model
            for given, history in (("inputs alone", log.drop(columns=target)), ("lab values", sparse)):
                errors = model.predict(history)["prediction"].reindex(log.index)[cut:] - log[target][cut:]
                found[f"{trained}: {given}"] = 1 - np.mean(errors**2) / log[target][cut:].var(ddof=0)
    return found


def simulated_process(seed: int) -> tuple[pd.DataFrame, list[float]]:
    """A log and its dead times. Two inputs act through a first-order lag, two do not, and it drifts."""
    rng = np.random.default_rng(seed)

    def autocorrelated(rho):
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=ROWS))

    inputs = [autocorrelated(rho) for rho in (0.7, 0.95, 0.7, 0.99)]
    dead_times = [*rng.integers(0, 50, 2), np.nan, np.nan]
    target = 0.7 * autocorrelated(0.99) + rng.normal(0, 0.1, ROWS)
    for x, dead_time, kept in zip(inputs[:2], dead_times[:2], rng.uniform(0, 0.85, 2), strict=True):
        target += lfilter([1 - kept], [1, -kept], np.roll(x, dead_time))
    return pd.DataFrame(np.transpose([*inputs, target]), columns=list("abcdy")), dead_times


def filled_columns(logs: list[pd.DataFrame]) -> list[tuple[np.ndarray, str | None]]:
    """Every column as it is and as a coarse sensor, and simulated slow sensors, set points and lab values."""
    rng, found = np.random.default_rng(0), []
    for log in logs:
        for _, column in log.items():
            x = ((column - column.mean()) / column.std()).to_numpy()
            found += [(column.to_numpy(), None), (x.round(), None), (x.round(1), None)]
        smooth = np.convolve(x, np.ones(20) / 20, "valid")
        found += [(smooth.round(digits), None) for digits in (1, 2, 3)]
        rows, target = np.arange(len(x)), x.round(3)
        found.append((np.repeat(rng.choice([40.0, 45, 60, 80, 100], len(x) // 10), 10), None))
        # Samples come every so many rows, or up to a row later than that, or at uneven times.
        late = rows[::LAB_EVERY] + rng.uniform(size=len(rows[::LAB_EVERY]))
        uneven = rng.uniform(4, 16, len(x) // 10).cumsum()
        for times in (rows[::2], rows[::LAB_EVERY], uneven):
            samples = np.interp(times, rows, target).round(3)
            found.append((samples[(times.searchsorted(rows, "right") - 1).clip(0)], "held"))
        for times in (rows[::LAB_EVERY], late, uneven):
            found.append((np.interp(rows, times, np.interp(times, rows, target)).round(3), "interpolated"))
    return found


def vary_constants(logs: list[pd.DataFrame], text: str) -> None:
    """The RMSE of the linear model on the last third. Only the stage that a constant acts on is run again."""
    columns = filled_columns(logs)
    simulated, dead_times = zip(*map(simulated_process, range(SIMULATED)), strict=True)
    logs = [*(log for log in logs if log.shape[1] > 1), *simulated]
    cases = [(log, table[: len(log) * 2 // 3]) for log in logs for table in (log, with_sparse_target(log))]
    real = len(cases) - 2 * SIMULATED
    read = [final_fit.read(pd.concat([train, log[len(train) :]]), len(train), 0) for log, train in cases]

    def periods():
        return [(history, final_fit.final_period(history, series)) for history, series in read]

    def accuracy(find_periods):
        """A lab value removes the error that it shows, so what counts then is how the error changes."""
        of_real, of_simulated, of_changes = map(final_fit.Relative, ("RMSE", "simulated", "of changes"))

        def measure():
            found = find_periods()
            errors = [final_fit.later_errors(history, period, 0, "ridge") for history, period in found]
            rmses, age = list(map(final_fit.rmse, errors)), LAB_EVERY // 2
            changes = [final_fit.rmse(each[age:] - each[:-age]) for each in errors[:real]]
            estimated = [period.lags.dead_times for _, period in found[real:]]
            is_right = np.isclose(estimated, np.repeat(dead_times, 2, axis=0), atol=2, equal_nan=True)
            return of_real(rmses[:real]) | {
                "of changes": of_changes(changes)["of changes"],
                "simulated": of_simulated(rmses[real:])["simulated"],
                "wrong dead times": np.sum(~is_right),
            }

        return measure

    @cache
    def backtest(at):
        """The model, the slots and errors of its backtest, and the whole log with sparse lab values."""
        log, train = cases[at]
        study = fewfit.forecast(train, log.columns[-1], horizon=0, models="ridge", folds=3, jobs=1)
        rows = study.predictions
        errors = (rows["actual"] - rows["ridge"]).to_numpy()
        return study.model, rows["row"].to_numpy(), errors, study.model.read(with_sparse_target(log))

    relative = final_fit.Relative("RMSE with lab values")

    def with_lab_values():
        scores = []
        for at, (log, train) in enumerate(cases):
            model, slots, errors, series = backtest(at)
            model = replace(model, drift=fit_drift(slots, errors, np.ones(len(errors))))
            (found,) = model.predict_from(series, np.arange(len(train), len(log)), [0])
            scores.append(final_fit.rmse(found.prediction - log.iloc[len(train) :, -1]))
        return relative(scores)

    def filling():
        wrong = [truth for x, truth in columns if find_filling(x) != truth]
        return {"columns": len(columns), "missed": len(wrong) - wrong.count(None), "false": wrong.count(None)}

    measures = {
        "lags": accuracy(periods),
        "linear": accuracy(cache(periods)),
        "drift": with_lab_values,
        "filling": filling,
    }
    for stage, variations in VARIATIONS.items():
        if any(text in name for name in variations):
            constants.vary(measures[stage], variations, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    constants.add_option(parser)
    options = parser.parse_args()
    if options.constants is not None:
        logs = [pd.read_csv(path, nrows=PROCESS_ROWS) for path in sorted(options.data.glob("*.csv"))]
        with serial_math(), warnings.catch_warnings(action="ignore"):
            vary_constants(logs, options.constants)
        return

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
