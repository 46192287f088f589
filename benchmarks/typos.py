"""How often an honest table is asked about a typo, and how often a planted one is found.

    python benchmarks/typos.py [--data DIR]... [--tables 20] [--aside] [--constants [TEXT]]

A DIR is that of corpus.py, or any folder of CSV files whose target is last. Every third real table, and the
simulations' second half of seeds, are set aside: --aside scores those.

    asked       the share of honest tables in which a typo is found; "cut" is 20 rows drawn from a real one
    x10, /10    the share found, when one result is made ten times too large or too small
    wrecking    the same, for the tenfold results that lie over twice the column's range beyond it
    two         the share in which two tenfold results are both found
    input       the share found, of tenfold inputs that at least double their column's range
"""

import argparse
import json
import time
from collections import defaultdict
from contextlib import suppress
from itertools import product
from pathlib import Path

import constants
import numpy as np
import pandas as pd

from fewfit.data.infer import typos
from fewfit.data.patterns import filled

VARIATIONS = {
    f"data.infer.typos.{name}": values
    for name, values in {
        "_FAR": [4, 9],
        "_APART": [1, 3],
        "_UNSURE_ROWS": [0, 6],
        "_WILD": [1.3, np.inf],
        "_FITS": [0],
        "_STRETCH": [0.1, 1],
        "_TAIL": [3, 20],
        "_USUAL_GAP": [0.99],
        "_SKEWED": [-np.inf, np.inf],
        "_INPUT_ODDS": [20, 500],
    }.items()
}
MOST_PLANTED_ROWS, CUT_ROWS = 150, 20


def plane(rng, n):
    X = rng.uniform([60, 10, 1], [120, 50, 5], (n, 3))
    return X, X @ [0.4, 0.3, 6] + 20 + rng.normal(0, 1.2, n)


def standards(rng, n):
    x = np.r_[0, np.outer(10.0 ** np.arange(3), [1, 2, 5]).ravel()][: min(n, 10) - rng.integers(3)]
    x = np.resize(x, max(len(x), n - 2))
    return x[:, None], 1500 * x * rng.normal(1, 0.02, len(x)) + rng.normal(0, 30, len(x))


def surface(rng, n):
    X = rng.uniform(1, 3, (n, 4))
    return X, 30 - 4 * (X[:, 0] - 2) ** 2 + 3 * X[:, 1] * X[:, 2] + rng.normal(0, 1, n)


def decades(rng, n):
    X = rng.uniform(1, 10, (n, 2))
    return X, 1e8 * X[:, 0] ** -4 * X[:, 1] * rng.lognormal(0, 0.4, n)


def long_tailed_result(rng, n):
    X = rng.uniform(1, 2, (n, 3))
    return X, np.exp(X[:, 0] + rng.normal(0, 1, n))


def long_tailed_inputs(rng, n):
    X = rng.lognormal(0, 1.2, (n, 4))
    return X, 10 + np.log(X[:, 0]) + np.sqrt(X[:, 1]) + rng.normal(0, 0.3, n)


def long_tailed_noise(rng, n):
    X = rng.uniform(1, 2, (n, 2))
    return X, X @ [5, 3] + 0.5 * rng.standard_t(3, n)


def peak(rng, n):
    X = rng.uniform(1, 2, (n, 2))
    return X, 1 + 30 * np.exp(-((X - 1.5) ** 2).sum(axis=1) / 0.03) + rng.normal(0, 0.15, n)


def saturating_doses(rng, n):
    x = np.geomspace(0.01, 1000, n)
    return x[:, None], 5 + 90 * x / (x + 3) + rng.normal(0, 2, n)


def pole(rng, n):
    X = rng.uniform(0.02, 1, (n, 2))
    return X, X[:, 1] / X[:, 0] * rng.normal(1, 0.03, n)


def run_outs(rng, n):
    x = rng.uniform(200, 400, n)
    life = 1e7 * (x / 250) ** -10 * rng.lognormal(0, 0.4, n)
    return x[:, None], np.minimum(life, 1e7), life < 1e7


def detection_limit(rng, n):
    X = rng.uniform(0, 1, (n, 2))
    y = np.exp(1 - 7 * X[:, 0] + rng.normal(0, 0.3, n))
    return X, np.maximum(y, 0.02), y > 0.02


KINDS = [plane, standards, surface, decades, long_tailed_result, long_tailed_inputs, long_tailed_noise, peak]
KINDS += [saturating_doses, pole, run_outs, detection_limit]


def simulated(count, aside):
    for make, seed in product(KINDS, range(count * aside, count * (1 + aside))):
        X, y, *exact = make(np.random.default_rng(seed), (8, 15, 30, 60)[seed % 4])
        yield make.__name__, X, y, exact[0] if exact else np.ones(len(y), bool)


def real(folders, aside):
    found = []
    for folder in folders:
        lists = [each for each in ("tables", "laws", "censored") if (folder / f"{each}.json").exists()]
        for kind in lists:
            entries = json.loads((folder / f"{kind}.json").read_bytes())
            found += [(folder / kind / f"{each['name']}.csv", each) for each in entries]
        found += [(path, {}) for path in sorted(folder.glob("logs/*.csv" if lists else "**/*.csv"))]
    for path, about in (each for at, each in enumerate(found) if (at % 3 == 2) == aside):
        with suppress(UnicodeDecodeError, pd.errors.ParserError):
            frame = pd.read_csv(path)
            target = about.get("target", frame.columns[-1])
            frame = frame[pd.to_numeric(frame[target], errors="coerce").notna()]
            others = [target, *(name for role in ("results", "neither") for name in about.get(role, ()))]
            named = about.get("inputs", "rest")
            inputs = frame.drop(columns=others).select_dtypes("number") if named == "rest" else frame[named]
            exact = (
                frame[about["flag"]] != about["censored_value"] if "flag" in about else frame[target].notna()
            )
            if len(frame) and inputs.shape[1]:
                X = filled(pd.get_dummies(inputs).to_numpy(float))
                yield path.stem, X, frame[target].to_numpy(float), exact.to_numpy()


def cells(X, y, exact):
    return {(each.row, each.input) for each in typos.find_typos(X, y, is_exact=exact)}


def planted(X, y, exact, rng):
    """For each kind of typo, whether it is found."""
    first, second = rng.choice(np.flatnonzero(exact & (y != 0)), 2)
    for kind, rows, factor in (("x10", [first], 10), ("/10", [second], 0.1), ("two", [first, second], 10)):
        if kind != "two" or (len(y) >= 20 and first != second):
            typed = y.copy()
            typed[rows] *= factor
            yield kind, (is_found := {(row, None) for row in rows} <= cells(X, typed, exact))
            if kind == "x10" and np.ptp(typed) > 3 * np.ptp(y):
                yield "wrecking", is_found
    typed, at = X.copy(), rng.integers(X.shape[1])
    typed[first, at] *= 10
    if np.ptp(typed[:, at]) > 2 * np.ptp(X[:, at]) and set(X[:, at]) - {0, 1}:
        yield "input", (first, at) in cells(typed, y, exact)


def outcomes(tables, draws):
    found, rng = defaultdict(list), np.random.default_rng(0)
    for name, *table in tables:
        found["asked"].append((name, bool(cells(*table))))
        for _ in range(draws):
            order = rng.permutation(len(table[1]))
            if draws > 1 and len(order) > 1.5 * CUT_ROWS:
                found["cut, asked"].append((name, bool(cells(*(each[order[:CUT_ROWS]] for each in table)))))
            X, y, exact = (each[np.sort(order[:MOST_PLANTED_ROWS])] for each in table)
            for kind, is_found in planted(X, y, exact, rng) if (exact & (y != 0)).any() else ():
                found[kind].append((name, is_found))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, action="append", default=[])
    parser.add_argument("--tables", type=int, default=20, help="of each simulated kind")
    parser.add_argument("--aside", action="store_true")
    constants.add_option(parser)
    options = parser.parse_args()
    sets = {"simulated": (list(simulated(options.tables, options.aside)), 1)}
    sets |= {"real": (list(real(options.data, options.aside)), 2)} if options.data else {}

    def shares():
        found = {title: outcomes(*each) for title, each in sets.items()}
        return {
            f"{title[0]} {kind}": float(np.mean([is_found for _, is_found in each]))
            for title in found
            for kind, each in sorted(found[title].items())
        }

    if options.constants is not None:
        constants.vary(shares, VARIATIONS, options.constants)
        return
    for title, (tables, draws) in sets.items():
        start = time.process_time()
        for kind, each in sorted(outcomes(tables, draws).items()):
            hits = [name for name, is_found in each if is_found]
            names = pd.Series(hits).value_counts().to_dict() if "asked" in kind else ""
            print(f"{title}, {kind}: {len(hits)} of {len(each)} ({len(hits) / len(each):.0%})", names)
        print(f"{time.process_time() - start:.0f} s")


if __name__ == "__main__":
    main()
