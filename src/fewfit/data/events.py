"""A response that is an event: a pass or fail, a count out of some trials, or a run that failed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import some
from fewfit.data.tables.formats import Format, convert
from fewfit.messages import InputError
from fewfit.reading import RawTable, find_column, is_missing, parse_numbers, to_number
from fewfit.reading.cells import label, name_key

_PASSES = r"pass(ed)?|ok|good|success(ful)?|accept(ed)?|i\.?o\.?|合格|通过|成功|良品?|正常"
_FAILS = (
    r"fail(ed|ure)?|ng|nok|not ok|bad|reject(ed)?|scrap|defect(ive)?|n\.?i\.?o\.?"
    r"|不合格|[未不]通过|失败|不良品?|异常"
)
PASS, FAIL = re.compile(_PASSES, re.IGNORECASE), re.compile(_FAILS, re.IGNORECASE)
YES = re.compile(r"1|true|yes|y|wahr|ja|是|有|真", re.IGNORECASE)
NO = re.compile(r"0|false|no|n|falsch|nein|否|无|假", re.IGNORECASE)
FAILED_RUN = re.compile(
    rf"(run )?({_FAILS}|crack(ed)?|broken?|burnt|burned|(试|实)验失败|开裂|破裂|报废)(\s*[(（:：,，-].*)?",
    re.IGNORECASE,
)
_AWAITED = re.compile(
    r"pending|tb[dca]|to ?do|not? .*(measured|tested|run|done|data|result)|待.*|未[测做完试].*", re.I
)
_MOST_SPELLINGS = 12  # bounds the time


@dataclass(frozen=True)
class Event:
    values: tuple[str, ...] = ()  # the cells that count; none for a count
    others: tuple[str, ...] = ()  # those that do not
    trials: str = ""  # for a count: the column of its trials, or their number
    failure_of: str = ""  # the column of numbers in which `values` mark a failed run

    def shares(self, raw: RawTable, heading: str, learned: Format) -> Array:
        """Read each row's share of events, which is 0 or 1 for one trial. It is NaN if there is no result."""
        if self.failure_of:
            is_failed = failed(raw.cells(heading), self.values)
            numbers = _numbers(raw.blanked(heading, is_failed), heading)
            return np.select([is_failed, ~np.isnan(numbers)], [1, 0], np.nan)
        cells = convert(raw, heading, learned)[0]
        if self.trials:
            return self._counted(raw, heading, np.where(failed(cells, ()), -1, parse_numbers(cells).values))
        if learned.blank_category:
            cells = cells.astype(object).fillna(learned.blank_category)
        found = np.select([holds(cells, self.values), holds(cells, self.others)], [1, 0], np.nan)
        if (unknown := np.isnan(found) & ~holds(cells, [""])).any():
            raise InputError(
                "Row {row} of “{name}” has “{cell}”, but its values are: {values}.",
                row=int(raw.rows[unknown.argmax()]),
                name=heading,
                cell=str(cells.iloc[unknown.argmax()]),
                values=some([*self.values, *self.others], 8),
            )
        return found

    def trial_counts(self, raw: RawTable) -> Array:
        if self.trials.isdecimal() and self.trials not in raw.columns:
            return np.full(len(raw.rows), float(self.trials))
        return _numbers(raw, find_column(raw.names, self.trials)) if self.trials else np.ones(len(raw.rows))

    def _counted(self, raw: RawTable, heading: str, events: Array) -> Array:
        trials = self.trial_counts(raw)
        is_count = (events >= 0) & (events <= trials) & (events % 1 == 0) & (trials % 1 == 0)
        if (wrong := ~is_count & ~np.isnan(events)).any():
            raise InputError(
                "“{name}” must be a whole number from 0 to its trials, “{trials}”. Look at these rows: "
                "{rows}.",
                name=heading,
                trials=self.trials,
                rows=some(raw.rows[wrong], 8),
            )
        return events / np.where(trials > 0, trials, np.nan)


def holds_verdicts(cells: pd.Series) -> bool:
    """Tell whether a column holds only words for a pass and for a fail."""
    if cells.dtype.kind in "fiubMm" or cells.nunique() > _MOST_SPELLINGS:
        return False
    kinds = {bool(PASS.fullmatch(each)) - bool(FAIL.fullmatch(each)) for each in distinct(cells)}
    return kinds == {1, -1}


def _numbers(raw: RawTable, name: str) -> Array:
    return parse_numbers(convert(raw, name, Format())[0]).values


def value_key(cell: object) -> str:
    """Give one key to the spellings of a value, such as 1 and 1.0, or Pass and PASS. It is "" if missing."""
    if is_missing(cell) or _AWAITED.fullmatch(label(cell)):
        return ""
    number = to_number(cell)
    return name_key(label(cell)) if number is None else f"{number:g}"


def distinct(cells: pd.Series) -> list[str]:
    """List each value once, in its first spelling."""
    spellings: dict[str, str] = {}
    for cell in cells.unique().tolist():
        spellings.setdefault(key := value_key(cell), label(cell) if to_number(key) is None else key)
    return [text for key, text in spellings.items() if key]


def holds(cells: pd.Series, values: Sequence[str]) -> Flags:
    if not (keys := set(map(value_key, values))):
        return np.zeros(len(cells), bool)
    return cells.isin([cell for cell in cells.unique().tolist() if value_key(cell) in keys]).to_numpy(bool)


def failed(cells: pd.Series, words: Sequence[str]) -> Flags:
    """Mark the cells that hold one of these words, or a usual word for a run that failed."""
    if cells.dtype.kind in "fiu":
        return holds(cells, words)
    return holds(cells, [*words, *filter(FAILED_RUN.fullmatch, distinct(cells))])
