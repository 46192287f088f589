"""An arithmetic expression as a tree, which can be computed on arrays and written as text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import erf

from fewfit._utils.arrays import Array

OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "^"}
_ONE_ARGUMENT = "exp log log10 sqrt abs sin cos tan asin acos atan sinh cosh tanh erf"
ARGUMENTS = dict.fromkeys(_ONE_ARGUMENT.split(), 1) | {"min": 2, "max": 2}  # of each function
_UNUSUAL: dict[str, Any] = {"negate": np.negative, "erf": erf, "min": np.minimum, "max": np.maximum}
UFUNCS = {op: getattr(np, op) for op in (*OPERATORS, *ARGUMENTS, "sign") if op not in _UNUSUAL} | _UNUSUAL
_RANKS = {"add": 1, "subtract": 1, "multiply": 2, "divide": 2, "negate": 2, "power": 3}


class Expression(NamedTuple):
    """An operation on others, or a leaf: a "number", an "input", a "parameter" or the "response"."""

    op: str
    operands: tuple["Expression", ...] = ()
    value: Any = None  # a number's, or the name or position of an input or a parameter

    def walk(self) -> Iterator["Expression"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def leaves(self, op: str) -> list[Any]:
        """List the values of one kind of leaf, from left to right and each once."""
        return list(dict.fromkeys(each.value for each in self.walk() if each.op == op))

    def replaced(self, op: str, by: Callable[[Any], "Expression"]) -> "Expression":
        """Replace each leaf of one kind by what a function makes of its value."""
        if self.op == op:
            return by(self.value)
        return self._replace(operands=tuple(each.replaced(op, by) for each in self.operands))


def leaf(op: str, value: Any = None) -> Expression:
    return Expression(op, (), value)


def constant(value: float) -> Expression:
    return leaf("number", float(value))


def node(op: str, *operands: Expression | float) -> Expression:
    return Expression(
        op, tuple(each if isinstance(each, Expression) else constant(each) for each in operands)
    )


RESPONSE = leaf("response")


class Tape:
    """Computes several expressions at once, and what they share only once."""

    def __init__(self, expressions: Sequence[Expression]) -> None:
        self.places: dict[Expression, int] = {}
        self._steps: list[tuple[str, Any, list[int]]] = []
        self._results = list(map(self._place, expressions))

    def _place(self, expression: Expression) -> int:
        if expression not in self.places:
            operands = list(map(self._place, expression.operands))
            self.places[expression] = len(self._steps)
            self._steps.append((expression.op, expression.value, operands))
        return self.places[expression]

    @np.errstate(all="ignore")
    def every_value(self, **leaves: Any) -> list[Any]:
        """Compute each part, in the order of `places`. A keyword gives one kind of leaf, by its value."""
        values: list[Any] = []
        for op, value, operands in self._steps:
            if operands:
                values.append(UFUNCS[op](*[values[at] for at in operands]))
            else:
                values.append(value if op == "number" else leaves[op] if value is None else leaves[op][value])
        return values

    def __call__(self, **leaves: Any) -> list[Any]:
        values = self.every_value(**leaves)
        return [values[at] for at in self._results]


def computed(expression: Expression, X: Array, **leaves: Any) -> Array:
    """Compute it for each row of X. Where it is undefined, it is NaN."""
    return Tape([expression])(input=X.T, **leaves)[0] + np.zeros(len(X))


def written(expression: Expression, names: Mapping[str, Any], digits: int = 15) -> str:
    """Write it as the parser reads it. `names` has, for each kind of leaf, the names by their values."""

    def text(each: Expression, least: float = 0) -> str:
        op, operands, value = each
        if op == "number":
            found, rank = "pi" if value == np.pi else f"{value:.{digits}g}", 2 if value < 0 else 4
        elif not operands:
            return str(names[op] if value is None else names[op][value] if op in names else value)
        elif op not in _RANKS:
            return f"{op}({', '.join(map(text, operands))})"
        elif op == "negate":
            inner, rank = text(operands[0], 2), 2
            found = inner[1:] if inner.startswith("-") else f"-{inner}"
        else:
            rank, sign = _RANKS[op], OPERATORS[op]
            left, right = text(operands[0], rank + (op == "power")), text(operands[1], rank + 1)
            if rank == 1 and right.startswith("-"):
                sign, right = "-" if sign == "+" else "+", right[1:]
            found = f"{left} {sign} {right}" if rank == 1 else left + sign + right
        return found if rank >= least else f"({found})"

    return text(expression)
