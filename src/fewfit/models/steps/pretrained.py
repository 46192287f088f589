"""What a forecast needs of a pretrained member of its blend.

prediction = (1 − share)·the step's own + share·the member's
"""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Schema, Series


@dataclass(frozen=True, eq=False, kw_only=True)
class Pretrained(ABC):
    """Its weights are too large for the model file, so they are looked for when it first predicts."""

    title: ClassVar[str]
    most_origins: ClassVar[int]  # that a backtest or a check forecasts from

    folder: str  # of the weights, or "" for the hub's
    shares: Array  # for each step
    context: int  # steps of history

    @abstractmethod
    def changes(
        self,
        series: Series,
        origins: Indices,
        schema: Schema,
        known: tuple[str, ...],
        steps: int,
        stride: int,
    ) -> Array:
        """Forecast the change from the last value, as origins × steps. Later rows give only known inputs."""


def weights_folder(given: str | os.PathLike[str] | None) -> str:
    """Return the folder that was given, or else this computer's, which also serves the app, if any."""
    folder = given or os.environ.get("FEWFIT_WEIGHTS")
    return str(Path(folder).expanduser().resolve()) if folder else ""
