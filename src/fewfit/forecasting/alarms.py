"""The backtest of an alarm. Each period's chances come from the errors of the periods before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit.forecasting.backtest import ForecastPlan, correlation_of
from fewfit.models.uncertainty.alarm import Alarm, chance_so_far
from fewfit.models.uncertainty.interval import LEVEL
from fewfit.runtime import checkpoint
from fewfit.study.evaluation import Result

THRESHOLDS = (0.1, 0.25, 0.5)  # chances at which an alarm might be raised
_BINS = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1)


class Warnings(NamedTuple):
    """How an alarm raised at one chance would have done, while the value was not yet past the limit."""

    threshold: float
    caught: int  # crossings
    false_alarms: int  # origins with an alarm, and no crossing within the horizon
    quiet_origins: int  # origins with no crossing within the horizon
    warning_steps: float  # the median, from the first alarm to the crossing


@dataclass(frozen=True)
class AlarmBacktest:
    alarm: Alarm
    origins: int
    mean_chance: float  # of being past the limit within the horizon
    share: float  # of the origins after which it really was
    crossings: int
    warnings: list[Warnings]
    calibration: list[tuple[float, float, int]]  # by bin: the mean chance, the real share and the origins


def backtest_alarm(alarm: Alarm, plan: ForecastPlan, results: Sequence[Result]) -> AlarmBacktest | None:
    """None if no period had earlier errors to go by."""
    y, stride = plan.history.training.y, plan.history.stride
    actual = plan.by_origin([problem.dataset.y for problem in plan.problems])
    chances = _chances(alarm, plan, results, actual)
    if not len(origins := np.flatnonzero(np.isfinite(chances))):
        return None
    past, chances = alarm.is_past(actual[origins]), chances[origins]
    happened, bins = past.sum(axis=1) > 0, np.digitize(chances, _BINS[1:-1])
    # A soft sensor warns of the present, in which the last lab value has no say.
    calm = ~alarm.is_past(y[origins]) | (not plan.history.horizon)
    lead = past.argmax(axis=1) + bool(plan.history.horizon)
    crossing = plan.history.training.slots[origins] + lead * stride

    def warnings(threshold: float) -> Warnings:
        raised = calm & (chances >= threshold)
        leads = pd.Series(lead[raised & happened]).groupby(crossing[raised & happened]).max()
        counts = (int(np.sum(each & ~happened)) for each in (raised, calm))
        return Warnings(threshold, len(leads), next(counts), next(counts), float(leads.median()))

    calibration = [
        (float(chances[bins == at].mean()), float(happened[bins == at].mean()), int(np.sum(bins == at)))
        for at in np.unique(bins)
    ]
    crossings = len(np.unique(crossing[calm & happened]))
    return AlarmBacktest(
        alarm,
        len(origins),
        float(chances.mean()),
        float(happened.mean()),
        crossings,
        list(map(warnings, THRESHOLDS)),
        calibration,
    )


def _chances(alarm: Alarm, plan: ForecastPlan, results: Sequence[Result], actual: Array) -> Array:
    """For each origin, that of the last step so far; NaN where a step was not tested."""
    tails = np.full((len(results), 2, len(actual)), np.nan)
    for at, (problem, result) in enumerate(zip(plan.problems, results, strict=True)):
        for (_, test), interval in zip(problem.splits, result.earlier, strict=True):
            if interval:
                scale = (result.half_widths[test] + 1e-300) / (interval.multiplier(LEVEL) + 1e-300)
                tails[at][:, problem.scored.origins[test]] = alarm.tails(
                    interval, result.out_of_fold[test], scale, problem.dataset.bounds
                )
    errors = actual - plan.by_origin([result.out_of_fold for result in results])
    chances = np.full(len(actual), np.nan)
    for _, test in plan.problems[-1].splits:
        checkpoint()
        rows = plan.problems[-1].scored.origins[test]
        earlier = errors[: max(0, rows[0] - plan.history.horizon * plan.history.stride)]
        rows = rows[np.isfinite(tails[:, 0, rows]).all(axis=0)]
        chances[rows] = chance_so_far(tails[:, :, rows], correlation_of(earlier))[:, -1]
    return chances
