import numpy as np
import pandas as pd
import pytest

from fewfit import compare


@pytest.fixture(scope="module")
def fit(few_trees):
    def fit(frame, **options):
        return compare(frame, **{"models": "ridge", "folds": 3, "effort": "quick", "jobs": 1} | options)

    return fit


@pytest.fixture(scope="session")
def table():
    def table(rows=60, inputs=("heat", "load"), target="strength", noise=0.1):
        """A simulated table whose target is the sum of its first eight inputs."""
        rng = np.random.default_rng(0)
        X = rng.uniform(size=(rows, len(inputs)))
        y = 10 + X[:, :8].sum(axis=1) + rng.normal(0, noise, rows)
        return pd.DataFrame(X, columns=list(inputs)).assign(**{target: y})

    return table
