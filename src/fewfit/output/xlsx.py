"""Writes the parts of an xlsx file (ECMA-376) that a table of values needs.

XlsxWriter, which the Excel export uses for its formulas, takes three times as long for each cell.
"""

import datetime as dt
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from html import escape
from itertools import chain
from numbers import Real
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from fewfit._utils.formatting import Percentage
from fewfit.data.tables.spelling import Spelling
from fewfit.messages import InputError

PLAIN, HEADING, PROSE = range(3)  # the first styles. Each number format adds one.

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 2**20, 2**14, 2**15 - 1  # Excel's
_BYTES_IN_MEMORY = 2**24  # past these, a sheet goes through a temporary file
_FIXED_POINT = re.compile(r"-?[0-9]{1,300}(\.[0-9]+|)(%?)")
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_STYLES = (
    '<numFmts>{formats}</numFmts><fonts><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    "<borders><border><left/><right/><top/><bottom/><diagonal/></border>"
    '<border><left/><right/><top/><bottom style="thin"/><diagonal/></border></borders>'
    '<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="1" xfId="0" applyFont="1" applyBorder="1"'
    ' applyAlignment="1"><alignment wrapText="1"/></xf>'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" applyAlignment="1">'
    '<alignment vertical="top" wrapText="1"/></xf>{styles}</cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
)
_FROZEN = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'


@dataclass
class Worksheet:
    """A sheet that is filled from the top down."""

    book: "Workbook"
    body: IO[bytes]
    rows: int = 0  # taken so far
    widths: dict[int, int] = field(default_factory=dict)  # by column, in characters
    is_frozen: bool = False  # whether the first row stays in view
    _last: int = 1  # the last row with cells
    _columns: int = 1

    def append(self, columns: Sequence[list], style: int = PLAIN) -> None:
        """Add rows, given column by column. The style is that of their text."""
        count, self._columns = len(columns[0]) if columns else 1, max(self._columns, len(columns))
        if self.rows + count > _MOST_ROWS or self._columns > _MOST_COLUMNS:
            raise InputError("The table is too large for a workbook. Write it as .csv.")
        numbers = list(map(str, range(self.rows + 1, self.rows + count + 1)))
        parts, content = [[f'<row r="{number}">' for number in numbers]], self.book.content
        for letters, cells in zip(map(_letters, range(len(columns))), columns, strict=True):
            pairs = zip(numbers, (content(cell, style) for cell in cells), strict=True)
            parts.append([found and f'<c r="{letters}{number}"{found}</v></c>' for number, found in pairs])
        self.body.write("".join(chain.from_iterable(zip(*parts, ["</row>"] * count, strict=True))).encode())
        self._last = self.rows = self.rows + count

    def xml(self) -> Iterator[bytes]:
        columns = "".join(
            f'<col min="{at + 1}" max="{at + 1}" width="{width}.7109375" customWidth="1"/>'  # with its margin
            for at, width in sorted(self.widths.items())
        )
        yield (
            f'<dimension ref="A1:{_letters(self._columns - 1)}{self._last}"/><sheetViews>'
            f'<sheetView workbookViewId="0">{_FROZEN * self.is_frozen}</sheetView></sheetViews>'
            f"{columns and f'<cols>{columns}</cols>'}<sheetData>"
        ).encode()
        self.body.seek(0)
        yield from iter(partial(self.body.read, 2**20), b"")
        yield b"</sheetData>"


class Workbook:
    """A workbook that is written sheet by sheet. Equal cells give equal bytes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._archive = ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)
        self._titles: list[str] = []
        self._texts: dict[str, int] = {}
        self._formats = {"yyyy-mm-dd hh:mm:ss": PROSE + 1}  # and the style of each

    @contextmanager
    def sheet(self, title: str) -> Iterator[Worksheet]:
        self._titles.append(title)
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as body:
            yield (sheet := Worksheet(self, body))
            self._write(f"xl/worksheets/sheet{len(self._titles)}.xml", "worksheet", _MAIN, sheet.xml())

    def content(self, cell: Any, style: int) -> str:
        """Return a cell's XML from its attributes to its value, or nothing if the cell is empty."""
        if type(cell) is float and math.isfinite(cell):
            return f"><v>{cell!r}"
        if type(cell) is Spelling and (match := _FIXED_POINT.fullmatch(cell)):  # 1.10 and 12% show as spelt
            decimals, percent = match.groups()
            pattern = "0." + "0" * (len(decimals) - 1) if decimals else "0"
            return self._formatted(cell.value if percent else cell, pattern + percent)
        value = cell.value if isinstance(cell, Spelling) else cell
        if isinstance(value, bool | np.bool_):
            return f' t="b"><v>{int(value)}'
        if isinstance(value, Real) and math.isfinite(value):
            if isinstance(value, Percentage):
                return self._formatted(float(value), "0.0000%" if 0 < abs(value) < 0.001 else "0.00%")
            return f"><v>{float(value)!r}"
        if pd.isna(cell) is True:
            return ""
        if isinstance(value, dt.date) and value.year >= 1900:
            return f' s="{PROSE + 1}"><v>{_serial(value)!r}'
        return f' s="{style}" t="s"><v>{self._texts.setdefault(str(cell), len(self._texts))}'

    def __enter__(self) -> "Workbook":
        return self

    def __exit__(self, *_error: object) -> None:
        with self._archive:
            self._write_shared_parts()

    def _formatted(self, number: object, pattern: str) -> str:
        return f' s="{self._formats.setdefault(pattern, PROSE + 1 + len(self._formats))}"><v>{number}'

    def _write_shared_parts(self) -> None:
        texts = (f'<si><t xml:space="preserve">{_escaped(text)}</t></si>' for text in self._texts)
        self._write("xl/sharedStrings.xml", "sst", _MAIN, "".join(texts))
        numbered = list(enumerate(self._formats, 164))  # lower numbers are those of built-in formats
        formats = "".join(f'<numFmt numFmtId="{at}" formatCode="{pattern}"/>' for at, pattern in numbered)
        styles = "".join(
            f'<xf numFmtId="{at}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
            for at, _ in numbered
        )
        self._write("xl/styles.xml", "styleSheet", _MAIN, _STYLES.format(formats=formats, styles=styles))
        titles = list(enumerate(self._titles, 1))
        sheets = "".join(
            f'<sheet name="{escape(name)}" sheetId="{at}" r:id="rId{at}"/>' for at, name in titles
        )
        views = "<bookViews><workbookView/></bookViews>"
        self._write(
            "xl/workbook.xml", "workbook", f'{_MAIN}" xmlns:r="{_LINKS}', f"{views}<sheets>{sheets}</sheets>"
        )
        parts = {f"worksheets/sheet{at}.xml": "worksheet" for at, _ in titles}
        parts |= {"styles.xml": "styles", "sharedStrings.xml": "sharedStrings"}
        self._link("xl/_rels/workbook.xml.rels", parts)
        self._link("_rels/.rels", {"xl/workbook.xml": "officeDocument"})
        types = "".join(
            f'<Override PartName="/xl/{name}"'
            f' ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
            for name, kind in (parts | {"workbook.xml": "sheet.main"}).items()
        )
        defaults = (
            '<Default Extension="rels"'
            ' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="xml" ContentType="application/xml"/>'
        )
        self._write(
            "[Content_Types].xml", "Types", f"{_SCHEMAS}/package/2006/content-types", defaults + types
        )

    def _link(self, name: str, kinds: dict[str, str]) -> None:
        links = "".join(
            f'<Relationship Id="rId{at}" Type="{_LINKS}/{kind}" Target="{target}"/>'
            for at, (target, kind) in enumerate(kinds.items(), 1)
        )
        self._write(name, "Relationships", f"{_SCHEMAS}/package/2006/relationships", links)

    def _write(self, name: str, root: str, namespace: str, body: str | Iterable[bytes]) -> None:
        with self._archive.open(name, "w") as file:
            file.write(b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n')
            file.write(f'<{root} xmlns="{namespace}">'.encode())
            file.writelines([body.encode()] if isinstance(body, str) else body)
            file.write(f"</{root}>".encode())


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _serial(when: dt.date) -> float:
    """Return the days that Excel counts, which include a 29 February 1900."""
    time = when if isinstance(when, dt.datetime) else dt.time()
    days = when.toordinal() - dt.date(1899, 12, 31).toordinal()
    seconds = 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6
    return days + (days > 59) + seconds / 86_400


def _escaped(text: str) -> str:
    marked = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text[:_MOST_CHARACTERS])
    return escape(marked, quote=False)
