"""A forecast's final fit alone, without its backtest, and scores relative to the package as it is.

With these, logs.py and sensors.py take seconds for each value of a constant.
"""

import numpy as np
from tables import geometric_mean

from fewfit.data import Encoder, as_raw
from fewfit.forecasting.backtest import Period
from fewfit.forecasting.hindsight import in_hindsight
from fewfit.forecasting.history import StatedLog, make_history
from fewfit.runtime import collecting_notes
from fewfit.study.settings import Settings


def read(log, trained, horizon):
    """The history in the first rows, and the series of all rows."""
    with collecting_notes():
        stated = StatedLog(horizon=horizon, target=log.columns[-1])
        history = make_history(log[:trained], stated)
        return history, history.read(as_raw(log))


def final_period(history, series):
    """It chooses the lags from the whole history, and is tested on the later rows."""
    trained = len(history.training.y)
    return Period.of(history, trained, series, np.arange(trained, len(series.y)))


def later_errors(history, period, step, model):
    """Of one step, on the rows after the history."""
    fold = period.fold(history, Settings(models=(model,)), step)
    train, test = in_hindsight(fold.train, fold.season).features(), fold.test.features()
    encoder = Encoder.fit(train.data.schema.inputs, train.data.X)
    fitted = fold.learners[model](random_state=0).fit(encoder.transform(train.data.X), train.data.y)
    predicted = test.base + fitted.predict(encoder.transform(test.data.X))
    return predicted.clip(*history.structure.bounds[0]) - (test.base + test.data.y)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def interval_score(actual, lower, upper):
    """Of 90% intervals, after Gneiting and Raftery (2007): the width, plus 20 times any miss."""
    return np.mean(upper - lower + 20 * np.abs(actual - np.clip(actual, lower, upper)))


class Relative:
    """Summarises each case's score over its score in the first call, which is for the package as it is."""

    def __init__(self, name):
        self._name, self._usual = name, None

    def __call__(self, scores):
        self._usual = self._usual or scores
        ratios = np.divide(scores, self._usual)
        return {self._name: geometric_mean(ratios), "best": ratios.min(), "worst": ratios.max()}
