"""Print a program as C99 that allocates nothing, keeps no state and needs only libm.

A vector is computed in a loop over `i`, and a reduction inside that loop runs over `j`. Only named vectors
are stored, so the stack grows with the inputs and the layers, never with the units or the training rows.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, ClassVar

from numpy.typing import NDArray

from fewfit.exporting.interface import Interface
from fewfit.exporting.program import REDUCTIONS, Assignment, Function, Program, Value
from fewfit.exporting.source import OPERATORS, WIDTH, Printer, wrap

# Between characters that would close or open a comment, or start a trigraph.
_HAZARDS = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)")

# Each reduction's starting value and its update.
_FOLDS = {
    "sum": ("0.0", "{0} += {1};"),
    "prod": ("1.0", "{0} *= {1};"),
    "min": ("INFINITY", "{0} = fmin({0}, {1});"),
    "all": ("1", "{0} = {0} && ({1});"),
}

_EXACT_MATHS = """#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) \\
    || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Compile without -ffast-math, /fp:fast and their parts, which hide missing values and reorder sums."
#endif"""

_OUTPUTS = ["double *prediction", "double *lower", "double *upper", "int *in_range"]

_PREDICT_ROWS = """{{
    for (size_t i = 0; i < rows; i++) {{
        const size_t at = i * {responses};
        {entry}(X + i * {columns}, prediction + at, lower + at, upper + at, in_range + i);
    }}
}}"""

_PREDICT_WINDOW = """{{
    {entry}(X, prediction, lower, upper, in_range);
}}"""

_HELPERS = """static inline double square(double x)
{
    return x * x;
}

static double clip(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}"""


def _kind(value: Value) -> str:
    return "int" if value.flag else "double"


def _signature(start: str, parameters: list[str], end: str = "") -> list[str]:
    line = f"{start}({', '.join(parameters)}){end}"
    return [line] if len(line) <= WIDTH - 8 else [f"{start}(", f"    {', '.join(parameters)}){end}"]


class _C(Printer):
    """Prints one function. Expressions are those of one element, at the indices of the open loops."""

    operators: ClassVar = OPERATORS | {"and": "&&", "or": "||", "not": "!{}"}
    functions: ClassVar = {
        "abs": "fabs({})",
        "minimum": "fmin({}, {})",
        "power": "pow({}, {})",
        "where": "({} ? {} : {})",
    }
    infinity, nan = "INFINITY", "NAN"

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.indices: list[str] = []  # of the open loops, innermost first, as are a table's axes
        self.outputs: set[str] = set()  # written through a pointer
        self.streamed: set[str] = set()  # vectors of which only the current element exists
        self.accumulators = 0

    def special(self, value: Value) -> str | None:
        match value.op, value.operands:
            case "variable" | "constant", _:
                return self._element(value)
            case "column", (vector,):
                return self._element(vector)
            case "item", (vector,):
                return f"{vector.name}[{value.number}]"
            case "take", (vector, indices):
                return f"{vector.name}[{self.expression(indices)}]"
            case "dot", (vector, table):
                return self.expression((vector.column() * table).reduce("sum"))
            case "call", _:
                return f"{value.name}({self._arguments(value)})"
            case op, _ if op in REDUCTIONS:
                self.accumulators += 1
                return self._reduce(f"{op}{self.accumulators}", value)
        return None

    def function(self, function: Function) -> str:
        first, *others = function.results
        returned = not others and not first.shape
        parameters = [
            f"const double {value.name}[{value.shape[0]}]" if value.shape else f"double {value.name}"
            for value in function.parameters
        ]
        if not returned:
            self.outputs = {value.name for value in function.results}
            parameters += [f"{_kind(value)} *{value.name}" for value in function.results]
        for streamed, steps in groupby(function.steps, lambda step: step.streamed):
            if streamed:
                self._stream(list(steps))
            else:
                for variable, value, _ in steps:
                    self._let(variable, value)
        if returned:
            self._emit(f"return {first.name};")
        signature = _signature(f"static {_kind(first) if returned else 'void'} {function.name}", parameters)
        return "\n".join([f"/* {function.about} */", *signature, "{", *self.lines, "}"])

    def _let(self, variable: Value, value: Value) -> None:
        name, declared = variable.name, variable.name in self.outputs
        if not variable.shape and not declared:
            self._number(name, value)
        elif not variable.shape:
            self._emit(f"{name}[0] = {self.expression(value)};")
        else:
            if not declared:
                self._emit(f"{_kind(variable)} {name}[{variable.shape[0]}];")
            self._fill(name, value)

    def _number(self, name: str, value: Value) -> None:
        if value.op in REDUCTIONS:
            self._reduce(name, value)
        else:
            self._emit(f"const {_kind(value)} {name} = {self.expression(value)};")

    def _fill(self, name: str, vector: Value) -> None:
        if vector.op == "call":
            self._emit(f"{vector.name}({self._arguments(vector)}, {name});")
        elif vector.op == "join":
            for index, item in enumerate(vector.operands):
                self._emit(f"{name}[{index}] = {self.expression(item)};")
        else:
            with self._loop(vector):
                self._emit(f"{name}[i] = {self.expression(vector)};")

    def _stream(self, steps: list[Assignment]) -> None:
        for variable, value, _ in steps:
            if not variable.shape:
                self._start(variable.name, value)
        with self._loop(steps[0].variable):
            for variable, value, _ in steps:
                if variable.shape:
                    self._number(variable.name, value)
                    self.streamed.add(variable.name)
                else:
                    self._update(variable.name, value)

    def _reduce(self, name: str, reduction: Value) -> str:
        self._start(name, reduction)
        with self._loop(reduction.operands[0]):
            self._update(name, reduction)
        return name

    def _start(self, name: str, reduction: Value) -> None:
        self._emit(f"{_kind(reduction)} {name} = {_FOLDS[reduction.op][0]};")

    def _update(self, name: str, reduction: Value) -> None:
        self._emit(_FOLDS[reduction.op][1].format(name, self.listed(reduction.operands)))

    def _element(self, value: Value) -> str:
        if value.name in self.streamed:
            return value.name
        if not value.shape:
            return f"{value.name}[0]" if value.name in self.outputs else value.name
        # An axis of one element is broadcast.
        indices = (self.indices[axis] if size > 1 else 0 for axis, size in enumerate(value.shape))
        return value.name + "".join(f"[{index}]" for index in indices)

    def _arguments(self, call: Value) -> str:
        return ", ".join(value.name if value.shape else self.expression(value) for value in call.operands)

    @contextmanager
    def _loop(self, over: Value) -> Iterator[None]:
        index = "ij"[len(self.indices)]
        self._emit(f"for (int {index} = 0; {index} < {over.shape[0]}; {index}++) {{")
        self.indices.insert(0, index)
        yield
        del self.indices[0]
        self._emit("}")

    def _emit(self, text: str) -> None:
        self.lines += wrap(text, "    " * (1 + len(self.indices)))

    def constant(self, name: str, array: NDArray[Any]) -> str:
        sizes = "".join(f"[{size}]" for size in array.shape)
        rows = [f"{{{self.numbers(row)}}}," for row in array.tolist()] if array.ndim == 2 else []
        lines = [line for row in rows or [self.numbers(array.tolist())] for line in wrap(row, "    ", "")]
        start = f"static const {'int' if array.dtype.kind == 'i' else 'double'} {name}{sizes} = {{"
        return "\n".join([start, *lines, "};"])


def render(program: Program, interface: Interface, name: str) -> bytes:
    columns = len(interface.columns)
    if interface.window:
        parameters = ["const double *X", *_OUTPUTS]
        given = f"[{interface.window} * {columns}] = {{ ... }};"
        count, body = interface.horizon, _PREDICT_WINDOW
    else:
        parameters = ["size_t rows", "const double *X", *_OUTPUTS]
        given, count, body = f"[1 * {columns}] = {{{_C().numbers(interface.example)}}};", 1, _PREDICT_ROWS
    size = count * len(interface.responses)
    prototype = _signature("void predict", parameters, ";")
    usage = [
        *prototype,
        "// X holds one row after another.",
        *wrap(f"double X{given}"),
        f"double prediction[{size}], lower[{size}], upper[{size}];",
        f"int in_range[{count}];",
        f"predict({'' if interface.window else '1, '}X, prediction, lower, upper, in_range);",
    ]
    comment = [_HAZARDS.sub(r"\\", f" * {line}".rstrip()) for line in interface.header(usage)]
    blocks = [
        "\n".join(["/*", *comment, " */"]),
        "#include <math.h>\n#include <stddef.h>",
        _EXACT_MATHS,
        "\n".join(prototype),
        "/* The fitted numbers. The code follows them. */",
        "\n".join(_C().constant(*constant) for constant in program.constants.items()),
        _HELPERS,
        *(_C().function(function) for function in program.functions),
        "\n".join(
            [
                *_signature("void predict", parameters),
                body.format(entry=program.entry.name, columns=columns, responses=size),
            ]
        ),
    ]
    return ("\n\n".join(blocks) + "\n").encode()
