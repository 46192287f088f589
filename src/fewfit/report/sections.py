"""The sections that follow the verdict, with their sentences and tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewfit._utils.formatting import BLANK, apart, extent, fixed, number, some
from fewfit.messages import _, run_numbers
from fewfit.report import accuracy, chances, explanation, inputs, training
from fewfit.report.by_row import by_row
from fewfit.report.content import Command, Folded, Section, folded_if_long, grid_of, section
from fewfit.report.equations import equations_section
from fewfit.report.fitted_curves import fitted_curves
from fewfit.report.formulas import formulas_section
from fewfit.report.grid import Grid
from fewfit.report.level_means import level_means_section
from fewfit.report.life import life_section
from fewfit.report.measures import Measure, predicted_name
from fewfit.report.methods import methods_section
from fewfit.report.repeats import box_plot, holdout_titles, how_repeated, repeated_cells, score_titles
from fewfit.report.samples import samples
from fewfit.report.surface import plain_grid, surface_section
from fewfit.report.surface_tables import shows_r2_once
from fewfit.study.evaluation import Result
from fewfit.study.results import Study
from fewfit.study.scoring import AnyScores

# The most that a table lists.
_MOST_OUTLIERS = 10
_MOST_CATEGORIES = 8


def fit_sections(study: Study) -> list[Section]:
    makers = (
        leaderboard_section,
        formulas_section,
        level_means_section,
        surface_section,
        _predictions,
        _fit,
        life_section,
        checks_section,
        _inputs,
        equations_section,
        training_section,
    )
    parts = []
    for position, each in enumerate(study.each(), 1):
        own = [make(each) for make in makers]
        parts += (
            [part.of_response(position, each.dataset.schema.label) for part in own]
            if each is not study
            else own
        )
    return [*parts, reading_section(study), methods_section(study), reproducing_section(study)]


def leaderboard_section(study: Study) -> Section:
    table = _board(
        study,
        chances.with_base_rate(study, [_standing(study, result) for result in study.results.values()]),
        left=(0, -1),
        note=_(
            "Fold SD is the standard deviation of the {score} over the folds. Names in brackets are "
            "baselines: standard methods that were run on the same folds for comparison. A model is tied "
            "with the best if a corrected paired t test finds no significant difference (p > 0.05).",
            score=Measure.of(study).name,
        ),
    )
    folds = len(study.splits)
    if study.dataset.ordered:
        method = _(
            "Each model was trained on earlier rows and tested on the period that follows them. Number of "
            "periods: {folds}.",
            folds=folds,
        )
    else:
        method = _(
            "Each model was tested by {folds}-fold cross-validation. Its scaling and its whole search were "
            "repeated inside each fold.",
            folds=folds,
        )
    remarks = [str(note) for note in study.remarks]
    if grouping := study.dataset.structure.grouping:
        remarks.insert(0, str(grouping.explanation))
    chart, unseen = accuracy.leaderboard(study), _unseen(study)
    lead = method, chances.about_scores(study)
    if not study.plan.repeats:
        return section(_("Leaderboard"), *lead, table, remarks, chart, unseen)
    note = _(
        "Each score is the mean ± SD over the repeats. Names in brackets are baselines. A model is tied with "
        "the best if a corrected paired t test finds no significant difference (p > 0.05). It averages each "
        "row's squared error over the repeats, as they are no new rows."
    )
    first = Folded(
        _("The first split, which gives the saved model and all other figures"),
        [table, chart, *filter(None, [unseen])],
    )
    means = replace(_repeated(study, holdout=False), note=note)
    held_out = _repeated(study, holdout=True) if study.holdout else None
    return section(
        _("Leaderboard"), *lead, how_repeated(study), means, held_out, remarks, box_plot(study), first
    )


def _board(study: Study, rows: list[dict[str, str]], **looks: Any) -> Grid:
    """Make a table with a row for each model, which any row of the base rate follows."""
    tones = [
        "saved" if r is study.saved else "yardstick" if r.baseline else "" for r in study.results.values()
    ]
    return grid_of(rows, tones=[*tones, "yardstick"][: len(rows)], **looks)


def _repeated(study: Study, holdout: bool) -> Grid:
    rows, titles = [], score_titles(study)
    hidden = [titles["r2"], titles["holdout_r2"]] * shows_r2_once(study)
    hidden += [titles[f"holdout_{Measure.of(study).key}"]] * (not holdout)
    if study.saved.log_scores:  # which rank the models, and need the room
        hidden += [titles["mae"], titles["r2"], titles["mape"]]
    for result in study.results.values():
        cells = {
            title: cell
            for title, cell in repeated_cells(study, result, holdout).items()
            if title not in hidden
        }
        standing = {} if holdout else {_("Standing"): _marks(study, result)}
        rows.append({_("Model"): accuracy.model_label(result), **cells, **standing})
    rows = chances.with_base_rate(study, rows, holdout_titles(study))
    return _board(study, rows, left=(0,) if holdout else (0, -1))


def _scores(study: Study, scores: AnyScores) -> dict[str, str]:
    return Measure.of(study).cells(scores) | ({"R²": BLANK} if shows_r2_once(study) else {})


def log_cells(result: Result) -> dict[str, str]:
    """The scores that rank it, if they are those of the logarithms."""
    scores = result.log_scores
    return {"RMSE (ln)": number(scores.rmse, 3), "R² (ln)": fixed(scores.r2, ".4f")} if scores else {}


def _marks(study: Study, result: Result) -> str:
    marks = (
        [_("best")]
        if result is next(iter(study.results.values()))
        else [_("tied")]
        if result.tied_with_best
        else []
    )
    if result is study.saved:
        marks.append(_("saved"))
    return " · ".join(marks)


def _standing(study: Study, result: Result) -> dict[str, str]:
    measure = Measure.of(study)
    sd = number(measure.sd(result.fold_rmse), 2)
    first = {_("Model"): accuracy.model_label(result), measure.title: "", _("Fold SD"): sd}
    return (
        first
        | _scores(study, result.scores)
        | log_cells(result)
        | {_("Seconds"): f"{result.seconds:.1f}", _("Standing"): _marks(study, result)}
    )


def _unseen(study: Study) -> Grid | None:
    if study.holdout is None:
        return None
    title, results = str(study.plan.settings.holdout_title), study.results.values()
    rows = [
        {title: accuracy.model_label(r), **_scores(study, r.holdout_scores)}
        for r in results
        if r.holdout_scores
    ]
    rows = chances.with_base_rate(study, rows, {each: each for each in Measure.of(study).titles.values()})
    return grid_of(
        rows,
        tones=[*("saved" if result is study.saved else "" for result in results), ""][: len(rows)],
        note=_(
            "These scores are for the {rows:,} rows that no model trained on. They were scored once, at the "
            "end.",
            rows=len(study.holdout.y),
        ),
    )


def _predictions(study: Study) -> Section:
    title = _("Predictions")
    about = _("Every prediction here is out of fold: it comes from a fit that did not see that row.")
    if study.dataset.is_event:
        tables = map(plain_grid, chances.confusion_tables(study))
        return section(title, about, chances.calibration_plot(study), *tables)
    return section(
        title,
        about,
        accuracy.predicted_against_actual(study),
        accuracy.errors_by_model(study),
        by_row(study),
        Folded(_("Predicted against actual, for every model"), [accuracy.every_model(study)]),
    )


def _fit(study: Study) -> Section:
    assert study.saved.predictor
    return section(
        _("Fit to the training rows"),
        fitted_curves(study.dataset, study.saved.predictor),
        None
        if study.dataset.is_event
        else Folded(_("Training and test rows, for every model"), [samples(study)]),
    )


def checks_section(study: Study) -> Section:
    checks, first = study.checks.by_name().values(), study.findings.steps[0]
    statuses = {"pass": "✓ " + _("Pass"), "fail": "✕ " + _("Fail"), "not-applicable": _("Not applicable")}
    statuses["advice"] = "• " + _("Advice")
    tones = [
        "advice" if (check.status, check.grade) == ("fail", "good") else check.status for check in checks
    ]
    pairs = zip(tones, checks, strict=True)
    rows = [[statuses[tone], check.title, check.advice, check.evidence or BLANK] for tone, check in pairs]
    table = Grid(
        [_("Result"), _("Check"), _("Finding and advice"), _("Evidence")], rows, left=range(4), tones=tones
    )
    if study.dataset.is_event:
        return section(_("Checks"), table)
    charts = accuracy.residuals(first), accuracy.autocorrelation(first, study.checks.residuals.figures)
    return section(_("Checks and residuals"), table, _outliers(study), *charts)


def _outliers(study: Study) -> Grid | None:
    figures: dict[str, Any] = study.checks.outliers.figures
    if not figures.get("count"):
        return None
    runs, shown = run_numbers(figures["rows"]), study.dataset.schema.targets[0].shown
    places = runs or figures["rows"]
    found = list(zip(places, figures["actual"], figures["predicted"], strict=True))[:_MOST_OUTLIERS]
    return Grid(
        [
            _("Outlier's run") if runs else _("Outlier's row in the file"),
            _("Actual"),
            _("Predicted"),
            _("Error"),
        ],
        [[row, *apart([shown(y), shown(guess)], 6), number(shown(y - guess), 3)] for row, y, guess in found],
        note=_("These are the {shown} largest of {count} outliers.", shown=len(found), count=figures["count"])
        if len(found) < figures["count"]
        else "",
    )


def training_section(study: Study) -> Section:
    curves = [training.bp_loss(study), *training.convergence(study), training.bayesian_trials(study)]
    warning = _(
        "The curves below come from each model's final fit. They are scores that the training or the search "
        "itself tried to lower, so they are optimistic. Judge the models by the leaderboard."
    )
    warnings = [warning, training.about_loss(study)] * any(curves)
    blocks = [training.blend(study), *warnings, *curves, _chosen_settings(study)]
    rows = [
        [name, str(result.description.structure or "")]
        for name, result in study.results.items()
        if result.predictor
    ]
    sizes = (
        Grid([_("Model"), _("Structure")], rows, left=(0, 1))
        if study.evaluation.problem.has_plain_inputs
        else None
    )
    return section(_("Training and search"), sizes, *blocks)


def _chosen_settings(study: Study) -> Grid | None:
    record = training.history(study, "trials")
    if len(trials := record.get("trials", ())) < 2:
        return None
    meanings = {
        "population": _("Sparrows in the flock"),
        "n_iterations": _("Iterations"),
        "p_max": _("Producers' share at the start"),
        "p_min": _("Producers' share at the end"),
        "scout_share": _("Scouts' share"),
        "alarm_threshold": _("Alarm threshold"),
        "learning_rate": _("Learning rate"),
        "hidden": _("Hidden units"),
    }
    rows = []
    for name, value in trials[record["best_trial"]].items():
        if name != "score":
            tried = [trial[name] for trial in trials]
            rows.append([meanings.get(name, name), name, number(value, 3, zeros=False), extent(tried)])
    return Grid([_("Bayes-ISSA-BP setting"), _("Parameter"), _("Chosen"), _("Tried")], rows, left=(0, 1))


def _inputs(study: Study) -> Section:
    rows = []
    for each in study.findings.influences[: inputs.MOST_INPUTS]:
        change, steepness = fixed(each.relative_change, ".1%"), fixed(each.steepness, ".3f")
        rows.append([each.name, f"{each.importance:.3f}", change, steepness])
    table = Grid(
        [_("Input"), _("Importance"), _("Change for ±5%"), _("Steepness")],
        rows,
        note=_(
            "“Change for ±5%” is the mean relative change of the prediction when the input changes by 5% of "
            "its value. “Steepness” is the change of the prediction when the input moves by 5% of its usual "
            "range, in standard deviations of the target."
        ),
    )
    caution = _(
        "This section describes the model, and does not prove cause and effect. Inputs that are correlated "
        "share their importance."
    )
    importance = Folded(_("Importance and sensitivity"), [inputs.importance(study), table])
    charts = explanation.contributions(study), inputs.responses(study), explanation.contours(study)
    return section(_("What drives the prediction"), caution, *charts, importance)


def reading_section(study: Study) -> Section:
    data = study.plan.dataset
    rows = [
        [
            each.name,
            _("target"),
            predicted_name(each) if each.event else extent(map(each.shown, y)),
            np.isnan(y).sum(),
        ]
        for each, y in zip(data.schema.targets, data.Y.T, strict=True)
    ]
    for at, (column, values) in enumerate(zip(data.schema.inputs, data.X.T, strict=True)):
        kind = _("category") if column.categories else _("number")
        kind = _("{kind}, which cannot be set", kind=kind) if at in data.structure.measured else kind
        kind = _("block") if at in data.structure.blocks else kind
        span = ", ".join(some(column.categories, _MOST_CATEGORIES)) or extent(map(column.shown, values))
        rows.append([column.name, kind, span, np.isnan(values).sum()])
    table = Grid([_("Column"), _("Read as"), _("Values"), _("Missing")], rows, left=(0, 1, 2))
    return section(
        _("How the file was read"), [str(note) for note in study.plan.notes], folded_if_long(table)
    )


def reproducing_section(study: Study) -> Section:
    origin = study.plan.origin
    rows = [
        [_("Seed"), str(study.plan.settings.seed)],
        [_("Versions"), ", ".join(f"{name} {version}" for name, version in origin.versions.items())],
        [_("Data hash (SHA-256)"), origin.data_hash],
    ]
    title, table, settings = _("Reproducing this run"), Grid([], rows, left=(0, 1)), study.plan.settings
    if settings.scripted:
        why = _(
            "No command can repeat this run, because these models were set up in Python: {names}. Keep your "
            "script, and run it again with the same data and versions.",
            names=settings.scripted,
        )
        return section(title, why, table)
    own = [name for name, regressor in settings.against.items() if regressor is not None]
    return section(
        title,
        _("With the same data and versions, this command repeats the run."),
        _("It leaves out the baselines that were set up in Python: {names}.", names=own) if own else None,
        None
        if study.dataset.name
        else _("The data did not come from a file, so first save it under the file name in the command."),
        Command(origin.command),
        table,
    )
