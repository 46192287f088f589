"""Fit choices to a table that they were not made for. Those that it contradicts are dropped, and named."""

import re
from typing import Any

from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Choices, Formulas, Roles, Takeover
from fewfit.app.wording import CONTROLS, in_every_language
from fewfit.data import Table
from fewfit.data.statements.flagged import OPTIONS
from fewfit.messages import Message

_TITLES = CONTROLS | {"targets": CONTROLS["target"], "ignore": Message("Left out"), "split": Message("Split")}


def take_over(chosen: Choices, other: Choices, table: Table, title: Message, *more: Message) -> None:
    """Give `chosen` the other table's choices. What was typed into that table's run sheet stays with it."""
    _copy(chosen, other)
    # That some cells are, or are not, typos or codes says nothing of those that came since.
    chosen.roles.typo = {}
    chosen.roles.missing = {name: codes for name, codes in chosen.roles.missing.items() if codes}
    dropped = [*_drop_absent(chosen, other.columns, table), *_drop_contradicted(chosen.roles, table), *more]
    chosen.takeover = Takeover(title=in_every_language(title), dropped=list(map(in_every_language, dropped)))


def follow_columns(chosen: Choices, table: Table) -> None:
    """Fit a table's choices to a new way of reading it. They are whole again if its columns come back."""
    if (before := chosen.undropped) and before.columns == table.names:
        _copy(chosen, before)
        chosen.undropped = chosen.takeover = None
        return
    before = Choices(columns=chosen.columns)
    _copy(before, chosen)
    if dropped := list(map(in_every_language, _drop_absent(chosen, chosen.columns, table))):
        title = in_every_language(Message("The table is now read with other columns."))
        chosen.undropped, chosen.takeover = before, Takeover(title=title, dropped=dropped)


def _copy(chosen: Choices, other: Choices) -> None:
    other = other.model_copy(deep=True)
    chosen.roles, chosen.formulas = other.roles, other.formulas
    chosen.training, chosen.ahead = other.training, other.ahead


def _drop_absent(chosen: Choices, before: list[str], table: Table) -> list[Message]:
    """Drop each choice that names a column which the table lacks."""
    roles, gone = chosen.roles, set(before) - set(table.names)
    if roles.inputs and before != table.names:  # a closed list would leave out each new column in silence
        used = {*roles.inputs, *roles.targets, *roles.group, roles.time}
        roles.ignore += [name for name in before if name not in used]
        roles.settable += [name for name in roles.inputs if name not in (*roles.measured, *roles.block)]
        roles.inputs = []
    dropped = {"known": [name for name in chosen.ahead.known if name in gone]}
    chosen.ahead.known = [name for name in chosen.ahead.known if name not in gone]
    if gone.intersection(roles.group):  # a part of a recipe would group other rows
        dropped["group"], roles.group = roles.group, []
    for job, value in roles:
        if isinstance(value, list):
            setattr(roles, job, [name for name in value if name not in gone])
            dropped.setdefault(job, [name for name in value if name in gone])
        elif isinstance(value, dict):
            lost = [name for name, each in value.items() if gone & {name, *_named_in(job, each)}]
            dropped[job] = [name for name in lost if value.pop(name) not in (["", ""], [])]
    for way in ("rises", "falls"):
        for names in getattr(roles, way).values():
            dropped[way] += [name for name in names if name in gone]
            names[:] = [name for name in names if name not in gone]
    if roles.time in gone:
        dropped["time"], roles.time = [roles.time], None
    # In a formula, a column that is gone would turn into a parameter. A term's letter stands for a place.
    written = " ".join(chosen.formulas.given)
    if chosen.formulas.sd in gone or any(
        re.search(rf"(?<![^\W\d]){re.escape(name)}(?!\w)", written) for name in gone
    ):
        dropped["formula"], chosen.formulas = list(chosen.formulas.given), Formulas()
    if (training := chosen.training["train"]).terms == "list" and before != table.names:
        dropped["terms"], training.terms = [training.listed_terms], ""
    return [_listed(job, names) for job, names in dropped.items() if names and job in _TITLES]


def _named_in(job: str, value: Any) -> list[str]:
    """List the columns that one response's choice names."""
    if job in OPTIONS.values():
        return [value.column]
    return [value] if job == "trials" else []


def _drop_contradicted(roles: Roles, table: Table) -> list[Message]:
    """Drop the one kind of choice that makes the table unusable, such as a log scale for a new 0."""
    if problem := PreparedTable(table, roles).problem:
        for job, usual in Roles():
            is_made = job in _TITLES and job != "targets" and getattr(roles, job) != usual
            if is_made and not PreparedTable(table, roles.model_copy(update={job: usual})).problem:
                setattr(roles, job, usual)
                return [_listed(job, problem)]
    return []


def _listed(job: str, what: object) -> Message:
    return Message("{title}: {advice}", title=_TITLES[job], advice=what)
