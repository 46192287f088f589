"""How often the interval of `predict --solve-for` holds the true value, on simulated calibrations.

python benchmarks/calibration.py [--curves 12] [--model auto]
"""

import argparse
import warnings
from itertools import product

import joblib
import numpy as np
import pandas as pd

import fewfit

CURVES = {
    "straight": lambda x: 2 + 3 * x,
    "saturating": lambda x: 32 * (1 - np.exp(-x / 5)),
}
STANDARDS = {
    "6 by 3": np.repeat(np.linspace(0, 10, 6), 3),
    "8 by 2": np.repeat(np.linspace(0.5, 10, 8), 2),
    "20 by 1": np.linspace(0.5, 10, 20),
    "7 halvings by 3": np.repeat(10 / 2.0 ** np.arange(7), 3),
}
NOISES = {"constant": lambda signal: 0.3, "proportional": lambda signal: 0.05 + 0.02 * signal}
UNKNOWNS = 200


def held(curve: str, standards: str, noise: str, model: str, seed: int) -> tuple[float, float]:
    """The share that is held for single readings, and for means of three."""
    rng, levels = np.random.default_rng([1, seed]), STANDARDS[standards]

    def read(conc: np.ndarray) -> np.ndarray:
        signal = CURVES[curve](conc)
        return signal + NOISES[noise](signal) * rng.normal(size=len(conc))

    truth = rng.uniform(levels.min(), levels.max(), UNKNOWNS).repeat(3)
    readings = pd.DataFrame({"sample": np.arange(UNKNOWNS).repeat(3), "signal": read(truth)})
    with warnings.catch_warnings(action="ignore"):
        fitted = fewfit.compare(
            pd.DataFrame({"conc": levels, "signal": read(levels)}), models=model, jobs=1
        ).model
        single, mean = (fitted.predict(readings, solve_for="conc", replicates=by) for by in (None, "sample"))
    return tuple(np.mean((found["lower"] <= truth) & (truth <= found["upper"])) for found in (single, mean))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curves", type=int, default=12, help="of each kind")
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    cases = list(product(CURVES, STANDARDS, NOISES, [options.model], range(options.curves)))
    found = joblib.Parallel(-1)(joblib.delayed(held)(*case) for case in cases)
    shares = pd.DataFrame(found, pd.MultiIndex.from_tuples(cases), ["one reading", "mean of three"])
    print(
        shares.groupby(level=[0, 1, 2], sort=False).mean().unstack().to_string(float_format="{:.0%}".format)
    )


if __name__ == "__main__":
    main()
