"""A repeated comparison: what varied, each score's mean ± SD, and the box plot."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fewfit._utils.formatting import BLANK, number
from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.accuracy import model_colour, model_label
from fewfit.report.drawing import Chart, label
from fewfit.report.measures import Measure
from fewfit.report.style import INK, WIDE
from fewfit.study.evaluation import Result
from fewfit.study.repeats import folds_vary, holdout_varies
from fewfit.study.results import Study


def how_repeated(study: Study) -> str:
    """Say what the splits themselves show, and not what was asked for."""
    plan, seeds = study.plan, study.plan.settings.seeds
    if holdout_varies(plan):
        varied = _("Each repeat had a new holdout, new folds and new random numbers in the models.")
    elif folds_vary(plan):
        varied = _("Each repeat had new folds and new random numbers in the models.")
    else:
        varied = _(
            "The folds of this table cannot change, so only the random numbers in the models did. The SD "
            "says nothing of other splits."
        )
    count = _(
        "The comparison was run {count} times, with the seeds {first} to {last}.",
        count=len(seeds),
        first=seeds[0],
        last=seeds[-1],
    )
    same = _("The test rows were the same each time.") if study.holdout and not holdout_varies(plan) else ""
    return " ".join(filter(None, [count, varied, same])).replace("。 ", "。")


def mean_and_sd(values: ArrayLike, unit: str = "") -> str:
    """Give the SD to two digits, and the mean to the same place."""
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    if len(known) < 2:
        return number(known[0]) + unit if len(known) else BLANK
    mean, sd = known.mean(), known.std(ddof=1)
    if sd <= 1e-7 * abs(mean):  # the same fits, summed in another order
        return f"{number(mean)} ± 0{unit}"
    return f"{number(mean, 2, spread=float(format(sd, '.2g')))} ± {number(sd, 2)}{unit}"


def score_titles(study: Study, percent: str = "") -> dict[str, str]:
    """Return the heading of each column of `Result.repeats`."""
    plain = Measure.of(study, percent).titles
    unseen = {f"holdout_{key}": f"{study.plan.settings.holdout_title} {name}" for key, name in plain.items()}
    return plain | {"log_rmse": "RMSE (ln)", "log_r2": "R² (ln)"} | unseen


def holdout_titles(study: Study) -> dict[str, str]:
    """Return the heading of each of the holdout's scores, by that score's own title."""
    titles = score_titles(study)
    return {title: titles[f"holdout_{key}"] for key, title in Measure.of(study).titles.items()}


def repeated_cells(study: Study, result: Result, holdout: bool = False) -> dict[str, str]:
    """Give the leaderboard's scores, with the holdout's first; or else all of the holdout's."""
    assert result.repeats is not None
    titles = score_titles(study)
    return {
        titles[key]: mean_and_sd(unit.scale * result.repeats[key], unit.suffix or "%" * key.endswith("mape"))
        for key in map(str, result.repeats)
        for unit in [Measure.of(study).unit(key)]
        if key.startswith("holdout") == holdout or key == f"holdout_{Measure.of(study).key}"
    }


def box_plot(study: Study) -> Chart:
    results, measure = list(study.results.values()), Measure.of(study)
    views = [(_("Cross-validated"), measure.axis, [measure.values(each.judged_rmses) for each in results])]
    key = f"holdout_{measure.key}"
    if frames := [each.repeats for each in results if each.repeats is not None and key in each.repeats]:
        unseen = [frame[key].dropna().to_numpy() for frame in frames]
        # A holdout is scored in the target's own units.
        name = (
            _("RMSE of {target}", target=study.dataset.schema.label)
            if study.saved.log_scores
            else measure.axis
        )
        views.append((str(study.plan.settings.holdout_title), name, unseen))

    def draw() -> Figure:
        figure, found = drawing.named_rows_of_panels(
            list(map(model_label, results)), WIDE, len(views), 0.9 + 0.27 * len(results)
        )
        places = np.arange(len(results))
        for axes, (title, name, values) in zip(found, views, strict=True):
            low, first, median, third, high = np.percentile(values, [0, 25, 50, 75, 100], axis=1)
            axes.hlines(places, low, high, INK, lw=0.7, zorder=1)
            axes.barh(
                places, third - first, 0.6, first, color=[model_colour(study, each) for each in results]
            )
            axes.vlines(median, places - 0.3, places + 0.3, INK, lw=1.2)
            rows = places[:, None] + np.linspace(-0.17, 0.17, len(values[0]))
            axes.plot(np.ravel(values), rows.ravel(), "o", ms=2.6, mfc="white", mec=INK, mew=0.5)
            axes.use_sticky_edges = False
            axes.set_title(title, size="medium", pad=4)
            label(axes, name)
            drawing.in_units(axes, study.evaluation.scaled_target if name == measure.axis else measure.target)
        return figure

    caption = _(
        "Each dot is one repeat. A box covers the middle half of them, with a mark at the median, and its "
        "line covers all. The repeats share their rows, so boxes that lie apart do not prove a difference."
    )
    return Chart("repeats", _("Error over the repeats"), caption, draw)
