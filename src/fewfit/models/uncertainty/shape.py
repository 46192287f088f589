"""The shape of a response's errors, once each is divided by its row's spread."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from fewfit._utils.arrays import Array, evenly
from fewfit.messages import InputError, Message

LEVEL = 0.9  # of every interval, unless the user asks for another
MOST_SCORES = 4000  # bounds the size of a model file

# Tuned: benchmarks/intervals.py --constants varies these.
_USUAL_ROWS = 50  # the usual shape of errors counts as so many tested rows
_USUAL_DEGREES = 10  # of freedom: that shape is Student's t
_SKEW_BY_CHANCE = 1.6  # over the rows: twice the variance of the skew, for normal errors
_MOST_SKEW = 0.6


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError("The level must lie between 0 and 1, such as 0.9, not {level}.", level=level)


@dataclass(frozen=True, eq=False)
class Shape:
    scores: Array  # the sizes of the tested rows' errors, in spreads; ascending
    # The defaults are those of a file of 0.3.0.
    levels: tuple[float, ...] = (0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)  # between these, a chance is linear
    tail_power: float = 5.0  # beyond the last of them, a chance falls as this power of the error
    skew: float = 0.0  # an error above the prediction is 1 + skew times its score, and one below 1 − skew
    rms: float | None = None  # of the tested rows' own scores, if these have been smoothed

    @classmethod
    def of(cls, errors: Array) -> "Shape":
        """The error of a row that was not tested is NaN."""
        scores = np.sort(np.abs(errors[np.isfinite(errors)]))
        return cls(scores[evenly(len(scores), MOST_SCORES)])

    @classmethod
    def student(cls, degrees: float) -> "Shape":
        """Student's t with these degrees of freedom."""
        return cls(_student_sizes(degrees, MOST_SCORES))

    @property
    def max_level(self) -> float:
        """The highest level that so many tested rows support."""
        return len(self.scores) / (len(self.scores) + 1)

    @cached_property
    def deviation(self) -> float:
        """The errors' RMS, in spreads."""
        return max(float(np.sqrt(np.mean(self.scores**2))), self.rms or 0.0)

    def shortfall(self, level: float) -> Message | None:
        """Give the warning for when there are too few rows for this level."""
        if level <= self.max_level:
            return None
        return Message(
            "Too few rows for a {level:g}% interval: it needs {needed} tested rows and this model has "
            "{rows}. The interval shown is the widest they support, and covers about {reached:g}%.",
            level=100 * level,
            needed=int(np.ceil(level / (1 - level) - 1e-9)),
            rows=len(self.scores),
            reached=np.floor(1000 * self.max_level) / 10,
        )

    def multiplier(self, level: float) -> float:
        """The score of rank level·(n + 1), interpolated. A new row's score is smaller with that chance."""
        check_level(level)
        return float(np.quantile(self.scores, level, method="weibull"))

    @cached_property
    def _knots(self) -> tuple[Array, Array]:
        levels = np.unique(np.minimum(self.levels, self.max_level))
        return np.quantile(self.scores, levels, method="weibull") + 1e-300, levels

    def chance_under(self, score: Array) -> Array:
        """The chance that a signed score is under this."""
        (sizes, levels), size = self._knots, np.abs(score)
        beyond = (1 - levels[-1]) * (sizes[-1] / np.maximum(size, sizes[-1])) ** self.tail_power
        outside = np.where(size > sizes[-1], beyond, 1 - np.interp(size, [0, *sizes], [0, *levels]))
        return np.where(score < 0, outside / 2, 1 - outside / 2)


def _student_sizes(degrees: float, count: int) -> Array:
    return stdtrit(degrees, (1 + np.arange(1, count + 1) / (count + 1)) / 2)


def smoothed(sizes: Array) -> Array:
    """Sort them, and draw them toward the usual shape: the largest few of a small sample are mostly luck."""
    sizes, usual = np.sort(sizes), _student_sizes(_USUAL_DEGREES, len(sizes))
    own_mean, usual_mean = (np.minimum(x, 1.5 * np.quantile(x, LEVEL)).mean() for x in (sizes, usual))
    weight = _USUAL_ROWS / (_USUAL_ROWS + len(sizes))
    return sizes ** (1 - weight) * (usual * own_mean / usual_mean) ** weight


def skew_of(errors: Array) -> float:
    """Estimate the skew from the 5th and 95th percentiles, shrunk by what chance would give."""
    low, high = np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    skew = float((high + low) / (abs(high) + abs(low) or 1.0))
    shrinkage = max(0.0, 1 - _SKEW_BY_CHANCE / (len(errors) * skew**2 + 1e-300))
    return float(np.clip(skew * shrinkage, -_MOST_SKEW, _MOST_SKEW))
