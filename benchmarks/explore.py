"""`optimize --explore` against as many random experiments, on standard test functions with simulated noise.

    python benchmarks/explore.py [--model auto] [--effort quick] [--seeds 10]

Both start from the same random runs. Regret is the best true value among the runs, less the true minimum.
"""

import argparse

import numpy as np
import pandas as pd

import fewfit

FIRST_RUNS = 20
ROUNDS = 4
BATCH = 5
NOISE = 0.02  # of the function's deviation over its box


def branin(U):
    a, b = 15 * U[:, 0] - 5, 15 * U[:, 1]
    return (
        (b - 5.1 * (a / np.pi) ** 2 / 4 + 5 * a / np.pi - 6) ** 2
        + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a)
        + 10
    )


def camel(U):
    a, b = 4 * U[:, 0] - 2, 2 * U[:, 1] - 1
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


def hartmann(U):
    rates = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])
    return -np.exp(-(rates * (U[:, None] - centres) ** 2).sum(axis=2)) @ [1, 1.2, 3, 3.2]


def styblinski_tang(U):
    X = 10 * U - 5
    return (X**4 - 16 * X**2 + 5 * X).sum(axis=1) / 2


def shifted_sphere(U):
    return ((U - np.linspace(0.2, 0.85, U.shape[1])) ** 2).sum(axis=1)


# Each takes rows in the unit box, and has its number of inputs and its minimum beside it.
FUNCTIONS = [
    (branin, 2, 0.397887),
    (camel, 2, -1.031629),
    (hartmann, 3, -3.862783),
    (styblinski_tang, 4, -156.664663),
    (shifted_sphere, 6, 0.0),
]


def best_values(function, inputs, seed, options):
    """The lowest true value reached by exploring, and by random runs."""
    rng = np.random.default_rng(seed)
    names = [f"x{index}" for index in range(inputs)]
    noise = NOISE * function(rng.uniform(size=(2000, inputs))).std()
    random = rng.uniform(size=(FIRST_RUNS + ROUNDS * BATCH, inputs))
    errors = noise * rng.normal(size=len(random))
    U = random[:FIRST_RUNS]
    for _ in range(ROUNDS):
        frame = pd.DataFrame(U, columns=names).assign(y=function(U) + errors[: len(U)])
        study = fewfit.compare(frame, models=options.model, effort=options.effort, folds=2, jobs=1)
        U = np.r_[U, fewfit.optimize(study.model, minimize=True, explore=BATCH).settings[names]]
    return function(U).min(), function(random).min()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()

    print(f"{'median regret':18}{'inputs':>7}{'explore':>10}{'random':>10}{'ratio':>8}  won, tied, lost")
    for function, inputs, minimum in FUNCTIONS:
        regrets = np.array([best_values(function, inputs, seed, options) for seed in range(options.seeds)])
        ours, random = np.median(regrets, axis=0) - minimum
        outcomes = [int((np.sign(regrets[:, 0] - regrets[:, 1]) == sign).sum()) for sign in (-1, 0, 1)]
        figures = f"{inputs:7}{ours:10.3g}{random:10.3g}{ours / random:8.2f}"
        print(f"{function.__name__:18}{figures}  {', '.join(map(str, outcomes))}", flush=True)


if __name__ == "__main__":
    main()
