"""Empty cells in a recipe, which may mean that none was added, or that the amount was not recorded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import some
from fewfit.data.infer.design import find_mixture
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.kinds import Kind
from fewfit.data.patterns import SIGNIFICANCE, f_test, filled, residuals, with_squares
from fewfit.data.tables.formats import empty_cells
from fewfit.data.tables.table import UNKNOWN
from fewfit.messages import Message
from fewfit.reading import parse_numbers

_FEWEST_CELLS = 2  # a choice: both empty and filled ones, without which the column shows nothing
_OFTEN = 0.1  # a choice: the share of empty cells from which they may be a habit, and not a few lapses
_MOST_TRIED = 40  # columns, which bounds the time

_Amounts = dict[str, tuple[Array, Flags]]  # by column: its numbers, and its empty cells


class _Signs(NamedTuple):
    for_zero: bool  # the results fit 0 clearly better than a typical amount
    against_zero: bool
    on_line: bool  # the filled rows, extended to 0, lead to the results of the empty ones


def doubt_empty_cells(draft: Draft) -> list[Doubt]:
    return [*_doubt_amounts(draft), *_doubt_categories(draft)]


def _doubt_categories(draft: Draft) -> list[Doubt]:
    """Controls are often left empty. If those rows' results are their own, that is assumed."""
    found, inputs = [], draft.inputs
    for column, codes in zip(inputs.columns, inputs.X.T, strict=True):
        name, empty = column.name, np.isnan(codes)
        if not column.categories or name in (draft.stated.blank or {}) or empty.sum() < _FEWEST_CELLS:
            continue
        # As the encoder fills them: with each category's share.
        flags = (codes[:, None] == np.arange(1, len(column.categories))).astype(float)
        flags[empty] = flags[~empty].mean(axis=0)
        terms = np.c_[with_squares(inputs.without([name]).X), flags]
        before, after = residuals(draft.y, terms), residuals(draft.y, np.c_[terms, empty])
        is_own = f_test(before, after, 1, len(codes) - terms.shape[1] - 2) < SIGNIFICANCE
        if is_own or empty.mean() >= _OFTEN:
            text = Message("There was none, as in a control")
            none = Choice(Message("If there was none"), text, {"blank": {name: "none"}})
            unknown = _not_recorded([name])
            question = Message("In “{name}”, does an empty cell mean that there was none?", name=name)
            evidence = Message(
                "It is empty in {count} of {total} rows.", count=int(empty.sum()), total=len(empty)
            )
            likelier = none if is_own else unknown
            found.append(Doubt("values", [name], question, evidence, (none, unknown), likelier, is_own))
    return found


def _doubt_amounts(draft: Draft) -> list[Doubt]:
    """One doubt for the columns where an empty cell probably means 0, and one for those where it may."""
    amounts = _amounts(draft)
    if not 0 < len(amounts) <= _MOST_TRIED:
        return []
    signs = {name: _signs(draft, name, amounts) for name in amounts}
    parts = _parts_of_total(draft, amounts)
    inputs = [name for name in amounts if name in draft.inputs.names]
    habitual = [name for name in inputs if not signs[name].against_zero and amounts[name][1].mean() >= _OFTEN]
    zero = [name for name in inputs if name in parts or (signs[name].for_zero and signs[name].on_line)]
    if zero:  # whoever leaves one amount empty does so with the others
        zero = [name for name in inputs if name in zero or name in habitual]
    rest = [name for name in amounts if name not in zero and (name in habitual or signs[name].for_zero)]
    groups = ((zero, True, True), (rest, False, any(signs[name].for_zero for name in rest)))
    return [_doubt(names, amounts, is_zero, must_ask) for names, is_zero, must_ask in groups if names]


def _amounts(draft: Draft) -> _Amounts:
    """Columns with empty cells, in which nobody wrote a 0. One amount that is added or not looks constant."""
    said, table, found = draft.stated, draft.table, {}
    constant = [name for name, kind in draft.kinds.items() if kind == Kind.CONSTANT and not said.inputs]
    gapped = np.isnan(draft.inputs.X).any(axis=0) & ~draft.inputs.categorical
    names = {*(name for name, has_gap in zip(draft.inputs.names, gapped, strict=True) if has_gap), *constant}
    names -= {*(said.blank or {}), *said.log, *said.ignore}
    for name in (name for name in table.names if name in names and table.frame[name].dtype.kind in "fO"):
        x, empty = parse_numbers(table.frame[name]).values, empty_cells(table.raw.cells(name))
        if min(empty.sum(), (x > 0).sum()) >= _FEWEST_CELLS and not (x <= 0).any() and not np.isinf(x).any():
            found[name] = x, empty
    return found


def _signs(draft: Draft, name: str, amounts: _Amounts) -> _Signs:
    x, empty = amounts[name]
    # The other columns' empty cells get an effect of their own, whatever they mean.
    gaps = [gap for other, (_, gap) in amounts.items() if other != name]
    terms = np.column_stack([with_squares(draft.inputs.without([name]).X), *gaps])
    typical = filled(x[:, None])[:, 0]
    as_typical, as_zero, as_either = (
        residuals(draft.y, np.column_stack([terms, *added]))
        for added in ([typical], [np.where(empty, 0, typical)], [typical, empty])
    )

    def is_better(first: Array, second: Array) -> bool:
        return f_test(second, first, 1, len(x) - terms.shape[1] - 3) < SIGNIFICANCE

    return _Signs(
        is_better(as_zero, as_typical), is_better(as_typical, as_zero), not is_better(as_either, as_zero)
    )


def _parts_of_total(draft: Draft, amounts: _Amounts) -> list[str]:
    """The inputs that add up to a constant once their empty cells are 0."""
    numbers, names = draft.inputs.numbers(), draft.inputs.names
    for at, name in enumerate(names):
        if name in amounts:
            numbers[amounts[name][1], at] = 0
    mixture = find_mixture(numbers)
    return [names[at] for at in mixture.parts] if mixture else []


def _not_recorded(names: Sequence[str]) -> Choice:
    keywords = {"blank": dict.fromkeys(names, UNKNOWN)}
    return Choice(Message("If not recorded"), Message("The value was not recorded"), keywords)


def _doubt(names: list[str], amounts: _Amounts, is_zero: bool, must_ask: bool) -> Doubt:
    question = Message("In {names}, does an empty cell mean that none was added?", names=some(names))
    evidence = Message(
        "No cell there says 0, and this many are empty: {counts}.",
        counts=some([f"{name} ({amounts[name][1].sum()})" for name in names]),
    )
    keywords = {"blank": dict.fromkeys(names, 0)}
    zero = Choice(Message("If none was added"), Message("None was added, so it is 0"), keywords)
    unknown = _not_recorded(names)
    return Doubt("values", names, question, evidence, (zero, unknown), zero if is_zero else unknown, must_ask)
