"""Linear sums and constraints as users write them, such as "0.3 * cement <= fly ash + 水 <= 400".

The text is only parsed. Column names are found first, as they may hold spaces, brackets and operators.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.schema import Column
from fewfit.messages import InputError
from fewfit.reading import find_column

# What a Chinese keyboard or a word processor puts for ASCII.
PLAIN_SIGNS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    {"≤": "<=", "≥": ">=", "×": "*", "÷": "/", "−": "-", "–": "-", "“": '"', "”": '"', "‘": "'", "’": "'"}
)
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_OPERATOR = re.compile(r"[<>=]=?|[-+*/()]")
_QUOTED = re.compile(r"""(["'`])(.+?)\1""")
_WORD = re.compile(r"[^-+*/()<>=]+")


@dataclass(frozen=True)
class Constraint:
    """weights · x  relation  limit"""

    text: str
    weights: Array
    relation: Literal["<=", "<", "="]
    limit: float


def parse(text: str, inputs: Sequence[Column]) -> list[Constraint]:
    """One constraint for each comparison in the text."""
    unreadable = InputError(
        "Cannot read the constraint “{text}”. Write it like a + 2*b <= 100, with <=, >= or =.", text=text
    )
    try:
        tree = ast.parse(" ".join(_tokens(text, inputs)), mode="eval").body
        if not isinstance(tree, ast.Compare):
            raise unreadable
        sides = [_linear(side, len(inputs), text) for side in (tree.left, *tree.comparators)]
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise unreadable from error
    constraints = []
    for operator, (left, right) in zip(tree.ops, pairwise(sides), strict=True):
        form = right - left if isinstance(operator, ast.Gt | ast.GtE) else left - right
        if not form[:-1].any() or not np.isfinite(form).all():
            raise unreadable
        strict = isinstance(operator, ast.Lt | ast.Gt)
        relation: Literal["<=", "<", "="] = "=" if isinstance(operator, ast.Eq) else "<" if strict else "<="
        constraints.append(Constraint(text, form[:-1], relation, -form[-1]))
    return constraints


def parse_sum(text: str, inputs: Sequence[Column]) -> Array:
    """Each column's weight, then the constant."""
    unreadable = InputError("Cannot read the sum “{text}”. Write it like 0.1*a + 2*b.", text=text)
    try:
        form = _linear(ast.parse(" ".join(_tokens(text, inputs)), mode="eval").body, len(inputs), text)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise unreadable from error
    if not form[:-1].any() or not np.isfinite(form).all():
        raise unreadable
    return form


def name_patterns(names: Sequence[str]) -> list[re.Pattern[str]]:
    """A name matches despite case and spaces, but not as the start of a longer word."""
    spaced = (r"\s*".join(map(re.escape, "".join(name.split()))) for name in names)
    return [re.compile(pattern + r"(?![^\W²³])", re.IGNORECASE) for pattern in spaced]


def _tokens(text: str, inputs: Sequence[Column]) -> Iterator[str]:
    """Operators, numbers, and x0, x1… for the inputs. None of the user's own text gets through."""
    names = [column.name.translate(PLAIN_SIGNS) for column in inputs]
    patterns = name_patterns(names)
    rest, after_number = text.translate(PLAIN_SIGNS).strip(), False
    while rest:
        number = _NUMBER.match(rest)
        named = max((found[0] for pattern in patterns if (found := pattern.match(rest))), key=len, default="")
        if number and number.end() >= len(named):
            read = number[0]
            yield repr(min(float(read), 1e308))
        elif not named and (operator := _OPERATOR.match(rest)):
            read = operator[0]
            yield "==" if read == "=" else "* (" if read == "(" and after_number else read
        elif not named and rest[0] in ",;%&":  # two constraints in one, a decimal comma, or 15% for 15
            raise SyntaxError(rest)
        else:
            quoted = None if named else _QUOTED.match(rest)
            read = named or (quoted[0] if quoted else _WORD.findall(rest)[0])
            index = names.index(find_column(names, quoted[2] if quoted else read))
            if inputs[index].categories:
                raise InputError(
                    "“{name}” is a category, so it cannot be in a constraint. Fix it to one value instead.",
                    name=inputs[index].name,
                )
            yield f"* x{index}" if after_number else f"x{index}"
        rest, after_number = rest[len(read) :].lstrip(), bool(number and read == number[0])


def _linear(node: ast.expr, inputs: int, text: str) -> Array:
    """An expression's weight for each input, then its constant."""
    form = np.zeros(inputs + 1)
    match node:
        case ast.Constant(float(value)):
            form[-1] = value
        case ast.Name(name):
            form[int(name[1:])] = 1
        case ast.UnaryOp(sign, operand):
            form = _linear(operand, inputs, text) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(first, operator, second):
            left, right = _linear(first, inputs, text), _linear(second, inputs, text)
            match operator:
                case ast.Add():
                    form = left + right
                case ast.Sub():
                    form = left - right
                case ast.Mult() if not left[:-1].any():
                    form = left[-1] * right
                case ast.Mult() if not right[:-1].any():
                    form = left * right[-1]
                case ast.Div() if right[-1] and not right[:-1].any():
                    form = left / right[-1]
                case _:
                    raise InputError(
                        "“{text}” is not linear: inputs may be multiplied or divided only by "
                        "numbers. Write a ratio such as a / b <= 0.5 as a <= 0.5 * b.",
                        text=text,
                    )
        case _:
            raise SyntaxError("not arithmetic")
    return form
