"""`fewfit.load`"""

import os

from fewfit._utils.arguments import checked
from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.storage.file_format import read_model


@checked
def load(path: str | os.PathLike[str]) -> Model | Forecaster:
    """Open a .fewfit file. It holds only numbers and text, so a file from someone else runs no code.

    Parameters
    ----------
    path : str or path
        What `Model.save` or a run wrote.
    """
    return read_model(path, table=Model, forecast=Forecaster, sensor=SoftSensor)
