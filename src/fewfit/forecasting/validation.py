"""Validation on later rows, which is how a forecast chooses its penalties, lags and weights."""

from functools import lru_cache

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data import Split, Splitter
from fewfit.data.splits import FEWEST_TRAINING_ROWS
from fewfit.estimators.ridge import Validated, choose_penalty

_FORWARD_FOLDS = 4  # Tuned: benchmarks/logs.py --constants varies it.
# A grid of penalties for each row, strongest first. It spans from a noise-free system to pure noise.
_PENALTIES = np.logspace(-11, 1.5, 26)[::-1]

_forward_folds = lru_cache(maxsize=8)(Splitter.forward)  # the members of a blend share them


def forward_ridge(features: Array, y: Array, ahead: int = 0) -> Validated:
    """The features must be of about unit size. With too few rows to test, the penalty is the strongest."""
    folds = _forward_folds(len(y), _FORWARD_FOLDS, ahead)
    return choose_penalty(features, y, folds, len(y) * _PENALTIES)


def forward_holdout(rows: int, share: float, ahead: int = 0) -> Split:
    """Tests the last `share` of the rows. Training rows whose target lies among them are left out."""
    split = Splitter(np.arange(rows), ordered=True).holdout(share, np.random.default_rng(0))
    assert split, "a forecast never trains on a single row"
    train, test = split
    return train[: max(FEWEST_TRAINING_ROWS, len(train) + 1 - max(ahead, 1))], test
