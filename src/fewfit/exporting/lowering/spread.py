"""The width of the prediction interval as functions of a program. This mirrors models/uncertainty/."""

from fewfit._utils.arrays import Array
from fewfit.exporting.lowering.network import scaled
from fewfit.exporting.lowering.region import squared_distances
from fewfit.exporting.program import Function, Program, Value, clip, exp, sqrt, square
from fewfit.models.uncertainty.difficulty import FARTHEST, Difficulty
from fewfit.models.uncertainty.error_model import ErrorModel


def lower_spread(program: Program, errors: ErrorModel, known: Difficulty) -> Function:
    f = program.function("row_spread", "A factor on the interval, for this row.")
    z, prediction = f.parameter("z", len(known.centre)), f.parameter("prediction")
    z = scaled(f, z, errors.units) if errors.units else z
    spread = _difficulty(program, known)(z, prediction)
    if errors.slopes is not None:
        spread *= _trend(program, known, errors.slopes, errors.trend_reach)(z)
    return f.returns(f.let("ratio", spread))


def _difficulty(program: Program, known: Difficulty) -> Function:
    f = program.function(
        "difficulty", "A factor on the interval, from the errors near this row and near this prediction."
    )
    z, prediction = f.parameter("z", len(known.centre)), f.parameter("prediction")
    by_inputs = squared_distances(f, f.let("u", _standardised(f, z, known, FARTHEST)), known)
    by_prediction = square((prediction - f.constant("predictions", known.predictions)) / known.width)
    errors = f.constant("errors", known.errors)
    means = {}
    for name, squared in (("nearby", by_inputs), ("alike", by_prediction)):
        weights = f.each(name, exp(-squared / 2))
        total = f.each(f"{name}_errors", (weights * errors).reduce("sum"))
        rows = f.each(f"{name}_rows", weights.reduce("sum"))
        means[name] = (total + known.prior_rows) / (rows + known.prior_rows)
    novelty = f.let("novelty", sqrt(f.each("nearest", by_inputs.reduce("min"))) / known.spacing)
    nearby, alike = (f.let(f"{name}_mean", mean) for name, mean in means.items())
    ratio = (nearby * alike) ** known.local_power * (1 + novelty) ** known.novelty_power
    return f.returns(f.let("ratio", ratio))


def _trend(program: Program, known: Difficulty, slopes: Array, reach: float) -> Function:
    f = program.function(
        "trend", "A factor on the interval, for noise that differs by category or along an input."
    )
    u = _standardised(f, f.parameter("z", len(slopes)), known, reach)
    return f.returns(f.let("ratio", exp(f.let("total", (u * f.constant("slopes", slopes)).reduce("sum")))))


def _standardised(f: Function, z: Value, known: Difficulty, reach: float) -> Value:
    return clip((z - f.constant("centre", known.centre)) / f.constant("spread", known.spread), -reach, reach)
