"""Makes one table from the variables of a MATLAB file."""

import math
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from fewfit._utils.formatting import some
from fewfit.messages import InputError, Message, Setting
from fewfit.reading import plain_matlab
from fewfit.reading.limits import check_bytes, check_shape
from fewfit.reading.raw import RawTable
from fewfit.runtime import note

matio = import_module("matio") if find_spec("matio") else plain_matlab

Variable: TypeAlias = np.ndarray | pd.DataFrame

_COMPRESSED = 15  # miCOMPRESSED, the tag of a compressed variable in a MAT-file
# A choice: a lone matrix of few rows and many more columns has its samples in columns. A note says so.
_FEW_ROWS, _MANY_COLUMNS = 20, 30
_CLASSES = re.compile(r"double|single|u?int\d+|logical|table|timetable|struct")
_OUTPUT_NAME = re.compile(
    r"(y|t|out|outputs?|targets?|labels?|response)(_?(train|test|data|\d))?|.*(output|target)s?",
    re.IGNORECASE,
)


def read_matlab(path: Path, variable: str | None) -> RawTable:
    """Read the variable that is named, or several, as in "X,y". A ' after a lone matrix transposes it."""
    listed = _list(path)
    wanted = list(dict.fromkeys(re.findall(r"[^\s,;，']+", variable or "")))
    roots = {name.split(".")[0] for name in wanted}
    found = _load(path, listed, roots if wanted and roots <= listed.keys() else set(listed))
    if not found:
        contents = [f"{name} ({_size(shape)} {kind})" for name, (shape, kind) in listed.items()]
        raise InputError(
            "No numeric table was found in this MATLAB file. It holds: {contents}.", contents=some(contents)
        )
    choices = some((f"{name} ({size})" for name, size in _sizes(found).items()), 40)
    if unknown := [name for name in wanted if name not in found]:
        raise InputError(
            "There is no matrix or table “{name}”. There are: {choices}.", name=unknown[0], choices=choices
        )

    names = wanted or _evident_choice(found)
    samples = _sample_count([found[name] for name in names], turn="'" in (variable or ""))
    if samples is None and wanted:
        counts = [Message("{name} has {count}", name=name, count=_length(found[name])) for name in names]
        raise InputError(
            "The variables must have the same number of samples, but {counts}. There are: {choices}.",
            counts=counts,
            choices=choices,
        )
    if samples is None:
        raise InputError(
            "Say which variables to read: {setting.variable:NAME} for one matrix, or "
            "{setting.variable:INPUTS,OUTPUT} for several with the same number of samples. There are: "
            "{choices}.",
            choices=choices,
        )
    check_shape(samples, sum(found[name].size // samples for name in names))
    turned = [name for name in names if len(found[name]) != samples]
    if len(names) == 1 and "'" in (variable or "") and len(set(found[names[0]].shape)) == 1:
        turned = names
    columns = RawTable.of(pd.concat([_as_frame(name, found[name], name in turned) for name in names], axis=1))
    note("MATLAB variables read: {names}, as {count} samples.", names=some(names), count=samples)
    lone = found[names[0]] if len(names) == 1 else None
    if isinstance(lone, np.ndarray) and len(lone) < lone.shape[1]:
        note(
            "If rows and columns are the wrong way round, transpose the matrix with {turned}.",
            turned=Setting("variable", f"{names[0]}'"),
        )
    return columns


def variable_sizes(path: Path) -> dict[str, str]:
    listed = _list(path)
    return _sizes(_load(path, listed, set(listed)))


def _list(path: Path) -> dict:
    return {name: entry for name, entry in matio.whosmat(str(path)).items() if name and name[:2] != "__"}


def _sizes(found: dict[str, Variable]) -> dict[str, str]:
    """Give each variable's size, with the likeliest table first."""
    names = sorted(
        found, key=lambda name: (min(found[name].shape) == 1, -max(found[name].shape), -found[name].size)
    )
    return {name: _size(found[name].shape) for name in names}


def _size(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def _load(path: Path, listed: dict, names: set[str]) -> dict[str, Variable]:
    usable = [name for name, (_, kind) in listed.items() if name in names and _CLASSES.fullmatch(kind)]
    check_bytes(sum(8 * math.prod(map(int, listed[name][0])) for name in usable))
    if any(listed[name][1] in ("table", "timetable", "struct") for name in usable):  # all listed as 1×1
        check_bytes(_unpacked_size(path))
    with warnings.catch_warnings(action="ignore"):  # about objects that are of no use here
        loaded = matio.load_from_mat(str(path), variable_names=usable) if usable else {}
    return dict(table for name in usable for table in _tables_in(name, loaded.get(name)))


def _unpacked_size(path: Path) -> int:
    """Add up the sizes that the file records, without unpacking it."""
    sizes: list[int] = []
    if plain_matlab.is_hdf5(path):
        with plain_matlab.open_hdf5(path) as store:
            store.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        return sum(sizes)
    with path.open("rb") as file:
        layout = "<II" if file.read(128).endswith(b"IM") else ">II"
        while len(tag := file.read(8)) == 8:
            kind, stored = struct.unpack(layout, tag)
            end = file.tell() + stored
            if kind == _COMPRESSED:
                tag = zlib.decompressobj().decompress(file.read(1024), 8)
            sizes.append(struct.unpack(layout, tag)[1])
            file.seek(end)
    return sum(sizes)


def _tables_in(name: str, value: object) -> Iterator[tuple[str, Variable]]:
    """Tables, matrices and vectors, including those in the fields of a struct."""
    if isinstance(value, pd.DataFrame):
        if value.size:
            yield name, value.reset_index(drop=isinstance(value.index, pd.RangeIndex))
    elif isinstance(value, np.ndarray):
        if value.dtype.names and value.size == 1:
            for field in value.dtype.names:
                yield from _tables_in(f"{name}.{field}", value[field].item())
        elif value.dtype.kind in "fiub" and value.ndim == 2 and value.size > 1:
            yield name, value


def _evident_choice(found: dict[str, Variable]) -> list[str]:
    """The only table, inputs with their output, or a vector for each column. In a workspace, nothing."""
    tables = [name for name, value in found.items() if isinstance(value, pd.DataFrame)]
    if tables:
        return tables if len(tables) == 1 else []
    if len(found) > 2 and any(min(value.shape) > 1 for value in found.values()):
        return []
    return sorted(
        found, key=lambda name: (-found[name].size, bool(_OUTPUT_NAME.fullmatch(name.split(".")[-1])))
    )


def _sample_count(variables: list[Variable], turn: bool) -> int | None:
    """The length that the variables share. A lone matrix has samples in rows, unless it is a flat strip."""
    if len(variables) == 1 and isinstance(variables[0], np.ndarray):
        rows, columns = variables[0].shape
        return columns if (rows < _FEW_ROWS and columns >= max(_MANY_COLUMNS, 2 * rows)) != turn else rows
    lengths = [
        {len(value)} if isinstance(value, pd.DataFrame) else set(value.shape) - {1} for value in variables
    ]
    shared = max(set.intersection(*lengths), default=0) if lengths else 0
    # Training and test inputs share only their few columns.
    return shared if shared >= _FEW_ROWS or shared in map(_length, variables) else None


def _length(variable: Variable) -> int:
    return len(variable) if isinstance(variable, pd.DataFrame) else max(variable.shape)


def _as_frame(name: str, value: Variable, turned: bool) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value.apply(lambda cells: cells.map(_unwrapped) if cells.dtype == object else cells)
    matrix = (value.T if turned else value).astype(float)
    width = matrix.shape[1]
    names = [name] if width == 1 else [f"{name}[{at + 1}]" for at in range(width)]
    return pd.DataFrame(matrix, columns=names)


def _unwrapped(cell: object) -> object:
    """Each text of a table's column is an array of its own."""
    while isinstance(cell, np.ndarray) and cell.size < 2:
        cell = cell.item() if cell.size else None
    return cell
