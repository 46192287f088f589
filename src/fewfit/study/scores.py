"""How far predictions are from the truth, and whether two models really differ."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Dataset, Splitter
from fewfit.models.uncertainty.distribution import mean_beyond
from fewfit.models.uncertainty.scale import Scale
from fewfit.study.tobit import Tobit

LEAST_GAIN_OVER_MEAN = 0.05  # a choice: with less, R² is under 0.1 and the model is of no use
SIGNIFICANCE = 0.05  # the conventional level
_SHARED_TRAINING = 1 + 5 / 4  # Nadeau and Bengio's correction, for five folds
_MOST_ROUNDS = 500
_VAGUE = 100.0  # a feature so large that no penalty shrinks its weight


@dataclass(frozen=True)
class Scores:
    """Errors in the target's units. What is undefined for these rows is NaN."""

    rmse: float
    mae: float
    r2: float
    mape: float  # in percent; undefined if the target touches or crosses zero

    @classmethod
    def of(cls, actual: Array, predicted: Array, whole: Array | None = None) -> "Scores":
        """R² is a share of the variance of `whole`, which is by default that of these rows."""
        whole = actual if whole is None else whole
        errors = np.abs(predicted - actual)
        mse = float(np.mean(errors**2))
        one_sign = actual.min() > 0 or actual.max() < 0
        return cls(
            rmse=mse**0.5,
            mae=float(errors.mean()),
            r2=1 - mse / float(whole.var()) if np.ptp(whole) else np.nan,
            mape=100 * float(np.mean(errors / np.abs(actual))) if one_sign else np.nan,
        )


def as_scored(data: Dataset, predicted: Array, scale: Scale) -> Array:
    """Predictions whose distance from y is each row's error. For a limit, that is the RMS of what it may be.

    Their RMSE is then the censored maximum likelihood estimate, for normal errors on this scale. To forgive a
    prediction beyond a limit would reward any model that overshoots.
    """
    is_limit = (data.limit_sides != 0) & np.isfinite(predicted)
    if not is_limit.any():
        return predicted
    actual, is_scored = scale.apply(data.y), np.isfinite(predicted)
    errors = np.full(len(actual), np.nan)
    errors[is_scored] = _latent((actual - scale.of_tested(predicted))[is_scored], data.limit_sides[is_scored])
    return np.where(is_limit, scale.restore(actual - errors), predicted)


def variation(data: Dataset, scale: Scale) -> Array:
    """The results on this scale. If some are limits, all are moved to the true ones' mean and deviation."""
    actual, sides = scale.apply(data.y), data.limit_sides
    if not sides.any() or len(np.unique(actual[sides == 0])) < 2:
        return actual
    fit = Tobit.fit(np.full((len(actual), 1), _VAGUE), (actual - actual.mean()) / actual.std(), sides)
    mean = actual.mean() + actual.std() * fit.predict(np.array([[_VAGUE]]))[0]
    latent = _latent(actual - mean, sides)
    return np.asarray(mean + (latent - latent.mean()) * rms(latent) / latent.std())


def _latent(errors: Array, sides: Indices) -> Array:
    """Estimate the errors at limits, by expectation and maximisation of their mean square."""
    found, is_limit, deviation = errors.copy(), sides != 0, rms(errors)
    for _ in range(_MOST_ROUNDS):
        margins = np.maximum((sides * errors)[is_limit] / (deviation + 1e-300), -30)
        found[is_limit] = sides[is_limit] * deviation * np.sqrt(1 + margins * mean_beyond(margins))
        if math.isclose(deviation, deviation := rms(found), rel_tol=1e-6):
            break
    return found


def paired_p_value(first: Array, second: Array, splitter: Splitter) -> float:
    """The two-sided p-value that two models are equally good, from their out-of-fold errors on the same rows.

    It tests what the leaderboard ranks by. With MSE₁ and MSE₂ over all n rows, to first order

        log(MSE₁ / MSE₂) varies as the mean of u,  where u = e₁² / MSE₁ − e₂² / MSE₂ for each row.

    Related rows err together, so u is summed within each block, or within √n stretches of a log. Few rows
    may show too little variance, so it is at least 4·(1 − ρ²) / n, that of independent normal errors with
    correlation ρ. Folds share training rows, for which Nadeau and Bengio widen it by 1 + k / (k − 1), here
    with the usual five folds. benchmarks/ties.py measures the false alarms and the power.

    Errors may be repeats × rows, with NaN where a repeat did not test a row. Repeats are no new rows: e² is
    then each row's mean square, and n stays. For normal errors, Cov(x², y²) = 2·Cov(x, y)², so the least
    variance is the mean of 2·(ρ₁₁² + ρ₂₂² − 2·ρ₁₂²) / n over all pairs of repeats.
    """
    errors = np.array([np.atleast_2d(first), np.atleast_2d(second)])
    errors = np.nan_to_num(errors) / np.sqrt(np.isfinite(errors).sum(axis=1, keepdims=True))
    squares = np.square(errors).sum(axis=1)
    mse, rows = squares.mean(axis=1), squares.shape[1]
    blocks = np.arange(rows) // math.isqrt(rows) if splitter.ordered else splitter.blocks
    if not blocks.any() or math.isclose(*mse, rel_tol=1e-9):
        return 1.0
    if not mse.all():
        return 0.0
    sums = np.bincount(blocks, squares[0] / mse[0] - squares[1] / mse[1])
    a, b = errors / np.sqrt(rows * mse)[:, None, None]
    if_normal = 2 * np.sum((a @ a.T) ** 2 + (b @ b.T) ** 2 - 2 * (a @ b.T) ** 2)
    variance = max(len(sums) * sums.var(ddof=1) / rows**2, if_normal / rows, 1e-300)
    t = math.log(mse[0] / mse[1]) / math.sqrt(_SHARED_TRAINING * variance)
    return float(2 * stdtr(len(sums) - 1, -abs(t)))


def p_values_against_best(errors: Array, splitter: Splitter) -> list[float]:
    """Test each model's errors against the first's. None is level with the best if a better one is not."""
    return np.minimum.accumulate([paired_p_value(each, errors[0], splitter) for each in errors]).tolist()


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
