"""The false alarms and the power of the checks behind the verdict, on simulated tables.

python benchmarks/checks.py [--tables 40] [--constants]

The truth is a plane and the model is ridge, so a sound table should fail nothing. Tables have 40 or 150 rows,
and their noise has Student's heavy tails.
"""

import argparse
import warnings
from functools import partial

import constants
import numpy as np
import pandas as pd

import fewfit
from fewfit.study.checks import run_checks
from fewfit.study.judging import Candidate

NOISE = 0.3
VARIATIONS = {
    "study.checks.errors._LEAST_HOLDOUT_COVERAGE": [0.9],
    "study.checks.errors._HOLDOUT_SIGNIFICANCE": [1],
    "study.checks.errors._MOST_LATE_ERROR": [1.2, 2],
    "study.checks.effects._REVERSAL_IN_STANDARD_ERRORS": [0, 16],
    "study.calibration._BY_CHANCE": [1.0, 1.3, 2.5],
    "study.diagnostics._ROWS_PER_DEGREE": [1],
    "study.diagnostics._OUTLIER_DEGREES": [1000, 4],
}
# The check that should catch each fault.
FAULTS = {
    "holdout": "the test table is shifted by three deviations of the noise",
    "extrapolation": "the last fifth of the rows is shifted by as much",
    "folds": "the last eighth has six times the noise",
    "outliers": "one row is off by twelve deviations",
    "knowledge": "the response falls with an input that is said to raise it",
}


def judged(fault: str | None, seed: int) -> Candidate:
    rng, rows = np.random.default_rng(seed), (40, 150)[seed % 2]
    X = rng.uniform(-1, 1, (rows + rows // 2, 3))
    noise = rng.standard_t(6, len(X)) * np.sqrt(4 / 6)
    if fault == "holdout":
        noise[rows:] += 3
    elif fault == "extrapolation":
        noise[rows * 4 // 5 :] += 3
    elif fault == "folds":
        noise[rows * 7 // 8 :] *= 6
    elif fault == "outliers":
        noise[rows * 3 // 4] += 12
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    frame["y"] = X @ [2, 1, -0.5 if fault == "knowledge" else 0] + NOISE * noise
    with warnings.catch_warnings(action="ignore"):
        study = fewfit.compare(
            frame[:rows],
            "y",
            test=frame[rows:],
            models="ridge",
            ordered=True,
            rises="c",
            typo={"y": []},
            jobs=1,
        )
    found = study.findings
    return Candidate("ridge", found.steps, found.influences, study.plan.settings.holdout_title)


def failures(candidates: dict[str | None, list[Candidate]]) -> dict[str, float]:
    """For each check, the share of sound tables that fail it, and of the tables with its fault."""

    def share(check: str, fault: str | None) -> float:
        return np.mean([getattr(run_checks(each), check).status == "fail" for each in candidates[fault]])

    return {
        f"{check} {title}": share(check, fault)
        for check in FAULTS
        for title, fault in (("false", None), ("caught", check))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--tables", type=int, default=40, help="with each fault, and twice as many sound ones"
    )
    constants.add_option(parser)
    options = parser.parse_args()

    counts = {None: 2 * options.tables} | dict.fromkeys(FAULTS, options.tables)
    candidates = {fault: [judged(fault, seed) for seed in range(count)] for fault, count in counts.items()}
    if options.constants is not None:
        constants.vary(partial(failures, candidates), VARIATIONS, options.constants)
        return
    found = failures(candidates)
    for check, fault in FAULTS.items():
        print(
            f"{check}: {found[f'{check} false']:.0%} false alarms; {found[f'{check} caught']:.0%} if {fault}"
        )


if __name__ == "__main__":
    main()
