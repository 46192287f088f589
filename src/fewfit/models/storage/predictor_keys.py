"""The file's keys for a predictor: its network, its distribution and its region."""

from typing import Any

from fewfit.data import Encoder
from fewfit.data.expressions.tree import UFUNCS, Expression, constant, leaf, node
from fewfit.models.formula import Formula, FormulaSpread
from fewfit.models.network import Branch, Cubic, Envelope, Factored, Layered, Network, Quadratic, Radial
from fewfit.models.predictor import Predictor, Ranges
from fewfit.models.scaling import Scaling
from fewfit.models.storage.archive import Arrays
from fewfit.models.storage.codecs import (
    ARRAY,
    FLAG,
    NUMBER,
    TEXT,
    WHOLE,
    Codec,
    Record,
    array_keys,
    by_kind,
    choice,
    many,
    or_null,
)
from fewfit.models.uncertainty.difficulty import Difficulty
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.limits import CategoryLimits, Diagonals, LinearLimits
from fewfit.models.uncertainty.region import Region
from fewfit.models.uncertainty.scale import Scale
from fewfit.models.uncertainty.shape import Shape
from fewfit.models.uncertainty.views import View


def _written(expression: Expression, arrays: Arrays) -> list[Any]:
    op, operands, value = expression
    return [op, *(_written(each, arrays) for each in operands)] if operands else [op, value]


def _read(tree: Any, arrays: Arrays) -> Expression:
    match tree:
        case ["number", float(value) | int(value)]:
            return constant(value)
        case ["input" | "parameter" as op, int(position)] if position >= 0:
            return leaf(op, position)
        case [str(op), *operands] if op != "sign" and len(operands) == UFUNCS[op].nin:
            return node(op, *(_read(each, arrays) for each in operands))
    raise TypeError("no expression")


_FORMULA = Record(
    Formula, expression=Codec(_written, _read), parameters=ARRAY, stand_in=NUMBER, names=many(TEXT)
)
_LAW = Record(
    FormulaSpread, formula=_FORMULA, constant=NUMBER, proportional=NUMBER, **array_keys("steps gains")
)
_SCALING = Record(Scaling, **array_keys("low high centre spread bend"))
_PART = by_kind(
    layered=Record(Layered, weights=many(ARRAY), biases=many(ARRAY)),
    radial=Record(Radial, shape=choice("gaussian", "matern"), **array_keys("centres widths weights")),
    factored=Record(Factored, smooth=FLAG, **array_keys("centres widths depths weights")),
    quadratic=Record(Quadratic, weights=ARRAY),
    cubic=Record(Cubic, columns=ARRAY, weights=ARRAY),
)
_BRANCH = Record(
    Branch, inputs=_SCALING, parts=many(_PART), target=_SCALING, weight=NUMBER, columns=or_null(ARRAY)
)
_ENVELOPE = Record(Envelope, column=WHOLE, sign=WHOLE, knots=ARRAY)
_ANCHORS = array_keys("centre spread axes anchors predictions errors")
_DIFFICULTY = Record(
    Difficulty,
    **_ANCHORS,
    width=NUMBER,
    spacing=NUMBER,
    prior_rows=NUMBER,
    local_power=NUMBER,
    novelty_power=NUMBER,
)
_SHAPE = Record(Shape, scores=ARRAY, levels=many(NUMBER), tail_power=NUMBER, skew=NUMBER, rms=or_null(NUMBER))
_ERRORS = Record(
    ErrorModel,
    difficulty=or_null(_DIFFICULTY),
    slopes=or_null(ARRAY),
    trend_reach=NUMBER,
    scale=Record(Scale, power=NUMBER, knee=NUMBER, odds=FLAG),
    units=or_null(_SCALING),
    law=or_null(_LAW),
    trial=FLAG,
).beside(shape=_SHAPE)
_VIEW = Record(View, axes=ARRAY, anchors=ARRAY, radius=NUMBER)
_LIMITS = by_kind(
    category=Record(CategoryLimits, **array_keys("flags values columns floors ceilings")),
    linear=Record(LinearLimits, **array_keys("weights ceilings")),
    diagonals=Record(Diagonals, **array_keys("columns lows highs heights middles"), tolerance=NUMBER),
)
PREDICTOR = Record(
    Predictor,
    encoder=Record(Encoder, **array_keys("source category fill")),
    network=Record(
        Network,
        branches=many(_BRANCH),
        envelope=or_null(_ENVELOPE),
        exponential=FLAG,
        logistic=FLAG,
        formula=or_null(_FORMULA),
    ),
    interval=("errors", _ERRORS),
    region=Record(
        Region,
        **array_keys("low high floor ceiling centre spread"),
        views=many(_VIEW),
        limits=many(_LIMITS),
        bend=or_null(ARRAY),
    ),
    ranges=Record(Ranges, **array_keys("low high typical complete")),
    rmse=NUMBER,
    swings=or_null(ARRAY),
    bounds=many(NUMBER),
    lasting=("block_mean_errors", or_null(ARRAY)),
)
