"""Each model's equation and weights, where it has any."""

import pandas as pd

from fewfit.estimators.equation import DIGITS, Equation
from fewfit.messages import _
from fewfit.report.content import Block, Command, Folded, Grid, Section, section
from fewfit.study.results import Study

_MOST_PRINTED = 3000  # weights of one model


def equations(study: Study) -> dict[str, Equation]:
    found = {name: result.description.equation for name, result in study.results.items()}
    return {name: equation for name, equation in found.items() if equation}


def weight_tables(equation: Equation) -> list[pd.DataFrame]:
    return [table.rename_axis(_("Unit")).reset_index(allow_duplicates=True) for table in equation.tables]


def equations_section(study: Study) -> Section:
    about = _(
        "These are the final fits, in the table's own units. A category such as solvent[water] is 1 where it "
        "applies, and otherwise 0. They hold within the data's range, and do not apply any bounds."
    )
    blocks = [Folded(name, _blocks(equation)) for name, equation in equations(study).items()]
    return section(_("Equations"), about if blocks else None, *blocks)


def _blocks(equation: Equation) -> list[Block]:
    lines = [Command(str(line)) for line in equation.lines]
    if sum(table.size for table in equation.tables) > _MOST_PRINTED:
        return [*lines, _("There are too many weights to print. They are among the tables for a thesis.")]
    grids = [
        Grid(list(table), [[_text(cell) for cell in row] for row in table.to_numpy()])
        for table in weight_tables(equation)
    ]
    return [*lines, *grids]


def _text(cell: object) -> str:
    return cell if isinstance(cell, str) else "" if pd.isna(cell) else f"{cell:.{DIGITS}g}"
