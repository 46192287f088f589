"""From delimited or aligned text to a grid, a block of lines at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import mode

import chardet
import clevercsv
import numpy as np
from numpy.dtypes import StringDType

from fewfit.messages import InputError
from fewfit.tables.layout import Grid
from fewfit.tables.limits import MAX_ROWS, check_shape
from fewfit.tables.numbers import to_number

_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "gb18030",
    "cp1252",
]
_HEAD = 2**21  # the encoding and the delimiter are judged from this much of the file
_BLOCK = 2000  # lines

_DELIMITERS = ",;\t| ，"
_BLANK = ",;\t \r\n\0\x1a\ufeff"
_COMMENT = re.compile(
    r" *([#%](?![A-Z/0]+[!?]|N/A|#*[,;\t])|//|```|sep=)"
)  # not #DIV/0!, or a column named #
_WORD = re.compile(r'"([^"]*)"|(\d+[-/.]\d+[-/.]\d+ \d+:\S+(?: [AP]M)?|\S+(?: [(\[][^\d\s]\S*[)\]])?)')


def read_text(path: Path, encoding: str | None) -> Grid:
    encoding = encoding or _detect_encoding(path)
    try:
        with path.open(encoding=encoding) as file:
            head = file.read(_HEAD).lstrip("\ufeff")
            if re.match(r"\s*(<[!?a-zA-Z]|[\[{]\s*[\[{\"])", head):
                raise InputError("This is HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
            # Counting lines first refuses a long file far sooner than splitting them would.
            file.seek(0)
            check_shape(
                sum(1 for _ in islice((line for line in file if line.strip(_BLANK)), MAX_ROWS + 1)), 1
            )
            file.seek(0)
            dialect = _Dialect(head.split("\n")[:300])
            return _to_grid(dialect.split(line.lstrip("\ufeff") for line in file), dialect.delimiter)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            "The text cannot be read as {encoding}. Name its encoding, as in --encoding gbk.",
            encoding=encoding,
        ) from error


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        found = chardet.detect(
            file.read(_HEAD + 4), max_bytes=_HEAD, include_encodings=_ENCODINGS, compat_names=False
        )
    if found["encoding"] is None:
        raise InputError("This is not a table that can be read. Save it as CSV, xlsx, ods, mat or parquet.")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _has_number(cells: Iterable[str]) -> bool:
    return any(to_number(cell) is not None for cell in cells)


class _Dialect:
    """How the lines of one file are split, judged from its first lines."""

    def __init__(self, head: list[str]) -> None:
        filled = [line for line in head if line.strip(_BLANK)]
        lines = [line for line in filled if not _COMMENT.match(line)]
        self.comments = any(
            line in lines[1:] or re.match(r"[^a-zA-Z]*\d", line) for line in lines
        )  # else the rows start with ids such as #1
        lines = lines if self.comments else filled
        sample = lines[-min(20, max(2, len(lines) // 2)) :]  # the later lines, clear of any titles
        self.delimiter = _find_delimiter(sample, lines[:1])
        self.width = 0
        # Names and categories may hold single spaces where wider gaps set the columns apart.
        gapped = [re.split(r"\s\s+|\t", line.strip()) for line in sample]
        crowded = any(
            " " in cell and all(map(_has_number, zip(cell.split()))) for row in gapped for cell in row
        )
        self.wide_gaps = len(set(map(len, gapped))) == 1 and len(gapped[0]) > 1 and not crowded
        self.width = mode([len(self._split_one(line)) for line in sample] or [0])

        # The last comment before the data may be its header, as NumPy and MATLAB write it.
        self.commented_header = None
        if lines and (at := filled.index(lines[0])) and _has_number(self._split_one(lines[0])):
            names = self._split_one(self._uncommented(filled[at - 1]))
            if len(names) == self.width > 1 and not _has_number(names):
                self.commented_header = filled[at - 1]

    def _uncommented(self, line: str) -> str:
        return re.sub(r"^\s*[#%/]+" if self.delimiter == " " else "^# ", "", line)

    def _split_one(self, line: str) -> list[str]:
        if self.delimiter != " ":
            return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])
        words = [quoted or bare for quoted, bare in _WORD.findall(line)]
        if len(words) == self.width:
            return words
        gapped = [cell.strip('"') for cell in re.split(r"\s\s+|\t", line.strip())]
        return gapped if self.wide_gaps or len(gapped) == self.width else words

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """One list of fields for each row. A comment is an empty row."""
        if self.delimiter == " ":
            yield from (self._split_one(self._clean(line)) for line in lines)
            return
        open_quote, starts_row = 0, True

        def feed() -> Iterator[str]:
            nonlocal open_quote, starts_row
            for number, line in enumerate(lines, 1):
                if starts_row:
                    open_quote, line = number, self._clean(line)
                starts_row = False
                yield line
            if not starts_row:
                raise csv.Error

        try:
            for fields in csv.reader(feed(), delimiter=self.delimiter, skipinitialspace=True):
                starts_row = True
                yield fields
        except csv.Error as error:
            raise InputError(
                "Line {line} opens a quote that is never closed, or has a huge cell.", line=open_quote
            ) from error

    def _clean(self, line: str) -> str:
        if self.comments and _COMMENT.match(line):
            return self._uncommented(line) if line.rstrip("\n") == self.commented_header else ""
        # A program that took the file for comma-separated pads its lines with commas.
        return line if self.delimiter == "," else line.rstrip(",\n") + "\n"


def _find_delimiter(sample: list[str], first: list[str]) -> str:
    words = [line.split() for line in sample]
    only_numbers = all(to_number(word) is not None and word[-1] != "," for line in words for word in line)
    tabs = {line.strip(" ").count("\t") for line in sample}
    if only_numbers and len(set(map(len, words))) == 1 and (tabs == {0} or len(tabs) > 1):
        # Spaces or padding tabs between numbers, or a lone column. Its commas are decimal if its name has none.
        if len(words[0]) > 1:
            return " "
        if "," not in first[0]:
            return "\t"
    for line in sample:
        check_shape(1, max(line.strip(_BLANK).count(mark) for mark in ",;\t"))
    text = "\n".join(
        re.sub(" +", " ", line.strip(" "))
        for line in sample[-max(2, 20_000 // max(map(len, sample), default=1)) :]
    )
    found = clevercsv.Detector().detect(text, delimiters=list(_DELIMITERS))
    return (found and found.delimiter) or ","


def _to_grid(records: Iterator[list[str]], delimiter: str) -> Grid:
    blocks, rows, fields, width = [], [], [], 0
    numbered = ((row, record) for row, record in enumerate(records, 1) if "".join(record).strip(_BLANK))
    while block := list(islice(numbered, _BLOCK)):
        for row, record in block:
            rows.append(row)
            fields.append(len(record))
            while not record[-1].strip():
                record.pop()
            width = max(width, len(record))
            check_shape(len(rows), width)
        padded = [record + [""] * (width - len(record)) for _, record in block]
        blocks.append(np.strings.strip(np.array(padded, StringDType())))
    cells = np.empty((len(rows), width), StringDType())
    for start in reversed(range(0, len(rows), _BLOCK)):
        filled = blocks.pop()
        cells[start : start + _BLOCK, : filled.shape[1]] = filled
    return Grid(cells, np.array(rows, np.intp), delimiter=delimiter, fields=np.array(fields, np.intp))
