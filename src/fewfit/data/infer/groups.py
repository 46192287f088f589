"""Rows that belong together, and so must not be on both sides of a split: units, recipes and near-repeats."""

import re
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import cell_text, some
from fewfit.data.infer.design import MOST_LEVELS, design_kind, find_mixture
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.kinds import Kind, has_unit, is_named_as_repeat, is_named_as_time, is_named_as_unit
from fewfit.data.infer.repeats import TIGHT, fills_grid, material_columns, near_repeats, recipe_columns
from fewfit.data.infer.roles import Inputs
from fewfit.data.patterns import (
    MOST_SPAN,
    count_distinct,
    filled,
    is_consecutive,
    labels,
    level_counts,
    pooled_deviation,
)
from fewfit.data.schema import categories_of
from fewfit.data.structure import NEAR_REPEATS, Grouping
from fewfit.data.tables.table import Table
from fewfit.messages import Message
from fewfit.reading import category_codes

# Tuned: benchmarks/questions.py --constants varies these.
_FEWEST_NAMED, _FEWEST_UNNAMED = 3, 5  # units, with and without the name of an id; a factor has fewer levels
_REPEATED_NAMED, _REPEATED_UNNAMED = 0.1, 0.5  # the least share of rows that repeat an id, likewise
_MOST_BLANK = 0.1  # the share of rows that may lack an id, or an input of a recipe
_STRETCHES_PER_GROUP = 1.2  # fewer than this on average, if each group's rows stand together
_FEWEST_FIXED = 2  # inputs that are constant within a unit, and so make it likelier than a factor
_LEAST_SERIAL = 100  # serial numbers that do not start at 0 or 1 lie above this
_MOST_UNEVEN = 2  # the largest unit's rows over the median unit's, if units do not stand together
_RECIPES_PER_MATERIAL = 1.5  # with more, the materials are the groups
_RUNS_PER_MATERIAL = 2  # fewer on average, though several papers may have used one material

_LABELS = (Kind.ID, Kind.NUMBER, Kind.CATEGORY, Kind.TEXT)
_CODE = re.compile(r".*\d\D?|[A-Za-z]")


def group_rows(draft: Draft) -> tuple[Grouping, Indices] | None:
    """The grouping by the columns that `group` names, and a label for each row."""
    names, inputs = draft.stated.by, draft.inputs
    if not names:
        return None
    if names == [NEAR_REPEATS] and NEAR_REPEATS not in draft.whole.names:
        groups = _near_repeats(draft)
        return Grouping("near-repeats", (NEAR_REPEATS,), int(groups.max()) + 1), groups
    groups = labels(np.column_stack([codes_of(draft.table, name) for name in names]))
    is_recipe = len(names) > 1 and set(names) <= set(inputs.names) - set(draft.stated.block)
    return Grouping("recipe" if is_recipe else "id", tuple(names), int(groups.max()) + 1), groups


def _near_repeats(draft: Draft) -> Indices:
    """An answer may have left out a column without which the clusters do not show."""
    frame, inputs = draft.table.frame, draft.inputs
    ignored = [name for name in draft.stated.ignore if frame[name].dtype.kind in "fiu"]
    found = near_repeats(inputs.X, inputs.categorical)
    if found is None and ignored:
        widened = Inputs.of(draft.table, [*inputs.names, *ignored])
        found = near_repeats(widened.X, widened.categorical)
    return labels(inputs.X if found is None else found)


def _is_designed(X: Array) -> bool:
    """Whether these columns are one design, which is crossed with another."""
    settings = np.unique(X, axis=0)
    return design_kind(settings, bool(find_mixture(settings))) != "none"


def _are_materials(X: Array, columns: list[int]) -> bool:
    """Whether they are no design, and their rows stand together or several many-valued columns agree."""
    own, groups = X[:, columns], labels(X[:, columns])
    is_crossed = fills_grid(np.c_[groups, labels(np.delete(X, columns, axis=1))])
    if len(columns) == X.shape[1] or _is_designed(own) or (is_crossed and find_mixture(own)):
        return False
    counts = level_counts(own)
    in_runs = np.count_nonzero(np.diff(groups)) < _RUNS_PER_MATERIAL * (groups.max() + 1)
    return bool(in_runs or np.sum(counts > max(MOST_LEVELS, groups.max() / 2)) > 2)


def codes_of(table: Table, name: str) -> Array:
    """A number for each cell: equal for cells that are spelt alike, and NaN for a blank."""
    cells = table.frame[name]
    if cells.dtype.kind in "fiu":
        return cells.to_numpy(float, na_value=np.nan)
    return np.array(category_codes(cells.tolist(), categories_of(cells)))


def follow_each_other(groups: Array | Indices) -> bool:
    """Whether each group's rows stand together. In a log, a group that keeps returning is never new."""
    known = groups[~np.isnan(groups)]
    return bool(np.count_nonzero(np.diff(known)) < _STRETCHES_PER_GROUP * len(np.unique(known)))


@dataclass(frozen=True)
class _Candidate:
    """A column whose values repeat. It may be the id of a unit that was measured several times."""

    name: str
    codes: Array
    is_named: bool  # like an id
    fixed: int  # the number of other inputs that hardly vary within a unit

    @property
    def count(self) -> int:
        return len(np.unique(self.codes[~np.isnan(self.codes)]))

    @property
    def merit(self) -> tuple[bool, int, bool, int]:
        """A lot ranks above its wafers, since it has inputs of its own and its rows stand together."""
        return self.is_named, self.fixed, follow_each_other(self.codes), -self.count


def doubt_unit(draft: Draft) -> Doubt | None:
    """A doubt about the one column that is most like the id of a unit."""
    if draft.stated.says_groups:
        return None
    candidates = filter(None, (_candidate(draft, name) for name in draft.kinds if name not in draft.named))
    if not (best := max(candidates, key=lambda each: each.merit, default=None)):
        return None
    name, kind, others = best.name, draft.kinds[best.name], len(draft.inputs.without([best.name]).columns)
    if not others:  # nothing would be left to predict from
        return None
    # With as few values as a factor has, it must fix all the other inputs but one.
    needed = _FEWEST_FIXED if best.count > MOST_LEVELS else max(_FEWEST_FIXED, others - 1)
    is_likely = best.is_named or best.fixed >= needed
    if not follow_each_other(best.codes):  # the machines or shifts of a log
        if draft.stated.time or draft.stated.ordered:
            return None
        is_likely &= draft.stated.unordered or not draft.timeline()
    shown = [cell_text(cell, 20) for cell in draft.table.frame[name].dropna().unique()[:3]]
    text = Message("They name batches, specimens or the like, and I will predict for new ones")
    choices = [new := Choice(Message("For new ones"), text, {"group": [name]})]
    # Its units would otherwise be found again, as clusters of the inputs.
    parted = {"ungrouped": True} if is_likely else {}
    if name in draft.inputs.names:
        role, text = "category", Message("They name kinds, and I will predict only for these")
    else:
        role, text = "ignore", Message("I will predict only for these, so leave the column out")
    choices.append(Choice(Message("For these"), text, {role: [name], **parted}))
    if name in draft.inputs.names and kind != Kind.CATEGORY:
        text = Message("They are amounts, so a value between them makes sense")
        choices.append(Choice(Message("If a quantity"), text, {"settable": [name]}))
    question = Message(
        "“{name}” has values such as {values}. What do they stand for?", name=name, values=shown
    )
    evidence = Message(
        "Its {count} values repeat, as they do when a batch or a specimen is measured several times.",
        count=best.count,
    )
    return Doubt("groups", [name], question, evidence, choices, new if is_likely else choices[-1])


def _candidate(draft: Draft, name: str) -> _Candidate | None:
    cells, is_named = draft.table.frame[name], is_named_as_unit(name)
    if draft.kinds[name] not in _LABELS or is_named_as_repeat(name) or has_unit(name):
        return None
    least_repeated = _REPEATED_NAMED if is_named else _REPEATED_UNNAMED
    if cells.isna().mean() > _MOST_BLANK or cells.duplicated().mean() < least_repeated:
        return None
    codes, is_number = codes_of(draft.table, name), cells.dtype.kind in "fiu"
    levels = np.unique(codes[~np.isnan(codes)])
    if len(levels) < (_FEWEST_NAMED if is_named else _FEWEST_UNNAMED) or (levels % 1).any():
        return None
    in_blocks = follow_each_other(codes)
    if is_number and not (is_named or _are_serial_numbers(name, codes, in_blocks)):
        return None
    X, units = filled(draft.inputs.without([name]).X), labels(codes)
    fixed = sum(pooled_deviation(x, units) <= TIGHT * x.std() for x in X.T)
    if is_number and not is_named and fixed and not is_consecutive(codes):  # an amount in a recipe
        return None
    # A factor has a few numbers or words such as ethanol and water, which are mixed with other factors.
    if is_number:
        is_coded = len(levels) > MOST_LEVELS or X.shape[1] == 1
    else:
        is_coded = all(map(_CODE.fullmatch, categories_of(cells)))
    if not (is_named or is_coded or fixed or in_blocks):
        return None
    return _Candidate(name, codes, is_named, int(fixed))


def _are_serial_numbers(name: str, codes: Array, in_blocks: bool) -> bool:
    """Whether they are large numbers that each mark one block of rows, or run 1, 2, 3 and so on."""
    levels, sizes = np.unique(codes[~np.isnan(codes)], return_counts=True)
    # A factor's levels move in round steps, such as 5 or 20.
    if is_named_as_time(name) or levels[-1] > 2**53 or np.gcd.reduce(np.diff(levels).astype(np.int64)) != 1:
        return False
    if levels[0] > 1:
        return bool(in_blocks and levels[0] > _LEAST_SERIAL)
    is_even = sizes.max() <= _MOST_UNEVEN * np.median(sizes)  # a count has common and rare values
    return bool(levels[0] >= 0 and levels[-1] < MOST_SPAN * len(levels) and (in_blocks or is_even))


def doubt_hidden_groups(draft: Draft) -> Doubt | None:
    """Groups that no column names, from the inputs' values alone."""
    inputs, said = draft.inputs, draft.stated
    if said.says_groups or said.time or said.ordered or len(inputs.columns) < 2 or fills_grid(inputs.X):
        return None
    whole = ~np.isnan(inputs.X).any(axis=1)
    rows = whole if whole.mean() >= 1 - _MOST_BLANK else slice(None)
    X = inputs.X[rows]
    recipe, material = recipe_columns(X), material_columns(X)

    def count(columns: list[int]) -> int:
        return count_distinct(X[:, columns])

    is_coarser = len(material) > 2 and count(recipe or material) > _RECIPES_PER_MATERIAL * count(material)
    if material and (is_coarser or not recipe) and _are_materials(X, material):
        names = group = [inputs.names[at] for at in material]
        question = Message("Will you predict for new materials, or only for those in the table?")
        evidence = Message(
            "The rows hold only {count} different sets of {names}, as in a table compiled from papers.",
            count=count(material),
            names=some(names, 8),
        )
    elif recipe:
        if _is_designed(X[:, recipe]):
            return None
        names = group = [inputs.names[at] for at in recipe]
        question = Message("Will you predict for new recipes, or only for more rows of those in the table?")
        evidence = Message(
            "Several rows have the same {names} while another input varies.", names=some(names, 8)
        )
    elif near_repeats(inputs.X, inputs.categorical) is not None:
        names, group = [], [NEAR_REPEATS]
        question = Message("Will you predict for new batches or settings, or only for more rows like these?")
        evidence = Message("The rows lie in tight clusters, as the samples of a batch do.")
    else:
        return None
    new = Choice(Message("For new ones"), Message("New ones"), {"group": group})
    known = Choice(Message("For these"), Message("Only more rows of these"), {"ungrouped": True})
    return Doubt("groups", names, question, evidence, (new, known), new)
