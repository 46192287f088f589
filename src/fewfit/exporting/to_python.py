"""Print a program as one Python file that needs only NumPy.

Every variable has a leading axis of rows, and a number is a column of them.
"""

import inspect
from operator import attrgetter
from typing import Any, ClassVar

from numpy.typing import NDArray

from fewfit.exporting.interface import Interface
from fewfit.exporting.program import REDUCTIONS, Function, Program, Value
from fewfit.exporting.source import OPERATORS, WIDTH, Printer, wrap
from fewfit.reading import cells

_FORMAT = attrgetter("unit", "decimal", "thousands")

_PREDICT_ROWS = '''
def predict(X):
    """Return prediction, lower, upper and in_range, each with a row for each row of X."""
    X = _matrix(X)
    starts = range(0, max(len(X), 1), {rows})  # in batches, to keep memory small
    with np.errstate(all="ignore"):  # np.where also computes the side that it discards
        batches = [{entry}(X[start : start + {rows}]) for start in starts]
    outputs = map(np.concatenate, zip(*batches))
    return tuple(output.ravel() if output.shape[1] == 1 else output for output in outputs)
'''

_PREDICT_WINDOW = '''
def predict(X):
    """Return prediction, lower, upper and in_range for each step ahead, from the last {window} rows of X."""
    X = _matrix(X)
    if len(X) < {least}:
        raise ValueError("X must have at least {least} rows, not %d" % len(X))
    X = np.vstack([np.full(({window}, X.shape[1]), np.nan), X[-{window}:]])
    with np.errstate(all="ignore"):  # np.where also computes the side that it discards
        return tuple(output.ravel() for output in {entry}(X[-{window}:].reshape(1, -1)))
'''

_HELPERS = '''
def _matrix(X):
    """X as numbers. Text is read as fewfit reads it. A DataFrame's columns are found by name."""
    headings = _headings(list(getattr(X, "columns", ())))
    X = np.array(X[headings] if headings else X, dtype=object if headings else getattr(X, "dtype", object))
    if X.ndim == 1:
        X = X[:, None] if len(INPUTS) == 1 else X[None, :]
    if X.ndim != 2 or X.shape[1] != len(INPUTS):
        raise ValueError("X must have %d columns, but its shape is %s" % (len(INPUTS), X.shape))
    if X.dtype.kind in "fiub":
        return np.ascontiguousarray(X, dtype=float)
    values = np.empty(X.shape)
    marks = {shown_mark(cells) for cells in X.T} - {None}
    for column, cells in enumerate(X.T.tolist()):
        if column in CATEGORIES:
            codes = category_codes(cells, CATEGORIES[column])
            are_labels = [headings or isinstance(cell, str) or is_missing(cell) for cell in cells]
            values[:, column] = [a if chosen else b for chosen, a, b in zip(are_labels, codes, cells)]
        else:
            values[:, column] = list(_read_numbers(column, cells, marks))
    return values


def _headings(present):
    """What a DataFrame calls each input, or None if it lacks one. An exact match wins."""
    spare = {name_key(name): name for name in present if name not in INPUTS + RESPONSES}
    found = [name if name in present else spare.get(name_key(name)) for name in INPUTS]
    return None if None in found else found


def _read_numbers(column, cells, marks):
    unit, decimal, thousands = FORMATS.get(column, ("", "", ""))
    split = [split_unit(cell, unit) for cell in cells]
    units = {found for _, found in split} - {""}
    if len(units | {unit} - {""}) > 1:
        raise ValueError("%r must be in one unit, not in %s" % (INPUTS[column], sorted(units | {unit})))
    cells = [digits for digits, _ in split]
    mark = shown_mark(cells) or (min(marks) if len(marks) == 1 else familiar_mark(cells, decimal, thousands))
    for cell in cells:
        number = np.nan if is_missing(cell) else to_number(cell, mark or ".")
        if number is None or (not mark and is_doubtful(cell) and "," in cell):
            raise ValueError("%r cannot be read as a number of %r" % (cell, INPUTS[column]))
        yield number


def _numbers(kind, shape, text):
    """A large array loads much faster from text than from a list."""
    return np.array(text.split(), dtype=kind).reshape(shape)
'''


class _Python(Printer):
    operators: ClassVar = OPERATORS | {"power": "**", "square": "{} ** 2"}
    functions: ClassVar = {
        "column": "{}[..., None]",
        "take": "{}[:, {}]",
        "dot": "({} @ {})",
        "atan": "np.arctan({})",
        "erf": "np.vectorize(erf, [float])({})",
    }
    infinity, nan, library = "np.inf", "np.nan", "np."

    def special(self, value: Value) -> str | None:
        match value.op:
            case "variable":
                return value.name
            case "constant":
                return value.name.upper()
            case "item":
                return f"{value.operands[0].name}[:, [{value.number}]]"
            case "call":
                return f"_{value.name}({self.listed(value.operands)})"
            case "join":
                return f"np.hstack([{self.listed(value.operands)}])"
            case op if op in REDUCTIONS:
                axis = "axis=1" if value.shape else "axis=1, keepdims=True"
                return f"np.{op}({self.listed(value.operands)}, {axis})"
        return None

    def function(self, function: Function) -> str:
        lines = [f"def _{function.name}({self.listed(function.parameters)}):", f'    """{function.about}"""']
        for variable, value, _ in function.steps:
            text = self.expression(value)
            line = f"    {variable.name} = {text}"
            broken = [f"    {variable.name} = (", *wrap(text, " " * 8, ""), "    )"]
            lines += [line] if len(line) <= WIDTH else broken
        return "\n".join([*lines, f"    return {self.listed(function.results)}"])


def _constant(name: str, array: NDArray[Any]) -> str:
    start = f'{name.upper()} = _numbers({"int" if array.dtype.kind == "i" else "float"}, {array.shape}, """'
    return "\n".join([start, *wrap(" ".join(map(repr, array.ravel().tolist())), "    ", ""), '""")'])


def _names(interface: Interface) -> str:
    def table(name: str, entries: dict[int, Any]) -> str:
        lines = "".join(f"\n    {index}: {entry!a}," for index, entry in entries.items() if any(entry))
        return f"{name} = {{{lines}\n}}" if lines else f"{name} = {{}}"

    columns = dict(enumerate(interface.columns))
    return "\n".join(
        [
            "INPUTS = [",
            *(f"    {column.name!a}," for column in interface.columns),
            "]",
            f"RESPONSES = {[column.name for column in interface.responses]!a}",
            table("CATEGORIES", {index: list(column.categories) for index, column in columns.items()}),
            "# The unit, decimal mark and thousands separator in training.",
            table("FORMATS", {index: _FORMAT(column.format) for index, column in columns.items()}),
        ]
    )


def render(program: Program, interface: Interface, name: str) -> bytes:
    printer = _Python()
    usage = [
        f"from {name if name.isidentifier() else 'this_file'} import predict",
        *(wrap(f"X = [[{printer.numbers(interface.example)}]]") if interface.example else []),
        "prediction, lower, upper, in_range = predict(X)",
    ]
    # Python obeys "coding: …" in the first two lines, so those hold none of the user's text.
    header = ["-*- coding: utf-8 -*-", "", *interface.header(usage)]
    imports, reader = inspect.getsource(cells).split('"""\n', 1)[1].strip().split("\n\n", 1)
    functions = list(map(printer.function, [program.entry, *program.functions[:-1]]))
    if any("(erf," in each for each in functions):  # NumPy has none
        imports = imports.replace("from math import ", "from math import erf, ")
    entry = _PREDICT_WINDOW if interface.window else _PREDICT_ROWS
    blocks = [
        "\n".join(f"# {line}".rstrip() for line in header),
        f"from __future__ import annotations\n\n{imports}\n\nimport numpy as np\n\n{_names(interface)}",
        entry.format(
            entry=f"_{program.entry.name}",
            rows=program.rows_at_once,
            window=interface.window,
            least=interface.least_rows,
        ).strip(),
        *functions,
        _HELPERS.strip(),
        reader,
        "\n".join(_constant(*constant) for constant in program.constants.items()),
    ]
    return ("\n\n\n".join(blocks) + "\n").encode()
