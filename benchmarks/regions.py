"""Whether rows that are in range are held by their intervals, and whether the best settings among them are.

    python benchmarks/regions.py --corpus CORPUS --data DATA [--cache DIR] [--optimize] [--constants]

DATA holds tables/ and series/. `auto` is fitted once to each case, and then only its region is fitted again.
Every third table, log and simulation is set aside: no default is chosen by it.

new       A table's other rows, or its other groups.
edge      The top or bottom quarter of its most telling input, which was left out.
gap       The quarter of its rows around a random one, which was left out.
later     A log's later rows, for a model of a table, a soft sensor and a forecast.
drawn     New rows like the training rows, with a simulated result.
anywhere  Settings anywhere in the inputs' ranges, with a simulated result.
best      The highest and lowest predictions among those in range. With --optimize, the answers of `optimize`.

A result is wild if it is twice as far from its prediction as the 90% interval reaches.
"""

import argparse
import json
import pickle
import warnings
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import constants
import corpus
import numpy as np
import pandas as pd
from scipy.stats import norm
from tables import load

import fewfit
from fewfit._utils.threads import serial_math
from fewfit.study.covered import covered_region

NEW_ROWS, SETTINGS, LOG_ROWS, LONG_ROWS, SEEDS = 300, 2000, 300, 400, 6
NOISE = 0.15
VARIATIONS = {
    "models.uncertainty.margins._TAIL_ROWS": [0, 4, 16],
    "models.uncertainty.margins._LOG_MARGIN": [0.0, 0.5, 2.0],
    "models.uncertainty.margins._RECORD_SHARE": [0.0, 1.0],
    "models.uncertainty.margins._LEVELS": [(0, 0)],
    "models.uncertainty.views._LEAST_DEVIATION": [0.005, 1000.0],
    "models.uncertainty.views._GAP_MARGIN": [1.0, 1.25, 1e9],
    "models.uncertainty.views.ball": [lambda *_: []],
}

BANDS = np.random.default_rng(0).normal(size=(3, 40))


def shaped(shape):
    """Two inputs that are functions of one quantity, and three free ones."""

    def draw(rng, n):
        pair = np.column_stack(shape(rng.uniform(-1, 1, n))) + 0.02 * rng.normal(size=(n, 2))
        return np.c_[pair, rng.normal(size=(n, 3))]

    return draw


def by_category(rng, n):
    kind = rng.integers(3, size=n)
    return pd.DataFrame(np.c_[kind + rng.random(n), rng.normal(size=(n, 3))]).assign(
        kind=np.r_[[*"abc"]][kind]
    )


# The rows to train on, and how to draw so many.
INPUTS = {
    "few rows": (15, lambda rng, n: rng.normal(size=(n, 4))),
    "normal": (40, lambda rng, n: rng.normal(size=(n, 6))),
    "uniform": (60, lambda rng, n: rng.uniform(size=(n, 4))),
    "skewed": (40, lambda rng, n: rng.lognormal(size=(n, 5))),
    "whole numbers": (40, lambda rng, n: rng.poisson(3, (n, 5)) * 1.0),
    "mostly zero": (40, lambda rng, n: rng.uniform(size=(n, 10)) * (rng.random((n, 10)) < 0.15)),
    "uneven levels": (40, lambda rng, n: rng.choice([1.0, 2, 3, 4, 21, 22, 23, 24], (n, 3))),
    "mixture": (40, lambda rng, n: rng.dirichlet([3] * 4, n)),
    "spectra": (30, lambda rng, n: rng.normal(size=(n, 3)) @ BANDS + 0.03 * rng.normal(size=(n, 40))),
    "wide counts": (30, lambda rng, n: rng.poisson(np.geomspace(0.02, 20, 60), (n, 60)) * 1.0),
    "line": (80, shaped(lambda t: (t, t))),
    "curve": (80, shaped(lambda t: (t, t**2))),
    "ring": (80, shaped(lambda t: (np.cos(np.pi * t), np.sin(np.pi * t)))),
    "hole": (80, shaped(lambda t: (3 * np.sign(t) + t, t[::-1]))),
    "by category": (60, by_category),
}
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
DESIGNS = {
    "composite": np.r_[CORNERS, 1.68 * np.eye(3), -1.68 * np.eye(3), np.zeros((4, 3))],
    "Box-Behnken": np.array(
        [x for x in product((-1.0, 0, 1), repeat=4) if np.abs(x).sum() == 2] + 3 * [[0] * 4]
    ),
    "grid": np.array(list(product((-1.0, 0, 1), repeat=3))),
}


@dataclass
class Case:
    """A fitted model and its rows. `tests` has Z, the predictions and the misses of each kind of new row."""

    model: object
    dataset: object
    tests: dict[str, tuple[np.ndarray, ...]]
    truth: object = None


def misses(predicted, y):
    """How far each result lies outside its interval, in half-widths."""
    _, lower, upper = predicted[:3]
    return np.abs(y - np.clip(y, lower, upper)) / np.maximum((upper - lower) / 2, 1e-12)


def fit_table(X, y, tests, truth=None, **options):
    frame = pd.DataFrame(X).rename(columns=str).assign(y=y)
    options = {"unordered": not options.get("ordered"), "ungrouped": True} | options
    if (groups := options.pop("groups", None)) is not None:
        frame, options = frame.assign(unit=groups), options | {"group": "unit", "ungrouped": False}
    inputs = [name for name in frame if name not in ("y", "unit") and frame[name].nunique() > 1]
    study = fewfit.compare(
        frame, "y", inputs=inputs, models="auto", effort="quick", folds=5, jobs=1, **options
    )
    model, found = study.model, {}
    for kind, (new, actual) in tests.items():
        new = pd.DataFrame(new).rename(columns=str)
        values = np.column_stack(
            [
                new[each.name].map(each.categories.index) if each.categories else new[each.name]
                for each in model.schema.inputs
            ]
        ).astype(float)
        predicted = model.predictor.predict(values)
        found[kind] = model.predictor.encoder.transform(values), predicted[0], misses(predicted, actual)
    return Case(model, study.evaluation.problem.features().data, found, truth)


def fit_log(log, rows, horizon):
    study = fewfit.forecast(
        log[:rows], log.columns[-1], horizon=horizon, models="auto", effort="quick", jobs=1
    )
    model, origins = study.model, np.arange(rows, len(log) - horizon)
    # A soft sensor gets no lab values, which would hide a drift.
    series, step = model.read(log), model.steps[-1]
    X = step.gather(series, origins)
    predicted = model.predict_from(series, origins, [horizon])[0] if horizon else step.predictor.predict(X)
    found = step.predictor.encoder.transform(X), predicted[0], misses(predicted, series.y[origins + horizon])
    kind = "later, forecast" if horizon else "later, soft sensor"
    return Case(model, study.evaluation.problem.features().data, {kind: found})


@dataclass
class Truth:
    """A line plus smooth waves, along a few random directions."""

    like: pd.DataFrame
    seed: int

    def __call__(self, X):
        numbers = pd.get_dummies(pd.concat([self.like, X[self.like.columns]]), dtype=float).to_numpy()
        own, rng = numbers[: len(self.like)], np.random.default_rng(self.seed)
        u = (numbers[len(own) :] - own.mean(axis=0)) / (own.std(axis=0) + 1e-9)
        weights = rng.normal(size=(u.shape[1], 7)) * rng.exponential(size=(u.shape[1], 1))
        along = u @ (weights / np.linalg.norm(weights, axis=0))
        return 0.5 * along[:, 0] + 0.6 * np.cos(along[:, 1:] + rng.uniform(0, 7, 6)).sum(axis=1)


class TruthByCategory(Truth):
    """Each category has a curve of its own."""

    def __call__(self, X):
        curves = [Truth(self.like, self.seed + 100 * at)(X) for at in range(3)]
        return np.choose(X["kind"].map("abc".index), curves)


def fit_simulated(X, rows, seed, kind=Truth, **options):
    X, rng = pd.DataFrame(X).rename(columns=str), np.random.default_rng(seed)
    own, truth = X[:rows], kind(X, seed)
    anywhere = own.apply(
        lambda x: (
            rng.uniform(x.min(), x.max(), SETTINGS)
            if x.dtype.kind == "f" and x.nunique() > 2
            else rng.choice(x, SETTINGS)
        )
    )

    def measured(X):
        return X, truth(X) + NOISE * rng.normal(size=len(X))

    tests = {"later, table" if options else "drawn": measured(X[rows:]), "anywhere": measured(anywhere)}
    return fit_table(*measured(own), tests, truth, **options)


def table_cases(X, y, units, is_grouped, rng):
    order = np.argsort(rng.permutation(units.max() + 1)[units], kind="stable")
    X, y, units = X[order], y[order], units[order]
    u = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12)
    distances = np.linalg.norm(u - rng.choice(u), axis=1)
    last = np.isin(units, units[min(len(y) * 2 // 3, 100) :])
    tests = [("new", last), ("gap", distances < np.quantile(distances, 0.25))]
    tests += [("new", np.isin(units, units[30:]))] * (len(y) >= 90)
    if len(graded := np.flatnonzero([len(np.unique(x)) >= 5 for x in X.T])):
        x = X[:, graded[np.abs((y - y.mean()) @ u[:, graded]).argmax()]]
        tests += [("edge", x < np.quantile(x, 0.25)), ("edge", x > np.quantile(x, 0.75))]
    for kind, test in tests:
        train, test = np.flatnonzero(~test)[:100], np.flatnonzero(test)[:NEW_ROWS]
        if len(train) >= 12 and len(test) >= 4:
            groups = units[train] if is_grouped and len(set(units[train])) >= 5 else None
            yield partial(fit_table, X[train], y[train], {kind: (X[test], y[test])}, groups=groups)


def log_cases(log):
    rows = min(LOG_ROWS, len(log) // 2)
    log = log.select_dtypes("number")[: rows + 2 * NEW_ROWS].interpolate(limit_direction="both")
    X, y = log.to_numpy(float)[:, :-1], log.to_numpy(float)[:, -1]
    yield partial(fit_log, log, rows, 1)
    if X.shape[1]:
        yield partial(fit_log, log, rows, 0)
        yield partial(fit_table, X[:rows], y[:rows], {"later, table": (X[rows:], y[rows:])}, ordered=True)


def drifting_log(seed):
    """Two of four inputs wander off, and the result follows a line or a curve."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 4))
    X[:, :2] = 0.3 * X[:, :2] + np.cumsum(rng.normal(0.01 * (seed % 4), 0.1, (600, 2)), axis=0)
    frame = pd.DataFrame(X).add_prefix("x")
    y = Truth(frame, seed)(frame) if seed % 2 else X @ rng.normal(size=4)
    return frame.assign(y=y + 0.3 * rng.normal(size=600))


def all_cases(options):
    """Yield each case's name, whether it is set aside, and the call that fits it."""
    rng = np.random.default_rng(0)
    names = {each["name"] for each in json.loads((options.corpus / "tables.json").read_bytes())}
    logs = {path.stem: pd.read_csv(path) for path in sorted((options.corpus / "logs").glob("*.csv"))}
    logs |= {path.stem: pd.read_csv(path) for path in sorted((options.data / "series").glob("*.csv"))}
    logs |= {f"drifting {seed}": drifting_log(seed) for seed in range(2 * SEEDS)}
    for each in corpus.load(options.corpus, names):
        if each.kind == "ordered":
            half, X, y = len(each.y) // 2, each.X, each.y
            fits = [
                partial(fit_table, X[:half], y[:half], {"later, table": (X[half:], y[half:])}, ordered=True)
            ]
        else:
            fits = table_cases(each.X, each.y, each.units.astype(int), each.kind == "grouped", rng)
        yield from ((each.name, each.is_set_aside, fit) for fit in fits)
    for at, (name, X, y) in enumerate(load(options.data / "tables")):
        fits = [*table_cases(X, y, np.unique(X, axis=0, return_inverse=True)[1], False, rng)]
        fits += [partial(fit_simulated, rng.permutation(X)[: 60 + NEW_ROWS], 60, 2 * at + k) for k in (0, 1)]
        yield from ((name, at % 3 == 2, fit) for fit in fits)
    for at, (name, log) in enumerate(logs.items()):
        yield from ((name, at % 3 == 2, fit) for fit in log_cases(log))
    for at, (name, (rows, draw)) in enumerate(INPUTS.items()):
        for seed in range(SEEDS):
            yield (
                name,
                seed % 3 == 2,
                partial(fit_simulated, draw(rng, rows + NEW_ROWS), rows, 100 * at + seed),
            )
    for at, (name, runs) in enumerate(DESIGNS.items()):
        for seed in range(2 * SEEDS):
            X = np.r_[rng.permutation(runs), rng.uniform(-0.7, 0.7, (NEW_ROWS, runs.shape[1]))]
            yield name, seed % 3 == 2, partial(fit_simulated, X, len(runs), 2000 + 100 * at + seed)
    for seed in range(2 * SEEDS):
        yield (
            "by category",
            seed % 3 == 2,
            partial(fit_simulated, by_category(rng, 60 + NEW_ROWS), 60, 3000 + seed),
        )
    for seed in range(2 * SEEDS):
        X = by_category(rng, 60 + NEW_ROWS)[[0, 1, "kind"]]
        yield "own curves", seed % 3 == 2, partial(fit_simulated, X, 60, 4000 + seed, TruthByCategory)
    for at, (name, log) in enumerate(logs.items()):
        X = log.select_dtypes("number").dropna().to_numpy(float)[: 2 * LOG_ROWS]
        if X.shape[1] > 2 and not name.startswith("drifting"):
            yield f"{name}, simulated", at % 3 == 2, partial(fit_simulated, X, len(X) // 2, at, ordered=True)
    for at, (name, X, _) in enumerate(load(options.data / "tables")):
        if len(X) > LONG_ROWS + 100:
            yield (
                f"{name}, long",
                at % 3 == 2,
                partial(fit_simulated, rng.permutation(X), LONG_ROWS, 5000 + at),
            )
    for name, seed in product(("skewed", "line", "curve", "ring", "hole"), range(3)):
        X = INPUTS[name][1](rng, LONG_ROWS + NEW_ROWS)
        yield f"{name}, long", seed == 2, partial(fit_simulated, X, LONG_ROWS, 6000 + 10 * len(name) + seed)


def fitted(options):
    for at, (name, is_set_aside, fit) in enumerate(all_cases(options)):
        path = options.cache and options.cache / f"{at:04}.pkl"
        if path and path.exists():
            yield pickle.loads(path.read_bytes())
            continue
        found = name, is_set_aside, fit()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(found))
        yield found


def misses_of_the_best(case, region):
    """Ask `optimize` for the highest and the lowest result, and draw ten results at each answer."""
    predictor = replace(case.model.predictor, region=region)
    model = replace(case.model, responses=(replace(case.model.response, predictor=predictor),))
    best = pd.concat(
        [fewfit.optimize(model, **{goal: True}).settings[:1] for goal in ("maximize", "minimize")]
    )
    settings = best.reindex(columns=case.truth.like.columns).fillna(case.truth.like.iloc[0])
    results = case.truth(settings) + NOISE * norm.ppf(np.linspace(0.05, 0.95, 10))[:, None]
    return misses(best[["prediction", "lower", "upper"]].to_numpy(float).T, results).ravel()


def score(cases, optimize=False):
    """Find each kind's share in range, and how well those rows and the others are held. Cases count alike."""
    found = []
    for case in cases:
        predictor = case.model.steps[-1].predictor if hasattr(case.model, "steps") else case.model.predictor
        region = covered_region(case.dataset, predictor.encoder, lean="later, forecast" in case.tests)
        judged = {kind: (region.contains(Z), missed) for kind, (Z, _, missed) in case.tests.items()}
        if case.truth and (inside := judged["anywhere"][0]).any():
            _, predicted, missed = case.tests["anywhere"]
            missed = missed[inside][np.argsort(predicted[inside])]
            missed = misses_of_the_best(case, region) if optimize else np.r_[missed[:3], missed[-3:]]
            judged["best"] = np.ones(len(missed), bool), missed
        for kind, (inside, missed) in judged.items():
            held = missed < 1e-9
            found.append((kind, *np.mean([inside, inside & held, inside & (missed > 1), ~inside & held], 1)))
    shares = pd.DataFrame(found, columns=["kind", "in range", "held", "wild", "others held"]).set_index(
        "kind"
    )
    shares = pd.concat([shares, shares.drop("best").rename(lambda _: "all but best")]).groupby("kind").mean()
    inside = shares["in range"]
    return shares / np.transpose([np.ones(len(inside)), inside, inside, 1 - inside])


def summary(cases):
    scores = score(cases)
    figures = scores.loc["all but best", :"wild"].to_dict() | {"best held": scores.loc["best", "held"]}
    return figures | {"new in range": scores.loc[["new", "drawn"], "in range"].mean()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, help="keep the fitted models here between runs")
    parser.add_argument("--optimize", action="store_true")
    constants.add_option(parser)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    parts = {"tuned on": [], "set aside": []}
    for _name, is_set_aside, case in fitted(options):
        parts["set aside" if is_set_aside else "tuned on"].append(case)
    with serial_math():
        if options.constants is not None:
            constants.vary(lambda: summary(parts["tuned on"]), VARIATIONS, options.constants)
            return
        for title, cases in parts.items():
            scores = score(cases, options.optimize)
            print(f"{title}: {len(cases)} cases", scores.to_string(float_format="{:.1%}".format), sep="\n")


if __name__ == "__main__":
    main()
