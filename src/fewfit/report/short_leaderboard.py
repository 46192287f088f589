"""The leaderboard as both the terminal and a notebook show it."""

from fewfit._utils.formatting import number
from fewfit.messages import _
from fewfit.report.accuracy import model_label
from fewfit.report.chances import about_scores, with_base_rate
from fewfit.report.content import grid_of
from fewfit.report.grid import Grid
from fewfit.report.measures import Measure
from fewfit.report.repeats import holdout_titles, how_repeated, repeated_cells
from fewfit.report.sections import log_cells
from fewfit.study.evaluation import Result
from fewfit.study.results import Study


def leaderboard_grid(study: Study) -> Grid:
    """Give the scores in signs that any terminal has. Each line of the note is a paragraph."""
    data, results = study.dataset, study.results.values()
    title = _(
        "Predicting “{target}”. Rows: {rows}. Inputs: {inputs}. Folds: {folds}.",
        target=data.schema.label,
        rows=len(data.y),
        inputs=len(data.schema.inputs),
        folds=len(study.splits),
    )
    measure = Measure.of(study)
    holdout = holdout_titles(study) if study.plan.repeats else {measure.title: _holdout_title(measure)}
    rows = with_base_rate(study, [_cells(study, result) for result in results], holdout)
    ties = {at for at, result in enumerate(results) if at and result.tied_with_best}
    for at, row in enumerate(rows):
        row[_("model")] = ("= " if at in ties else "  ") + row[_("model")]
    notes = [about_scores(study)]
    if study.plan.repeats:
        notes += [
            _("Names in brackets are baselines. Each score is the mean ± SD over the repeats."),
            how_repeated(study),
        ]
    else:
        notes.append(
            _(
                "Names in brackets are baselines. SD is the standard deviation of the {score} over the "
                "folds.",
                score=measure.name,
            )
        )
    if sum(result.tied_with_best for result in results) > 1:
        notes.append(_("= marks models that are not significantly worse than the best."))
    plain = [{key.replace("²", "2"): cell for key, cell in row.items()} for row in rows]
    return grid_of(plain, title=title, note="\n".join(filter(None, notes)).replace("²", "2"))


def _holdout_title(measure: Measure) -> str:
    return _("holdout {score}", score=measure.name)


def _cells(study: Study, result: Result) -> dict[str, str]:
    measure, holdout, name = Measure.of(study), result.holdout_scores, {_("model"): model_label(result)}
    if result.repeats is not None:
        return name | repeated_cells(study, result)
    return name | {
        measure.title: "",  # keeps its place before its SD
        "SD": number(measure.sd(result.fold_rmse), 2),
        **measure.cells(result.scores),
        **log_cells(result),
        _holdout_title(measure): number(measure.score(holdout, measure.key) if holdout else None),
        _("seconds"): f"{result.seconds:.1f}",
    }
