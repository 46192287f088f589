"""How often the interval of `predict --solve-for` covers the true value, on simulated calibrations.

python benchmarks/calibration.py [--curves 12] [--model auto] [--constants]
"""

import argparse
import warnings
from itertools import product

import constants
import joblib
import numpy as np
import pandas as pd

import fewfit

CURVES = {
    "straight": lambda x: 2 + 3 * x,
    "saturating": lambda x: 32 * (1 - np.exp(-x / 5)),
    "S-shaped": lambda x: 2 * x + 16 / (1 + np.exp(-1.5 * (x - 4))),
}
STANDARDS = {
    "6 by 3": np.repeat(np.linspace(0, 10, 6), 3),
    "8 by 2": np.repeat(np.linspace(0.5, 10, 8), 2),
    "20 by 1": np.linspace(0.5, 10, 20),
    "7 halvings by 3": np.repeat(10 / 2.0 ** np.arange(7), 3),
}
NOISES = {"constant": lambda signal: 0.3, "proportional": lambda signal: 0.05 + 0.02 * signal}
UNKNOWNS = 200
VARIATIONS = {
    "models.uncertainty.noise.PROPORTIONAL": [(0,)],
    "models.response._GAP_FACTOR": [1.0, np.inf],
    "models.response._MOST_PARAMETERS": [0.3],
}


def calibration(curve: str, standards: str, noise: str, model: str, seed: int):
    """A fitted model, and three readings of each unknown, with its true value."""
    rng, levels = np.random.default_rng([1, seed]), STANDARDS[standards]

    def read(conc: np.ndarray) -> np.ndarray:
        signal = CURVES[curve](conc)
        return signal + NOISES[noise](signal) * rng.normal(size=len(conc))

    truth = rng.uniform(levels.min(), levels.max(), UNKNOWNS).repeat(3)
    readings = pd.DataFrame({"sample": np.arange(UNKNOWNS).repeat(3), "signal": read(truth), "truth": truth})
    with warnings.catch_warnings(action="ignore"):
        study = fewfit.compare(pd.DataFrame({"conc": levels, "signal": read(levels)}), models=model, jobs=1)
    return study.model, readings


def figures(model, readings: pd.DataFrame) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore"):
        single, mean = (model.predict(readings, solve_for="conc", replicates=by) for by in (None, "sample"))
    covered = [found["truth"].between(found["lower"], found["upper"]) for found in (single, mean)]
    return {
        "one reading": covered[0].mean(),
        "mean of three": covered[1].mean(),
        "upper third": covered[0][readings["truth"] > readings["truth"].quantile(2 / 3)].mean(),
        "median width": (single["upper"] - single["lower"]).median(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--curves", type=int, default=12, help="of each kind")
    parser.add_argument("--model", default="auto")
    constants.add_option(parser)
    options = parser.parse_args()
    cases = list(product(CURVES, STANDARDS, NOISES, [options.model], range(options.curves)))
    calibrations = joblib.Parallel(-1)(joblib.delayed(calibration)(*case) for case in cases)

    def by_kind() -> pd.DataFrame:
        found = pd.DataFrame([figures(*each) for each in calibrations], pd.MultiIndex.from_tuples(cases))
        return found.groupby(level=[0, 1, 2], sort=False).mean()

    def overall() -> dict[str, float]:
        found = by_kind()
        return found.mean().to_dict() | {"worst kind, mean of three": found["mean of three"].min()}

    if options.constants is not None:
        constants.vary(overall, VARIATIONS, options.constants)
    else:
        print(by_kind()[["one reading", "mean of three"]].unstack().to_string(float_format="{:.0%}".format))


if __name__ == "__main__":
    main()
