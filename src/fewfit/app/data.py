"""Data: take a file, show how it was read, and what each column is for."""

from functools import partial

import pandas as pd

from fewfit import demo
from fewfit.app import questions, reading, roles, welcome
from fewfit.app.fields import setter, small_button
from fewfit.app.source import Source
from fewfit.app.state import Upload
from fewfit.app.view import View
from fewfit.app.widgets import PREVIEW_ROWS, box, card, drop_zone, hint, preview
from fewfit.app.work import Work
from fewfit.messages import _


async def show(view: View) -> None:
    state, work = view.state, view.work
    await view.wait_for(partial(_accept, work))
    source, take = await view.wait_for(work.source), setter(state, "pending")
    if state.pending:
        _show_pending(view, state.pending)
    if not state.table:
        welcome.show(view, take)
        return
    read = work.read(state.table)
    if source:
        await view.wait_for(lambda: source.questions)
        questions.show(view, source)
    with box("split"):
        with box("stack"), card(state.table.name):
            reading.show_options(view, state.table, read)
            reading.show_findings(
                view,
                state.table,
                read,
                source.problem if source else read.error,
                source.notes if source else (),
            )
            if source:
                _show_table(source)
        with box("stack side"):
            if source:
                with card(_("Choose the columns")):
                    roles.show(view, source)
                    view.link(_("Next: train"), "train")
            drop_zone(view, _("Use another file"), _("Drop it here, or click."), take)


def _accept(work: Work) -> None:
    """A new file becomes the table only once it can be read as one."""
    if (upload := work.state.pending) and not work.read(upload).flaw:
        work.state.table, work.state.pending, work.state.entries = upload, None, {}
        work.save()


def _show_pending(view: View, upload: Upload) -> None:
    read, table = view.work.read(upload), view.state.table
    about = _("It cannot be read yet, so the table is still {name}.", name=table.name) if table else ""
    with card(upload.name, about):
        reading.show_findings(view, upload, read, read.flaw)
        reading.show_options(view, upload, read)
        with box("line"):
            small_button(view, _("Discard this file"), "close", partial(setter(view.state, "pending"), None))


def _show_table(source: Source) -> None:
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
        _("target"): source.targets,
    }
    role = {name: job for job, names in jobs.items() for name in names}
    first = pd.DataFrame([{name: role.get(name, _("not used")) for name in frame}])
    shown = preview(pd.concat([first, frame.astype(object)]), ["roles", *[""] * PREVIEW_ROWS])
    for column, name in zip(shown.columns, frame, strict=False):
        column["classes"] = column["headerClasses"] = (
            "target" if name in source.targets else "" if name in role else "unused"
        )
    shown.update()
