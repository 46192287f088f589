"""`fewfit.forecast`"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from fewfit._utils.threads import serial_math
from fewfit.api.request import Folder, StudyRequest, make_settings
from fewfit.data import Source
from fewfit.data.schema import Limits
from fewfit.data.tables.table import MissingCodes
from fewfit.forecasting.backtest import plan_forecast
from fewfit.forecasting.history import StatedLog, history_if_answered, make_history
from fewfit.forecasting.results import Forecast
from fewfit.messages import InputError
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.runtime import Progress, collecting_notes, watching
from fewfit.study.names import model_names
from fewfit.study.questions import ask

# Every step has fits of its own, so the other models forecast only when they are named.
FORECAST_MODELS = ("auto", "bp")


def forecast(
    data: Source,
    target: str | None = None,
    *,
    horizon: int | str,
    known: Sequence[str] = (),
    above: float | str | None = None,
    below: float | str | None = None,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    time: str | None = None,
    ordered: bool = False,
    group: str | None = None,
    missing: Mapping[str, MissingCodes] | None = None,
    bounds: Mapping[str, Limits] | None = None,
    every: str | None = None,
    filled: str | None = None,
    models: str | Sequence[str] = (),
    params: Mapping[str, Mapping[str, Any]] | None = None,
    folds: int | None = None,
    holdout: float | None = None,
    test: Source | None = None,
    effort: str = "normal",
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    reading: Mapping[str, Any] | None = None,
    out: Folder | None = None,
    png: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> Forecast:
    """Backtest models for each step ahead, and forecast the steps after the target's last value.

    The parameters that are not listed here are those of `compare`.

    Parameters
    ----------
    horizon : int or str
        A number of steps, or a duration such as "3h" if there is a time column. 0 gives a soft sensor, which
        estimates the present value from the inputs' recent past.
    above, below : float, optional
        A limit. It adds `chance` and `chance_so_far` to the forecast, and the backtest of an alarm.
    known : list of str
        Inputs whose future is known. Their values come in trailing rows with an empty target.
    every : str, optional
        A duration such as "1h". The rows are averaged over each such period, and so is any fresh history.
    filled : {"held", "interpolated", "none"}, optional
        How a historian filled in the target between its real samples. By default, it is detected.
    folds : int, optional
        Periods of the backtest. The default is 5, and fewer for a long horizon.
    """
    if isinstance(target, list | tuple):
        raise InputError("Give one target. Forecast each in a run of its own.")
    stated = StatedLog(
        horizon=horizon,
        known=known,
        every=every,
        filled=filled,
        target=target,
        inputs=inputs,
        ignore=ignore,
        time=time,
        ordered=ordered,
        group=group,
        missing=missing,
        bounds=bounds,
    )
    settings = make_settings(
        model_names(models) or FORECAST_MODELS, params, folds, holdout, effort, seed, jobs, cluster
    )
    for name in (name for name, entry in settings.entries.items() if not entry.forecasts):
        raise InputError("{name} fits a table, and cannot forecast.", name=name)
    request = StudyRequest("forecast", data, test, reading or {}, out, settings, png)
    with watching(progress or (lambda event: None), cancel), serial_math():
        with collecting_notes() as notes:
            table, unseen = request.read()
            history = make_history(table, stated, holdout)
            plan = plan_forecast(history, settings, unseen)
            alarm = Alarm.of(history.schema.targets[0], above, below)
            questions = ask(
                history.doubts, history.as_table(), partial(history_if_answered, table, stated, holdout)
            )
        options = vars(replace(stated, horizon=history.horizon, target=history.schema.target))
        return request.run(
            replace(plan, notes=notes, questions=questions, alarm=alarm),
            options | {"above": above, "below": below},
            Forecast.of,
        )
