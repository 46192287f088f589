"""A model as a program. This mirrors models/predictor.py and the encoder."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.structure import UNBOUNDED, Bounds
from fewfit.exporting.lowering.formula import lower_formula, lower_formula_spread
from fewfit.exporting.lowering.missing_codes import blank_missing_codes
from fewfit.exporting.lowering.network import lower_network
from fewfit.exporting.lowering.region import lower_region
from fewfit.exporting.lowering.scale import on_scale, restored
from fewfit.exporting.lowering.spread import lower_spread
from fewfit.exporting.program import Function, Program, Value, apply, clip, isnan, join, sqrt, square, where
from fewfit.models import Model, Predictor
from fewfit.models.predictor import Prediction
from fewfit.models.uncertainty.scale import Scale


def lower_model(model: Model, level: float) -> Program:
    program = Program()
    f = program.function("predict_row", "The prediction, its interval and the in-range flag.")
    given = f.parameter("given", len(model.schema.inputs))
    x = f.let("x", blank_missing_codes(program, model.schema.inputs)(given))
    if len(model.responses) == 1:
        f.returns(*assess(f, model.predictor, x, level).outputs(f))
        return program
    found = []
    for position, response in enumerate(model.responses, 1):
        one = program.function("response", "One response's prediction, lower, upper and in_range.")
        one.returns(assess(one, response.predictor, one.parameter("x", *x.shape), level).figures(one))
        found.append(f.let(f"figures{position}", one(x)))
    in_range = reduce(and_, [each.item(3).equals(1) for each in found])
    f.returns(*joined_figures(f, found), f.let("in_range", in_range))
    return program


def joined_figures(f: Function, found: list[Value]) -> list[Value]:
    """Gather the predictions, the lower ends and the upper ends of several `Assessment.figures`."""
    names = enumerate(Prediction._fields[:3])
    return [f.let(name, join([each.item(at) for each in found])) for at, name in names]


@dataclass(frozen=True)
class Assessment:
    """One row's `Distribution` at one level, and its range flag."""

    prediction: Value
    centre: Value  # the same, on the response's scale
    reaches: tuple[Value, ...]  # on that scale: down to the interval's lower end, and up to its upper end
    in_range: Value
    bounds: Bounds
    scale: Scale

    def moved(self, f: Function, prediction: Value, factor: Value | None, bounds: Bounds) -> "Assessment":
        reaches = self.reaches if factor is None else tuple(factor * each for each in self.reaches)
        moved = f.let("moved", _bounded(prediction, bounds))
        centre = on_scale(f, self.scale, moved)
        return replace(self, prediction=moved, centre=centre, reaches=reaches, bounds=bounds)

    def outputs(self, f: Function) -> list[Value]:
        """Give the four outputs of `Predictor.predict`."""
        ends = (restored(self.scale, self.centre + reach) for reach in self.reaches)
        lower, upper = map(
            f.let, ("lower", "upper"), (_bounded(end, self.bounds) + 0 * self.prediction for end in ends)
        )
        return [self.prediction, lower, upper, self.in_range]

    def figures(self, f: Function) -> Value:
        """Give the outputs as one vector, which a function can return."""
        *numbers, in_range = self.outputs(f)
        return f.let("figures", join([*numbers, where(in_range, 1, 0)]))


def assess(f: Function, model: Predictor, x: Value, level: float) -> Assessment:
    """Add the steps of `Predictor.distribution` and `in_range` to a function."""
    program = f.program
    z = f.let("z", _encode(program, model)(x))
    # Clipping would turn an undefined formula's NaN into a number, so it is added again.
    formula, predicted = model.network.formula, _predicted(program, model, z)
    undefined = f.let("undefined", 0 * lower_formula(program, formula, *z.shape)(z)) if formula else None
    prediction = f.let("prediction", predicted + undefined if undefined else predicted)
    centre = on_scale(f, model.errors.scale, prediction)
    spread = 0 * prediction + 1
    if model.errors.law:
        spread = lower_formula_spread(program, model.errors.law, *z.shape)(z)
    elif known := model.errors.difficulty:
        spread = lower_spread(program, model.errors, known)(z, centre)
    reach = f.let("reach", model.errors.shape.multiplier(level) * spread)
    down, up = (model.errors.shape.skew - 1) * reach, (model.errors.shape.skew + 1) * reach
    if model.errors.scale.odds:
        factor = sqrt(1 + np.pi / 8 * square(model.errors.shape.deviation * spread))
        shift = f.let("shift", (factor - 1) * centre)
        down, up = clip(down + shift, -np.inf, 0), clip(up + shift, 0, np.inf)
    if model.swings is not None:
        swing = f.let("widening", _swing(program, model, model.swings)(x))
        down, up = down - swing, up + swing
    inside = lower_region(program, model.region)(z) & _familiar(program, model)(x)
    in_range = f.let("in_range", inside & undefined.equals(0) if undefined else inside)
    return Assessment(prediction, centre, (down, up), in_range, model.bounds, model.errors.scale)


def _predicted(program: Program, model: Predictor, z: Value) -> Value:
    low, high = model.bounds
    return _bounded(
        lower_network(program, model.network, *z.shape)(z), (max(low, model.errors.scale.floor), high)
    )


def _bounded(value: Value, bounds: Bounds) -> Value:
    return value if bounds == UNBOUNDED else clip(value, *bounds)


def point(program: Program, model: Predictor) -> Function:
    f = program.function("point", "The prediction alone.")
    z = f.let("z", _encode(program, model)(f.parameter("x", len(model.ranges.typical))))
    return f.returns(f.let("y", _predicted(program, model, z)))


def _is_code(x: Value, counts: Value) -> Value:
    return x.equals(clip(apply("floor", x), 0, counts - 1))


def _encode(program: Program, model: Predictor) -> Function:
    encoder, counts = model.encoder, model.encoder.category_counts
    f = program.function("encode", "Fill in missing values, and give each category a 0/1 column.")
    x = f.parameter("x", len(counts))
    fill = f.constant("fill", encoder.fill)
    if not counts.any():
        return f.returns(f.let("z", where(isnan(x), fill, x)))
    given = f.let("given", f.take(x, "source", encoder.source))
    category = f.constant("category", encoder.category)
    flags = f.let("flags", where(given.equals(category), 1, 0))
    known = f.let("known", _is_code(given, f.constant("counts", counts[encoder.source])))
    z = where(category >= 0, where(known, flags, fill), where(isnan(given), fill, given))
    return f.returns(f.let("z", z))


def _swing(program: Program, model: Predictor, swings: Array) -> Function:
    f = program.function("swing", "How far missing inputs and unseen categories could move the prediction.")
    x, counts = f.parameter("x", len(swings)), f.constant("counts", model.encoder.category_counts)
    known = f.let("known", where(counts.equals(0), where(isnan(x), 0, 1), where(_is_code(x, counts), 1, 0)))
    total = f.let("total", ((1 - known) * f.constant("squares", swings**2)).reduce("sum"))
    return f.returns(f.let("width", sqrt(total)))


def _familiar(program: Program, model: Predictor) -> Function:
    f = program.function(
        "familiar", "False for an unseen category, or a missing input that was rarely missing in training."
    )
    x = f.parameter("x", len(model.ranges.complete))
    usual = ~isnan(x) | f.constant("complete", model.ranges.complete).equals(0)
    if model.encoder.category_counts.any():
        counts = f.constant("counts", model.encoder.category_counts)
        usual &= f.let("valid", counts.equals(0) | isnan(x) | _is_code(x, counts))
    return f.returns(f.let("usual", usual.reduce("all")))
