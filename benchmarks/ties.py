"""The false alarms and the power of the test behind the leaderboard's "=", on simulated tables.

python benchmarks/ties.py [--tables 1000] [--repeats 1 5 30]

Each model sees the true inputs through noise of its own. With equal noise they are equally good, so to call
one worse than the best is a false alarm. A test on the folds' log RMSEs stands beside it.

With repeats, half of that noise is drawn again each time, as a network's random start is, and a fifth of the
rows is held out. Beside it stands what papers do: a paired t test on the repeats' RMSEs.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy import signal, stats

from fewfit.data import Splitter
from fewfit.study.scores import SIGNIFICANCE, p_values_against_best

INPUTS = 3
KINDS = ("normal", "heavy tails", "batches", "log")


def draw(kind: str, rows: int, rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Noise of variance 1, which depends on its neighbours as the kind of table says."""
    noise = rng.normal(size=(rows, *shape))
    if kind == "heavy tails":
        return rng.standard_t(3, noise.shape) / np.sqrt(3)
    if kind == "batches":
        return 0.6 * noise + 0.8 * rng.normal(size=noise.shape)[np.arange(rows) // 4]
    return signal.lfilter([0.7], [1, -0.7], noise, axis=0) if kind == "log" else noise


def called_worse(kind: str, rows: int, blurs: list[float], seed: int) -> tuple[float, float]:
    """The share of the models behind the best that each test calls worse."""
    rng = np.random.default_rng(seed)
    X = draw(kind, rows, rng, INPUTS)
    y = X.sum(axis=1) + 0.3 * draw(kind, rows, rng)
    splitter = Splitter.of(X, np.arange(rows) // 4 if kind == "batches" else None, kind == "log")
    folds, errors = splitter.folds(5, rng), np.full((len(blurs), rows), np.nan)
    for own, blur in zip(errors, blurs, strict=True):
        seen = np.c_[np.ones(rows), X + blur * draw(kind, rows, rng, INPUTS)]
        for train, test in folds:
            own[test] = seen[test] @ np.linalg.lstsq(seen[train], y[train])[0] - y[test]
    errors, tested = errors[np.argsort(np.nanmean(errors**2, axis=1))], np.flatnonzero(np.isfinite(errors[0]))
    ours = np.array(p_values_against_best(errors[:, tested], splitter.take(tested))[1:])
    logs = np.array([np.log(np.mean(errors[:, test] ** 2, axis=1)) for _, test in folds])
    overlap = sum(len(test) for _, test in folds) / sum(len(train) for train, _ in folds)
    t = stats.ttest_1samp(logs[:, 1:] - logs[:, :1], 0).statistic / np.sqrt(1 + len(folds) * overlap)
    return np.mean(ours <= SIGNIFICANCE), np.mean(2 * stats.t.sf(abs(t), len(folds) - 1) <= SIGNIFICANCE)


def called_worse_over_repeats(
    kind: str, rows: int, blurs: list[float], repeats: int, seed: int
) -> tuple[float, float]:
    """The same for a repeated comparison."""
    rng = np.random.default_rng(seed)
    X = draw(kind, rows, rng, INPUTS)
    y = X.sum(axis=1) + 0.3 * draw(kind, rows, rng)
    splitter = Splitter.of(X, np.arange(rows) // 4 if kind == "batches" else None, kind == "log")
    lasting = [draw(kind, rows, rng, INPUTS) for _ in blurs]
    errors = np.full((len(blurs), repeats, rows), np.nan)
    for repeat in range(repeats):
        kept = splitter.holdout(0.2, rng)[0]
        folds = [(kept[train], kept[test]) for train, test in splitter.take(kept).folds(5, rng)]
        for own, blur, noise in zip(errors[:, repeat], blurs, lasting, strict=True):
            seen = np.c_[np.ones(rows), X + blur * (noise + draw(kind, rows, rng, INPUTS)) / np.sqrt(2)]
            for train, test in folds:
                own[test] = seen[test] @ np.linalg.lstsq(seen[train], y[train])[0] - y[test]
    rmses = np.sqrt(np.nanmean(errors**2, axis=2))
    order, tested = np.argsort(rmses.mean(axis=1)), np.flatnonzero(np.isfinite(errors[0]).any(axis=0))
    ours = np.array(p_values_against_best(errors[order][..., tested], splitter.take(tested))[1:])
    naive = stats.ttest_1samp(rmses[order[1:]] - rmses[order[0]], 0, axis=1).pvalue if repeats > 1 else np.nan
    return np.mean(ours <= SIGNIFICANCE), np.mean(naive <= SIGNIFICANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--repeats", type=int, nargs="+", help="measure repeated comparisons, such as 1 5 30")
    tables, counts = (arguments := parser.parse_args()).tables, arguments.repeats
    # A blur of b gives a mean squared error of 0.09 + 3b² / (1 + b²).
    models = {
        "two equal": [0.2] * 2,
        "seven equal": [0.2] * 7,
        "1.5 times": [0.2, 0.377],
        "2 times": [0.2, 0.568],
    }
    found = {}
    if counts:
        del models["seven equal"], models["2 times"]
        for kind, rows, repeats, (name, blurs) in product(KINDS, (20, 60), counts, models.items()):
            each = [called_worse_over_repeats(kind, rows, blurs, repeats, seed) for seed in range(tables)]
            found[kind, rows, repeats, name] = "{:.1%} ({:.1%})".format(*np.mean(each, axis=0))
        print("Called worse than the best, by fewfit's test (and by a test on the repeats' RMSEs)")
        print(pd.Series(found).unstack(sort=False).to_string())
        return
    for kind, rows, (name, blurs) in product(KINDS, (20, 60, 200), models.items()):
        ours, by_folds = np.mean([called_worse(kind, rows, blurs, seed) for seed in range(tables)], axis=0)
        found[kind, rows, name] = f"{ours:.1%} ({by_folds:.1%})"
    print("Called worse than the best, by fewfit's test (and by a test on the folds)")
    print(pd.Series(found).unstack(sort=False).to_string())


if __name__ == "__main__":
    main()
