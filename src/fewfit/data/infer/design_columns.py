"""The columns that Minitab, Design-Expert and JMP write beside a design's factors."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import cell_text
from fewfit.data.infer.design import has_few_levels, is_orthogonal_array
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.estimates import stored_columns
from fewfit.data.infer.groups import codes_of
from fewfit.data.infer.kinds import Kind
from fewfit.data.patterns import count_distinct, is_consecutive, labels
from fewfit.reading import is_missing

# In English, Chinese and German.
_BOOKKEEPING = re.compile(
    r"(std|standard|run)[\W_]*order|(pt|point|space|build)[\W_]*type|cent(er|re)[\W_]*(pt|point)"
    r"|标准[顺次]?序|运行[顺次]?序|点类型|中心点|stdrfolge|dlaufrfolg|punkttyp|ztrlpunkt",
    re.IGNORECASE,
)
_SHORT_ORDER = re.compile(r"std\.?|run", re.IGNORECASE)  # these count only in such a program's table
_PATTERN = re.compile(r"pattern|模式|muster", re.IGNORECASE)
_SIGNS = re.compile(r"[-+−0-9aA]{2,}")  # one for each factor
_BLOCK = re.compile(r"((random|design)[\W_]*)?(blocks?|blk)|(随机)?区组|blöcke", re.IGNORECASE)
_WHOLE_PLOTS = re.compile(r"(whole|main)[\W_]*plots?([\W_]*(no|id)\.?)?|[整主]区号?", re.IGNORECASE)
_SHORT_PLOTS = re.compile(r"wp|groups?", re.IGNORECASE)  # Minitab's and Design-Expert's
_SUBPLOTS = re.compile(r"sub[\W_]*plots?|[子副]区号?", re.IGNORECASE)
# The columns of an orthogonal array that no factor was given: empty ones, and those kept for a product.
_UNASSIGNED = re.compile(
    r"([A-Z]\W*)?(dummy|(empty|blank|error)([\W_]*col(umn)?)?|空列|(空白|误差|虚拟)[列项]?)[\W_]*\d*\W*|.+[×*].+",
    re.IGNORECASE,
)
_BLOCK_LABEL = re.compile(r"\D*\d{1,2}|(\w+ )?([A-Za-z]|[IVX]+)")
_POINT_TYPES = {-1, 0, 1, 2, 3}
# These say what the values must look like, beside a name or a column that already points to their job. They
# are choices, and are wide so that a few mistyped or rounded cells do not matter.
_DISTINCT_ORDERS = 0.9  # the share of different values in a run order
_LARGEST_CODE = 3  # a rotatable composite design of six factors has its axial runs at ±2.83
_CODE_ASYMMETRY = 0.02  # between the lowest code and the highest, as in −1.68 and 1.682


def bookkeeping_columns(draft: Draft) -> list[str]:
    """Run orders, point types and patterns. Both the name and the values must be such a program's."""
    found = []
    for column, x in zip(draft.inputs.columns, draft.inputs.X.T, strict=True):
        name, known = column.name, x[~np.isnan(x)]
        if name in draft.named:
            continue
        if _BOOKKEEPING.fullmatch(name):
            is_order = not (known % 1).any() and len(set(known)) > _DISTINCT_ORDERS * len(known)
            found += [name] * (bool(column.categories) or is_order or set(known) <= _POINT_TYPES)
        elif _SHORT_ORDER.fullmatch(name) and _is_worksheet(draft):
            found += [name] * (not column.categories and not (known % 1).any() and is_consecutive(x))
        elif _PATTERN.fullmatch(name):
            cells = (cell_text(cell).strip() for cell in draft.table.raw.cells(name) if not is_missing(cell))
            # A spreadsheet turns a centre point's 000 into 0.
            found += [name] * all(_SIGNS.fullmatch(cell) or cell == "0" for cell in cells)
    return found if len(found) < len(draft.inputs.columns) else []


def _is_worksheet(draft: Draft) -> bool:
    names = draft.whole.names
    short = list(filter(_SHORT_ORDER.fullmatch, names))
    return any(map(_BOOKKEEPING.fullmatch, names)) or len(short) > 1


def stored_results(draft: Draft) -> list[str]:
    """What Minitab stored of an earlier analysis."""
    return [name for name in stored_columns(draft.whole.names) if name in draft.open_inputs]


def numbered_factors(draft: Draft) -> list[str]:
    """Factors with levels such as 1 and 2. They are no counters, since the program writes its own."""
    inputs = draft.inputs
    few = has_few_levels(inputs.X) & ~inputs.categorical & _is_worksheet(draft)
    return [
        name
        for name, x, is_few in zip(inputs.names, inputs.X.T, few, strict=True)
        if is_few and name not in draft.named and draft.kinds.get(name) == Kind.NUMBER
        if is_consecutive(x)
        and np.nanmin(x) == 1
        and np.ptp(np.unique(x[~np.isnan(x)], return_counts=True)[1]) <= 1
    ]


def block_columns(draft: Draft) -> list[str]:
    """Columns that are both named and numbered as blocks. A block's size or material is a factor."""
    said, inputs = draft.stated, draft.inputs
    taken = {*said.settable, *said.block, *said.log, *said.by}
    return [
        column.name
        for column, x, is_few in zip(inputs.columns, inputs.X.T, has_few_levels(inputs.X), strict=True)
        if _BLOCK.fullmatch(column.name) and column.name not in taken and is_few and len(inputs.columns) > 1
        if (
            all(map(_BLOCK_LABEL.fullmatch, column.categories))
            if column.categories
            else is_consecutive(x) and np.nanmin(x) <= 1
        )
    ]


def unassigned_columns(draft: Draft) -> list[str]:
    """Find the columns of an orthogonal array that are no factors. A product's must be that of two others."""
    inputs = draft.inputs
    names = list(filter(_UNASSIGNED.fullmatch, draft.open_inputs))
    if not 0 < len(names) < len(inputs.names) or not is_orthogonal_array(inputs.X):
        return []
    pairs = [labels(np.column_stack(pair)) for pair in combinations(inputs.without(names).X.T, 2)]
    products = {name: inputs.by_name[name] for name in names if re.search("[×*]", name)}
    factors = [name for name, x in products.items() if not any(_is_fixed(x, each) for each in pairs)]
    return [name for name in names if name not in factors]


class WholePlotColumn(NamedTuple):
    name: str
    by: list[str]  # with the blocks, if its labels start again in each
    fixed: list[str]  # the factors that never change within a plot. With none, it is itself that factor.
    subplots: list[str]  # the columns that number a third level


def whole_plot_column(draft: Draft) -> WholePlotColumn | None:
    """Find the column that marks a split plot's whole plots.

    Blocks within which a factor never changes are whole plots too: as blocks, they would take its effect.
    """
    said = draft.stated
    for name in (*draft.kinds, *said.by[:1] * (len(said.by) == 1), *said.block):
        is_block, is_named = name in said.block, bool(_WHOLE_PLOTS.fullmatch(name))
        is_taken = name in draft.named and name not in said.by
        if not is_block and (is_taken or not (is_named or _SHORT_PLOTS.fullmatch(name))):
            continue
        codes, others = codes_of(draft.table, name), draft.inputs.without([name, *said.block])
        recurring = [
            each
            for each in said.block
            if not is_block and not _is_fixed(codes_of(draft.table, each), labels(codes))
        ]
        plots = labels(np.column_stack([codes, *(codes_of(draft.table, each) for each in recurring)]))
        if not 1 < plots.max() + 1 < len(plots) or not others.columns:
            continue
        fixed = [at for at, x in enumerate(others.X.T) if _is_fixed(x, plots)]
        # WP may be whey protein. Outside such a program's table, its plots must repeat a setting.
        are_repeated = name == "WP" and count_distinct(others.X[:, fixed]) < count_distinct(codes)
        if (is_named and recurring) or (
            fixed and (is_block or is_named or _is_worksheet(draft) or are_repeated)
        ):
            subplots = [
                each
                for each, x in others.by_name.items()
                if _SUBPLOTS.fullmatch(each)
                and each not in draft.named
                and _is_fixed(plots.astype(float), labels(x))
            ]
            return WholePlotColumn(name, [*recurring, name], [others.names[at] for at in fixed], subplots)
    return None


def _is_fixed(x: Array, plots: Indices) -> bool:
    known = ~np.isnan(x)
    return len(set(x[known])) > 1 and count_distinct(np.c_[plots, x][known]) == count_distinct(plots[known])


def coded_copies(draft: Draft) -> list[str]:
    """Factors in coded units, such as −1, 0 and 1, that the table also has in real units."""
    inputs = draft.inputs
    factors = np.flatnonzero(has_few_levels(inputs.X) & ~inputs.categorical)
    coded = [at for at in factors if _is_coded(inputs.X[:, at])]
    real = np.setdiff1d(factors, coded)
    return [
        inputs.names[at]
        for at in coded
        if inputs.names[at] not in draft.named
        and any(_is_coding_of(*inputs.X.T[[at, other]]) for other in real)
    ]


def _is_coded(x: Array) -> bool:
    low, high = np.nanmin(x, initial=0), np.nanmax(x, initial=0)
    return bool(0 < high <= _LARGEST_CODE and np.isclose(low, -high, rtol=_CODE_ASYMMETRY))


def _is_coding_of(coded: Array, real: Array) -> bool:
    """Whether their levels match one to one, in order. Runs that were added later may lack a code."""
    known = ~np.isnan(coded + real)
    if 2 * known.sum() < len(known) or (labels(coded[known]) != labels(real[known])).any():
        return False
    steps = np.diff(real[known][np.argsort(coded[known])])
    return bool((steps >= 0).all() or (steps <= 0).all())
