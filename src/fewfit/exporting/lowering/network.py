"""The fitted network as functions of a program. This mirrors models/network.py."""

from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.exporting.lowering.formula import lower_formula
from fewfit.exporting.lowering.scale import restored
from fewfit.exporting.program import Function, Program, Value, apply, clip, exp, sqrt, square, where
from fewfit.models import Network
from fewfit.models.network import (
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
from fewfit.models.scaling import MAX_EXPONENT, Scaling


def lower_network(program: Program, network: Network, inputs: int) -> Function:
    f = program.function("blend", "The weighted sum of the branches.")
    z = f.parameter("z", inputs)
    terms = [branch.weight * _branch(program, branch, inputs)(z) for branch in network.branches]
    terms += [lower_formula(program, network.formula, inputs)(z)] if network.formula else []
    f.returns(f.let("y", reduce(add, terms)))
    total = _envelope(program, network.envelope, f, inputs) if network.envelope else f
    if network.scale.is_plain:
        return total
    f = program.function("restored", "The branches learned a logarithm: the target's, or that of its odds.")
    return f.returns(f.let("y", restored(network.scale, total(f.parameter("z", inputs)))))


def _envelope(program: Program, envelope: Envelope, blend: Function, inputs: int) -> Function:
    f = program.function(
        "monotone", "The blend at knots along one input, made monotone and interpolated linearly."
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
    z = f.parameter("z", width)
    z = z if branch.columns is None else f.let("taken", f.take(z, "columns", branch.columns))
    u = scaled(f, z, branch.inputs)
    parts = [part for part in branch.parts if len(part.weights)]
    t = f.let("total", reduce(add, [_part(program, part, *u.shape)(u) for part in parts]))
    target = branch.target
    if bend := target.bend.item():
        t = f.let("unlogged", apply("expm1", apply("minimum", bend * t, MAX_EXPONENT)) / bend)
    y = f.let("restored", target.centre.item() + target.spread.item() * t)
    return f.returns(f.let("y", clip(y, target.low.item(), target.high.item())))


def scaled(f: Function, z: Value, scaling: Scaling) -> Value:
    limited = f.let("limited", clip(z, f.constant("low", scaling.low), f.constant("high", scaling.high)))
    u = f.let("u", (limited - f.constant("centre", scaling.centre)) / f.constant("spread", scaling.spread))
    return log_scaled(f, u, scaling.bend) if scaling.bend.any() else u


def log_scaled(f: Function, u: Value, bend: Array) -> Value:
    """log(1 + bend·u) / bend, which is u itself where the bend is 0."""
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
    f = program.function(part.shape, "Radial basis functions of the distance to each centre.")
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
    """The offset from each centre, in widths. Dividing before subtracting rounds as the network does."""
    widths = f.constant("widths", part.widths)
    point = f.let("point", f.parameter("u", inputs) / widths)
    return point.column() - f.constant("centres", part.centres.T) / widths.column()


def _weighted_sum(f: Function, units: Value, weights: Array) -> Value:
    """The units must lie between 0 and 1."""
    terms = units * f.constant("weights", weights)
    if (large := summing_grid(weights)) is None:
        return f.each("y", terms.reduce("sum"))
    f.about += " Their terms nearly cancel, so the sum is split to limit rounding."
    terms = f.each("terms", terms)
    coarse = f.each("coarse", terms + large - large)
    exact = f.each("exact", coarse.reduce("sum"))
    return f.let("y", exact + f.each("leftover", (terms - coarse).reduce("sum")))
