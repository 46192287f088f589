"""How the lines of a text file split into fields."""

import csv
import re
from collections.abc import Iterable, Iterator
from statistics import mean, mode

from fewfit.messages import InputError
from fewfit.reading.dates import is_date
from fewfit.reading.grid import is_value

BLANK = ",;\t \r\n\0\x1a\ufeff"  # a line of only these is empty

_DELIMITERS = "\t;|,， "  # the likelier first, where two split the lines equally well
_SAMPLE, _LONGEST_LINE = 20, 100_000  # lines or fields, and characters, that are judged; these bound the time
_PIECES = re.compile(rf"[{_DELIMITERS}]+")
# Not #N/A, or a column named #.
_COMMENT = re.compile(r" *([#%](?![A-Z/0]+[!?]|N/A|NV\b|#*[,;\t])|//|```|sep=)")
_GAP = re.compile(r"\s\s+|\t")
_WORD = re.compile(
    r"""  "([^"]*)"
    | (   \d+[-/.]\d+[-/.]\d+ \ \d+:\S+ (?:\ [AP]M)?   # a date with its time
      |   \S+ (?:\ [(\[] [^\d\s] \S* [)\]])?           # a word, with any unit in brackets
      )""",
    re.VERBOSE,
)


def _unpadded(line: str, delimiter: str) -> str:
    """A program that took the file for comma-separated has padded its lines with commas."""
    return line if delimiter == "," else line.rstrip(",\n") + "\n"


def _fields(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return [quoted or bare for quoted, bare in _WORD.findall(line)]
    text = _unpadded(line[:_LONGEST_LINE], delimiter)
    reader = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _is_several(cell: str, delimiter: str) -> bool:
    """Whether a field still holds several values, as it does after a split at the wrong delimiter."""
    if is_value(cell) and not (delimiter == "," and re.fullmatch(r"\d+ [\d .]+", cell)):
        return False
    pieces = _PIECES.split(cell)[:_SAMPLE]
    return sum(map(is_value, pieces)) > max(1, len(pieces) / 2) or bool(re.search(r"\s\s-?[\d.]+$", cell))


def _find_delimiter(sample: list[str]) -> str:
    """The one that splits lines most evenly into single values.

    Decimal commas split lines evenly too, so a field of several values costs twice as much as an uneven line.
    """
    costs = {}
    for delimiter in _DELIMITERS:
        rows = [_fields(line, delimiter) for line in sample]
        if rows and (width := mode(map(len, rows))) > 1:
            several = mean(any(_is_several(cell, delimiter) for cell in row[:_SAMPLE]) for row in rows)
            costs[delimiter] = 2 * several + mean(len(row) != width for row in rows)
    return min(costs, key=costs.__getitem__, default=",")


class Dialect:
    """The delimiter, the width and the comments of a text file, as its first lines show them."""

    def __init__(self, head: list[str], every_row: bool = False) -> None:
        filled = [line for line in head if line.strip(BLANK)]
        plain = [line for line in filled if not _COMMENT.match(line)]
        lines = plain if any(re.search(r"\d", line) for line in plain[1:] or filled[:1]) else filled
        # The later lines with digits, clear of titles and remarks.
        sample = [line for line in reversed(lines or filled) if re.search(r"\d", line)][:_SAMPLE]
        sample = sample or filled[-2:]
        self.delimiter = _find_delimiter(sample)
        if len(lines) > 1 and all(map(is_value, lines[1:])) and not re.search(r"[,;\t]|^[\d\W]+$", lines[0]):
            self.delimiter = ";"  # one named column, so its commas are decimal
        self.width = mode([len(self._split_line(line, 0)) for line in sample] or [0])
        unpadded = (self._split_line(line.rstrip(BLANK), self.width) for line in sample)
        self.filled_width = min(self.width, max(map(len, unpadded), default=0))
        # A label may begin with # or %. A number may not, so such a row was commented out.
        self._every_row = every_row
        self._keeps_marked_rows = every_row or not any(re.match(r" *[-+.\d]", line) for line in plain)
        first = next((at for at, line in enumerate(filled) if not self._is_comment(line)), 0)
        self.commented_header = (
            filled[first - 1] if first and self._is_header(*filled[first - 1 : first + 1]) else None
        )
        self.commented_out: list[str] = []  # the first fields of comments that look like rows of data

    def _is_comment(self, line: str) -> bool:
        return bool(_COMMENT.match(line)) and not (self._keeps_marked_rows and self._looks_like_row(line))

    def _looks_like_row(self, line: str) -> bool:
        fields = self._split_line(line, self.width)
        is_filled = (self._every_row and self.width > 1) or any(map(is_value, fields))
        return len(fields) == self.width and is_filled and fields[0] not in ("#", "%", "//")

    def _is_header(self, comment: str, next_line: str) -> bool:
        """NumPy and MATLAB write the header as the last comment before the data."""
        names = self._split_line(self._uncommented(comment), self.width)
        before_data = any(map(is_value, self._split_line(next_line, self.width)))
        return before_data and len(names) == self.width > 1 and not any(map(is_value, names))

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The fields of each row. A comment is an empty row."""
        if self.delimiter == " ":
            return (self._split_line(self._clean(line), self.width) for line in lines)
        return self._split_delimited(lines)

    def _split_line(self, line: str, width: int) -> list[str]:
        """Where wider gaps set the columns apart, a single space belongs to a name or a category."""
        fields = _fields(line, self.delimiter)
        if self.delimiter != " " or len(fields) == width:
            return fields
        gapped = [cell.strip('"') for cell in _GAP.split(line.strip())]
        fits = len(gapped) == width if width else len(gapped) > 1
        crowded = any(
            " " in cell and sum(map(is_value, cell.split())) > 1 and not is_date(cell) for cell in gapped
        )
        return gapped if fits and not crowded else fields

    def _split_delimited(self, lines: Iterable[str]) -> Iterator[list[str]]:
        row_start = 0  # the line where an unfinished row began; a quoted cell may go on for several

        def feed() -> Iterator[str]:
            nonlocal row_start
            for number, line in enumerate(lines, 1):
                text, row_start = (line, row_start) if row_start else (self._clean(line), number)
                yield text
            if row_start:
                raise csv.Error

        try:
            for fields in csv.reader(feed(), delimiter=self.delimiter, skipinitialspace=True):
                row_start = 0
                yield fields
        except csv.Error as error:
            raise InputError(
                "Line {line} opens a quote that is never closed, or has a huge cell. Correct that line.",
                line=row_start,
            ) from error

    def _clean(self, line: str) -> str:
        if line.rstrip("\n") == self.commented_header:
            line = self._uncommented(line)
        elif self._is_comment(line):
            self.commented_out += self._split_line(line, self.width)[:1] if self._looks_like_row(line) else []
            line = ""
        return _unpadded(line, self.delimiter)

    def _uncommented(self, line: str) -> str:
        """The mark stays where it is part of a name, as in “# of passes”, or in “%C” beside “%Mn”."""
        if re.match(r"# of\b|([#%])\w.*\s\1\w", line, re.IGNORECASE):
            return line
        return re.sub(r"^\s*[#%/]+" if self.delimiter == " " else "^# ", "", line)
