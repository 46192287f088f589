"""Forecasts of a corpus of logs, beside the recorded errors of five peers from the same origins.

python benchmarks/logs.py --data DIR [--model auto-chronos]

DIR holds logs/NAME.csv, with the target last; logs.json, with each log's kind and period; and peers.json.
"""

import argparse
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from tables import geometric_mean

import fewfit

ROWS, SHORT, ORIGINS = 1500, 200, 60


class Case(NamedTuple):
    name: str
    kind: str
    log: pd.DataFrame
    trained: int  # of its first rows
    origins: np.ndarray
    horizon: int


def load(folder: Path) -> Iterator[Case]:
    for about in json.loads((folder / "logs.json").read_bytes()):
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


def score(case: Case, name: str) -> tuple[float, float]:
    """The RMSE over all steps, and the share that the 90% interval held."""
    warnings.simplefilter("ignore")
    log, steps = case.log, range(1, case.horizon + 1)
    model = fewfit.forecast(
        log[: case.trained], log.columns[-1], horizon=case.horizon, models=name, jobs=1
    ).model
    predictions = model.predict_from(model.read(log), case.origins, steps)
    predicted, lower, upper, _in_range = np.transpose(predictions, (1, 2, 0))
    actual = log.iloc[:, -1].to_numpy()[case.origins[:, None] + steps]
    return np.sqrt(np.mean((predicted - actual) ** 2)), np.mean((lower <= actual) & (actual <= upper))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()

    cases = list(load(options.data))
    jobs = (joblib.delayed(score)(case, options.model) for case in cases)
    scores = pd.DataFrame(joblib.Parallel(-1)(jobs), [case.name for case in cases], [options.model, "held"])
    peers = pd.DataFrame(json.loads((options.data / "peers.json").read_bytes())["logs"]).T
    ratios = scores[[options.model]].join(peers).div(peers.min(axis=1), axis=0).reindex(scores.index)
    summary = ratios.groupby([case.kind for case in cases]).agg(geometric_mean).T
    summary = summary.assign(all=ratios.apply(geometric_mean), worst=ratios.max())
    print("RMSE over that of each case's best peer")
    print(ratios.assign(held=scores["held"]).to_string(float_format="{:.2f}".format), end="\n\n")
    print(summary.to_string(float_format="{:.3f}".format))
    print(
        f"The intervals held {scores['held'].mean():.1%} on average, and {scores['held'].min():.1%} at least."
    )


if __name__ == "__main__":
    main()
