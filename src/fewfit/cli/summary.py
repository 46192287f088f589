"""A study in the terminal: the leaderboard, the verdict and the checks that failed."""

import math

from fewfit.cli.terminal import note, number, say, show_table
from fewfit.messages import _
from fewfit.study import Result, Study


def show_study(study: Study) -> None:
    note(*study.notes[len(study.dataset.notes) :], "")  # the data's own came with the progress
    schema = study.dataset.schema
    say(
        _(
            "Predicting “{target}”. Rows: {rows}. Inputs: {inputs}. Folds: {folds}.",
            target=schema.target,
            rows=len(study.dataset.y),
            inputs=len(schema.inputs),
            folds=len(study.splits),
        )
    )
    say()
    _show_leaderboard(study)
    say()
    say(
        _(
            "The saved model is {name}. On rows that it had not seen, its RMSE was {rmse}.",
            name=study.model.name,
            rmse=number(study.model.rmse),
        )
    )
    checks = study.checks.by_name().values()
    failed = [check for check in checks if check.status == "fail"]
    passed = sum(check.status == "pass" for check in checks)
    say(_("Checks passed: {passed} of {count}.", passed=passed, count=passed + len(failed)))
    for check in failed:
        say(f"  ! {check.advice}")


def _show_leaderboard(study: Study) -> None:
    rows = [_cells(result, rank) for rank, result in enumerate(study.results.values())]
    headings = [heading for heading in rows[0] if any(row[heading] != "-" for row in rows)]
    show_table(headings, ([row[heading] for heading in headings] for row in rows))
    if any(result.yardstick for result in study.results.values()):
        say(_("(name) is a yardstick. SD is the spread of RMSE over the folds."))
    if sum(result.tied_with_best for result in study.results.values()) > 1:
        say(_("= marks models that these folds cannot tell apart from the best."))


def _cells(result: Result, rank: int) -> dict[str, str]:
    scores, holdout = result.scores, result.holdout_scores
    mark = "=" if rank and result.tied_with_best else " "
    return {
        _("model"): f"{mark} ({result.name})" if result.yardstick else f"{mark} {result.name}",
        "RMSE": number(scores.rmse),
        "SD": number(result.rmse_sd, 2),
        "MAE": number(scores.mae),
        "R2": "-" if math.isnan(scores.r2) else f"{scores.r2:.4f}",
        "MAPE": "-" if math.isnan(scores.mape) else f"{scores.mape:.1f}%",
        _("holdout RMSE"): number(holdout.rmse) if holdout else "-",
        _("seconds"): f"{result.seconds:.1f}",
    }
