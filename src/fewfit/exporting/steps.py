"""The steps of a forecast, and a soft sensor, as functions of a window of history."""

from dataclasses import dataclass

import numpy as np

from fewfit.arrays import Indices
from fewfit.data.structure import UNBOUNDED, Bounds
from fewfit.exporting.lowering import assess, clip, isnan, point, square, where
from fewfit.exporting.program import Function, Program, Value, apply, join
from fewfit.models.adaptation import LEAST_FACTOR, POWER, PRIOR, WEEK_PRIOR, Adaptation
from fewfit.models.forecaster import Forecaster
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.step import Filter, Gather


def _or_zero(value: Value) -> Value:
    return where(isnan(value), 0, value)


@dataclass(frozen=True, eq=False)
class Layout:
    program: Program
    cells: Indices  # rows × columns: where each lies in the flattened window
    origin: int  # the row

    def _function(self, name: str, about: str) -> tuple[Function, Value]:
        f = self.program.function(name, about)
        return f, f.parameter("window", self.cells.size)

    def _gathered(self, f: Function, window: Value, gather: Gather) -> Value:
        lagged = f.let(
            "lagged", f.take(window, "lags", self.cells[self.origin + gather.offsets, gather.columns])
        )
        latest = f.let("latest", f.take(window, "latest", self.cells[self.origin, gather.columns]))
        return f.let("x", where(f.constant("relative", gather.relative).equals(1), lagged - latest, lagged))

    def _others(self, others: Filter) -> Function:
        f, window = self._function("others", "Linear forecasters with longer lags; NaN if one is missing.")
        x = self._gathered(f, window, others.gather)
        held = clip(x, f.constant("low", others.low), f.constant("high", others.high)) - f.constant(
            "centre", others.centre
        )
        total = f.let("total", (held * f.constant("weights", others.weights) + 0 * x).reduce("sum"))
        return f.returns(f.let("change", total + others.bias))

    def adaptation(self, known: Adaptation) -> Function:
        f, window = self._function("adapt", "From recent errors: the interval's factor, and the weekly pull.")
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
            pull = clip(along / (squares + WEEK_PRIOR * known.usual**2), 0, 1)
        fast, slow = ((size / known.usual + PRIOR) / (count + PRIOR) for size, count in sums)
        factor = f.let("factor", clip(clip(fast, slow, np.inf) ** POWER, LEAST_FACTOR, np.inf))
        return f.returns(f.let("recent", join([factor, f.let("pull", pull) if known.week else 0 * factor])))

    def step(self, model: Forecaster, ahead: int, level: float) -> Function:
        f, window = self._function("step_ahead", "One step: its prediction, lower, upper and in range.")
        step, known = model.steps[ahead - 1], model.adaptation
        own = assess(f, step.predictor, self._gathered(f, window, step.gather), level)
        change, factor = own[0], None
        if step.others:
            others = f.let("linear_others", self._others(step.others)(window))
            change = f.let("combined", change + (1 - step.share) * _or_zero(others - change))
        if known:
            factor = (recent := f.parameter("recent", 2)).item(0)
            if ahead <= known.week:
                after, before = (
                    window.item(self.cells[self.origin - known.week + steps, -1]) for steps in (ahead, 0)
                )
                change = f.let("pulled", change + recent.item(1) * _or_zero(after - before - change))
        return _moved(f, own, window.item(self.cells[self.origin, -1]) + change, factor, UNBOUNDED)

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
        return _moved(f, own, own[0] + where(whole, carry * error, 0), factor, step.predictor.bounds)


def _moved(
    f: Function, own: list[Value], prediction: Value, factor: Value | None, bounds: Bounds
) -> Function:
    prediction = f.let("moved", prediction)
    ends = (prediction + (end - own[0]) * (factor or 1.0) for end in own[1:3])
    numbers = [each if bounds == UNBOUNDED else clip(each, *bounds) for each in (prediction, *ends)]
    return f.returns(f.let("figures", join([*numbers, where(own[3], 1, 0)])))
