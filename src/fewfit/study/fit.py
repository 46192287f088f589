"""What one model keeps from one fit to some rows."""

from dataclasses import dataclass
from typing import Any

from fewfit._utils.arrays import Array
from fewfit.data import Encoder
from fewfit.estimators.description import Description
from fewfit.models import Network
from fewfit.models.formula import FormulaSpread
from fewfit.study.chance_scores import ChanceScores
from fewfit.study.pilot import Pilot
from fewfit.study.scores import Scores


@dataclass(frozen=True)
class Fit:
    predicted: Array  # for the task's unseen rows
    encoder: Encoder
    network: Network | None  # kept from a final fit, if the estimator has one
    unconstrained: Network | None  # the same, before it was held to any direction
    history: dict[str, Any]
    seconds: float
    settings: dict[str, Any]
    training: Scores | ChanceScores | None  # of a final fit to a table, on the rows that it learned from
    fitted: Array  # its predictions for those rows; NaN for any that were not sampled
    description: Description | None  # of a final fit
    pilot: Pilot
    spread: FormulaSpread | None  # of a final fit of the user's formula
    by_length: Array | None  # of a search for a formula: the predictions of shorter and longer ones
