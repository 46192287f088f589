"""fewfit's models on a corpus of small tables, beside the recorded errors of ten peers on the same folds.

python benchmarks/corpus.py --data DIR [--models auto,bp] [--params bp.trainer=lm]

DIR holds tables/NAME.csv; tables.json, with each table's kind, target, inputs and group; and peers.json,
with each peer's RMSE on each table.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from tables import FOLDS, fold_of_each_row, geometric_mean

from fewfit.estimators.catalog import default_models, make_estimator
from fewfit.study.settings import parse_value

MOST_ROWS = 400


class Case(NamedTuple):
    name: str
    kind: str
    X: np.ndarray
    y: np.ndarray
    units: np.ndarray  # rows of one unit, or of one setting, share a label
    folds: np.ndarray


def load(folder: Path, names: set[str]) -> Iterator[Case]:
    """With the rows and folds that the peers were scored on."""
    for about in json.loads((folder / "tables.json").read_bytes()):
        if about["name"] not in names:
            continue
        table, inputs = pd.read_csv(folder / "tables" / f"{about['name']}.csv"), about["inputs"]
        if inputs == "rest":
            inputs = table.columns.drop(
                [about["target"], *about["results"], *about["neither"], *about["either"]]
            )
        inputs = [name for name in inputs if table[name].nunique() > 1]
        table = table[table[about["target"]].notna()]
        units = table.groupby(about["group"] or inputs, dropna=False, sort=False).ngroup().to_numpy()
        X = pd.get_dummies(table[inputs], dtype=float)
        columns = (
            X.fillna(X.median()),
            table[about["target"]],
            units,
            fold_of_each_row(units.max() + 1)[units],
        )
        used = np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS])
        yield Case(about["name"], about["kind"], *(np.asarray(values, float)[used] for values in columns))


def score(case: Case, model: str, params: dict) -> tuple[float, float]:
    """The RMSE, and the processor seconds."""
    errors, start = [], time.process_time()
    for test in filter(np.any, (case.folds == fold for fold in range(FOLDS))):
        estimator = make_estimator(model, random_state=0, n_jobs=1, **params)
        estimator.fit(case.X[~test], case.y[~test], groups=case.units[~test])
        errors.append(estimator.predict(case.X[test]) - case.y[test])
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2))), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", default=",".join(default_models("normal")))
    parser.add_argument("--params", nargs="*", default=[], help="as MODEL.NAME=VALUE")
    options = parser.parse_args()

    params = {model: {} for model in options.models.split(",")}
    for assignment in options.params:
        model, _, setting = assignment.partition(".")
        name, _, value = setting.partition("=")
        params[model][name] = parse_value(value)
    peers = pd.DataFrame(json.loads((options.data / "peers.json").read_bytes())["tables"]).T
    cases = list(load(options.data, set(peers.index)))
    jobs = {
        (case.name, model): joblib.delayed(score)(case, model, params[model])
        for case in cases
        for model in params
    }
    scores = pd.DataFrame(
        joblib.Parallel(-1)(jobs.values()), pd.MultiIndex.from_tuples(jobs), ["rmse", "seconds"]
    )
    ratios = scores["rmse"].unstack(sort=False).join(peers).div(peers.min(axis=1), axis=0)
    rows = pd.Series({case.name: len(case.y) for case in cases})
    kinds = pd.Series({case.name: case.kind for case in cases})
    parts = {"all": rows > 0, **{kind: kinds == kind for kind in kinds.unique()}}
    parts |= {"to 30 rows": rows <= 30, "to 60 rows": rows <= 60}
    summary = pd.DataFrame(
        {
            f"{name} ({part.sum()})": ratios[part[ratios.index]].apply(geometric_mean)
            for name, part in parts.items()
        }
    )
    summary = summary.assign(worst=ratios.max(), seconds=scores["seconds"].groupby(level=1).sum().round())
    print("RMSE over that of each table's best peer")
    print(ratios[list(params)].to_string(float_format="{:.2f}".format), end="\n\n")
    print(summary.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
