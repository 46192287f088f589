"""Whether chances that allow for tolerances are true, on simulated processes whose truth is known.

python benchmarks/tolerances.py [--seeds 10] [--first-seed 100] [--rows 100]

Each process has three inputs, which stray by ±5%, ±5% and ±0.1. The true chance of meeting its spec comes
from 20,000 simulated runs at each setting. A setting is near a cliff if the spec's true edge lies within its
tolerances. The gap is the mean size of the stated chance less the true one.
"""

import argparse
import warnings

import joblib
import numpy as np
import pandas as pd
from scipy import special

import fewfit

NAMES, TOLERANCE = ["a", "b", "c"], {"a": "5%", "b": "5%", "c": 0.1}
SETTINGS, RUNS = 300, 20_000
PROCESSES = {  # of inputs from 1 to 2, and a number near 1 that each seed draws
    "cliff": lambda a, b, c, k: 10 * special.expit(12 * (1.15 * k - a / b)) + 2 * c,
    "ridge": lambda a, b, c, k: 10 * np.exp(-(((a - k * b) / 0.4) ** 2)) + 2 * c,
    "peak": lambda a, b, c, k: 10 - 20 * (a - 1.5 * k) ** 2 - 12 * (b - 1.5) ** 2 + 3 * c,
    "slope": lambda a, b, c, k: 4 * k * a * np.sqrt(b) - 3 * c,
}


def one_problem(kind: str, seed: int, rows: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, list(PROCESSES).index(kind)])
    k, X = rng.uniform(0.9, 1.1), rng.uniform(1, 2, (rows, 3)).round(2)

    def truth(X):
        return PROCESSES[kind](*X.T, k)

    noise, limit = rng.uniform(0.02, 0.1) * truth(X).std(), np.quantile(truth(X), 0.5).round(2)
    table = pd.DataFrame(X, columns=NAMES).assign(y=truth(X) + noise * rng.normal(size=rows))
    strays = rng.uniform(-1, 1, (RUNS, 3))

    def scored(group: str, settings, stated, ignoring) -> pd.DataFrame:
        margins = [truth(x + strays * [0.05 * x[0], 0.05 * x[1], 0.1]) - limit for x in np.array(settings)]
        is_near = [each.min() < 0 < each.max() for each in margins]
        return pd.DataFrame(
            {
                "process": kind,
                "rows": group or np.where(is_near, "predict, near a cliff", "predict, far from it"),
                "true": [special.ndtr(each / noise).mean() for each in margins],
                "stated": np.array(stated),
                "ignoring": np.array(ignoring),
            }
        )

    with warnings.catch_warnings(action="ignore"):
        model = fewfit.compare(table, "y", settable=NAMES, models="auto", jobs=1).model
        new = pd.DataFrame(rng.uniform(1.1, 1.9, (SETTINGS, 3)), columns=NAMES)
        chances = (model.predict(new, above=limit, tolerance=each)["chance"] for each in (TOLERANCE, None))
        found = [scored("", new, *chances)]
        for name, tolerance in (("optimize", TOLERANCE), ("optimize without them", None)):
            answer = fewfit.optimize(
                model, minimize="b + c - a", require=f"y >= {limit}", tolerance=tolerance
            )
            best = answer.settings[:1]
            found.append(scored(name, best[NAMES], best["chance_in_spec"], np.nan))
    return pd.concat(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    cases = [joblib.delayed(one_problem)(kind, seed, options.rows) for kind in PROCESSES for seed in seeds]
    found = pd.concat(joblib.Parallel(options.jobs)(cases))
    found["gap"] = (found["stated"] - found["true"]).abs()
    found["gap if ignored"] = (found.pop("ignoring") - found["true"]).abs()
    predicted = found[found["rows"].str.startswith("predict")]
    found = pd.concat([found, predicted.assign(rows="predict, all")])
    bands = pd.cut(predicted["stated"], [0, 0.1, 0.3, 0.7, 0.9, 1], include_lowest=True).to_numpy()
    for groups in (found.groupby("rows"), found.groupby(["rows", "process"]), predicted.groupby(bands)):
        table = groups.mean(numeric_only=True).assign(count=groups.size())
        print(table.to_string(float_format="{:.3f}".format), end="\n\n")


if __name__ == "__main__":
    main()
