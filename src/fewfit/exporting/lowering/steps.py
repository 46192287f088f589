"""The steps of a forecast, and a soft sensor, as functions of a window of history."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Indices
from fewfit.exporting.lowering.model import assess, point
from fewfit.exporting.program import (
    Function,
    Program,
    Value,
    apply,
    clip,
    exp,
    isnan,
    join,
    sqrt,
    square,
    where,
)
from fewfit.models.forecaster import Forecaster
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.cycle import Cycle
from fewfit.models.steps.step import Filter, Gather


def _or_one(divisor: Value) -> Value:
    """Adding 1e-300 would not do: ONNX Runtime takes that for 0, and drops the sum."""
    return where(divisor.equals(0), 1, divisor)


def _or_zero(value: Value) -> Value:
    return where(isnan(value), 0, value)


@dataclass(frozen=True, eq=False)
class WindowLayout:
    program: Program
    cells: Indices  # rows × columns: where each lies in the flattened window
    origin: int  # the row
    hour: int | None  # where the origin's hour of the week lies, if the window has one
    size: int

    def _function(self, name: str, about: str) -> tuple[Function, Value]:
        f = self.program.function(name, about)
        return f, f.parameter("window", self.size)

    def _gathered(self, f: Function, window: Value, gather: Gather, *likeness: Value) -> Value:
        """A gather with a cycle needs the `likeness` of its earlier cycles."""
        # An input of the seasonal profile is read at the origin here, and replaced below.
        is_profile = np.arange(len(gather.offsets)) >= gather.plain.stop
        offsets = np.where(is_profile, 0, gather.offsets)
        lagged = f.let("lagged", f.take(window, "lags", self.cells[self.origin + offsets, gather.columns]))
        latest = f.let("latest", f.take(window, "latest", self.cells[self.origin, gather.columns]))
        x = f.let("x", where(f.constant("relative", gather.relative).equals(1), lagged - latest, lagged))
        if not gather.cycle:
            return x
        profile = f.let(
            "earlier",
            self._profile(gather.cycle, gather.offsets[is_profile], gather.columns[is_profile])(
                window, *likeness
            ),
        )
        placed = f.let("placed", f.take(profile, "places", np.maximum(np.cumsum(is_profile) - 1, 0)))
        return f.let("with_profile", where(f.constant("in_cycle", is_profile).equals(1), placed, x))

    def _likeness(self, cycle: Cycle) -> Function:
        f, window = self._function(
            "likeness", "The weight of each earlier cycle, by how like this one it is."
        )
        starts = self.origin + cycle.starts
        now = f.let("now", f.take(window, "now", self.cells[self.origin + cycle.recent, -1]))
        misses = now.column() - f.take(window, "before", self.cells[starts + cycle.recent[:, None], -1])
        fading = where(isnan(misses), 0, f.constant("fading", cycle.fading).column())
        total = f.let("total", fading.reduce("sum"))
        seen = f.let("seen", where(total.equals(0), 0, 1))
        level = f.let("level", (fading * _or_zero(misses)).reduce("sum") / _or_one(total))
        squares = f.let("squares", (fading * square(_or_zero(misses))).reduce("sum") / _or_one(total))
        distances = f.let("distances", squares - cycle.level_discount * square(level))
        usual = f.let("usual", distances.reduce("sum") / clip(f.let("count", seen.reduce("sum")), 1, np.inf))
        unlike = distances / _or_one(usual)
        if cycle.days is not None and self.hour is not None:
            day = f.let("day", apply("floor", (window.item(self.hour) + cycle.lead) / 24))
            today, then = (
                apply("floor", (each - 7 * apply("floor", each / 7)) / 5)
                for each in (day, day - f.constant("days", cycle.days))
            )
            unlike += cycle.other_day * f.let("other", _or_zero(apply("abs", today - then)))
        return f.returns(
            f.let("weights", seen * f.constant("priors", cycle.priors) * exp(-cycle.sharpness * unlike))
        )

    def _profile(self, cycle: Cycle, offsets: Indices, columns: Indices) -> Function:
        f, window = self._function("profile", "The seasonal profile: a weighted mean of earlier cycles.")
        weights, starts = f.parameter("weights", len(cycle.starts)), self.origin + cycle.starts
        bases = self.cells[np.where(offsets == 0, self.origin, starts[:, None]), columns]
        moves = f.take(window, "then", self.cells[starts[:, None] + offsets, columns]) - f.take(
            window, "bases", bases
        )
        moved = f.let("moved", (_or_zero(moves) * weights.column()).reduce("sum"))
        return f.returns(
            f.let("means", moved / f.let("weight", where(isnan(moves), 0, weights.column()).reduce("sum")))
        )

    def _scatter(self, cycle: Cycle, ahead: int, usual: float) -> Function:
        f, window = self._function(
            "scatter", "How far from the forecast the earlier cycles lay at that time."
        )
        likeness, forecast = f.parameter("likeness", len(cycle.starts)), f.parameter("forecast")
        starts, now = self.origin + cycle.starts, window.item(self.cells[self.origin, -1])
        ends = f.let("ends", f.take(window, "ends", self.cells[starts + ahead, -1]))
        changes = f.let("changes", ends - f.take(window, "starts", self.cells[starts, -1]))
        weights = f.let("weights", where(isnan(changes), 0, likeness))
        total = f.let("total", weights.reduce("sum"))
        by_value, by_change = (
            sqrt(f.let(name, (weights * square(_or_zero(values - forecast))).reduce("sum")) / _or_one(total))
            for name, values in (("by_value", ends), ("by_change", now + changes))
        )
        return f.returns(f.let("distance", where(total.equals(0), usual, sqrt(by_value * by_change))))

    def _others(self, others: Filter) -> Function:
        f, window = self._function(
            "others", "The forecast of the linear models with longer lags. It is NaN if a lag is missing."
        )
        x = self._gathered(f, window, others.gather)
        centred = clip(x, f.constant("low", others.low), f.constant("high", others.high)) - f.constant(
            "centre", others.centre
        )
        total = f.let("total", (centred * f.constant("weights", others.weights) + 0 * x).reduce("sum"))
        return f.returns(f.let("change", total + others.bias))

    def adaptation(self, known: Adaptation) -> Function:
        f, window = self._function(
            "adapt", "From recent errors: a factor on the interval, and the weight of last week's change."
        )
        gather, origins = known.filter.gather, self.origin - 1 - np.arange(known.rows)
        lags, latest = (
            self.cells[origins + offsets[:, None], gather.columns[:, None]]
            for offsets in (gather.offsets, 0 * gather.offsets)
        )
        x = (
            f.take(window, "lags", lags)
            - f.take(window, "latest", latest) * f.constant("relative", gather.relative).column()
        )
        low, high, centre, weights = (
            f.constant(name, getattr(known.filter, name)).column()
            for name in ("low", "high", "centre", "weights")
        )

        def change(role: str, start: int) -> Value:
            after, before = (self.cells[origins + start + steps, -1] for steps in (1, 0))
            return f.take(window, f"{role}_after", after) - f.take(window, f"{role}_before", before)

        filtered = f.each(
            "filtered", ((clip(x, low, high) - centre) * weights + 0 * x).reduce("sum") + known.filter.bias
        )
        errors, sums = f.each("errors", change("real", 0) - filtered), []
        for at, fading in enumerate(f.constant(f"fading{at}", each) for at, each in enumerate(known.fadings)):
            size = f.each(f"recent_size{at}", (apply("abs", _or_zero(errors)) * fading).reduce("sum"))
            sums.append((size, f.each(f"recent_count{at}", where(isnan(errors), 0, fading).reduce("sum"))))
        if known.week:
            gains = f.each("gains", change("week", -known.week) - filtered + 0 * errors)
            along = f.each("along", _or_zero(gains * errors).reduce("sum"))
            squares = f.each("squares", _or_zero(square(gains)).reduce("sum"))
            pull = clip(along / (squares + known.week_prior * known.usual**2), 0, 1)
        largest, *others = (
            (size / known.usual + known.prior) / (count + known.prior) for size, count in sums
        )
        for other in others:
            largest = clip(largest, other, np.inf)
        factor = f.let("factor", clip(largest**known.power, known.least, np.inf))
        return f.returns(f.let("recent", join([factor, f.let("pull", pull) if known.week else 0 * factor])))

    def step(self, model: Forecaster, ahead: int, level: float) -> Function:
        f, window = self._function("step_ahead", "One step's prediction, lower, upper and in_range.")
        step, known = model.steps[ahead - 1], model.adaptation
        cycle, spread = step.gather.cycle, step.spread
        likeness = [f.let("alike", self._likeness(cycle)(window))] if cycle else []
        own = assess(f, step.predictor, self._gathered(f, window, step.gather, *likeness), level)
        change = own.prediction
        if step.others:
            others = f.let("linear_others", self._others(step.others)(window))
            change = f.let("combined", change + (1 - step.share) * _or_zero(others - change))
        if known:
            recent = f.parameter("recent", 2)
            if ahead <= known.week:
                after, before = (
                    window.item(self.cells[self.origin - known.week + steps, -1]) for steps in (ahead, 0)
                )
                change = f.let("pulled", change + recent.item(1) * _or_zero(after - before - change))
        prediction = f.let("forecast", clip(window.item(self.cells[self.origin, -1]) + change, *model.bounds))
        factor = spread.constant + spread.per_level * (clip(prediction, spread.low, spread.high) - spread.low)
        if cycle and spread.per_scatter:
            scatter = self._scatter(cycle, ahead * model.stride, spread.usual)
            factor += spread.per_scatter * f.let("scattered", scatter(window, *likeness, prediction))
        factor = f.let("factor", factor * recent.item(0) if known else factor)
        return f.returns(own.moved(f, prediction, factor, model.bounds).figures(f))

    def sensor(self, model: SoftSensor, level: float) -> Function:
        f, window = self._function(
            "estimate", "The present value, corrected by the error at the last lab value."
        )
        (step,), ages = model.steps, np.arange(1, len(model.drift.carry) + 1)
        labs = f.let("labs", f.take(window, "labs", self.cells[self.origin - ages, -1]))
        age = f.let("age", where(isnan(labs), np.inf, f.constant("ages", ages)).reduce("min"))
        chosen = f.let("chosen", where(f.constant("ages", ages).equals(age), 1, 0))

        def at_that_age(name: str, values: Value) -> Value:
            return f.let(name, (_or_zero(values) * chosen).reduce("sum"))

        earlier = f.take(
            window,
            "earlier",
            self.cells[self.origin - ages[:, None] + step.gather.offsets, step.gather.columns],
        )
        then = f.let("then", (_or_zero(earlier) * chosen.column()).reduce("sum"))
        gaps = f.let("gaps", (where(isnan(earlier), 1, 0) * chosen.column()).reduce("sum"))
        whole = f.let("whole", gaps.equals(0).reduce("all") & (age <= len(ages)))
        past = f.let("past", point(self.program, step.predictor)(then))
        error = at_that_age("lab", labs) - past
        carry, spread = (
            at_that_age(name, f.constant(name, values)) for name, values in vars(model.drift).items()
        )
        own = assess(f, step.predictor, self._gathered(f, window, step.gather), level)
        factor = f.let("factor", where(whole, spread, 1))
        prediction = own.prediction + where(whole, carry * error, 0)
        return f.returns(own.moved(f, prediction, factor, own.bounds).figures(f))
