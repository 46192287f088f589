"""tables.xlsx: the tables that a thesis or a paper asks for, as numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fewfit.estimators.equation import DIGITS
from fewfit.forecasting.results import Forecast, step_figures
from fewfit.messages import _
from fewfit.output.spreadsheets import Sheet
from fewfit.report.chances import about_scores, base_rate_scores, confusion_tables
from fewfit.report.content import Command
from fewfit.report.equations import about_logit, equations, weight_tables
from fewfit.report.formulas import formula_parts
from fewfit.report.level_means import level_means_table
from fewfit.report.measures import Measure
from fewfit.report.methods import methods
from fewfit.report.repeats import how_repeated, score_titles
from fewfit.report.surface_tables import Surface, Titled
from fewfit.study.evaluation import Result
from fewfit.study.results import Study
from fewfit.study.scoring import AnyScores


def thesis_tables(study: Study) -> dict[str, Sheet]:
    paragraph, references = methods(study)
    note = _(
        "Training figures show how closely a model fits the rows that it learned from. They are not its "
        "accuracy: quote the cross-validated figures."
    )
    first = _("These scores are those of the first split. The order and p are those of all repeats.")
    sheets: dict[str, Sheet] = {
        _("Accuracy"): [*_accuracies(study), note, *[first] * bool(study.plan.repeats)],
        _("Confusion"): [
            part for each in study.each() for table in confusion_tables(each) for part in _titled(table)
        ],
        _("Repeats"): _repeats(study),
        _("Folds"): [_by_model(kind, _folds) for kind in _by_kind(study)],
        _("Structure and settings"): [_by_model(study.each(), _settings)],
        _("Statistics"): [_statistics(study)],
        _("Formulas"): _formulas(study),
        _("Means by level"): [part for each in study.each() for part in _titled(level_means_table(each))],
        _("Response surface"): _surfaces(study),
        _("Equations"): [] if isinstance(study, Forecast) else _equations(study),
        _("Methods"): [paragraph, *references],
    }
    if isinstance(study, Forecast):
        sheets[_("Accuracy")] = [*_accuracies(study), _steps(study)]
    return {title: sheet for title, sheet in sheets.items() if sheet}


def _steps(study: Forecast) -> pd.DataFrame:
    shown = study.model.schema.targets[0].shown
    rows = [
        {key: shown(value) if key.endswith("rmse") else value for key, value in step_figures(step).items()}
        for step in study.findings.steps
    ]
    return pd.DataFrame(rows, dtype=object)


def _by_kind(study: Study) -> list[list[Study]]:
    """Part the numbers from the events, whose scores need tables of their own."""
    kinds: dict[bool, list[Study]] = {}
    for each in study.each():
        kinds.setdefault(each.dataset.is_event, []).append(each)
    return list(kinds.values())


def _by_model(studies: list[Study], figures: Callable[[Study, Result], dict[str, Any]]) -> pd.DataFrame:
    rows = [
        {_("Response"): each.dataset.schema.target, _("Model"): name} | figures(each, result)
        for each in studies
        for name, result in each.results.items()
    ]
    return pd.DataFrame(rows, dtype=object)  # which keeps the marks of percentages


def _scores(study: Study, title: object, scores: AnyScores | None) -> dict[str, float]:
    measure = Measure.of(study, percent=" %")
    return (
        {f"{title} {name}": measure.score(scores, key) for key, name in measure.titles.items()}
        if scores
        else {}
    )


def _accuracies(study: Study) -> Sheet:
    sheet: Sheet = []
    for kind in _by_kind(study):
        rows = _by_model(kind, _accuracy).to_dict("records") + list(filter(None, map(_base_rate, kind)))
        sheet += [pd.DataFrame(rows, dtype=object), *filter(None, map(about_scores, kind))]
    return sheet


def _base_rate(study: Study) -> dict[Any, Any]:
    row: dict[str, Any] = {}
    titles = _("Cross-validated"), study.plan.settings.holdout_title
    for title, scores in zip(titles, base_rate_scores(study), strict=False):
        row |= {_("Response"): study.dataset.schema.target, _("Model"): _("base rate")}
        row |= _scores(study, title, scores)
    return row


def _accuracy(study: Study, result: Result) -> dict[str, Any]:
    return (
        _scores(study, _("Training (fit, not accuracy)"), result.training)
        | _scores(study, _("Cross-validated"), result.scores)
        | ({"RMSE (ln)": result.judged.rmse, "R² (ln)": result.judged.r2} if result.log_scores else {})
        | {_("Fold SD"): Measure.of(study).sd(result.fold_rmse), _("p against the best"): result.p_value}
        | _scores(study, study.plan.settings.holdout_title, result.holdout_scores)
        | {_("Seconds"): round(result.seconds, 2)}
    )


def _repeats(study: Study) -> Sheet:
    if (every := study.repeats) is None:
        return []
    names = {"response": _("Response"), "model": _("Model"), "repeat": _("Repeat"), "seed": _("Seed")}
    sheet: Sheet = [how_repeated(study)]
    for kind in _by_kind(study):
        titles = names | score_titles(kind[0], percent=" %")
        own = every[every["response"].isin([each.dataset.schema.target for each in kind])]
        own = own[[key for key in titles if key in own and (key in names or own[key].notna().any())]]
        sheet += [_by_model(kind, _over_repeats), "", own.rename(columns=titles)]
    return sheet


def _over_repeats(study: Study, result: Result) -> dict[str, float]:
    assert result.repeats is not None
    figures: dict[str, float] = {}
    titles, measure = score_titles(study, percent=" %"), Measure.of(study)
    for key, values in result.repeats.items():
        name, shown = titles[str(key)], measure.unit(str(key)).shown
        figures |= {
            _("{score}, mean", score=name): shown(values.mean()),
            _("{score}, SD", score=name): shown(values.std()),
        }
    return figures | {_("p against the best"): result.p_value}


def _folds(study: Study, result: Result) -> dict[str, float]:
    measure = Measure.of(study)
    values = enumerate(map(measure.target.shown, measure.values(result.fold_rmse)), 1)
    return {_("{score} in fold {fold}", score=measure.title, fold=fold): value for fold, value in values}


def _settings(study: Study, result: Result) -> dict[str, Any]:
    """List the settings, with what a search or a rule of thumb chose in place of what was asked for."""
    description = result.description
    used = {name: description.chosen.get(name, value) for name, value in result.settings.items()}
    hidden = description.chosen.get("hidden")
    shown = (
        f"{name} = {f'{x:.4g}' if isinstance(x, float) else x}" for name, x in used.items() if x is not None
    )
    return {
        _("Structure"): str(description.structure or ""),
        _("Hidden units"): ", ".join(map(str, hidden)) if isinstance(hidden, tuple) else hidden,
        _("Starts scored in the search"): result.history.get("trainings"),
        _("Settings"): "; ".join(shown),
    }


def _statistics(study: Study) -> pd.DataFrame:
    data, rows = study.plan.dataset, []
    for column, values in zip(data.schema.columns, np.c_[data.X, data.Y].T, strict=True):
        known, is_target = pd.Series(values).dropna(), column in data.schema.targets
        row: dict[str, Any] = {
            _("Column"): column.name,
            _("Used as"): _("target") if is_target else _("input"),
        }
        row |= {_("Rows"): len(known), _("Missing"): len(values) - len(known)}
        if column.categories:
            counts = known.astype(int).value_counts()
            row[_("Categories")] = ", ".join(f"{column.categories[code]} ({n})" for code, n in counts.items())
        else:
            sizes = {_("Mean"): known.mean(), _("SD"): known.std(), _("Minimum"): known.min()}
            sizes |= {_("Median"): known.median(), _("Maximum"): known.max()}
            row |= {name: column.shown(size) for name, size in sizes.items()} | {_("Skewness"): known.skew()}
        rows.append(row)
    frame = pd.DataFrame(rows, dtype=object)
    return frame[sorted(frame, key=lambda name: name == _("Categories"))]


def _titled(table: Titled | None) -> Sheet:
    return [table.title, *filter(None, [table.note]), table.frame] if table else []


def _formulas(study: Study) -> Sheet:
    sheet: Sheet = []
    for part in (part for each in study.each() for part in formula_parts(each)):
        if isinstance(part, Titled):
            sheet += _titled(part)
        else:
            sheet += part if isinstance(part, list) else [part.text if isinstance(part, Command) else part]
    return sheet


def _surfaces(study: Study) -> Sheet:
    sheet: Sheet = []
    for surface in filter(None, map(Surface.of, study.each())):
        sheet += [_("In coded units:"), surface.coded_equation(DIGITS), ""]
        for table in surface.tables():
            sheet += _titled(table)
    return sheet


def _equations(study: Study) -> Sheet:
    sheet: Sheet = []
    for each in study.each():
        sheet += filter(None, [about_logit(each)])
        for name, equation in equations(each).items():
            sheet += [name, *map(str, equation.lines), *weight_tables(equation), ""]
    return sheet
