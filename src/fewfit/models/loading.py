"""`fewfit.load`"""

import os

from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.storage.file_format import read_model


def load(path: str | os.PathLike[str]) -> Model | Forecaster:
    """Open a .fewfit file. It holds only numbers and text, so a file from someone else runs no code."""
    return read_model(path, table=Model, forecast=Forecaster, sensor=SoftSensor)
