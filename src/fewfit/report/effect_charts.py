"""Figures of a response surface's effects and residuals."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from fewfit.estimators.surface.anova import AnovaRow
from fewfit.estimators.surface.significance import ALPHA
from fewfit.messages import _
from fewfit.report.drawing import Chart, label, named_rows, panels, shorten
from fewfit.report.style import BLUE, INK, NARROW, ORANGE, SILVER
from fewfit.report.surface_tables import Surface

_MOST_EFFECTS = 20  # that one figure names


def _tested(surface: Surface) -> dict[str, AnovaRow]:
    """Gather the effects that have a test, the most significant first."""
    rows = (
        row for row in surface.printout.anova if row.terms and row.source != "blocks" and row.f is not None
    )
    return {
        _("Linear mixture") if row.source == "mixture" else surface.label(row.terms): row
        for row in sorted(rows, key=lambda row: (row.p_value, -(row.f or 0)))
    }


def pareto(surface: Surface) -> Chart | None:
    if len(effects := list(_tested(surface).items())[:_MOST_EFFECTS]) < 2:
        return None

    def draw() -> Figure:
        figure, axes = named_rows(
            [name for name, _row in effects], NARROW, max(2.6, 0.8 + 0.17 * len(effects))
        )
        sizes, limits = np.sqrt(np.array([(row.f, row.critical_f) for _name, row in effects], float)).T
        places = np.arange(len(effects))
        axes.barh(places, sizes, 0.62, color=np.where(sizes > limits, BLUE, SILVER))
        axes.vlines(limits, places - 0.5, places + 0.5, ORANGE, lw=1)
        label(axes, _("Standardised effect, |t| or √F"))
        return figure

    caption = _("An effect is significant (p < 0.05) if it reaches beyond the orange line.")
    return Chart("pareto", _("Pareto chart of effects"), caption, draw, wide=False)


def half_normal_plot(surface: Surface) -> Chart | None:
    effects = {name: row for name, row in _tested(surface).items() if row.method == "lenth"}
    if not effects:
        return None

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, 2.6)
        names = sorted(effects, key=lambda name: effects[name].f or 0)
        sizes = np.sqrt([effects[name].f or 0 for name in names])
        quantiles = ndtri(0.5 + (np.arange(len(names)) + 0.5) / len(names) / 2)
        is_real = np.array([(effects[name].p_value or 0) < ALPHA for name in names])
        axes.axline((0, 0), slope=1, color=INK, lw=0.7, ls="--")
        axes.plot(sizes[~is_real], quantiles[~is_real], "o", color=SILVER, mec=INK, mew=0.4)
        axes.plot(sizes[is_real], quantiles[is_real], "s", color=BLUE, mew=0, ms=4.5)
        for at in np.flatnonzero(is_real):
            name, spot = shorten(names[at], 0.8), (sizes[at], quantiles[at])
            axes.annotate(name, spot, (-5, 0), textcoords="offset points", ha="right", va="center")
        axes.set(xlim=(0, 1.06 * max(sizes[-1], quantiles[-1])), ylim=(0, 1.1 * quantiles[-1]))
        label(axes, _("Effect over Lenth's standard error"), _("Half-normal quantile"))
        return figure

    caption = _(
        "Effects that are only noise follow the dashed line. The named ones are significant (p < 0.05)."
    )
    return Chart("half-normal", _("Half-normal plot of effects"), caption, draw, wide=False)


def normal_plot(surface: Surface) -> Chart | None:
    if len(residuals := np.sort(surface.printout.residuals)) < 3:
        return None

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, 2.6)
        # Blom's positions, on an axis of normal quantiles.
        axes.plot(
            residuals,
            ndtri((np.arange(len(residuals)) + 0.625) / (len(residuals) + 0.25)),
            "o",
            color=BLUE,
            mew=0,
        )
        axes.axline((0, 0), slope=1, color=INK, lw=0.7, ls="--")
        percents = [1, 5, 20, 50, 80, 95, 99]
        axes.set_yticks(ndtri(np.array(percents) / 100), list(map(str, percents)))
        label(axes, _("Studentised residual"), _("Normal probability (%)"))
        return figure

    caption = _("Normally distributed residuals follow the dashed line. Check any run that lies far from it.")
    return Chart("normal-plot", _("Normal plot of residuals"), caption, draw, wide=False)
