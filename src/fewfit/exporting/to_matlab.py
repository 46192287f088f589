"""Print a program as one function file for MATLAB (R2016b or newer, no toolbox) and Octave.

It works a row at a time. Vectors are rows, and the constants are the fields of `k`.
"""

import re
from typing import Any, ClassVar

from numpy.typing import NDArray

from fewfit.exporting.interface import Interface
from fewfit.exporting.program import Function, Program, Value
from fewfit.exporting.source import OPERATORS, Printer, wrap
from fewfit.messages import InputError

_NUMBERS_AT_ONCE = 1000  # MATLAB's parser refuses very long statements
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,62}")
_RESERVED = re.compile(
    # The keywords of MATLAB and Octave, and names that the file relies on.
    "break|case|catch|classdef|continue|do|else|elseif|for|function|global|if|otherwise|parfor|persistent|"
    "return|spmd|switch|try|until|unwind_protect|while|end(if|for|while|function|switch)?|"
    "abs|all|atan|cos|sin|erf|double|error|exp|expm1|false|floor|Inf|isempty|ismatrix|isnan|isnumeric|isreal|log|"
    "log1p|max|min|NaN|prod|reshape|size|sqrt|sum|tanh|zeros|choose|fitted_numbers|k|X"
)

_PREPARE = """
persistent k
if isempty(k)
    k = fitted_numbers();
end
if ~isnumeric(X) || ~isreal(X) || ~ismatrix(X) || size(X, 2) ~= {columns}
    error('fewfit:inputs', 'X must be a real matrix with {columns} columns.');
end
X = double(X);
"""

_PREDICT_ROWS = """
prediction = zeros(size(X, 1), {responses});
lower = prediction;
upper = prediction;
in_range = false(size(X, 1), 1);
for i = 1:size(X, 1)
    [prediction(i, :), lower(i, :), upper(i, :), in_range(i)] = {entry}(k, X(i, :));
end
"""

_PREDICT_WINDOW = """
if size(X, 1) < {least}
    error('fewfit:history', 'X must have at least {least} rows.');
end
X = [NaN({window}, {columns}); X];
window = X(end - {window} + 1:end, :);
[prediction, lower, upper, in_range] = {entry}(k, reshape(window.', 1, []));
prediction = prediction(:);
lower = lower(:);
upper = upper(:);
in_range = in_range(:);
"""

_CHOOSE = """function chosen = choose(condition, yes, no)
% Element by element: yes where the condition holds, and no elsewhere.
chosen = no + zeros(size(condition));
yes = yes + zeros(size(condition));
chosen(condition) = yes(condition);
end"""


class _Matlab(Printer):
    operators: ClassVar = OPERATORS | {"multiply": ".*", "divide": "./", "power": ".^", "square": "{} .^ 2"}
    functions: ClassVar = {
        "column": "{}(:)",
        "take": "{}({})",
        "dot": "({} * {})",
        "clip": "min(max({}, {}), {})",
        "minimum": "min({}, {})",
        "where": "choose({}, {}, {})",
    }
    infinity, nan = "Inf", "NaN"

    def special(self, value: Value) -> str | None:
        match value.op:
            case "variable":
                return value.name
            case "constant":
                return f"k.{value.name}"
            case "item":
                return f"{value.operands[0].name}({value.number + 1})"
            case "call":
                return f"{value.name}(k, {self.listed(value.operands)})"
            case "join":  # bracketed, since a space inside [ ] can split an element
                return "[" + ", ".join(f"({self.expression(item)})" for item in value.operands) + "]"
            case "sum" | "prod" if value.shape:
                return f"{value.op}({self.listed(value.operands)}, 1)"
        return None

    def function(self, function: Function) -> str:
        results = self.listed(function.results)
        results = f"[{results}]" if len(function.results) > 1 else results
        lines = [f"function {results} = {function.name}(k, {self.listed(function.parameters)})"]
        lines.append(f"% {function.about}")
        for variable, value, _ in function.steps:
            lines += _statement(f"{variable.name} = {self.expression(value)};")
        return "\n".join([*lines, "end"])

    def constant(self, name: str, array: NDArray[Any]) -> list[str]:
        numbers = (array + 1 if array.dtype.kind == "i" else array).ravel(order="F").tolist()
        if array.ndim == 1 and len(numbers) <= _NUMBERS_AT_ONCE:
            return _statement(f"k.{name} = [{self.numbers(numbers)}];")
        rows, columns = (1, *array.shape)[-2:]
        lines = [f"k.{name} = zeros({rows}, {columns});"]
        for start in range(0, len(numbers), _NUMBERS_AT_ONCE):
            piece = numbers[start : start + _NUMBERS_AT_ONCE]
            lines += _statement(f"k.{name}({start + 1}:{start + len(piece)}) = [{self.numbers(piece)}];")
        return lines


def _statement(text: str) -> list[str]:
    return wrap(text, continuation=" ...")


def render(program: Program, interface: Interface, name: str) -> bytes:
    if not _IDENTIFIER.fullmatch(name):
        raise InputError(
            "MATLAB names a function after its file, and “{name}” is not a valid name. Use up to 63 English "
            "letters, digits and underscores, starting with a letter, as in my_model.m.",
            name=name,
        )
    if _RESERVED.fullmatch(name) or name in {function.name for function in program.functions}:
        raise InputError(
            "MATLAB or the exported code already uses the name “{name}”. Choose another, such as my_model.m.",
            name=name,
        )
    printer, call = _Matlab(), f"[prediction, lower, upper, in_range] = {name}(X)"
    example = _statement(f"X = [{printer.numbers(interface.example)}];") if interface.example else []
    body = _PREPARE.strip() + (_PREDICT_WINDOW if interface.window else _PREDICT_ROWS)
    main = [
        f"function {call}",
        *(f"% {line}".rstrip() for line in interface.header([*example, f"{call};"])),
        "",
        body.format(
            columns=len(interface.columns),
            entry=program.entry.name,
            window=interface.window,
            least=interface.least_rows,
            responses=len(interface.responses),
        )
        + "end",
    ]
    numbers = [line for constant in program.constants.items() for line in printer.constant(*constant)]
    blocks = [
        "\n".join(main),
        *map(printer.function, [program.entry, *program.functions[:-1]]),
        _CHOOSE,
        "\n".join(["function k = fitted_numbers()", *numbers, "end"]),
    ]
    return ("\n\n".join(blocks) + "\n").encode()
