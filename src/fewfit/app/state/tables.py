"""The files of one piece of work, and the table among them as it now stands."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from fewfit._utils.files import atomic_write
from fewfit.app.state.copies import PARTS, is_copy, read_like
from fewfit.app.state.migration import restore
from fewfit.app.state.run_sheet import EditedTable
from fewfit.app.state.source import PreparedTable, Reading
from fewfit.app.state.stored import Choices, Edits, Formulas, Roles, State, Upload
from fewfit.app.state.takeover import follow_columns, take_over
from fewfit.data import Table
from fewfit.data.statements.outcomes import NO_EVENT
from fewfit.data.statements.planned import planned_responses
from fewfit.messages import Message
from fewfit.output.spreadsheets import table_bytes
from fewfit.runtime import Cancelled

STATE = "work.json"
PRIVATE = 0o700


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = (
            restore((folder / STATE).read_bytes(), self.read) if (folder / STATE).exists() else State()
        )

    def own(self, name: str) -> Path:
        self.folder.mkdir(PRIVATE, exist_ok=True)
        return self.folder / name

    def keep(self, name: str, content: bytes) -> Upload:
        """A newer file of the same name is another file."""
        suffix = Path(name).suffix if Path(name).suffix[1:].isalnum() else ""
        upload = Upload(name=name, file=hashlib.sha256(content).hexdigest()[:16] + suffix[:8])
        with atomic_write(self.own(upload.file)) as draft:
            draft.write_bytes(content)
        return upload

    def read(self, upload: Upload, every_row: bool = False) -> Reading:
        return _read(self.folder / upload.file, upload.model_dump_json(), every_row)

    def read_like(self, upload: Upload, earlier: Upload | None) -> Upload:
        """Read a file as the earlier one was read, if it is the same file or a newer copy."""
        if not (earlier and earlier.reading):
            return upload
        if upload.file == earlier.file:
            return upload.model_copy(update={"reading": dict(earlier.reading)})
        alike = read_like(upload, earlier, self.read)
        return alike if is_copy(self.read(alike), self.read(earlier)) else upload

    def offer(self, upload: Upload) -> None:
        """Take a file, which becomes the table once it can be read as one."""
        known = [each.table for each in reversed(self.state.choices.values()) if each.table]
        same = [each for each in known if each.file == upload.file]
        namesakes = [each for each in known if each.name == upload.name]
        self.state.pending = self.read_like(upload, next(iter(same or namesakes or known), None))

    def others(self) -> dict[str, Choices]:
        """Find the tables that were used before this one, the latest first."""
        listed = reversed(self.state.choices.items())
        return {key: each for key, each in listed if each.table and key != self.state.key}

    def return_to(self, other: Choices) -> None:
        self.state.pending = other.table and other.table.model_copy(deep=True)

    def use_choices_of(self, key: str) -> None:
        """Take another table's choices, and its What if, as the user has asked."""
        state, other, reading = self.state, self.state.choices[key], self._usable()
        assert reading and reading.table
        title = Message("This table now has the choices of {name}.", name=other.title)
        take_over(state.chosen, other, reading.table, title)
        state.uses[state.key] = state.use_of(key).model_copy(deep=True)

    def _usable(self) -> Reading | None:
        reading = self.state.table and self.read(self.state.table)
        return reading if reading and not reading.flaw else None

    def follow_table(self) -> None:
        """Take a file that has become readable, and turn to the choices of the table that is now read."""
        state = self.state
        try:
            if state.pending and not self.read(state.pending).flaw:
                state.table, state.pending = state.pending, None
        except Cancelled:  # or the next page would begin to read it again
            state.pending = None
            raise
        if state.table and (key := self.read(state.table).key) != state.key:
            self._turn_to(key, state.table)
        if state.table and (reading := self._usable()) and reading.table:
            self._fit_choices(reading, reading.table)
            chosen = state.chosen
            chosen.table = state.table.model_copy(deep=True)
            chosen.title = reading.title
            chosen.columns = reading.table.names
            chosen.rows = len(reading.table.rows)

    def _turn_to(self, key: str, table: Upload) -> None:
        state = self.state
        # The models and the effort are the user's habits. Only the terms are about the table.
        habits = {
            kind: each.model_copy(update={"terms": "", "listed_terms": ""}, deep=True)
            for kind, each in state.training.items()
        }
        state.choices[key] = chosen = state.choices.pop(key, Choices(training=habits))
        state.key, state.model = key, chosen.model or state.model
        if chosen.table and table.reading.keys() <= set(PARTS):
            table.reading = chosen.table.reading | table.reading

    def _fit_choices(self, reading: Reading, table: Table) -> None:
        chosen = self.state.chosen
        if not chosen.table:
            self._inherit(reading, table)
            chosen.roles.targets = chosen.roles.targets or planned_responses(table)
        elif chosen.columns != table.names:
            follow_columns(chosen, table)

    def _inherit(self, reading: Reading, table: Table) -> None:
        for key, other in self.others().items():
            if (
                other.table
                and set(other.columns) & set(table.names)
                and is_copy(reading, self.read(other.table))
            ):
                title = Message("This is a newer copy of {name}, and has its choices.", name=other.title)
                left = Message(
                    "Your changes in the run sheet. They stay with {name}, under “Earlier tables”.",
                    name=other.title,
                )
                take_over(self.state.chosen, other, table, title, *[left] * bool(other.edits.done))
                self.state.chosen.older = key
                return

    def edits(self) -> Edits:
        return self.state.chosen.edits

    def formulas(self) -> Formulas:
        return self.state.chosen.formulas

    def run_sheet(self) -> EditedTable | None:
        if not (reading := self._usable()):
            return None
        edits = self.edits()
        responses = self._responses(reading) if edits.done else ()
        return _edited(
            reading, edits.model_dump_json(exclude={"undone"}), responses, tuple(self.state.roles.category)
        )

    def _responses(self, reading: Reading) -> tuple[str, ...]:
        """An assumed target is that of the file, so that no entry can make another column the target."""
        roles = self.state.roles
        return tuple(roles.targets or _source(reading.table, roles.model_dump_json()).targets)

    def table_version(self) -> str:
        """Give a text that changes whenever a cell does."""
        sheet, file = self.run_sheet(), self.state.table.file if self.state.table else ""
        return f"{file}+{sheet.fingerprint}" if sheet and sheet.is_changed else file

    def edited_table(self) -> Upload | None:
        """Keep the table as a file of its own, if it differs from the user's."""
        if not (self.state.table and (sheet := self.run_sheet()) and sheet.is_changed):
            return None
        kept = self.keep(f"{sheet.stem}.xlsx", table_bytes(sheet.for_download(numbered=False), ".xlsx"))
        return kept.model_copy(update={"reading": cell_options(self.state.table)})

    def source(self) -> PreparedTable | None:
        if not ((reading := self._usable()) and (sheet := self.run_sheet())):
            return None
        targets = {"targets": list(self._responses(reading))} if sheet.is_changed else {}
        roles = self.state.roles.model_copy(update=targets)
        # To have said that a response is a plain number must not hide a run that was marked as failed since.
        roles.event = {
            name: sheet.failures.get(name, value) if value == NO_EVENT else value
            for name, value in roles.event.items()
        }
        source = _source(sheet.table, roles.model_dump_json())
        if typo := _without_confirmed(source, sheet.confirmed):
            return _source(
                sheet.table, roles.model_copy(update={"typo": typo | roles.typo}).model_dump_json()
            )
        return source


def _without_confirmed(source: PreparedTable, confirmed: set[tuple[str, float]]) -> dict[str, list[float]]:
    """The typos of each column in which one was confirmed in the run sheet, so that nobody is asked twice."""
    found = {(cell.column, cell.value) for cell in source.dataset.mistyped} if source.dataset else set()
    return {
        name: sorted(value for column, value in found - confirmed if column == name)
        for name, _ in found & confirmed
    }


def cell_options(table: Upload) -> dict[str, Any]:
    """Pick the options that hold for an edited table too, which is one plain sheet."""
    return {name: value for name, value in table.reading.items() if name in ("decimal", "date_order")}


@lru_cache(maxsize=6)
def _read(path: Path, upload: str, every_row: bool) -> Reading:
    return Reading(path, Upload.model_validate_json(upload), every_row)


@lru_cache(maxsize=4)
def _edited(
    reading: Reading, edits: str, responses: tuple[str, ...], categories: tuple[str, ...]
) -> EditedTable:
    return EditedTable(reading, Edits.model_validate_json(edits), responses, categories)


@lru_cache(maxsize=4)
def _source(table: Table, roles: str) -> PreparedTable:
    return PreparedTable(table, Roles.model_validate_json(roles))
