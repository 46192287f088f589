"""What is known of a table beyond its cells. It is inferred once, and saved in the model.

Folds, estimators, the region, the optimizer and the report read it. None looks at the rows to find it again.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fewfit._utils.arrays import Indices
from fewfit._utils.formatting import some
from fewfit.messages import Message

Bounds = tuple[float, float]
# "grid": few settings of a few levels each. "balanced": a whole design, such as a factorial or a composite.
DesignKind = Literal["none", "grid", "balanced"]

UNBOUNDED: Bounds = (-np.inf, np.inf)
NEAR_REPEATS = "near-repeats"  # stands for a column in the setting `group`


@dataclass(frozen=True)
class Mixture:
    parts: tuple[int, ...]
    total: float


@dataclass(frozen=True)
class PlannedRange:
    input: int
    low: float
    high: float


@dataclass(frozen=True)
class Grouping:
    kind: Literal["id", "recipe", "near-repeats"]
    by: tuple[str, ...]  # the setting `group` that asks for it
    count: int

    @property
    def explanation(self) -> Message:
        values = {"names": some(self.by, 8), "count": self.count}
        if self.kind == "id":
            return Message(
                "Rows with the same {names} share a fold in cross-validation. Groups: {count}.", **values
            )
        if self.kind == "recipe":
            return Message(
                "Rows with the same {names} are one recipe, and share a fold in cross-validation. Recipes: "
                "{count}.",
                **values,
            )
        return Message(
            "Rows with nearly the same inputs share a fold in cross-validation. Groups: {count}.",
            count=self.count,
        )


@dataclass(frozen=True)
class Structure:
    """Inputs are given by their positions. Their names, and the responses', are in the schema."""

    # Roles
    categories: tuple[tuple[int, ...], ...] = ()  # each one's columns: one of codes, or its 0/1 flags
    measured: tuple[int, ...] = ()  # known beforehand, but not set
    blocks: tuple[int, ...] = ()  # measured categories that only shift the response, such as the day of a run
    # How the rows depend on each other
    grouping: Grouping | None = None
    ordered: bool = False
    time: str | None = None  # the column that orders them
    independent: bool = False  # the user stated that even identical rows may go to different folds
    # Where the inputs and the responses lie
    design: DesignKind = "none"
    mixture: Mixture | None = None
    log_scales: tuple[int, ...] = ()  # as stated, or as the values suggest
    stated_logs: tuple[int, ...] = ()  # those that every model must take as logarithms
    ranges: tuple[PlannedRange, ...] = ()  # of the plan that the runs came from
    constraints: tuple[str, ...] = ()  # the same, as the user wrote them
    bounds: tuple[Bounds, ...] = (UNBOUNDED,)  # for each response

    @property
    def mixture_parts(self) -> list[int]:
        return list(self.mixture.parts) if self.mixture else []

    @property
    def laid_out_logs(self) -> tuple[int, ...]:
        """The inputs whose runs were spaced on a log scale on purpose."""
        return self.stated_logs if self.design == "none" else self.log_scales

    def of_response(self, index: int) -> "Structure":
        return replace(self, bounds=(self.bounds[index],))

    def encoded(self, source: Indices) -> "Structure":
        """Renumber it for the columns that an encoder makes. `source` is the input that each comes from."""

        def moved(inputs: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(np.flatnonzero(np.isin(source, inputs)).tolist())

        return replace(
            self,
            categories=tuple(map(moved, self.categories)),
            measured=moved(self.measured),
            mixture=self.mixture and replace(self.mixture, parts=moved(self.mixture.parts)),
            blocks=moved(self.blocks),
            log_scales=moved(self.log_scales),
            stated_logs=moved(self.stated_logs),
            ranges=tuple(replace(each, input=moved((each.input,))[0]) for each in self.ranges),
        )
