"""How a file is read. What is ambiguous is asked, with its readings to click."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import permutations
from typing import Any

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, bullets, problem
from fewfit.app.state.source import Reading
from fewfit.app.state.stored import Upload
from fewfit.app.wording import CONTROLS, SWAP
from fewfit.messages import Message, _
from fewfit.reading.cells import is_doubtful, to_number
from fewfit.reading.dates import time_readings

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "gb18030": Message("GBK or GB18030 (Simplified Chinese)"),
    "big5": Message("Big5 (Traditional Chinese)"),
    "shift_jis": Message("Shift JIS (Japanese)"),
    "euc_kr": Message("EUC-KR (Korean)"),
    "cp1252": Message("cp1252 (Western European)"),
    "cp1251": Message("cp1251 (Cyrillic)"),
    **{f"cp{number}": f"cp{number}" for number in (874, 1250, *range(1253, 1259))},
}
_ASKED = ("decimal", "date_order", "variable")
_MOST_READINGS = 12  # that a question offers


def _set(upload: Upload, option: str, value: object) -> None:
    """Another sheet is read in its own way, and a table that is turned has its own header."""
    stale = {"sheet": {*upload.reading}, "transpose": {option, "header_row"}}.get(option, {option})
    kept = {name: each for name, each in upload.reading.items() if name not in stale}
    upload.reading = kept | ({} if value == "" else {option: value})


def show_options(view: View, upload: Upload, reading: Reading) -> None:
    def choice(option: str, choices: dict[Any, Any]) -> None:
        value = upload.reading.get(option, "")
        fields.choice(
            view, CONTROLS[option], {"": _("automatic")} | choices, value, partial(_set, upload, option)
        )

    sheets, variables = reading.contents
    if len(sheets) > 1:
        choice("sheet", dict(zip(sheets, sheets, strict=True)))
    if variables:
        _variables(view, upload, variables)
        return
    with (
        fields.folded(view, _("Read wrongly? Say how to read it"), bool(upload.reading.keys() - {"sheet"})),
        box("fields"),
    ):
        choice("header_row", {0: _("There is none")} | {row: str(row) for row in range(1, 101)})
        choice("decimal", {".": _("A point, as in 1.5"), ",": _("A comma, as in 1,5")})
        choice("date_order", {"dmy": "31/12/2024", "mdy": "12/31/2024", "ymd": "2024/12/31"})
        if not sheets:
            choice("encoding", _ENCODINGS)
        is_turned = bool(upload.reading.get("transpose"))
        fields.tick(view, CONTROLS["transpose"], is_turned, lambda on: _set(upload, "transpose", on or ""))


def _variables(view: View, upload: Upload, sizes: dict[str, str]) -> None:
    """The option holds names with commas between, or one name and a ' that turns it."""
    given, take = upload.reading.get("variable", ""), partial(_set, upload, "variable")
    chosen = list(sizes) if len(sizes) == 1 else list(filter(None, given.removesuffix("'").split(",")))
    if len(sizes) > 1:
        label = _("MATLAB variables: one table, or the inputs and then the output")
        options = {name: f"{name} ({size})" for name, size in sizes.items()}
        fields.several(view, label, options, chosen, lambda names: take(",".join(names)))
    if len(chosen) == 1:
        fields.tick(
            view, SWAP, given.endswith("'"), lambda turned: take(f"{chosen[0]}'" if turned else chosen[0])
        )


def show_notes(
    view: View,
    upload: Upload,
    reading: Reading,
    error: Message | None,
    notes: Iterable[Message] = (),
    is_asked_above: bool = False,
) -> None:
    """Show an error and notes. Those that a click can answer become a question.

    In a table to train on, a doubt about commas `is_asked_above`, with those that bear on the verdict.
    """

    def topic(message: Message | None) -> str | None:
        return next((name for name in _ASKED if message and f"{{setting.{name}" in message.template), None)

    doubts = {name: each for each in (*notes, error) if each and (name := topic(each))}
    if is_asked_above:
        doubts.pop("decimal", None)
    for option, doubt in doubts.items():
        _ask(view, *_QUESTIONS[option](reading, doubt.values), partial(_set, upload, option))
    if error and "{setting.transpose}" in error.template:
        _ask(view, str(error), {"": str(CONTROLS["transpose"])}, lambda _: _set(upload, "transpose", True))
    elif error and not topic(error):
        problem(error)
    bullets(note for note in notes if not topic(note))


def _ask(view: View, question: str, readings: dict[str, str], take: Callable[[str], None]) -> None:
    async def answer(value: str) -> None:
        take(value)
        await view.refresh()

    with box("notice question"):
        ui.label(question).classes("name")
        with box("line"):
            for value, label in readings.items():
                view.button(label, partial(answer, value))


def _decimal(reading: Reading, values: dict[str, Any]) -> tuple[str, dict[str, str]]:
    assert reading.raw
    cell = values.get("cell") or next(filter(is_doubtful, reading.raw.cells(values["name"])))
    question = _("In “{name}”, which number is “{cell}”?", name=values["name"], cell=cell)
    return question, {mark: f"{to_number(cell, mark):.12g}" for mark in ",."}


def _dates(reading: Reading, values: dict[str, Any]) -> tuple[str, dict[str, str]]:
    assert reading.raw
    cells = reading.raw.cells(values["name"])
    at = (cells.astype(str).str.strip() == values["cell"]).argmax()
    dates = {order: times.iloc[at] for order, times in time_readings(values["name"], cells).items()}
    question = _("In “{name}”, which date is “{cell}”?", **values)
    return question, {
        order: _("Day {date.day} of month {date.month}, {date.year}", date=date)
        for order, date in dates.items()
    }


def _workspace(reading: Reading, values: dict[str, Any]) -> tuple[str, dict[str, str]]:
    sizes = reading.contents.variables
    shapes = {name: sorted(map(int, size.split("×"))) for name, size in sizes.items()}
    readings = {name: f"{name} ({sizes[name]})" for name, (columns, _rows) in shapes.items() if columns > 1}
    for inputs, output in permutations(shapes, 2):
        if shapes[inputs][1] == shapes[output][1] and shapes[inputs][0] > shapes[output][0]:
            readings[f"{inputs},{output}"] = _(
                "{inputs} as inputs, {output} as output", inputs=inputs, output=output
            )
    longest = sorted(readings, key=lambda names: (-shapes[names.split(",")[0]][1], "," not in names))
    return _("Which variables hold your table?"), {
        names: readings[names] for names in longest[:_MOST_READINGS]
    }


_QUESTIONS = {"decimal": _decimal, "date_order": _dates, "variable": _workspace}
