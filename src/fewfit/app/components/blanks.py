"""The control for the inputs in which an empty cell means that none was added."""

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.state.source import PreparedTable
from fewfit.app.wording import CONTROLS
from fewfit.data.tables.table import UNKNOWN


def show(view: View, source: PreparedTable) -> None:
    roles, frame = view.state.roles, source.table.frame
    inputs = source.dataset.schema.inputs if source.dataset else ()
    zero = [column.name for column in inputs if column.format.blank == 0]  # stated or assumed
    zero += [name for name, value in roles.blank.items() if value == 0 and name not in zero]
    gapped = [name for name in frame if frame[name].dtype in (float, object) and frame[name].isna().any()]
    offered = [name for name in frame if name in (*zero, *gapped) and name not in source.targets]

    def take(names: list[str]) -> None:
        roles.blank |= dict.fromkeys([*zero, *roles.blank], UNKNOWN) | dict.fromkeys(names, 0.0)

    if offered:
        fields.several(view, CONTROLS["blank"], offered, zero, take)
