"""Each model's equation and weights, where it has any."""

import pandas as pd

from fewfit.estimators.equation import DIGITS, Equation
from fewfit.messages import _
from fewfit.report.content import Block, Command, Folded, Section, section
from fewfit.report.grid import Grid
from fewfit.study.results import Study

_MOST_PRINTED = 3000  # weights of one model


def equations(study: Study) -> dict[str, Equation]:
    found = {name: result.description.equation for name, result in study.results.items()}
    return {name: equation for name, equation in found.items() if equation}


def weight_tables(equation: Equation) -> list[pd.DataFrame]:
    return [table.rename_axis(_("Unit")).reset_index(allow_duplicates=True) for table in equation.tables]


def about_logit(study: Study) -> str:
    if not (study.dataset.is_event and equations(study)):
        return ""
    return _(
        "logit({name}) is the log odds that {outcome}. The chance is 1 / (1 + exp(-logit)).",
        name=study.dataset.schema.target,
        outcome=study.dataset.schema.targets[0].outcome,
    )


def equations_section(study: Study) -> Section:
    about = _(
        "These equations are the final fits, in the units of your table. A category such as solvent[water] "
        "is 1 where it applies, and 0 elsewhere. Use them only within the range of the data. They do not "
        "keep the prediction within any bounds."
    )
    blocks = [Folded(name, _blocks(equation)) for name, equation in equations(study).items()]
    missing = None
    if blocks and not study.saved.description.equation:
        missing = _(
            "The saved model, {name}, has no equation that is short enough to print. Export it to use it "
            "without fewfit.",
            name=study.model.name,
        )
    return section(_("Equations"), about if blocks else None, about_logit(study), missing, *blocks)


def _blocks(equation: Equation) -> list[Block]:
    lines = [Command(str(line)) for line in equation.lines]
    if sum(table.size for table in equation.tables) > _MOST_PRINTED:
        return [
            *lines,
            _("There are too many weights to print here. You will find them in the thesis tables."),
        ]
    note = _("Scroll sideways if columns are hidden. The thesis tables have the same weights.")
    grids = [
        Grid(list(table), [[_text(cell) for cell in row] for row in table.to_numpy()], note=note)
        for table in weight_tables(equation)
    ]
    return [*lines, *grids]


def _text(cell: object) -> str:
    return cell if isinstance(cell, str) else "" if pd.isna(cell) else f"{cell:.{DIGITS}g}"
