"""How `auto` does on 5 to 15 rows, beside `ridge`.

    python benchmarks/few_rows.py [--tables 24] [--aside] [--constants [TEXT]]

Each figure is the geometric mean of the RMSE against the true law, over the noise. New rows are drawn as the
training rows were, so with so few some lie beyond them. --aside uses other seeds.
"""

import argparse

import constants
import numpy as np
import pandas as pd

from fewfit import AutoRegressor
from fewfit.estimators.ridge import RidgeRegressor

VARIATIONS = {
    "estimators.members.blending._FEW_SETTINGS": [0, 10],
    "estimators.members.blending._LINE_CREDIT": [0, 16],
    "estimators.members.blending._UNEXPLAINED": [0.01, 1],
}
NEW_ROWS = 200


def even(inputs):
    return lambda rng, n: rng.uniform(1, 5, (n, inputs))


def dilutions(rng, n):
    return np.exp(rng.uniform(np.log(0.5), np.log(30), (n, 1)))


LAWS = {
    "line": (even(1), lambda x: 3 + 2 * x),
    "line, dilutions": (dilutions, lambda x: 1500 * x),
    "plane of 2": (even(2), lambda a, b: 10 + 2 * a - b),
    "plane of 4": (even(4), lambda a, b, c, d: 10 + 2 * a - b + c / 2),
    "slight bend": (even(1), lambda x: x - 0.04 * x**2),
    "parabola": (even(1), lambda x: 9 - (x - 3.4) ** 2),
    "growth": (even(1), np.exp),
    "saturation": (dilutions, lambda x: x / (4 + x)),
    "wave": (even(1), lambda x: np.sin(1.5 * x)),
    "power law of 2": (even(2), lambda a, b: a**1.5 / b**0.7),
    "product of 2": (even(2), lambda a, b: a * b),
    "bend among 3": (even(3), lambda a, b, c: 2 * a - (b - 3) ** 2 + c),
}


def tables(count, aside):
    """(law, X, y, new rows, their true values, noise)"""
    for at, (name, (draw, law)) in enumerate(LAWS.items()):
        for seed in range(count * aside, count * (1 + aside)):
            rng = np.random.default_rng([at, seed])
            X, new = draw(rng, (5, 6, 8, 10, 12, 15)[seed % 6]), draw(rng, NEW_ROWS)
            noise = law(*new.T).std() * (0.01, 0.03, 0.1, 0.3)[seed // 6 % 4]
            yield name, X, law(*X.T) + rng.normal(0, noise, len(X)), new, law(*new.T), noise


def errors(model, cases):
    found = [
        (name, np.sqrt(np.mean((model(random_state=0).fit(X, y).predict(new) - truth) ** 2)) / noise)
        for name, X, y, new, truth, noise in cases
    ]
    logs = np.log(pd.DataFrame(found).set_index(0)[1]).groupby(level=0, sort=False).mean()
    return {**np.exp(logs), "all": np.exp(logs.mean())}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=24, help="of each law")
    parser.add_argument("--aside", action="store_true")
    constants.add_option(parser)
    options = parser.parse_args()
    cases = list(tables(options.tables, options.aside))
    if options.constants is not None:
        constants.vary(lambda: errors(AutoRegressor, cases), VARIATIONS, options.constants)
        return
    found = {"auto": errors(AutoRegressor, cases), "ridge": errors(RidgeRegressor, cases)}
    print(pd.DataFrame(found).to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
