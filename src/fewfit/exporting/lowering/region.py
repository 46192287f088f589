"""The in-range test as functions of a program. This mirrors the region and its limits in models/."""

from functools import reduce
from operator import and_

from fewfit.exporting.lowering.network import log_scaled
from fewfit.exporting.program import Function, Program, Value, clip, sqrt, square
from fewfit.models import Region
from fewfit.models.uncertainty.difficulty import Difficulty
from fewfit.models.uncertainty.limits import CategoryLimits, Diagonals, Limits, LinearLimits
from fewfit.models.uncertainty.views import View


def lower_region(program: Program, region: Region) -> Function:
    f = program.function(
        "region", "Whether each input is within its limits, and the row is near the training data."
    )
    z = f.parameter("z", len(region.centre))
    floor, ceiling = f.constant("floor", region.floor), f.constant("ceiling", region.ceiling)
    limited = f.let("limited", clip(z, floor, ceiling))
    tests = [z.equals(limited).reduce("all")]
    if region.views or region.limits:
        u = f.let("u", (limited - f.constant("centre", region.centre)) / f.constant("spread", region.spread))
        u = u if region.bend is None else log_scaled(f, u, region.bend)
        tests += [_view(program, view)(u) for view in region.views]
        for each in region.limits:
            tests.append(_limits(program, each, *z.shape)(u if isinstance(each, Diagonals) else z))
    return f.returns(f.let("inside", reduce(and_, tests)))


def _limits(program: Program, limits: Limits, inputs: int) -> Function:
    match limits:
        case CategoryLimits():
            f = program.function(
                "tried", "Whether the row's categories were tried with such values of the other inputs."
            )
            z = f.parameter("z", inputs)
            flags = f.let("flags", f.take(z, "flags", limits.flags))
            numbers = f.let("numbers", f.take(z, "columns", limits.columns))
            ends = f.constant("floors", limits.floors), f.constant("ceilings", limits.ceilings)
            applies = flags.equals(f.constant("values", limits.values))
            holds = (~applies | numbers.equals(f.let("limited", clip(numbers, *ends)))).reduce("all")
        case LinearLimits():
            f = program.function("planned", "Whether the row meets the constraints of the plan.")
            sums = f.let("sums", f.parameter("z", inputs) @ f.constant("weights", limits.weights))
            holds = (sums <= f.constant("ceilings", limits.ceilings)).reduce("all")
        case Diagonals():
            f = program.function(
                "diagonal", "Whether the prediction is the same, whichever factor causes the curvature."
            )
            u = f.let("factors", f.take(f.parameter("u", inputs), "columns", limits.columns))
            lows, highs = f.constant("lows", limits.lows), f.constant("highs", limits.highs)
            arches = f.let("arches", (u - lows) * (highs - u) / f.constant("heights", limits.heights))
            holds = (arches <= f.let("least", arches.reduce("min")) + limits.tolerance).reduce("all")
    return f.returns(f.let("within", holds))


def _view(program: Program, view: View) -> Function:
    f = program.function("covered", "Whether a training row is near, in a projection onto a few directions.")
    squared = squared_distances(f, f.parameter("u", len(view.axes)), view)
    return f.returns(f.let("within", sqrt(f.each("nearest", squared.reduce("min"))) <= view.radius))


def squared_distances(f: Function, u: Value, seen: View | Difficulty) -> Value:
    point = f.let("point", u @ f.constant("axes", seen.axes))
    return f.each("squared", square(point.column() - f.constant("anchors", seen.anchors.T)).reduce("sum"))
