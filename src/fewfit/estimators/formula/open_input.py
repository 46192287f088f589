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
_UNITS = {
    "K": "k|kelvin|开(尔文)?",
    "°C": r"([°º˚o]|deg\.? ?)?c|℃|celsius|摄氏度?",
    "°F": r"([°º˚o]|deg\.? ?)?f|℉|fahrenheit|华氏度?",
}
_RECIPROCAL = re.compile(r"\d\s*/|inv|[-⁻−][1¹]|倒数", re.IGNORECASE)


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
    used = [each for each in numbers.items() if each[0].name in law.numbers]
    if not law.name:
        _check_divisors(law, [column for column, _ in used])
    if not (used and law.name.startswith("arrhenius")):
        return law
    ((column, x),) = used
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


def _written_unit(column: Column) -> str:
    found = re.search(r"[(\[（/]\s*([^()\[\]（）/]+?)\s*[)\]）]?$|[a-z]([CKF])$", column.name)
    return found[1] or found[2] if found else unit_of(column)


def _scale_called(said: str) -> str:
    return next((unit for unit, each in _UNITS.items() if re.fullmatch(each, said, re.IGNORECASE)), "")


def _temperature_unit(law: Law, column: Column, x: Array) -> str:
    if _RECIPROCAL.search(column.name):
        raise InputError(
            "Arrhenius's law takes the temperature itself. For “{name}”, write a formula such as "
            "log(y) = lnA - b*x.",
            name=column.name,
        )
    if unit := _scale_called(said := law.name.partition("-")[2] or _written_unit(column)):
        return unit
    if not said and np.nanmin(x) < _COLDEST_KELVIN:
        return "°C"
    raise InputError(
        "Is “{name}” in °C or in K? Give the formula as arrhenius-celsius or arrhenius-kelvin.",
        name=column.name,
    )


def _check_divisors(law: Law, columns: list[Column]) -> None:
    """Refuse Ea/(R*T) with T in °C, which fits well enough and gives a false Ea."""
    divisors = [each.operands[1] for each in law.right.walk() if each.op == "divide"]
    for each in divisors:
        divisors += each.operands * (each.op == "multiply")
    for column in columns:
        if leaf("input", column.name) in divisors and _scale_called(_written_unit(column)) in ("°C", "°F"):
            raise InputError(
                "The formula divides by “{name}”, which is not in kelvin. From °C, write (T + 273.15) in the "
                "place of T. To keep it as it is, write (T + 0).",
                name=column.name,
            )
