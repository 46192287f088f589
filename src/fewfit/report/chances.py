"""The parts that only a chance has: the base rate to beat, the confusion table and the calibration plot."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import BLANK
from fewfit.data import Dataset
from fewfit.messages import _
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.report.drawing import Chart, label, legend, panels
from fewfit.report.measures import Measure, predicted_name
from fewfit.report.style import BLUE, INK, NARROW, ORANGE
from fewfit.report.surface_tables import Titled
from fewfit.study.chance_scores import ChanceScores, base_rate, confusion
from fewfit.study.results import Study

_MOST_BINS, _ROWS_PER_BIN, _TRIALS_PER_BIN = 10, 2, 8  # choices; the last two are the least on average


class Tested(NamedTuple):
    """Rows that the saved model did not learn from, and the chances that it gave them."""

    title: str
    data: Dataset
    chances: Array


def tested(study: Study) -> list[Tested]:
    """List the rows out of fold, and then those of any holdout."""
    kept = np.isfinite(study.saved.out_of_fold)
    found = [Tested(_("Out of fold"), study.dataset.take(kept), study.saved.predicted[kept])]
    if study.holdout:
        found.append(Tested(str(study.plan.settings.holdout_title), study.holdout, study.saved.holdout))
    return found


def base_rate_scores(study: Study) -> list[ChanceScores]:
    """Score the cross-validated rows' share of events on them, and on any holdout. A number has none."""
    if not study.dataset.is_event:
        return []
    parts = [each.data for each in tested(study)]
    return [ChanceScores.of(data, np.full(len(data.y), base_rate(parts[0]))) for data in parts]


def with_base_rate(
    study: Study, rows: list[dict[str, str]], holdout: Mapping[str, str] | None = None
) -> list[dict[str, str]]:
    """Add its row to a leaderboard. `holdout` has the headings of the holdout's scores, by their titles."""
    if not (found := base_rate_scores(study)):
        return rows
    measure = Measure.of(study)
    cells = measure.cells(found[0])
    if holdout and study.holdout:
        cells |= {heading: measure.cells(found[1])[title] for title, heading in holdout.items()}
    first, *others = rows[0]
    return [*rows, {first: f"({_('base rate')})"} | {title: cells.get(title, BLANK) for title in others}]


def about_scores(study: Study) -> str:
    if not study.dataset.is_event:
        return ""
    about = _(
        "These scores are for the chance that {outcome}. A lower deviance or Brier score is better. AUC is "
        "0.5 for a guess and 1 at best. D² is the share of the deviance that is explained. The base rate "
        "gives every row {rate:.1%}. Here ridge is logistic regression.",
        outcome=study.dataset.schema.targets[0].outcome,
        rate=base_rate(tested(study)[0].data),
    )
    return (
        _("{about} The base rate is scored on the first split.", about=about) if study.plan.repeats else about
    )


def confusion_tables(study: Study) -> list[Titled]:
    if not study.dataset.is_event:
        return []
    tables = []
    for title, data, chances in tested(study):
        counts = confusion(data, chances).astype(int)
        frame = pd.DataFrame(counts, columns=[_("Chance of 50% or more"), _("Chance under 50%")])
        frame.insert(0, _("Observed"), [_("Event"), _("No event")])
        note = _(
            "The event is that {outcome}. Of {count:,} trials, {share:.0%} went the way that {name} found "
            "likelier. Always naming the commoner result would give {common:.0%}.",
            outcome=data.schema.targets[0].outcome,
            count=int(counts.sum()),
            share=counts.trace() / counts.sum(),
            name=study.model.name,
            common=counts.sum(axis=1).max() / counts.sum(),
        )
        tables.append(Titled(_("Confusion table: {rows}", rows=title), frame, note))
    return tables


def binned(data: Dataset, chances: Array) -> Array:
    """Give each bin's mean chance, its share of events, and the ends of Wilson's interval for that share.

    The bins hold about as many rows each, so that rare events have more than one.
    """
    trials = data.trial_counts
    count = int(np.clip(min(len(chances) // _ROWS_PER_BIN, trials.sum() // _TRIALS_PER_BIN), 3, _MOST_BINS))
    edges = np.quantile(chances, np.arange(1, count) / count)
    bins = np.unique(edges.searchsorted(chances), return_inverse=True)[1]
    n, z = np.bincount(bins, trials), ndtri((1 + LEVEL) / 2)
    mean, share = (np.bincount(bins, trials * each) / n for each in (chances, data.y))
    if trials.max() > 1:  # batches often differ by more than independent trials would
        misses = data.y - chances - (share - mean)[bins]
        squares = trials * misses**2 / np.maximum(share * (1 - share), 1 / n)[bins]
        n = n / max(squares.sum() / max(len(bins) - len(n), 1), 1)
    half = z * np.sqrt(np.abs(n * share * (1 - share)) + z**2 / 4)
    return np.array([mean, share, *((n * share + z**2 / 2 + sign * half) / (n + z**2) for sign in (-1, 1))])


def calibration_plot(study: Study) -> Chart:
    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, 3.2)
        top = 0.0
        for (title, data, chances), colour, marker in zip(tested(study), (BLUE, ORANGE), "oD", strict=False):
            mean, share, lower, upper = binned(data, chances)
            axes.vlines(mean, lower, upper, colour, lw=0.8)
            axes.plot(mean, share, marker, color=colour, mec="w", mew=0.4, ms=4.5, label=title)
            top = max(top, mean.max(), upper.max())
        top = 1.0 if top > 0.6 else top  # rare events would crowd into a corner
        axes.axline((0, 0), slope=1, color=INK, lw=0.7, ls="--", zorder=1)
        axes.set(xlim=(-0.04 * top, 1.04 * top), ylim=(-0.04 * top, 1.04 * top))
        label(axes, predicted_name(study.dataset.schema.targets[0], 2.6), _("Observed share"))
        legend(axes)
        return figure

    caption = _(
        "Rows with similar predicted chances are pooled into one point. Its bar is the 90% interval for "
        "their share of events. Most bars should reach the dashed line."
    )
    return Chart("calibration", _("Predicted chances against observed shares"), caption, draw, wide=False)
