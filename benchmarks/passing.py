"""The true chance of a pass at the best setting, when a goal pushes that setting to the edge of what passes.

python benchmarks/passing.py [--studies 8] [--seed 0]
"""

import argparse
import warnings
from itertools import product

import joblib
import numpy as np
import pandas as pd
from scipy import special

import fewfit

# The true log odds of a pass. The goal is the highest a.
KINDS = {
    "a sharp edge": lambda a, b: 30 * (0.65 - a),
    "a gentle slope": lambda a, b: 8 * (0.65 - a),
    "a slanted edge": lambda a, b: 16 * (0.35 + 0.4 * b - a),
}
SIZES = ((40, 2), (60, 6), (150, 4))  # rows and inputs


def study(kind, size, seed):
    rng, names = np.random.default_rng([seed, *size]), list("abcdef"[: size[1]])
    frame = pd.DataFrame(rng.random(size), columns=names)
    frame["result"] = np.where(
        rng.random(size[0]) < special.expit(KINDS[kind](frame["a"], frame["b"])), "pass", "fail"
    )
    with warnings.catch_warnings(action="ignore"):
        options = {"settable": names, "independent": True, "effort": "quick", "folds": 2, "jobs": 1}
        model = fewfit.compare(frame, "result", models="auto", **options).model
        best = fewfit.optimize(model, maximize="a", require="result = pass").settings.iloc[0]
    truth = special.expit(KINDS[kind](best["a"], best["b"]))
    return {"kind": kind, "size": "{} × {}".format(*size), "stated": best["chance_in_spec"], "truth": truth}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    cases = product(KINDS, SIZES, range(given.seed, given.seed + given.studies))
    rows = pd.DataFrame(joblib.Parallel(-1)(joblib.delayed(study)(*case) for case in cases))
    rows["under a half"] = rows["truth"] < 0.5
    for by in ("kind", "size"):
        print(rows.groupby(by, sort=False).mean(numeric_only=True).round(3))


if __name__ == "__main__":
    main()
