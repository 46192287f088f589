"""Formulas without starting values: how often the optimum is reached, and whether the intervals hold.

python benchmarks/laws.py [--studies 300] [--seed 0]

Each simulated law gets random parameters, and columns in units from 1e-6 to 3,600. A fit is solved if SciPy
finds nothing better from the true parameters. The time is set against SciPy's differential evolution.
"""

import argparse
import time
import warnings

import joblib
import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution, least_squares

import fewfit

# Each law's text, its function, its parameters' ranges, and its inputs for rows from 0 to 1.
LAWS = {
    "a*b*x/(1 + b*x)": (lambda x, a, b: a * b * x / (1 + b * x), [(20, 80), (0.3, 2)], lambda u: 0.2 * 60**u),
    "a*x^b": (lambda x, a, b: a * x**b, [(1, 5), (0.3, 1.8)], lambda u: 1 + 9 * u),
    "a*exp(-b*x) + c": (
        lambda x, a, b, c: a * np.exp(-b * x) + c,
        [(5, 9), (0.3, 0.8), (1, 3)],
        lambda u: 10 * u,
    ),
    "a/(1 + exp(-b*(x - c)))": (
        lambda x, a, b, c: a / (1 + np.exp(-b * (x - c))),
        [(5, 9), (0.6, 1.2), (3, 6)],
        lambda u: 10 * u,
    ),
    "d + (a - d)/(1 + (x/c)^b)": (
        lambda x, d, a, c, b: d + (a - d) / (1 + (x / c) ** b),
        [(1, 2), (8, 12), (0.5, 2), (0.8, 1.5)],
        lambda u: 0.03 * 1000**u,
    ),
    "a*exp(-b*x)*cos(c*x) + d": (
        lambda x, a, b, c, d: a * np.exp(-b * x) * np.cos(c * x) + d,
        [(3, 5), (0.1, 0.3), (0.6, 1.5), (6, 9)],
        lambda u: 10 * u,
    ),
}
HARDER = {
    "a*exp(-b*x) + c*exp(-d*x)": (
        lambda x, a, b, c, d: a * np.exp(-b * x) + c * np.exp(-d * x),
        [(3, 6), (1, 3), (1, 3), (0.05, 0.3)],
        lambda u: 10 * u,
    ),
    "a/(1 + ((x - b)/c)^2) + d/(1 + ((x - e)/f)^2) + g": (
        lambda x, a, b, c, d, e, f, g: a / (1 + ((x - b) / c) ** 2) + d / (1 + ((x - e) / f) ** 2) + g,
        [(3, 6), (1002, 1005), (0.2, 0.6), (1, 3), (1006, 1009), (0.2, 0.6), (1, 2)],
        lambda u: 1000 + 10 * u,
    ),
    "a*sin(b*x + c) + d*x": (
        lambda x, a, b, c, d: a * np.sin(b * x + c) + d * x,
        [(1, 3), (1, 8), (0, 6), (0.1, 1)],
        lambda u: 10 * u,
    ),
    "a*(1 + (b*x)^c)^((d - 1)/c)": (
        lambda x, a, b, c, d: a * (1 + (b * x) ** c) ** ((d - 1) / c),
        [(50, 500), (0.1, 3), (0.8, 3), (0.2, 0.7)],
        lambda u: 0.01 * 1e5**u,
    ),
    "a + b*x + c*max(x - d, 0)": (
        lambda x, a, b, c, d: a + b * x + c * np.maximum(x - d, 0),
        [(1, 3), (0.5, 1), (-2, -1), (3, 7)],
        lambda u: 10 * u,
    ),
}
KINDS = {
    "8 rows": 8,
    "30 rows": 30,
    "noise in proportion": 30,
    "the same, 8 rows": 8,
    "8 specimens": 48,
    "a quarter censored": 32,
}


def simulated(law, rows, rng):
    function, ranges, inputs = law
    truth, x = rng.uniform(*np.transpose(ranges)), inputs(np.linspace(0, 1, rows))
    return truth, x, function(x, *truth)


def searched(text, seed):
    """Return whether it was solved, and its time over that of differential evolution."""
    rng, function = np.random.default_rng(seed), (law := (LAWS | HARDER)[text])[0]
    truth, x, mean = simulated(law, 60, rng)
    y, (across, up) = mean + 0.03 * mean.std() * rng.normal(size=60), rng.choice([1e-6, 1, 3600], 2)
    least, start = 2 * least_squares(lambda p: function(x, *p) - y, truth).cost, time.process_time()
    fitted = fewfit.FormulaRegressor(text, random_state=seed).fit(across * x[:, None], up * y)
    ours, start, ratio = time.process_time() - start, time.process_time(), np.nan
    if not seed % 5:
        with warnings.catch_warnings(action="ignore"):
            bounds = [(-1e4, 1e4)] * len(truth)
            differential_evolution(
                lambda p: np.nan_to_num(np.sum((function(x, *p) - y) ** 2), nan=np.inf),
                bounds,
                maxiter=300,
                rng=seed,
            )
        ratio = ours / (time.process_time() - start)
    return np.sum((fitted.predict(across * x[:, None]) / up - y) ** 2) <= 1.0001 * least, ratio


def held(text, kind, seed):
    """Return the share of the parameters' 95% intervals that hold the truth."""
    rng, groups = np.random.default_rng(seed), None
    truth, x, mean = simulated(LAWS[text], KINDS[kind], rng)
    noise = (
        0.08 * mean if kind in ("noise in proportion", "the same, 8 rows") else 0.06 * mean.std()
    ) * rng.normal(size=len(x))
    if kind == "8 specimens":
        groups = np.arange(len(x)) % 8
        noise += 0.06 * mean.std() * rng.normal(size=8)[groups]
    y, text = mean + noise, text + "; b > 0; c > 0" * ("c" in text)  # either sign may give the same curve
    if kind == "a quarter censored":
        limit = np.quantile(mean, 0.25)
        frame = pd.DataFrame({"x": x, "y": np.maximum(y, limit), "seen": y > limit})
        options = {"undetected": {"seen": False}, "typo": {"y": []}, "independent": True, "folds": 2}
        ends = fewfit.compare(frame, "y", formula=text, models="formula", **options).parameters[
            ["lower", "upper"]
        ]
    else:
        ends = list(
            fewfit.FormulaRegressor(text, random_state=seed).fit(x[:, None], y, groups).intervals_.values()
        )
    lower, upper = np.transpose(np.array(ends))
    return np.mean((lower <= truth) & (truth <= upper))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    seeds, parallel = range(options.seed, options.seed + options.studies), joblib.Parallel(-1)
    found = {
        text: np.array(parallel(joblib.delayed(searched)(text, seed) for seed in seeds[: len(seeds) // 3]))
        for text in LAWS | HARDER
    }
    rows = {
        text: {"solved": own[:, 0].mean(), "time": np.nanmedian(own[:, 1])} for text, own in found.items()
    }
    for text in LAWS:
        rows[text] |= {
            kind: np.mean(parallel(joblib.delayed(held)(text, kind, seed) for seed in seeds))
            for kind in KINDS
        }
    print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main()
