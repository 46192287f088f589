"""What a law leaves for the table to say: which column x is, and for Arrhenius's, its unit and its sign."""

import re
from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import some
from fewfit.data import Column
from fewfit.data.expressions.tree import leaf, node
from fewfit.data.infer.bounds import unit_of
from fewfit.data.patterns import correlations, ranks
from fewfit.estimators.formula.law import Law, read_law
from fewfit.estimators.formula.named import ARRHENIUS_LIFE
from fewfit.messages import InputError
from fewfit.runtime import note

_ZERO_CELSIUS = 273.15
_COLDEST_KELVIN = 200  # a choice: a table whose temperatures all lie above this may be in either unit
_UNITS = {"K": "k|kelvin", "°C": r"(°|º|deg\.? ?)?c|℃|celsius", "°F": r"(°|º|deg\.? ?)?f|℉"}


def completed(law: Law, numbers: dict[Column, Array], y: Array) -> Law:
    """`numbers` are the columns that could be inputs."""
    if "" in law.numbers:
        if len(numbers) != 1:
            raise InputError(
                "Name the column that x stands for, as in {example}. It may be any of: {names}.",
                example=f"{law.name}(COLUMN)" if law.name else "a*COLUMN^b",
                names=some(column.name for column in numbers),
            )
        law = law.along(leaf("input", next(iter(numbers)).name))
    if not law.name.startswith("arrhenius"):
        return law
    ((column, x),) = (each for each in numbers.items() if each[0].name in law.numbers)
    unit, kelvin = _temperature_unit(law, column, x), leaf("input", column.name)
    if unit == "°F":
        kelvin = node("divide", node("add", kelvin, 459.67), 1.8)
    elif unit == "°C":
        kelvin = node("add", kelvin, _ZERO_CELSIUS)
    # Both forms give the same curve, so this choice of words influences no prediction.
    known = ~np.isnan(x + y)
    is_life = correlations(ranks(x[known, None]), ranks(y[known, None])[:, 0])[0] < 0
    right = read_law(ARRHENIUS_LIFE, ()).right if is_life else law.right
    note(
        "In the Arrhenius law, “{name}” is taken in {unit}, and Ea is in {energy}. 1 eV is 96.485 kJ/mol.",
        name=column.name,
        unit=unit,
        energy="eV" if is_life else "kJ/mol",
    )
    return replace(law, right=right.replaced("input", lambda name: kelvin))


def _temperature_unit(law: Law, column: Column, x: Array) -> str:
    written = re.search(r"[(\[（/]\s*([^()\[\]（）/]+?)\s*[)\]）]?$|[a-z]([CKF])$", column.name)
    said = law.name.partition("-")[2] or (written[1] or written[2] if written else unit_of(column))
    for unit, spellings in _UNITS.items():
        if re.fullmatch(spellings, said, re.IGNORECASE):
            return unit
    if np.nanmin(x) < _COLDEST_KELVIN:
        return "°C"
    raise InputError(
        "Is “{name}” in °C or in K? Give the formula as arrhenius-celsius or arrhenius-kelvin.",
        name=column.name,
    )
