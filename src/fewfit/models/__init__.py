"""Fitted models and their files. Loading one and predicting a few rows import no numba or scikit-learn."""

from fewfit.models.forecaster import Forecaster
from fewfit.models.model import Model
from fewfit.models.network import Network
from fewfit.models.predictor import Prediction, Predictor, Ranges
from fewfit.models.steps.step import Gather, Step
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.region import Region
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.models.verdict import Grade, Verdict
