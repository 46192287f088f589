"""Tells counters of runs and repeats, and other ids, from factors that happen to run 1, 2, 3…"""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import some
from fewfit.data.infer.design import MOST_LEVELS, design_kind, has_few_levels
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.kinds import Kind, has_unit, is_named_as_repeat, is_named_as_time
from fewfit.data.infer.order import serial_dependence
from fewfit.data.infer.repeats import ROWS_PER_GROUP
from fewfit.data.patterns import (
    SIGNIFICANCE,
    count_distinct,
    cubic,
    f_test,
    is_consecutive,
    is_nearly_unique,
    labels,
    level_counts,
    pooled_deviation,
    residuals,
    with_squares,
    within,
)
from fewfit.messages import Message

# Tuned: benchmarks/questions.py --constants varies these.
_FEWEST_RUNS = 8  # in fewer rows, a column that runs 1, 2, 3 is taken for a factor
_REPEAT_SCATTER = 0.5  # the target's standard deviation among repeats, over its whole one

_FEWEST_SETTINGS = 4  # a choice: two factors of two levels
_ANALYSIS = re.compile(
    r"(data|cv|k)?[\W_]*(cluster|slice|fold|split|subset|partition)|train[\W_]*test|聚类", re.IGNORECASE
)
_SETTING = re.compile(
    r"treat|trt|setting|condition|run|trial|exp|test|mix|group|combi|point|no|nr|id|#|号|组|处理|方案|工况",
    re.IGNORECASE,
)
_MOST_TRIED = 12  # columns that are tried as counters of repeats, which bounds the time
_FIRST_NUMBERS = (0, 1, 2)  # as programs count, as people do, and a sheet's row under its header


def useless_row_counters(draft: Draft) -> list[str]:
    """Row counters that predict nothing. They are left out without a question.

    In a design the factors account for the order of the runs, and in a log the time does.
    """
    if not (counters := _row_counters(draft)):
        return []
    others = draft.inputs.without(counters).X
    factors = others[:, has_few_levels(others)]
    if design_kind(factors, False) == "balanced" or draft.stated.time or draft.stated.ordered:
        return list(counters)
    in_log = serial_dependence(others, draft.y) == "strong"
    return [
        name
        for name, x in counters.items()
        if (in_log and not is_named_as_time(name)) or not _predicts(x, others, draft.y)
    ]


def doubt_row_counters(draft: Draft) -> list[Doubt]:
    """Row counters that do predict. One may be an age or a diameter, or the table may be sorted."""
    counters = {name: x for name, x in _row_counters(draft).items() if not is_named_as_time(name)}
    labels = [name for name, x in counters.items() if draft.kinds[name] == Kind.ID and is_consecutive(x)]
    evidence = Message("It looks like a row's number, and yet it helps to predict the target.")
    found = ((labels, True), ([name for name in counters if name not in labels], False))
    return [_doubt(names, evidence, likely) for names, likely in found if names]


def useless_repeat_counters(draft: Draft) -> list[str]:
    """Columns such as `Replicate`, which count the rows of a setting and predict nothing."""
    return [
        name
        for name, x, settings in _repeating(draft)
        if is_named_as_repeat(name) and not _shifts_repeats(x, settings, draft.y)
    ]


def setting_numbers(draft: Draft) -> list[str]:
    """Columns such as `Treatment`, which count 1, 2, 3 through the settings of the other inputs."""
    numbers = {
        name: x for name, x in _open_numbers(draft).items() if is_consecutive(x) and not is_nearly_unique(x)
    }
    for name, x in list(numbers.items())[:_MOST_TRIED]:
        others = draft.inputs.without([name]).X
        count = len(np.unique(x))
        # An input with as many levels would do as a number too, and nothing would tell the two apart.
        is_finer = count >= _FEWEST_SETTINGS and others.shape[1] > 1 and level_counts(others).max() < count
        is_possible = is_finer and _SETTING.search(name)
        if is_possible and count_distinct(others) == count == count_distinct(np.c_[others, x]):
            return [name]
    return []


def doubt_analysis_labels(draft: Draft) -> Doubt | None:
    """Columns that an earlier analysis left behind, such as its clusters or its folds."""
    names = [name for name, x in draft.open_inputs.items() if _ANALYSIS.fullmatch(name) and _are_whole(x)]
    if not 0 < len(names) < len(draft.inputs.columns):
        return None
    return _doubt(names, Message("It is named like a label from an earlier analysis."), likely=True)


def doubt_repeating_ids(draft: Draft) -> Doubt | None:
    """Whole numbers that repeat and are named like ids, or that count the repeats of each setting."""
    repeating = _repeating(draft)
    names = [name for name, _, _ in repeating if draft.kinds[name] == Kind.ID]
    coded = [
        (name, x, settings) for name, x, settings in repeating if is_consecutive(x) and np.nanmin(x) == 1
    ]
    if len(coded) == 1 and not names:  # among several such columns, they are a design's codes
        name, x, settings = coded[0]
        names = [name] if _counts_repeats(x, settings, draft.y) else []
    if not 0 < len(names) < len(draft.inputs.columns):
        return None
    return _doubt(names, Message("It looks like the number of a run, a sample or a repeat."), likely=True)


def _open_numbers(draft: Draft) -> dict[str, Array]:
    """The inputs that could be ids: whole numbers with no unit and no stated role."""
    numbers = set(compress(draft.inputs.names, ~draft.inputs.categorical))
    whole = {name: x for name, x in draft.open_inputs.items() if name in numbers and _are_whole(x)}
    return {name: x for name, x in whole.items() if not has_unit(name)}


def _are_whole(x: Array) -> bool:
    return not (x % 1 > 0).any()


def _row_counters(draft: Draft) -> dict[str, Array]:
    unique = {name: x for name, x in _open_numbers(draft).items() if is_nearly_unique(x)}
    named = {name: x for name, x in unique.items() if draft.kinds[name] == Kind.ID}
    counting = {
        name: x
        for name, x in unique.items()
        if len(x) >= _FEWEST_RUNS
        and is_consecutive(x)
        and (np.nanmin(x) in _FIRST_NUMBERS or not (np.diff(x) < 0).any())
    }
    # In a uniform design, every factor takes each of the values 1 to n once.
    return next((each for each in (named | counting, named) if len(each) < len(draft.inputs.columns)), {})


def _predicts(x: Array, others: Array, y: Array) -> bool:
    """Whether x adds to what the other columns explain of y, as a straight line or as a cubic."""
    known = ~np.isnan(x)
    x, y, terms = x[known], y[known], with_squares(others[known])
    before, left = residuals(y, terms), len(y) - terms.shape[1] - 1
    return any(
        f_test(before, residuals(y, np.c_[terms, cubic(x)[:, -degree - 1 : -1]]), degree, left - degree)
        < SIGNIFICANCE
        for degree in (1, 3)
    )


def _repeating(draft: Draft) -> list[tuple[str, Array, Indices]]:
    """Each column of whole numbers that repeat, with the settings of the other inputs."""
    found = {
        name: x
        for name, x in _open_numbers(draft).items()
        if not is_nearly_unique(x)
        and (draft.kinds[name] == Kind.ID or (np.nanmin(x) == 1 and np.nanmax(x) <= MOST_LEVELS))
    }
    if len(draft.inputs.columns) < 2 or len(found) > _MOST_TRIED:
        found = {name: x for name, x in found.items() if draft.kinds[name] == Kind.ID and len(found) > 1}
    return [(name, x, labels(draft.inputs.without([name]).X)) for name, x in found.items()]


def _shifts_repeats(x: Array, settings: Indices, y: Array) -> bool:
    """Whether the target depends on the number x among the rows of one setting."""
    scatter, repeats = within(y, settings), labels(x)
    added = int(repeats.max())
    left = len(y) - settings.max() - 1 - added
    return f_test(scatter, within(scatter, repeats), added, left) < SIGNIFICANCE


def _counts_repeats(x: Array, settings: Indices, y: Array) -> bool:
    """Whether x takes each value once within a setting, the setting's rows agree, and x has no effect."""
    count = settings.max() + 1
    if not 3 <= count <= len(x) / ROWS_PER_GROUP or count_distinct(np.c_[settings, x]) < len(x):
        return False
    return pooled_deviation(y, settings) < _REPEAT_SCATTER * y.std() and not _shifts_repeats(x, settings, y)


def _doubt(names: Sequence[str], evidence: Message, likely: bool) -> Doubt:
    question = Message("Are {names} quantities, or do they only number the rows?", names=some(names))
    if len(names) == 1:
        question = Message("Is “{name}” a quantity, or does it only number the rows?", name=names[0])
    case = Message("If a quantity")
    settable = Choice(case, Message("A quantity that I can set"), {"settable": names})
    measured = Choice(case, Message("A quantity that I cannot set"), {"measured": names})
    label = Choice(Message("If not"), Message("Only a number or a label"), {"ignore": names})
    return Doubt(
        "inputs", names, question, evidence, (settable, measured, label), label if likely else settable
    )
