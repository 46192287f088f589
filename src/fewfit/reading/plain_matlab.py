"""The matrices and structs of a MATLAB file, by the two functions that mat-io has where it is installed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from fewfit.messages import InputError


def is_hdf5(path: str | Path) -> bool:
    """Say whether the file is HDF5, as one of version 7.3 is."""
    return scipy.io.matlab.matfile_version(str(path), appendmat=False)[0] == 2


def open_hdf5(path: str | Path) -> Any:
    try:
        import h5py
    except ImportError as error:
        raise InputError(
            "This MATLAB file is of version 7.3. In MATLAB, save a table with writetable(T, 'table.xlsx'), "
            "or numbers with save -v7. Or try pip install h5py, which is not ready-made for every version of "
            "Python."
        ) from error
    return h5py.File(path)


def whosmat(path: str) -> dict[str, tuple[tuple[int, ...], str]]:
    """Each variable's shape and class."""
    if is_hdf5(path):
        with open_hdf5(path) as store:
            return {
                name: (getattr(item, "shape", (1, 1))[::-1], _class(item))
                for name, item in store.items()
                if name[0] != "#"
            }
    with Path(path).open("rb") as file:
        variables = scipy.io.matlab.varmats_from_mat(file)
    found = {}
    for name, content in variables:
        try:
            ((_, shape, kind),) = scipy.io.whosmat(content)
        except TypeError:  # an object has no shape, and SciPy cannot tell its class
            name, shape, kind = "table", (1, 1), "table"
        found[name] = shape, kind
    return found


def load_from_mat(path: str, variable_names: Sequence[str]) -> dict[str, Any]:
    if any("table" in kind for name, (_, kind) in whosmat(path).items() if name in variable_names):
        raise InputError(
            "This file holds a MATLAB table or another object. In MATLAB, save the table with "
            "writetable(T, 'table.xlsx'), or save only its numbers. Or try pip install mat-io, which is not "
            "ready-made for every computer and version of Python."
        )
    if not is_hdf5(path):
        return scipy.io.loadmat(path, variable_names=variable_names)
    with open_hdf5(path) as store:
        return {name: _value(store[name]) for name in variable_names}


def _class(item: Any) -> str:
    kind = item.attrs.get("MATLAB_class", b"")
    return kind.decode() if isinstance(kind, bytes) else kind


def _value(item: Any) -> np.ndarray | None:
    """Return a variable as SciPy gives it. HDF5 holds a matrix transposed."""
    if isinstance(item, Mapping):  # a group
        struct = np.empty((1, 1), [(name, object) for name in item])
        for name in item:
            struct[name][0, 0] = _value(item[name])
        return struct if _class(item) == "struct" else None
    is_numeric = _class(item).startswith(("double", "single", "int", "uint", "logical"))
    return item[()].T if is_numeric and "MATLAB_empty" not in item.attrs else None
