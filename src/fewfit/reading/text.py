"""Reads delimited or aligned text as a grid, a block of lines at a time."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
from numpy.dtypes import StringDType

from fewfit._utils.formatting import some
from fewfit.messages import InputError
from fewfit.reading.dialect import BLANK, Dialect
from fewfit.reading.grid import CellGrid
from fewfit.reading.limits import MAX_OTHER_ROWS, MAX_ROWS, check_extent
from fewfit.runtime import checkpoint, note

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "gb18030", "cp1252"]
_ENCODINGS += ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Statistics cannot judge a symbol such as Δ, or a lone character. In cp1252, these bytes would be no word.
_ONLY_GBK = re.compile(rb"[\xa1-\xa9][\xa1-\xfe]|(?<![A-Za-z])[\xb0-\xd7][\xa1-\xfe](?![A-Za-z])")
_HEAD, _HEAD_LINES = 2**21, 300  # the encoding and the dialect are judged from this much, for speed
_BLOCK = 500  # lines that are held as Python's strings at once


def read_text(path: Path, encoding: str | None, every_row: bool) -> CellGrid:
    codec = encoding or _detect_encoding(path)
    try:
        with path.open(encoding=codec) as file:
            head = file.read(_HEAD).lstrip("\ufeff")
            if re.match(r"\s*(<[!?]|<(html|table|meta)|[\[{]\s*[\[{\"])", head, re.IGNORECASE):
                raise InputError("This is HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
            dialect = Dialect(head.split("\n", _HEAD_LINES)[:_HEAD_LINES], every_row)
            # Counting refuses a large file far sooner than splitting it would.
            file.seek(0)
            filled = (line for line in file if line.strip(BLANK))
            check_extent(sum(1 for _ in islice(filled, MAX_ROWS + MAX_OTHER_ROWS + 1)), dialect.filled_width)
            file.seek(0)
            grid = _to_grid(dialect.split(line.lstrip("\ufeff") for line in file), dialect.delimiter)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            "The text cannot be read as {encoding}. Name its encoding, as in {setting.encoding:gbk}.",
            encoding=codec,
        ) from error
    if dialect.commented_out:
        starts = some(dialect.commented_out, 8)
        note("Some rows were skipped as comments. They begin with: {starts}.", starts=starts)
    if not encoding and not codec.startswith("utf"):
        note(
            "The text was read as {encoding}. If names look garbled, give the right encoding with "
            "{setting.encoding}, such as gbk, big5, shift_jis or cp1251.",
            encoding=codec,
        )
    return grid


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(_HEAD) + file.readline(_HEAD)
    words = _non_ascii(head)
    found = chardet.detect(words, max_bytes=_HEAD, include_encodings=_ENCODINGS, compat_names=False)
    if (codec := found["encoding"]) is None:
        raise InputError("This is not a table that can be read. Save it as CSV, xlsx, ods, mat or parquet.")
    if codec == "cp1252" and _ONLY_GBK.search(words) and "\ufffd" not in words.decode("gb18030", "replace"):
        return "gb18030"
    return "utf-8" if codec == "ascii" else codec


def _non_ascii(head: bytes) -> bytes:
    """Each word that is not ASCII, once. Digits and repeats would outweigh the few letters that matter."""
    if b"\0" in head:  # UTF-16 is recognised by the pattern of its zeros
        return head
    words = dict.fromkeys(word for word in re.split(rb"[\s,;]+", head) if not word.isascii())
    return b" ".join(words) + b" "


def _to_grid(records: Iterator[list[str]], delimiter: str) -> CellGrid:
    blocks, width = [], 0
    rows: list[int] = []
    fields: list[int] = []
    numbered = ((row, record) for row, record in enumerate(records, 1) if "".join(record).strip(BLANK))
    while block := list(islice(numbered, _BLOCK)):
        checkpoint()
        numbers, records_of_block = zip(*block, strict=True)
        rows += numbers
        fields += map(len, records_of_block)
        for record in records_of_block:
            while not record[-1].strip():
                record.pop()
        width = max(width, *map(len, records_of_block))
        check_extent(len(rows), width)
        padded = [record + [""] * (width - len(record)) for record in records_of_block]
        blocks.append(np.strings.strip(np.array(padded, StringDType())))
    cells = np.empty((len(rows), width), StringDType())
    for start in reversed(range(0, len(rows), _BLOCK)):
        filled = blocks.pop()
        cells[start : start + _BLOCK, : filled.shape[1]] = filled
    return CellGrid(cells, np.array(rows, np.intp), delimiter=delimiter, fields=np.array(fields, np.intp))
