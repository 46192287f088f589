"""How large a model's errors are at one row, from those of the tested rows that are like it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array
from fewfit._utils.threads import in_batches
from fewfit.models.uncertainty.geometry import spreads

FARTHEST = 1e6  # in spreads; keeps squared distances finite
_MAX_AXES = 16  # bounds the size of a model file, and the time of a prediction
_CELLS_AT_ONCE = 30_000  # rows × anchors, which stay in the CPU's cache

# Tuned: benchmarks/intervals.py --constants varies these.
_INPUT_BANDWIDTH, _PREDICTION_BANDWIDTH = 0.5, 0.6  # in standard deviations, at `_BANDWIDTH_ROWS` rows
_BANDWIDTH_ROWS = 60
_PRIOR_ROWS = 3.0  # a local mean error is shrunk toward the overall mean, which counts as so many rows
_LOCAL_POWER = 0.5
_NOVELTY_POWER = 0.3


@dataclass(frozen=True)
class Difficulty:
    """How large errors are at a row, relative to elsewhere.

    The anchors are tested rows, whose errors are known. With the row's distances to them

        d = ‖clip((z − centre) / spread, ±FARTHEST)·axes − anchor‖,  p = (prediction − its prediction) / width
        local(k) = (Σ k·error + prior_rows) / (Σ k + prior_rows)

    it is (local(exp(−d²/2)) · local(exp(−p²/2)))^local_power · (1 + min d / spacing)^novelty_power.
    """

    centre: Array
    spread: Array
    axes: Array  # inputs × directions
    anchors: Array  # tested rows × directions
    predictions: Array  # one for each anchor, on the response's scale
    errors: Array  # one for each anchor, divided by their mean
    width: float  # the kernel's bandwidth along the prediction
    spacing: float  # the usual distance between neighbouring anchors
    # The defaults are those of a file of 0.3.0.
    prior_rows: float = 3.0
    local_power: float = 0.5
    novelty_power: float = 0.35

    @classmethod
    def fit(cls, Z: Array, predictions: Array, errors: Array) -> "Difficulty":
        centre, spread = Z.mean(axis=0), spreads(Z)
        u = (Z - centre) / spread
        narrowing = (len(Z) / _BANDWIDTH_ROWS) ** -0.2  # n^(−1/5), the textbook rate for a bandwidth
        axes = _principal_axes(u) / (_INPUT_BANDWIDTH * narrowing)
        anchors = u @ axes
        distances = cdist(anchors, anchors)
        gaps = np.where(distances > 1e-6, distances, np.inf).min(axis=1)
        return cls(
            centre,
            spread,
            axes,
            anchors,
            predictions,
            errors / (errors.mean() or 1.0),
            width=_PREDICTION_BANDWIDTH * narrowing * float(predictions.std()) or 1.0,
            spacing=float(gaps.mean()) if np.isfinite(gaps).all() else 1.0,
            prior_rows=_PRIOR_ROWS,
            local_power=_LOCAL_POWER,
            novelty_power=_NOVELTY_POWER,
        )

    def __call__(self, Z: Array, prediction: Array, seen: Array | None = None) -> Array:
        """`seen` is rows × anchors: the errors that each row is judged by, with NaN for a hidden anchor."""
        u = np.clip((Z - self.centre) / self.spread, -FARTHEST, FARTHEST)
        arrays = (u @ self.axes, prediction, *([] if seen is None else [seen]))
        return in_batches(self._at, *arrays, rows=1 + _CELLS_AT_ONCE // len(self.anchors))

    def _at(self, places: Array, prediction: Array, seen: Array | None = None) -> Array:
        by_inputs = cdist(places, self.anchors, "sqeuclidean")
        by_prediction = ((prediction[:, None] - self.predictions) / self.width) ** 2
        errors = self.errors
        if seen is not None:
            hidden, errors = np.isnan(seen), np.nan_to_num(seen)
            by_inputs[hidden] = by_prediction[hidden] = np.inf
            errors *= ((~hidden).sum(axis=1) / np.maximum(errors.sum(axis=1), 1e-300))[:, None]

        def local(squared: Array) -> Array:
            weights = np.exp(-squared / 2)
            return (np.vecdot(weights, errors) + self.prior_rows) / (weights.sum(axis=1) + self.prior_rows)

        novelty = np.nan_to_num(np.sqrt(by_inputs.min(axis=1)) / self.spacing, posinf=1.0)
        alike = local(by_inputs) * local(by_prediction)
        return alike**self.local_power * (1 + novelty) ** self.novelty_power


def _principal_axes(u: Array) -> Array:
    """Give inputs × directions, scaled so that the rows have a total variance of 1."""
    variances, directions = np.linalg.eigh(u.T @ u / len(u))
    return directions[:, -_MAX_AXES:] / (np.sqrt(variances[-_MAX_AXES:].sum()) or 1.0)
