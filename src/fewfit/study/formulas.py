"""What a run's formulas say of its table: which columns are the inputs, the target and the weights."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit._utils.formatting import some
from fewfit.data import Dataset, Table
from fewfit.data.infer.draft import Draft
from fewfit.data.schema import finite_numbers
from fewfit.data.statements.planned import with_plan
from fewfit.data.statements.stated import Stated
from fewfit.estimators.formula.law import Law, check_spelling, read_law
from fewfit.estimators.formula.open_input import completed
from fewfit.messages import InputError, Setting
from fewfit.reading import find_column, find_columns
from fewfit.runtime import collecting_notes, repeat
from fewfit.study.settings import Settings


def read_formulas(table: Table, stated: Stated, settings: Settings) -> tuple[dict[str, Law], Stated]:
    """Return each model's law, and the statements with which only their columns are inputs."""
    made = {name: make() for name, make in settings.makers().items()}
    given = {name: each for name, each in made.items() if getattr(each, "formula", None) is not None}
    if not given:
        if settings.sd:
            raise InputError("{name} needs {setting.formula}.", name=Setting("sd"))
        return {}, stated
    targets = find_columns(
        table.names, [stated.target] if isinstance(stated.target, str) else stated.target or ()
    )
    laws = {
        name: read_law(each.formula, table.names, targets).given(each.start or {}, each.bounds or {})
        for name, each in given.items()
    }
    named = list(dict.fromkeys(law.response for law in laws.values() if law.response))
    if named and len({*named, *targets}) > 1:
        raise InputError(
            "The formulas and {setting.target} name different targets: {names}.",
            names=[*dict.fromkeys([*named, *targets])],
        )
    stated = replace(stated, target=targets or named or None).adding(
        {
            "ignore": [find_column(table.names, settings.sd)] if settings.sd else [],
            "category": [name for law in laws.values() for name in law.categories.values()],
        }
    )
    inputs = [name for law in laws.values() for name in law.inputs if name]
    for name in set(inputs) & set(find_columns(table.names, stated.ignore)):
        raise InputError(
            "The formula uses “{name}”, which is left out or holds the standard deviations.", name=name
        )
    with collecting_notes():
        draft = Draft.of(
            table,
            with_plan(stated.matched(table.names), table).adding(
                {"settable": [name for name in inputs if name not in stated.measured]}
            ),
        )
    candidates = zip(draft.inputs.columns, draft.inputs.X.T, strict=True)
    numbers = {column: x for column, x in candidates if not column.categories}
    with collecting_notes() as notes:
        laws = {name: completed(law, numbers, draft.Y[:, 0]) for name, law in laws.items()}
    repeat(*{str(each): each for each in notes}.values())
    inputs = [name for name in table.names if any(name in law.inputs for law in laws.values())]
    for law in laws.values():
        check_spelling(law, [name for name in (*draft.kinds, *draft.stated.chosen) if name not in inputs])
    return laws, stated.adding({"inputs": inputs})


def with_deviations(dataset: Dataset, table: Table, sd: str | None) -> Dataset:
    if not sd:
        return dataset
    if len(dataset.schema.results) > 1:
        raise InputError("{setting.sd} belongs to one target. Fit each in a run of its own.")
    name = find_column(table.names, sd)
    if name == dataset.schema.target:
        raise InputError("“{name}” is the target, so it cannot weight the rows too.", name=name)
    deviations = finite_numbers(name, table.frame[name], table.rows)[
        pd.Index(table.rows).get_indexer(pd.Index(dataset.rows))
    ]
    if len(rows := dataset.rows[~(deviations > 0) & ~np.isnan(dataset.y)]):
        raise InputError(
            "“{name}” weights the rows, so it must be above zero in each. Look at these rows: {rows}.",
            name=name,
            rows=some(np.sort(rows), 8),
        )
    return replace(dataset, deviations=deviations)
