"""A model's maths as a program. This mirrors network.py, the encoder, the interval and the region."""

from functools import partial, reduce
from itertools import pairwise
from operator import add, and_

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.structure import UNBOUNDED
from fewfit.exporting.marks import without_marks
from fewfit.exporting.program import Function, Program, Value, apply, join
from fewfit.models import Model, Network, Predictor, Region
from fewfit.models.network import (
    MAX_EXPONENT,
    Branch,
    Cubic,
    Envelope,
    Factored,
    Layered,
    Part,
    Quadratic,
    Radial,
    summing_grid,
)
from fewfit.models.predictor import Prediction
from fewfit.models.uncertainty.interval import (
    FARTHEST,
    LOCAL_POWER,
    NOVELTY_POWER,
    PRIOR_ROWS,
    TREND_REACH,
    Difficulty,
)
from fewfit.models.uncertainty.limits import CategoryLimits, Diagonals, Limits, LinearLimits
from fewfit.models.uncertainty.region import Projection

clip, where, square = (partial(apply, op) for op in ("clip", "where", "square"))
exp, sqrt, isnan = (partial(apply, op) for op in ("exp", "sqrt", "isnan"))


def lower_model(model: Model, level: float) -> Program:
    program = Program()
    f = program.function("predict_row", "The prediction, its interval and the in-range flag.")
    given = f.parameter("given", len(model.schema.inputs))
    x = f.let("x", without_marks(program, model.schema.inputs)(given))
    if len(model.responses) == 1:
        f.returns(*assess(f, model.predictor, x, level))
        return program
    found = []
    for position, response in enumerate(model.responses, 1):
        one = program.function("response", "One response's prediction, lower, upper and in range.")
        one.returns(figures(one, response.predictor, one.parameter("x", *x.shape), level))
        found.append(f.let(f"figures{position}", one(x)))
    f.returns(
        *(
            f.let(name, join([each.item(at) for each in found]))
            for at, name in enumerate(Prediction._fields[:3])
        ),
        f.let("in_range", reduce(and_, [each.item(3).equals(1) for each in found])),
    )
    return program


def figures(f: Function, model: Predictor, x: Value, level: float) -> Value:
    """The four outputs of `assess` as one vector, which a function can return."""
    *numbers, in_range = assess(f, model, x, level)
    return f.let("figures", join([*numbers, where(in_range, 1, 0)]))


def assess(f: Function, model: Predictor, x: Value, level: float) -> list[Value]:
    """Add the steps of `Predictor.predict` to a function, and return its four outputs."""
    program = f.program
    z = f.let("z", _encode(program, model)(x))

    def bounded(value: Value) -> Value:
        return value if model.bounds == UNBOUNDED else clip(value, *model.bounds)

    prediction = f.let("prediction", bounded(_network(program, model.network, *z.shape)(z)))
    difficulty = 0 * prediction + 1
    if known := model.interval.difficulty:
        difficulty = _difficulty(program, known)(z, prediction)
        if model.interval.slopes is not None:
            difficulty *= _trend(program, known, model.interval.slopes)(z)
    half = f.let("half", model.interval.multiplier(level) * difficulty)
    if model.swings is not None:
        half = f.let("widened", half + _swing(program, model, model.swings)(x))
    lower, upper = f.let("lower", bounded(prediction - half)), f.let("upper", bounded(prediction + half))
    in_range = f.let("in_range", _region(program, model.region)(z) & _familiar(program, model)(x))
    return [prediction, lower, upper, in_range]


def point(program: Program, model: Predictor) -> Function:
    f = program.function("point", "The prediction alone.")
    z = f.let("z", _encode(program, model)(f.parameter("x", len(model.ranges.typical))))
    return f.returns(f.let("y", clip(_network(program, model.network, *z.shape)(z), *model.bounds)))


def _is_code(x: Value, counts: Value) -> Value:
    return x.equals(clip(apply("floor", x), 0, counts - 1))


def _encode(program: Program, model: Predictor) -> Function:
    encoder, counts = model.encoder, model.encoder.category_counts
    f = program.function("encode", "Fill in what is missing, and give each category a 0/1 column.")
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
    f = program.function("swing", "How far the inputs that are missing or new could move the prediction.")
    x, counts = f.parameter("x", len(swings)), f.constant("counts", model.encoder.category_counts)
    known = f.let("known", where(counts.equals(0), where(isnan(x), 0, 1), where(_is_code(x, counts), 1, 0)))
    total = f.let("total", ((1 - known) * f.constant("squares", swings**2)).reduce("sum"))
    return f.returns(f.let("width", sqrt(total)))


def _familiar(program: Program, model: Predictor) -> Function:
    f = program.function("familiar", "No category is new, and nothing is missing that seldom was.")
    x = f.parameter("x", len(model.ranges.complete))
    usual = ~isnan(x) | f.constant("complete", model.ranges.complete).equals(0)
    if model.encoder.category_counts.any():
        counts = f.constant("counts", model.encoder.category_counts)
        usual &= f.let("valid", counts.equals(0) | isnan(x) | _is_code(x, counts))
    return f.returns(f.let("usual", usual.reduce("all")))


def _network(program: Program, network: Network, inputs: int) -> Function:
    f = program.function("blend", "The weighted sum of the branches, in the target's units.")
    z = f.parameter("z", inputs)
    terms = [branch.weight * _branch(program, branch, inputs)(z) for branch in network.branches]
    f.returns(f.let("y", reduce(add, terms)))
    return _envelope(program, network.envelope, f, inputs) if network.envelope else f


def _envelope(program: Program, envelope: Envelope, blend: Function, inputs: int) -> Function:
    f = program.function(
        "monotone", "The blend at knots along one input, kept from turning back, and joined."
    )
    z, own = f.parameter("z", inputs), f.constant("own", np.arange(inputs) == envelope.column)
    x = f.let("x", z.item(envelope.column))

    def at(knot: float) -> Value:
        return blend(f.let(f"moved{len(f.steps)}", where(own.equals(1), knot, z)))

    terms = [f.let("middle", at(envelope.middle))]
    for way, knots in envelope.paths():
        reached = terms[0]
        for start, end in pairwise(knots.tolist()):
            step = f.let(f"step{len(terms)}", way * clip(way * (at(end) - reached), 0, np.inf))
            reached += step
            terms.append(clip((x - start) / (end - start), 0, 1) * step)
    return f.returns(f.let("y", reduce(add, terms)))


def _branch(program: Program, branch: Branch, width: int) -> Function:
    f = program.function("branch", "Scale the inputs, add up the parts, and return to the target's units.")
    inputs = branch.inputs
    z = f.parameter("z", width)
    z = z if branch.columns is None else f.let("taken", f.take(z, "columns", branch.columns))
    limited = f.let("limited", clip(z, f.constant("low", inputs.low), f.constant("high", inputs.high)))
    u = f.let("u", (limited - f.constant("centre", inputs.centre)) / f.constant("spread", inputs.spread))
    u = _bent(f, u, inputs.bend) if inputs.bend.any() else u
    parts = [part for part in branch.parts if len(part.weights)]
    t = f.let("total", reduce(add, [_part(program, part, *u.shape)(u) for part in parts]))
    target = branch.target
    if bend := target.bend.item():
        t = f.let("unlogged", apply("expm1", apply("minimum", bend * t, MAX_EXPONENT)) / bend)
    y = f.let("restored", target.centre.item() + target.spread.item() * t)
    return f.returns(f.let("y", clip(y, target.low.item(), target.high.item())))


def _bent(f: Function, u: Value, bend: Array) -> Value:
    bends = f.constant("bend", bend)
    return f.let("logged", where(bends.equals(0), u, apply("log1p", bends * u) / bends))


def _part(program: Program, part: Part, inputs: int) -> Function:
    match part:
        case Layered():
            return _layered(program, part, inputs)
        case Radial():
            return _radial(program, part, inputs)
        case Factored():
            return _factored(program, part, inputs)
        case Quadratic():
            f = program.function("quadratic", "Squares and products of the inputs.")
            u = f.parameter("u", inputs)
            mixed = f.let("mixed", u @ f.constant("weights", part.weights))
            return f.returns(f.let("y", (mixed * u).reduce("sum")))
        case Cubic():
            f = program.function("cubic", "Products of three inputs.")
            u = f.parameter("u", inputs)
            roles = zip(("first", "second", "third"), part.columns.T, strict=True)
            first, second, third = (f.let(role, f.take(u, role, columns)) for role, columns in roles)
            return f.returns(
                f.let("y", (first * second * third * f.constant("weights", part.weights)).reduce("sum"))
            )


def _layered(program: Program, part: Layered, inputs: int) -> Function:
    *hidden, (weights, bias) = zip(part.weights, part.biases, strict=True)
    about = ("layered", "A network of tanh layers.") if hidden else ("linear", "A weighted sum.")
    f = program.function(*about)
    signal = f.parameter("u", inputs)
    for layer, (matrix, biases) in enumerate(hidden, 1):
        summed = signal @ f.constant(f"weights{layer}", matrix) + f.constant(f"biases{layer}", biases)
        signal = f.let(f"layer{layer}", apply("tanh", summed))
    return f.returns(f.let("y", (signal * f.constant("weights", weights[:, 0])).reduce("sum") + bias.item()))


def _radial(program: Program, part: Radial, inputs: int) -> Function:
    f = program.function(part.shape, "Units that fade with the distance to a centre.")
    squared = f.each("squared", square(_offsets(f, part, inputs)).reduce("sum"))
    if part.shape == "gaussian":
        units = exp(-squared / 2)
    else:
        r = f.each("r", sqrt(squared))
        units = (1 + r + squared / 3) * exp(-r)
    return f.returns(_weighted_sum(f, units, part.weights))


def _factored(program: Program, part: Factored, inputs: int) -> Function:
    f = program.function("factored", "Units that are a product of one factor for each input.")
    offsets, depths = _offsets(f, part, inputs), f.constant("depths", part.depths).column()
    far = 1 + square(offsets) if part.smooth else square(1 + apply("abs", offsets))
    units = f.each("units", (1 - depths + depths / far).reduce("prod"))
    return f.returns(_weighted_sum(f, units, part.weights))


def _offsets(f: Function, part: Radial | Factored, inputs: int) -> Value:
    """From each centre, in widths. Dividing before subtracting rounds as the fitted form does."""
    widths = f.constant("widths", part.widths)
    point = f.let("point", f.parameter("u", inputs) / widths)
    return point.column() - f.constant("centres", part.centres.T) / widths.column()


def _weighted_sum(f: Function, units: Value, weights: Array) -> Value:
    """Of units between 0 and 1."""
    terms = units * f.constant("weights", weights)
    if (large := summing_grid(weights)) is None:
        return f.each("y", terms.reduce("sum"))
    f.about += " Their terms cancel, so they are summed in two pieces."
    terms = f.each("terms", terms)
    coarse = f.each("coarse", terms + large - large)
    exact = f.each("exact", coarse.reduce("sum"))
    return f.let("y", exact + f.each("leftover", (terms - coarse).reduce("sum")))


def _squared_distances(f: Function, u: Value, seen: Projection | Difficulty) -> Value:
    point = f.let("point", u @ f.constant("axes", seen.axes))
    return f.each("squared", square(point.column() - f.constant("anchors", seen.anchors.T)).reduce("sum"))


def _difficulty(program: Program, known: Difficulty) -> Function:
    f = program.function("difficulty", "How large the errors were near this row and near this prediction.")
    z, prediction = f.parameter("z", len(known.centre)), f.parameter("prediction")
    standard = (z - f.constant("centre", known.centre)) / f.constant("spread", known.spread)
    by_inputs = _squared_distances(f, f.let("u", clip(standard, -FARTHEST, FARTHEST)), known)
    by_prediction = square((prediction - f.constant("predictions", known.predictions)) / known.width)
    errors = f.constant("errors", known.errors)
    means = {}
    for name, squared in (("nearby", by_inputs), ("alike", by_prediction)):
        weights = f.each(name, exp(-squared / 2))
        total = f.each(f"{name}_errors", (weights * errors).reduce("sum"))
        means[name] = (total + PRIOR_ROWS) / (f.each(f"{name}_rows", weights.reduce("sum")) + PRIOR_ROWS)
    novelty = f.let("novelty", sqrt(f.each("nearest", by_inputs.reduce("min"))) / known.spacing)
    nearby, alike = (f.let(f"{name}_mean", mean) for name, mean in means.items())
    return f.returns(f.let("ratio", (nearby * alike) ** LOCAL_POWER * (1 + novelty) ** NOVELTY_POWER))


def _trend(program: Program, known: Difficulty, slopes: Array) -> Function:
    f = program.function("trend", "How the noise grows along the inputs.")
    z = f.parameter("z", len(slopes))
    standard = clip(
        (z - f.constant("centre", known.centre)) / f.constant("spread", known.spread),
        -TREND_REACH,
        TREND_REACH,
    )
    return f.returns(
        f.let("ratio", exp(f.let("total", (standard * f.constant("slopes", slopes)).reduce("sum"))))
    )


def _region(program: Program, region: Region) -> Function:
    f = program.function("region", "Each input is within its limits, and every view has a training row near.")
    z = f.parameter("z", len(region.centre))
    floor, ceiling = f.constant("floor", region.floor), f.constant("ceiling", region.ceiling)
    limited = f.let("limited", clip(z, floor, ceiling))
    tests = [z.equals(limited).reduce("all")]
    if region.views or region.limits:
        u = f.let("u", (limited - f.constant("centre", region.centre)) / f.constant("spread", region.spread))
        u = u if region.bend is None else _bent(f, u, region.bend)
        tests += [_view(program, view)(u) for view in region.views]
        for each in region.limits:
            tests.append(_limits(program, each, *z.shape)(u if isinstance(each, Diagonals) else z))
    return f.returns(f.let("inside", reduce(and_, tests)))


def _limits(program: Program, limits: Limits, inputs: int) -> Function:
    match limits:
        case CategoryLimits():
            f = program.function("tried", "The row's categories were run at such numbers.")
            z = f.parameter("z", inputs)
            flags = f.let("flags", f.take(z, "flags", limits.flags))
            numbers = f.let("numbers", f.take(z, "columns", limits.columns))
            ends = f.constant("floors", limits.floors), f.constant("ceilings", limits.ceilings)
            applies = flags.equals(f.constant("values", limits.values))
            holds = (~applies | numbers.equals(f.let("limited", clip(numbers, *ends)))).reduce("all")
        case LinearLimits():
            f = program.function("planned", "The row keeps to the constraints of the plan.")
            sums = f.let("sums", f.parameter("z", inputs) @ f.constant("weights", limits.weights))
            holds = (sums <= f.constant("ceilings", limits.ceilings)).reduce("all")
        case Diagonals():
            f = program.function("diagonal", "The row lies where the owner of the curvature does not matter.")
            u = f.let("factors", f.take(f.parameter("u", inputs), "columns", limits.columns))
            lows, highs = f.constant("lows", limits.lows), f.constant("highs", limits.highs)
            arches = f.let("arches", (u - lows) * (highs - u) / f.constant("heights", limits.heights))
            holds = (arches <= f.let("least", arches.reduce("min")) + limits.tolerance).reduce("all")
    return f.returns(f.let("within", holds))


def _view(program: Program, view: Projection) -> Function:
    f = program.function("covered", "Seen along a few directions, some training row is near.")
    squared = _squared_distances(f, f.parameter("u", len(view.axes)), view)
    return f.returns(f.let("within", sqrt(f.each("nearest", squared.reduce("min"))) <= view.radius))
