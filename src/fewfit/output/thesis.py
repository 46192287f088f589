"""tables.xlsx: the tables that a thesis or a paper asks for, as numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fewfit.estimators.equation import DIGITS
from fewfit.forecasting.results import Forecast, step_figures
from fewfit.messages import _
from fewfit.output.spreadsheets import Sheet
from fewfit.report.content import Command
from fewfit.report.equations import equations, weight_tables
from fewfit.report.formulas import formula_parts
from fewfit.report.level_means import level_means_table
from fewfit.report.methods import methods
from fewfit.report.repeats import how_repeated, score_titles
from fewfit.report.surface_tables import Surface, Titled
from fewfit.study.evaluation import Result
from fewfit.study.results import Study
from fewfit.study.scores import Scores


def thesis_tables(study: Study) -> dict[str, Sheet]:
    paragraph, references = methods(study)
    note = _(
        "Training figures show how closely a model fits the rows that it learned from. They are not its "
        "accuracy: quote the cross-validated figures."
    )
    first = _("These scores are those of the first split. The order and p are those of all repeats.")
    sheets: dict[str, Sheet] = {
        _("Accuracy"): [_by_model(study, _accuracy), note, *[first] * bool(study.plan.repeats)],
        _("Repeats"): _repeats(study),
        _("Folds"): [_by_model(study, _folds)],
        _("Structure and settings"): [_by_model(study, _settings)],
        _("Statistics"): [_statistics(study)],
        _("Formulas"): _formulas(study),
        _("Means by level"): [part for each in study.each() for part in _titled(level_means_table(each))],
        _("Response surface"): _surfaces(study),
        _("Equations"): [] if isinstance(study, Forecast) else _equations(study),
        _("Methods"): [paragraph, *references],
    }
    if isinstance(study, Forecast):
        sheets[_("Accuracy")] = [
            _by_model(study, _accuracy),
            pd.DataFrame(map(step_figures, study.findings.steps)),
        ]
    return {title: sheet for title, sheet in sheets.items() if sheet}


def _by_model(study: Study, figures: Callable[[Study, Result], dict[str, Any]]) -> pd.DataFrame:
    rows = [
        {_("Response"): each.dataset.schema.target, _("Model"): name} | figures(each, result)
        for each in study.each()
        for name, result in each.results.items()
    ]
    return pd.DataFrame(rows)


def _scores(title: object, scores: Scores | None) -> dict[str, float]:
    names = ("RMSE", "MAE", "R²", "MAPE %")
    return (
        {f"{title} {name}": x for name, x in zip(names, vars(scores).values(), strict=True)} if scores else {}
    )


def _accuracy(study: Study, result: Result) -> dict[str, Any]:
    return (
        _scores(_("Training (fit, not accuracy)"), result.training)
        | _scores(_("Cross-validated"), result.scores)
        | ({"RMSE (ln)": result.judged.rmse, "R² (ln)": result.judged.r2} if result.log_scores else {})
        | {_("Fold SD"): result.rmse_sd, _("p against the best"): result.p_value}
        | _scores(study.plan.settings.holdout_title, result.holdout_scores)
        | {_("Seconds"): round(result.seconds, 2)}
    )


def _repeats(study: Study) -> Sheet:
    if (each := study.repeats) is None:
        return []
    names = {"response": _("Response"), "model": _("Model"), "repeat": _("Repeat"), "seed": _("Seed")}
    each = each.rename(columns=names | score_titles(study, percent=" %"))
    return [how_repeated(study), _by_model(study, _over_repeats), "", each]


def _over_repeats(study: Study, result: Result) -> dict[str, float]:
    assert result.repeats is not None
    figures: dict[str, float] = {}
    for name, values in result.repeats.rename(columns=score_titles(study, percent=" %")).items():
        figures |= {_("{score}, mean", score=name): values.mean(), _("{score}, SD", score=name): values.std()}
    return figures | {_("p against the best"): result.p_value}


def _folds(study: Study, result: Result) -> dict[str, float]:
    return {_("RMSE in fold {fold}", fold=fold): rmse for fold, rmse in enumerate(result.fold_rmse, 1)}


def _settings(study: Study, result: Result) -> dict[str, Any]:
    """What a search or a rule of thumb chose stands in place of what was asked for."""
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
            row |= {_("Mean"): known.mean(), _("SD"): known.std(), _("Minimum"): known.min()}
            row |= {_("Median"): known.median(), _("Maximum"): known.max(), _("Skewness"): known.skew()}
        rows.append(row)
    frame = pd.DataFrame(rows)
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
        for name, equation in equations(each).items():
            sheet += [name, *map(str, equation.lines), *weight_tables(equation), ""]
    return sheet
