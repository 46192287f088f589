"""Figures of how well the models predict rows that they had not seen."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit._utils.formatting import fixed, number
from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.chances import base_rate_scores
from fewfit.report.drawing import Chart, label, legend, panels
from fewfit.report.measures import Measure
from fewfit.report.row_axis import rows_along, with_breaks
from fewfit.report.style import BLUE, INK, NARROW, ORANGE, PALE, SILVER, SKY, WIDE
from fewfit.report.surface_tables import shows_r2_once
from fewfit.study.evaluation import Evaluation, Result
from fewfit.study.results import Study

MOST_POINTS = 1500  # in one plot, which keeps the page small
_WORST_ALWAYS_SHOWN = 20


def model_label(result: Result) -> str:
    return f"({result.name})" if result.baseline else result.name


def model_colour(study: Study, result: Result) -> str:
    return BLUE if result is study.saved else SILVER if result.baseline else SKY


def _tested(errors: Array) -> Array:
    return errors[np.isfinite(errors)]


def _points(errors: Array, most: int = MOST_POINTS) -> Indices:
    """The tested rows to plot. A sample of a long table always includes its worst rows."""
    tested = np.flatnonzero(np.isfinite(errors))
    worst = np.argsort(np.abs(errors[tested]))[-_WORST_ALWAYS_SHOWN:]
    return tested[np.union1d(evenly(len(tested), most), worst)]


def drawable(step: Evaluation, predicted: Array) -> Array:
    """A log axis has no place for the zero that another model may predict."""
    return step.scale.restore(step.scale.of_tested(predicted))


def sampled(caption: str, result: Result, shown: int, worst: bool = True) -> str:
    if shown == (rows := int(np.isfinite(result.out_of_fold).sum())):
        return caption
    values = {"caption": caption, "shown": shown, "rows": rows}
    if worst:
        return _(
            "{caption} The figure shows {shown:,} of the {rows:,} tested rows, including those with the "
            "largest errors.",
            **values,
        )
    return _("{caption} The figure shows {shown:,} of the {rows:,} tested rows.", **values)


def _dots(axes: Axes, x: Array, y: Array, sides: Indices, along_x: bool = False, name: str = "") -> None:
    size, alpha = (4, 0.75) if len(x) <= 200 else (3, 0.55) if len(x) <= 600 else (2.4, 0.4)
    drawing.with_limits(axes, x, y, sides, along_x, color=BLUE, ms=size, alpha=alpha, label=name)


def _diamonds(axes: Axes, study: Study, x: ArrayLike, y: ArrayLike, size: float) -> None:
    """Mark the rows of the holdout or the test table."""
    axes.plot(x, y, "D", color=ORANGE, mec="w", mew=0.4, ms=size, label=study.plan.settings.holdout_title)


def error_label(step: Evaluation) -> str:
    named = _("Error in {target}", target=step.scaled_name)
    return named if drawing.inches(named) < 2.2 else _("Error")


def leaderboard(study: Study) -> Chart:
    results, measure = list(study.results.values()), Measure.of(study)

    def draw() -> Figure:
        figure, axes = drawing.named_rows([model_label(result) for result in results], WIDE)
        places = np.arange(len(results))
        colours = [model_colour(study, result) for result in results]
        axes.barh(places, measure.values([result.judged.rmse for result in results]), 0.62, color=colours)
        folds = measure.values([study.evaluation.fold_errors(result.name) for result in results])
        rows = np.repeat(places, folds.shape[1])
        axes.plot(folds.ravel(), rows, "o", mfc="white", mec=INK, mew=0.7, label=_("One fold"))
        if study.holdout and study.evaluation.scale.is_plain:
            unseen = [result.holdout_scores.rmse for result in results if result.holdout_scores]
            _diamonds(axes, study, measure.values(unseen), places, 4.5)
        for base in base_rate_scores(study)[:1]:
            axes.axvline(base.deviance, color=INK, lw=0.7, ls="--", label=_("Base rate"))
        label(axes, measure.axis)
        drawing.in_units(axes, study.evaluation.scaled_target)
        legend(axes)
        return figure

    caption = _(
        "Each bar is a model's {score} over all tested rows, so shorter is better. The saved model has the "
        "dark blue bar, and baselines are grey.",
        score=measure.name,
    )
    return Chart("leaderboard", _("Error by model and fold"), caption, draw)


def predicted_against_actual(study: Study) -> Chart:
    target = study.dataset.schema.label

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, 3.2)
        _scatter(axes, study, study.saved, MOST_POINTS)
        _diagonal([axes], study.evaluation)
        if study.holdout or study.dataset.limit_sides.any():
            axes.legend(loc="lower right", frameon=True, edgecolor="none")
        scores = study.saved.judged
        rmse = number(study.evaluation.scaled_target.shown(scores.rmse), 3)
        summary = f"{study.model.name}: RMSE = {rmse}, R² = {fixed(scores.r2, '.3f')}"
        summary = summary.rpartition(",")[0] if shows_r2_once(study) else summary
        summary += "" if study.evaluation.scale.is_plain else " (ln)"
        axes.set_title(summary, size="medium", pad=5, loc="right")
        label(axes, _("Actual {target}", target=target), _("Predicted {target}", target=target))
        return figure

    shown = len(_points(study.saved.errors))
    caption = sampled(_("Points on the dashed line are predicted exactly."), study.saved, shown)
    return Chart("predicted-actual", _("Predicted against actual"), caption, draw, wide=False)


def every_model(study: Study) -> Chart:
    results, most = list(study.results.values()), MOST_POINTS // 5
    columns = 3 if len(results) in (2, 3, 5, 6, 9) else 4

    def draw() -> Figure:
        figure, found = panels(WIDE, 1.2 + 3.8 / columns, len(results), columns=columns, share_y=True)
        for at, (axes, result) in enumerate(zip(found, results, strict=True)):
            _scatter(axes, study, result, most)
            name = drawing.shorten(model_label(result), 0.9)
            figures = result.judged
            score = (
                f"RMSE {number(study.evaluation.scaled_target.shown(figures.rmse), 3)}"
                if shows_r2_once(study)
                else f"R² {fixed(figures.r2, '.3f')}"
            )
            axes.set_title(f"{name}  {score}", size="medium", pad=4)
            label(axes, _("Actual"), "" if at % columns else _("Predicted"))
        _diagonal(found, study.evaluation)
        return figure

    shown = len(_points(study.saved.errors, most))
    caption = sampled(
        _(
            "The best model comes first, and all panels have the same scales. Blue dots are out-of-fold "
            "predictions. Any orange diamonds are rows of the holdout or test table."
        ),
        study.saved,
        shown,
    )
    return Chart("every-model", _("Every model's predictions"), caption, draw)


def _scatter(axes: Axes, study: Study, result: Result, most: int) -> None:
    shown, data, step = _points(result.errors, most), study.dataset, study.evaluation
    predicted = drawable(step, result.predicted[shown])
    _dots(axes, data.y[shown], predicted, data.limit_sides[shown], along_x=True, name=_("Out of fold"))
    if study.holdout:
        some = _points(study.holdout.y - result.holdout, most // 5)
        predicted = drawable(step, result.holdout[some])
        _diamonds(axes, study, study.holdout.y[some], predicted, 4.5 if len(some) <= 50 else 3)


def _diagonal(found: list[Axes], step: Evaluation) -> None:
    shown = step.scale.apply(np.array([axes.dataLim.get_points() for axes in found]))
    margin = 0.06 * np.ptp(shown) or 1.0
    ends = tuple(step.scale.restore(np.array([shown.min() - margin, shown.max() + margin])))
    for axes in found:
        axes.plot(ends, ends, "--", color=INK, lw=0.7, zorder=1)
        axes.set(xlim=ends, ylim=ends)
        if step.scale.is_plain:
            axes.locator_params(nbins=6 if len(found) == 1 else 4)
        else:
            drawing.log_along(axes, "xy")
    for axes in found:
        drawing.in_units(axes, *[step.problem.dataset.schema.targets[0]] * 2)


def errors_by_model(study: Study) -> Chart:
    results = list(study.results.values())

    def draw() -> Figure:
        figure, axes = drawing.named_rows([model_label(result) for result in results], NARROW, 3.2)
        errors = (_tested(result.errors[study.dataset.limit_sides == 0]) for result in results)
        spreads = np.array([np.percentile(each, [5, 25, 50, 75, 95]) for each in errors])
        low, first, median, third, high = spreads.T
        places, thickness = np.arange(len(results)), min(0.5, 0.1 * len(results))
        axes.axvline(0, color=INK, lw=0.7, ls="--", zorder=1)
        axes.hlines(places, low, high, INK, lw=0.8, zorder=1)
        colours = [model_colour(study, result) for result in results]
        axes.barh(places, third - first, thickness, first, color=colours)
        axes.vlines(median, places - thickness / 2, places + thickness / 2, INK, lw=1.2)
        axes.use_sticky_edges = False
        label(axes, error_label(study.evaluation))
        drawing.in_units(axes, study.evaluation.scaled_target)
        return figure

    caption = _(
        "The error is the actual value minus the prediction. A box covers the middle 50% of a model's "
        "errors, and its line the middle 90%."
    )
    return Chart("errors", _("The models' errors"), caption, draw, wide=False)


def residuals(step: Evaluation) -> Chart:
    data, shown = step.problem.dataset, _points(step.saved.errors)
    predicted, sides = drawable(step, step.saved.predicted[shown]), data.limit_sides[shown]

    def draw() -> Figure:
        figure, (scatter, histogram) = panels(WIDE, 2.5, 2)
        scatter.axhline(0, color=INK, lw=0.7, ls="--")
        _dots(scatter, predicted, step.actual[shown] - step.scale.apply(predicted), sides)
        drawing.log_along(scatter, "" if step.scale.is_plain else "x")
        label(scatter, _("Predicted {target}", target=data.schema.label), error_label(step))
        errors = _tested(step.saved.errors[data.limit_sides == 0])
        counts, edges = np.histogram(errors, int(np.clip(1.5 * len(errors) ** 0.5, 5, 50)))
        histogram.stairs(counts, edges, fill=True, color=SKY)
        histogram.axvline(0, color=INK, lw=0.7, ls="--")
        histogram.locator_params(axis="y", integer=True)
        label(histogram, error_label(step), _("Rows"))
        drawing.in_units(scatter, data.schema.targets[0], step.scaled_target)
        drawing.in_units(histogram, step.scaled_target)
        return figure

    caption = _(
        "The residuals should form a band around zero. A curve means that the model has missed an effect. A "
        "funnel means that the errors grow with the prediction, and the intervals then grow too."
    )
    return Chart("residuals", _("Residuals"), sampled(caption, step.saved, len(shown)), draw)


def autocorrelation(step: Evaluation, figures: dict[str, Any]) -> Chart | None:
    """Draw the errors over time. `figures` are those of the check of the residuals."""
    if not (correlations := figures.get("autocorrelation")):
        return None
    data = step.problem.dataset
    chance, shown = figures["noise_band"], _points(step.saved.errors)

    def draw() -> Figure:
        figure, (history, lags) = panels(WIDE, 2.5, 2)
        history.axhline(0, color=INK, lw=0.7, ls="--")
        x, errors = with_breaks(rows_along(history, data, shown), step.saved.errors[shown])
        history.plot(x, errors, color=BLUE, lw=0.7)
        history.set_ylabel(_("Error"))
        drawing.in_units(history, y=step.scaled_target)
        lags.axhspan(-chance, chance, color=PALE, lw=0, label=_("95% band for independent errors"))
        lags.bar(np.arange(len(correlations)) + 1, correlations, 0.45, color=BLUE)
        lags.axhline(0, color=INK, lw=0.7)
        drawing.count_along(lags)
        label(lags, _("Lag, in tested rows"), _("Autocorrelation"))
        legend(lags)
        return figure

    caption = _(
        "Several bars beyond the band mean that the errors are autocorrelated: each one depends on those "
        "before it."
    )
    return Chart("autocorrelation", _("Residuals over time"), caption, draw)
