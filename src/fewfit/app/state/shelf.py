"""The folder that holds every piece of work."""

import datetime as dt
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from fewfit.app.state.tables import PRIVATE, STATE
from fewfit.app.state.work import Work
from fewfit.messages import InputError, _

_NAME = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{8}")


class Listed(NamedTuple):
    name: str
    title: str
    changed: dt.datetime
    runs: int


class Shelf:
    """Tabs that show the same work share one object."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(PRIVATE, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                "Cannot open {path}: {reason}.", path=str(folder), reason=error.strerror
            ) from error
        self.folder = folder.resolve()
        self._open: dict[str, Work] = {}

    def work(self, name: str) -> Work:
        """Open the work of this name, or new work if there is none."""
        if not _NAME.fullmatch(name):
            name = f"{dt.date.today()}-{uuid4().hex[:8]}"
        if name not in self._open:
            self._open[name] = Work(self.folder / name)
        return self._open[name]

    def recent(self) -> list[Listed]:
        found = []
        for path in (path for path in self.folder.glob(f"*/{STATE}") if _NAME.fullmatch(path.parent.name)):
            with suppress(OSError, ValueError):  # one damaged folder must not hide the others
                state = self.work(path.parent.name).state
                files = (
                    state.table,
                    state.pending,
                    *(each.table for each in state.choices.values()),
                    *state.opened,
                )
                title = ", ".join(dict.fromkeys(each.name for each in files if each)) or _(
                    "A plan of first runs"
                )
                changed = dt.datetime.fromtimestamp(path.stat().st_mtime)
                found.append(Listed(path.parent.name, title, changed, len(state.runs)))
        return sorted(found, key=lambda each: each.changed, reverse=True)

    def delete(self, name: str) -> None:
        work = self.work(name)
        if work.job and work.job.alive:
            raise InputError("A run is still going. Wait for it, or cancel it first.")
        if work.folder.exists():  # another tab may have deleted it
            shutil.rmtree(work.folder)
        work.forget()

    def stop(self) -> None:
        for job in [work.job for work in self._open.values() if work.job]:
            job.cancel()
            job.wait()
