"""The files of one piece of work, and the table among them as it now stands."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from fewfit._utils.files import atomic_write
from fewfit.app.state.carry_over import follow_table, swap_outcomes
from fewfit.app.state.migration import restore
from fewfit.app.state.run_sheet import EditedTable
from fewfit.app.state.source import PreparedTable, Reading
from fewfit.app.state.stored import Edits, Formulas, Roles, State, Upload
from fewfit.app.wording import CONTROLS, in_every_language
from fewfit.data import Table
from fewfit.data.statements.outcomes import NO_EVENT
from fewfit.messages import Message
from fewfit.output.spreadsheets import table_bytes
from fewfit.runtime import Cancelled

STATE = "work.json"
PRIVATE = 0o700
_PARTS = ("sheet", "variable")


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
        """Another version of a file is read as that was. Any other file takes only the choice of a sheet."""
        if not earlier:
            return upload
        is_version = upload.name == earlier.name or upload.file == earlier.file
        options = {name: each for name, each in earlier.reading.items() if is_version or name in _PARTS}
        if not options:
            return upload
        alike = upload.model_copy(update={"reading": options})
        reading = self.read(alike)
        # A file of text has no parts, and is read whichever is named.
        return alike if reading.raw and (is_version or reading.raw.part) else upload

    def offer(self, upload: Upload) -> None:
        """It becomes the table once it can be read as one."""
        known = filter(None, [self.state.table, *reversed(self.state.earlier.values())])
        same = next((each for each in known if each.file == upload.file), self.state.table)
        self.state.pending = self.read_like(upload, same)

    def _usable(self) -> Reading | None:
        reading = self.state.table and self.read(self.state.table)
        return reading if reading and not reading.flaw else None

    def follow_table(self) -> None:
        state, followed = self.state, self.state.followed
        try:
            if state.pending and not self.read(state.pending).flaw:
                state.table, state.pending = state.pending, None
        except Cancelled:  # or the next page would begin to read it again
            state.pending = None
            raise
        if not (state.table and (reading := self._usable()) and reading.table):
            return
        if (reading.key, reading.table.names) != (followed.key, followed.columns):
            dropped = follow_table(state, reading.table) + swap_outcomes(state, reading.key)
            dropped += self._set_aside(reading.key, state.table)
            followed.dropped["table"] = list(map(in_every_language, dropped))
            followed.key, followed.columns = reading.key, reading.table.names
        followed.table = state.table.model_copy(deep=True)

    def _set_aside(self, key: str, table: Upload) -> list[Message]:
        """The table that was replaced can be taken up again, with all that was typed into it."""
        state, old = self.state, self.state.followed.table
        state.earlier.pop(key, None)
        if not old or key == state.followed.key:
            return []
        is_edited = bool(state.edits.get(state.followed.key, Edits()).done)
        if is_edited or old.file != table.file:
            state.earlier[state.followed.key] = old
        dropped = [
            CONTROLS[name] for name in old.reading if name not in table.reading and old.file != table.file
        ]
        if texts := state.formulas.get(state.followed.key, Formulas()).given:
            dropped.append(Message("{title}: {advice}", title=CONTROLS["formula"], advice=list(texts)))
        if is_edited:
            dropped.append(
                Message(
                    "Your changes in the run sheet. They stay with {name}, under “Earlier tables”.",
                    name=old.name,
                )
            )
        return dropped

    def edits(self) -> Edits:
        """Of the present table, to be changed."""
        reading = self._usable()
        assert reading
        return self.state.edits.setdefault(reading.key, Edits())

    def formulas(self) -> Formulas:
        """Of the present table, to be changed."""
        reading = self._usable()
        assert reading
        return self.state.formulas.setdefault(reading.key, Formulas())

    def run_sheet(self) -> EditedTable | None:
        if not (reading := self._usable()):
            return None
        edits = self.state.edits.get(reading.key, Edits())
        responses = self._responses(reading) if edits.done else ()
        return _edited(reading, edits.model_dump_json(exclude={"undone"}), responses)

    def _responses(self, reading: Reading) -> tuple[str, ...]:
        """An assumed target is that of the file, so that no entry can make another column the target."""
        roles = self.state.roles
        return tuple(roles.targets or _source(reading.table, roles.model_dump_json()).targets)

    def table_version(self) -> str:
        """It changes whenever a cell does."""
        sheet, file = self.run_sheet(), self.state.table.file if self.state.table else ""
        return f"{file}+{sheet.fingerprint}" if sheet and sheet.is_changed else file

    def edited_table(self) -> Upload | None:
        """As a file of its own, if it differs from the user's."""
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
    """Those that hold for an edited table too, which is one plain sheet."""
    return {name: value for name, value in table.reading.items() if name in ("decimal", "date_order")}


@lru_cache(maxsize=6)
def _read(path: Path, upload: str, every_row: bool) -> Reading:
    return Reading(path, Upload.model_validate_json(upload), every_row)


@lru_cache(maxsize=4)
def _edited(reading: Reading, edits: str, responses: tuple[str, ...]) -> EditedTable:
    return EditedTable(reading, Edits.model_validate_json(edits), responses)


@lru_cache(maxsize=4)
def _source(table: Table, roles: str) -> PreparedTable:
    return PreparedTable(table, Roles.model_validate_json(roles))
