"""`fewfit.forecast`"""

from dataclasses import replace
from functools import partial

from fewfit._utils.threads import serial_math
from fewfit.api.options import FORECAST_MODELS, ForecastOptions, taking
from fewfit.api.request import StudyRequest, make_settings
from fewfit.forecasting.backtest import plan_forecast
from fewfit.forecasting.history import StatedLog, history_if_answered, make_history
from fewfit.forecasting.results import Forecast
from fewfit.messages import InputError
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.options import LogOptions, picked
from fewfit.runtime import collecting_notes, watching
from fewfit.study.names import model_names
from fewfit.study.questions import ask


@taking(ForecastOptions)
def forecast(options: ForecastOptions) -> Forecast:
    """Backtest models for each step ahead, and forecast the steps after the target's last value.

    The keywords are the options of `fewfit forecast`.

    Parameters
    ----------
    data : DataFrame, Series or path
        The log.
    """
    stated, holdout = StatedLog(**picked(options, LogOptions)), options.holdout
    settings = make_settings(options, models=model_names(options.models) or FORECAST_MODELS)
    for name in (name for name, entry in settings.entries.items() if not entry.forecasts):
        raise InputError("{name} fits a table, and cannot forecast.", name=name)
    request = StudyRequest("forecast", options, settings)
    with watching(options.progress or (lambda event: None), options.cancel), serial_math():
        with collecting_notes() as notes:
            table, unseen = request.read()
            history = make_history(table, stated, holdout)
            plan = plan_forecast(history, settings, unseen)
            alarm = Alarm.of(history.schema.targets[0], options.above, options.below)
            questions = ask(
                history.doubts, history.as_table(), partial(history_if_answered, table, stated, holdout)
            )
        recorded = vars(replace(stated, horizon=history.horizon, target=history.schema.target))
        return request.run(
            replace(plan, notes=notes, questions=questions, alarm=alarm),
            recorded | {"above": options.above, "below": options.below},
            Forecast.of,
        )
