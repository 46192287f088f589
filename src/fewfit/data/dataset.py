"""What models learn from: the inputs and responses as numbers, and how the rows depend on each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.run_sheet import RunSheet
from fewfit.data.schema import Schema
from fewfit.data.splits import Splitter
from fewfit.data.structure import Bounds, Structure
from fewfit.data.time.spelling import TimeSpelling
from fewfit.messages import Message

# These are choices. Fewer missing values than this cannot show how large the error is without the input.
_FEWEST_MISSING, _RARE = 10, 10  # rows, and one row in so many


@dataclass(frozen=True, eq=False)
class MistypedCell:
    """A cell that was left out, with its row as the file has it."""

    row: int
    column: str
    value: float
    x: Array
    results: dict[str, float]


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    X: Array  # as `Schema.values` gives it
    Y: Array  # rows × responses; NaN where a row lacks one of several
    rows: Indices  # each row's number in the user's file
    structure: Structure
    groups: Indices | None = None  # a label for each row, as the structure's grouping gives them
    times: np.ndarray | None = None
    name: str = ""
    time_spelling: TimeSpelling | None = None
    sides: Indices | None = None  # like Y: −1 or 1 where the value is only a limit, as in <0.01
    sheet: RunSheet | None = None
    mistyped: Sequence[MistypedCell] = ()
    deviations: Array | None = None  # each result's stated standard deviation, which weights a formula's fit
    trials: Array | None = None  # like Y, if any response is a share of several trials

    @property
    def y(self) -> Array:
        return self.Y[:, 0]

    @property
    def limit_sides(self) -> Indices:
        """The first response's sides: 1 where the true value lies above y, −1 where below, and else 0."""
        return np.zeros(len(self.Y), np.intp) if self.sides is None else self.sides[:, 0]

    @property
    def is_event(self) -> bool:
        return self.schema.targets[0].event is not None

    @property
    def trial_counts(self) -> Array:
        """The trials behind each result of the first response."""
        return np.ones(len(self.Y)) if self.trials is None else self.trials[:, 0]

    @property
    def ordered(self) -> bool:
        return self.structure.ordered

    @property
    def group(self) -> tuple[str, ...]:
        return self.structure.grouping.by if self.structure.grouping else ()

    @property
    def bounds(self) -> Bounds:
        """The bounds of the first response."""
        return self.structure.bounds[0]

    @property
    def is_designed(self) -> bool:
        return self.structure.design != "none"

    @property
    def splitter(self) -> Splitter:
        if self.structure.independent:
            return Splitter(np.arange(len(self.X)))
        return Splitter.of(self.X, self.groups, self.ordered)

    @property
    def new_cases(self) -> Message:
        """What a test of this table stands for."""
        if self.ordered:
            return Message("later times")
        kinds = {"recipe": Message("new recipes"), "near-repeats": Message("new batches or settings")}
        if grouping := self.structure.grouping:
            return kinds.get(grouping.kind) or Message("a new “{name}”", name=self.group)
        return Message("new rows")

    @property
    def seldom_missing(self) -> Flags:
        """The inputs that are missing too seldom for cross-validation to measure the error without them."""
        seldom = np.isnan(self.X).sum(axis=0) < max(_FEWEST_MISSING, len(self.X) / _RARE)
        seldom[list(self.structure.blocks)] = False  # a new run belongs to none of them
        return seldom

    @property
    def scored(self) -> Flags:
        """The rows that count in scores. A few that lack an input do not: new ones would be out of range."""
        whole = (np.isnan(self.X) & self.seldom_missing).sum(axis=1) == 0
        return whole if whole.mean() >= 1 - 1 / _RARE else np.ones(len(whole), bool)

    @property
    def mistyped_rows(self) -> "Dataset":
        """The rows that the first response lost to a typo, as the file has them."""
        target = self.schema.target
        cells = {
            each.row: each
            for each in self.mistyped
            if each.column in (target, *self.schema.names) and not np.isnan(each.results.get(target, np.nan))
        }
        X = np.reshape([each.x for each in cells.values()], (len(cells), self.X.shape[1]))
        Y = np.reshape([each.results[target] for each in cells.values()], (-1, 1))
        schema = replace(self.schema, targets=self.schema.targets[:1])
        return Dataset(schema, X, Y, np.array(list(cells), np.intp), self.structure)

    def take(self, rows: Indices | Flags) -> "Dataset":
        names = ("X", "Y", "rows", "groups", "times", "sides", "deviations", "trials")
        by_row = {name: getattr(self, name) for name in names}
        return replace(self, **{name: values[rows] for name, values in by_row.items() if values is not None})

    def response(self, index: int) -> "Dataset":
        """Keep one response alone, and the rows that have it."""
        by_response = {name: getattr(self, name) for name in ("Y", "sides", "trials")}
        alone = replace(
            self,
            schema=replace(self.schema, targets=(self.schema.targets[index],)),
            structure=self.structure.of_response(index),
            **{name: values[:, [index]] for name, values in by_response.items() if values is not None},
        )
        return alone.take(~np.isnan(alone.y))
