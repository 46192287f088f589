"""Lays out a backtest by rolling origin: its periods, and from them one problem for each step ahead.

Each period has its own lags and fits, which know only the rows before its first origin, targets included.
A `Splitter` cannot make these splits. All steps share the periods, which are cut in the log before any lag is
chosen, and which rows may train then depends on the step, the lags and the gaps.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.threads import thread_count, thread_map
from fewfit.data import Encoder, Series
from fewfit.estimators.catalog import FORECASTERS, PERSISTENCE, SEASONAL
from fewfit.forecasting.drifting_ridge import DriftingRidge
from fewfit.forecasting.history import History
from fewfit.forecasting.lagged import Lagged
from fewfit.forecasting.lags import Lags
from fewfit.forecasting.learners import Naive, makers
from fewfit.forecasting.linear import LinearBlend
from fewfit.forecasting.plan import ForecastPlan, SensorPlan, SeriesPlan
from fewfit.forecasting.problem import SeriesProblem, StepFold
from fewfit.forecasting.selection import choose_lags
from fewfit.forecasting.sensor_lags import SensorLags, choose_sensor_lags
from fewfit.forecasting.sensor_problem import SensorProblem
from fewfit.forecasting.step_problem import StepProblem
from fewfit.forecasting.volatility import fit_volatility
from fewfit.messages import InputError, Message
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.pretrained import Pretrained
from fewfit.reading import RawTable
from fewfit.runtime import Stage, checkpoint, note, working
from fewfit.study.folds import about_the_test_table, extrapolation_split
from fewfit.study.plan import FINAL
from fewfit.study.settings import USUAL_FOLDS, Settings

_UNTESTED_SHARE = 0.5  # a choice: even the first period trains on half of the rows that the saved model has
_FEWEST_PERIOD_ROWS = 5  # a choice: a period with fewer training rows is skipped
_BACKTEST_FITS = 18  # of each model, shared among the steps: a choice that bounds the time

_Problem = TypeVar("_Problem", bound=SeriesProblem)


class Period(NamedTuple):
    """What is chosen from the training rows before `start`, and the origins at which it is tested."""

    start: int
    lags: Lags | SensorLags
    adaptation: Adaptation | None
    series: Series  # of the origins
    origins: Indices
    pretrained: Array | None = None  # origins × steps

    @classmethod
    def of(cls, history: History, start: int, series: Series, origins: Indices) -> "Period":
        rows = history.training.between(0, start)
        if history.is_sensor:
            return cls(start, choose_sensor_lags(rows, history.schema), None, series, origins)
        return cls(start, choose_lags(history, rows), fit_volatility(history, rows), series, origins)

    def fold(self, history: History, settings: Settings, step: int, among: Indices | None = None) -> StepFold:
        """Make one step's fold, which is tested only `among` those origins, if any are given."""
        schema, ahead = history.schema, step * history.stride
        train = Lagged.of(history, history.training, self.lags, ahead)
        test = Lagged.of(history, self.series, self.lags, ahead)
        origins = self.origins if among is None else np.intersect1d(self.origins, among)
        train, test = train.take(train.targets < self.start), test.take(np.isin(test.origins, origins))
        if isinstance(self.lags, SensorLags):
            return StepFold(train, 0, test, makers(settings, DriftingRidge, 0, step))
        gather, members = train.gather, self.lags.members(schema, history.known, ahead)
        source = Encoder.fit(gather.inputs(schema), np.empty((0, len(gather.offsets)))).source
        is_input = gather.columns < len(schema.inputs)
        linear = partial(LinearBlend, members, source, is_input[source], step)
        learners = makers(settings, linear, history.horizon, step) | {PERSISTENCE: Naive, SEASONAL: Naive}
        places = self.origins.searchsorted(test.origins)
        pretrained = None if self.pretrained is None else self.pretrained[places, step - 1]
        return StepFold(train, self.lags.season, test, learners, self.adaptation, pretrained)


@working(Message("Choosing the lags"))
def plan_forecast(history: History, settings: Settings, test: RawTable | None = None) -> SeriesPlan:
    usual_periods = min(USUAL_FOLDS, max(2, _BACKTEST_FITS // max(history.horizon, 1)))
    count = settings.folds or usual_periods
    settings = replace(settings, folds=count)
    member, unseen = _pretrained(history, settings), _unseen(history, settings, test)
    threads, has_unseen = thread_count(settings.jobs), unseen is not None
    spans = _spans(history, count, unseen, member.most_origins if member else None)
    periods = thread_map(lambda span: Period.of(history, *span), spans, threads)
    data, lags = history.dataset(history.series.history()), periods[-1].lags
    if isinstance(lags, SensorLags):
        problem = _problem(SensorProblem, history, settings, periods, has_unseen, 0)
        return SensorPlan(data, settings, problems=[problem], history=history, lags=lags)
    if member:
        tested = sum(len(period.origins) for period in periods[:-1])
        note(
            "{title} is slow, so the backtest uses a sample of {count} origins.",
            title=member.title,
            count=tested,
        )
        asked = history.schema, history.known, history.horizon, history.stride
        periods = [
            each._replace(pretrained=member.changes(each.series, each.origins, *asked)) for each in periods
        ]
    problem_of = partial(_problem, StepProblem, history, settings, periods, has_unseen)
    problems = thread_map(problem_of, range(1, history.horizon + 1), threads)
    return ForecastPlan(data, settings, problems=problems, history=history, lags=lags, pretrained=member)


def _spans(
    history: History, count: int, unseen: tuple[Series, int] | None, most_origins: int | None
) -> list[tuple[int, Series, Indices]]:
    """Each period's start, series and origins. Those of the final fit come last."""

    def origins(series: Series, start: int, stop: int | None = None) -> Indices:
        found = start + np.flatnonzero(np.isfinite(series.y[start:stop]))
        return np.sort(np.random.default_rng(0).permutation(found)[:most_origins]) if most_origins else found

    training, end = history.training, len(history.training.y)
    first, last = int(_UNTESTED_SHARE * end), end - history.horizon * history.stride
    starts = np.linspace(first, last, min(count, last - first) + 1)[:-1].round().astype(int)
    tested = origins(training, first, last)
    spans = [
        (start, training, tested[(start <= tested) & (tested < stop)])
        for start, stop in pairwise([*starts.tolist(), end])
    ]
    return [*spans, (end, unseen[0], origins(*unseen)) if unseen else (end, training, tested[:0])]


def _pretrained(history: History, settings: Settings) -> Pretrained | None:
    for name in FORECASTERS.keys() & settings.models:
        if history.is_sensor:
            raise InputError("{name} cannot make a soft sensor. Use the model auto instead.", name=name)
        return settings.makers()[name]().member()
    return None


def _unseen(history: History, settings: Settings, test: RawTable | None) -> tuple[Series, int] | None:
    """A holdout or a test series, and its first origin."""
    if settings.holdout:  # from the first origin whose forecasts lie past the training rows
        last = int(history.series.slots.searchsorted(history.training.slots[-1]))
        return history.series.history(), last + 1 if history.is_sensor else last
    if test is None:
        return None
    with about_the_test_table(test):
        return history.read(test).history(), 0


def _problem(
    make: type[_Problem],
    history: History,
    settings: Settings,
    periods: list[Period],
    has_unseen: bool,
    step: int,
) -> _Problem:
    checkpoint()
    final = periods[-1].fold(history, settings, step)
    if has_unseen and not len(final.test.origins):
        raise InputError(
            "The holdout or test table is too short. Scoring needs at least {count} rows without a gap.",
            count=final.train.ahead + final.train.gather.reach,
        )
    folds = [period.fold(history, settings, step, final.train.origins) for period in periods[:-1]]
    folds = [
        fold for fold in folds if len(fold.train.origins) >= _FEWEST_PERIOD_ROWS and len(fold.test.origins)
    ]
    if not folds:
        raise InputError(
            "The series has too many gaps to test a forecast {ahead} steps ahead. Shorten "
            "{setting.horizon}, or keep only rows that have a target and are evenly spaced.",
            ahead=step,
        )
    tested = np.concatenate([fold.test.origins for fold in folds])
    scored = final.train.take((final.train.origins < tested[0]) | np.isin(final.train.origins, tested))
    splits = [
        (
            np.flatnonzero(scored.targets <= fold.train.targets[-1]),
            np.searchsorted(scored.origins, fold.test.origins),
        )
        for fold in folds
    ]
    by_stage: dict[Stage, StepFold] = {**dict(enumerate(folds, 1)), FINAL: final}
    learners = {name: each for name, each in final.learners.items() if final.season or name != SEASONAL}
    data, unseen = scored.actual(), final.test.actual() if has_unseen else None
    return make(data, splits, learners, unseen, extrapolation_split(data), scored=scored, folds=by_stage)
