"""The table as the run sheet shows it: the user's file, with every change that was made to it since."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import apart, cell_text
from fewfit.app.state.entries import TypedCell, far_out, new_values, read_entries
from fewfit.app.state.source import Reading
from fewfit.app.state.stored import Change, Edits
from fewfit.data import Table
from fewfit.data.events import FAILED_RUN
from fewfit.data.infer.design import TOTAL_ROUNDING, find_mixture
from fewfit.data.infer.kinds import Kind, column_kind
from fewfit.data.schema import Column
from fewfit.messages import InputError, Message, naming_runs
from fewfit.reading import is_missing, parse_numbers
from fewfit.reading.names import unique_names

_WHOLE = 2**20  # characters, so that a cell which can be edited is never cut

Cells = Mapping[str, float | str]  # of one run, by column


@dataclass(frozen=True)
class Query:
    """An entry that must be corrected or confirmed before any model learns from it."""

    run: int
    column: str
    typed: str
    text: Message
    can_be_right: bool
    meant: str = ""  # the category that it nearly spells


class EditedTable:
    """`runs` lists each run by the key that `Change` has for it."""

    def __init__(
        self, reading: Reading, edits: Edits, responses: Collection[str], categories: Collection[str]
    ) -> None:
        assert reading.table
        self._reading, self._file, self._edits = reading, reading.table, edits
        self._responses, self._categories = responses, categories
        self._position = {row: at for at, row in enumerate(self._file.rows.tolist())}
        self._added = [run for change in edits.done for run in change.added]
        removed = {run for change in edits.done for run in change.removed}
        self.runs = [run for run in (*self._position, *self._added) if run not in removed]
        self.names, present = self._file.names, set(self.runs)
        self._given: dict[str, dict[int, float | str]] = {}
        for change in edits.done:
            for run in present.intersection(change.cells):
                for name, cell in change.cells[run].items():
                    self._given.setdefault(name, {})[run] = cell
        self.lost_columns = [name for name in self._given if name not in self.names]
        self._entries: dict[str, dict[int, TypedCell]] = {}
        for name in (name for name in self.names if name in self._given):
            entries = read_entries(self._file, name, self._given[name], name in responses)
            new = {run: each for run, each in entries.items() if _text(each.cell) != self._in_file(run, name)}
            self._entries |= {name: new} if new else {}

    @property
    def is_changed(self) -> bool:
        return bool(self._entries) or self.runs != list(self._position)

    @cached_property
    def fingerprint(self) -> str:
        cells = {name: sorted(entries.items()) for name, entries in self._entries.items()}
        return hashlib.sha256(repr((self.runs, cells)).encode()).hexdigest()[:16]

    @cached_property
    def run_column(self) -> str | None:
        """The table's own run numbers, if it has any. A design's run order goes before its standard order."""
        counters = (
            name
            for name, cells in self._file.frame.items()
            if cells.dtype.kind == "i" and cells.is_unique and column_kind(name, cells) == Kind.ID
        )
        return min(counters, key=lambda name: "run" not in name.casefold(), default=None)

    @property
    def run_heading(self) -> str:
        return self.run_column or unique_names([*self.names, "Run"])[-1]

    @cached_property
    def _numbers(self) -> list[int]:
        own = self.run_column
        return self._file.frame[own].tolist() if own else list(range(1, len(self._position) + 1))

    def number(self, run: int) -> int:
        """A run's number never changes, and is never given again, since people note results by it."""
        return self._numbers[self._position[run]] if run > 0 else max(self._numbers) - run

    @property
    def next_run(self) -> int:
        return min(self._added, default=0) - 1

    def _in_file(self, run: int, name: str) -> str:
        return _text(self._reading.as_written[name].iat[self._position[run]]) if run > 0 else ""

    def text(self, run: int, name: str) -> str:
        entry = self._entries.get(name, {}).get(run)
        return _text(entry.cell) if entry else self._in_file(run, name)

    def _column(self, name: str, in_file: Sequence[object], blank: object) -> list[object]:
        cells = {run: in_file[self._position[run]] if run > 0 else blank for run in self.runs}
        cells |= {run: each.cell for run, each in self._entries.get(name, {}).items()}
        return [blank if cell is None else cell for cell in cells.values()]

    def for_download(self, numbered: bool = True) -> pd.DataFrame:
        """Each cell as it was written, under the row of units if the file has one."""
        raw, written = self._file.raw, self._reading.as_written
        columns = {name: self._column(name, written[name].tolist(), None) for name in self.names}
        if numbered and not self.run_column:
            columns = {self.run_heading: list(map(self.number, self.runs)), **columns}
        if raw.units:
            columns = {name: [raw.units.get(name), *cells] for name, cells in columns.items()}
        return raw.with_plan(pd.DataFrame(columns, dtype=object))

    @cached_property
    def table(self) -> Table:
        """The table to learn from. It has the name and the rows of its download, and its notes name runs."""
        raw = self._file.raw
        rows = (3 if raw.units else 2) + np.arange(len(self.runs)) if self.is_changed else raw.rows
        runs = dict(zip(rows.tolist(), map(self.number, self.runs), strict=True))
        with naming_runs(runs):
            return replace(self._with_changes(rows) if self.is_changed else self._unchanged(), runs=runs)

    def _unchanged(self) -> Table:
        """The notes on how the file was read are about its lines, and the rest are made again."""
        read, notes = self._file.raw.notes, self._file.notes
        again = [Message(each.template, **each.values) for each in notes[len(read) :]]
        return replace(self._file, notes=[*read, *again])

    def _with_changes(self, rows: Indices) -> Table:
        raw = self._file.raw
        columns = {
            name: np.array(self._column(name, raw.cells(name).tolist(), ""), object) for name in self.names
        }
        edited = replace(raw, columns=columns, rows=rows, name=f"{self.stem}.xlsx", notes=())
        # An entry in doubt must not hide the sheet in which it can be fixed.
        return Table.of(edited, lenient=True)

    @property
    def stem(self) -> str:
        """The stem of its downloads, which must not be taken for the user's own file."""
        stem = Path(self._file.raw.name).stem
        return stem if stem.endswith("runs") else f"{stem}-runs"

    @cached_property
    def queries(self) -> list[Query]:
        found = [query for name in self._entries for query in self._queries(name)]
        queried = {query.run for query in found}
        found += [query for query in self._wrong_totals() if query.run not in queried]
        return sorted(found, key=lambda query: self.number(query.run))

    def _wrong_totals(self) -> Iterator[Query]:
        """Find the runs in which a part was typed, and whose mixture misses the file's total."""
        inputs = sorted({*self._file.numeric_names} - {*self._responses}, key=self.names.index)
        if not self._entries.keys() & set(inputs) or not (
            mixture := find_mixture(_numbers(self._file, inputs))
        ):
            return
        parts = [inputs[at] for at in mixture.parts]
        text = Column(parts[0], format=self._file.formats[parts[0]]).text
        for run, total in zip(self.runs, _numbers(self.table, parts).sum(axis=1).tolist(), strict=True):
            given = ((name, self._given.get(name, {}).get(run)) for name in parts)
            typed = [(run, name, cell) for name, cell in given if isinstance(cell, str)]
            is_off = abs(total - mixture.total) > TOTAL_ROUNDING * mixture.total
            if typed and is_off and typed[0] not in self._edits.confirmed:
                reason = Message(
                    "{names} add up to {sum} here, but to {total} in every row of the data.",
                    names=parts,
                    sum=text(float(f"{total:.6g}")),
                    total=text(mixture.total),
                )
                yield Query(*typed[0], self._of_run(run, reason), can_be_right=True)

    def _of_run(self, run: int, reason: Message) -> Message:
        return Message("Run {number}: {reason}", number=self.number(run), reason=reason)

    def _queries(self, name: str) -> Iterator[Query]:
        entries, in_file = self._entries[name], parse_numbers(self._file.frame[name]).values
        kept = [self._position[run] for run in self.runs if run > 0 and run not in entries]
        values = np.r_[[entry.number for entry in entries.values()], in_file[kept]]
        is_far = far_out(values)
        # A value that the file itself goes beyond is nothing new.
        known = in_file[kept][np.isfinite(in_file[kept])]
        is_far &= (values < known.min(initial=np.inf)) | (values > known.max(initial=-np.inf))
        confirmed = {run for run in entries if (run, name, self._given[name][run]) in self._edits.confirmed}
        new = (
            {}
            if name in self._responses
            else new_values(self._file, name, entries, confirmed, name in self._categories)
        )
        for (run, entry), far in zip(entries.items(), is_far, strict=False):
            if not isinstance(typed := self._given[name][run], str):
                continue
            reason, meant = new.get(run, (entry.problem, ""))
            if far and run not in confirmed:
                scale = 100 if _text(entry.cell).endswith("%") else 1
                ends = apart([scale * end(values[~is_far]) for end in (np.nanmin, np.nanmax)])
                low, high = (end + "%" * (scale > 1) for end in ends)
                reason = Message(
                    "“{name}” is {value}, far from its other values, {low} to {high}.",
                    name=name,
                    value=_text(entry.cell),
                    low=low,
                    high=high,
                )
            if reason:
                yield Query(run, name, typed, self._of_run(run, reason), not entry.problem, meant)

    @property
    def confirmed(self) -> set[tuple[str, float]]:
        """The far entries that the user has said are right, each as its column and its number."""
        return {
            (name, entry.number)
            for name, entries in self._entries.items()
            for run, entry in entries.items()
            if (run, name, self._given[name][run]) in self._edits.confirmed
        }

    @cached_property
    def failures(self) -> dict[str, str]:
        """The word for a failed run, by each column in which one was typed."""
        return {
            name: str(entry.cell)
            for name, entries in self._entries.items()
            for entry in entries.values()
            if not entry.problem and FAILED_RUN.fullmatch(str(entry.cell))
        }

    def awaited(self, run: int, names: Collection[str]) -> list[str]:
        return [name for name in names if is_missing(self.text(run, name))]

    def refuse_doubtful_entries(self) -> None:
        if self.queries:
            raise InputError(
                "{query} Correct or confirm this in the run sheet first.", query=self.queries[0].text
            )

    def adding(self, runs: Sequence[Cells]) -> Change:
        """The change that puts these runs at the end, each with its number."""
        cells: dict[int, dict[str, float | str]] = {}
        for run, given in zip(range(self.next_run, self.next_run - len(runs), -1), runs, strict=True):
            cells[run] = {self.run_column: float(self.number(run))} if self.run_column else {}
            cells[run] |= given
        return Change(cells=cells, added=list(cells))

    def entering(self, run: int, names: Sequence[str], block: Sequence[Sequence[str]]) -> Change:
        """The change that fills these columns from this run on. Runs are added if the block is longer."""
        if max(map(len, block)) > len(names):
            raise InputError("What you pasted has more columns than fit there, so nothing was entered.")
        rows = [dict(zip(names, cells, strict=False)) for cells in block]
        runs = self.runs[self.runs.index(run) :][: len(rows)]
        change = self.adding(rows[len(runs) :])
        change.cells |= dict(zip(runs, map(dict, rows), strict=False))
        return change


def record(edits: Edits, change: Change, continued: bool = False) -> None:
    """The keystrokes of one entry are `continued`, and undone as one."""
    if continued:
        take_back(edits, change)
    edits.done.append(change)
    edits.undone.clear()


def take_back(edits: Edits, change: Change) -> None:
    """Drop the latest step, if it was an entry in the same cell."""
    if edits.done and not edits.done[-1].added and _places(edits.done[-1]) == _places(change):
        edits.done.pop()


def _places(change: Change) -> list[tuple[int, str]]:
    return [(run, name) for run, cells in change.cells.items() for name in cells]


def _text(cell: object) -> str:
    return cell_text(cell, _WHOLE)


def _numbers(table: Table, names: Sequence[str]) -> Array:
    return np.column_stack([parse_numbers(table.frame[name]).values for name in names])
