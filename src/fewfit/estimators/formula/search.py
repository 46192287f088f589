"""The global search for a formula's parameters: Levenberg-Marquardt from many starts at once.

Parameters that enter linearly are solved exactly at every step: Golub and Pereyra's variable projection.
Arrays are starts × parameters × rows.
"""

from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices, evenly
from fewfit.data.expressions.tree import Tape
from fewfit.estimators.formula.curve import Curve, Optimum
from fewfit.estimators.formula.starts import Starts
from fewfit.messages import InputError
from fewfit.runtime import checkpoint

# Tuned: benchmarks/laws.py measures how often they reach the optimum.
_DRAWN, _FOLLOWED = 240, 32  # starts in one round
_STEPS, _STEPS_TO_HALVE = 40, 7
_MOST_ROUNDS = 40
_AGREEING = 0.5  # the share of the first round's starts that ends the search by reaching one optimum
_SAME = 1e-4  # a relative difference of sums of squares
_UNDERFLOW = 1e-300  # a sum of squares may lose so much, and a slope must not outgrow its scale
_EXTREME = 1e280  # a parameter so near the end of the floating-point range was stopped by it

# These bound the time.
_MOST_ROWS = 300
_POLISHED = 4
_HOPELESS = 4.0  # times the least sum of squares


def optima(curve: Curve, families: Indices, given: Array, rng: np.random.Generator) -> list[Optimum]:
    """Return the best optima, the best first. `given` has the user's starts, and NaN for the rest."""
    searched = curve
    if curve.expression.op == "log":  # relative errors have nearly the same optimum, and keep factors linear
        results = np.exp(curve.y)
        searched = replace(
            curve, expression=curve.expression.operands[0], y=results, weights=curve.weights / results
        )
    if len(curve.y) > _MOST_ROWS:
        searched = searched.take(np.lexsort([curve.y, *curve.X.T])[evenly(len(curve.y), _MOST_ROWS)])
    found, squares = _search(searched, families, given, rng)
    hopeful = found[(squares <= _HOPELESS * squares[0]) | (searched is not curve)]
    polished = sorted(map(curve.fit, hopeful[:_POLISHED]), key=lambda each: each.deviance)
    if not polished or polished[0].noise > 1e90:
        raise InputError(
            "The formula cannot be computed for every row, whatever its parameters. Look for a division by "
            "zero, or a logarithm or a root of a negative number."
        )
    sizes = np.abs(polished[0].parameters)
    if (
        not (sizes < _EXTREME).all()
        or ((sizes > 0) & (sizes < 1 / _EXTREME) & (curve.low != 0) & (curve.high != 0)).any()
    ):
        raise InputError(
            "A parameter is too large or too small to compute with. Count an input from a nearer zero, as in "
            "exp(-k*(year - 2000)), or bound the parameters."
        )
    return [_with_plain_signs(curve, polished[0]), *polished[1:]]


def rough_optimum(curve: Curve, rng: np.random.Generator) -> Optimum | None:
    """Follow a few starts, and polish none. That is enough to tell whether a simple law suits the rows."""
    projection = _Projection(curve)
    drawn = Starts(curve, np.arange(len(curve.low)), rng).fresh(_DRAWN)
    found, squares = projection.descend(projection.most_promising(drawn, _FOLLOWED // 4))
    if not np.isfinite(least := squares.min(initial=np.inf)):
        return None
    return Optimum(found[squares.argmin()], max(float(least / len(curve.y)) ** 0.5, 1e-150), np.nan)


def _with_plain_signs(curve: Curve, best: Optimum) -> Optimum:
    """A width that is only ever squared is given as positive."""
    before, count = curve.residuals(best.parameters), len(best.parameters)
    for flipped in (np.ones(count, bool), *np.eye(count, dtype=bool)):
        trial = np.where(flipped, np.abs(best.parameters), best.parameters)
        if (trial <= curve.high).all() and np.allclose(curve.residuals(trial), before, 0, 1e-9 * best.noise):
            best = best._replace(parameters=trial)
    return best


def _search(curve: Curve, families: Indices, given: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Unless the starts agree, go on until as many rounds gain nothing as there are nonlinear parameters."""
    projection, starts = _Projection(curve), Starts(curve, families, rng)
    found, squares = np.empty((0, len(families))), np.empty(0)
    patience, idle = len(set(families[projection.nonlinear])), 0
    for round_number in range(_MOST_ROUNDS):
        checkpoint()
        drawn = starts.fresh(_DRAWN if patience else 1)
        if not round_number:
            drawn[::2] = np.where(np.isnan(given), drawn[::2], given)
        chosen = [projection.most_promising(drawn, _FOLLOWED // (2 if len(found) else 1))]
        if len(found):
            parents = found[np.minimum(rng.geometric(0.5, _DRAWN), len(found)) - 1]
            chosen.append(projection.most_promising(starts.varied(parents), _FOLLOWED // 2))
        elif not np.isnan(given).all():
            chosen.append(drawn[:1])
        reached, sums = projection.descend(np.vstack(chosen))
        idle = 0 if sums.min() < (1 - _SAME) * squares.min(initial=np.inf) - projection.rounding else idle + 1
        found, squares = _distinct(np.vstack([found, reached]), np.append(squares, sums))
        is_agreed = not round_number and np.mean(sums <= (1 + _SAME) * squares[0]) >= _AGREEING
        if idle >= patience or is_agreed:
            break
    return found, squares


def _distinct(found: Array, squares: Array) -> tuple[Array, Array]:
    order = np.argsort(squares, kind="stable")
    found, squares = found[order], squares[order]
    with np.errstate(invalid="ignore"):
        is_new = np.r_[True, np.diff(squares) > _SAME * squares[:-1]]
    return found[is_new], squares[is_new]


class _Projection:
    def __init__(self, curve: Curve) -> None:
        self._curve, self.linear = curve, list[int]()
        for at, slope in enumerate(curve.derivatives):
            is_free = np.isinf(curve.low[at]) and np.isinf(curve.high[at])
            if is_free and {at, *self.linear}.isdisjoint(slope.leaves("parameter")):
                self.linear.append(at)
        self.nonlinear = [at for at in range(len(curve.low)) if at not in self.linear]
        self._values = Tape([curve.expression, *(curve.derivatives[at] for at in self.linear)])
        self._slopes = Tape([curve.derivatives[at] for at in self.nonlinear])
        waves = [each.operands[0] for each in curve.expression.walk() if each.op in ("sin", "cos")]
        self._phases = Tape([each for each in waves if each.leaves("input") and each.leaves("parameter")])
        self.rounding = 1e-22 * float(np.sum((curve.y * curve.weights) ** 2))

    def _computed(self, tape: Tape, starts: Array) -> Array:
        values = tape(input=self._curve.X.T, parameter=starts.T[..., None])
        found = np.empty((len(starts), len(values), len(self._curve.y)))
        for at, each in enumerate(values):
            found[:, at] = each * self._curve.weights
        return found

    def _solved(self, starts: Array) -> tuple[Array, Array, Array, Array]:
        """Solve the linear parameters. Return the starts, their sums of squares, residuals and bases."""
        starts = starts.copy()
        starts[:, self.linear] = 0
        values = self._computed(self._values, starts)
        is_defined = np.isfinite(sizes := np.abs(values).max(axis=2) * len(self._curve.y) ** 0.5).all(axis=1)
        values[~is_defined], sizes = 0, np.where(is_defined[:, None] & (sizes > 0), sizes, 1)[:, 1:]
        residuals = (self._curve.y * self._curve.weights - values[:, 0])[:, None]
        bases = values[:, 1:] / sizes[..., None]
        amounts = _regressed(bases, residuals, 1e-14)
        starts[:, self.linear] = amounts[:, 0] / sizes
        residuals -= amounts @ bases
        squares = np.vecdot(residuals, residuals)[:, 0] * np.where(self._is_alias(starts), 2 * _HOPELESS, 1)
        is_defined &= np.isfinite(starts).all(axis=1)
        return starts, np.where(is_defined, squares, np.inf), residuals, bases

    def _is_alias(self, starts: Array) -> Flags:
        """A wave that turns by more than π between the nearest rows has a slower twin that fits as well."""
        found = np.zeros(len(starts), bool)
        for phases in self._phases(input=self._curve.X.T, parameter=starts.T[..., None]):
            turns = np.diff(np.sort(phases))
            found |= turns.min(axis=1, where=turns > 0, initial=np.inf) > np.pi
        return found

    @np.errstate(all="ignore")
    def most_promising(self, starts: Array, count: int) -> Array:
        """Take every other one from further down, since the best starts often share one wrong valley."""
        starts = _distinct(*self._solved(starts)[:2])[0]
        half = count // 2
        later = starts[half : max(count, len(starts) // 2)]
        return np.vstack([starts[:half], later[evenly(len(later), half)]])

    @np.errstate(all="ignore")
    def descend(self, starts: Array) -> tuple[Array, Array]:
        curve, (found, squares, residuals, bases) = self._curve, self._solved(starts)
        damping, scales = np.full(len(found), 0.1), np.zeros((len(found), len(self.nonlinear)))
        live = np.flatnonzero(np.isfinite(squares) & bool(self.nonlinear))
        for step in range(1, _STEPS + 1):
            if not len(live):
                break
            slopes = self._computed(self._slopes, found[live])
            slopes[~(np.abs(slopes) < 1e150)] = 0
            slopes -= _regressed(bases[live], slopes, 1e-14) @ bases[live]
            # As in MINPACK, a scale shrinks only slowly, so that an idle parameter does not run off.
            scales[live] = np.maximum(scales[live] / 2, np.sqrt(np.vecdot(slopes, slopes) + _UNDERFLOW))
            moves = _regressed(slopes / scales[live, :, None], residuals[live], damping[live, None, None])
            trial = found[live]
            trial[:, self.nonlinear] += moves[:, 0] / scales[live]
            solved = self._solved(trial.clip(curve.low, curve.high))
            gains = 1 - solved[1] / squares[live]
            for kept, new in zip((found, squares, residuals, bases), solved, strict=True):
                kept[live[gains > 0]] = new[gains > 0]
            damping[live] = np.maximum(damping[live] * np.where(gains > 0, 0.2, 8), 1e-13)
            live = live[~(np.abs(gains) < _SAME / 30) & (damping[live] < 1e5)]
            if not step % _STEPS_TO_HALVE:
                live = live[np.argsort(squares[live])[: max(3, len(live) // 2)]]
        return found, squares


def _regressed(bases: Array, targets: Array, ridge: Array | float) -> np.ndarray:
    """Give each target's coefficients on bases of at most unit length."""
    return np.linalg.solve(bases @ bases.mT + ridge * np.eye(bases.shape[1]), bases @ targets.mT).mT
