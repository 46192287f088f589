"""Data: take a file, show how it was read, and what each column is for."""

from functools import partial

import pandas as pd

from fewfit import demo
from fewfit.app.components import other_tables, questions, reading, roles
from fewfit.app.components.fields import setter, small_button
from fewfit.app.components.view import View
from fewfit.app.components.widgets import PREVIEW_ROWS, box, card, drop_zone, hint, preview, problem
from fewfit.app.pages import welcome
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Upload
from fewfit.data import Table
from fewfit.messages import _
from fewfit.reading.cells import limit_side


async def show(view: View) -> None:
    state, work = view.state, view.work
    source, take = await view.wait_for(work.source), work.offer
    if state.pending:
        _show_pending(view, state.pending)
    if not state.table:
        welcome.show(view, take)
        return
    read = work.read(state.table)
    other_tables.show_takeover(view)
    if source:
        await view.wait_for(lambda: source.questions)
        questions.show(view, source)
    with box("split wide-side"):
        with box("stack"), card(state.table.name):
            reading.show_options(view, state.table, read)
            error, notes = (source.problem, source.notes) if source else (read.flaw, [])
            reading.show_notes(
                view, state.table, read, error, notes, is_asked_above=bool(source and source.dataset)
            )
            if source:
                _show_table(source)
                _show_edits(view)
        with box("stack side"):
            if source:
                with card(_("Choose the columns")):
                    other_tables.show_offer(view, source.table.names)
                    roles.show(view, source)
                    view.link(_("Next: train"), "train")
            drop_zone(view, _("Use another file"), _("Drop it here, or click."), take)
            other_tables.show_earlier(view)


def _show_edits(view: View) -> None:
    with box("line"):
        if (sheet := view.work.run_sheet()) and sheet.is_changed:
            hint(_("This includes your changes in the run sheet."))
        view.link(_("Edit in the run sheet"), "experiments", main=False)
    if sheet and sheet.lost_columns:
        problem(
            _(
                "You typed into {names}, but the table has no such column as it is now read.",
                names=sheet.lost_columns,
            )
        )


def _show_pending(view: View, upload: Upload) -> None:
    read, table = view.work.read(upload), view.state.table
    about = _("It cannot be read yet, so the table is still {name}.", name=table.name) if table else ""
    with card(upload.name, about):
        reading.show_notes(view, upload, read, read.flaw)
        reading.show_options(view, upload, read)
        with box("line"):
            small_button(view, _("Discard this file"), "close", partial(setter(view.state, "pending"), None))


def _show_table(source: PreparedTable) -> None:
    frame = source.table.frame
    hint(
        _(
            "{rows:,} rows and {columns:,} columns, as they were read.",
            rows=len(frame),
            columns=frame.shape[1],
        )
    )
    if demo.TARGET in frame:
        hint(_("This data is simulated: no row of it was measured."))
    labels = (
        [column.name for column in source.dataset.schema.inputs if column.categories]
        if source.dataset
        else []
    )
    jobs: dict[str, list] = {
        _("group"): source.group,
        _("time"): [source.time],
        _("input"): source.inputs,
        _("category"): labels,
        _("measured input"): source.options.get("measured", []),
        _("trials"): source.trials,
        _("target"): source.targets,
    }
    role = {name: job for job, names in jobs.items() for name in names}
    first = pd.DataFrame([{name: role.get(name, _("not used")) for name in frame}])
    shown = preview(pd.concat([first, _with_limits(source.table)]), ["roles", *[""] * PREVIEW_ROWS])
    for column, name in zip(shown.columns, frame, strict=False):
        column["classes"] = column["headerClasses"] = (
            "target" if name in source.targets else "" if name in role else "unused"
        )
    shown.update()


def _with_limits(table: Table) -> pd.DataFrame:
    """The cells as they were read, but a limit such as <0.05 as it is written, in the rows that are shown."""
    frame = pd.DataFrame({name: table.shown(name)[:PREVIEW_ROWS] for name in table.frame}).astype(object)
    for name in table.numeric_names:
        for at, cell in enumerate(table.raw.columns[name][:PREVIEW_ROWS].tolist()):
            if limit_side(cell):
                frame.loc[at, name] = cell
    return frame
