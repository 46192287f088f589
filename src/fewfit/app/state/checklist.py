"""The checklist of inputs: each column's role as a run will have it, and the user's word on that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fewfit.app.state.roles import without
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Roles
from fewfit.app.wording import CONTROLS
from fewfit.data.infer.draft import USABLE
from fewfit.data.infer.kinds import Kind
from fewfit.data.patterns import is_consecutive
from fewfit.data.statements.planned import planned_inputs, planned_responses
from fewfit.messages import InputError, Message
from fewfit.models.questions import OpenQuestion

Role = Literal["settable", "measured", "result", "unused"]

_INPUTS = ("settable", "measured")


@dataclass(frozen=True)
class ChecklistRow:
    name: str
    role: Role | None = None  # None while the table has a problem, since nothing is assumed then
    is_assumed: bool = False
    is_category: bool = False
    may_be_quantity: bool = False  # so that it is for the user to say whether it is a category
    doubt: OpenQuestion | None = None
    remark: Message | None = None  # why it is plainly no input
    other_job: Message | None = None  # with which it has no role to choose

    @property
    def is_input(self) -> bool:
        return self.role in _INPUTS


def is_about_roles(question: OpenQuestion) -> bool:
    """Tell whether the checklist has all its answers. It has none for a column that may mark limits."""
    jobs = {job for answer in question.answers for job in answer.keywords}
    return question.about == "inputs" and jobs <= {*_INPUTS, "ignore", "category"}


def checklist_rows(roles: Roles, source: PreparedTable) -> list[ChecklistRow]:
    """Make a row for each column but the responses, in the table's order."""
    table, other_jobs = source.table, _other_jobs(source)
    doubts = {name: each for each in source.questions if is_about_roles(each) for name in each.columns}
    stated, inputs = _stated(roles, source), set(source.inputs)
    columns = source.dataset.schema.inputs if source.dataset else ()
    labels = {column.name for column in columns if column.categories} | set(roles.category)
    planned_labels = {name for name, each in planned_inputs(table).items() if each.kind == "categories"}
    measured = {columns[at].name for at in source.dataset.structure.measured} if source.dataset else set()
    numbers = table.numeric_names - {*source.blocks, *planned_labels}

    def row(name: str) -> ChecklistRow:
        if name in other_jobs:
            return ChecklistRow(name, other_job=other_jobs[name])
        found = ChecklistRow(name, stated.get(name), False, name in labels, name in numbers, doubts.get(name))
        if found.role or not source.dataset:
            return found
        if name in inputs:
            return replace(found, role="measured" if name in measured else "settable", is_assumed=True)
        if (kind := source.kinds.get(name)) not in USABLE:
            return replace(found, role="unused", remark=kind.label if kind else None)
        is_label = kind == Kind.ID or _counts_rows(source, name)
        return replace(found, role="result" if found.doubt and not is_label else "unused", is_assumed=True)

    return list(map(row, without(table.names, source.targets)))


def _counts_rows(source: PreparedTable, name: str) -> bool:
    cells = source.table.frame[name].dropna()
    return cells.dtype.kind in "fi" and cells.is_unique and is_consecutive(cells.to_numpy(float))


def _other_jobs(source: PreparedTable) -> dict[str, Message]:
    targets = source.dataset.schema.targets if source.dataset else ()
    flags = [*source.stated_flags, *(flag.column for target in targets for flag in target.flags)]
    jobs = dict.fromkeys(flags, Message("Results that are only limits"))
    jobs |= dict.fromkeys(source.trials, CONTROLS["trials"])
    if len(source.group) == 1:  # the columns of a recipe are inputs too
        jobs[source.group[0]] = CONTROLS["group"]
    if source.time:
        jobs[source.time] = CONTROLS["time"]
    # A role would close such a question, which the checklist does not show.
    asked = (name for each in source.questions if not is_about_roles(each) for name in each.doubted_inputs)
    return jobs | dict.fromkeys(asked, Message("See the question above"))


def _stated(roles: Roles, source: PreparedTable) -> dict[str, Role]:
    """Find the roles that the table's plan or the user stated. A later line overrules an earlier one."""
    table = source.table
    said: list[tuple[Role, Sequence[str]]] = [
        ("settable", list(planned_inputs(table))),
        ("unused", table.names if source.options.get("inputs") else []),
        ("result", planned_responses(table)),
        ("settable", [*roles.inputs, *roles.settable]),
        ("measured", [*roles.measured, *roles.block]),
        ("unused", roles.ignore),
        ("result", [name for name in roles.results if name in roles.ignore]),
    ]
    return {name: role for role, names in said for name in names}


def give_role(roles: Roles, source: PreparedTable, chosen: Sequence[ChecklistRow], role: Role) -> None:
    names = [row.name for row in chosen]
    if role not in _INPUTS and source.inputs and not without(source.inputs, names):
        raise InputError("A model needs at least one input.")
    roles.targets = source.targets  # or another column could become the last measured one
    lists = {"result": ("ignore", "results"), "unused": ("ignore",)}.get(role, (role,))
    for listed in ("ignore", "results", *_INPUTS):
        kept = without(getattr(roles, listed), names)
        setattr(roles, listed, [*kept, *names] if listed in lists else kept)
    if role != "measured":
        roles.block = without(roles.block, names)
    if role in _INPUTS:
        roles.inputs = roles.inputs and list(dict.fromkeys([*roles.inputs, *names]))
        # Numbers that were only assumed to be labels would turn into a quantity.
        labels = [row.name for row in chosen if row.is_category and row.may_be_quantity]
        roles.category = list(dict.fromkeys([*roles.category, *labels]))
    else:
        roles.inputs, roles.log = without(roles.inputs, names), without(roles.log, names)


def set_category(roles: Roles, source: PreparedTable, row: ChecklistRow, is_category: bool) -> None:
    assert row.role
    roles.category = without(roles.category, [row.name])
    if is_category:
        roles.log = without(roles.log, [row.name])
    give_role(roles, source, [replace(row, is_category=is_category)], row.role)


def confirm(roles: Roles, source: PreparedTable) -> None:
    """Each role that is assumed becomes the user's word."""
    assumed = [row for row in checklist_rows(roles, source) if row.is_assumed]
    for role in dict.fromkeys(row.role for row in assumed if row.role):
        give_role(roles, source, [row for row in assumed if row.role == role], role)
