"""The run sheet: every run of the table in one grid, in which any cell can be typed."""

import csv
import io
from functools import partial
from typing import Any

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, card, hint, table_downloads
from fewfit.app.state.run_sheet import EditedTable, Query, record, take_back
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Change
from fewfit.data.events import FAILED_RUN, Event
from fewfit.messages import InputError, _

# The most that the page shows.
_RUNS_AT_ONCE = 200
_MOST_COLUMNS = 60
_MOST_QUERIES = 5


class _RunGrid(ui.element, component="run_grid.js"):
    pass


class RunSheetCard:
    """The card updates itself in place, since a redrawn page would take the cursor out of the cell."""

    def __init__(self, view: View, source: PreparedTable) -> None:
        self._view, self._skipped = view, 0  # the latest runs, which lie beyond those on show
        self._edits = view.work.edits()
        sheet, used = self._sheet, {*source.inputs, source.time, *source.group, *source.trials}
        self._roles = {
            name: "target" if name in source.targets else "" if name in used else "unused"
            for name in sheet.names
            if name != sheet.run_column
        }
        self._can_fail = [name for name in source.targets if _can_fail(source.event(name))]
        others = [name for name, role in self._roles.items() if role != "target"]
        self._names = [name for name in self._roles if name not in others[_MOST_COLUMNS:]]
        about = _("Each entry is kept as you type it. You can also paste cells from a spreadsheet.")
        with card(_("Run sheet"), about):
            with box("line"):
                view.button(_("Add a run"), self._add, "add")
                self._undo = view.button(_("Undo"), partial(self._step, back=True), "undo")
                self._redo = view.button(_("Redo"), partial(self._step, back=False), "redo")
                table_downloads(view, lambda: self._sheet.for_download(), sheet.stem)
            self._grid = _RunGrid()
            self._grid.props["data-scope"] = id(self._edits)
            self._grid.on("entry", view.handler(self._enter)).on("remove", view.handler(self._remove))
            self._grid.on("fail", view.handler(self._fail)).on("escape", view.handler(self._escape))
            self._grid.on("leave", view.handler(self._update, quiet=True))
            with box("line"):
                self._count = hint("")
                self._earlier = view.button(_("Earlier runs"), partial(self._turn, 1)).props("dense flat")
                self._later = view.button(_("Later runs"), partial(self._turn, -1)).props("dense flat")
            if len(self._names) < len(self._roles):
                hint(_("Columns that are only in the download: {count}.", count=len(others) - _MOST_COLUMNS))
            self._queries = box("stack")
        self._update()

    @property
    def _sheet(self) -> EditedTable:
        """The page waits for an entry to end, so it may still show a table that has been replaced."""
        if not (sheet := self._view.work.run_sheet()) or self._view.work.edits() is not self._edits:
            raise InputError(
                "The table was changed in another tab. What you typed stays with the earlier one."
            )
        return sheet

    def _enter(self, event: Any) -> None:
        run, across, text = (event.args[key] for key in ("run", "across", "text"))
        if event.args["pasted"]:
            block = [row or [""] for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t")]
            self._change(self._sheet.entering(run, self._names[across:], block))
            return
        change = Change(cells={run: {self._names[across]: text}})
        record(self._edits, change, event.args["continued"])
        self._undo.enabled, self._redo.enabled = True, False

    def _escape(self, event: Any) -> None:
        run, across = event.args
        take_back(self._edits, Change(cells={run: {self._names[across]: ""}}))
        self._update()

    def _add(self) -> None:
        self._skipped = 0
        self._change(self._sheet.adding([{}]))

    def _remove(self, event: Any) -> None:
        self._change(Change(removed=[event.args]))

    def _fail(self, event: Any) -> None:
        """Results that were measured before it failed are kept."""
        if names := self._sheet.awaited(event.args, self._can_fail):
            self._change(Change(cells={event.args: dict.fromkeys(names, _("failed"))}))

    def _change(self, change: Change) -> None:
        record(self._edits, change)
        self._update()

    def _step(self, back: bool) -> None:
        edits = self._edits
        source, goal = (edits.done, edits.undone) if back else (edits.undone, edits.done)
        if source:
            goal.append(source.pop())
        self._update()

    def _turn(self, pages: int) -> None:
        self._skipped += pages * _RUNS_AT_ONCE
        self._update()

    def _update(self) -> None:
        sheet, edits = self._sheet, self._edits
        self._skipped = min(max(self._skipped, 0), max(len(sheet.runs) - 1, 0))
        stop = len(sheet.runs) - self._skipped
        start = max(0, stop - _RUNS_AT_ONCE)
        marks = {
            (each.run, each.column): "queried" if each.can_be_right else "refused" for each in sheet.queries
        }
        self._grid.props.update(
            numberHeading=_("Run") if sheet.run_heading == "Run" else sheet.run_heading,
            failLabel=_("It failed"),
            columns=[{"name": name, "role": self._roles[name]} for name in self._names],
            rows=[
                {
                    "run": run,
                    "number": (number := sheet.number(run)),
                    "label": _("run {number}", number=number),
                    "remove": _("Remove run {number}", number=number),
                    "fail": _("Mark run {number} as failed", number=number)
                    if sheet.awaited(run, self._can_fail)
                    else "",
                    "cells": [sheet.text(run, name) for name in self._names],
                    "marks": [marks.get((run, name), "") for name in self._names],
                }
                for run in sheet.runs[start:stop]
            ],
        )
        self._grid.update()
        self._count.text = _("Runs: {count:,}.", count=len(sheet.runs))
        self._earlier.visible, self._later.visible = start > 0, self._skipped > 0
        self._undo.enabled, self._redo.enabled = bool(edits.done), bool(edits.undone)
        with self._queries.clear():
            show_queries(self._view, sheet)


def _can_fail(event: Event | None) -> bool:
    """A count has no mark for it, and of 0 and 1 only the user knows which is the bad one."""
    return not event or any(map(FAILED_RUN.fullmatch, (*event.values, *event.others)))


def show_queries(view: View, sheet: EditedTable, *, with_link: bool = False) -> None:
    for query in sheet.queries[:_MOST_QUERIES]:
        with box("line query " + ("notice care" if query.can_be_right else "problem")):
            ui.label(str(query.text))
            if query.meant:
                label = _("Change it to “{value}”", value=query.meant)
                fields.small_button(view, label, "edit", partial(_respell, view, query))
            if query.can_be_right:
                fields.small_button(view, _("It is right"), "check", partial(_confirm, view, query))
            if with_link:
                view.link(_("Correct it"), "experiments", main=False)
    if (more := len(sheet.queries) - _MOST_QUERIES) > 0:
        hint(_("More entries to check: {count}.", count=more))


def _respell(view: View, query: Query) -> None:
    record(view.work.edits(), Change(cells={query.run: {query.column: query.meant}}))


def _confirm(view: View, query: Query) -> None:
    view.work.edits().confirmed.append((query.run, query.column, query.typed))
