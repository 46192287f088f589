"""Figures of how each model's final fit went. A model that was not compared has none."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.drawing import Chart, label, legend, panels
from fewfit.report.style import BLUE, INK, NARROW, ORANGE, SERIES, WIDE
from fewfit.study.results import Study

_HEIGHT = 2.3  # inches


def history(study: Study, key: str) -> dict[str, Any]:
    """Return the history of the run's first model whose final fit recorded this key."""
    records = (study.results[name].history for name in study.plan.settings.entries if name in study.results)
    return next((record for record in records if record.get(key)), {})


def about_loss(study: Study) -> str:
    if not study.dataset.is_event:
        return ""
    return _(
        "Here the loss is the error of the smoothed log odds that a model learns. It is not the deviance."
    )


def _inner_score(study: Study) -> str:
    return _("Inner validation loss") if study.dataset.is_event else _("Inner validation RMSE")


def blend(study: Study) -> Chart | None:
    members = sorted(history(study, "members").get("members", ()), key=lambda member: -member["weight"])
    if not members:
        return None

    def draw() -> Figure:
        figure, axes = drawing.named_rows([member["name"] for member in members], WIDE)
        shares = [100 * member["weight"] for member in members]
        axes.bar_label(axes.barh(range(len(shares)), shares, 0.62, color=BLUE), fmt="{:.0f}%", padding=3)
        axes.margins(x=0.08)
        label(axes, _("Weight in the blend (%)"))
        return figure

    if study.evaluation.problem.kind == "forecast":
        caption = _(
            "The other models build on this linear forecast, which is shown for the last step. It is a "
            "weighted average of persistence and of ridge regressions. For example, lags-3-2 uses 3 lags of "
            "the target and 2 of each input, and “level” adds the target's level."
        )
        return Chart("blend", _("What the linear forecast is made of"), caption, draw)
    caption = _(
        "auto is a weighted average of these models. The weights come from their errors on rows that they "
        "did not see. Members with “bp” in their name are groups of BP networks, those with “linear” or "
        "“quadratic” are polynomials, and the rest are Gaussian processes."
    )
    return Chart("blend", _("What auto is made of"), caption, draw)


def bp_loss(study: Study) -> Chart | None:
    record = history(study, "train_rmse")
    train, validation = record.get("train_rmse"), record.get("validation_rmse")
    if not train:
        return None

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, _HEIGHT)
        axes.plot(train, color=BLUE, label=_("Training"))
        if validation:
            axes.plot(validation, "--", color=ORANGE, label=_("Validation"))
        axes.axvline(record["best_epoch"], color=INK, lw=0.7, ls=":", label=_("Kept"))
        if max(train) > 20 * min(train) > 0:
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 3) if max(train) < 1e3 * min(train) else (1,)))
            axes.yaxis.set_minor_locator(NullLocator())
            axes.yaxis.set_major_formatter("{x:g}")
        drawing.count_along(axes)
        label(axes, _("Epoch"), _("Loss") if study.dataset.is_event else "RMSE")
        legend(axes)
        return figure

    caption = _("The weights of epoch {epoch} were kept.", epoch=record["best_epoch"])
    return Chart("bp-loss", _("BP's loss"), caption, draw, wide=False)


def convergence(study: Study) -> list[Chart]:
    """The swarm of an RBF network by iteration, and all searches of BP's weights by trainings spent."""
    records = {
        name: study.results[name].history for name in study.plan.settings.entries if name in study.results
    }
    searches = {
        name: np.transpose(each["convergence"]) for name, each in records.items() if "convergence" in each
    }
    swarms = {
        name: (np.arange(len(each["fitness"])), each["fitness"])
        for name, each in records.items()
        if "fitness" in each and name not in searches
    }
    caption = _(
        "The curve is the best score so far, and lower is better. If it still falls at the end, a higher "
        "{setting.effort} may help."
    )
    kinds: list[tuple[str, str, dict, str, str]] = [
        ("pso-convergence", _("PSO's convergence"), swarms, _("Iteration"), _("Best fitness")),
        (
            "issa-convergence",
            _("The search for BP's weights"),
            searches,
            _("Starting weights tried"),
            _inner_score(study),
        ),
    ]
    return [
        Chart(name, title, caption, partial(_convergence, curves, *labels), wide=_is_crowded(curves))
        for name, title, curves, *labels in kinds
        if curves
    ]


def _is_crowded(names: Collection[str]) -> bool:
    return sum(drawing.inches(name) + 0.35 for name in names) > NARROW - 0.7


def _convergence(curves: Mapping[str, Any], across: str, up: str) -> Figure:
    figure, (axes,) = panels(*((WIDE, 3) if _is_crowded(curves) else (NARROW, _HEIGHT)))
    for (name, curve), colour, dashes in zip(curves.items(), cycle(SERIES), cycle(("-", "--", "-.", ":"))):
        axes.step(*curve, color=colour, ls=dashes, where="post", label=name)
    # The first few tries are far worse than the rest, and would flatten the curve.
    early_losses = [np.interp(0.01 * x[-1], x, y) for x, y in curves.values() if x[0]]
    if early_losses and (room := max(early_losses) - (least := min(y[-1] for x, y in curves.values()))):
        axes.set_ylim(least - 0.06 * room, least + 1.3 * room)
    drawing.count_along(axes)
    if _is_crowded(curves):
        drawing.legend_beside(axes, axes.lines, list(curves))
    else:
        legend(axes)
    label(axes, across, up)
    return figure


def bayesian_trials(study: Study) -> Chart | None:
    record = history(study, "trials")
    if len(record.get("trials", ())) < 2:
        return None
    scores, best = np.array([trial["score"] for trial in record["trials"]], float), record["best_trial"]

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, _HEIGHT)
        trials = np.arange(len(scores)) + 1
        axes.plot(trials, scores, "o", color=BLUE, label=_("Trial"))
        axes.step(
            trials, np.fmin.accumulate(scores), where="post", color=BLUE, lw=0.8, label=_("Best so far")
        )
        axes.plot(best + 1, scores[best], "*", color=ORANGE, ms=10, mew=0, label=_("Chosen"))
        axes.margins(0.07)
        drawing.count_along(axes)
        label(axes, _("Trial"), _inner_score(study))
        legend(axes)
        return figure

    caption = _(
        "Each trial is one sparrow search with different settings. Together they tried {count:,} sets of "
        "starting weights.",
        count=record["trainings"],
    )
    return Chart("bayesian-trials", _("Bayesian trials"), caption, draw, wide=False)
