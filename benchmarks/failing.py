"""Rounds of `optimize --explore` in simulated studies where some runs fail.

python benchmarks/failing.py [--studies 8] [--seed 0]

Each study starts from 14 random runs, and takes four batches of four. It is run twice: with the failures
learned, and with their cells left empty. Regret is the best true result that works less the best one found,
over the first less the median.
"""

import argparse
import warnings

import joblib
import numpy as np
import pandas as pd

import fewfit

# Each process's result, and where it fails.
PROCESSES = {
    "the best lies on the edge": (lambda a, b, c: a / b + 0.3 * c, lambda a, b, c: a / b > 1.4),
    "a peak beside the edge": (
        lambda a, b, c: -((a - 1.4) ** 2) - (b - 1.3) ** 2 - 0.3 * (c - 1) ** 2,
        lambda a, b, c: a + b > 2.9,
    ),
    "a window that works": (lambda a, b, c: a + c - 0.5 * b, lambda a, b, c: np.abs(np.log(a / b)) > 0.45),
}


def study(name, seed, learned):
    (result, fails), rng = PROCESSES[name], np.random.default_rng(seed)
    grid, X = rng.uniform(0.5, 2, (3, 100_000)), rng.uniform(0.5, 2, (14, 3)).round(2)
    while (~fails(*X.T)).sum() < 5:  # too few results to fit
        X = rng.uniform(0.5, 2, X.shape).round(2)
    possible, noise = result(*grid)[~fails(*grid)], rng.normal(size=30)
    for _ in range(4):
        y = (result(*X.T) + 0.05 * possible.std() * noise[: len(X)]).astype(object)
        frame = pd.DataFrame(X, columns=list("abc")).assign(
            y=np.where(fails(*X.T), "failed" if learned else "", y)
        )
        with warnings.catch_warnings(action="ignore"):
            options = {"settable": list("abc"), "unordered": True, "ungrouped": True, "typo": {"y": []}}
            model = fewfit.compare(
                frame, "y", models="auto", effort="quick", folds=3, jobs=1, **options
            ).model
            found = fewfit.optimize(model, maximize=True, explore=4, ranges=dict.fromkeys("abc", (0.5, 2)))
        X = np.r_[X, found.settings[list("abc")].to_numpy(float)]
    best = result(*X[~fails(*X.T)].T).max()
    regret = (possible.max() - best) / (possible.max() - np.median(possible))
    return name, "learned" if learned else "left empty", fails(*X[14:].T).mean(), regret


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    seeds = range(given.seed, given.seed + given.studies)
    jobs = (
        joblib.delayed(study)(name, seed, way)
        for name in PROCESSES
        for seed in seeds
        for way in (True, False)
    )
    found = pd.DataFrame(joblib.Parallel(-1)(jobs), columns=["process", "failures", "failed", "regret"])
    print(found.groupby(["process", "failures"], sort=False).mean().round(3))


if __name__ == "__main__":
    main()
