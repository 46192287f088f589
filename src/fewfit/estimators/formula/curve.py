"""A formula with the rows that it is fitted to, and its nearest optimum from a given start."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, minimize_scalar
from scipy.special import log_ndtr

from fewfit._utils.arrays import Array, Indices
from fewfit.data.expressions.calculus import derivative
from fewfit.data.expressions.tree import Expression, Tape, leaf
from fewfit.models.uncertainty.distribution import mean_beyond

_PRECISE = 1e-15  # the tolerances of the last fit, which certified values need
_UNDEFINED = 1e100  # stands for a residual that cannot be computed
_NOISE_SPAN = 4.0  # how far a censored fit's log noise may lie from that of the limits taken as values


class Optimum(NamedTuple):
    parameters: Array
    noise: float  # the likeliest standard deviation of a weighted residual
    deviance: float  # −2 log likelihood, apart from a constant


@dataclass(frozen=True, eq=False)
class Curve:
    expression: Expression  # whose inputs and parameters are positions
    X: Array
    y: Array
    weights: Array  # one over each row's standard deviation
    sides: Indices  # 1 where the truth lies above y, −1 where below, and else 0
    low: Array  # of each parameter
    high: Array

    @cached_property
    def derivatives(self) -> list[Expression]:
        return [derivative(self.expression, leaf("parameter", at)) for at in range(len(self.low))]

    @cached_property
    def _tapes(self) -> tuple[Tape, Tape]:
        return Tape([self.expression]), Tape(self.derivatives)

    def take(self, rows: Indices) -> "Curve":
        return replace(
            self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows], sides=self.sides[rows]
        )

    @np.errstate(all="ignore")
    def residuals(self, parameters: Array) -> Array:
        """Give the weighted excess of the formula over each result."""
        found = (self._tapes[0](input=self.X.T, parameter=parameters)[0] - self.y) * self.weights
        return np.where(np.abs(found) < _UNDEFINED, found, _UNDEFINED)

    @np.errstate(all="ignore")
    def jacobian(self, parameters: Array) -> Array:
        """Give the residuals' derivatives. That of 0^b is 0·log 0, whose limit is 0."""
        found = np.array(
            [each * self.weights for each in self._tapes[1](input=self.X.T, parameter=parameters)]
        ).T
        return np.where(np.isfinite(found), found, 0)

    def fit(self, start: Array) -> Optimum:
        """Find the nearest maximum of the likelihood, for normal errors."""
        exact = np.count_nonzero(self.sides == 0)
        as_exact = replace(self, sides=0 * self.sides) if self.sides.any() else self
        parameters, squares = as_exact.descend(start)
        noise = max(
            np.sqrt(squares / len(self.y)), 1e-15 * float(np.abs(self.y * self.weights).max()), 1e-150
        )
        if not self.sides.any():
            return Optimum(parameters, noise, exact * (2 * np.log(noise) + 1))
        found = [Optimum(parameters, noise, np.inf)]

        def deviance(log_noise: float) -> float:
            best, squares = self.descend(
                min(found, key=lambda each: each.deviance).parameters, np.exp(log_noise)
            )
            found.append(Optimum(best, np.exp(log_noise), squares + 2 * exact * log_noise))
            return found[-1].deviance

        minimize_scalar(deviance, bounds=np.log(noise) + np.array([-_NOISE_SPAN, _NOISE_SPAN]))
        return min(found, key=lambda each: each.deviance)

    def descend(self, start: Array, noise: float = 1.0, held: int | None = None) -> tuple[Array, float]:
        """Minimise the sum of squares, in which a limit's square is −2 log of its chance."""
        free, is_limit = np.arange(len(start)) != held, self.sides != 0
        sides = self.sides[is_limit]
        # In units of the start, so that tolerances and steps mean the same in any units of the table.
        units = np.where(start == 0, 1.0, np.abs(start))[free]

        def whole(scaled: Array) -> Array:
            parameters = start.copy()
            parameters[free] = scaled * units
            return parameters

        def residuals(scaled: Array) -> Array:
            found = self.residuals(whole(scaled)) / noise
            found[is_limit] = np.where(
                found[is_limit] * noise < _UNDEFINED,
                np.sqrt(-2 * log_ndtr(sides * found[is_limit])),
                _UNDEFINED,
            )
            return found

        def jacobian(scaled: Array) -> Array:
            found = self.jacobian(whole(scaled))[:, free] * units / noise
            if len(sides):
                margins = sides * self.residuals(whole(scaled))[is_limit] / noise
                slopes = -sides * mean_beyond(-margins) / np.sqrt(1e-300 - 2 * log_ndtr(margins))
                found[is_limit] *= slopes[:, None]
            return found

        with np.errstate(all="ignore"):
            scaled, bounds = start[free] / units, (self.low[free] / units, self.high[free] / units)
            if free.any():
                is_plain = np.isinf(bounds).all() and len(scaled) <= len(self.y)
                scaled = least_squares(
                    residuals,
                    scaled.clip(*bounds),
                    jacobian,
                    bounds,
                    "lm" if is_plain else "trf",
                    x_scale="jac",
                    ftol=_PRECISE,
                    xtol=_PRECISE,
                    gtol=_PRECISE if is_plain else None,
                    max_nfev=100 * len(scaled),
                ).x
            return whole(scaled), float(np.sum(residuals(scaled) ** 2))
