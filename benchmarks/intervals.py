"""Coverage and width of 90% intervals on unseen rows, beside MAPIE's CV+ around the same fitted folds.

    python benchmarks/intervals.py --data DIR [--model auto] [--effort normal] [--constants] [--cache DIR]

Whole tables are scored on outer folds. Samples of 60 rows are scored on the rest of their table. Both are on
a plain scale, and by_row.py judges the choice of scale.

With --constants, each model is fitted once, and only the calibration is done again. Simulated errors join the
real ones: with growing noise, with rare categories, in groups and in a log. An interval score is relative to
that of an equal width for every row. The log loss is that of the chances of passing a limit.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import constants
import joblib
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import PredefinedSplit
from tables import FOLDS, fold_of_each_row, geometric_mean, load

from fewfit.data.splits import Splitter
from fewfit.estimators.catalog import make_estimator
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.region import Region
from fewfit.models.uncertainty.shape import Shape

LEVEL = 0.9
SAMPLE_ROWS = 60
HEADINGS = ("coverage", "MAPIE's", "width/MAPIE", "score/MAPIE", "in range")
VARIATIONS = {
    "models.uncertainty.difficulty._PRIOR_ROWS": [1.0, 10.0],
    "models.uncertainty.difficulty._LOCAL_POWER": [0.0, 1.0],
    "models.uncertainty.difficulty._NOVELTY_POWER": [0.0, 0.7],
    "models.uncertainty.difficulty._INPUT_BANDWIDTH": [0.25, 1000.0],
    "models.uncertainty.difficulty._PREDICTION_BANDWIDTH": [0.3, 1000.0],
    "models.uncertainty.difficulty._BANDWIDTH_ROWS": [200],
    "models.uncertainty.error_model._TREND_REACH": [1e6],
    "models.uncertainty.error_model._STEEP_TREND": [0.0, 100.0],
    "models.uncertainty.error_model._PERIODS": [2, 20],
    "models.uncertainty.trend._ROUNDS": [0, 1],
    "models.uncertainty.trend._BY_CHANCE": [0.5, 4.0],
    "models.uncertainty.trend._STEEPEST": [0.4, 100.0],
    "models.uncertainty.trend._LEAST_INPUT_VARIANCE": [1e-9],
    "models.uncertainty.shape._USUAL_ROWS": [0, 200],
    "models.uncertainty.shape._USUAL_DEGREES": [4, 100],
    "models.uncertainty.shape._SKEW_BY_CHANCE": [0.0, 1e9],
    "models.uncertainty.geometry._MOST_SPREADS": [np.inf],
}

fitted = {}


class Case(NamedTuple):
    kind: str
    tested: tuple  # the inputs, the targets and their out-of-fold predictions
    new: tuple  # the same for unseen rows
    options: dict


class Shared(RegressorMixin, BaseEstimator):
    """Fits each set of rows once, so that both methods wrap the very same models."""

    def __init__(self, model: str, effort: str):
        self.model = model
        self.effort = effort

    def fit(self, X, y):
        key = np.asarray(X).tobytes(), np.asarray(y).tobytes()
        if key not in fitted:
            fitted[key] = make_estimator(self.model, self.effort, random_state=0).fit(X, y)
        self.estimator_ = fitted[key]
        return self

    def predict(self, X):
        return self.estimator_.predict(X)


def judge(lower, upper, y):
    """Coverage, mean width, and the interval score: the width plus a fine for each miss."""
    miss = np.maximum(np.maximum(lower - y, y - upper), 0)
    return np.mean(miss == 0), np.mean(upper - lower), np.mean(upper - lower + 2 / (1 - LEVEL) * miss)


def predictions(estimator, X, y, train, test):
    """The tested rows and the new ones, as a `Case` has them, and each tested row's fold."""
    fitted.clear()
    X, y, new, truth = X[train], y[train], X[test], y[test]
    out_of_fold, fold_of = np.empty(len(y)), np.empty(len(y), int)
    for fold, (inner, tested) in enumerate(Splitter.of(X).folds(FOLDS, np.random.default_rng(0))):
        out_of_fold[tested], fold_of[tested] = estimator.fit(X[inner], y[inner]).predict(X[tested]), fold
    return (X, y, out_of_fold), (new, truth, estimator.fit(X, y).predict(new)), fold_of


def measure(estimator, X, y, train, test):
    from mapie.regression import CrossConformalRegressor  # --constants runs without it

    (X, y, out_of_fold), (new, truth, predicted), fold_of = predictions(estimator, X, y, train, test)
    ours = ErrorModel.fit(X, y, out_of_fold).around(new, predicted).interval(LEVEL)
    mapie = CrossConformalRegressor(estimator, LEVEL, method="plus", cv=PredefinedSplit(fold_of))
    theirs = mapie.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0].T
    return *judge(*ours, truth), *judge(*theirs, truth), Region.fit(X).contains(new).mean()


def whole(count, repeats):
    fold = fold_of_each_row(count)
    return [(fold != number, fold == number) for number in range(min(repeats, FOLDS))]


def samples(count, repeats, rows=SAMPLE_ROWS):
    orders = [np.random.default_rng(seed).permutation(count) for seed in range(repeats)]
    return [(order[:rows], order[rows:]) for order in orders]


def real_cases(estimator, options):
    predict = joblib.Memory(options.cache, verbose=0).cache(predictions)
    for _, X, y in load(options.data):
        for rows in (SAMPLE_ROWS, 150):
            for split in samples(len(y), options.samples, rows) if len(y) > rows else ():
                yield Case("real", *predict(estimator, X, y, *split)[:2], {})


def simulated_cases(repeats=60):
    """The predictions know all but the noise."""
    rng = np.random.default_rng(0)

    def case(kind, Z, errors, rows, **options):
        columns = Z, 5 * Z[:, 0] + errors, 5 * Z[:, 0]
        return Case(kind, *zip(*(np.split(each, [rows]) for each in columns), strict=True), options)

    for _ in range(repeats):
        Z, noise, groups = rng.uniform(-1, 1, (272, 3)), rng.normal(size=272), np.arange(272) // 6
        yield case("growing", Z, np.exp(2 * Z[:, 1]) * noise, 72)
        yield case("rare flags", np.c_[Z, rng.random((272, 8)) < 0.04], noise, 72)
        yield case("groups", Z, rng.normal(size=272)[groups] + 0.3 * noise, 72, groups=groups[:72])
        yield case("growing log", Z, np.exp(2 * Z[:, 1]) * noise, 72, ordered=True)
        slow = lfilter([1], [1, -0.9], rng.normal(size=(272, 4)), axis=0)
        yield case("slow log", slow[:, :3], slow[:, 3], 150, ordered=True)


def calibration_figures(case):
    (_, y, out_of_fold), (new, truth, predicted) = case.tested, case.new
    models = ErrorModel.fit(*case.tested, **case.options), ErrorModel(Shape.of(y - out_of_fold))
    found, plain = (each.around(new, predicted) for each in models)
    (coverage, _, score), (*_, plain_score) = (judge(*each.interval(LEVEL), truth) for each in (found, plain))
    limits = np.std(y - out_of_fold) * np.array([-4, -2, -1, 1, 2, 4])[:, None]
    under = found.chance_under(predicted + limits)
    log_loss = -np.log(np.where(truth - predicted < limits, under, 1 - under).clip(1e-12)).mean()
    return case.kind, coverage, np.log(score / plain_score), log_loss


def summary(cases):
    found = pd.DataFrame(map(calibration_figures, cases), columns=["kind", "coverage", "score", "log loss"])
    means = found.groupby("kind", sort=False).mean()
    figures = means[["coverage"]].assign(score=np.exp(means["score"])).stack()
    return {" ".join(key): value for key, value in figures.items()} | {"log loss": means["log loss"]["real"]}


def show(name, figures):
    print(f"{name:26}" + "".join(f"{figure:13.3f}" for figure in figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder of numeric CSVs, target last")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--outer", type=int, default=FOLDS, help="outer folds to score; 0 skips whole tables")
    parser.add_argument("--samples", type=int, default=5, help="samples of 60 rows from each table")
    parser.add_argument("--cache", type=Path, help="keep the predictions of --constants here between runs")
    constants.add_option(parser)
    options = parser.parse_args()
    estimator = Shared(options.model, options.effort)
    if options.constants is not None:
        cases = [*real_cases(estimator, options), *simulated_cases()]
        constants.vary(lambda: summary(cases), VARIATIONS, options.constants)
        return

    for title, splits, repeats in (
        ("whole tables", whole, options.outer),
        ("60 rows", samples, options.samples),
    ):
        if not repeats:
            continue
        print(f"\n{title:26}" + "".join(f"{heading:>13}" for heading in HEADINGS))
        rows = []
        for name, X, y in load(options.data):
            if splits is samples and len(y) <= SAMPLE_ROWS:
                continue
            found = np.mean([measure(estimator, X, y, *split) for split in splits(len(y), repeats)], axis=0)
            rows.append([found[0], found[3], *found[1:3] / found[4:6], found[6]])
            show(name, rows[-1])
        means = (np.mean, np.mean, geometric_mean, geometric_mean, np.mean)
        show(
            "all tables", [mean(column) for mean, column in zip(means, zip(*rows, strict=True), strict=True)]
        )


if __name__ == "__main__":
    main()
