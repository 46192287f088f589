"""Remarks on a run: rows that were left out, and how the other models did beside the saved one."""

from collections.abc import Sequence

import numpy as np

from fewfit._utils.arrays import consecutive_runs
from fewfit._utils.formatting import number, some
from fewfit.data import Dataset
from fewfit.estimators.catalog import LINEAR, PERSISTENCE, SEASONAL
from fewfit.messages import Message
from fewfit.runtime import note, repeat
from fewfit.study.checks.accuracy import CLEAR_GAIN
from fewfit.study.evaluation import Evaluation, Result
from fewfit.study.scores import SIGNIFICANCE, rms


def note_other_models(steps: Sequence[Evaluation]) -> None:
    last = steps[-1]
    repeat(mistyped(last), *(each.description.remark for each in last.results.values()))
    _note_results(last)
    if free := [name for name, each in last.results.items() if each.reversals and not each.obeys_directions]:
        note("These models cannot be made to obey the stated directions: {names}.", names=free)
    best = next(iter(last.results.values()))
    if best.predictor and not last.saved.tied_with_best:
        note(
            "{best} did clearly better than the saved {saved}. It is kept too, among the run's models.",
            best=best.name,
            saved=last.saved.name,
        )
    _note_searches(last)
    if len(steps) > 1:
        _note_lost_steps(steps, PERSISTENCE, Message("persistence"))
        if SEASONAL in last.results:
            _note_lost_steps(steps, SEASONAL, Message("repeating the last cycle"))
        _note_lost_steps(steps, LINEAR, Message("the linear autoregression"))


def mistyped(step: Evaluation) -> Message | None:
    """Give both scores, since leaving out the worst rows would flatter any model."""
    if step.problem.dataset.is_event or not len(rows := step.problem.dataset.mistyped_rows.rows):
        return None
    shown = step.problem.dataset.schema.targets[0].shown
    return Message(
        "These rows are left out, because a cell in each looks mistyped: {rows}. The RMSE of “{target}” is "
        "{without} without them, and {counted} if they are scored too.",
        rows=some(rows),
        target=step.problem.dataset.schema.target,
        without=number(shown(step.saved.scores.rmse), 3),
        counted=number(shown(rmse_with_mistyped(step.problem.dataset, step.saved)), 3),
    )


def _note_results(step: Evaluation) -> None:
    """Say how the results were learned, if not as exact numbers on a plain scale."""
    data = step.problem.dataset
    target, logs = data.schema.target, [name for name, each in step.results.items() if each.learned_logs]
    if step.saved.learned_logs:
        note(
            "“{target}” is learned on a log scale. Models are ranked by the errors of its logarithm, and a "
            "prediction is a median.",
            target=target,
        )
    elif logs and step.saved.entry and step.saved.entry.form in ("surface", "law"):
        note("“{target}” suits a log scale. To fit its logarithm, name it in {setting.log}.", target=target)
    elif logs:
        note("These models learned the logarithm of “{target}”: {names}.", target=target, names=logs)


def rmse_with_mistyped(data: Dataset, result: Result) -> float:
    """The final fit never saw those rows, so its errors on them join those out of fold."""
    left_out, errors = data.mistyped_rows, result.out_of_fold - data.y
    if not len(left_out.y):
        return result.scores.rmse
    assert result.predictor
    return rms(np.r_[errors[np.isfinite(errors)], result.predictor.point(left_out.X) - left_out.y])


def _note_searches(step: Evaluation) -> None:
    """Set each search beside its control. With several, the level is shared, so that none wins by luck."""

    def means(result: Result) -> object:
        return result.history.get("budget"), result.structure.get("layers")

    pairs = []
    for search in (step.results[name] for name in step.problem.learners if name in step.results):
        if not (control := step.results.get(search.entry.control if search.entry else "")):
            continue
        if means(search) == means(control):
            pairs.append((search, control))
        else:
            note(
                "{name} and {control} were given different budgets or networks, so their scores cannot show "
                "whether the search paid.",
                name=search.name,
                control=control.name,
            )
    paid: list[str] = []
    idle: list[str] = []
    for search, control in pairs:
        p = step.p_values([control, search])[1]
        won = p <= SIGNIFICANCE / len(pairs) and search.judged_rmses.mean() < control.judged_rmses.mean()
        (paid if won else idle).append(f"{search.name} (p = {p:.2g})")
    if paid:
        note("The search paid: {names} beat the same number of random starts.", names=paid)
    if idle:
        note(
            "The search showed no gain: {names} did not clearly beat the same number of random starts.",
            names=idle,
        )


def _note_lost_steps(steps: Sequence[Evaluation], baseline: str, title: Message) -> None:
    """The checks tell only of all steps together."""
    name = steps[0].saved.name
    errors = ((step.saved.scores.rmse, step.results[baseline].scores.rmse) for step in steps)
    lost = [ahead for ahead, (own, other) in enumerate(errors, 1) if own >= (1 - CLEAR_GAIN) * other]
    if name != baseline and 0 < len(lost) < len(steps):
        runs = consecutive_runs(np.array(lost))
        spans = [f"{run[0]}–{run[-1]}" if len(run) > 1 else run[0] for run in runs]
        note(
            "{name} does not beat {baseline} at these steps: {steps}.", name=name, baseline=title, steps=spans
        )
