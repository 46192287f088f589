"""How often the default response surface calls an inert term significant, and how often it finds a real one.

python benchmarks/false_terms.py [--studies 1000] [--seed 0] [--terms backward]

Each simulated design gets pure noise; two active factors; and those two with their product. A real
coefficient is SIZE times the noise, in coded units. A blend's is four times that, since AB is at most 1/4.
Whole plots add as much variance as single runs have. "Worst" is the inert term that is called most often.
"""

import argparse
from collections import Counter
from itertools import product

import joblib
import numpy as np
import pandas as pd

from fewfit import QuadraticRegressor
from fewfit.data.infer.arrays import infer_structure
from fewfit.experiments.classical import box_behnken, composite
from fewfit.experiments.orthogonal import arrays_for

SIZE = 1.5


def array(levels, runs):
    found = next(each for each in arrays_for(levels) if len(each) == runs)
    return 2 * found / found.max(axis=0) - 1


def cube(factors):
    return np.array(list(product((-1.0, 1.0), repeat=factors)))


def definitive():
    first = [0, 1, -1, -1, 1]
    half = np.block([[0, np.ones(5)], [np.ones((5, 1)), np.array([np.roll(first, n) for n in range(5)])]])
    return np.vstack([half, -half, np.zeros(6)])


def lattice(parts, steps):
    return np.array([each for each in product(range(steps + 1), repeat=parts) if sum(each) == steps]) / steps


def split_plot(hard, easy, lost=()):
    """The last factor is hard to change and inert, and the first is hard to change too if there are two."""
    runs = [(*plot[1:], *run, plot[0], at) for at, plot in enumerate(hard) for run in easy]
    return np.delete(runs, lost, axis=0)


CENTROID = np.vstack([lattice(3, 2), np.full(3, 1 / 3)])
DESIGNS = {
    "Plackett-Burman 12, 11 factors": array([2] * 11, 12),
    "Plackett-Burman 12, 7 factors": array([2] * 7, 12),
    "the same, with a run lost": array([2] * 7, 12)[1:],
    "Plackett-Burman 20, 19 factors": array([2] * 19, 20),
    "definitive screening, 6 factors": definitive(),
    "L8, 7 factors": array([2] * 7, 8),
    "L9, 4 factors": array([3] * 4, 9),
    "L18, 8 factors": array([3] * 7 + [2], 18),
    "factorial 2^3": cube(3),
    "factorial 2^4": cube(4),
    "factorial 2^(5-1)": np.c_[cube(4), cube(4).prod(axis=1)],
    "composite, 3 factors": composite(3),
    "Box-Behnken, 4 factors": box_behnken(4),
    "mixture, 7 runs": CENTROID,
    "mixture, 10 runs": np.vstack([CENTROID, (1 + 3 * np.eye(3)) / 6]),
    "mixture, 4 parts": lattice(4, 3),
    "split plot, 6 plots": split_plot(np.tile(cube(1), (3, 1)), cube(2)),
    "split plot, 8 plots, 3 runs lost": split_plot(np.tile(cube(2), (2, 1)), cube(2), [1, 6, 20]),
    "split plot, 8 unreplicated plots": split_plot(cube(3), cube(2)),
}


def rates(name, studies, seed, terms):
    X, rng = DESIGNS[name], np.random.default_rng(seed)
    X, groups = (X[:, :-1], X[:, -1].astype(int)) if name.startswith("split") else (X, None)
    structure, is_mixture = infer_structure(X, X[:, :1], False), name.startswith("mixture")
    truths = [[], [(0, 1)]] if is_mixture else [[], [(0,), (1,)], [(0,), (1,), (0, 1)]]
    found, worst = {}, 0.0
    for real in truths:
        mean = sum((SIZE * (4 if is_mixture else 1) * X[:, term].prod(axis=1) for term in real), 0 * X[:, 0])
        hits, false = Counter(), Counter()
        for _ in range(studies):
            noise = rng.normal(size=len(X)) + (0 if groups is None else rng.normal(size=len(X))[groups])
            fit = QuadraticRegressor(terms=terms).fit(X, mean + noise, groups, structure)
            for row in fit.history_["anova"]:
                if row["terms"] and row["p_value"] is not None and row["p_value"] < 0.05:
                    hits.update(row["terms"])
                    # No test can tell a column from a real one that is the same.
                    values = X[:, row["terms"][0]].prod(axis=1)
                    if not any(
                        abs(np.corrcoef(values, X[:, each].prod(axis=1))[0, 1]) > 0.999 for each in real
                    ):
                        false[row["terms"][0]] += 1
        worst = max(worst, max(false.values(), default=0) / studies)
        if real:
            found["power, AB" if real[-1] == (0, 1) else "power, A"] = (
                hits[real[0] if len(real) == 2 else real[-1]] / studies
            )
    return {"worst inert term": worst} | found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--terms")
    options = parser.parse_args()
    jobs = (joblib.delayed(rates)(name, options.studies, options.seed, options.terms) for name in DESIGNS)
    found = pd.DataFrame(joblib.Parallel(-1)(jobs), list(DESIGNS))
    print(found.to_string(float_format="{:.1%}".format, na_rep=""))


if __name__ == "__main__":
    main()
