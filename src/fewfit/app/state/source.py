"""An uploaded table as it is read, and its columns' roles as a run will have them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fewfit.app.state import typed
from fewfit.app.state.stored import FlagChoice, Question, Roles, Upload
from fewfit.data import Dataset, Table
from fewfit.data.events import Event
from fewfit.data.infer.draft import MIN_ROWS
from fewfit.data.infer.kinds import Kind
from fewfit.data.infer.roles import choose_target
from fewfit.data.infer.sideways import check_upright
from fewfit.data.preparation import Preparation, prepare
from fewfit.data.statements.flagged import OPTIONS, flag_keywords
from fewfit.data.statements.planned import planned_inputs
from fewfit.data.statements.stated import Stated
from fewfit.data.tables.spelling import as_written
from fewfit.messages import InputError, Message, naming_runs
from fewfit.models.questions import OpenQuestion
from fewfit.options import COLUMN_LISTS, LogOptions, declared
from fewfit.reading import RawTable, read_cells
from fewfit.reading.files import Contents, list_contents
from fewfit.runtime import collecting_notes
from fewfit.study.questions import ask


@contextmanager
def named_in_errors(path: Path, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        values = error.message.values
        values |= {key: name for key, value in values.items() if str(value) in (path.name, str(path))}
        raise


class Reading:
    def __init__(self, path: Path, upload: Upload, every_row: bool) -> None:
        self.contents = Contents([], {})
        self.file = upload.file
        self.raw: RawTable | None = None  # enough to predict from, even if a column's format is in doubt
        self.table: Table | None = None
        self.error: Message | None = None
        try:
            with named_in_errors(path, upload.name):
                self.raw = replace(read_cells(path, every_row=every_row, **upload.reading), name=upload.name)
            self.table = Table.of(self.raw)
        except InputError as error:
            self.error = error.message
        with suppress(InputError, OSError):  # the error above says why
            self.contents = list_contents(path)

    @property
    def key(self) -> str:
        """The key is shared by every way of reading one sheet of one file, and empty if none was read."""
        return f"{self.file}/{self.raw.part}" if self.raw else ""

    @property
    def title(self) -> str:
        """The file's name, and the sheet's if there are several."""
        assert self.raw
        has_parts = len(self.contents.sheets or self.contents.variables) > 1
        return f"{self.raw.name} · {self.raw.part}" if has_parts else self.raw.name

    @cached_property
    def as_written(self) -> pd.DataFrame:
        assert self.table
        return as_written(self.table.raw, self.table.numeric_names)

    @cached_property
    def flaw(self) -> Message | None:
        """The reason why no model could be made of it, whatever the roles."""
        if self.table is None:
            return self.error
        if len(self.table.rows) < MIN_ROWS and not self.table.raw.plan:
            try:
                check_upright(self.table, Stated())
            except InputError as error:
                return error.message
            return Message(
                "The table has too few rows: {count}. At least {least} are needed to fit and test a model.",
                count=len(self.table.rows),
                least=MIN_ROWS,
            )
        try:
            with collecting_notes():
                choose_target(self.table, None, [], or_verdict=True)
        except InputError as error:
            return error.message
        return None


def _flags_in_use(roles: Roles) -> Iterator[tuple[int, str, FlagChoice]]:
    """Yield each choice of flags, with its side and its response."""
    for side, job in OPTIONS.items():
        for response, chosen in getattr(roles, job).items():
            if response in roles.targets and chosen.values:
                yield side, response, chosen


def _flag_options(roles: Roles) -> Question:
    options: Question = {}
    for side, response, chosen in _flags_in_use(roles):
        job, owner = OPTIONS[side], response if len(roles.targets) > 1 else None
        options.setdefault(job, {}).update(flag_keywords(chosen.column, chosen.values, side, owner)[job])
    return options


class PreparedTable:
    """The user's choices for a table, and what `compare` will decide of the rest."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table = table
        self.dataset: Dataset | None = None
        self.problem: Message | None = None
        self._found: Preparation | None = None
        given = roles.model_dump(exclude={"results", "split", "bounds", "rises", "falls", *OPTIONS.values()})
        given["target"] = given.pop("targets")
        self.stated_flags = [chosen.column for _, _, chosen in _flags_in_use(roles)]
        for job in ("event", "trials"):
            given[job] = {name: value for name, value in given[job].items() if name in roles.targets}
        self.trials = [name for name in given["trials"].values() if name in table.names]
        # A column keeps its role while it is a response or describes one, and has it again afterwards.
        busy = {*roles.targets, *self.stated_flags, *self.trials}
        for job in set(COLUMN_LISTS) - {"log"}:
            given[job] = [name for name in given[job] if name not in busy]
        self.options: Question = {job: value for job, value in given.items() if value}
        self.options |= _flag_options(roles)
        self.options |= {} if roles.split == "automatic" else {roles.split: True}
        with collecting_notes() as self.notes, naming_runs(table.runs):
            try:
                self._prepare()
                if known := self._knowledge(roles):
                    self.options |= known
                    self.notes.clear()
                    self._prepare()
            except InputError as error:
                self.problem = error.message

    def _prepare(self) -> None:
        self._found = prepare(self.table, Stated(**self.options))
        self.dataset = self._found.dataset

    @cached_property
    def questions(self) -> tuple[OpenQuestion, ...]:
        """The questions are weighed when a page first needs them, which takes a moment."""
        with naming_runs(self.table.runs):
            return ask(found.doubts, found.dataset, found.if_answered) if (found := self._found) else ()

    def _knowledge(self, roles: Roles) -> Question:
        targets, inputs = self.targets, self.inputs
        ends = {
            name: [typed.as_option(text, name, self.table.formats[name]) for text in roles.bounds[name]]
            for name in targets
            if name in roles.bounds
        }
        known: dict[str, Any] = {"bounds": {name: pair for name, pair in ends.items() if set(pair) - {None}}}
        for way, named in (("rises", roles.rises), ("falls", roles.falls)):
            pairs = ((target, name) for target in targets for name in named.get(target, ()) if name in inputs)
            known[way] = [f"{target}={name}" if len(targets) > 1 else name for target, name in pairs]
        return {name: value for name, value in known.items() if value}

    @property
    def targets(self) -> list[str]:
        if self.dataset or "target" in self.options:
            return self.dataset.schema.results if self.dataset else self.options["target"]
        with suppress(InputError), collecting_notes():  # a log of one column has no dataset, but a forecast
            return [choose_target(self.table, None, [self.options.get("time")], or_verdict=True).name]
        return []

    def event(self, name: str) -> Event | None:
        """Return the event of a response whose chance is predicted."""
        targets = self.dataset.schema.targets if self.dataset else ()
        return next((each.event for each in targets if each.name == name), None)

    @property
    def inputs(self) -> list[str]:
        if self.dataset:
            return self.dataset.schema.names
        planned = [name for name in planned_inputs(self.table) if name not in self.options.get("ignore", ())]
        return self.options.get("inputs", planned)

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kinds of the columns that the user gave no role."""
        return self._found.draft.kinds if self._found else {}

    @property
    def blocks(self) -> list[str]:
        if not self.dataset:
            return self.options.get("block", [])
        return [self.inputs[at] for at in self.dataset.structure.blocks]

    @property
    def time(self) -> str | None:
        return self.dataset.structure.time if self.dataset else self.options.get("time")

    @property
    def group(self) -> list[str]:
        return list(self.dataset.group) if self.dataset else self.options.get("group", [])

    @property
    def is_designed(self) -> bool:
        return bool(self.dataset and self.dataset.is_designed)

    def series_options(self) -> Question:
        """Give the options of `forecast`, which takes one target and one group column."""
        if len(self.targets) > 1:
            raise InputError("Give one target. Forecast each in a run of its own.")
        options = {job: value for job, value in self.options.items() if job in declared(LogOptions)}
        return options | {
            "target": next(iter(self.targets), None),
            "group": self.options.get("group", [None])[0],
        }
