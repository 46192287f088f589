"""What a sheet's XML shows and its values do not: its reach, what is hidden, percent formats, empty formulas.

Loading allocates every cell up to the farthest value, so this comes first. An xls sheet cannot reach far.
"""

import io
import re
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile, is_zipfile

import numpy as np

from fewfit.reading.limits import MAX_COLUMNS, MOST_SPANNED, check_density, check_extent, is_sparse

_FILLED = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
_FORMULA = re.compile(rb'c r="([A-Z]+)(\d+)"([^>/]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_HIDDEN = re.compile(rb'<(row|col) ([^>]*\bhidden="(?:1|true)"[^>]*)>')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, where a % only decorates
_PLACE = re.compile(rb'(?:(?<= r=")|(?<= ref=")|(?<=[\d]:))([A-Z]*)(\d+)(?=[":])')
_WIDEST_GAP = 20  # rows or columns, in a compacted sheet
_FEW_ROWS = 1000  # empty rows that cost nothing to load
_CHUNK, _OVERLAP = 2**20, 100  # bytes that are searched at once, and the most that a cell's tag takes


@dataclass
class Survey:
    hidden_rows: set[int] = field(default_factory=set)  # from 1; the rest count from 0
    hidden_columns: set[int] = field(default_factory=set)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    percentages: list[tuple[int, int]] = field(default_factory=list)  # rows and columns, once compacted
    compacted: io.BytesIO | None = None  # the workbook, with the sheet's far cells moved close
    rows: dict[int, int] = field(default_factory=dict)  # from a compacted row's number to the user's


def survey(path: Path, sheet: str) -> Survey:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            if "content.xml" in archive.namelist():
                return _survey_ods(archive, sheet)
            if sheet and "xl/workbook.xml" in archive.namelist():
                return _survey_xlsx(archive, sheet)
    return Survey()


def _survey_xlsx(archive: ZipFile, sheet: str) -> Survey:
    book = archive.read("xl/workbook.xml")
    tabs = ElementTree.fromstring(book).iterfind(".//{*}sheet")
    ids = {tab.get("name"): tab.get(key) for tab in tabs for key in tab.attrib if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[sheet]]
    part = target[1:] if target.startswith("/") else f"xl/{target}"
    xml, found = archive.read(part), Survey()
    for tag, attributes in _HIDDEN.findall(xml):
        ends = [int(number) for number in re.findall(rb'\b(?:r|min|max)="(\d+)"', attributes)]
        hidden, shift = (found.hidden_rows, 0) if tag == b"row" else (found.hidden_columns, 1)
        hidden.update(range(min(ends) - shift, min(max(ends), min(ends) + MAX_COLUMNS) + 1 - shift))
    formulas = _FORMULA.findall(xml) if b"<f" in xml else []
    # Some libraries write 0 for every result, and ask the spreadsheet program to calculate on opening.
    stand_in = b"0" if b'fullCalcOnLoad="1"' in book and all(each[3] == b"0" for each in formulas) else b""
    empty = (
        (letters, row) for letters, row, kind, value in formulas if value == stand_in and b"str" not in kind
    )
    found.uncalculated = [(int(row) - 1, _column_number(letters) - 1) for letters, row in empty]

    rows, letters, filled = set[bytes](), set[bytes](), 0
    for start in range(0, len(xml), _CHUNK):
        cells = _FILLED.findall(xml, start, start + _CHUNK + _OVERLAP)
        letters.update(cell[0] for cell in cells)
        rows.update(cell[1] for cell in cells)
        check_extent(len(rows), len(letters))
        filled += len(cells)
    used = [sorted({0, *map(int, rows)}), sorted({0, *map(_column_number, letters)})]
    moved = [np.minimum(np.diff(each, prepend=0), _WIDEST_GAP).cumsum() for each in used]
    if is_sparse(used[0][-1], used[1][-1], filled) or used[0][-1] > MOST_SPANNED * len(rows) + _FEW_ROWS:
        check_density(int(moved[0][-1]), int(moved[1][-1]), filled)
        found.rows = dict(zip(moved[0].tolist(), used[0], strict=True))
        xml = _PLACE.sub(lambda place: _move(place, used, moved), xml)
        found.compacted = _with_part(archive, part, xml)
    else:
        check_extent(used[0][-1], used[1][-1])
    if styles := "|".join(map(str, _percent_styles(archive))).encode():
        cells = re.findall(rb'c r="([A-Z]+)(\d+)"[^>/]* s="(?:%b)"[^>/]*>' % styles, xml)
        found.percentages = [(int(row) - 1, _column_number(letters) - 1) for letters, row in cells]
    return found


def _percent_styles(archive: ZipFile) -> list[int]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {"9": "0%", "10": "0.00%"}  # which are built in
    for each in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[each.get("numFmtId", "")] = _LITERAL.sub("", each.get("formatCode", ""))
    used = (codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return [at for at, code in enumerate(used) if "%" in code]


def _move(place: re.Match[bytes], used: list[list[int]], moved: list[np.ndarray]) -> bytes:
    row = int(np.interp(int(place[2]), used[0], moved[0]))
    column, letters = int(np.interp(_column_number(place[1]), used[1], moved[1])), ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}".encode()


def _with_part(archive: ZipFile, part: str, content: bytes) -> io.BytesIO:
    with ZipFile(copy := io.BytesIO(), "w") as changed:
        for name in archive.namelist():
            changed.writestr(
                name, content if name == part else b"" if "/media/" in name else archive.read(name)
            )
    return io.BytesIO(copy.getvalue())


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _survey_ods(archive: ZipFile, sheet: str) -> Survey:
    """A few bytes can repeat a row or a cell a million times."""
    found, is_wanted = Survey(), False
    row = column = columns = filled = height = 0

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, columns, filled, height, is_wanted
        is_hidden = is_wanted and attributes.get("table:visibility", "visible") != "visible"
        width = int(attributes.get("table:number-columns-repeated", 1))
        if tag == "table:table":
            row, column, columns, filled, is_wanted = 0, 0, 0, 0, attributes.get("table:name") == sheet
        elif tag == "table:table-row":
            height = int(attributes.get("table:number-rows-repeated", 1))
            found.hidden_rows.update(range(row + 1, row + 1 + min(height, MAX_COLUMNS)) if is_hidden else ())
            row, column = row + height, 0
        elif tag.endswith(("table-cell", "table-column")):
            found.hidden_columns.update(range(column, column + min(width, MAX_COLUMNS)) if is_hidden else ())
            column += width
            if "office:value-type" in attributes:
                columns, filled = max(columns, column), filled + width * height
                check_density(row, columns, filled)
            if is_wanted and attributes.get("office:value-type") == "percentage":
                check_extent(height, width)
                found.percentages += product(range(row - height, row), range(column - width, column))

    parser = expat.ParserCreate()
    parser.StartElementHandler = enter
    with archive.open("content.xml") as part:
        parser.ParseFile(part)
    return found
