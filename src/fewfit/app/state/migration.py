"""Work that an earlier release kept, as today's state."""

import json
from collections.abc import Callable
from typing import Any

from fewfit.app.state.source import Reading
from fewfit.app.state.stored import Aim, Change, Choices, Edits, NewRows, Run, Scenario, State, Upload, Use
from fewfit.app.state.typed import as_text


def restore(kept: bytes, read: Callable[[Upload], Reading]) -> State:
    """Up to 0.3.0, a piece of work had one set of choices. They go to its table, and to its model's."""
    state, old = State.model_validate_json(kept), json.loads(kept)
    if "choices" in old:
        return state
    tables = {key: Upload(**each) for key, each in old.get("earlier", {}).items()}
    if state.table:
        followed = old.get("followed", {}).get("table")  # the last sheet that could be used
        table = Upload(**followed) if followed else state.table
        state.key = read(table).key
        tables[state.key] = table
    own = {name: old[name] for name in ("roles", "training", "ahead", "failures") if name in old}
    for key in dict.fromkeys([*old.get("edits", ()), *tables, state.key]):
        state.choices[key] = chosen = Choices(**own if key == state.key else {})
        chosen.edits = Edits(**old.get("edits", {}).get(key, {}))
        if key in tables and (reading := read(tables[key])).table:
            chosen.table, chosen.title, chosen.columns = tables[key], reading.title, reading.table.names
    if state.table and (raw := read(state.table).raw):
        state.chosen.edits.done += _entries(old.get("entries", {}), raw.rows.tolist())
    for run in state.runs:
        run.key = _key_of(run, tables)
    if state.model_key != state.key and any(run.key == state.model_key for run in state.runs):
        state.chosen.older = state.model_key  # its What if followed to every table
    responses = old.get("followed", {}).get("responses") or state.roles.targets
    scenario = _scenario(old["scenario"], responses)
    state.uses[state.model_key] = Use(scenario=scenario, new_rows=_new_rows(old["new_rows"], state))
    return state


def _entries(entries: dict[str, dict[str, str]], rows: list[int]) -> list[Change]:
    """Up to 0.2.0, results that were typed but not saved stood by their rows' positions."""
    typed = [(int(at), name, text) for name, texts in entries.items() for at, text in texts.items() if text]
    return [Change(cells={rows[at]: {name: text}}) for at, name, text in typed if at < len(rows)]


def _new_rows(old: dict[str, Any], state: State) -> NewRows:
    """Predict had copies of the work's table and of a forecast's alarm. It now follows both."""
    rows = NewRows.model_validate(old)
    if rows.upload and rows.upload == state.table:
        rows.upload, rows.uses_table = None, True
    for run in (each for each in state.runs if state.model.startswith(each.folder)):
        alarm = [
            "" if (end := run.question.get(side)) is None else as_text(end) for side in ("below", "above")
        ]
        rows.limits = {name: ends for name, ends in rows.limits.items() if ends != alarm}
    return rows


def _key_of(run: Run, tables: dict[str, Upload]) -> str:
    """A run on an edited table did not note its sheet."""
    file, is_edited, _edits = run.question["file"].partition("+")
    sheet = run.question["reading"].get("sheet")
    own = (key for key, each in reversed(tables.items()) if each.file == file)
    fitting = (key for key in own if is_edited or tables[key].reading.get("sheet") == sheet)
    return next(fitting, f"{file}/{sheet or ''}")


def _scenario(old: dict[str, Any], responses: list[str]) -> Scenario:
    """Goals and specs stood in two lists. Those on one response now stand beside it."""
    aims = {} if old["goals"] is None else {name: Aim() for name in responses}

    def aim_of(line: dict[str, Any]) -> Aim | None:
        first, *more = line["terms"]
        return None if more or first["weight"] != "1" else aims.get(first["name"])

    goals, rules = [], []
    for goal in old["goals"] or ():
        aim = next(iter(aims.values()), None) if goal["kind"] == "match" else aim_of(goal)
        if aim and not aim.goal:
            aim.goal, aim.value = goal["kind"], goal["value"]
        elif goal["kind"] != "match":
            goals.append(goal)
    for rule in old["rules"]:
        end = {">=": "low", "<=": "high"}.get(rule["relation"])
        if end and (aim := aim_of(rule)) and not getattr(aim, end):
            setattr(aim, end, rule["limit"])
        else:
            rules.append(rule)
    return Scenario.model_validate(old | {"aims": aims, "goals": goals, "rules": rules})
