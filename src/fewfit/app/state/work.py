"""One piece of work: its folder, its state, and what follows from that. It outlives tabs, and the app."""

import datetime as dt
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock, RLock
from typing import NamedTuple
from uuid import uuid4

from fewfit._utils.files import atomic_write
from fewfit.app.state import typed
from fewfit.app.state.formulas import table_options
from fewfit.app.state.job import Job
from fewfit.app.state.outcome import run_and_keep
from fewfit.app.state.source import named_in_errors
from fewfit.app.state.stored import Failure, Kind, Question, Run, State, Upload
from fewfit.app.state.tables import STATE, Tables, cell_options
from fewfit.app.wording import CONTROLS, in_every_language
from fewfit.messages import InputError, Message, _, current_language
from fewfit.models import Forecaster, Model
from fewfit.models.loading import load
from fewfit.optimizer.answer import Answer
from fewfit.study.plan import hash_data


class Offered(NamedTuple):
    """A model that can be put to use."""

    title: str
    path: Path
    run: Run | None


class Work(Tables):
    """A piece of work: its tables, and the runs and models that were made from them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.revision, self._lock, self._catching_up = 0, RLock(), Lock()
        self._saved = self.state.model_dump_json()
        self.job: Job | None = None  # the latest
        self.job_kind: Kind = "train"
        self.searching: set[str] = set()
        self.best_found: tuple[Question, Answer] | None = None  # the latest, whole

    def save(self) -> None:
        """Work in which nothing was done leaves no folder."""
        with self._lock:
            if (text := self.state.model_dump_json()) != self._saved:
                with atomic_write(self.own(STATE)) as draft:
                    draft.write_text(text, encoding="utf-8")
                self._saved, self.revision = text, self.revision + 1

    def forget(self) -> None:
        self.state, self._saved, self.revision = State(), State().model_dump_json(), self.revision + 1

    def catch_up(self) -> None:
        with self._catching_up:  # not the lock of `save`, since reading a file may take long
            state = self.state
            if state.model and state.model_key in state.choices:
                state.choices[state.model_key].model = state.model
            self.follow_table()
            self.save()

    def models(self) -> dict[str, Offered]:
        """List the models on offer, the newest run's first."""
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
        """Give what a run would be asked now. It is plain JSON, so that it equals its stored copy."""
        state, sheet = self.state, self.run_sheet()
        if sheet:
            sheet.refuse_doubtful_entries()
        if not (state.table and sheet and (source := self.source())):
            raise InputError("Training needs a table.")
        formulas = self.formulas()
        options = table_options(source, formulas.sd if formulas.given else None)
        if kind == "forecast":
            ahead, options = state.ahead, source.series_options() | state.ahead.sampling()
            options["horizon"] = "0" if ahead.present else ahead.horizon.strip()
            options["known"] = [] if ahead.present else ahead.known
            written = next(map(source.table.formats.get, source.targets), None)
            for side in ("above", "below"):
                options[side] = typed.as_option(getattr(ahead, side), CONTROLS[side], written)
        elif source.problem:
            raise InputError(source.problem.template, **source.problem.values)
        options |= typed.training_options(state.training[kind], kind, source.is_designed, formulas)
        reading = cell_options(state.table) if sheet.is_changed else state.table.reading
        return json.loads(
            json.dumps({"file": self.table_version(), "reading": reading, **options}, default=str)
        )

    def answers_present_question(self, kind: Kind, question: Question) -> bool:
        with suppress(InputError):
            return question["file"] == self.table_version() and question == self.question(kind)
        return False

    def start(self, kind: Kind, then: Callable[[], None] = lambda: None) -> None:
        """Earlier results stay, and the model in use does too until this run has its own."""
        if self.job and self.job.running:
            raise InputError("A run is still going. Wait for it, or cancel it first.")
        question, source = self.question(kind), self.source()
        key, title = self.state.key, self.state.chosen.title
        assert source
        when = dt.datetime.now().strftime("%Y-%m-%d %H:%M:%S")
        run = Run(
            folder=f"run-{uuid4().hex[:8]}", kind=kind, question=question, table=title, when=when, key=key
        )
        # A formula may read columns that this dataset lacks, such as its weights.
        run.data = hash_data(source.dataset) if source.dataset and "formula" not in question else ""
        run.edited = self.edited_table()
        self.state.chosen.failures.pop(kind, None)
        work = partial(run_and_keep, run, source.table, self.own(run.folder), current_language())
        self.job, self.job_kind = Job(work, partial(self._finish, run, then)), kind

    def _finish(self, run: Run, then: Callable[[], None], outcome: list[str] | Message | None) -> None:
        """Record the outcome: the run's models, or why it failed, or None if it was cancelled."""
        with self._lock:
            if isinstance(outcome, list):
                self.state.runs.append(run.model_copy(update={"models": outcome}))
                self.state.model = f"{run.folder}/{outcome[0]}"
            else:
                shutil.rmtree(self.folder / run.folder, ignore_errors=True)
                reason = in_every_language(outcome or Message("The run was cancelled."))
                failure = Failure(question=run.question, reason=reason)
                self.state.choices[run.key].failures[run.kind] = failure
            self.save()
        if isinstance(outcome, list):
            then()


_load = lru_cache(maxsize=4)(load)
