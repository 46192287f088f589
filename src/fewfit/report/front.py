"""The figure of a trade-off between goals."""

from matplotlib.figure import Figure

from fewfit.messages import _
from fewfit.optimizer.answer import Answer
from fewfit.report.drawing import Chart, in_units, label, legend, panels
from fewfit.report.style import BLUE, NARROW, ORANGE, SILVER, WIDE


def trade_off(answer: Answer, *, narrow: bool = False) -> Chart:
    """Return the front of an answer with several goals, as a figure. Each further goal gets a panel."""
    (first, *others), chosen = answer.goals, answer.goals[answer.settings["compromise"].to_numpy()]
    named = {column.name: column for column in answer.schema.columns}

    def draw() -> Figure:
        width, height, columns = (NARROW, 2.6, 1) if narrow else (WIDE, 3.4, min(2, len(others)))
        figure, found = panels(width, height, len(others), columns=columns)
        for axes, name in zip(found, others, strict=True):
            seen, front = answer.observed_goals, answer.goals
            axes.plot(seen[first], seen[name], "o", color=SILVER, mew=0, label=_("Observed"))
            axes.plot(
                front[first],
                front[name],
                "o-" if len(others) == 1 else "o",
                color=BLUE,
                label=_("Predicted front"),
            )
            axes.plot(chosen[first], chosen[name], "*", color=ORANGE, ms=13, mew=0, label=_("Compromise"))
            label(axes, first, name, others)
            in_units(axes, named.get(str(first)), named.get(str(name)))
        legend(found[columns - 1])
        return figure

    caption = _(
        "On the Pareto front, one goal can improve only if another gets worse. The compromise is the "
        "setting that comes nearest to the best value of every goal."
    )
    return Chart("trade-off", _("The trade-off"), caption, draw)
