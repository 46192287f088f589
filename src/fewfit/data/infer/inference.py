"""The detectors in their order. Each sees the table as the likelier answers to earlier doubts leave it."""

from dataclasses import replace

from fewfit.data.infer.ambiguous_cells import doubt_missing_codes
from fewfit.data.infer.design_columns import (
    WholePlotColumn,
    block_columns,
    bookkeeping_columns,
    coded_copies,
    numbered_factors,
    stored_results,
    unassigned_columns,
    whole_plot_column,
)
from fewfit.data.infer.doubt import Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.empty_cells import doubt_empty_cells
from fewfit.data.infer.groups import doubt_hidden_groups, doubt_unit
from fewfit.data.infer.identifiers import (
    doubt_analysis_labels,
    doubt_repeating_ids,
    doubt_row_counters,
    setting_numbers,
    useless_repeat_counters,
    useless_row_counters,
)
from fewfit.data.infer.kinds import Kind
from fewfit.data.infer.layout import has_open_columns_after_target
from fewfit.data.infer.leakage import doubt_likely_results, doubt_possible_results
from fewfit.data.infer.limit_flags import doubt_limit_flags
from fewfit.data.infer.order import doubt_row_order, doubt_timestamps
from fewfit.data.infer.outcomes import doubt_outcomes
from fewfit.data.infer.roles import note_left_out
from fewfit.messages import Message
from fewfit.runtime import checkpoint, note


def infer(draft: Draft) -> tuple[Draft, list[Doubt]]:
    """The draft with the likelier answer to every doubt, and those doubts."""
    doubts: list[Doubt] = []

    def assume(*found: Doubt | None) -> None:
        nonlocal draft
        checkpoint()
        for doubt in filter(None, found):
            doubts.append(doubt)
            draft = draft.assuming(doubt.likelier.keywords)

    def leave_out(names: list[str], why: Message = Kind.ID.label) -> None:
        nonlocal draft
        if names:
            note_left_out(why, names)
            draft = draft.assuming({"ignore": names})

    leave_out(stored_results(draft), Message("stored by Minitab from an earlier analysis"))
    used = [column.name for column in (*draft.inputs.columns, *draft.targets)]
    assume(*doubt_missing_codes(draft.whole, used))
    flags, copies = doubt_limit_flags(draft)
    assume(*flags)
    leave_out(copies, Message("flags of results that are already read as limits"))
    assume(*doubt_outcomes(draft))
    leave_out(bookkeeping_columns(draft), Message("a design's run order, point type or pattern"))
    leave_out(coded_copies(draft), Message("coded copies of other inputs"))
    if blocks := block_columns(draft):
        draft = draft.assuming({"block": blocks})
    if plots := whole_plot_column(draft):
        draft = _with_whole_plots(draft, plots)
        leave_out(plots.subplots, Message("subplots, whose own error is not modelled"))
    if factors := numbered_factors(draft):
        draft = draft.assuming({"settable": factors})
    leave_out(useless_row_counters(draft))
    leave_out(unassigned_columns(draft), Message("an orthogonal array's columns for errors or products"))
    assume(*doubt_row_counters(draft))
    leave_out(setting_numbers(draft), Message("only the number of a setting"))
    assume(doubt_analysis_labels(draft))
    assume(doubt_unit(draft))
    is_first_look = has_open_columns_after_target(draft)
    assume(doubt_likely_results(draft))
    leave_out(useless_repeat_counters(draft))
    assume(doubt_repeating_ids(draft))
    assume(*doubt_possible_results(draft, is_first_look))
    assume(*doubt_empty_cells(draft))
    if isinstance(time := doubt_timestamps(draft), str):
        draft = draft.assuming({"time": time})
    else:
        assume(time)
    assume(doubt_hidden_groups(draft))
    assume(doubt_row_order(draft))
    return draft, doubts


def _with_whole_plots(draft: Draft, plots: WholePlotColumn) -> Draft:
    stated, name = draft.stated, plots.name
    is_overruled = stated.says_groups and stated.by != [name]
    if is_overruled and name in stated.block:
        note(
            "The blocks of “{name}” hide the effect of {names}, which no block varies. To test it, give that "
            "column as the {setting.group} instead.",
            names=plots.fixed,
            name=name,
        )
        return draft
    if name in stated.block:
        note(
            "No block of “{name}” varies {names}, so the blocks are taken as a split plot's whole plots.",
            names=plots.fixed,
            name=name,
        )
    if not is_overruled:
        stated = replace(stated, block=[each for each in stated.block if each != name], group=plots.by)
    elif plots.fixed:
        note_left_out(Message("a design's whole plots"), [name])
    return replace(draft, stated=stated.adding({"ignore" if plots.fixed else "settable": [name]}))
