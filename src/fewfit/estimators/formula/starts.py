"""Random starting values that suit the formula and the table, whatever their units.

Each part of a formula has a size at which it matters: the whole is near a result, a term is near the term
beside it, and an exponent is near 1. A draw picks a row and such a wish, and solves it for one parameter.
"""

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.expressions.tree import Expression, Tape
from fewfit.estimators.formula.curve import Curve

_SWEEPS = 2  # over the parameters, since each one's size depends on the others'


class Starts:
    def __init__(self, curve: Curve, families: Indices, rng: np.random.Generator) -> None:
        """The parameters of one family, which are one name's levels, start alike."""
        self._curve, self._families, self._rng = curve, families, rng
        self._tape = Tape([curve.expression])
        self._paths: dict[int, list[list[tuple[Expression, int]]]] = {family: [] for family in families}
        self._find_paths(curve.expression, [])

    def _find_paths(self, part: Expression, path: list[tuple[Expression, int]]) -> None:
        """Find the ways from the top down to each family, as each part and the operand that is taken."""
        owners = set(self._families[part.leaves("parameter")])
        if part.op == "parameter" or (len(owners) == 1 and len(part.leaves("parameter")) > 1):
            self._paths[owners.pop()].append(path)
        elif owners:
            for at, operand in enumerate(part.operands):
                self._find_paths(operand, [*path, (part, at)])

    def fresh(self, count: int) -> Array:
        starts = np.ones((count, len(self._families)))
        for _ in range(_SWEEPS):
            for family in self._rng.permutation(list(self._paths)):
                self._redraw(starts, family, np.ones((count, 1), bool))
        return starts

    def varied(self, starts: Array) -> Array:
        """Draw some parameters again, and keep the rest."""
        starts, shape = starts.copy(), (len(starts), 1)
        shares = self._rng.choice([1, 2, 3], shape) / (len(self._paths) + 1)
        for family in self._rng.permutation(list(self._paths)):
            levels = self._rng.random(starts.shape) < np.where(self._rng.random(shape) < 0.5, 1, 0.3)
            self._redraw(starts, family, (self._rng.random(shape) < shares) & levels)
        return starts

    @np.errstate(all="ignore")
    def _redraw(self, starts: Array, family: int, chosen: np.ndarray) -> None:
        curve, rng, count = self._curve, self._rng, len(starts)
        rows = rng.integers(len(curve.y), size=count)
        values = self._tape.every_value(input=curve.X[rows].T, parameter=starts.T)
        drawn, ways = self._sizes(count, -2, 2), rng.integers(len(self._paths[family]), size=count)
        for way, path in enumerate(self._paths[family]):
            wish = curve.y[rows]
            for part, at in path:
                operands = [values[self._tape.places[each]] for each in part.operands]
                wish = self._passed_on(part, at, wish, operands[1 - at] if len(operands) > 1 else 0.0)
            drawn = np.where((ways == way) & np.isfinite(wish) & (wish != 0), wish, drawn)
        for at in np.flatnonzero(self._families == family).tolist():
            own = self._inside(drawn, curve.low[at], curve.high[at])
            starts[:, at] = np.where(chosen[:, at % chosen.shape[1]], own, starts[:, at])

    def _passed_on(self, part: Expression, at: int, wish: Array, other: Array | float) -> Array:
        """Turn the wish for a part into one for its operand: by inverting it, or by the part's own scale."""
        count = len(wish)
        match part.op, at:
            case "negate", _:
                return -wish
            case "multiply", _:
                return wish / other
            case "divide", _:
                return other / wish if at else wish * other
            case "add" | "subtract", _:
                sign = 1 if part.op == "add" else -1
                exact = sign * (wish - other) if at else wish - sign * other
                beside = other * self._sizes(count, -1.5, 1.5)
                return self._any_of(exact, wish * self._sizes(count, -1, 0.5), beside, -sign * other)
            case "power", 0:
                root = np.abs(wish) ** np.divide(1, other)
                if part.operands[1].op == "number":
                    return root * (self._sizes(count, 0, 0) if other % 1 == 0 else 1)
                return self._any_of(root, np.abs(self._sizes(count, -1, 1)))
            case "power", 1:
                return self._any_of(
                    *[self._sizes(count, -1, 0.7)] * 3, np.log(np.abs(wish)) / np.log(np.abs(other))
                )
            case "exp", _:
                return self._any_of(*[self._sizes(count, -1, 1.3)] * 3, np.log(np.abs(wish)))
            case "log" | "log10", _:
                return self._any_of(
                    (np.e if part.op == "log" else 10) ** wish, np.abs(self._sizes(count, -1, 1))
                )
            case "sqrt", _:
                return wish**2
            case "sin" | "cos", _:  # up to the fastest wave that the rows could show
                return np.pi * len(self._curve.y) ** self._rng.uniform(-0.2, 1, count)
            case "min" | "max", _:
                return self._any_of(wish, other)
            case "abs", _:
                return wish * self._sizes(count, 0, 0)
        return self._sizes(count, -1, 1)

    def _sizes(self, count: int, low: float, high: float) -> Array:
        """Draw numbers of either sign, evenly between two powers of ten."""
        return np.copysign(10 ** self._rng.uniform(low, high, count), self._rng.random(count) - 0.35)

    def _any_of(self, first: Array, *others: Array | float) -> Array:
        return np.choose(self._rng.integers(1 + len(others), size=len(first)), [first, *others])

    def _inside(self, drawn: Array, low: float, high: float) -> Array:
        if np.isfinite(high - low):
            others = self._rng.uniform(low, high, len(drawn))
        else:
            others = low + np.abs(drawn) if np.isfinite(low) else high - np.abs(drawn)
        return np.where((low <= drawn) & (drawn <= high), drawn, others)
