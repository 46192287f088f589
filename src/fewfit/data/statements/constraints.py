"""Linear sums and constraints as users write them, such as "0.3 * cement <= fly ash + 水 <= 400"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.expressions import parser
from fewfit.data.expressions.parser import PLAIN_SIGNS, Unreadable
from fewfit.data.expressions.tree import Expression, leaf
from fewfit.data.schema import Column
from fewfit.data.tables.percentages import counts_in_percent, hundredth
from fewfit.messages import InputError
from fewfit.reading import find_column, name_key

_WORD = re.compile(r"%|[^-+*/()<>=;%&][^-+*/()<>=]*")  # not a second constraint
_SIGN = Column("%")  # 15% is parsed as 15 times this
_NAMED = re.compile(
    r"""\s*(?:"(.+?)"|'(.+?)'|`(.+?)`|“(.+?)”|‘(.+?)’|([^=＝]*[^=＝<>＜＞\s]))\s*[=＝](?![=＝])""", re.DOTALL
)


@dataclass(frozen=True)
class Constraint:
    """A comparison of weights · x with a limit."""

    text: str
    weights: Array
    relation: Literal["<=", "<", "="]
    limit: float


def parse(text: str, inputs: Sequence[Column], sums: Mapping[str, Array] | None = None) -> list[Constraint]:
    """Read one constraint for each comparison in the text. It may use the names of these `sums`."""
    unreadable = InputError(
        "Cannot read the constraint “{text}”. Write it like a + 2*b <= 100, with <=, >= or =.", text=text
    )
    widened = {name: np.insert(form, -1, 0) for name, form in (sums or {}).items()}
    sides, relations = _forms(text, [*inputs, _SIGN], widened, unreadable)
    if not relations:
        raise unreadable
    constraints = []
    for sign, (left, right) in zip(relations, pairwise(sides), strict=True):
        form = right - left if sign.startswith(">") else left - right
        weights, (signed, plain) = form[:-2], (-form[-2:]).tolist()
        used = [column for column, weight in zip(inputs, weights, strict=True) if weight]
        # Among kilograms, 15% would be a share of something that is not named.
        are_shares = all(each.format.percent or max(each.format.span or [np.inf]) <= 1 for each in used)
        if not used or not np.isfinite(form).all() or (signed and not are_shares):
            raise unreadable
        # Only a plain sum is in its columns' own unit. One with prices is not.
        is_sum = set(np.abs(weights)) <= {0, 1}
        if plain and is_sum and all(column.format.percent for column in used):
            plain = _among_percentages(plain, used, weights[weights != 0])
        relation: Literal["<=", "<", "="] = "=" if sign == "=" else "<=" if "=" in sign else "<"
        constraints.append(Constraint(text, weights, relation, plain + hundredth(signed)))
    return constraints


def _among_percentages(limit: float, columns: Sequence[Column], weights: Array) -> float:
    """Read a limit that has no sign, by the values that the sum can take."""
    spans = np.array([column.format.span or (0, 1) for column in columns]) * weights[:, None]
    span, name = np.sort(spans).sum(axis=0).tolist(), ", ".join(column.name for column in columns)
    return hundredth(limit) if counts_in_percent(name, abs(limit), span) else limit


def parse_sum(text: str, inputs: Sequence[Column]) -> Array:
    """Each column's weight, then the constant."""
    unreadable = InputError("Cannot read the sum “{text}”. Write it like 0.1*a + 2*b.", text=text)
    (form, *others), _relations = _forms(text, inputs, {}, unreadable)
    if others or not form[:-1].any() or not np.isfinite(form).all():
        raise unreadable
    return form


def parse_named_sum(text: str, inputs: Sequence[Column]) -> tuple[str, Array]:
    """Read one such as "cost = 0.1*a + 2*b", as `parse_sum` does. Its name is "" if it has none."""
    try:
        return "", parse_sum(text, inputs)  # a column's own name may hold =
    except InputError:
        if not ((named := _NAMED.match(text)) and (name := "".join(named.groups("")).strip())):
            raise
    for column in inputs:
        if name_key(column.name.translate(PLAIN_SIGNS)) == name_key(name.translate(PLAIN_SIGNS)):
            raise InputError("“{name}” is already a column. Give the sum another name.", name=column.name)
    return name, parse_sum(text[named.end() :].strip(), inputs)


def _forms(
    text: str, inputs: Sequence[Column], sums: Mapping[str, Array], unreadable: InputError
) -> tuple[list[Array], list[str]]:
    """Give each side's weight for each input and then its constant; and the relations between the sides."""
    names = [name.translate(PLAIN_SIGNS) for name in (*(column.name for column in inputs), *sums)]
    known = [name for name in names if name != "%"]
    places = {column.name: at for at, column in reversed(list(enumerate(inputs)))}

    def meaning(word: str) -> Expression:
        if word == "%" and word not in names:
            raise Unreadable
        if (at := names.index(word if word == "%" else find_column(known, word))) >= len(inputs):
            return leaf("sum", list(sums)[at - len(inputs)])
        if (column := inputs[at]).categories:
            raise InputError(
                "“{name}” is a category, so it cannot be in a constraint or a sum. Fix it to one value "
                "instead.",
                name=column.name,
            )
        return leaf("input", column.name)

    def linear(expression: Expression) -> Array:
        match expression.op, list(map(linear, expression.operands)):
            case "number", _:
                return np.append(np.zeros(len(inputs)), expression.value)
            case "input", _:
                return 1.0 * (np.arange(len(inputs) + 1) == places[expression.value])
            case "sum", _:
                return sums[expression.value]
            case "negate", [form]:
                return -form
            case "add", [left, right]:
                return left + right
            case "subtract", [left, right]:
                return left - right
            case "multiply", [left, right] if not left[:-1].any():
                return left[-1] * right
            case "multiply", [left, right] if not right[:-1].any():
                return left * right[-1]
            case "divide", [left, right] if right[-1] and not right[:-1].any():
                return left / right[-1]
        raise InputError(
            "“{text}” is not linear: inputs may be multiplied or divided only by "
            "numbers. Write a ratio such as a / b <= 0.5 as a <= 0.5 * b.",
            text=text,
        )

    try:
        sides, relations = parser.parse(text, known, _WORD, meaning)
        return list(map(linear, sides)), relations
    except (Unreadable, RecursionError) as error:
        raise unreadable from error
