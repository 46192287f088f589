"""Opens a saved model."""

import os
from dataclasses import replace

from fewfit._utils.arguments import checked
from fewfit.messages import InputError
from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.steps.pretrained import weights_folder
from fewfit.models.storage.file_format import read_model


@checked
def load(
    path: str | os.PathLike[str], *, weights: str | os.PathLike[str] | None = None
) -> Model | Forecaster:
    """Open a .fewfit file. It holds only numbers and text, so a file from someone else runs no code.

    Parameters
    ----------
    path : str or path
        The model file.
    weights : str or path, optional
        The folder with the weights of a pretrained member, if they are not where they were at the fit.
        They must be the same weights. The environment variable FEWFIT_WEIGHTS may name it instead.
    """
    model = read_model(path, table=Model, forecast=Forecaster, sensor=SoftSensor)
    if isinstance(model, Forecaster) and (member := model.pretrained):
        return replace(model, pretrained=replace(member, folder=weights_folder(weights) or member.folder))
    if weights:
        raise InputError("{name} has no pretrained member. Leave out {setting.weights}.", name=model.name)
    return model
