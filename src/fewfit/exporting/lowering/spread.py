"""The width of the prediction interval as functions of a program. This mirrors models/uncertainty/."""

from fewfit._utils.arrays import Array
from fewfit.exporting.lowering.region import squared_distances
from fewfit.exporting.program import Function, Program, clip, exp, sqrt, square
from fewfit.models.uncertainty.error_model import (
    FARTHEST,
    LOCAL_POWER,
    NOVELTY_POWER,
    PRIOR_ROWS,
    TREND_REACH,
    Difficulty,
)


def lower_difficulty(program: Program, known: Difficulty) -> Function:
    f = program.function(
        "difficulty", "A factor on the interval, from the errors near this row and near this prediction."
    )
    z, prediction = f.parameter("z", len(known.centre)), f.parameter("prediction")
    standard = (z - f.constant("centre", known.centre)) / f.constant("spread", known.spread)
    by_inputs = squared_distances(f, f.let("u", clip(standard, -FARTHEST, FARTHEST)), known)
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


def lower_trend(program: Program, known: Difficulty, slopes: Array) -> Function:
    f = program.function("trend", "A factor on the interval, for noise that grows along the inputs.")
    z = f.parameter("z", len(slopes))
    standard = clip(
        (z - f.constant("centre", known.centre)) / f.constant("spread", known.spread),
        -TREND_REACH,
        TREND_REACH,
    )
    return f.returns(
        f.let("ratio", exp(f.let("total", (standard * f.constant("slopes", slopes)).reduce("sum"))))
    )
