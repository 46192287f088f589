"""Does the search pay? Bayes-ISSA-BP beside itself with one part removed, and beside random starts.

python benchmarks/search.py --data DIR [--seeds 3] [--rows 300]
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from tables import fold_of_each_row, load

from fewfit import BayesISSABPRegressor

VARIANTS = {
    "everything": {},
    "100 epochs in the search": {"search_epochs": 100},
    "random trials": {"n_random_trials": 1000},
    "no chaotic start": {"chaos": None},
    "no falling producer share": {"falling_producers": False},
    "no mutation": {"mutation": None},
    "no Bayesian level (issa-bp)": {"search": "untuned-issa"},
    "plain sparrow search (ssa-bp)": {"search": "ssa"},
    "particle swarm (pso-bp)": {"search": "pso"},
    "genetic algorithm (ga-bp)": {"search": "ga"},
    "random starts (restart-bp)": {"search": "restart"},
    "MATLAB's patience and damping": {"search_patience": 6, "search_mu": 0.001},
    "16 random starts, no search": {"n_trials": 1, "population": 16, "n_iterations": 0, "chaos": None},
    "best bird alone": {"n_members": 1, "final_trainer": "lm"},
}


def score(settings: dict, X: np.ndarray, y: np.ndarray, seed: int) -> tuple[float, float, int]:
    """Test RMSE, the search's own best validation RMSE, and its trainings. Each seed tests another fold."""
    test = fold_of_each_row(len(y)) == seed % 5
    model = BayesISSABPRegressor(**settings, n_jobs=1, random_state=seed).fit(X[~test], y[~test])
    rmse = np.sqrt(np.mean((model.predict(X[test]) - y[test]) ** 2))
    return rmse, model.history_["fitness"][-1], model.history_["trainings"]


def against_everything(values: pd.Series) -> pd.Series:
    """Each variant's geometric mean ratio, with two standard errors between tables."""
    logs = np.log(values).unstack("variant")
    by_table = logs.sub(logs["everything"], axis=0).groupby("table").mean()
    return np.exp(by_table.mean()).map("{:.3f}".format) + (2 * by_table.sem()).map(" ± {:.3f}".format)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of numeric CSV files, target last")
    parser.add_argument("--rows", type=int, default=300, help="subsample each table to this many rows")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    jobs = {
        (table, seed, variant): joblib.delayed(score)(settings, X, y, seed)
        for table, X, y in load(options.data, options.rows)
        for seed in range(options.seeds)
        for variant, settings in VARIANTS.items()
    }
    index = pd.MultiIndex.from_tuples(jobs, names=["table", "seed", "variant"])
    scores = pd.DataFrame(
        joblib.Parallel(n_jobs=-1)(jobs.values()), index, ["test", "validation", "trainings"]
    )
    summary = {
        "test RMSE": against_everything(scores["test"]),
        "validation RMSE": against_everything(scores["validation"]),
        "trainings": scores["trainings"].groupby("variant").mean().round().astype(int),
    }
    print(pd.DataFrame(summary).loc[list(VARIANTS)].to_string())


if __name__ == "__main__":
    main()
