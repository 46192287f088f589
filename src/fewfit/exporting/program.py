"""A small array language with no loops or branches. Every export is printed from a program in it.

A program describes one row. Its values are numbers, vectors, and tables of inputs × units. Operations work
element by element and broadcast as NumPy's do, except for these:

    take     the vector's elements at constant indices
    item     one element of a vector
    dot      vector · constant table
    column   a vector as a column, which broadcasts over the units of a table
    join     numbers gathered into a vector
    call     another function of the program
    sum, prod, min, all   reduce a table to one value for each unit, or a vector to a number
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]

REDUCTIONS = ("sum", "prod", "min", "all")
_LOGICAL = ("equal", "at_most", "and", "or", "not", "isnan", "all")
_CELLS_AT_ONCE = 250_000  # bounds the memory of a batch


def _operator(op: str, reflected: bool = False) -> Callable[["Value", "Value | float"], "Value"]:
    return lambda self, other: apply(op, other, self) if reflected else apply(op, self, other)


@dataclass(frozen=True, eq=False)
class Value:
    """An operation on other values, or a leaf: a "number", "constant" or "variable"."""

    op: str
    operands: tuple["Value", ...] = ()
    shape: Shape = ()
    flag: bool = False  # true or false, not a number
    name: str = ""  # of a constant, a variable or the function called
    number: float = 0.0  # of a number, or an item's index

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__ = _operator("divide")
    __pow__ = _operator("power")
    __le__, __ge__ = _operator("at_most"), _operator("at_most", reflected=True)
    __and__, __or__ = _operator("and"), _operator("or")
    equals = _operator("equal")

    def __neg__(self) -> "Value":
        return apply("negate", self)

    def __invert__(self) -> "Value":
        return apply("not", self)

    def __getitem__(self, indices: "Value") -> "Value":
        return Value("take", (self, indices), indices.shape, self.flag)

    def item(self, index: int) -> "Value":
        return Value("item", (self,), number=int(index))

    def __matmul__(self, table: "Value") -> "Value":
        return Value("dot", (self, table), table.shape[1:])

    def column(self) -> "Value":
        return Value("column", (self,), (*self.shape, 1))

    def reduce(self, op: str) -> "Value":
        return Value(op, (self,), self.shape[1:], op in _LOGICAL)


def apply(op: str, *arguments: Value | float) -> Value:
    """An operation on each element."""
    operands = tuple(a if isinstance(a, Value) else Value("number", number=float(a)) for a in arguments)
    if op in ("add", "and") and operands[0].op == op:  # kept flat, as an ensemble may have hundreds of terms
        operands = (*operands[0].operands, *operands[1:])
    return Value(op, operands, np.broadcast_shapes(*{operand.shape for operand in operands}), op in _LOGICAL)


clip, where, square = (partial(apply, op) for op in ("clip", "where", "square"))
exp, sqrt, isnan = (partial(apply, op) for op in ("exp", "sqrt", "isnan"))


def join(numbers: list[Value]) -> Value:
    return Value("join", tuple(numbers), (len(numbers),), numbers[0].flag)


class Assignment(NamedTuple):
    variable: Value
    value: Value
    streamed: bool


@dataclass
class Function:
    program: "Program"
    name: str
    about: str
    parameters: list[Value] = field(default_factory=list)
    steps: list[Assignment] = field(default_factory=list)
    results: tuple[Value, ...] = ()

    def parameter(self, name: str, *shape: int) -> Value:
        self.parameters.append(Value("variable", shape=shape, name=name))
        return self.parameters[-1]

    def constant(self, role: str, array: NDArray[Any]) -> Value:
        return self.program.constant(self.name, role, np.asarray(array, np.float64))

    def take(self, vector: Value, role: str, indices: NDArray[Any]) -> Value:
        # C checks no index, so NumPy does it here.
        return vector[self.program.constant(self.name, role, np.arange(vector.shape[0])[indices])]

    def let(self, name: str, value: Value, streamed: bool = False) -> Value:
        """Name a value. `dot`, `take`, `column` and calls need their vectors named."""
        variable = Value("variable", (), value.shape, value.flag, name)
        self.steps.append(Assignment(variable, value, streamed))
        return variable

    def each(self, name: str, value: Value) -> Value:
        """Name a vector with an element for each unit, or its reduction.

        A run of these steps can be taken one unit at a time, storing no vector. Only the reductions are kept.
        """
        return self.let(name, value, streamed=True)

    def returns(self, *variables: Value) -> "Function":
        self.results = variables
        self.program.functions.append(self)
        return self

    def __call__(self, *arguments: Value) -> Value:
        (result,) = self.results
        return replace(result, op="call", operands=arguments, name=self.name)


class Program:
    """Functions, each after those that it calls. The last is the entry, from one vector to the outputs."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.constants: dict[str, NDArray[Any]] = {}
        self._known: dict[tuple[str, Shape, bytes], str] = {}
        self._stems: Counter[str] = Counter()

    @property
    def entry(self) -> Function:
        return self.functions[-1]

    def function(self, stem: str, about: str) -> Function:
        self._stems[stem] += 1
        return Function(self, stem if self._stems[stem] == 1 else f"{stem}_{self._stems[stem]}", about)

    def constant(self, owner: str, role: str, array: NDArray[Any]) -> Value:
        """Equal arrays in the same role, such as the centres of a blend's parts, are kept once."""
        name = self._known.setdefault((role, array.shape, array.tobytes()), f"{owner}_{role}")
        self.constants.setdefault(name, array)
        return Value("constant", shape=array.shape, name=name)

    @property
    def rows_at_once(self) -> int:
        """A batch whose largest intermediate array takes about 2 MB."""
        return max(1, _CELLS_AT_ONCE // max(prod(array.shape) for array in self.constants.values()))
