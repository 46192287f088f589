"""`compare` and `forecast`: each makes a plan, has the engine run it, and saves the output folder."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from fewfit.commands import as_options
from fewfit.data import Source, as_raw, as_table
from fewfit.data.preparation import prepare
from fewfit.data.schema import Limits
from fewfit.data.stated import Stated
from fewfit.data.table import Marks
from fewfit.estimators.catalog import default_models
from fewfit.forecasting.backtest import plan_forecast
from fewfit.forecasting.history import history_if_answered, make_history
from fewfit.forecasting.results import Forecast
from fewfit.messages import InputError
from fewfit.models.alarm import Alarm
from fewfit.output.files import check_output
from fewfit.runtime import Progress, collecting_notes, watching
from fewfit.study.engine import run_plan
from fewfit.study.folds import plan_fit
from fewfit.study.plan import Origin, Plan, hash_data
from fewfit.study.questions import ask
from fewfit.study.results import Study
from fewfit.study.settings import USUAL_FOLDS, Settings, model_names, named_yardsticks
from fewfit.threads import serial_math

Folder = str | os.PathLike[str] | Callable[[str], Path]

# Every step has fits of its own, so the other models forecast only when they are named.
FORECAST_MODELS = ("auto", "bp")

_BACKTEST_FITS = 18  # of each model, shared among the steps
_COLUMN_SETTINGS = ("horizon", "known", "every", "filled", *(each.name for each in fields(Stated)))


def compare(
    data: Source,
    target: str | Sequence[str] | None = None,
    *,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    settable: str | Sequence[str] = (),
    measured: str | Sequence[str] = (),
    time: str | None = None,
    ordered: bool = False,
    unordered: bool = False,
    group: str | Sequence[str] | None = None,
    ungrouped: bool = False,
    independent: bool = False,
    category: str | Sequence[str] = (),
    block: str | Sequence[str] = (),
    log: str | Sequence[str] = (),
    missing: Mapping[str, Marks] | None = None,
    bounds: Mapping[str, Limits] | None = None,
    rises: str | Sequence[str] = (),
    falls: str | Sequence[str] = (),
    models: str | Sequence[str] = (),
    terms: str | Sequence[str] | None = None,
    against: Any = (),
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
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> Study:
    """Cross-validate each model with its whole search inside each fold, then refit it on all rows.

    The parameters that are not listed here are the options of `fewfit fit`, under the same names.
    What only you know is listed in `verdict.questions`. Until you answer, the likelier answer is assumed.

    Parameters
    ----------
    data, test : DataFrame or path
        The table to fit, and a second one that is scored once at the end.
    target : str or list of str, optional
        The response, or several, which are fitted on the same folds into one model.
    missing : dict, optional
        Numbers that stand for no reading, such as {"temp": [999]}. An empty list says that all are real.
    bounds : dict, optional
        Limits that a response cannot pass, such as {"conversion": (0, 100)}. None leaves an end open.
    terms : str or list of str, optional
        The terms of the model "quadratic", which then runs: "linear", "interactions", "full", "backward", or
        a list such as "temp, time, temp*time, temp^2".
    against : str, list or dict, optional
        Yardsticks to run on the same folds: "svr", "gp", "random-forest", "boosting", "pls", or any
        scikit-learn regressor, which gets the inputs unscaled. A dict gives regressors their names.
        Partial least squares, "pls", runs unasked when inputs outnumber rows.
    params : dict, optional
        Estimator parameters by model, such as {"pso-rbf": {"n_particles": 50}}.
    reading : dict, optional
        `read_table`'s options for the files, such as {"sheet": "trials"}.
    out : path or callable, optional
        A folder to save in, or a function that names one for the target. Unlike a later `Study.save`, it is
        checked before any fitting.
    progress : callable, optional
        Gets each `fewfit.study.Progress` event, in the calling thread.
    cancel : threading.Event, optional
        Set it from any thread, and the run raises `fewfit.runtime.Cancelled`.
    """
    return _run("fit", locals())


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
    missing: Mapping[str, Marks] | None = None,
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
        How a historian filled in the target between its real samples. By default the values show it.
    folds : int, optional
        Periods of the backtest. The default is 5, and fewer for a long horizon.
    """
    return _run("forecast", locals())


def _run(command: str, given: dict[str, Any]) -> Any:
    """`given` holds the parameters of `compare` or `forecast`."""
    data, test, reading = given["data"], given["test"], given["reading"] or {}
    if (is_forecast := command == "forecast") and isinstance(given["target"], list | tuple):
        raise InputError("Give one target. Forecast each in a run of its own.")
    settings = _settings(given, FORECAST_MODELS if is_forecast else ())
    paths = (Path(source) for source in (data, test) if isinstance(source, str | os.PathLike))
    sources, out = tuple(path.expanduser().resolve() for path in paths), given["out"]
    columns = {name: given[name] for name in _COLUMN_SETTINGS if name in given}
    with watching(given["progress"] or (lambda event: None), given["cancel"]), serial_math():
        with collecting_notes() as notes:
            table, unseen = as_table(data, **reading), None if test is None else as_raw(test, **reading)
            if is_forecast:
                history = make_history(table, holdout=settings.holdout, **columns)
                periods = given["folds"] or min(
                    USUAL_FOLDS, max(2, _BACKTEST_FITS // max(history.horizon, 1))
                )
                plan: Plan = plan_forecast(history, replace(settings, folds=periods), unseen)
                limits = {name: given[name] for name in ("above", "below")}
                alarm = Alarm.of(history.schema.targets[0], **limits)
                questions = ask(
                    history.doubts,
                    history.as_table(),
                    partial(history_if_answered, table, columns | {"holdout": settings.holdout}),
                )
                columns |= {"horizon": history.horizon, **limits}
            else:
                found = prepare(table, Stated(**columns))
                dataset = found.dataset
                settings = _settings(given, tuple(default_models(settings.effort, dataset.is_designed)))
                plan = plan_fit(dataset, settings, unseen)
                questions = ask(found.doubts, dataset, found.if_answered)
        columns["target"] = responses = plan.dataset.schema.responses
        if out is not None:
            out = Path(out(plan.dataset.schema.title) if callable(out) else out).expanduser()
            check_output(
                out,
                settings,
                sources,
                tested=test is not None,
                forecast=is_forecast,
                responses=len(responses),
            )
        # Only the user's own words are recorded, so that a guess never passes for one.
        options = as_options(
            **columns, **reading, test=None if test is None else _file_name(test, "test.csv")
        )
        words = ("fewfit", command, _file_name(data, "data.csv"), *options, *plan.settings.arguments())
        origin = Origin(words, hash_data(plan.dataset), sources)
        study = run_plan(replace(plan, origin=origin, notes=notes, questions=questions))
        study = Forecast.of(study, alarm) if is_forecast else study
        if out is not None:
            study.save(out)
    return study


def _settings(given: dict[str, Any], usual_models: tuple[str, ...]) -> Settings:
    if given["holdout"] and given["test"] is not None:
        raise InputError("Give {setting.holdout} or {setting.test}, not both.")
    chosen = {each.name: given[each.name] for each in fields(Settings) if given.get(each.name) is not None}
    chosen["models"] = model_names(given["models"]) or usual_models
    if not isinstance(chosen.get("terms", ""), str):
        chosen["terms"] = ", ".join(chosen["terms"])
    chosen["against"] = named_yardsticks(chosen.get("against", ()))
    return Settings(**chosen)


def _file_name(source: Source, stand_in: str) -> str:
    """The file in the command. A DataFrame has none, so the user must first save it under the stand-in."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else as_raw(source).name
    return f"./{name}" if name.startswith(("-", "$", "%")) else name or stand_in
