"""Reads the bytes of a file, as engineers save it, as named columns of cells."""

from fewfit.reading.cells import category_codes, clean_text, is_missing, name_key, to_number
from fewfit.reading.files import read_cells
from fewfit.reading.names import find_column, find_columns
from fewfit.reading.numbers import parse_numbers
from fewfit.reading.raw import RawTable
