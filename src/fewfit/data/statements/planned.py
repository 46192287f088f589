"""What a table's plan says of it. The user's own words come first."""

from dataclasses import replace

from fewfit.data.schema import Column
from fewfit.data.statements.constraints import parse
from fewfit.data.statements.stated import Stated
from fewfit.data.structure import PlannedRange, Structure
from fewfit.data.tables.table import Table
from fewfit.messages import InputError
from fewfit.reading import name_key
from fewfit.reading.names import as_list
from fewfit.reading.plan_sheet import PlannedInput
from fewfit.runtime import note


def planned_inputs(table: Table) -> dict[str, PlannedInput]:
    """The plan's inputs that the table has, under the table's spelling of their names."""
    inputs = table.raw.plan.inputs if table.raw.plan else ()
    by_key = {name_key(each.name): each for each in inputs}
    return {name: by_key[name_key(name)] for name in table.names if name_key(name) in by_key}


def with_plan(stated: Stated, table: Table) -> Stated:
    """Planned inputs are settings, and so never questioned."""
    spent = [*as_list(stated.target), *stated.ignore, *stated.block, *stated.by, stated.time or ""]
    kinds = {
        name: each.kind
        for name, each in planned_inputs(table).items()
        if name_key(name) not in map(name_key, spent) and name in (stated.inputs or table.names)
    }
    settable = [name for name in kinds if name not in stated.measured]
    category = [name for name in kinds if kinds[name] == "categories"]
    log = [name for name in kinds if kinds[name] == "log" and name not in stated.category]
    return stated.adding({"settable": settable, "category": category, "log": log})


def planned_responses(table: Table) -> list[str]:
    keys = set(map(name_key, table.raw.plan.responses if table.raw.plan else ()))
    return [name for name in table.names if name_key(name) in keys]


def planned_columns(columns: tuple[Column, ...], table: Table) -> tuple[Column, ...]:
    """An input takes whole numbers if the plan says so, whatever its values happen to be."""
    planned = planned_inputs(table)
    return tuple(
        replace(each, whole=planned[each.name].kind == "int")
        if each.name in planned and not each.categories
        else each
        for each in columns
    )


def planned_structure(structure: Structure, columns: tuple[Column, ...], table: Table) -> Structure:
    if not table.raw.plan:
        return structure
    planned, constraints = planned_inputs(table), []
    numbers = {
        at: planned[each.name]
        for at, each in enumerate(columns)
        if each.name in planned and not each.categories and planned[each.name].kind != "categories"
    }
    for text in table.raw.plan.constraints:
        try:
            parse(text, columns)
            constraints.append(text)
        except InputError as error:
            note("The plan's constraint “{text}” is ignored. {reason}", text=text, reason=error.message)
    logs = tuple(at for at in structure.log_scales if at in structure.stated_logs or at not in numbers)
    ranges = tuple(PlannedRange(at, *each.values) for at, each in numbers.items())
    return replace(structure, log_scales=logs, ranges=ranges, constraints=tuple(constraints))
