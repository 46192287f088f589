"""The backtest of an alarm. Each period's chances come from the errors of the periods before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit.forecasting.plan import SeriesPlan, step_correlation
from fewfit.models.uncertainty.alarm import Alarm, chance_so_far
from fewfit.runtime import checkpoint
from fewfit.study.evaluation import Result

# What the report shows. Neither changes a chance.
_THRESHOLDS = (0.1, 0.25, 0.5)  # chances at which an alarm might be raised
_BIN_EDGES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)  # of the calibration plot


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


def backtest_alarm(alarm: Alarm, plan: SeriesPlan, results: Sequence[Result]) -> AlarmBacktest | None:
    """Return None if no period had earlier errors to compute a chance from."""
    history = plan.history
    actual = plan.by_origin([problem.dataset.y for problem in plan.problems])
    chances = _chances(alarm, plan, results, actual)
    origins = np.flatnonzero(np.isfinite(chances))
    if not len(origins):
        return None
    is_past, chances = alarm.is_past(actual[origins]), chances[origins]
    happened = is_past.sum(axis=1) > 0
    lead = is_past.argmax(axis=1)  # steps to the first crossing
    calm = np.ones(len(origins), bool)
    if not history.is_sensor:  # a soft sensor warns of the present row, whatever the last lab value was
        lead, calm = lead + 1, ~alarm.is_past(history.training.y[origins])
    crossing = history.training.slots[origins] + lead * history.stride

    def warnings(threshold: float) -> Warnings:
        raised = calm & (chances >= threshold)
        leads = pd.Series(lead[raised & happened]).groupby(crossing[raised & happened]).max()
        return Warnings(
            threshold,
            caught=len(leads),
            false_alarms=int(np.sum(raised & ~happened)),
            quiet_origins=int(np.sum(calm & ~happened)),
            warning_steps=float(leads.median()),
        )

    bins = np.digitize(chances, _BIN_EDGES)
    calibration = [
        (float(chances[bins == at].mean()), float(happened[bins == at].mean()), int(np.sum(bins == at)))
        for at in np.unique(bins)
    ]
    return AlarmBacktest(
        alarm,
        origins=len(origins),
        mean_chance=float(chances.mean()),
        share=float(happened.mean()),
        crossings=len(np.unique(crossing[calm & happened])),
        warnings=list(map(warnings, _THRESHOLDS)),
        calibration=calibration,
    )


def _chances(alarm: Alarm, plan: SeriesPlan, results: Sequence[Result], actual: Array) -> Array:
    """Give each origin's chance of being past the limit at any step, or NaN if a step was not tested."""
    tails = np.full((len(results), 2, len(actual)), np.nan)
    for at, (problem, result) in enumerate(zip(plan.problems, results, strict=True)):
        for rows, distribution in result.tested:
            tails[at][:, problem.scored.origins[rows]] = alarm.tails(distribution)
    errors = actual - plan.by_origin([result.out_of_fold for result in results])
    chances = np.full(len(actual), np.nan)
    for _, test in plan.problems[-1].splits:
        checkpoint()
        rows = plan.problems[-1].scored.origins[test]
        earlier = errors[: max(0, rows[0] - plan.history.horizon * plan.history.stride)]
        rows = rows[np.isfinite(tails[:, 0, rows]).all(axis=0)]
        chances[rows] = chance_so_far(tails[:, :, rows], step_correlation(earlier))[:, -1]
    return chances
