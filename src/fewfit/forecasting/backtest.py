"""The plan of a forecast: a backtest by rolling origin, with one problem for each step ahead.

Each period has its own lags and fits, which know only the rows before its first origin: targets included.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.threads import thread_count, thread_map
from fewfit.data import Dataset, Encoder, Series
from fewfit.estimators.catalog import FORECASTERS, Maker
from fewfit.estimators.members.blending import blend_weights
from fewfit.forecasting.dead_times import SensorLags, choose_sensor_lags
from fewfit.forecasting.drift import fit_drift
from fewfit.forecasting.drifting_ridge import DriftingRidge
from fewfit.forecasting.history import History
from fewfit.forecasting.lagged import Lagged
from fewfit.forecasting.lags import Lags
from fewfit.forecasting.learners import Naive, makers
from fewfit.forecasting.linear import LinearBlend
from fewfit.forecasting.selection import choose_lags
from fewfit.forecasting.volatility import fit_volatility
from fewfit.messages import InputError, Message
from fewfit.models import Forecaster, Step, Verdict
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.chronos import MOST_ORIGINS, Chronos
from fewfit.models.steps.drift import last_measured
from fewfit.models.uncertainty.alarm import random_walk_correlation
from fewfit.models.uncertainty.copula import FEWEST_ROWS, copula_correlation
from fewfit.reading import RawTable
from fewfit.runtime import Stage, checkpoint, note, working
from fewfit.study.checks import PERSISTENCE, SEASONAL
from fewfit.study.folds import about_the_test_table, extrapolation_split
from fewfit.study.plan import FINAL, Features, Learned, Plan, Problem, Refined
from fewfit.study.settings import USUAL_FOLDS, Settings

_UNTESTED_SHARE = 0.5
_STRETCHES = np.array([0.04, 0.1, 0.25, 0.5])  # of a soft sensor's tested rows
_FEWEST_TRAINING_ROWS = 5


class Stretch(NamedTuple):
    """One stage of one step."""

    train: Lagged
    unseen: Lagged
    learners: Mapping[str, Maker]
    adaptation: Adaptation | None
    pretrained: Array | None  # the changes that Chronos-2 forecasts for the unseen rows


@dataclass(frozen=True, eq=False, kw_only=True)
class StepProblem(Problem):
    scored: Lagged
    stretches: Mapping[Stage, Stretch]  # the periods in order, and then the final fit
    season: int  # in rows, or 0

    def maker(self, name: str, stage: Stage) -> Maker:
        return self.stretches[stage].learners[name]

    def samples(self, name: str, stage: Stage) -> tuple[Dataset, Array]:
        train, unseen, learners, _adaptation, _pretrained = self.stretches[stage]
        if learners[name] is Naive:  # it reads no lags, so none are gathered
            return train.actual(), unseen.actual().X
        return train.features().data, unseen.X

    def features(self, holdout: bool = False) -> Features:
        return (self.stretches[FINAL].unseen if holdout else self.scored).features()

    def refined(self, name: str, predicted: Mapping[Stage, Array]) -> Refined:
        predicted, history = self._with_pretrained(predicted) if name in FORECASTERS else (predicted, {})
        changes, factors = {}, {}
        for stage, (_train, rows, _learners, adaptation, _pretrained) in self.stretches.items():
            change, factors[stage] = predicted[stage], np.ones(len(rows.origins))
            last = rows.series.y[rows.origins] * bool(self.step)
            if name == SEASONAL:
                back = rows.ahead - self.season * -(-rows.ahead // self.season)
                change = np.nan_to_num(rows.series.at(rows.origins, back, -1) - last)
            elif adaptation and name != PERSISTENCE:
                # In the units of the final filter, whose usual error is not that of an earlier period's.
                units = adaptation.usual / (self.stretches[FINAL].adaptation or adaptation).usual
                factors[stage] = units * adaptation(change, rows.series, rows.origins, self.step)[1]
            changes[stage] = np.clip(change, *(end - last for end in self.dataset.bounds))
        return Refined(changes, factors, history)

    def _with_pretrained(self, own: Mapping[Stage, Array]) -> tuple[dict[Stage, Array], dict[str, Any]]:
        """A stage's share comes from the errors whose targets lie before it. The first has equal shares."""
        blended, errors, targets = {}, np.empty((0, 2)), np.empty(0)
        for stage, (train, rows, _learners, _adaptation, pretrained) in self.stretches.items():
            known = errors[targets <= train.targets[-1]]
            share = float(blend_weights(known)[1]) if len(known) else 0.5
            both = np.c_[own[stage], pretrained]
            blended[stage] = both @ [1 - share, share]
            actual = rows.series.y[rows.targets] - rows.series.y[rows.origins]
            errors, targets = np.r_[errors, both - actual[:, None]], np.r_[targets, rows.targets]
        return blended, {"pretrained_share": share}

    def corrected(self, out_of_fold: Array) -> tuple[Array, Array] | None:
        """The drift is learned anew for each stretch of rows, from the errors before it."""
        if self.step:
            return None
        series, rows, corrected = self.scored.series, self.scored.origins, out_of_fold.copy()
        errors, (labs, ages) = np.full(len(series.y), np.nan), last_measured(series, rows)
        errors[rows] = self.dataset.y - out_of_fold
        tested = np.flatnonzero(np.isfinite(out_of_fold))
        for test in filter(len, np.split(tested, (_STRETCHES * len(tested)).astype(int))):
            drift = fit_drift(series.slots[: rows[test[0]]], errors[: rows[test[0]]], np.ones(rows[test[0]]))
            corrected[test] += drift(ages[test], errors[labs[test]])[0]
        return corrected, series.y[labs]


@dataclass(frozen=True, eq=False, kw_only=True)
class ForecastPlan(Plan):
    problems: Sequence[StepProblem]
    history: History
    lags: Lags | SensorLags  # of the final fits
    chronos: Chronos | None

    def make_model(self, name: str, learned: Sequence[Learned], verdicts: Sequence[Verdict]) -> Forecaster:
        past, first = self.history, self.problems[0]
        steps = tuple(
            Step(problem.scored.gather, each.predictor)
            for problem, each in zip(self.problems, learned, strict=True)
        )
        shared = name, past.schema, past.known, past.clock, past.group, steps, verdicts[0]
        read: dict[str, Any] = {"fillings": past.fillings, "learned": past.training.fingerprints()}
        if isinstance(self.lags, SensorLags):
            _, lower, upper, _ = learned[0].predictor.predict(first.scored.X)
            drift = fit_drift(
                past.training.slots[first.scored.origins], learned[0].errors, (upper - lower) / 2
            )
            return SoftSensor(*shared, **read, drift=drift, dead_times=self.lags.dead_times)
        if self.chronos and name in FORECASTERS:
            read["chronos"] = replace(
                self.chronos, shares=np.array([each.history["pretrained_share"] for each in learned])
            )
        errors = self.by_origin([each.errors for each in learned])
        correlation: Array = correlation_of(errors).astype(np.float32)  # for a smaller file
        return Forecaster(
            *shared,
            past.stride,
            first.stretches[FINAL].adaptation,
            correlation,
            past.structure.bounds[0],
            **read,
        )

    def by_origin(self, columns: Sequence[Array]) -> Array:
        """Origins × steps, from a value for each row of each step's problem."""
        table = np.full((len(self.history.training.y), len(columns)), np.nan)
        for at, (problem, values) in enumerate(zip(self.problems, columns, strict=True)):
            table[problem.scored.origins, at] = values
        return table


def correlation_of(errors: Array) -> Array:
    """Of origins × steps, from ranks."""
    errors = errors[np.isfinite(errors).all(axis=1)]
    return (
        random_walk_correlation(errors.shape[1]) if len(errors) < FEWEST_ROWS else copula_correlation(errors)
    )


class Period(NamedTuple):
    """What the training rows before `start` teach, and the origins at which that is tested."""

    start: int
    lags: Lags | SensorLags
    adaptation: Adaptation | None
    series: Series  # of the origins
    origins: Indices
    pretrained: Array | None = None  # origins × steps

    @classmethod
    def of(cls, history: History, start: int, series: Series, origins: Indices) -> "Period":
        rows = history.training.between(0, start)
        if not history.horizon:
            return cls(start, choose_sensor_lags(rows, history.schema), None, series, origins)
        return cls(start, choose_lags(history, rows), fit_volatility(history, rows), series, origins)

    def stretch(self, history: History, settings: Settings, step: int, among: Indices | None) -> Stretch:
        """It is tested only `among` those origins, if any are given."""
        schema, ahead = history.schema, step * history.stride
        rows, unseen = (
            Lagged.of(history, series, self.lags, ahead) for series in (history.training, self.series)
        )
        unseen = unseen.take(
            np.isin(unseen.origins, self.origins if among is None else np.intersect1d(self.origins, among))
        )
        linear: Maker = DriftingRidge
        if isinstance(self.lags, Lags):
            source = Encoder.fit(rows.gather.inputs(schema), np.empty((0, len(rows.gather.offsets)))).source
            members, is_input = (
                self.lags.members(schema, history.known, ahead),
                rows.gather.columns < len(schema.inputs),
            )
            linear = partial(LinearBlend, members, source, is_input[source], step)
        learners = makers(settings, linear, history.horizon, step) | {PERSISTENCE: Naive, SEASONAL: Naive}
        places = self.origins.searchsorted(unseen.origins)
        pretrained = None if self.pretrained is None else self.pretrained[places, step - 1]
        return Stretch(rows.take(rows.targets < self.start), unseen, learners, self.adaptation, pretrained)


@working(Message("Choosing the lags"))
def plan_forecast(history: History, settings: Settings, test: RawTable | None = None) -> ForecastPlan:
    training, chronos = history.training, _chronos(history, settings)
    count = len(training.y)
    first, last = int(_UNTESTED_SHARE * count), count - history.horizon * history.stride
    starts = (
        np.linspace(first, last, min(settings.folds or USUAL_FOLDS, last - first) + 1)[:-1]
        .round()
        .astype(int)
    )

    def origins(series: Series, start: int, stop: int | None = None) -> Indices:
        """Chronos-2 is slow, so with it every model is tested on a sample."""
        found = start + np.flatnonzero(np.isfinite(series.y[start:stop]))
        return np.sort(np.random.default_rng(0).permutation(found)[:MOST_ORIGINS]) if chronos else found

    tested, unseen = origins(training, first, last), _unseen(history, settings, test)
    ends = pairwise([*starts.tolist(), count])
    cases = [(start, training, tested[(start <= tested) & (tested < stop)]) for start, stop in ends]
    cases.append((count, unseen[0], origins(*unseen)) if unseen else (count, training, tested[:0]))
    periods = thread_map(
        lambda case: Period.of(history, *case), cases, threads := thread_count(settings.jobs)
    )
    if chronos:
        note("Chronos-2 is slow, so the backtest takes a sample of its origins: {count}.", count=len(tested))
        asked = history.schema, history.known, history.horizon, history.stride
        periods = [
            each._replace(pretrained=chronos.changes(each.series, each.origins, *asked)) for each in periods
        ]
    steps = range(1, history.horizon + 1) or [0]
    problems = thread_map(partial(_step, history, settings, periods, unseen is not None), steps, threads)
    data = history.dataset(history.series.history())
    return ForecastPlan(
        data, settings, problems=problems, history=history, lags=periods[-1].lags, chronos=chronos
    )


def _chronos(history: History, settings: Settings) -> Chronos | None:
    for name in FORECASTERS.keys() & settings.models:
        if not history.horizon:
            raise InputError("{name} forecasts a step or more. For a soft sensor, use auto.", name=name)
        return Chronos.find(settings.makers()[name]().weights)
    return None


def _unseen(history: History, settings: Settings, test: RawTable | None) -> tuple[Series, int] | None:
    """A holdout or a test series, and its first origin."""
    if settings.holdout:  # from the first origin whose forecasts lie past the training rows
        last = int(history.series.slots.searchsorted(history.training.slots[-1]))
        return history.series.history(), last + (not history.horizon)
    if test is None:
        return None
    with about_the_test_table(test):
        return history.read(test).history(), 0


def _step(
    history: History, settings: Settings, periods: list[Period], has_unseen: bool, step: int
) -> StepProblem:
    checkpoint()
    final, lags = periods[-1].stretch(history, settings, step, None), periods[-1].lags
    if has_unseen and not len(final.unseen.origins):
        raise InputError(
            "The holdout or test table is too short: scoring takes {count} rows without a gap.",
            count=final.train.ahead + final.train.gather.reach,
        )
    found = (period.stretch(history, settings, step, final.train.origins) for period in periods[:-1])
    folds = [
        each
        for each in found
        if len(each.train.origins) >= _FEWEST_TRAINING_ROWS and len(each.unseen.origins)
    ]
    if not folds:
        raise InputError(
            "The series has too many gaps to test a forecast {ahead} steps ahead. Shorten "
            "{setting.horizon}, or keep only rows that have a target and are evenly spaced.",
            ahead=step,
        )
    tested = np.concatenate([each.unseen.origins for each in folds])
    scored = final.train.take((final.train.origins < tested[0]) | np.isin(final.train.origins, tested))
    splits = [
        (
            np.flatnonzero(scored.targets <= each.train.targets[-1]),
            np.searchsorted(scored.origins, each.unseen.origins),
        )
        for each in folds
    ]
    stretches: dict[Stage, Stretch] = {**dict(enumerate(folds, 1)), FINAL: final}
    season = lags.season if isinstance(lags, Lags) else 0
    unwanted = {PERSISTENCE: not step, SEASONAL: not season}
    return StepProblem(
        data := scored.actual(),
        splits,
        {name: make for name, make in final.learners.items() if not unwanted.get(name)},
        final.unseen.actual() if has_unseen else None,
        extrapolation_split(data),
        step,
        lagged=True,
        scored=scored,
        stretches=stretches,
        season=season,
    )
