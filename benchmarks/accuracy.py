"""Cross-validate fewfit's models and eight peers on the same folds of every CSV in a folder.

python benchmarks/accuracy.py --data DIR [--rows 60] [--models auto,bp]
"""

import argparse
from pathlib import Path

import joblib
import pandas as pd
from peers import PEERS
from scoring import cross_validate
from tables import geometric_mean, load

from fewfit.estimators.catalog import default_models, make_estimator

# The MATLAB tutorials' settings, which the defaults must beat. Each takes the number of training rows.
RECIPES = {
    "bp-recipe": lambda _: make_estimator(
        "bp", hidden=12, activation="sigmoid", trainer="gd", scaling="minmax"
    ),
    "rbf-recipe": lambda rows: make_estimator(
        "rbf", n_centres=min(rows // 4, 30), width="median", ridge=0, penalty="weights", scaling="minmax"
    ),
    "pso-rbf-recipe": lambda _: make_estimator("pso-rbf", search="joint", n_particles=30, n_iterations=100),
}


def ours(name: str, rows: int, seed: int):
    estimator = RECIPES[name](rows) if name in RECIPES else make_estimator(name)
    wanted = {"random_state": seed, "n_jobs": 1}
    return estimator.set_params(**{key: wanted[key] for key in wanted.keys() & estimator.get_params().keys()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of numeric CSV files, target last")
    parser.add_argument("--rows", type=int, help="subsample each table to this many rows")
    parser.add_argument("--models", default=",".join([*default_models("normal"), *RECIPES]))
    parser.add_argument("--seed", type=int, default=0, help="of fewfit's models; the folds never change")
    parser.add_argument("--cache", type=Path, help="keep the peers' scores here between runs")
    options = parser.parse_args()

    remembered = joblib.Memory(options.cache, verbose=0).cache(cross_validate)
    jobs = {}
    for table, X, y in load(options.data, options.rows):
        for name in options.models.split(","):
            jobs[table, name] = joblib.delayed(cross_validate)(
                ours(name, len(y) * 4 // 5, options.seed), X, y
            )
        for name, make in PEERS.items():
            jobs[table, name] = joblib.delayed(remembered)(make(X.shape[1]), X, y)
    results = joblib.Parallel(n_jobs=-1, batch_size=1)(jobs.values())
    scores = pd.DataFrame(results, pd.MultiIndex.from_tuples(jobs), ["rmse", "seconds"])

    rmse = scores["rmse"].unstack(sort=False)
    ratios = rmse.div(rmse[list(PEERS)].min(axis=1), axis=0)
    summary = pd.DataFrame(
        {
            "geometric mean": ratios.apply(geometric_mean),
            "median": ratios.median(),
            "worst": ratios.max(),
            "worst table": ratios.idxmax(),
            "CPU seconds": scores["seconds"].groupby(level=1).sum().round().astype(int),
        }
    )
    print("RMSE", rmse.to_string(float_format="{:.4g}".format), "", sep="\n")
    print("Ratio to the table's best peer", ratios.to_string(float_format="{:.2f}".format), "", sep="\n")
    print(summary.sort_values("geometric mean").to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
