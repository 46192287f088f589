"""A fitted model of a table, with everything that is needed to use it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fewfit._utils.arguments import checked
from fewfit._utils.arrays import Array
from fewfit._utils.display import Displayed
from fewfit._utils.formatting import some
from fewfit.data import Column, Schema, Source, Structure, Table, as_raw
from fewfit.data.run_sheet import RunSheet
from fewfit.data.tables.own_columns import with_columns
from fewfit.data.tables.spelling import as_values, as_written
from fewfit.data.tables.table import as_frame
from fewfit.messages import InputError, Message
from fewfit.models.inversion import Inversion
from fewfit.models.network import in_bulk
from fewfit.models.predictor import Predictor
from fewfit.models.readings import Readings
from fewfit.models.response import Response
from fewfit.models.storage.file_format import write_model
from fewfit.models.tolerances import Tolerance, Tolerances
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.models.verdict import Verdict, worst
from fewfit.reading import RawTable, name_key
from fewfit.reading.names import find_column
from fewfit.runtime import collecting_notes, note, repeat, working

MOST_EXPLAINED = 2000  # a stated limit on rows, each of which takes thousands of predictions
Limit = float | str | Mapping[str, float | str] | None

_FEW_ROWS = 100  # whose scatter is found sooner than the compiled units are loaded


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayed):
    """A model from `compare` or `load`.

    Attributes
    ----------
    name : str
        Its kind, such as "auto".
    schema : Schema
        Its inputs and responses, with their categories and formats.
    responses : tuple of Response
        One for each of `schema.targets`.
    sheet : RunSheet or None
        The layout of the table, and its rows that await results.
    structure : Structure
        What was known of the table: its groups, order, design, mixture, log scales and bounds.
    """

    name: str
    schema: Schema
    responses: tuple[Response, ...]
    sheet: RunSheet | None = None
    structure: Structure = field(default_factory=Structure)

    def __post_init__(self) -> None:
        counts = [len(column.categories) for column in self.schema.inputs]
        for _, response in zip(self.schema.targets, self.responses, strict=True):
            if response.predictor.encoder.category_counts.tolist() != counts:
                raise ValueError("a response does not fit the inputs")
        structure = self.structure
        positions = {*structure.measured, *structure.mixture_parts, *structure.log_scales}
        if not positions <= set(range(len(counts))) or len(structure.bounds) != len(self.responses):
            raise ValueError("the structure does not fit the schema")

    @property
    def response(self) -> Response:
        """The only response, for uses that take one."""
        if len(self.schema.results) > 1:
            raise InputError(
                "This model predicts several responses. Choose one, as in model.only({name!r}).",
                name=self.schema.target,
            )
        return self.responses[0]

    @property
    def predictor(self) -> Predictor:
        return self.response.predictor

    @property
    def rmse(self) -> float:
        """The cross-validated error, in the target's units."""
        return self.predictor.rmse

    @property
    def verdict(self) -> Verdict:
        """The verdict of the first response that has the worst grade."""
        grade = worst(each.verdict.grade for each in self.responses)
        return next(each.verdict for each in self.responses if each.verdict.grade == grade)

    @property
    def unsettable(self) -> list[str]:
        """The inputs that are only measured, and those that an open question might remove."""
        doubted = {name for question in self.verdict.questions for name in question.doubted_inputs}
        return [
            name
            for at, name in enumerate(self.schema.names)
            if at in self.structure.measured or name in doubted
        ]

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens.

        Parameters
        ----------
        path : str or path
            By custom, its name ends in .fewfit.
        """
        write_model(path, "table", self)

    def cautions(self, level: float = LEVEL) -> list[Message]:
        """The warnings that go with each use of the model."""
        shortfall = min(
            (each.predictor.errors.shape for each in self.responses), key=lambda each: each.max_level
        ).shortfall(level)
        return [*self.reminders, *filter(None, [shortfall])]

    @property
    def reminders(self) -> list[Message]:
        """The warning of each verdict that is not good."""
        if len(self.responses) == 1:
            return list(filter(None, [self.verdict.reminder]))
        # The responses share their questions, so those are said once.
        said = (replace(each.verdict, questions=()).reminder for each in self.responses)
        pairs = zip((each.label for each in self.schema.targets), said, strict=True)
        found = [
            Message("{title}: {advice}", title=name, advice=reminder) for name, reminder in pairs if reminder
        ]
        return found + [
            Message("{first} {second}", first=each.text, second=each.evidence)
            for each in self.verdict.questions
        ]

    def only(self, name: str) -> "Model":
        """Return the model of one response.

        Parameters
        ----------
        name : str
            The response.
        """
        at = self.schema.responses.index(find_column(self.schema.responses, name))
        schema = replace(self.schema, targets=(self.schema.targets[at],))
        return replace(
            self, schema=schema, responses=(self.responses[at],), structure=self.structure.of_response(at)
        )

    @checked
    def predict(
        self,
        data: Source,
        level: float = LEVEL,
        *,
        above: Limit = None,
        below: Limit = None,
        tolerance: Tolerance = None,
        explain: bool = False,
        solve_for: str | None = None,
        replicates: str | None = None,
    ) -> pd.DataFrame:
        """Predict each row, with an interval. A verdict other than good is repeated as a warning.

        It returns the given columns, then `prediction`, `lower`, `upper` and `in_range`. With several
        responses, the first three are `NAME prediction` and so on. If an input was missing, an unseen
        category or a limit such as <0.01, an `imputed`, `unseen` or `at_limit` column names it in each row.
        A given column with one of these names is kept, with " (input)" added to its name.

        Parameters
        ----------
        data : DataFrame, path, dict or list of dicts
            The rows, whose inputs are found by name. A dict holds columns, or one row's values, as does a
            Series.
        level : float, default=0.9
            The share of true values that the interval should cover.
        above, below : float or dict, optional
            A limit, which adds the `chance` of being past it. With several responses, give a dict by name.
        tolerance : dict, optional
            Such as {"temperature": 2, "speed": "5%"}. In each run, an input lies anywhere within ± that much
            of the value given. `chance` allows for that, and an event gets one with no limit. It adds the
            `scatter`, which is the standard deviation that this alone causes, and each `INPUT share` of it.
        explain : bool, default=False
            Add the `baseline`, which is the training rows' mean prediction, and each `INPUT contribution`.
            These Shapley values are in the target's units, and add up to the prediction.
        solve_for : str, optional
            Read the model backwards, as a calibration. The rows then hold measured responses, and the four
            columns are of this input. A `remark` column says why any row has no plain answer.
        replicates : str, optional
            With `solve_for`, rows with the same label in this column are averaged, and share one answer.
        """
        if isinstance(data, pd.Series) and data.index.inferred_type == "string":
            data = data.to_dict()
        raw = as_raw(data, every_row=True)
        if isinstance(data, np.ndarray | list) and self.sheet and all(map(str.isdecimal, self.schema.names)):
            known = {each.name for each in self.sheet.headings}
            if any(name.isdecimal() and name not in known for name in raw.columns):
                raise InputError("This array has more columns than the one that the model was fitted on.")
        added = self.added_columns(raw, level, above, below, explain, solve_for, replicates, tolerance)
        if isinstance(data, RawTable | Table):  # the app's, which shows each cell as it was written
            return with_columns(as_written(raw, self.schema.quantities(raw)), added)
        is_file = isinstance(data, str | os.PathLike)
        return with_columns(as_values(raw, self.schema.quantities(raw)) if is_file else as_frame(data), added)

    def added_columns(
        self,
        raw: RawTable,
        level: float,
        above: Limit,
        below: Limit,
        explain: bool,
        solve_for: str | None,
        replicates: str | None,
        tolerance: Tolerance = None,
    ) -> dict[str, Any]:
        """Return the columns that `predict` adds to these rows."""
        if solve_for is not None and (explain or above is not None or below is not None):
            raise InputError(
                "{setting.solve_for} cannot be used together with an alarm or {setting.explain}."
            )
        if (tolerances := self.tolerances(tolerance)) and solve_for is not None:
            raise InputError("{setting.solve_for} cannot be used together with {setting.tolerance}.")
        if replicates is not None and solve_for is None:
            raise InputError("{setting.replicates} works only together with {setting.solve_for}.")
        inputs = self.schema.inputs
        sought = None if solve_for is None else self._sought(solve_for)
        # A new run belongs to none of the design's blocks, so their column may be absent.
        keys = set(map(name_key, raw.columns))
        absent = {sought, *(at for at in self.structure.blocks if name_key(inputs[at].name) not in keys)}
        given = [at for at in range(len(inputs)) if at not in absent]
        columns, X = [inputs[at] for at in given], np.full((len(raw.rows), len(inputs)), np.nan)
        X[:, given] = self.values(raw, columns)
        if sought is None:
            added = self.predict_columns(X, level) | self._chances(X, above, below, tolerances)
            added |= self.scatter_columns(X, tolerances)
            added |= self._doubtful_cells(raw, columns, X[:, given]) | (
                self._contributions(X) if explain else {}
            )
            repeat(*self.cautions(level))
        else:
            readings = Readings.of(self.schema, raw)
            self._refuse_doubled(raw, readings.columns)
            means = readings if replicates is None else readings.averaged(raw, replicates, X)
            added = self._solved(X, means, sought, level, is_averaged=replicates is not None)
            values = np.c_[X[:, given], np.nan_to_num(readings.values)]
            added |= self._doubtful_cells(raw, [*columns, *readings.columns], values)
        return added

    def values(self, raw: RawTable, columns: Sequence[Column]) -> Array:
        """Read these columns of new rows, as `Schema.values` does."""
        self._refuse_doubled(raw, columns)
        return self.schema.values(raw, columns)

    def _refuse_doubled(self, raw: RawTable, columns: Sequence[Column]) -> None:
        """Refuse a second column of the same name, unless it agrees, or the model's table had it too."""
        if not raw.repeats:
            return
        known = {each.name for each in self.sheet.headings} if self.sheet else raw.repeats
        read = dict(zip(self.schema.headings(raw, columns), columns, strict=True))
        for copy, name in raw.repeats.items():
            if name in read and copy in raw.columns and copy not in known:
                with collecting_notes(), suppress(InputError):
                    first, second = (read[name].values(raw, each) for each in (name, copy))
                    if np.array_equal(first, second, equal_nan=True):
                        continue
                raise InputError(
                    "Two columns are named “{name}”, and their values differ. Rename or delete the one that "
                    "the model should not use.",
                    name=name,
                )

    def _doubtful_cells(self, raw: RawTable, columns: Sequence[Column], values: Array) -> dict[str, Any]:
        """Name, for each row, the cells that were missing, an unseen category or only a limit."""
        is_label = np.array([bool(each.categories) for each in columns], bool)
        names = np.array([each.name for each in columns])
        kinds = {"imputed": np.isnan(values), "unseen": (values < 0) & is_label}
        if columns and (sides := self.schema.sides(raw, columns)) is not None:
            kinds["at_limit"] = (sides != 0) & ~np.isnan(values)
        found = {}
        for name, cells in kinds.items():
            if len(marked := np.flatnonzero(cells.any(axis=1))):
                found[name] = [""] * len(cells)
                for row in marked.tolist():
                    found[name][row] = ", ".join(names[cells[row]])
        return found

    def _sought(self, name: str) -> int:
        name = find_column([column.name for column in self.schema.columns], name)
        numbers = [column.name for column in self.schema.inputs if not column.categories]
        if name not in numbers:
            raise InputError(
                "{setting.solve_for} takes an input that is a number: {names}.", names=some(numbers)
            )
        return self.schema.names.index(name)

    def _solved(
        self, X: Array, readings: Readings, sought: int, level: float, is_averaged: bool
    ) -> dict[str, Any]:
        inversion = Inversion(
            [self.responses[at] for at in readings.responses], self.structure, sought, level
        )
        found = inversion.solve(X, readings)
        repeat(*(self.reminders if inversion.knows_noise else self.cautions(level)))
        if is_averaged and not inversion.knows_noise:
            note(
                "This model cannot separate the noise from its own error. "
                "The mean of replicates therefore gets the interval of a single reading."
            )
        return found if any(found["remark"]) else {name: found[name] for name in found if name != "remark"}

    def _contributions(self, X: Array) -> dict[str, Any]:
        if len(X) > MOST_EXPLAINED:
            raise InputError(
                "{setting.explain} takes up to {most:,} rows, and the table has {count:,}.",
                most=MOST_EXPLAINED,
                count=len(X),
            )
        columns: dict[str, Any] = {}
        for name, response in zip(self.schema.responses, self.responses, strict=True):
            found, columns[f"{self.prefix(name)}baseline"] = response.contributions(X)
            for column, values in zip(self.schema.names, found.T, strict=True):
                columns[f"{self.prefix(name)}{column} contribution"] = values
        return columns

    def tolerances(self, given: Tolerance) -> Tolerances:
        """Read the tolerances that the user gave for the inputs."""
        lowest = np.min([each.predictor.ranges.low for each in self.responses], axis=0)
        return Tolerances.of(given, self.schema, self.structure, lowest)

    def scatter_columns(self, X: Array, tolerances: Tolerances) -> dict[str, Array]:
        """Return the scatter that the tolerances cause in each response, and each input's share of it."""
        columns: dict[str, Array] = {}
        headings = ["scatter", *(f"{self.schema.names[at]} share" for at in tolerances.inputs)]
        for name, response in zip(self.schema.responses, self.responses, strict=True) if tolerances else ():
            with in_bulk(len(X) > _FEW_ROWS):
                found = tolerances.scatter(response.predictor.point, X).T
            found[:, ~response.predictor.is_defined(X)] = np.nan
            columns |= {
                self.prefix(name) + each: values for each, values in zip(headings, found, strict=True)
            }
        return columns

    def _chances(self, X: Array, above: Limit, below: Limit, tolerances: Tolerances) -> dict[str, Array]:
        names, limits, columns = self.schema.responses, [], {}
        for given in (above, below):
            if given is not None and not isinstance(given, Mapping) and len(self.schema.results) > 1:
                raise InputError(
                    "The model has several responses, so name one with the limit, as in {name}=40.",
                    name=names[0],
                )
            by_name = given if isinstance(given, Mapping) else {names[0]: given}
            limits.append({find_column(names, name): value for name, value in by_name.items()})
        for target, response in zip(self.schema.targets, self.responses, strict=True):
            alarm = Alarm.of(target, *(each.get(target.name) for each in limits))
            if alarm or (target.event and tolerances):
                found = self._chance_past(alarm, response.predictor, X, tolerances)
                columns[self.prefix(target.name) + "chance"] = found
        return columns

    def _chance_past(self, alarm: Alarm | None, own: Predictor, X: Array, tolerances: Tolerances) -> Array:
        """With no alarm, it is the event's chance. A run that fails gives no value to pass a limit with."""
        pairs = zip(self.schema.targets, (each.predictor for each in self.responses), strict=True)
        failures = [each for target, each in pairs if alarm and target.is_failure and each is not own]

        def judge(found: list[Distribution], _rows: Array) -> Array:
            past = alarm.tails(found[0]).sum(axis=0) if alarm else found[0].prediction
            return np.column_stack([past, *(1 - each.prediction for each in found[1:])])

        return tolerances.chance(
            lambda rows: [each.distribution(rows) for each in (own, *failures)], judge, X
        )

    def prefix(self, response: str) -> str:
        """Return what the names of a response's columns start with."""
        return self.schema.prefix(response)

    def predict_columns(self, X: Array, level: float = LEVEL) -> dict[str, Any]:
        """Predict rows as `Schema.values` gives them. A row is in range if it is for every response."""
        columns: dict[str, Any] = {}
        in_range = np.ones(len(X), bool)
        for target, response in zip(self.schema.targets, self.responses, strict=True):
            with working(Message("Predicting {target}", target=target.name)):
                figures = response.predictor.predict(X, level)._asdict()
            in_range &= figures.pop("in_range")
            columns |= {self.prefix(target.name) + name: values for name, values in figures.items()}
        return columns | {"in_range": in_range}
