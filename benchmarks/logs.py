"""Forecasts of a corpus of logs, beside the recorded errors of five peers from the same origins.

python benchmarks/logs.py --data DIR [--model auto-chronos] [--constants [TEXT] [--series SERIES]]

DIR holds logs/NAME.csv, with the target last; logs.json, with each log's kind and period; and peers.json.
--constants sets every third log aside, and gives each score over that of the package as it is.
SERIES adds more logs to that, as CSV files with the target last and no dates.
"""

import argparse
import json
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import constants
import final_fit
import joblib
import numpy as np
import pandas as pd
from tables import geometric_mean

import fewfit
from fewfit._utils.threads import serial_math
from fewfit.forecasting.lags import Order

ROWS, SHORT, ORIGINS = 1500, 200, 60

# By the stage that they act on. Where a constant belongs to a rule, its first value switches that off.
VARIATIONS = {
    "lags": {
        "forecasting.trend._TREND_CORRELATION": [1.1, 0.9],
        "forecasting.validation._FORWARD_FOLDS": [2],
        "forecasting.selection._ORDERS": [(Order(2, 0, False), Order(6, 6, True), Order(24, 24, True))],
        "forecasting.selection._LEAST_SAVING": [-1e9, 0],
        "forecasting.selection._ROWS_PER_FEATURE": [1e-9],
        "forecasting.seasons._LEAST_CORRELATION": [0],
        "forecasting.seasons._STANDARD_ERRORS": [0],
        "forecasting.seasons._LONGER_SEASON_RATIO": [1],
        "forecasting.seasons._PROBE_SHARE": [0],
    },
    "linear": {
        "forecasting.linear._CLIP_MARGIN": [1e9, 0],
        "forecasting.lags._DEVIATION_LAGS": [(), (1,)],
        "forecasting.lags._MOST_SEASONAL_INPUTS": [0],
        "models.steps.cycle._SHARPNESS": [0],
        "models.steps.cycle._OTHER_DAY": [0],
        "models.steps.cycle._LEVEL_DISCOUNT": [0],
        "models.steps.cycle._HALF_LIFE": [np.inf],
        "models.steps.cycle._MOST_CYCLES": [7],
        "models.steps.cycle._MOST_RECENT": [4],
    },
    "network": {
        "forecasting.learners._LEAST_NETWORK_GAIN": [-1e9],
        "forecasting.learners._MOST_NETWORK_INPUTS": [8],
        "forecasting.learners._VALIDATED_SHARE": [0.5],
        "forecasting.learners._WIDTH_STD": [1.0],
        "forecasting.learners._EVALUATIONS": [5],
    },
    "intervals": {
        "forecasting.spread._PRIOR_ERRORS": [1.0, 100.0],
        "forecasting.volatility._DECAY_ROWS": [32.0],
        "forecasting.volatility._FILTER_ORDER": [Order(2, 0, False)],
    },
}


class Case(NamedTuple):
    name: str
    kind: str
    log: pd.DataFrame
    trained: int  # of its first rows
    origins: np.ndarray
    horizon: int


def load(folder: Path, set_aside: bool = False) -> Iterator[Case]:
    for at, about in enumerate(json.loads((folder / "logs.json").read_bytes()), 1):
        if set_aside and at % 3 == 0:
            continue
        log = pd.read_csv(folder / "logs" / f"{about['name']}.csv", nrows=ROWS)
        cut, horizons = len(log) * 4 // 5, {"long": 3}
        if cut > 2 * SHORT:
            horizons["short"] = 3
        if about["kind"] == "cycle" and about["period"] == 24:
            horizons["day ahead"] = 24
        for variant, horizon in horizons.items():
            start = cut - SHORT if variant == "short" else 0
            origins = np.random.default_rng(0).permutation(np.arange(cut - 1, len(log) - horizon))[:ORIGINS]
            name = f"{about['name']}/{variant}"
            yield Case(name, about["kind"], log[start:], cut - start, origins - start, horizon)


def load_series(folder: Path) -> Iterator[Case]:
    """Each log 24 steps ahead, and 3 steps ahead after its last few training rows."""
    for path in sorted(folder.glob("*.csv")):
        log = pd.read_csv(path, nrows=ROWS)
        cut = len(log) * 4 // 5
        yield Case(f"{path.stem}/far", "series", log, cut, np.empty(0), 24)
        yield Case(f"{path.stem}/short", "series", log[cut - SHORT :], SHORT, np.empty(0), 3)


def forecasts(case: Case, origins: np.ndarray, **options) -> tuple[np.ndarray, ...]:
    """The actual values, the predictions and the ends of the 90% intervals, each as origins × steps."""
    warnings.simplefilter("ignore")
    log, steps = case.log, range(1, case.horizon + 1)
    model = fewfit.forecast(
        log[: case.trained], log.columns[-1], horizon=case.horizon, jobs=1, **options
    ).model
    predictions = model.predict_from(model.read(log), origins, steps)
    predicted, lower, upper, _in_range = np.transpose(predictions, (1, 2, 0))
    return log.iloc[:, -1].to_numpy()[origins[:, None] + steps], predicted, lower, upper


def score(case: Case, name: str) -> tuple[float, float]:
    """The RMSE over all steps, and the coverage of the 90% interval."""
    actual, predicted, lower, upper = forecasts(case, case.origins, models=name)
    return final_fit.rmse(predicted - actual), np.mean((lower <= actual) & (actual <= upper))


def vary_constants(cases: list[Case], text: str) -> None:
    """Every later row is an origin. Only the stage that a constant acts on is run again."""
    read = [final_fit.read(case.log, case.trained, case.horizon) for case in cases]

    def periods():
        return [(history, final_fit.final_period(history, series)) for history, series in read]

    usual_periods = cache(periods)

    def accuracy(find_periods, model, steps):
        relative = final_fit.Relative("RMSE")

        def rmse(history, period):
            errors = [final_fit.later_errors(history, period, step, model) for step in steps(history.horizon)]
            return final_fit.rmse(np.concatenate(errors))

        return lambda: relative([rmse(*each) for each in find_periods()])

    def three_steps(horizon):
        return 1, (horizon + 1) // 2, horizon

    relative_score = final_fit.Relative("interval score")

    def intervals():
        """They need the backtest, so only the corpus is used, without its slow day-ahead cases."""
        scores, coverages = [], []
        for case in (case for case in cases if case.horizon == 3 and case.kind != "series"):
            origins = np.arange(case.trained - 1, len(case.log) - case.horizon)
            actual, _, lower, upper = forecasts(case, origins, models="ridge", folds=2)
            scores.append(final_fit.interval_score(actual, lower, upper))
            coverages.append(np.mean((lower <= actual) & (actual <= upper)))
        return relative_score(scores) | {"coverage": np.mean(coverages), "least": min(coverages)}

    measures = {
        "lags": accuracy(periods, "ridge", three_steps),
        "linear": accuracy(usual_periods, "ridge", three_steps),
        "network": accuracy(usual_periods, "auto", lambda horizon: [horizon]),
        "intervals": intervals,
    }
    for stage, variations in VARIATIONS.items():
        if any(text in name for name in variations):
            constants.vary(measures[stage], variations, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--series", type=Path)
    constants.add_option(parser)
    options = parser.parse_args()
    if options.constants is not None:
        more = load_series(options.series) if options.series else ()
        with serial_math():
            vary_constants([*load(options.data, set_aside=True), *more], options.constants)
        return

    cases = list(load(options.data))
    jobs = (joblib.delayed(score)(case, options.model) for case in cases)
    scores = pd.DataFrame(
        joblib.Parallel(-1)(jobs), [case.name for case in cases], [options.model, "coverage"]
    )
    peers = pd.DataFrame(json.loads((options.data / "peers.json").read_bytes())["logs"]).T
    ratios = scores[[options.model]].join(peers).div(peers.min(axis=1), axis=0).reindex(scores.index)
    summary = ratios.groupby([case.kind for case in cases]).agg(geometric_mean).T
    summary = summary.assign(all=ratios.apply(geometric_mean), worst=ratios.max())
    print("RMSE over that of each case's best peer")
    print(ratios.assign(coverage=scores["coverage"]).to_string(float_format="{:.2f}".format), end="\n\n")
    print(summary.to_string(float_format="{:.3f}".format))
    coverage = scores["coverage"]
    print(f"The intervals covered {coverage.mean():.1%} on average, and {coverage.min():.1%} at least.")


if __name__ == "__main__":
    main()
