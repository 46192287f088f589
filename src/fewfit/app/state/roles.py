"""Giving a column a job, and what that does to the other choices."""

from collections import Counter

from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import FlagChoice, Roles, State
from fewfit.data.flags import flag_cells
from fewfit.data.statements.flagged import OPTIONS, matched_flags, owner_and_column
from fewfit.data.statements.stated import Keywords
from fewfit.messages import InputError, Setting

# A column that has the first job cannot be given the others.
_CLASHES = {
    "target": ("inputs", "time", "group", "category", "block"),
    "time": ("target", "inputs", "group"),
    "group": ("target", "inputs", "time"),
}


def choose(roles: Roles, source: PreparedTable, job: str, names: list[str]) -> None:
    """An input that is given another job stops being an input. Any other second job is refused."""
    held: dict[str, list] = {
        "target": source.targets,
        "time": [source.time],
        "group": source.group,
        "inputs": source.inputs,
    }
    for name in (name for name in names if name not in held.get(job, ())):
        for other in (other for other, jobs in _CLASHES.items() if job in jobs and name in held[other]):
            raise InputError(
                "“{name}” is already used as {role}, and a column can have only one job.",
                name=name,
                role=Setting(other),
            )
    if job != "category":
        _forget_flags(roles, _without(names, held.get(job, [])))
    if job == "inputs":
        _choose_inputs(roles, source, names)
        return
    if job == "measured":
        roles.targets, roles.settable = source.targets, _without([*roles.settable, *roles.measured], names)
    elif job == "block":  # one that is taken off the list becomes a setting
        roles.targets, roles.settable = source.targets, _without([*roles.settable, *source.blocks], names)
        roles.ignore, roles.log = _without(roles.ignore, names), _without(roles.log, names)
    # The columns of a recipe are inputs too.
    elif job not in ("category", "log") and (job != "group" or len(names) == 1):
        for listed in ("inputs", "ignore", "settable", "measured", "category", "block"):
            setattr(roles, listed, _without(getattr(roles, listed), names))
        # A former response that kept its scale would pass for an input of the user's own choice.
        roles.log = _without(roles.log, _without(source.targets, names) if job == "target" else names)
    if job in ("time", "group") and roles.split == "independent":
        roles.split = "automatic"
    # Clearing what was only assumed is the user's word that there is none.
    if job == "group":
        roles.ungrouped = not names and not roles.group
    elif job == "time" and (roles.split == "unordered" or not (names or roles.time)):
        roles.split = "automatic" if names else "unordered"
    setattr(roles, "targets" if job == "target" else job, next(iter(names), None) if job == "time" else names)


def _choose_inputs(roles: Roles, source: PreparedTable, names: list[str]) -> None:
    """Only what changed becomes the user's word, so the other columns are still asked about."""
    if not names:
        raise InputError("A model needs at least one input.")
    roles.targets = source.targets  # or another column could become the last measured one
    # Ticks come one by one while the menu is open, each with the whole list.
    shown = _without([*source.inputs, *roles.settable], roles.ignore)
    added, removed = _without(names, shown), _without(shown, names)
    roles.inputs = roles.inputs and names
    roles.ignore = _without([*roles.ignore, *removed], added)
    roles.settable = _without([*roles.settable, *added], removed)
    for listed in ("measured", "category", "block", "log"):
        setattr(roles, listed, _without(getattr(roles, listed), removed))


def choose_flags(roles: Roles, source: PreparedTable, job: str, response: str, column: str | None) -> None:
    """The column stops being an input. Its rarest value is ticked, since most results are exact."""
    roles.targets = source.targets  # or another column could become the last measured one
    if column is None:
        getattr(roles, job).pop(response, None)
        return
    for listed in ("inputs", "settable", "measured", "category", "block", "log"):
        setattr(roles, listed, _without(getattr(roles, listed), [column]))
    keys, spelling = flag_cells(source.table.raw, column)
    rarest = Counter(keys).most_common()[-1][0]
    getattr(roles, job)[response] = FlagChoice(column=column, values=[spelling[rarest]])


def _forget_flags(roles: Roles, columns: list[str]) -> None:
    for job in OPTIONS.values():
        chosen = getattr(roles, job).items()
        setattr(roles, job, {response: each for response, each in chosen if each.column not in columns})


def _without(names: list[str], others: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name not in others]


def give_answer(state: State, source: PreparedTable, keywords: Keywords) -> None:
    """An answer is kept as the choices that it stands for, so the controls show it and can change it."""
    roles = state.roles
    roles.targets = source.targets  # or another column could become the last measured one
    for job, value in keywords.items():
        if job == "reading" and state.table:
            state.table.reading |= value
        elif job == "missing":
            roles.missing |= value
        elif job == "blank":
            roles.blank |= value
        elif job == "typo":
            roles.typo |= value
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
