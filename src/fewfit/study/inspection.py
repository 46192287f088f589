"""What `inspect` finds: how a table is read, what a fit would use, and what it would ask."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from fewfit._utils.display import Displayed
from fewfit._utils.formatting import cell_text
from fewfit.data import Dataset, Table
from fewfit.data.infer.kinds import column_kinds
from fewfit.messages import Message, _

if TYPE_CHECKING:
    from fewfit.models.questions import OpenQuestion


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Displayed):
    """The result of `inspect`.

    Attributes
    ----------
    table : Table
        The cells, whose `frame` is a DataFrame.
    dataset : Dataset or None
        What would be fitted. None if a fit would stop, and then a note says why.
    questions : tuple of OpenQuestion
    notes : tuple of Message
    """

    table: Table
    dataset: Dataset | None
    questions: "tuple[OpenQuestion, ...]"
    notes: tuple[Message, ...]

    @property
    def title(self) -> str:
        rows, columns = self.table.frame.shape
        name = self.table.raw.name or "DataFrame"
        return _("{name}: {rows} rows, {columns} columns", name=name, rows=rows, columns=columns)

    @property
    def columns(self) -> pd.DataFrame:
        """One row for each column: what it contains, how it is used, and its empty cells and first values."""
        table, roles = self.table, _roles(self.dataset) if self.dataset else {}
        rows = [
            {
                _("column"): name,
                _("contains"): str(kind.label),
                _("used as"): roles.get(name, "-"),
                _("empty"): table.frame[name].isna().sum(),
                _("first values"): " | ".join(cell_text(cell, 20) for cell in table.shown(name).dropna()[:3]),
            }
            for name, kind in column_kinds(table).items()
        ]
        return pd.DataFrame(rows)


def _roles(dataset: Dataset) -> dict[str | None, str]:
    inputs: dict[str | None, str] = {
        name: _("measured input") if at in dataset.structure.measured else _("input")
        for at, name in enumerate(dataset.schema.names)
    }
    inputs |= {dataset.schema.names[at]: _("block") for at in dataset.structure.blocks}
    groups: dict[str | None, str] = dict.fromkeys(dataset.group, _("group"))
    targets: dict[str | None, str] = dict.fromkeys(dataset.schema.responses, _("target"))
    for target in dataset.schema.targets:
        targets |= {flag.column: _("flags limits of {name}", name=target.name) for flag in target.flags}
        if target.event and target.is_failure:
            targets[target.heading] = _("target, with failed runs")
        elif target.event and target.event.trials:
            targets |= {
                target.name: _("target, a count"),
                target.event.trials: _("trials of {name}", name=target.name),
            }
        elif target.event:
            targets[target.name] = _("target, event “{value}”", value=target.event.values[0])
    return groups | {dataset.structure.time: _("time")} | targets | inputs
