"""Print a program as one Python file that needs only NumPy.

Every variable has a leading axis of rows, and a number is a column of them.
"""

from typing import Any, ClassVar

from numpy.typing import NDArray

from fewfit.exporting.interface import Interface
from fewfit.exporting.program import REDUCTIONS, Function, Program, Value
from fewfit.exporting.source import WIDTH, Printer, wrap

_PREDICT_ROWS = '''
def predict(X):
    """Return prediction, lower, upper and in_range, each with one value for each row of X."""
    X = _matrix(X)
    starts = range(0, max(len(X), 1), {rows})  # in batches, to keep memory small
    with np.errstate(all="ignore"):  # np.where also computes the side that it discards
        batches = [{entry}(X[start : start + {rows}]) for start in starts]
    return tuple(np.concatenate(output).ravel() for output in zip(*batches))
'''

_PREDICT_WINDOW = '''
def predict(X):
    """Return prediction, lower, upper and in_range for each step ahead, from the last {window} rows of X."""
    X = _matrix(X)
    if len(X) < {window}:
        raise ValueError("X must have at least {window} rows, not %d" % len(X))
    with np.errstate(all="ignore"):  # np.where also computes the side that it discards
        return tuple(output.ravel() for output in {entry}(X[-{window}:].reshape(1, -1)))
'''

_HELPERS = '''
def _matrix(X):
    """X as rows of numbers. Text is a category's label. A DataFrame is read by name, and holds labels."""
    named = set(INPUTS) <= set(getattr(X, "columns", ()))
    X = np.array(X[INPUTS] if named else X, dtype=object if CATEGORIES else float)
    if X.ndim == 1:
        X = X[:, None] if len(INPUTS) == 1 else X[None, :]
    if X.ndim != 2 or X.shape[1] != len(INPUTS):
        raise ValueError("X must have %d columns, but its shape is %s" % (len(INPUTS), X.shape))
    for column, labels in CATEGORIES.items():
        codes = dict.fromkeys(["", "none", "nan", "<na>"], np.nan)
        codes.update((_spelling(label), code) for code, label in enumerate(labels))
        cells = X[:, column]
        cells[:] = [codes.get(_spelling(x), -1) if named or isinstance(x, str) else x for x in cells]
    return np.ascontiguousarray(X, dtype=float)


def _spelling(label):
    """Equal for 304 and "304.0", or "Steel" and "steel". Cobalt, Co, is not carbon monoxide."""
    text = str(label).strip()
    try:
        return repr(float(text))
    except ValueError:
        return text if text in ("Co", "Cs", "Hf") else text.casefold()


def _numbers(kind, shape, text):
    """A large array loads much faster from text than from a list."""
    return np.array(text.split(), dtype=kind).reshape(shape)
'''


class _Python(Printer):
    operators: ClassVar = {
        "add": "+",
        "subtract": "-",
        "multiply": "*",
        "divide": "/",
        "power": "**",
        "equal": "==",
        "at_most": "<=",
        "and": "&",
        "or": "|",
        "negate": "-{}",
        "not": "~{}",
        "square": "{} ** 2",
    }
    functions: ClassVar = {"column": "{}[..., None]", "take": "{}[:, {}]", "dot": "({} @ {})"}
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
            lines += (
                [line]
                if len(line) <= WIDTH
                else [f"    {variable.name} = (", *wrap(text, " " * 8, ""), "    )"]
            )
        return "\n".join([*lines, f"    return {self.listed(function.results)}"])


def _constant(name: str, array: NDArray[Any]) -> str:
    start = f'{name.upper()} = _numbers({"int" if array.dtype.kind == "i" else "float"}, {array.shape}, """'
    return "\n".join([start, *wrap(" ".join(map(repr, array.ravel().tolist())), "    ", ""), '""")'])


def _names(interface: Interface) -> str:
    columns = interface.columns
    categories = "".join(f"    {i}: {list(c.categories)!a},\n" for i, c in enumerate(columns) if c.categories)
    return "\n".join(
        [
            "import numpy as np\n",
            "INPUTS = [",
            *(f"    {column.name!a}," for column in columns),
            "]",
            f"CATEGORIES = {{\n{categories}}}" if categories else "CATEGORIES = {}",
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
    entry = _PREDICT_WINDOW if interface.window else _PREDICT_ROWS
    blocks = [
        "\n".join(f"# {line}".rstrip() for line in header) + "\n\n" + _names(interface),
        entry.format(
            entry=f"_{program.entry.name}", rows=program.rows_at_once, window=interface.window
        ).strip(),
        *map(printer.function, [program.entry, *program.functions[:-1]]),
        _HELPERS.strip(),
        "\n".join(_constant(*constant) for constant in program.constants.items()),
    ]
    return ("\n\n\n".join(blocks) + "\n").encode()
