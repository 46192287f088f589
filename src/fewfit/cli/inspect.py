"""fewfit inspect"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewfit._utils.formatting import cell_text
from fewfit.cli.command import subcommand
from fewfit.cli.options import PATH, column_options, reading_options, structure_options, targets_option
from fewfit.cli.questions import question_lines
from fewfit.cli.terminal import say, show_table, tell
from fewfit.estimators.catalog import LINEAR
from fewfit.messages import InputError, Message, _
from fewfit.runtime import collecting_notes, note

if TYPE_CHECKING:
    from fewfit.data import Dataset


@subcommand(
    "inspect", Message("Show how a file is read: its columns, what fit would use, and what it would ask.")
)
@click.argument("data", type=PATH)
@targets_option
@column_options
@structure_options
@reading_options
def command(data: Path, reading: dict[str, Any], **columns: Any) -> None:
    from fewfit.data import as_table
    from fewfit.data.infer.kinds import column_kinds
    from fewfit.data.preparation import prepare
    from fewfit.data.statements.stated import Stated

    table, roles = as_table(data, **reading), {}
    questions: list[str] = []
    with collecting_notes() as notes:
        try:
            found = prepare(table, Stated(**columns))
            roles = _roles(found.dataset)
            if any(columns.values()):  # some options clash only when the folds are made
                from fewfit.study.folds import plan_fit
                from fewfit.study.settings import Settings

                plan_fit(found.dataset, Settings(models=(LINEAR,)))
            if found.doubts:  # the quick model is slow to import
                from fewfit.study.questions import ask

                questions = question_lines(ask(found.doubts, found.dataset, found.if_answered))
        except InputError as error:
            if any(columns.values()):
                raise
            note("fit would stop here: {reason}", reason=error.message)
    frame = table.frame
    examples = {
        name: [cell_text(cell, 20) for cell in table.shown(name).dropna()[:3]] for name in table.formats
    }
    say(_("{name}: {rows} rows, {columns} columns", name=data.name, rows=len(frame), columns=frame.shape[1]))
    say()
    show_table(
        [_("column"), _("contains"), _("used as"), _("empty"), _("first values")],
        (
            [name, kind.label, roles.get(name, "-"), frame[name].isna().sum(), " | ".join(examples[name])]
            for name, kind in column_kinds(table).items()
        ),
        left=(0, 1, 2, 4),
    )
    for line in ["", *questions[:-1]] if questions else ():
        say(line)
    tell("", *notes)


def _roles(dataset: "Dataset") -> dict[str | None, str]:
    inputs: dict[str | None, str] = {
        name: _("measured input") if at in dataset.structure.measured else _("input")
        for at, name in enumerate(dataset.schema.names)
    }
    inputs |= {dataset.schema.names[at]: _("block") for at in dataset.structure.blocks}
    groups: dict[str | None, str] = dict.fromkeys(dataset.group, _("group"))
    targets: dict[str | None, str] = dict.fromkeys(dataset.schema.responses, _("target"))
    for target in dataset.schema.targets:
        targets |= {flag.column: _("flags limits of {name}", name=target.name) for flag in target.flags}
        if target.event and target.is_failure:
            targets[target.heading] = _("target, with failed runs")
        elif target.event and target.event.trials:
            targets |= {
                target.name: _("target, a count"),
                target.event.trials: _("trials of {name}", name=target.name),
            }
        elif target.event:
            targets[target.name] = _("target, event “{value}”", value=target.event.values[0])
    return groups | {dataset.structure.time: _("time")} | targets | inputs
