"""The sheet on which a workbook of planned runs remembers its plan. Each row says one thing:

    range        temp      60      90
    log          dose      0.01    10
    int          passes    1       4
    categories   solvent   water   ethanol
    response     yield
    constraint   acid + base <= 70

A DataFrame carries the same rows in its `attrs`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fewfit.messages import InputError
from fewfit.reading.cells import label, name_key, to_number

PLAN_SHEET = "fewfit plan"
NOTES_SHEET = "fewfit notes"  # of a workbook of settings. It is for people, and is never read.
OWN_SHEETS = (PLAN_SHEET, NOTES_SHEET)


@dataclass(frozen=True)
class PlannedInput:
    name: str
    kind: str  # "range", "log", "int" or "categories"
    values: tuple[Any, ...]  # the two ends, or the categories


@dataclass(frozen=True)
class RunPlan:
    inputs: tuple[PlannedInput, ...]
    responses: tuple[str, ...]
    constraints: tuple[str, ...]

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> "RunPlan":
        inputs, responses, constraints = [], [], []
        for cells in filter(None, ([cell for cell in row if cell != ""] for row in rows)):
            texts, ends = list(map(label, cells)), [to_number(cell) for cell in cells[2:]]
            match name_key(texts[0]), texts[1:], ends:
                case ("range" | "log" | "int") as kind, [name, *_], [float(low), float(high)] if (
                    low < high and (low > 0 or kind != "log")
                ):
                    inputs.append(PlannedInput(name, kind, (low, high)))
                case "categories", [name, *categories], _:
                    inputs.append(PlannedInput(name, "categories", tuple(categories)))
                case "response", [name], _:
                    responses.append(name)
                case "constraint", [text], _:
                    constraints.append(text)
                case _:
                    raise InputError(
                        "The sheet “{sheet}” has a row that cannot be read: {cells}. Correct or delete it.",
                        sheet=PLAN_SHEET,
                        cells=texts,
                    )
        return cls(tuple(inputs), tuple(responses), tuple(constraints))

    def rows(self) -> list[list[Any]]:
        return [
            *([each.kind, each.name, *each.values] for each in self.inputs),
            *(["response", name] for name in self.responses),
            *(["constraint", text] for text in self.constraints),
        ]
