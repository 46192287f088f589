"""Predicted chances against a simulated truth, for each kind of row, and whether their intervals hold.

python benchmarks/events.py [--studies 20] [--seed 0] [--model auto]

Each study has three inputs, of which the last is idle. Rows are sorted by their predicted chance.
"""

import argparse
import warnings

import joblib
import numpy as np
import pandas as pd

import fewfit

# The true log odds, the rows, and the trials in each.
KINDS = {
    "a gentle slope": (lambda a, b: 2.5 * (a - b), 60, 1),
    "a sharp edge": (lambda a, b: 12 * np.log(a / b / 1.2), 40, 1),
    "a window": (lambda a, b: 4 - 20 * np.log(a / b) ** 2, 80, 1),
    "rare events": (lambda a, b: 3 * a - 7.5, 300, 1),
    "no effect": (lambda a, b: 0 * a - 0.8, 50, 1),
    "counts of 20": (lambda a, b: 3 * np.log(a) + np.sin(3 * b), 24, 20),
}
BANDS = {"under 0.1": 0.1, "0.1 to 0.5": 0.5, "0.5 to 0.9": 0.9, "over 0.9": 1.0}


def study(kind, model, seed):
    (odds, rows, trials), rng = KINDS[kind], np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(0.5, 2, (rows + 400, 3)), columns=list("abc"))
    truth = 1 / (1 + np.exp(-odds(frame["a"], frame["b"])))
    known = frame.assign(y=rng.binomial(trials, truth))[:rows]
    options = {"trials": trials if trials > 1 else None, "settable": list("abc"), "independent": True}
    with warnings.catch_warnings(action="ignore"):
        fitted = fewfit.compare(known, "y", models=model, effort="quick", folds=2, jobs=1, **options).model
        found = fitted.predict(frame[rows:]).assign(truth=truth, kind=kind)
    return found[found["in_range"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="auto")
    given = parser.parse_args()
    seeds = range(given.seed, given.seed + given.studies)
    jobs = (joblib.delayed(study)(kind, given.model, seed) for kind in KINDS for seed in seeds)
    rows = pd.concat(joblib.Parallel(-1)(jobs))
    rows["miss"] = (rows["prediction"] - rows["truth"]).abs()
    rows["held"] = rows["truth"].between(rows["lower"] - 0.005, rows["upper"] + 0.005)
    rows["width"] = rows["upper"] - rows["lower"]
    print(rows.groupby("kind", sort=False)[["miss", "held", "width"]].mean().round(3))
    bands = pd.cut(rows["prediction"], [0, *BANDS.values()], labels=list(BANDS))
    print(rows.groupby(bands, observed=True)[["prediction", "truth", "held"]].mean().round(3))


if __name__ == "__main__":
    main()
