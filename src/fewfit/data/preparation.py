"""Makes a dataset from a table and the user's words, with the doubts that only the user can resolve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Indices
from fewfit._utils.formatting import cell_text, some
from fewfit._utils.threads import serial_math
from fewfit.data.dataset import Dataset
from fewfit.data.infer.ambiguous_cells import doubt_commas
from fewfit.data.infer.arrays import infer_structure
from fewfit.data.infer.bounds import bounds_of
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import MIN_ROWS, Draft
from fewfit.data.infer.groups import codes_of, group_rows
from fewfit.data.infer.inference import infer
from fewfit.data.infer.mistyped_cells import doubt_typos
from fewfit.data.infer.roles import note_left_out
from fewfit.data.infer.sideways import check_upright
from fewfit.data.run_sheet import RunSheet
from fewfit.data.schema import Column, Schema
from fewfit.data.statements.flagged import note_flags
from fewfit.data.statements.knowledge import note_bounds, with_knowledge
from fewfit.data.statements.mistyped import mistyped_cells, note_absent_typos, note_typo
from fewfit.data.statements.outcomes import failure_columns, note_outcomes
from fewfit.data.statements.planned import planned_columns, planned_responses, planned_structure, with_plan
from fewfit.data.statements.stated import Stated
from fewfit.data.structure import Bounds, Grouping, Structure
from fewfit.data.tables.table import Source, Table, as_table
from fewfit.messages import InputError, Message
from fewfit.runtime import collecting_notes, note, repeat, working

_CHANCE = (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Preparation:
    dataset: Dataset  # with the likelier answer to each doubt
    doubts: list[Doubt]
    draft: Draft  # with the user's words, and no assumption but the typos

    def if_answered(self, choice: Choice) -> Dataset:
        """The dataset that the user would get by giving this answer."""
        with collecting_notes():
            if reading := choice.keywords.get("reading"):
                return prepare(self.draft.whole.with_decimal(**reading), self.draft.stated).dataset
            _check_inputs(draft := self.draft.assuming(choice.keywords))
            return _dataset(infer(draft)[0])


@working(Message("Looking at the table"))
def prepare(data: Source, stated: Stated) -> Preparation:
    """Choose the responses, the inputs and how rows are split. Rows with no response are left out."""
    table = as_table(data)
    if not table.names:
        raise InputError("The table has no columns.")
    draft = _first_draft(table, stated)
    with collecting_notes() as notes:
        inferred, doubts = infer(draft)
    dataset = _dataset(inferred)
    if typos := _doubt_typos(inferred, dataset):
        # A typo hides what the detectors look for, so they look again without it.
        for doubt in typos:
            draft = draft.assuming(doubt.likelier.keywords)
        inferred, doubts = infer(draft)
        dataset = _dataset(inferred)
    else:
        repeat(*notes)
    assumed = [name for doubt in doubts for name in doubt.likelier.keywords.get("ignore", ())]
    note_left_out(Message("in doubt"), [name for name in assumed if name in draft.inputs.names])
    schema = with_knowledge(dataset.schema, *stated.knowledge(table.names))
    dataset = replace(
        dataset,
        schema=schema,
        structure=replace(dataset.structure, bounds=_bounds(dataset, schema.targets)),
        sheet=RunSheet.of(inferred.whole, schema, _measured(inferred)),
        mistyped=mistyped_cells(inferred.whole, schema, inferred.typos),
    )
    inferred.inputs.note_categories()
    _note_rows(inferred, dataset)
    _note_blank_groups(inferred)
    for target in schema.targets:
        note_flags(inferred.whole, target)
    _note_structure(dataset)
    doubts += doubt_commas(table, [column.name for column in schema.columns])
    return Preparation(_with_failures(dataset, inferred.whole), typos + doubts, draft)


def _first_draft(table: Table, stated: Stated) -> Draft:
    """Apply the user's words and the plan's. Tell the notes even after an error, which they may explain."""
    failing: set[str] = set()  # responses whose words were read after all, as failed runs
    try:
        with collecting_notes() as notes:
            check_upright(table, stated)
            draft = Draft.of(table, with_plan(stated.matched(table.names), table))
        failing = {target.name for target in draft.targets if target.failures}
    finally:
        due = (
            each for each in table.notes if not ("cells" in each.values and each.values["name"] in failing)
        )
        repeat(*due, *notes)
    note_outcomes(draft.whole, draft.targets)
    if results := [name for name in planned_responses(table) if name in draft.open_inputs]:
        note_left_out(Message("the plan's other responses"), results)
        draft = draft.assuming({"ignore": results})
    _check_inputs(draft)
    note_absent_typos(draft.whole, draft.stated.typo)
    return draft


def _with_failures(dataset: Dataset, table: Table) -> Dataset:
    """Add a response for the chance of a failed run, beside each that has any."""
    if not (columns := failure_columns(dataset.schema.targets)):
        return dataset
    raw = table.raw.take(pd.Index(table.rows).get_indexer(pd.Index(dataset.rows)))
    # A run that fails gives none of its results, so responses often share their failures.
    distinct = {(dataset.schema.values(raw, [each]) == 1).tobytes(): each for each in reversed(columns)}
    columns = [each for each in columns if each in distinct.values()]
    schema = replace(dataset.schema, targets=(*dataset.schema.targets, *columns))
    return replace(
        dataset,
        schema=schema,
        Y=np.c_[dataset.Y, schema.values(raw, columns)],
        sides=schema.sides(raw, schema.targets),
        trials=schema.trials(raw),
        structure=replace(dataset.structure, bounds=(*dataset.structure.bounds, *[_CHANCE] * len(columns))),
    )


def _doubt_typos(draft: Draft, dataset: Dataset) -> list[Doubt]:
    # To say that a column has no missing-value code is to say that every value in it is real.
    real = (name for name, each in draft.whole.formats.items() if each.marks == ())
    with serial_math():
        return doubt_typos(dataset, {*draft.typos, *real})


def _measured(draft: Draft) -> Indices:
    """The rows that have a result, if only a mistyped one."""
    return np.flatnonzero(
        np.bincount(np.concatenate([draft.rows, *map(np.flatnonzero, draft.typos.values())]))
    )


def _check_inputs(draft: Draft) -> None:
    if not draft.inputs.columns:
        raise InputError(
            "No column is left to predict “{target}” from. Ids, free text, times and constant columns are "
            "inputs only when named with {setting.inputs}. The columns are: {names}.",
            target=draft.targets[0].name,
            names=some(draft.whole.names),
        )


def _note_blank_groups(draft: Draft) -> None:
    for name in set(draft.stated.by) & set(draft.whole.names) - set(draft.inputs.names):
        if (blank := np.isnan(codes_of(draft.table, name))).any():
            note(
                "These rows have no “{name}”, and count as one more group: {rows}.",
                name=name,
                rows=some(draft.table.rows[blank], 10),
            )


def _dataset(draft: Draft) -> Dataset:
    """The draft must have an answer to every doubt."""
    _check_inputs(draft)
    inputs, table, stated = draft.inputs, draft.table, draft.stated
    grouping, groups = group_rows(draft) or (None, None)
    timeline = draft.timeline(stated.time) if stated.time else None
    rows = timeline.order if timeline else _rows_with_inputs(draft)
    schema = Schema(planned_columns(inputs.columns, table), draft.targets)
    dataset = Dataset(
        schema,
        inputs.X,
        draft.Y,
        table.rows,
        _structure(draft, rows, grouping),
        groups=groups,
        name=table.raw.name,
        sides=schema.sides(table.raw, draft.targets),
        trials=schema.trials(table.raw),
    ).take(rows)
    return replace(dataset, times=timeline.times, time_spelling=timeline.spelling) if timeline else dataset


def _rows_with_inputs(draft: Draft) -> Indices:
    kept = np.flatnonzero(~np.isnan(draft.inputs.X).all(axis=1))
    return kept if len(kept) >= MIN_ROWS else np.arange(len(draft.rows))


def _structure(draft: Draft, rows: Indices, grouping: Grouping | None) -> Structure:
    inputs, stated = draft.inputs, draft.stated
    categories = tuple((at,) for at in np.flatnonzero(inputs.categorical).tolist())

    def positions(*names: str) -> tuple[int, ...]:
        return tuple(at for at, name in enumerate(inputs.names) if name in names)

    is_ordered, logs = bool(stated.time or stated.ordered), positions(*stated.log)
    for at in logs:
        _check_positive(inputs.columns[at], inputs.X[:, at], draft.table.rows)
    for target, y in zip(draft.targets, draft.Y.T, strict=True):
        if target.log:
            _check_positive(target, y, draft.table.rows)
    found = infer_structure(inputs.X[rows], draft.Y, is_ordered, categories, positions(*stated.block))
    structure = replace(
        found,
        measured=positions(*stated.measured, *stated.block),
        log_scales=tuple(sorted({*found.log_scales, *logs})),
        stated_logs=logs,
        grouping=grouping,
        time=stated.time,
        independent=stated.independent,
    )
    return planned_structure(structure, inputs.columns, draft.table)


def _check_positive(column: Column, x: np.ndarray, rows: Indices) -> None:
    if column.categories:
        raise InputError("{setting.log} takes a column of numbers, not “{name}”.", name=column.name)
    if (x <= 0).any():
        raise InputError(
            "“{name}” is on a log scale, so it must be above zero, but row {row} has {value}.",
            name=column.name,
            row=int(rows[(x <= 0).argmax()]),
            value=cell_text(x[x <= 0][0]),
        )


def _bounds(dataset: Dataset, targets: Sequence[Column]) -> tuple[Bounds, ...]:
    """Take each response's bounds as stated, or else as its unit and its values show them."""
    Y = dataset.Y
    if (
        dataset.sides is not None
    ):  # a result such as >100 or <0 lies beyond that value, which is then no bound
        Y = Y + 1e-9 * dataset.sides * (1 + np.abs(Y))
    return tuple(_CHANCE if each.event else bounds_of(each, y) for each, y in zip(targets, Y.T, strict=True))


def _note_rows(draft: Draft, dataset: Dataset) -> None:
    if len(unknown := np.delete(draft.whole.rows, _measured(draft))):
        note(
            "Rows left out because they have no target: {count} (rows {rows}).",
            count=len(unknown),
            rows=some(unknown, 8),
        )
    for cell in dataset.mistyped:
        note_typo(dataset.schema.column(cell.column), cell.value, cell.row)
    if len(bare := np.setdiff1d(draft.table.rows, dataset.rows)):
        note("Rows left out because they have no input: {rows}.", rows=some(bare, 8))
    counts = zip(dataset.schema.names, np.isnan(dataset.X).sum(axis=0), strict=True)
    if gaps := [f"{name} ({count})" for name, count in counts if count]:
        note("Missing inputs are filled in from each fold's training rows: {gaps}.", gaps=some(gaps))
    if not dataset.scored.all():
        note(
            "These rows lack an input, so they are used for training but not for scoring: {rows}.",
            rows=some(dataset.rows[~dataset.scored], 8),
        )


def _note_structure(dataset: Dataset) -> None:
    structure = dataset.structure
    if structure.grouping:
        repeat(structure.grouping.explanation)
    for at in structure.blocks:
        note(
            "“{name}” is taken as a block: it only shifts the response, and is not optimized. If you can "
            "set it, say so with {setting.settable}.",
            name=dataset.schema.names[at],
        )
    if logs := [dataset.schema.names[at] for at in structure.laid_out_logs]:
        note("These inputs are used on a log scale: {names}.", names=logs)
    if structure.constraints:
        note("The plan's constraints also apply to this model: {texts}.", texts=structure.constraints)
    if structure.time:
        note(
            "The rows are in time order by “{name}”, so models train on earlier rows and are tested on "
            "later ones.",
            name=structure.time,
        )
    elif structure.ordered:
        note(
            "The rows are taken in their order, so models train on earlier rows and are tested on later ones."
        )
    if structure.ordered:
        note(
            "This table is a log, so try forecast too, which also uses earlier rows as inputs. With "
            "{setting.horizon:0} it makes a soft sensor, which estimates the present value."
        )
    note_bounds(dataset.schema, structure)
