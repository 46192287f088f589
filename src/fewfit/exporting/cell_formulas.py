"""A program as spreadsheet formulas, with the values that they give.

Each case has a column of one sheet, and each named value a block of its rows, filled by one array formula.
Constants lie on a second sheet, a table with a row for each unit. Flags are 1 and 0, and since a cell holds
no NaN or infinity, a huge number stands for both.
"""

import math
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import erf
from xlsxwriter.utility import xl_range_abs

from fewfit._utils.arrays import Array
from fewfit.exporting.program import REDUCTIONS, Function, Program, Value, apply
from fewfit.exporting.source import Printer
from fewfit.messages import InputError

MISSING = 1e300  # stands for NaN and infinity
MOST_CELLS = 1_000_000  # a stated limit, which bounds the time to recalculate
CASE = "@"  # in a formula, the letter of the case's column
WEIGHTS = "Weights"
_MOST_TERMS = 50  # in one formula, which Excel limits to 8,192 characters

_NUMPY: dict[str, Any] = {
    "negate": np.negative,
    "at_most": np.less_equal,
    "not": np.logical_not,
    "or": np.logical_or,
    "and": lambda *flags: reduce(np.logical_and, flags),
    "add": lambda *terms: reduce(np.add, terms),
    "erf": erf,
    "dot": np.matmul,
    "column": lambda vector: vector[..., None],
    "take": lambda vector, indices: vector[:, indices],
    "join": lambda *numbers: np.hstack(numbers),
}


class Block(NamedTuple):
    """Rows of the calculation. One formula for several rows is an array formula over them all."""

    label: str
    row: int  # the first, from 0
    formulas: list[str]
    values: Array  # cases × rows


class _Named(NamedTuple):
    text: str  # its cells or, for what is never stored, its formula
    values: Array
    row: int = -1


@dataclass
class Calculation:
    program: Program
    cases: int
    blocks: list[Block] = field(default_factory=list)
    constants: dict[str, tuple[int, Array]] = field(default_factory=dict)  # the first row, and rows × columns
    _rows: int = 1
    _weight_rows: int = 0
    _weights: int = 0

    def run(self, formulas: list[str], X: Array) -> list[list[tuple[str, Array]]]:
        """Take a formula for each input, and give each output's cells, with their values by case."""
        with np.errstate(all="ignore"):
            results = self.call(self.program.entry, [self.store("x", formulas, X)])
        return [
            [(f"{CASE}{each.row + at + 1}", values) for at, values in enumerate(each.values.T)]
            for each in results
        ]

    def call(self, function: Function, arguments: list[_Named]) -> list[_Named]:
        names = (value.name for value in function.parameters)
        scope = _Scope(self, function.name, dict(zip(names, arguments, strict=True)))
        for variable, value, streamed in function.steps:
            scope.name(variable.name, value, stored=not (streamed and value.shape))
        return [scope.named[value.name] for value in function.results]

    def store(self, label: str, formulas: list[str], values: Array) -> _Named:
        row, height = self._rows, values.shape[1]
        self._rows += height
        self._check_size()
        self.blocks.append(Block(label, row, formulas, values))
        return _Named(f"{CASE}{row + 1}" + (f":{CASE}{row + height}" if height > 1 else ""), values, row)

    def constant(self, name: str, array: np.ndarray) -> str:
        if name not in self.constants:
            self.constants[name] = self._weight_rows, np.atleast_2d(array).T.clip(-MISSING, MISSING)
            self._weight_rows += array.shape[-1]
            self._weights += array.size
            self._check_size()
        row, table = self.constants[name]
        return f"{WEIGHTS}!{xl_range_abs(row, 1, row + len(table) - 1, table.shape[1])}"

    def _check_size(self) -> None:
        if self._rows * self.cases + self._weights > MOST_CELLS:
            raise InputError(
                "This model needs more than {most:,} cells, which would be too slow in a spreadsheet. "
                "Export a smaller model of the same run, such as bp or ridge.",
                most=MOST_CELLS,
            )


class _Scope(Printer):
    """One call of one function."""

    operators: ClassVar = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "negate": "-{}"}
    # A sign binds more tightly than ^ in Excel, so powers are functions.
    functions: ClassVar = {
        "equal": "(1*({}={}))",
        "at_most": "(1*({}<={}))",
        "isnan": f"(1*({{}}={MISSING:G}))",
        "not": "(1-{})",
        "or": "SIGN({}+{})",
        "where": "IF({},{},{})",
        "minimum": "IF({0}<{1},{0},{1})",
        "square": "POWER({},2)",
        "power": "POWER({},{})",
        "floor": "INT({})",
        "log": "LN({})",
        "log1p": "LN(1+{})",
        "expm1": "(EXP({})-1)",
    } | {op: op.upper() + "({})" for op in ("abs", "sqrt", "exp", "tanh", "sin", "cos", "atan", "erf")}
    infinity = nan = f"{MISSING:G}"

    def __init__(self, calculation: Calculation, function: str, named: dict[str, _Named]) -> None:
        self.calculation, self.function, self.named = calculation, function, named
        self._serial = count(1)

    def name(self, name: str, value: Value, stored: bool = True) -> Value:
        if value.op == "call":
            (callee,) = (each for each in self.calculation.program.functions if each.name == value.name)
            arguments = [self.named[self._stored(operand).name] for operand in value.operands]
            (self.named[name],) = self.calculation.call(callee, arguments)
        else:
            value = self._simplified(value)
            formulas, values = self._formulas(value), self._evaluate(value)
            label = f"{self.function}: {name}"
            self.named[name] = (
                self.calculation.store(label, formulas, values)
                if stored
                else _Named(f"({formulas[0]})", values)
            )
        return Value("variable", shape=value.shape, name=name)

    def _stored(self, value: Value) -> Value:
        return value if value.op == "variable" else self.name(f"part{next(self._serial)}", value)

    def _simplified(self, value: Value) -> Value:
        """Put calls, and the pieces of a long sum, in cells of their own."""
        if value.op == "call":
            return self._stored(value)
        operands = tuple(map(self._simplified, value.operands))
        while value.op in ("add", "and") and len(operands) > _MOST_TERMS:
            operands = (self._stored(apply(value.op, *operands[:_MOST_TERMS])), *operands[_MOST_TERMS:])
        return replace(value, operands=operands)

    def _formulas(self, value: Value) -> list[str]:
        if value.op == "take":
            vector, indices = value.operands
            return [
                self.expression(vector.item(at)) for at in self.calculation.program.constants[indices.name]
            ]
        return list(map(self.expression, value.operands if value.op == "join" else [value]))

    def number(self, number: float) -> str:
        return super().number(number).upper().removesuffix(".0")

    def expression(self, value: Value) -> str:
        return super().expression(value).replace(" ", "")  # a space is an operator between ranges

    def special(self, value: Value) -> str | None:
        texts = list(map(self.expression, value.operands))
        match value.op, value.operands:
            case "variable", _:
                return self.named[value.name].text
            case "constant", _:
                return self.calculation.constant(value.name, self.calculation.program.constants[value.name])
            case "item", (vector,):
                return f"{CASE}{self.named[vector.name].row + int(value.number) + 1}"
            case "column", _:
                return f"TRANSPOSE({texts[0]})"
            case "dot", _:
                return f"MMULT({texts[1]},{texts[0]})"
            case "and", _:
                return f"({'*'.join(texts)})"
            case "clip", _:
                form = "IF({0}<{1},{1},IF({0}>{2},{2},{0}))" if value.shape else "MIN(MAX({},{}),{})"
                return form.format(*texts)
            case "sum" | "prod", (table,) if value.shape:
                ones = self.calculation.constant(f"ones{table.shape[0]}", np.ones(table.shape[0]))
                # A factor that has rounded to zero has no logarithm.
                form = "MMULT({},{})" if value.op == "sum" else "EXP(MMULT(LN({}+1E-300),{}))"
                return form.format(texts[0], ones)
        return {"sum": "SUM({})", "min": "MIN({})", "all": "MIN({})"}[value.op].format(*texts)

    def _evaluate(self, value: Value) -> Array:
        """Compute it with a leading axis of cases. A number is a column of them."""
        operands = list(map(self._evaluate, value.operands))
        match value.op:
            case "number":
                return np.array(value.number)
            case "variable":
                return self.named[value.name].values
            case "constant":
                return self.calculation.program.constants[value.name]
            case "item":
                return operands[0][:, [int(value.number)]]
            case op if op in REDUCTIONS:
                return getattr(np, op)(operands[0], axis=1, keepdims=not value.shape)
        return (_NUMPY.get(value.op) or getattr(np, value.op))(*operands)


def cell_value(value: float) -> float:
    return float(value) if math.isfinite(value) else MISSING
