"""A fitted formula, and how far a new result may lie from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data.expressions.tree import Expression, Tape, leaf


@dataclass(frozen=True)
class Formula:
    expression: Expression  # whose inputs and parameters are positions
    parameters: Array
    # Stands in where the formula is undefined, so that a score counts it as a miss. `predict` gives NaN.
    stand_in: float
    names: tuple[str, ...] = ()  # of the parameters, and only ever shown

    @cached_property
    def _tape(self) -> Tape:
        return Tape([self.expression])

    def values(self, Z: Array, parameters: Array | None = None) -> Array:
        """Compute it for each row. Where it is undefined, it is NaN."""
        (found,) = self._tape(input=Z.T, parameter=self.parameters if parameters is None else parameters)
        return np.where(np.isfinite(found), found, np.nan) + np.zeros(len(Z))

    def zero_of(self, columns: Flags) -> float:
        """Find where an input is counted from, as T + 273.15 is from −273.15."""
        inputs = {leaf("input", at) for at in np.flatnonzero(columns).tolist()}
        sums = (each.operands for each in self.expression.walk() if each.op == "add")
        return -max(
            (b.value for pair in sums for a, b in (pair, pair[::-1]) if a in inputs and b.op == "number"),
            default=0.0,
        )

    def predict(self, Z: Array) -> Array:
        return np.nan_to_num(self.values(Z), nan=self.stand_in)


@dataclass(frozen=True)
class FormulaSpread:
    """The noise and the parameters' uncertainty, by the delta method, on the scale that the formula gives.

    variance = constant + proportional·f² + Σ (gain · (f(parameters + step) − f(parameters − step)))²
    """

    formula: Formula
    constant: float
    proportional: float
    steps: Array  # one short step along each independent direction of the parameters' errors
    gains: Array  # from the difference over each, to one standard error

    def noise(self, Z: Array) -> Array:
        return self.constant + self.proportional * self.formula.predict(Z) ** 2

    def __call__(self, Z: Array) -> Array:
        variance, formula = self.noise(Z), self.formula
        for step, gain in zip(self.steps, self.gains, strict=True):
            ahead, behind = (formula.values(Z, formula.parameters + way * step) for way in (1, -1))
            variance += np.nan_to_num(gain * (ahead - behind)) ** 2
        return np.sqrt(variance)
