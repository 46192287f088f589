"""Cross-validate one model on one table, the same way in every accuracy benchmark."""

import time
import warnings

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from tables import FOLDS, fold_of_each_row
from threadpoolctl import threadpool_limits


def cross_validate(estimator, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The RMSE of the pooled out-of-fold predictions, and the processor seconds that the folds took."""
    fold = fold_of_each_row(len(y))
    predicted = np.empty(len(y))
    start = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for test in (fold == number for number in range(FOLDS)):
            predicted[test] = clone(estimator).fit(X[~test], y[~test]).predict(X[test])
    return float(np.sqrt(np.mean((predicted - y) ** 2))), time.process_time() - start
