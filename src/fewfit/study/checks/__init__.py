"""The checks of each kind of problem, the gravest first. One returns None where it has no place."""

from collections.abc import Callable

from fewfit.study.checks import accuracy, effects, errors, events, forecasts, sensors
from fewfit.study.judging import Candidate, Check, Checks
from fewfit.study.plan import Kind

_LAST = (errors.folds, errors.outliers, effects.sensitivity, accuracy.beats_ridge)

# A check is known to users by its function's name.
CHECKS: dict[Kind, tuple[Callable[[Candidate], Check | None], ...]] = {
    "table": (
        accuracy.beats_mean,
        effects.questions,
        errors.holdout,
        effects.knowledge,
        effects.directions,
        accuracy.explains,
        accuracy.law,
        effects.curvature,
        effects.exact_results,
        errors.interval,
        errors.extrapolation,
        errors.residuals,
        *_LAST,
    ),
    "event": (
        effects.questions,
        events.beats_mean,
        events.holdout,
        events.events,
        events.calibration,
        events.beats_ridge,
        effects.directions,
    ),
    "forecast": (
        forecasts.beats_persistence,
        forecasts.beats_seasonal,
        effects.questions,
        forecasts.holdout,
        effects.knowledge,
        forecasts.explains,
        errors.interval,
        errors.extrapolation,
        forecasts.residuals,
        *_LAST,
    ),
    "sensor": (
        sensors.beats_mean,
        effects.questions,
        sensors.lab_values,
        errors.holdout,
        effects.knowledge,
        accuracy.explains,
        errors.interval,
        errors.extrapolation,
        sensors.residuals,
        *_LAST,
    ),
}


def run_checks(candidate: Candidate) -> Checks:
    checks = CHECKS[candidate.problem.kind]
    return Checks(**{function.__name__: found for function in checks if (found := function(candidate))})
