"""The columns that a model takes and predicts. They are learned once, and read any table's cells alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import Percentage, cell_text, some
from fewfit.data.events import Event, failed
from fewfit.data.flags import LimitFlag
from fewfit.data.tables.formats import Format, convert
from fewfit.data.tables.percentages import counts_in_percent, has_percent_sign, hundredth
from fewfit.data.tables.table import Source, as_raw
from fewfit.messages import InputError, Message
from fewfit.reading import RawTable, category_codes, find_column, is_missing, name_key, parse_numbers
from fewfit.reading.cells import key_without_stop, label, label_key, split_unit, to_number
from fewfit.reading.names import unique_names
from fewfit.reading.numbers import limit_sides
from fewfit.runtime import checkpoint

Limits: TypeAlias = Sequence[float | str | None]  # the lower end and the upper; None or "" leaves one open

_LARGEST_FRACTION = 10  # a choice: a column that passes 1000% is not written in fractions
_UNNAMED = re.compile(r"column \d+|\w+\[\d+\]")


def categories_of(cells: pd.Series) -> tuple[str, ...]:
    """Each category once, in its first spelling."""
    labels = dict.fromkeys(map(label, (cells.unique() if cells.dtype == "str" else cells).tolist()))
    signs = {"+", "-"} if "+" in labels else set()  # the levels of a two-level design
    spelling = {label_key(text): text for text in reversed(labels) if text in signs or not is_missing(text)}
    dotted = {key for key, text in spelling.items() if key != key_without_stop(text) in spelling}
    return tuple(sorted(text for key, text in spelling.items() if key not in dotted))


def finite_numbers(name: str, cells: pd.Series, rows: Indices) -> Array:
    """A column that must hold numbers, with NaN where one is missing. Times count in days."""
    if cells.dtype.kind in "Mm":
        origin = pd.Timestamp(0, tz=cells.dt.tz) if cells.dtype.kind == "M" else pd.Timedelta(0)
        return ((cells - origin) / pd.Timedelta(days=1)).to_numpy(float)
    numbers = parse_numbers(cells)
    if numbers.stray.any() and not numbers.fill_column:
        at = numbers.stray.argmax()
        raise InputError(
            "Column “{name}” must hold numbers, but row {row} has “{cell}”.",
            name=name,
            row=int(rows[at]),
            cell=str(cells.iloc[at]),
        )
    if (infinite := np.isinf(numbers.values)).any():
        raise InputError(
            "Row {row} of column “{name}” is infinite. Correct the cell or leave it blank.",
            name=name,
            row=int(rows[infinite.argmax()]),
        )
    return numbers.values


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] = ()  # none for a number
    whole: bool = False  # a count, which takes no value between whole numbers
    format: Format = field(default_factory=Format)
    # What the user knows of a response: its least and greatest value, and the inputs that it follows.
    bounds: tuple[float, ...] = ()
    rises: tuple[str, ...] = ()
    falls: tuple[str, ...] = ()
    log: bool = False  # a response that is stated to be on a log scale. The structure lists such inputs.
    flags: tuple[LimitFlag, ...] = ()  # other columns, which say where a response is only a limit
    event: Event | None = None  # of a response whose chance is predicted
    failures: tuple[str, ...] = ()  # the words that stand for a failed run among a response's numbers

    @property
    def heading(self) -> str:
        """The table's column that it is read from."""
        return (self.event and self.event.failure_of) or self.name

    @property
    def label(self) -> Message | str:
        """Its name on a page. That of a failed run's chance is fewfit's own, and so is translated."""
        return Message("{name} failure", name=self.heading) if self.is_failure else self.name

    @property
    def is_failure(self) -> bool:
        return bool(self.event and self.event.failure_of)

    @property
    def outcome(self) -> Message:
        """What follows "the chance that", for an event."""
        assert self.event
        if self.event.failure_of:
            return Message("a run fails to give “{name}”", name=self.heading)
        if self.event.trials:
            return Message("one trial counts in “{name}”", name=self.name)
        return Message("“{name}” is “{value}”", name=self.name, value=self.event.values[0])

    @property
    def blank(self) -> float | None:
        """What an empty cell stands for, as `values` gives it. None if it is a missing value."""
        if self.format.blank_category:
            return category_codes([self.format.blank_category], self.categories)[0]
        return self.format.blank

    def values(self, raw: RawTable, heading: str | None = None) -> Array:
        """Read its cells: NaN where missing, a category as its index, and −1 for an unseen one."""
        heading = heading or find_column(raw.names, self.heading)
        raw.check_calculated(heading)
        if self.event:
            return self.event.shares(raw, heading, self.format)
        if self.failures:
            raw = raw.blanked(heading, failed(raw.cells(heading), self.failures))
        if self.categories:
            codes = np.array(category_codes(raw.cells(heading).tolist(), self.categories), float)
            return codes if self.blank is None else np.where(np.isnan(codes), self.blank, codes)
        return finite_numbers(self.name, convert(raw, heading, self.format)[0], raw.rows)

    def sides(self, raw: RawTable, heading: str) -> Indices:
        """Give −1 or 1 where the number is only a limit, by its own sign or else by a flag."""
        found = limit_sides(raw.columns[heading]) * (not (self.categories or self.event))
        for flag in self.flags:
            found[flag.marks(raw) & (found == 0)] = flag.side
        return found

    @property
    def scale(self) -> int:
        """What a value is multiplied by where people read it, as on an axis. `suffix` follows it there."""
        return 100 if self.format.percent else 1

    @property
    def suffix(self) -> str:
        return "%" * self.format.percent

    def shown(self, value: float) -> float:
        """Mark a number in this column's units, so that `formatting` writes it as the user would."""
        return Percentage(value) if self.format.percent else value

    def text(self, value: float) -> str:
        """Write a value in full, as the user would. `value` reads it back."""
        if self.categories:
            return self.categories[int(value)] if value >= 0 else ""
        return cell_text(self.shown(float(value)))

    def value(self, given: object, *, strict: bool = False) -> float:
        """One value that the user typed, as `values` would give it.

        Among percentages, 80%, 80 and 0.8 are all 0.8, and the training values tell which is meant. With
        `strict`, as for a box on a page, a text that could be either is always refused.
        """
        if self.blank is not None and is_missing(given):
            return self.blank
        if self.categories:
            code = category_codes([given], self.categories)[0]
            if not code >= 0:
                raise InputError(
                    "“{name}” has no category “{value}”. It has: {categories}.",
                    name=self.name,
                    value=str(given),
                    categories=self.categories,
                )
            return code
        number = self._number(given)
        if self.format.percent:
            is_fraction = has_percent_sign(given) or (not isinstance(given, str) and abs(number) <= 1)
            if not is_fraction and counts_in_percent(self.name, number, self.format.span, strict):
                number = hundredth(number)
        elif isinstance(given, str) and has_percent_sign(given) and self._is_in_percent(100 * number):
            number = self._number(given.strip().rstrip("%％"))
        return self.shown(number)

    def amount(self, given: object) -> float:
        """Read a difference, such as a step or a tolerance. Among percentages, a text is in points."""
        number = self._number(given)
        is_points = isinstance(given, str) or abs(number) > max(map(abs, self.format.span), default=1)
        is_points = is_points and self.format.percent and not has_percent_sign(given)
        return self.shown(hundredth(number) if is_points else number)

    def _is_in_percent(self, number: float) -> bool:
        """Whether a percentage is written as this number here, as 80% is among yields from 50 to 90."""
        low, high = self.format.span or (0, 0)
        return high > _LARGEST_FRACTION or number / 100 < low <= number <= high > 1

    def _number(self, given: object) -> float:
        digits, unit = split_unit(given.strip() if isinstance(given, str) else given, self.format.unit)
        number = to_number(digits) if unit in ("", self.format.unit) else None
        if number is None or not np.isfinite(number):
            raise InputError("“{name}” needs a number, not “{value}”.", name=self.name, value=str(given))
        return number

    def limits(self, given: Limits) -> tuple[float, float]:
        if self.categories:
            raise InputError(
                "“{name}” is a category, so it has no range. Fix it to one value instead.", name=self.name
            )
        if isinstance(given, str) or len(given) != 2:
            raise InputError("A range is written LO:HI, such as 150:180, not “{text}”.", text=str(given))
        most = np.inf if given[1] in (None, "", np.inf, "inf") else self.value(given[1])
        if given[0] in (None, "", -np.inf, "-inf"):
            least = -np.inf
        elif self.format.percent and most < np.inf and self._number(given[1]) != most:
            least = self.amount(given[0] if has_percent_sign(given[0]) else str(given[0]))  # 1:15 is from 1%
        else:
            least = self.value(given[0])
        if least > most:
            raise InputError("The range of “{name}” is impossible: give the lower end first.", name=self.name)
        return least, most

    def direction(self, name: str) -> int:
        """Give 1 if this response is known to rise with that input, −1 if to fall, and otherwise 0."""
        return (name in self.rises) - (name in self.falls)


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def responses(self) -> list[str]:
        return [column.name for column in self.targets]

    @property
    def results(self) -> list[str]:
        """The responses that are columns of the table, as the chance of a failed run is not."""
        return [column.name for column in self.targets if not column.is_failure]

    def prefix(self, response: str) -> str:
        """Give the start of the names of its predicted columns. The only result needs none."""
        return "" if (self.results or [response]) == [response] else f"{response} "

    def trials(self, raw: RawTable) -> Array | None:
        """Read the trials behind each share, as rows × responses. It is None if no response is a count."""
        if not any(each.event and each.event.trials for each in self.targets):
            return None
        return np.column_stack([(each.event or Event()).trial_counts(raw) for each in self.targets])

    @property
    def title(self) -> str:
        """What is predicted, as one text."""
        return ", ".join(self.responses)

    @property
    def label(self) -> str:
        """The title, in the reader's language."""
        return ", ".join(str(column.label) for column in self.targets)

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.inputs, *self.targets)

    @property
    def target(self) -> str:
        """The name of the first response, which is usually the only one."""
        return self.targets[0].name

    def column(self, name: str) -> Column:
        names = [column.name for column in self.columns]
        return self.columns[names.index(find_column(names, name))]

    def values(self, data: Source, columns: Sequence[Column] | None = None) -> Array:
        """Read the inputs, or these columns, by name. Each row of the table gives one row."""
        raw, columns = as_raw(data), self.inputs if columns is None else columns
        X = np.empty((len(raw.rows), len(columns)))
        for index, heading in enumerate(self.headings(raw, columns)):
            checkpoint()
            X[:, index] = columns[index].values(raw, heading)
        return X

    def sides(self, raw: RawTable, columns: Sequence[Column]) -> Indices | None:
        """Give −1 or 1 where a number in these columns is only a limit, or None if none is."""
        pairs = zip(self.headings(raw, columns), columns, strict=True)
        found = np.column_stack([column.sides(raw, name) for name, column in pairs])
        return found if found.any() else None

    def quantities(self, raw: RawTable) -> set[str]:
        """The table's columns that the schema knows to hold numbers."""
        keys = {name_key(column.name): not column.categories for column in self.columns}
        return {name for name in raw.columns if keys.get(name_key(name))}

    def headings(self, raw: RawTable, columns: Sequence[Column]) -> list[str]:
        """What the table calls each of these columns."""
        wanted, present = [column.heading for column in columns], list(raw.columns)
        # `t` may stand for `T`, unless the model knows a `t` of its own.
        spare = sorted(set(present) - {column.name for column in self.columns})
        keys = set(map(name_key, spare))
        missing = [name for name in wanted if name not in raw.columns and name_key(name) not in keys]
        if not missing:
            return [name if name in raw.columns else find_column(spare, name) for name in wanted]
        for row in raw.other_names:  # the training table may have had only this row of the header
            called = dict(zip(map(name_key, unique_names(row.values())), row, strict=True))
            found = {name: called[name_key(name)] for name in missing if called.get(name_key(name)) in spare}
            if len(found) == len(missing):
                return [
                    found.get(name) or find_column([name] if name in present else spare, name)
                    for name in wanted
                ]
        if len(present) == len(wanted) and all(map(_UNNAMED.fullmatch, [*present, *wanted])):
            return present
        raise InputError(
            "The model needs columns that the table lacks: {missing}. The table has: {names}.",
            missing=some(missing),
            names=some(present),
        )
