"""Inverse prediction, as in a calibration: the value of one input, from measured responses.

The value is where the curve meets the reading. Its interval covers every value at which the reading would lie
inside the curve's band, so it misses the truth exactly as often as the band does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data import Structure
from fewfit.data.patterns import labels
from fewfit.messages import InputError, Message, _
from fewfit.models.calibration_band import CalibrationBand
from fewfit.models.readings import Readings
from fewfit.models.response import Response
from fewfit.models.uncertainty.scale import MOST_LOG, Scale
from fewfit.models.uncertainty.shape import check_level
from fewfit.runtime import checkpoint, working

# Both trade time for precision.
_STEPS = 200  # of the grid over the standards' range
_REFINEMENTS = 2
_END_STEPS = 20  # a choice: the curve goes on beyond an end with its mean slope over so many steps
_FOLLOWED = (0.5, 2, 8, 32, 128, 512)  # a choice: see `beyond`
_DISCORD = 2.5  # a choice, in widths of a 90% interval: eight standard deviations of normal noise
_CELLS_AT_ONCE = 400_000  # bounds the memory
MOST_CURVES = 2000  # a stated limit on the different settings of the other inputs


class Remark(IntEnum):
    """Why a reading has no plain answer. The first that applies is given."""

    UNREAD = 0
    LIMIT = 1
    SEVERAL = 2
    BELOW = 3
    ABOVE = 4
    UNREACHED = 5
    FLAT = 6
    DISCORDANT = 7
    NONE = 8

    @property
    def text(self) -> str:
        return (
            _("no reading"),
            _("the reading is only a limit"),
            _("several values give this reading"),
            _("below the standards"),
            _("above the standards"),
            _("no value gives this reading"),
            _("the curve is too flat here to set a limit"),
            _("the replicates disagree"),
            "",
        )[self]


class _Overlap(NamedTuple):
    """The part of each step of the grid in which a reading lies inside every band, as rows × steps."""

    enters: Array
    leaves: Array
    nearest: Array  # where it is nearest to the curves
    distances: Array  # from the curves there, in half-widths
    is_inside: Flags

    @classmethod
    def of(cls, misses: Array) -> "_Overlap":
        """Take rows × grid × responses of misses, in half-widths. Along a step they change linearly."""
        start, change = misses[:, :-1], np.diff(misses, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            edges = np.sort([(side - start) / np.where(change, change, 1e-300) for side in (-1, 1)], axis=0)
            nearest = np.nan_to_num(-np.sum(start * change, axis=2) / np.sum(change**2, axis=2)).clip(0, 1)
        enters, leaves = edges[0].max(axis=2).clip(0, None), edges[1].min(axis=2).clip(None, 1)
        is_inside = enters <= leaves
        # The straight extensions count only where they continue a stretch, or where there is no other.
        among_standards = is_inside[:, 1:-1].any(axis=1)
        is_inside[:, 0] &= ~among_standards | (leaves[:, 0] == 1)
        is_inside[:, -1] &= ~among_standards | (enters[:, -1] == 0)
        distances = np.where(is_inside, np.linalg.norm(start + nearest[..., None] * change, axis=2), np.inf)
        return cls(enters, leaves, nearest, distances, is_inside)

    @property
    def stretches(self) -> Indices:
        """The number of separate stretches in which each row's reading is inside."""
        continues = self.is_inside[:, :-1] & (self.leaves[:, :-1] == 1)
        return self.is_inside[:, 0] + np.sum(self.is_inside[:, 1:] & ~continues, axis=1)

    def limits(self, grid: Array) -> tuple[Array, Array]:
        """The first and the last value that is inside. One at the grid's end is open."""
        widths = np.diff(grid)
        lower = np.where(self.is_inside, grid[:-1] + self.enters * widths, np.inf).min(axis=1)
        upper = np.where(self.is_inside, grid[:-1] + self.leaves * widths, -np.inf).max(axis=1)
        last = grid[-1] - 1e-9 * widths[-1]
        return np.where(lower > grid[0], lower, -np.inf), np.where(upper < last, upper, np.inf)


@dataclass(frozen=True, eq=False)
class Inversion:
    responses: Sequence[Response]  # those that were measured
    structure: Structure
    column: int  # the input that is sought
    level: float
    beyond: float = 0.0  # ranges of the input, by which a law is followed past each end of its rows

    @cached_property
    def grid(self) -> Array:
        """The values to try: even steps, as many between the standards, and one far beyond either end."""
        ranges, seen = self.responses[0].predictor.ranges, self.responses[0].observed.X[:, self.column]
        low, high, shares = ranges.low[self.column], ranges.high[self.column], np.linspace(0, 1, _STEPS + 1)
        reach = self.beyond * (high - low)
        # An amount that was never negative stays so, since many laws have a pole there. A temperature in °C
        # may fall halfway to its own.
        predictor, floor = self.responses[0].predictor, 0.0
        if law := predictor.errors.law:
            floor = law.formula.zero_of(predictor.encoder.source == self.column) / 2
        low, high = max(low - reach, floor + 1e-9 * (low - floor) if low >= floor else -np.inf), high + reach
        inner = np.r_[
            np.linspace(low, high, _STEPS + 1), np.quantile(np.unique(seen[~np.isnan(seen)]), shares)
        ]
        inner = np.unique(inner.clip(low, high))
        inner = inner[np.r_[True, np.diff(inner) > 1e-9 * (high - low)]]
        return np.r_[2 * low - high, inner, 2 * high - low]

    @cached_property
    def bands(self) -> list[CalibrationBand | None]:
        """None stands for the usual interval, as with a law, a chance, other inputs or dependent rows."""
        structure, inputs = self.structure, self.responses[0].observed.X.shape[1]
        is_curve = inputs - len(structure.categories) == 1 and not (structure.grouping or structure.ordered)
        return [
            CalibrationBand.of(each, self.column)
            if is_curve and not (each.predictor.errors.law or each.predictor.network.logistic)
            else None
            for each in self.responses
        ]

    @property
    def knows_noise(self) -> bool:
        """Whether it can tell the noise from the model's error, and so knows what replicates gain."""
        return all(
            band or each.predictor.errors.law for band, each in zip(self.bands, self.responses, strict=True)
        )

    def solve(self, X: Array, readings: Readings) -> dict[str, np.ndarray]:
        """X's own column is ignored."""
        Y, repeats, sides = readings.values, readings.repeats, readings.sides
        check_level(self.level)
        X = self._at(X, np.zeros(len(X)))
        if (settings := labels(X)).max(initial=0) >= MOST_CURVES:
            raise InputError(
                "{setting.solve_for} takes up to {most:,} different settings of the other inputs.",
                most=MOST_CURVES,
            )
        found = np.full((4, len(X)), np.nan)
        order = np.argsort(settings, kind="stable")
        with working(Message("Reading the model backwards")) as activity:
            batches = 1 + len(X) * len(self.grid) * Y.shape[1] // _CELLS_AT_ONCE
            for rows in filter(len, np.array_split(order, batches)):
                checkpoint()
                found[:, rows] = self._followed(X[rows], Y[rows], repeats[rows], sides[rows])
                activity.done = (activity.done or 0) + len(rows) / max(len(X), 1)
        value, lower, upper, remark = found
        if len(averaged := np.flatnonzero((repeats > 1) & ~sides.any(axis=1))):
            within = np.nan_to_num(value, nan=self.grid.mean()).clip(*self.grid[[1, -2]])
            discordant = averaged[
                self._disagree(self._at(X, within)[averaged], readings.extremes[:, averaged])
            ]
            found[:3, discordant], remark[discordant] = np.nan, Remark.DISCORDANT
        in_range = remark == Remark.NONE
        for response in self.responses:
            in_range[in_range] = response.predictor.in_range(self._at(X, value)[in_range])
        texts = np.array([each.text for each in Remark], object)[remark.astype(int)]
        return {"prediction": value, "lower": lower, "upper": upper, "in_range": in_range, "remark": texts}

    def _disagree(self, X: Array, extremes: Array) -> Flags:
        """Flag the replicates that lie much further apart than single readings do at their setting."""
        widths = []
        for response, band in zip(self.responses, self.bands, strict=True):
            found = response.predictor.distribution(X)
            down, up = (band.around(found.prediction, np.ones(len(X))) if band else found).reaches()
            widths.append(up - down)
        least, greatest = map(self._on_scales, extremes)
        return np.asarray((greatest - least > _DISCORD * np.column_stack(widths)).any(axis=1))

    def _followed(self, X: Array, Y: Array, repeats: Array, sides: Indices) -> Array:
        """Follow a law ever further beyond its rows, until each answer and its interval lie within."""
        found = self._solve(X, Y, repeats, sides)
        if not all(each.predictor.errors.law for each in self.responses):
            return found
        ends = self.grid[[1, -2]]
        is_open = np.isin(found[3], [Remark.BELOW, Remark.ABOVE, Remark.FLAT, Remark.NONE])
        is_open &= ~((ends[0] <= found[1]) & (found[2] <= ends[1]))
        found[0, np.isin(found[3], [Remark.BELOW, Remark.ABOVE])] = np.nan  # those of a straight extension
        is_settled = np.zeros((3, len(X)), bool)
        for beyond in _FOLLOWED:
            if not len(rows := np.flatnonzero(is_open)):
                break
            wider = replace(self, beyond=beyond)
            (value, lower, upper, remark) = wider._solve(X[rows], Y[rows], repeats[rows], sides[rows])
            ends = wider.grid[[1, -2]]
            is_met = (ends[0] <= value) & (value <= ends[1])
            limits = np.where(lower < ends[0], -np.inf, lower), np.where(upper > ends[1], np.inf, upper)
            # A wider pass is coarser, so it gives only what the narrower ones could not.
            new = np.where(is_met, [value, *limits], np.nan)
            is_new = ~np.isnan(new) & ~is_settled[:, rows]
            found[:3, rows] = np.where(is_new, new, found[:3, rows])
            is_settled[:, rows] |= np.isfinite(new)
            is_open[rows] = (remark != Remark.SEVERAL) & ~(is_met & np.isfinite(limits[1] - limits[0]))
        found[3, (found[3] == Remark.FLAT) & np.isfinite(found[2] - found[1])] = Remark.NONE
        return found

    def _at(self, X: Array, values: Array) -> Array:
        return np.where(np.arange(X.shape[1]) == self.column, values[:, None], X)

    @cached_property
    def scales(self) -> list[Scale]:
        pairs = zip(self.bands, self.responses, strict=True)
        return [(band or response.predictor.errors).scale for band, response in pairs]

    def _on_scales(self, Y: Array) -> Array:
        """A reading of zero, which a log scale has no place for, lies far below every curve."""
        columns = [scale.apply(y) for scale, y in zip(self.scales, Y.T, strict=True)]
        return np.nan_to_num(np.column_stack(columns), nan=np.nan, neginf=-MOST_LOG)

    def _curves(self, X: Array, repeats: Array) -> tuple[Array, Array]:
        """Give the curves on their scales, as rows × grid × responses. They go on straight at their ends.

        And for each, how far its band reaches down, and how far up.
        """
        first, setting = np.unique(labels(X), return_index=True, return_inverse=True)[1:]
        inner = self.grid[1:-1]
        points = self._at(X[first].repeat(len(inner), axis=0), np.tile(inner, len(first)))
        level = self.level ** (1 / len(self.responses))  # so that all bands together have the level
        curves, reaches = [], []
        for response, band, scale in zip(self.responses, self.bands, self.scales, strict=True):
            if band:
                curve = response.predictor.point(points).reshape(len(first), -1)
                reach = band.around(curve[setting], repeats[:, None]).reaches(level)
            else:
                found = response.predictor.distribution(points)
                curve = found.prediction.reshape(len(first), -1)
                reach = found.reaches(level).reshape(2, len(first), -1)[:, setting]
                if law := response.predictor.errors.law:
                    noise = law.noise(response.predictor.encoder.transform(points)) / found.spread**2
                    reach = reach * np.sqrt(
                        1 - noise.reshape(len(first), -1)[setting] * (1 - 1 / repeats[:, None])
                    )
            curves.append(self._extended(scale.apply(curve))[setting])
            least = 1e-12 * np.ptp(scale.apply(response.observed.y))
            reaches.append(np.maximum(np.pad(np.abs(reach), ((0, 0), (0, 0), (1, 1)), "edge"), least))
        return np.stack(curves, axis=-1), np.stack(reaches, axis=-1)

    def _extended(self, curves: Array) -> Array:
        grid, inner = self.grid, self.grid[1:-1]

        def beyond(end: int, inward: int) -> Array:
            rise = curves[:, end] - curves[:, inward]
            return curves[:, end] + rise * (grid[end] - inner[end]) / (inner[end] - inner[inward])

        return np.c_[beyond(0, _END_STEPS), curves, beyond(-1, -1 - _END_STEPS)]

    def _solve(self, X: Array, Y: Array, repeats: Array, sides: Indices) -> Array:
        """The value, its limits, and the position of any remark."""
        grid, widths, (curves, reaches) = self.grid, np.diff(self.grid), self._curves(X, repeats)
        Y, rounding = self._on_scales(Y), 1e-9 * widths[0]
        halves = np.where(Y[:, None] < curves, reaches[0], reaches[1])
        misses = np.nan_to_num((Y[:, None] - curves) / halves)
        misses[np.isnan(curves)] = 1e100  # where a formula is undefined
        overlap = _Overlap.of(misses)
        lower, upper = overlap.limits(grid)
        is_extension = np.isin(np.arange(len(widths)), [0, len(widths) - 1])
        step = (overlap.distances + 1e-9 * is_extension).argmin(axis=1)  # a tie goes to the standards
        value = grid[step] + overlap.nearest[np.arange(len(X)), step] * widths[step]
        value = self._refined(X, Y, value, step, curves, halves)

        is_reached, is_unread = overlap.is_inside.any(axis=1), np.isnan(Y).all(axis=1)
        crossings = np.sum(np.diff(misses[:, 1:-1, 0] > 0, axis=1), axis=1) * (Y.shape[1] == 1)
        is_ambiguous, is_open = (overlap.stretches > 1) | (crossings > 1), np.isinf(upper - lower)
        # Far beyond a curve's end, only the side is known.
        evenly_scaled = misses * halves / halves.mean(axis=1, keepdims=True)
        closest = np.linalg.norm(evenly_scaled[:, 1:-1], axis=2).argmin(axis=1)
        is_below = np.where(is_reached, value < grid[1] - rounding, closest == 0)
        is_above = np.where(is_reached, value > grid[-2] + rounding, closest == len(grid) - 3)
        conditions = [is_unread, sides.any(axis=1), is_ambiguous, is_below, is_above, ~is_reached, is_open]
        remark = np.select(conditions, list(Remark)[: len(conditions)], Remark.NONE)

        # A reading that no standard could have given may lie anywhere beyond them, however the curve goes on.
        cases = [overlap.is_inside[:, 1:-1].any(axis=1), is_ambiguous, is_below, is_above]
        lower = np.select(cases, [lower, -np.inf, -np.inf, grid[-2]], np.nan)
        upper = np.select(cases, [upper, np.inf, grid[1], np.inf], np.nan)
        # The true reading lies beyond a limit, so the value may lie anywhere on that side.
        ways = sides * np.sign(curves[:, -2] - curves[:, 1])
        lower[(ways < 0).any(axis=1)], upper[(ways > 0).any(axis=1)] = -np.inf, np.inf
        is_at_an_end = np.isclose(value[:, None], grid[[0, -1]], 0, rounding).any(axis=1)
        value[sides.any(axis=1) | ~is_reached | is_ambiguous | is_at_an_end] = np.nan
        return np.r_[np.where(is_unread, np.nan, [value, lower, upper]), [remark]]

    def _refined(
        self, X: Array, Y: Array, value: Array, step: Indices, curves: Array, halves: Array
    ) -> Array:
        """Gauss-Newton steps on the model itself, within the grid's step."""
        grid, rows = self.grid, np.arange(len(X))
        half = halves[rows, step]
        slopes = (
            ~np.isnan(Y) * (curves[rows, step + 1] - curves[rows, step]) / np.diff(grid)[step, None] / half
        )
        is_inside = (step > 0) & (step < len(grid) - 2)
        for _round in range(_REFINEMENTS):
            predicted = np.column_stack([each.predictor.point(self._at(X, value)) for each in self.responses])
            gradient = np.nansum((Y - self._on_scales(predicted)) / half * slopes, axis=1)
            move = gradient / np.maximum(np.sum(slopes**2, axis=1), 1e-300)
            value = np.clip(value + move * is_inside, grid[step], grid[step + 1])
        return value
