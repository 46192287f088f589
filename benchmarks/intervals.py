"""Coverage and width of 90% intervals on unseen rows, beside MAPIE's CV+ around the same fitted folds.

    python benchmarks/intervals.py --data DIR [--model auto] [--effort normal]

Whole tables are scored on outer folds. Samples of 60 rows are scored on the rest of their table.
"""

import argparse
from pathlib import Path

import numpy as np
from mapie.regression import CrossConformalRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import PredefinedSplit
from tables import FOLDS, fold_of_each_row, geometric_mean, load

from fewfit.data.splits import Splitter
from fewfit.estimators.catalog import make_estimator
from fewfit.models.uncertainty.interval import Interval
from fewfit.models.uncertainty.region import Region

LEVEL = 0.9
SAMPLE_ROWS = 60
HEADINGS = ("coverage", "MAPIE's", "width/MAPIE", "score/MAPIE", "in range")

fitted = {}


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


def measure(estimator, X, y, train, test):
    fitted.clear()
    X, y, new, truth = X[train], y[train], X[test], y[test]
    out_of_fold, fold_of = np.empty(len(y)), np.empty(len(y), int)
    for fold, (inner, tested) in enumerate(Splitter.of(X).folds(FOLDS, np.random.default_rng(0))):
        out_of_fold[tested], fold_of[tested] = estimator.fit(X[inner], y[inner]).predict(X[tested]), fold
    ours = Interval.fit(X, y, out_of_fold).bounds(new, estimator.fit(X, y).predict(new), LEVEL)
    mapie = CrossConformalRegressor(estimator, LEVEL, method="plus", cv=PredefinedSplit(fold_of))
    theirs = mapie.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0].T
    return *judge(*ours, truth), *judge(*theirs, truth), Region.fit(X).contains(new).mean()


def whole(count, repeats):
    fold = fold_of_each_row(count)
    return [(fold != number, fold == number) for number in range(min(repeats, FOLDS))]


def samples(count, repeats):
    orders = [np.random.default_rng(seed).permutation(count) for seed in range(repeats)]
    return [(order[:SAMPLE_ROWS], order[SAMPLE_ROWS:]) for order in orders]


def show(name, figures):
    print(f"{name:26}" + "".join(f"{figure:13.3f}" for figure in figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder of numeric CSVs, target last")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--outer", type=int, default=FOLDS, help="outer folds to score; 0 skips whole tables")
    parser.add_argument("--samples", type=int, default=5, help="samples of 60 rows from each table")
    options = parser.parse_args()
    estimator = Shared(options.model, options.effort)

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
