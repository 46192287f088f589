"""Where a setting stands among a model's rows: the nearest of them, and why it is out of range."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import apart
from fewfit.app.state.mixtures import Blend
from fewfit.messages import Message
from fewfit.models import Model
from fewfit.models.predictor import Predictor
from fewfit.models.uncertainty.limits import CategoryLimits, Diagonals
from fewfit.optimizer.runs import Runs

# A share of a mixture's total. A sum that is off by less is taken as rounding, and is not given as a reason.
# This only chooses the words: the model decides what is out of range.
_ROUNDED_SUM = 0.005


@lru_cache(maxsize=4)
def central_row(model: Model) -> Array:
    """The medians themselves may be no setting at all, as when the parts of a mixture must add up."""
    return nearest_row(model, model.responses[0].predictor.ranges.typical)


def nearest_row(model: Model, setting: Array, locked: Sequence[int] = ()) -> Array:
    """Find the nearest of the user's rows, once it has the locked values. Prefer one that is in range."""
    runs, first, held = Runs.of(model), model.responses[0].predictor, list(locked)
    X = runs.X.copy()
    X[:, held] = setting[held]
    if any(Blend.has(model, at) for at in held):
        blend = Blend.of(model, held)
        X = np.array([blend.rounded(blend.filled(row)) for row in X])
    scaled = first.region.scaled(first.encoder.transform(np.vstack([setting, X])))
    is_doubtful = np.isnan(runs.given).any(axis=1)
    return X[np.lexsort((np.linalg.norm(scaled[1:] - scaled[0], axis=1), is_doubtful, ~covers(model, X)))[0]]


def covers(model: Model, X: Array) -> Flags:
    predictors = (each.predictor for each in model.responses)
    return np.all([each.region.contains(each.encoder.transform(X)) for each in predictors], axis=0)


def why_out_of_range(model: Model, predictor: Predictor, setting: Array) -> list[Message]:
    names, ranges, region = model.schema.names, predictor.ranges, predictor.region
    Z, source = predictor.encoder.transform(setting[None]), predictor.encoder.source
    reasons = []
    for at in np.unique(source[(Z[0] < region.low) | (Z[0] > region.high)]).tolist():
        if model.schema.inputs[at].categories:
            reasons.append(Message("No row has this value of “{name}”.", name=names[at]))
        else:
            low, high = apart(
                [model.schema.inputs[at].shown(float(each[at])) for each in (ranges.low, ranges.high)]
            )
            reasons.append(
                Message(
                    "In the data, “{name}” runs from {low} to {high}.", name=names[at], low=low, high=high
                )
            )
    if mixture := model.structure.mixture:
        total, part = setting[list(mixture.parts)].sum(), model.schema.inputs[mixture.parts[0]]
        if abs(total - mixture.total) > _ROUNDED_SUM * mixture.total:
            reasons.append(
                Message(
                    "{names} add up to {sum} here, but to {total} in every row of the data.",
                    names=[names[at] for at in mixture.parts],
                    sum=part.text(float(f"{total:.6g}")),
                    total=part.text(float(f"{mixture.total:.6g}")),
                )
            )
    if reasons:
        return reasons
    broken = next((each for each in region.limits if each.excess(Z, region.scaled(Z))[0] > 0), None)
    if isinstance(broken, CategoryLimits):
        return [Message("This category was never run at such values of the other inputs.")]
    if isinstance(broken, Diagonals):
        return [
            Message("The runs show curvature, but not which input causes it. Add axial runs to find out.")
        ]
    if broken:
        return [
            Message(
                "This setting breaks the constraints of the plan: {texts}.", texts=model.structure.constraints
            )
        ]
    return [Message("Each input is within its range, but no row has such a combination of them.")]
