"""Pieces that several steps use. Text reaches the page only as labels and cells, never as markup."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from nicegui import events, ui

from fewfit._utils.formatting import cell_text
from fewfit.app.components.view import View
from fewfit.app.state.stored import Upload
from fewfit.messages import InputError, _
from fewfit.output.spreadsheets import table_bytes
from fewfit.reading.limits import MAX_BYTES
from fewfit.report.grid import Grid
from fewfit.runtime import collecting_notes

PREVIEW_ROWS = 100
_MOST_COLUMNS = 60  # of a preview
_SEEN_AT_ONCE = 8  # columns, beyond which a preview says that it scrolls


def box(classes: str) -> ui.element:
    return ui.element().classes(classes)


def hint(text: str) -> ui.label:
    return ui.label(text).classes("hint")


@contextmanager
def card(title: str = "", about: str = "") -> Iterator[None]:
    with box("card"):
        if title:
            with ui.element():
                ui.label(title).classes("title").props("role=heading aria-level=2")
                if about:
                    hint(about)
        yield


def bullets(notes: Iterable[object]) -> None:
    if texts := list(map(str, notes)):
        with box("notes"):
            for text in texts:
                ui.label(text)


def problem(text: object) -> ui.label:
    return ui.label(str(text)).classes("problem").props("role=alert")


@contextmanager
def empty(icon: str, text: str) -> Iterator[None]:
    """A step that has nothing to show yet. The block adds the ways on."""
    with box("card empty"):
        ui.icon(icon)
        ui.label(text)
        with box("line"):
            yield


def grid(table: Grid) -> ui.table:
    """Cells are keyed by position, because NiceGUI runs a key that starts with a colon as JavaScript."""
    headings = table.headings or [""] * len(table.rows[0])
    columns = [
        {"name": f"c{at}", "field": f"c{at}", "label": text, "align": "left" if at in table.left else "right"}
        for at, text in enumerate(headings)
    ]
    rows = [
        {"id": index, "tone": table.tones[index] if table.tones else ""}
        | {f"c{at}": str(cell) for at, cell in enumerate(row)}
        for index, row in enumerate(table.rows)
    ]
    if table.title:
        ui.label(table.title).classes("name")
    shown = ui.table(columns=columns, rows=rows)
    shown.props('flat dense hide-bottom wrap-cells :table-row-class-fn="row => row.tone"')
    if not table.headings:
        shown.props("hide-header")
    if table.note:
        hint(table.note)
    return shown


def preview(frame: pd.DataFrame, tones: Iterable[str] = (), left: Collection[int] = ()) -> ui.table:
    corner = frame.iloc[:PREVIEW_ROWS, :_MOST_COLUMNS]
    rows = [list(map(cell_text, row)) for row in corner.astype(object).to_numpy().tolist()]
    note = _(
        "Showing the first {rows} rows and {columns} columns.", rows=len(corner), columns=corner.shape[1]
    )
    headings = list(map(str, corner.columns))
    table = Grid(
        headings, rows, left=left, tones=list(tones), note="" if corner.shape == frame.shape else note
    )
    shown = grid(table).classes("preview")
    if len(headings) > _SEEN_AT_ONCE:
        hint(_("Columns: {count}. Scroll sideways to see them all.", count=len(headings)))
    return shown


def notice(text: object) -> ui.label:
    return ui.label(str(text)).classes("notice")


def drop_zone(view: View, title: object, about: str, receive: Callable[[Upload], object]) -> ui.element:
    async def save(event: events.UploadEventArguments) -> None:
        try:
            content = await event.file.read()
            await view.wait_for(lambda: receive(view.work.keep(event.file.name, content)))
            view.is_outdated = True
        finally:
            view.no_upload.set()
        await view.up_to_date()

    def fail() -> None:
        view.no_upload.set()
        uploader.reset()
        raise InputError("The upload failed. Choose the file again.")

    def refuse() -> None:
        raise InputError("Give one file of at most {limit} MB.", limit=MAX_BYTES // 2**20)

    with box("drop") as zone:
        ui.icon("upload_file")
        with ui.element():
            ui.label(str(title)).classes("title")
            hint(about)
        handlers: dict[str, Any] = {"on_upload": view.handler(save), "on_rejected": view.handler(refuse)}
        uploader = ui.upload(auto_upload=True, max_file_size=MAX_BYTES, **handlers)
        uploader.on("added", view.no_upload.clear, args=[]).on("failed", view.handler(fail), args=[])
        uploader.on("uploaded", uploader.reset, args=[])  # or it would not take the same file again
    return zone


def download(
    view: View, label: str, name: str, make: Callable[[], bytes], *, main: bool = False
) -> ui.button:
    """Files travel over the tab's own socket, so the server has no address that serves one.

    What is sent is made by the page as it stands once it is up to date, which may be a later page than this.
    """

    async def send() -> None:
        await view.up_to_date()
        offer, make_now = view.downloads.get(name, (None, make))
        if not (offer and all(each.visible for each in offer.ancestors())):
            raise InputError(
                "Nothing was downloaded, because your choices have changed and that result is out of date."
            )
        with collecting_notes():  # the page already shows what is to be said of the model
            ui.download.content(await view.wait_for(make_now), name)

    button = view.button(label, send, "download", main=main)
    view.downloads[name] = button, make
    return button


def table_downloads(view: View, frame: Callable[[], pd.DataFrame], stem: str) -> None:
    download(view, _("Download xlsx"), f"{stem}.xlsx", lambda: table_bytes(frame(), ".xlsx"))
    download(view, _("Download CSV"), f"{stem}.csv", lambda: table_bytes(frame(), ".csv"))


def figure_downloads(view: View, stem: str, svg: Callable[[], str], png: Callable[[], bytes]) -> None:
    download(view, _("Figure as PNG"), f"{stem}.png", png)
    download(view, _("Figure as SVG"), f"{stem}.svg", lambda: svg().encode())
