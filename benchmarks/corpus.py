"""fewfit's models on a corpus of small tables, beside the recorded errors of ten peers on the same folds.

python benchmarks/corpus.py --data DIR [--models auto,bp] [--params bp.trainer=lm] [--constants]

DIR holds tables/NAME.csv; tables.json, with each table's kind, target, inputs and group; and peers.json,
with each peer's RMSE on each table. Every third table is set aside: no default is chosen by it.
"""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import constants
import joblib
import numpy as np
import pandas as pd
from tables import FOLDS, fold_of_each_row, geometric_mean

from fewfit.estimators.auto import MEMBERS
from fewfit.estimators.catalog import default_models, make_estimator
from fewfit.study.settings import parse_value

MOST_ROWS = 400


class Members(dict):
    """auto's members, with one left out or changed."""

    def __init__(self, name, **changes):
        super().__init__(MEMBERS)
        self._label = f"{name} with {changes}" if changes else f"without {name}"
        if changes:
            self[name] = replace(self[name], **changes)
        else:
            del self[name]

    def __str__(self):
        return self._label


# By the model that is scored. "mistyped" is auto, with one training row's target ten times too large.
VARIATIONS = {
    "auto": {
        "estimators.auto.MEMBERS": [
            *(Members(name) for name in MEMBERS if name not in ("quadratic", "linear")),
            Members("small-bp", error_factor=1),
        ],
        "estimators.auto._FEWEST_COMMITTEE_ROWS": [0],
        "estimators.auto._MOST_COMMITTEE_INPUTS": [40],
        "estimators.auto._MOST_SQUARED": [1000],
        "estimators.auto._SURFACE_ERROR_FACTOR": [1],
        "estimators.members.blending._SHRINKAGE": [0, 160],
        "estimators.members.blending._DOWNWEIGHT_ABOVE": [1e9],
        "estimators.members.blending._LEAST_WEIGHT": [0],
        "estimators.members.process._CURVATURE": [1],
        "estimators.members.process._GROUPED": [1e9],
        "estimators.members.process._LOG_NOISE": [-1],
        "estimators.members.process._AMPLITUDE_STD": [1],
        "estimators.members.process._SHARED_STD": [(10, 10, 10)],
        "estimators.scaling._LEAST_SKEW": [1e9],
        "estimators.scaling._CATEGORY_SPREAD": [0.35],
    },
    "mistyped": {
        "data.infer.typos._MOST_TYPOS": [0],
        "estimators.members.blending._DOWNWEIGHT_ABOVE": [1e9],
    },
    "bp": {
        "estimators.trainer.REGULARISED_EPOCHS": [20, 200],
        "estimators.trainer._FIRST_PENALTY": [0.001, 0.1],
        "estimators.trainer._WARM_UP": [0, 10],
    },
    "pso-rbf": {
        "estimators.pso_rbf._LOG_RIDGE": [(-7, 3)],
        "estimators.pso_rbf._LOG_WIDTH": [(-1.5, 1.5)],
        "estimators.pso_rbf._CENTRE_STEP": [1e-9],
        "search.swarm._TOP_SPEED": [1],
    },
    "issa-bp": {
        "estimators.layout._OUTLIER_DISTANCE": [1e9],
        "estimators.bayes_issa_bp._RANKING_EPOCHS": [1, 100],
        "estimators.weight_search._SAME_COSINE": [2],
        "search.sparrow._STALL": [1],
    },
    "ga-bp": {
        "search.genetic._CROSSOVER": [0.4],
        "search.genetic._BLEND": [0],
        "search.genetic._MUTATION": [0.02],
        "search.genetic._MUTATION_STEP": [0.3],
    },
}


class Case(NamedTuple):
    name: str
    kind: str
    X: np.ndarray
    y: np.ndarray
    units: np.ndarray  # rows of one unit, or of one setting, share a label
    folds: np.ndarray
    is_set_aside: bool = False


def load(folder: Path, names: set[str]) -> Iterator[Case]:
    """With the rows and folds that the peers were scored on."""
    tables = [about for about in json.loads((folder / "tables.json").read_bytes()) if about["name"] in names]
    for position, about in enumerate(tables):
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
        arrays = (np.asarray(values, float)[used] for values in columns)
        yield Case(about["name"], about["kind"], *arrays, is_set_aside=position % 3 == 2)


def score(case: Case, model: str, params: dict) -> tuple[float, float]:
    """The RMSE, and the processor seconds."""
    errors, start = [], time.process_time()
    for test in filter(np.any, (case.folds == fold for fold in range(FOLDS))):
        estimator = make_estimator(model, random_state=0, n_jobs=1, **params)
        estimator.fit(case.X[~test], case.y[~test], groups=case.units[~test])
        errors.append(estimator.predict(case.X[test]) - case.y[test])
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2))), time.process_time() - start


def quick_score(cases: list[Case], best: pd.Series, model: str) -> dict[str, float]:
    """At the quick effort, on two folds of at most 100 training rows. Only changes in the ratios matter."""
    ratios = []
    for case in cases:
        errors = []
        for fold in np.unique(case.folds)[:2]:
            test = case.folds == fold
            train = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(~test))[:100])
            y = case.y[train]
            if model == "mistyped":
                y[len(y) // 2] *= 10
            estimator = make_estimator(model.replace("mistyped", "auto"), "quick", random_state=0, n_jobs=1)
            estimator.fit(case.X[train], y, groups=case.units[train])
            errors.append(estimator.predict(case.X[test]) - case.y[test])
        ratios.append(np.sqrt(np.mean(np.concatenate(errors) ** 2)) / best[case.name])
    return {"mean": geometric_mean(ratios), "worst": max(ratios)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", default=",".join(default_models("normal")))
    parser.add_argument("--params", nargs="*", default=[], help="as MODEL.NAME=VALUE")
    constants.add_option(parser)
    options = parser.parse_args()

    params = {model: {} for model in options.models.split(",")}
    for assignment in options.params:
        model, _, setting = assignment.partition(".")
        name, _, value = setting.partition("=")
        params[model][name] = parse_value(value)
    peers = pd.DataFrame(json.loads((options.data / "peers.json").read_bytes())["tables"]).T
    cases = list(load(options.data, set(peers.index)))
    if options.constants is not None:
        tuning = [case for case in cases if not case.is_set_aside]
        for model, variations in VARIATIONS.items():
            if any(options.constants in name for name in variations):
                print(model)
                measure = partial(quick_score, tuning, peers.min(axis=1), model)
                constants.vary(measure, variations, options.constants)
        return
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
    parts["set aside"] = pd.Series({case.name: case.is_set_aside for case in cases})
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
