"""An orthogonal array's section: the means by level, and the main-effects plot."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fewfit.data import Schema
from fewfit.messages import _
from fewfit.report.content import Section, section
from fewfit.report.drawing import UPRIGHT, Chart, in_units, inches, label, panels, shorten
from fewfit.report.style import BLUE, INK, WIDE
from fewfit.report.surface import titled_grid
from fewfit.report.surface_tables import Titled
from fewfit.study.level_means import LevelMeans
from fewfit.study.results import Study


def level_means_section(study: Study) -> Section:
    title = _("Means by level")
    if not (table := level_means_table(study)):
        return section(title)
    return section(title, titled_grid(table), _main_effects(study))


def level_means_table(study: Study) -> Titled | None:
    if not (factors := study.findings.level_means):
        return None
    schema = study.dataset.schema
    most, rows = max(len(each.means) for each in factors), []
    for each in factors:
        means = [*map(schema.targets[0].shown, each.means), *[np.nan] * (most - len(each.means))]
        rows.append(
            {_("Factor"): each.name, _("Levels"): ", ".join(_names(each, schema))}
            | {_("Mean {number}", number=at): mean for at, mean in enumerate(means, 1)}
            | {
                _("Range"): schema.targets[0].shown(each.range),
                _("Rank"): 1 + sum(other.range > each.range * (1 + 1e-9) for other in factors),
                _("Share (%)"): 100 * each.share,
                "F": each.f,
                "p": each.p_value,
                _("Highest at"): _names(each, schema)[int(np.argmax(each.means))],
                _("Lowest at"): _names(each, schema)[int(np.argmin(each.means))],
            }
        )
    note = _(
        "The share is a factor's part of the total sum of squares. Noise and interactions have the other "
        "{rest:.1%}, and F tests each factor against that. With no run to spare, the test is Lenth's.",
        rest=max(0, 1 - sum(each.share for each in factors)),
    )
    if factors[0].added_runs > 0:
        note += " " + _(
            "The last rows are no part of the array, and are not counted: {count}.",
            count=factors[0].added_runs,
        )
    if factors[0].added_runs < 0:
        note += " " + _("One run of the array is missing. It counts here with what the main effects predict.")
    return Titled(
        _("Range analysis of “{target}”", target=study.dataset.schema.label),
        pd.DataFrame(rows, dtype=object),
        note,
    )


def _names(factor: LevelMeans, schema: Schema) -> list[str]:
    column = schema.column(factor.name)
    return [each if isinstance(each, str) else column.text(each) for each in factor.levels]


def _main_effects(study: Study) -> Chart:
    factors, schema = study.findings.level_means, study.dataset.schema
    columns = len(factors) if len(factors) <= 5 else 4

    width = (WIDE - 0.6) / columns - 0.22
    is_crowded = [max(map(inches, _names(each, schema))) * len(each.levels) > width for each in factors]

    def draw() -> Figure:
        figure, found = panels(
            WIDE,
            2.3 if len(factors) <= 5 else 1.8,
            len(factors),
            columns=columns,
            share_y=True,
            upright=np.flatnonzero(is_crowded).tolist(),
        )
        for at, (axes, factor) in enumerate(zip(found, factors, strict=True)):
            names = _names(factor, schema)
            axes.axhline(float(np.mean(factor.means)), color=INK, lw=0.7, ls="--")
            axes.plot(factor.means, "o-", color=BLUE, ms=4.5)
            if is_crowded[at]:
                axes.set_xticks(
                    range(len(names)), [shorten(name, UPRIGHT, names) for name in names], rotation=90
                )
            else:
                axes.set_xticks(range(len(names)), names)
            axes.set_xlim(-0.5, len(names) - 0.5)
            label(axes, factor.name, "" if at % columns else schema.label, schema.names)
        in_units(found[0], y=schema.targets[0])
        return figure

    caption = _("Each dot is the mean of the runs at one level. The dashed line is the mean of all runs.")
    return Chart("main-effects", _("Main effects"), caption, draw)
