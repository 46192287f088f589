"""The settings that the user allows: a box, linear constraints, steps and categories."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import cell_text
from fewfit.data.statements.constraints import Constraint
from fewfit.messages import InputError, Message

# Tolerances, as shares of a constraint's sweep, which is how far its left side can move within the box.
_TOLERANCE = 1e-12
_STRICT_MARGIN = 1e-6
# These trade time for precision.
_PROJECTION_ROUNDS = 40
_MILP_OPTIONS = {"node_limit": 2000, "mip_rel_gap": 0.2}

_NAMED_INPUTS = 12  # in a message
_FEWEST_VALUES = 20  # a choice: that rounding leaves in a range, even if the table has only −1, 0 and 1

ROUNDED_SUM = 0.02  # a choice: the slack of an equality in a user's own row, as a share of its range


@dataclass(frozen=True)
class Space:
    """Rows are as `Schema.values` gives them. A fixed input has `low` equal to `high`."""

    low: Array
    high: Array
    categorical: Flags
    discrete: Flags  # a category, a whole number or a dial with steps, and not fixed
    constraints: tuple[Constraint, ...]
    origins: Array  # of the logarithm, for an input that spans decades; else NaN
    steps: Array | float = 1.0  # of a discrete input, from `low`
    last_digits: Array | float = 0.0  # the place of each input's last digit in the table, such as 0.1

    @cached_property
    def span(self) -> Array:
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    @cached_property
    def equal(self) -> Flags:
        return np.array([constraint.relation == "=" for constraint in self.constraints], dtype=bool)

    @cached_property
    def tied(self) -> Flags:
        """The inputs that some constraint names."""
        return np.asarray(self._system[0].any(axis=0))

    @cached_property
    def _system(self) -> tuple[Array, Array, Array]:
        """Weights and limits on x − low, in units of each constraint's sweep, and their rounding errors."""
        weights = np.array([each.weights for each in self.constraints]).reshape(-1, len(self.low))
        limits = np.array([each.limit for each in self.constraints]) - weights @ self.low
        sweeps = np.abs(weights) @ (self.high - self.low)
        sweeps[sweeps == 0] = 1
        rounding = _TOLERANCE + 1e-15 * np.abs(weights) @ (np.abs(self.low) + np.abs(self.high)) / sweeps
        strict = np.array([each.relation == "<" for each in self.constraints])
        return weights / sweeps[:, None], limits / sweeps - strict * _STRICT_MARGIN, rounding

    def excess(self, X: Array) -> Array:
        """Measure how far each left side is over its limit, as rows × constraints."""
        weights, limits, _ = self._system
        return (X - self.low) @ weights.T - limits

    def allows(self, X: Array, slack: float = 0.0) -> Flags:
        """`slack` is for measured rows, whose sums are rounded."""
        excess = self.excess(X)
        met = np.where(self.equal, np.abs(excess) - slack, excess) <= self._system[2]
        return np.asarray(np.c_[met, self.low <= X, self.high >= X].all(axis=1))

    def shares(self, X: Array) -> Array:
        """Give each value as a share of its input's range, on its own scale."""
        low, high = self._scaled(self.low), self._scaled(self.high)
        return (self._scaled(X) - low) / np.where(high > low, high - low, 1)

    def at(self, shares: Array) -> Array:
        """The inverse of `shares`. An input at its limit is given exactly."""
        low, high, logged = self._scaled(self.low), self._scaled(self.high), np.isfinite(self.origins)
        X = low + shares * (high - low)
        X[..., logged] = np.exp(X[..., logged]) + self.origins[logged]
        return np.select(
            [(np.abs(shares) < 1e-9) | (high == low), np.abs(shares - 1) < 1e-9], [self.low, self.high], X
        )

    def _scaled(self, X: Array) -> Array:
        return np.where(np.isfinite(self.origins), np.log(np.fmax(X - self.origins, 1e-300)), X)

    def spread(self, uniform: Array) -> Array:
        """Make rows of numbers from 0 to 1. Half a step past each end gives end values their full share."""
        half_step = 0.5 * self.discrete * self.steps * np.isnan(self.origins) / self.span
        return self.at(uniform * (1 + 2 * half_step) - half_step)

    def distances(self, X: Array, x: Array) -> Array:
        """Measure from each row to x, in a box of side 1. Two categories are 1 apart."""
        return np.linalg.norm(np.where(self.categorical, x != X, self.shares(X) - self.shares(x)), axis=1)

    def grain(self, X: Array, digits: int = 3) -> Array:
        """Return each value's unit of rounding: the table's last digit, up to `digits` of the range."""
        size = np.where(np.isfinite(self.origins), np.fmax(X - self.origins, 1e-200), self.span)
        finest, coarsest = 10 ** np.floor(np.log10([size / 10 ** (digits - 1), size / _FEWEST_VALUES]))
        return np.where(self.discrete, self.steps, np.clip(self.last_digits, finest, coarsest))

    def tidy(self, X: Array, digits: int = 3) -> Array:
        """Round values to the `grain`, as someone would set them, wherever the constraints allow that."""
        movable = (self.high > self.low) & ~self.discrete
        for column in np.flatnonzero(movable):
            x, ends = X[:, column], (self.low[column], self.high[column])
            rounded, grain, movable[column] = X.copy(), self.grain(X, digits)[:, column], False
            nearest = without_dust(np.round(x / grain) * grain).clip(*ends)
            rounded[:, column] = np.where(np.isin(x, ends), x, nearest)
            rounded = self._project(rounded, movable)
            X = np.where(self.allows(rounded)[:, None], rounded, X)
        return X + 0.0

    def on_steps(self, X: Array) -> Array:
        """Move each discrete input to its nearest step."""
        counts = np.round((X - self.low) / self.steps)
        # Sums are rounded at the size of their terms, so that −0.3 + 3 × 0.1 is 0.
        stepped = without_dust(self.low + counts * self.steps, np.abs(self.low) + np.abs(self.high))
        return np.where(self.discrete, stepped.clip(self.low, self.high), X)

    def repair(self, X: Array) -> Array:
        """Move each row to a near one that is allowed. Rows for which that fails are dropped."""
        X = np.clip(X, self.low, self.high)
        movable = self.high > self.low
        X = self._project(X, movable)
        X = np.where(self.tied, X, self.on_steps(X))
        # Discrete inputs are rounded one by one, and the inputs that remain make up for each rounding.
        for column in np.flatnonzero(self.discrete & self.tied):
            X[:, column], movable[column] = self.on_steps(X)[:, column], False
            X = self._project(X, movable)
        return X[self.allows(X)] + 0.0

    def _project(self, X: Array, movable: Flags) -> Array:
        """Project onto each broken constraint in turn, moving only inputs that have room to move."""
        for _ in range(_PROJECTION_ROUNDS):
            broken = ~self.allows(X)
            if not broken.any():
                break
            rows = X[broken]
            for index, weights in enumerate(self._system[0]):
                excess = self.excess(rows)[:, index]
                excess = excess if self.equal[index] else np.maximum(excess, 0)
                room = np.where(excess[:, None] * weights > 0, rows > self.low, rows < self.high)
                direction = weights * self.span**2 * (room & movable)
                step = excess / np.maximum(direction @ weights, 1e-30)
                rows = np.clip(rows - step[:, None] * direction, self.low, self.high)
            if np.array_equal(rows, X[broken]):
                break
            X[broken] = rows
        return X

    def nearest(self, x: Array) -> Array | None:
        """The allowed row nearest to x, or None if there is none. Slower than `repair`, but more reliable."""
        weights, limits, _ = self._system
        # The unknowns are the steps from `low`, then each one's distance from x.
        unit = np.where(self.discrete, self.steps, self.span)
        count, goal = len(x), np.clip(x - self.low, 0, self.high - self.low) / unit
        eye, scale = np.eye(count), 1e3  # scaled so that the solver's tolerance is under the strict margin
        rules = [
            LinearConstraint(np.block([[eye, -eye], [-eye, -eye]]), ub=np.r_[goal, -goal]),
            LinearConstraint(
                scale * np.c_[weights * unit, np.zeros_like(weights)],
                np.where(self.equal, scale * limits, -np.inf),
                scale * limits,
            ),
        ]
        result = milp(
            np.r_[np.zeros(count), unit / self.span],
            constraints=rules,
            integrality=np.r_[self.discrete, np.zeros(count)],
            bounds=Bounds(0, np.r_[np.round((self.high - self.low) / unit, 9), np.full(count, np.inf)]),
            options=dict(_MILP_OPTIONS),
        )
        if result.x is None:
            return None
        row = self.on_steps(np.clip(self.low + result.x[:count] * unit, self.low, self.high))
        return self._project(row[None], (self.high > self.low) & ~self.discrete)[0]


def without_dust(values: Array, size: Array | None = None) -> Array:
    """Round to 14 digits of each value or of its `size`, so that 3 × 0.1 is 0.3."""
    size = np.abs(values) if size is None else size
    scale = 10 ** np.clip(13 - np.floor(np.log10(size + 1e-300)), 0, 22)  # larger powers are not exact
    return np.where(scale < 1e22, np.round(values * scale) / scale, values) + 0.0


def check_possible(space: Space, names: list[str]) -> None:
    """If the constraints are impossible, name a set of them in which each one is part of the conflict."""
    if not space.constraints or space.nearest(space.low) is not None:
        return
    needed = list(space.constraints)
    for position in reversed(range(len(needed))):
        others = tuple(needed[:position] + needed[position + 1 :])
        if replace(space, constraints=others).nearest(space.low) is None:
            del needed[position]
    involved = np.flatnonzero(np.any([constraint.weights for constraint in needed], axis=0))
    limits: list[Message | str] = []
    for index in involved[:_NAMED_INPUTS]:
        span = f"{names[index]} {cell_text(space.low[index])}…{cell_text(space.high[index])}"
        if not space.discrete[index]:
            limits.append(span)
        elif (step := float(space.grain(space.low)[index])) == 1:
            limits.append(Message("{name} in whole numbers", name=span))
        else:
            limits.append(Message("{name} in steps of {step}", name=span, step=cell_text(step)))
    raise InputError(
        "The constraints are impossible: no setting meets {texts} with {limits}. Loosen one, or widen a "
        "range with {setting.ranges} and {setting.extrapolate}.",
        texts=[f"“{text}”" for text in dict.fromkeys(constraint.text for constraint in needed)],
        limits=limits,
    )
