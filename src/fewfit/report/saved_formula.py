"""A formula's equation and parameters, from what the model's own file holds."""

from fewfit._utils.formatting import number
from fewfit.data.expressions.tree import constant, written
from fewfit.messages import _
from fewfit.models import Model
from fewfit.report.content import Block, Command
from fewfit.report.grid import Grid

_DIGITS = 10  # enough even where parameters nearly cancel


def saved_formula(model: Model) -> list[Block]:
    """Describe a model of one response. There is nothing to show if it has no formula."""
    network = model.predictor.network
    if not (formula := network.formula):
        return []
    names = {"input": model.predictor.encoder.names(model.schema.inputs), "parameter": formula.names}
    expressions = [formula.expression] * bool(formula.names)
    expressions.append(formula.expression.replaced("parameter", lambda at: constant(formula.parameters[at])))
    left = network.scale.name_of(model.schema.target)
    blocks: list[Block] = [Command(f"{left} = {written(each, names, _DIGITS)}") for each in expressions]
    if formula.names:
        rows = list(zip(formula.names, map(number, formula.parameters.tolist()), strict=False))
        blocks.append(Grid([_("Parameter"), _("Value")], rows))
    if network.branches:
        blocks.append(_("The model adds a learned correction to this formula."))
    return blocks
