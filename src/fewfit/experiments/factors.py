"""The inputs of a study as the user describes them, and the space that they span."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import cell_text
from fewfit.data.infer.design import is_count, suggests_log_scale
from fewfit.data.schema import Column
from fewfit.data.statements.constraints import parse
from fewfit.data.tables.formats import Format
from fewfit.data.tables.percentages import has_percent_sign
from fewfit.messages import InputError
from fewfit.optimizer.space import Space, check_possible
from fewfit.reading import parse_numbers
from fewfit.reading.plan_sheet import PlannedInput

# A tuple is a range, such as (60, 90), (0.01, 100, "log") or (1, 5, "int"). A list holds categories.
Factors = Mapping[str, Any] | Sequence[str] | str

MOST_INPUTS = 50


class _Factor(NamedTuple):
    column: Column
    ends: tuple[float, float]
    kind: str  # of its range
    levels: Array


def read_factors(
    given: Factors, require: Sequence[str], lists_are_levels: bool
) -> tuple[tuple[Column, ...], Space, list[Array]]:
    """Return the inputs, their space, and the levels that were listed for each, of which a range has none."""
    pairs = (
        list(given.items())
        if isinstance(given, Mapping)
        else list(map(_named, [given] if isinstance(given, str) else given))
    )
    if not 0 < len(pairs) <= MOST_INPUTS:
        raise InputError(
            "A design takes 1 to {most} inputs, each given with {setting.input}.", most=MOST_INPUTS
        )
    factors = [_factor(str(name).strip(), value) for name, value in pairs]
    columns, ends, kinds, levels = zip(
        *map(_with_numbers, factors) if lists_are_levels else factors, strict=True
    )
    spanned = [
        Column(each.name, each.categories, format=replace(each.format, span=span))
        for each, span in zip(columns, ends, strict=True)
    ]
    constraints = tuple(constraint for text in require for constraint in parse(text, spanned))
    categorical = np.array([bool(column.categories) for column in columns])
    low, high = np.array(ends, float).T
    origins = np.where(np.array(kinds) == "log", 0, np.nan)
    space = Space(
        low, high, categorical, categorical | [column.whole for column in columns], constraints, origins
    )
    check_possible(space, [column.name for column in columns])
    return columns, space, list(levels)


def planned_inputs(columns: Sequence[Column], space: Space) -> tuple[PlannedInput, ...]:
    ends = zip(space.low.tolist(), space.high.tolist(), strict=True)
    return tuple(
        PlannedInput(column.name, "categories", column.categories)
        if column.categories
        else PlannedInput(
            column.name, "int" if column.whole else "log" if np.isfinite(origin) else "range", own
        )
        for column, own, origin in zip(columns, ends, space.origins, strict=True)
    )


def _named(text: str) -> tuple[str, str]:
    name, equals, value = text.replace("＝", "=").partition("=")
    if not (equals and name.strip()):
        raise InputError(
            "An input is written as temp=60:90 or solvent=water,ethanol, not “{text}”.", text=text
        )
    return name, value


def _factor(name: str, given: Any) -> _Factor:
    if isinstance(given, str):
        ends = tuple(part.strip() for part in re.split("[:：]", given))
        given = ends if len(ends) > 1 and not re.search("[,，、]", given) else re.split("[,，、]", given)
    if not isinstance(given, tuple):
        labels = tuple(dict.fromkeys(filter(None, (cell_text(each).strip() for each in given))))
        if len(labels) < 2:
            raise InputError("“{name}” needs a range such as 60:90, or at least two categories.", name=name)
        return _Factor(Column(name, labels), (0, len(labels) - 1), "", np.arange(len(labels), dtype=float))
    kind_of_range = ":".join(map(str, given[2:])).lower()
    if len(given) < 2 or kind_of_range not in ("", "int", "log"):
        raise InputError(
            "The range of “{name}” needs a low end and a high end. Only int or log may follow them.",
            name=name,
        )
    low, high = Column(name).limits(given[:2])
    low, high = (np.ceil(low), np.floor(high)) if kind_of_range == "int" else (low, high)
    if not -np.inf < low < high < np.inf or (kind_of_range == "log" and low <= 0):
        raise InputError("“{name}” needs two different ends, and both above zero on a log scale.", name=name)
    written = Format(percent=any(map(has_percent_sign, given[:2])))
    return _Factor(
        Column(name, whole=kind_of_range == "int", format=written), (low, high), kind_of_range, np.empty(0)
    )


def _with_numbers(factor: _Factor) -> _Factor:
    """Take levels such as 60, 70 and 80 as amounts."""
    levels = np.unique(parse_numbers(pd.Series(factor.column.categories, dtype=object)).values)
    if len(levels) < max(2, len(factor.levels)) or not np.isfinite(levels).all():
        return factor
    column = Column(factor.column.name, whole=is_count(levels))
    return _Factor(
        column, (levels[0], levels[-1]), "log" if levels[0] > 0 and suggests_log_scale(levels) else "", levels
    )
