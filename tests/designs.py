"""Designs in coded units, built from their definitions."""

from itertools import combinations, product

import numpy as np
import pandas as pd


def box_behnken(factors, centres=3):
    rows = []
    for pair, signs in product(combinations(range(factors), 2), product((-1, 1), repeat=2)):
        rows.append(np.bincount(pair, signs, factors))
    return np.vstack([rows, np.zeros((centres, factors))])


def composite(factors, centres=6):
    star = 2 ** (factors / 4) * np.eye(factors)
    return np.vstack([list(product((-1, 1), repeat=factors)), -star, star, np.zeros((centres, factors))])


def _hill(runs):
    noise = np.random.default_rng(0).normal(0, 0.2, len(runs))
    return (20 - 3 * (runs["a"] - 0.5) ** 2 - 2 * (runs["b"] + 0.4) ** 2 + noise).round(2)


def in_blocks():
    """Simulated runs of a full grid in each of three blocks, each 4 lower than the one before."""
    runs = pd.DataFrame(product((1, 2, 3), (-1, 0, 1), (-1, 0, 1)), columns=["Block", "a", "b"])
    return runs.assign(y=_hill(runs) - 4 * (runs["Block"] - 2))


def with_notes():
    """Simulated runs, with a remark after each result."""
    runs = pd.DataFrame(np.random.default_rng(1).uniform(-1, 1, (24, 2)).round(2), columns=["a", "b"])
    return runs.assign(y=_hill(runs), **{"operator note": ["ok"] * 23 + ["cloudy"]})
