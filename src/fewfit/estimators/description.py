"""What a fitted model says of itself. The report and the thesis tables show this, and know no model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fewfit.estimators.equation import Equation
from fewfit.estimators.formula.summary import LawSummary
from fewfit.estimators.surface.printout import Printout
from fewfit.messages import Message


class Names(NamedTuple):
    """What the run calls the model and its columns."""

    model: str
    inputs: list[str]  # as encoded, so a category has one for each flag
    target: str


@dataclass(frozen=True)
class Description:
    method: Message  # its sentence in the methods paragraph
    structure: Message | None = None  # its size, in words
    equation: Equation | None = None
    chosen: Mapping[str, Any] = field(default_factory=dict)  # parameters that a search or a rule chose
    remark: Message | None = None  # anything about the fit that the user must know
    surface: Printout | None = None  # of a response surface
    law: LawSummary | None = None  # of the user's formula
    by_length: Mapping[int, str] = field(default_factory=dict)  # the formulas found, by their number of terms
