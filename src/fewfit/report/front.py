"""The figure of a trade-off between goals."""

from matplotlib.figure import Figure

from fewfit.data import Schema
from fewfit.messages import _
from fewfit.optimizer.answer import Answer
from fewfit.report.drawing import Chart, in_units, label, legend, panels
from fewfit.report.style import BLUE, ORANGE, SILVER, WIDE


def trade_off(answer: Answer, schema: Schema | None = None) -> Chart:
    """Return the front of an answer with several goals, as a figure. Each further goal gets a panel.

    The model's `schema` says which goals are percentages.
    """
    (first, *others), chosen = answer.goals, answer.goals[answer.settings["compromise"].to_numpy()]
    columns = {column.name: column for column in schema.columns} if schema else {}

    def draw() -> Figure:
        figure, found = panels(WIDE, 3.4, len(others), columns=min(2, len(others)))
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
            in_units(axes, columns.get(str(first)), columns.get(str(name)))
        legend(found[min(1, len(found) - 1)])
        return figure

    caption = _(
        "On the Pareto front, one goal can improve only if another gets worse. The compromise is the "
        "setting that comes nearest to the best value of every goal."
    )
    return Chart("trade-off", _("The trade-off"), caption, draw)
