"""Join the X and y of `compare(X, y)`, which come apart as in scikit-learn, into one table."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from fewfit._utils.arguments import conformed
from fewfit.api.options import CompareOptions, InspectOptions
from fewfit.data.tables.table import as_frame
from fewfit.messages import InputError, Setting
from fewfit.options import Names
from fewfit.reading.cells import label
from fewfit.reading.names import column_names

Options = TypeVar("Options", bound=InspectOptions)


def with_named_target(options: Options) -> Options:
    """Return options whose target names columns of the data."""
    data, target = options.data, options.target
    if not _holds_values(target, data):
        return replace(options, target=conformed(target, Names | None, Setting("target")))
    if isinstance(data, str | os.PathLike):
        raise InputError("With a file, give the name of the target, and not its values.")
    frame, names = _joined(data, target)
    if isinstance(options, CompareOptions) and isinstance(options.test, tuple) and len(options.test) == 2:
        test, own = _joined(*options.test)
        test = test if set(own) == set(names) else test.rename(columns=dict(zip(own, names, strict=False)))
        options = replace(options, test=test)
    return replace(options, data=frame, target=names)


def _holds_values(target: Any, data: Any) -> bool:
    if isinstance(target, pd.Series | pd.DataFrame) or getattr(target, "ndim", 1) > 1:
        return True
    if isinstance(target, pd.Index | Mapping | set) or not pd.api.types.is_list_like(target):
        return False
    if not (isinstance(data, pd.DataFrame | Mapping | list | pd.Series) or hasattr(data, "shape")):
        return not all(isinstance(each, str | int) for each in target)
    frame, labels = as_frame(data), list(map(label, target))
    if len(set(labels)) == len(labels) and set(labels) <= set(column_names(frame)):
        return False
    return len(labels) == len(frame) or not all(isinstance(each, str) for each in target)


def _joined(X: Any, y: Any) -> tuple[pd.DataFrame, list[str]]:
    """Join the rows by position, and return the table with the names of its responses."""
    inputs, responses = as_frame(X), pd.DataFrame(y) if getattr(y, "ndim", 1) < 3 else as_frame(y)
    if len(inputs) != len(responses):
        raise InputError(
            "X has {rows} rows, but y has {count}. Give one value for each row.",
            rows=len(inputs),
            count=len(responses),
        )
    are_labelled = all(isinstance(each, pd.Series | pd.DataFrame) for each in (X, y))
    if are_labelled and not X.index.equals(y.index) and X.index.isin(y.index).any():
        raise InputError(
            "The indexes of X and y differ, so their rows may not belong together. Align them first."
        )
    names = column_names(responses)
    if all(name.isdecimal() for name in names):  # they have only positions
        names = ["target"] if len(names) == 1 else [f"target {at + 1}" for at in range(len(names))]
    frame = inputs.set_axis(column_names(inputs), axis=1)
    for name, (_, values) in zip(names, responses.set_axis(frame.index).items(), strict=True):
        if name in frame and not frame[name].equals(values):
            raise InputError(
                "X and y both have a column “{name}”, with different values. Rename one.", name=name
            )
        frame[name] = values
    return frame, names
