"""A workbook with live formulas and no macros, for Excel 2016, WPS and LibreOffice."""

import datetime as dt
import io
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import quote_sheetname, xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import printable
from fewfit.data.schema import Schema
from fewfit.exporting.cell_formulas import CASE, MISSING, WEIGHTS, Calculation, cell_value
from fewfit.exporting.interface import Interface, blank_meanings
from fewfit.exporting.program import Program
from fewfit.messages import _
from fewfit.models.predictor import Prediction
from fewfit.reading.cells import label_key
from fewfit.version import __version__

CASES = 25  # rows for the user to fill. Each adds a column of calculations.
_HEADER = 4  # the row of names, from 0
_FARTHEST = 1e100  # so that no square overflows
_FIRST_CATEGORY = 5  # the column of the sheet of ranges
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "heading": {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"},
    "number": {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D9D9D9"},
    "percent cell": {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D9D9D9", "num_format": "0.00%"},
    "percent": {"num_format": "0.00%"},
    "label": {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D9D9D9", "num_format": "@"},
    "caution": {"bold": True, "font_color": "#B13A00"},
    "outside": {"bg_color": "#FDE3D5", "font_color": "#B13A00"},
    "paragraph": {"text_wrap": True, "valign": "top"},
}


def render(program: Program, interface: Interface, name: str) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": dt.datetime(1980, 1, 1)})  # so that one model gives the same bytes
        _Writer(book, interface, Calculation(program, CASES)).write()
    return content.getvalue()


class _Writer:
    """Users' text is only ever written by `write_string`, and formulas refer to its cells."""

    def __init__(self, book: Workbook, interface: Interface, calculation: Calculation) -> None:
        self.interface, self.calculation = interface, calculation
        titles = _("Predict"), _("Ranges"), _("Verdict"), WEIGHTS, "Calculation"
        self.cases, self.ranges, self.verdict, self.weights, self.steps = map(book.add_worksheet, titles)
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}

    def write(self) -> None:
        X = np.full((CASES, len(self.interface.columns)), np.nan)
        X[0] = self.interface.example
        outputs = self.calculation.run([self._input(at) for at in range(X.shape[1])], X)
        self._write_cases(outputs)
        self._write_ranges()
        self._write_verdict()
        self._write_weights()
        self._write_steps()

    def _categories(self, at: int, keys: bool = False) -> str:
        """An input's labels on the sheet of ranges or, beside them, the keys that any spelling matches."""
        column = (
            _FIRST_CATEGORY + 2 * sum(bool(each.categories) for each in self.interface.columns[:at]) + keys
        )
        cells = xl_range_abs(1, column, len(self.interface.columns[at].categories), column)
        return f"{quote_sheetname(self.ranges.name)}!{cells}"

    def _input(self, at: int) -> str:
        """The case's cell as a number or a category's code. Text in place of a number is an error."""
        cell = f"{quote_sheetname(self.cases.name)}!{xl_col_to_name(at)}{{row}}"
        # A spreadsheet would take TRUE for 1, even as text, and in any of its languages.
        text = f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),{cell})'
        number = f'IF(OR({text}="true",{text}="false"),NA(),{cell}*1)'
        value = f"MIN(MAX({number},{-_FARTHEST:G}),{_FARTHEST:G})"
        if self.interface.columns[at].categories:
            # MATCH on the text itself would read * and ? in it as wildcards.
            exact = f"MATCH(TRUE,EXACT({self._categories(at)},{text}),0)"
            alike = f'MATCH(TRUE,{self._categories(at, True)}=IFERROR({number},SUBSTITUTE({text}," ","")),0)'
            value = f"IFERROR({exact},IFERROR({alike},0))-1"
        return f'IF(TRIM({cell})="",{MISSING:G},{value})'

    def _write_cases(self, outputs: list[list[tuple[str, Array]]]) -> None:
        sheet, about, inputs = self.cases, self.interface, len(self.interface.columns)
        prefixes = [Schema((), about.responses).prefix(each.name) for each in about.responses]
        results = {
            prefix + name: cells[at]
            for at, prefix in enumerate(prefixes)
            for name, cells in zip(Prediction._fields[:3], outputs, strict=False)
        } | {"in_range": outputs[-1][0]}
        names = [f"{each.name} (input)" if each.name in results else each.name for each in about.columns]
        self._write_title()
        for at, name in enumerate([*names, *results]):
            sheet.write_string(_HEADER, at, printable(name), self.styles["heading"])
            sheet.set_column(at, at, min(max(len(name) + 3, 12), 28))
        for at in range(inputs):
            self._write_input_cells(at)
        for at, each in enumerate(about.responses):
            if each.format.percent:
                first, width = inputs + 3 * at, 12 if len(prefixes) == 1 else 20
                sheet.set_column(first, first + 2, width, self.styles["percent"])
        for at, (name, (cell, values)) in enumerate(results.items(), inputs):
            self._write_results(at, cell, values, is_flag=name == "in_range")
        flag = xl_rowcol_to_cell(_HEADER + 1, at, col_abs=True)
        outside = {"type": "formula", "criteria": f'={flag}&""=FALSE&""', "format": self.styles["outside"]}
        sheet.conditional_format(_HEADER + 1, inputs, _HEADER + CASES, at, outside)
        sheet.freeze_panes(_HEADER + 1, 0)

    def _write_title(self) -> None:
        about = self.interface
        title = _("Predicting {target}", target=[printable(each.name) for each in about.responses])
        self.cases.write_string(0, 0, title, self.styles["title"])
        self.cases.write_string(1, 0, " ".join(about.cautions), self.styles["caution"])
        usage = _(
            "Type up to {count} cases in the yellow cells. The columns lower and upper give the {level:g}% "
            "prediction interval. A red row is out of range, so its prediction is only a guess.",
            count=CASES,
            level=100 * about.level,
        )
        self.cases.write_string(2, 0, usage)
        chances = [
            _(
                "For “{name}”, the prediction is the chance that {outcome}, from 0 to 1. The interval is "
                "that of the chance.",
                name=each.name,
                outcome=each.outcome,
            )
            for each in about.responses
            if each.event
        ]
        if chances:
            self.cases.write_string(3, 0, printable(" ".join(chances)))

    def _write_input_cells(self, at: int) -> None:
        labels, typical = self.interface.columns[at].categories, self.interface.example[at]
        is_percent = self.interface.columns[at].format.percent
        style = self.styles["label" if labels else "percent cell" if is_percent else "number"]
        self.cases.write_column(_HEADER + 1, at, [None] * CASES, style)
        if labels:
            self.cases.write_string(_HEADER + 1, at, printable(labels[int(typical)]), style)
            allowed = {"validate": "list", "source": f"={self._categories(at)}", "error_type": "warning"}
        else:
            self.cases.write_number(_HEADER + 1, at, typical, style)
            allowed = {"validate": "decimal", "criteria": "between", "minimum": "-1E+100"}
            allowed |= {"maximum": "1E+100", "error_message": _("Type a number, without its unit.")}
        self.cases.data_validation(_HEADER + 1, at, _HEADER + CASES, at, allowed)

    def _write_results(self, column: int, cell: str, values: Array, is_flag: bool) -> None:
        last_input = xl_col_to_name(len(self.interface.columns) - 1)
        for case, value in enumerate(values.tolist()):
            row = _HEADER + 2 + case
            source = f"{self.steps.name}!{cell.replace(CASE, xl_col_to_name(case + 1))}"
            result = f'IFERROR({source}{"=1" * is_flag},"{_("not a number")}")'
            shown = "" if case else bool(value) if is_flag else value
            formula = f'=IF(COUNTA(A{row}:{last_input}{row})=0,"",{result})'
            self.cases.write_formula(row - 1, column, formula, None, shown)

    def _write_ranges(self) -> None:
        sheet, heading, column = self.ranges, self.styles["heading"], _FIRST_CATEGORY
        for at, title in enumerate(
            [_("Input"), _("Lowest in training"), _("Highest in training"), _("Typical")]
        ):
            sheet.write_string(0, at, title, heading)
        sheet.set_column(0, 3, 22)
        figures = np.c_[np.transpose(self.interface.ranges), self.interface.example]
        for row, (each, numbers) in enumerate(zip(self.interface.columns, figures.tolist(), strict=True), 1):
            sheet.write_string(row, 0, printable(each.name))
            if not each.categories:
                sheet.write_row(row, 1, numbers, self.styles["percent"] if each.format.percent else None)
                continue
            sheet.write_string(row, 3, printable(each.categories[int(numbers[-1])]))
            sheet.write_string(0, column, printable(each.name), heading)
            sheet.set_column(column, column, 18)
            sheet.set_column(column + 1, column + 1, options={"hidden": True})
            for place, label in enumerate(map(printable, each.categories), 1):
                sheet.write_string(place, column, label)
                key = label_key(label)
                (sheet.write_string if isinstance(key, str) else sheet.write_number)(place, column + 1, key)
            column += 2

    def _write_verdict(self) -> None:
        closing = [
            _("A blank input is filled with a typical value, and widens the interval."),
            *blank_meanings(self.interface.columns),
            _("The last two sheets hold the fitted numbers and the steps of each case. Do not edit them."),
            _("Written by fewfit {version}.", version=__version__),
        ]
        self.verdict.set_column(0, 0, 120, self.styles["paragraph"])
        for row, line in enumerate([*self.interface.verdicts, *closing]):
            self.verdict.write_string(row, 0, line)

    def _write_weights(self) -> None:
        self.weights.set_column(0, 0, 28)
        for name, (first, table) in self.calculation.constants.items():
            self.weights.write_string(first, 0, name)
            for row, numbers in enumerate(table.tolist(), first):
                self.weights.write_row(row, 1, numbers)

    def _write_steps(self) -> None:
        sheet = self.steps
        sheet.set_column(0, 0, 28)
        sheet.write_row(0, 0, [_("Case"), *range(1, CASES + 1)], self.styles["heading"])
        for label, first, formulas, values in self.calculation.blocks:
            sheet.write_string(first, 0, label)
            height = values.shape[1] // len(formulas)
            for case, numbers in enumerate(values.tolist(), 1):
                for at, formula in enumerate(formulas):
                    text = formula.replace(CASE, xl_col_to_name(case)).replace(
                        "{row}", str(_HEADER + 1 + case)
                    )
                    top = first + at
                    sheet.write_array_formula(
                        top, case, top + height - 1, case, text, None, cell_value(numbers[at])
                    )
                if height > 1:
                    sheet.write_column(first + 1, case, map(cell_value, numbers[1:]))
