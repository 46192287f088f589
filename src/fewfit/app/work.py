"""One piece of work: its folder, its state, and what follows from that. It outlives tabs, and the app."""

import datetime as dt
import hashlib
import json
import shutil
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from threading import RLock
from typing import NamedTuple
from uuid import uuid4

from fewfit.app import typed
from fewfit.app.job import Job
from fewfit.app.outcome import run_and_keep
from fewfit.app.source import Reading, Source, named_in_errors
from fewfit.app.state import Failure, Kind, Question, Roles, Run, State, Upload
from fewfit.app.wording import CONTROLS, in_every_language
from fewfit.files import atomic_write
from fewfit.messages import InputError, Message, _, current_language
from fewfit.models import Forecaster, Model
from fewfit.models.loading import load

STATE = "work.json"
PRIVATE = 0o700


class Offered(NamedTuple):
    """A model that can be put to use."""

    title: str
    path: Path
    run: Run | None


class Work:
    def __init__(self, folder: Path) -> None:
        self.folder, self.revision, self._lock = folder, 0, RLock()
        self.state = (
            State.model_validate_json((folder / STATE).read_bytes()) if (folder / STATE).exists() else State()
        )
        self._saved = self.state.model_dump_json()
        self.job: Job | None = None  # the latest
        self.job_kind: Kind = "train"
        self.searching: set[str] = set()

    def save(self) -> None:
        """Work in which nothing was done leaves no folder."""
        with self._lock:
            if (text := self.state.model_dump_json()) != self._saved:
                with atomic_write(self._own(STATE)) as draft:
                    draft.write_text(text, encoding="utf-8")
                self._saved, self.revision = text, self.revision + 1

    def forget(self) -> None:
        self.state, self._saved, self.revision = State(), State().model_dump_json(), self.revision + 1

    def _own(self, name: str) -> Path:
        self.folder.mkdir(PRIVATE, exist_ok=True)
        return self.folder / name

    def keep(self, name: str, content: bytes) -> Upload:
        """A newer file of the same name is another file."""
        suffix = Path(name).suffix if Path(name).suffix[1:].isalnum() else ""
        upload = Upload(name=name, file=hashlib.sha256(content).hexdigest()[:16] + suffix[:8])
        with atomic_write(self._own(upload.file)) as draft:
            draft.write_bytes(content)
        return upload

    def read(self, upload: Upload, every_row: bool = False) -> Reading:
        return _read(self.folder / upload.file, upload.model_dump_json(), every_row)

    def source(self) -> Source | None:
        reading = self.state.table and self.read(self.state.table)
        return _source(reading, self.state.roles.model_dump_json()) if reading and reading.table else None

    def models(self) -> dict[str, Offered]:
        """The newest run's first."""
        found = {}
        for run in reversed(self.state.runs):
            for name in run.models:
                values = {"name": name, "table": run.table, "when": run.when}
                title = _("{name}, trained on {table} ({when})", **values)
                if run.kind == "forecast":
                    title = _("{name}, forecasting {table} ({when})", **values)
                found[f"{run.folder}/{name}"] = Offered(
                    title, self.folder / run.folder / f"{name}.fewfit", run
                )
        for each in self.state.opened:
            found[each.file] = Offered(
                _("From the file {name}", name=each.name), self.folder / each.file, None
            )
        return found

    def model(self) -> Model | Forecaster | None:
        offered = self.models().get(self.state.model)
        return _load(offered.path) if offered else None

    def open_model(self, upload: Upload) -> None:
        with named_in_errors(path := self.folder / upload.file, upload.name):
            _load(path)
        self.state.opened = [*(each for each in self.state.opened if each.file != upload.file), upload]
        self.state.model = upload.file

    def question(self, kind: Kind) -> Question:
        """What a run would be asked now. It is made of plain JSON, so that it equals its stored copy."""
        state, source = self.state, self.source()
        if not (state.table and source):
            raise InputError("Training needs a table.")
        options = dict(source.options)
        if kind == "forecast":
            ahead, options = state.ahead, source.series_options() | state.ahead.sampling()
            options["horizon"] = "0" if ahead.present else ahead.horizon.strip()
            options["known"] = [
                name for name in ahead.known if name in source.table.names and not ahead.present
            ]
            options |= {
                side: typed.optional(getattr(ahead, side), CONTROLS[side]) for side in ("above", "below")
            }
        elif source.problem:
            raise InputError(source.problem.template, **source.problem.values)
        options |= typed.training_options(state.training[kind], kind, source.is_designed)
        return json.loads(
            json.dumps({"file": state.table.file, "reading": state.table.reading, **options}, default=str)
        )

    def answers_present_question(self, kind: Kind, question: Question) -> bool:
        with suppress(InputError):
            return question == self.question(kind)
        return False

    def start(self, kind: Kind) -> None:
        """Earlier results stay, and the model in use does too until this run has its own."""
        if self.job and self.job.running:
            raise InputError("A run is still going. Wait for it, or cancel it first.")
        question, source, table = self.question(kind), self.source(), self.state.table
        assert source and table
        when = dt.datetime.now().strftime("%Y-%m-%d %H:%M:%S")
        run = Run(folder=f"run-{uuid4().hex[:8]}", kind=kind, question=question, table=table.name, when=when)
        self.state.failures.pop(kind, None)
        work = partial(run_and_keep, run, source.table, self._own(run.folder), current_language())
        self.job, self.job_kind = Job(work, partial(self._finish, run)), kind

    def _finish(self, run: Run, outcome: list[str] | Message | None) -> None:
        """With the run's models, or why it failed, or None if it was cancelled."""
        with self._lock:
            if isinstance(outcome, list):
                self.state.runs.append(run.model_copy(update={"models": outcome}))
                self.state.model = f"{run.folder}/{outcome[0]}"
            else:
                shutil.rmtree(self.folder / run.folder, ignore_errors=True)
                reason = in_every_language(outcome or Message("The run was cancelled."))
                self.state.failures[run.kind] = Failure(question=run.question, reason=reason)
            self.save()


@lru_cache(maxsize=6)
def _read(path: Path, upload: str, every_row: bool) -> Reading:
    return Reading(path, Upload.model_validate_json(upload), every_row)


@lru_cache(maxsize=4)
def _source(reading: Reading, roles: str) -> Source:
    assert reading.table
    return Source(reading.table, Roles.model_validate_json(roles))


_load = lru_cache(maxsize=4)(load)
