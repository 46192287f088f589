"""The study's checks, as they apply to a forecast, and the plain verdict against the two yardsticks."""

from dataclasses import replace

import numpy as np

from fewfit.forecasting.learners import LINEAR, PERSISTENCE
from fewfit.forecasting.problem import Problem
from fewfit.forecasting.steps import LEVEL, Lagged, StepResult
from fewfit.messages import Message
from fewfit.runtime import checkpoint
from fewfit.study import checks
from fewfit.study.checks import Checks
from fewfit.study.sensitivity import Influence, check_sensitivity
from fewfit.study.verdicts import Check

_CLEAR_GAIN = 0.01
_LEAST_COVERAGE = 0.82
_PROBED_ROWS = 200
_NUDGE = 0.05


def run_checks(problem: Problem, steps: list[StepResult]) -> Checks:
    """Of the last step. Errors further than one step ahead overlap, so residuals and outliers use the first.

    Persistence is to a series what the mean is to a table, and takes its place in `beats_mean`.
    """
    first, last = steps[0], steps[-1]
    predicted = first.results[first.saved].out_of_fold
    tested = np.isfinite(predicted)
    errors = (first.data.y - predicted)[tested]
    residuals = checks.check_residuals(errors, ordered=True)
    if residuals.status == "fail":
        advice = Message(
            "One-step errors resemble the ones before them, so the process changes or an input is missing: "
            "refit often with fresh rows."
        )
        residuals = replace(residuals, advice=advice)
    saved, found = last.results[last.saved], influences(problem, last)
    sensitivity = check_sensitivity(found)
    if sensitivity.status == "pass":
        advice = Message("The forecast responds steadily, and depends most on {name}.", name=found[0].name)
        sensitivity = replace(sensitivity, advice=advice)
    # The backtest has already predicted the latest rows from earlier ones.
    latest = checks.extrapolation_split(last.data)
    return Checks(
        residuals=residuals,
        extrapolation=checks.check_extrapolation(
            last.data, saved.out_of_fold, saved.out_of_fold[latest[1]] if latest else None
        ),
        sensitivity=sensitivity,
        beats_mean=_against_persistence(last),
        beats_ridge=_against_linear(last),
        folds=checks.check_folds(saved.fold_rmse.tolist(), last.data.y),
        outliers=checks.check_outliers(first.data.y[tested], predicted[tested], first.data.rows[tested]),
        autocorrelation=tuple(checks.autocorrelation(errors).tolist()),
        influences=found,
        responses=(),
    )


def _beats(step: StepResult, yardstick: str) -> bool:
    return step.rmse(step.saved) < (1 - _CLEAR_GAIN) * step.rmse(yardstick)


def _against_persistence(step: StepResult) -> Check:
    rmse, baseline = step.rmse(step.saved), step.rmse(PERSISTENCE)
    figures: dict[str, object] = {"rmse": rmse, "baseline_rmse": baseline}
    if _beats(step, PERSISTENCE):
        advice = Message(
            "At step {step}, {name} beats persistence (repeating the last value): "
            "its error is {gain:.0%} lower.",
            step=step.ahead,
            name=step.saved,
            gain=1 - rmse / baseline,
        )
        return Check("pass", advice, figures)
    advice = Message(
        "At step {step}, {name} does not beat persistence (RMSE {rmse:.4g} against {baseline:.4g}): "
        "repeating the last value does as well.",
        step=step.ahead,
        name=step.saved,
        rmse=rmse,
        baseline=baseline,
    )
    return Check("fail", advice, figures)


def _against_linear(step: StepResult) -> Check:
    if step.saved == LINEAR:
        return Check(
            "not-applicable", Message("This model is the linear one, so there is nothing to compare.")
        )
    rmse, baseline = step.rmse(step.saved), step.rmse(LINEAR)
    figures: dict[str, object] = {"rmse": rmse, "baseline_rmse": baseline}
    if _beats(step, LINEAR):
        advice = Message(
            "At step {step}, the networks beat the linear autoregression: their error is {gain:.0%} lower.",
            step=step.ahead,
            gain=1 - rmse / baseline,
        )
        return Check("pass", advice, figures)
    advice = Message(
        "At step {step}, the networks do not beat the linear autoregression (RMSE {rmse:.4g} against "
        "{baseline:.4g}): models/ridge.fewfit is simpler and does as well.",
        step=step.ahead,
        rmse=rmse,
        baseline=baseline,
    )
    return Check("fail", advice, figures)


def other_steps(steps: list[StepResult]) -> list[Message]:
    """What the checks of the last step do not tell."""
    notes = []
    for yardstick, label in (
        (PERSISTENCE, Message("persistence")),
        (LINEAR, Message("the linear autoregression")),
    ):
        lost = [step.ahead for step in steps if not _beats(step, yardstick)]
        if steps[0].saved != yardstick and lost and lost != [len(steps)]:
            notes.append(
                Message(
                    "Steps at which {name} does not beat {yardstick}: {steps}.",
                    name=steps[0].saved,
                    yardstick=label,
                    steps=_spans(lost),
                )
            )
    coverages = [step.coverage for step in steps if np.isfinite(step.coverage)]
    if coverages and np.mean(coverages) < _LEAST_COVERAGE:
        notes.append(
            Message(
                "In the backtest, {level:.0%} intervals held only {coverage:.0%} of later values, because "
                "errors grew over time. The forecast's were widened for that, and may still be too narrow.",
                level=LEVEL,
                coverage=float(np.mean(coverages)),
            )
        )
    return notes


def _spans(numbers: list[int]) -> list[str]:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def influences(problem: Problem, step: StepResult) -> tuple[Influence, ...]:
    """Of each column with all its lags together, since one lag alone never moves."""
    model, gather, rng = step.results[step.saved].model, step.gather, np.random.default_rng(0)
    assert model is not None
    data = Lagged.of(problem, problem.training, gather, step.ahead).data
    X = rng.permutation(data.X)[:_PROBED_ROWS]

    def predict(X: np.ndarray) -> np.ndarray:
        checkpoint()
        return model.network.predict(model.encoder.transform(X))

    base, found = predict(X), []
    for index, column in enumerate(problem.schema.inputs):
        own, values = gather.columns == index, problem.training.values[:, index]
        shuffled = predict(np.where(own, np.roll(X, 1, axis=0), X)) - base
        steepness = None
        if not column.categories and np.isfinite(values).any():
            nudge = _NUDGE * np.ptp(np.nanpercentile(values, [5, 95])) * (own & ~gather.relative)
            moved = np.abs([predict(X + nudge) - base, predict(X - nudge) - base]).mean()
            steepness = float(moved / np.nanstd(problem.training.y))
        importance = float(np.sqrt(np.mean(shuffled**2) / 2) / (data.y.std() or 1.0))
        found.append(Influence(column.name, importance, None, steepness))
    return tuple(sorted(found, key=lambda influence: -influence.importance))
