"""Give a column a job, and fit the other choices to it."""

from collections import Counter

from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import FlagChoice, Roles, State
from fewfit.data.flags import flag_cells
from fewfit.data.statements.flagged import OPTIONS, matched_flags, owner_and_column
from fewfit.data.statements.stated import Keywords
from fewfit.messages import InputError, Setting
from fewfit.options import COLUMN_LISTS


def choose(roles: Roles, source: PreparedTable, job: str, names: list[str]) -> None:
    """An input that is given another job stops being an input. Any other second job is refused."""
    held: dict[str, list] = {"target": source.targets, "time": [source.time], "group": source.group}
    rivals = [other for other in held if other != job and job in held] + ["target"] * (job == "block")
    for name in without(names, held.get(job, [])):
        for other in (other for other in rivals if name in held[other]):
            raise InputError(
                "“{name}” is already used as {role}, and a column can have only one job.",
                name=name,
                role=Setting(other),
            )
    _free_columns(roles, without(names, held.get(job, [])))
    if job == "target":
        # A role waits while its column is a response. A scale alone would make that column an input.
        quantities = without([*roles.settable, *roles.measured], [*roles.category, *roles.block])
        roles.log = without(roles.log, without(source.targets, [*names, *quantities]))
    elif job == "block":  # one that is taken off the list becomes a setting
        freed = without(source.blocks, names)
        roles.targets, roles.settable = source.targets, without([*roles.settable, *freed], names)
        roles.measured = without(roles.measured, freed)
        roles.ignore, roles.log = without(roles.ignore, names), without(roles.log, names)
        names = [*names, *(name for name in roles.block if name in source.targets)]
    elif job == "time" or (job == "group" and len(names) == 1):  # the columns of a recipe are inputs too
        for listed in COLUMN_LISTS:
            setattr(roles, listed, without(getattr(roles, listed), names))
    if job in ("time", "group") and roles.split == "independent":
        roles.split = "automatic"
    # Clearing what was only assumed is the user's word that there is none.
    if job == "group":
        roles.ungrouped = not names and not roles.group
    elif job == "time" and (roles.split == "unordered" or not (names or roles.time)):
        roles.split = "automatic" if names else "unordered"
    setattr(roles, "targets" if job == "target" else job, next(iter(names), None) if job == "time" else names)


def choose_flags(roles: Roles, source: PreparedTable, job: str, response: str, column: str | None) -> None:
    """The column stops being an input. Its rarest value is ticked, since most results are exact."""
    roles.targets = source.targets  # or another column could become the last measured one
    if column is None:
        getattr(roles, job).pop(response, None)
        return
    for listed in without(list(COLUMN_LISTS), ["ignore"]):
        setattr(roles, listed, without(getattr(roles, listed), [column]))
    keys, spelling = flag_cells(source.table.raw, column)
    rarest = Counter(keys).most_common()[-1][0]
    getattr(roles, job)[response] = FlagChoice(column=column, values=[spelling[rarest]])


def choose_outcome(roles: Roles, source: PreparedTable, response: str, job: str, value: str | None) -> None:
    """Give a response its `event` or its `trials`. It cannot have both."""
    roles.targets = source.targets  # or another column could become the last measured one
    roles.event.pop(response, None)
    roles.trials.pop(response, None)
    if value:
        getattr(roles, job)[response] = value
        roles.log = without(roles.log, [value] if job == "trials" else [])


def _free_columns(roles: Roles, columns: list[str]) -> None:
    roles.trials = {response: name for response, name in roles.trials.items() if name not in columns}
    for job in OPTIONS.values():
        chosen = getattr(roles, job).items()
        setattr(roles, job, {response: each for response, each in chosen if each.column not in columns})


def without(names: list[str], others: list[str]) -> list[str]:
    unwanted = set(others)
    return [name for name in dict.fromkeys(names) if name not in unwanted]


def give_answer(state: State, source: PreparedTable, keywords: Keywords) -> None:
    """An answer is kept as the choices that it stands for, so the controls show it and can change it."""
    roles = state.roles
    roles.targets = source.targets  # or another column could become the last measured one
    for job, value in keywords.items():
        if job == "reading" and state.table:
            state.table.reading |= value
        elif job in ("missing", "blank", "typo", "event"):
            getattr(roles, job).update(value)
        elif job in OPTIONS.values():
            for key, values in matched_flags(source.table.names, value, job).items():
                response, column = owner_and_column(source.table.names, key)
                getattr(roles, job)[response or source.targets[0]] = FlagChoice(column=column, values=values)
        elif job in ("ordered", "unordered"):
            roles.split = "ordered" if job == "ordered" else "unordered"
        elif isinstance(value, list) and job != "group":
            setattr(roles, job, list(dict.fromkeys([*getattr(roles, job), *value])))
        else:
            setattr(roles, job, value)
