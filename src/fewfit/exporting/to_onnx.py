"""Build a program as an ONNX graph of standard operators in double precision.

Every variable has a leading axis of rows, and a number is a column of them.
"""

import json
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from fewfit.exporting.interface import Interface
from fewfit.exporting.program import Function, Program, Value
from fewfit.exporting.source import wrap
from fewfit.version import __version__

_OPSET, _IR_VERSION = 17, 8  # those of ONNX 1.12, so that older runtimes open the file

_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "negate": "Neg",
    "equal": "Equal",
    "at_most": "LessOrEqual",
    "and": "And",
    "or": "Or",
    "not": "Not",
    "isnan": "IsNaN",
    "abs": "Abs",
    "floor": "Floor",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "log": "Log",
    "tanh": "Tanh",
    "sin": "Sin",
    "minimum": "Min",
    "where": "Where",
    "dot": "Gemm",  # onnxruntime would fuse a MatMul with a factor beside it, in single precision
}


class _Graph:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions = {function.name: function for function in program.functions}
        self.nodes: list[NodeProto] = []
        self.tensors = [numpy_helper.from_array(array, name) for name, array in program.constants.items()]
        self._literals: dict[str, str] = {}
        self._serial = count(1)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator.lower()}{next(self._serial)}"
        # Named, since onnxruntime 1.19 gives two fused nodes the same name otherwise.
        self.nodes.append(helper.make_node(operator, inputs, [output], output, **attributes))
        return output

    def literal(self, numbers: ArrayLike) -> str:
        """Python's floats become doubles, and its integers int64."""
        if (key := repr(numbers)) not in self._literals:
            self._literals[key] = f"literal{len(self._literals)}"
            self.tensors.append(numpy_helper.from_array(np.array(numbers), self._literals[key]))
        return self._literals[key]

    def call(self, function: Function, arguments: list[str]) -> list[str]:
        scope = {value.name: argument for value, argument in zip(function.parameters, arguments, strict=True)}
        for variable, value, _ in function.steps:
            scope[variable.name] = self._evaluate(value, scope)
        return [scope[value.name] for value in function.results]

    def _evaluate(self, value: Value, scope: dict[str, str]) -> str:
        node, literal = self.node, self.literal
        operands = [self._evaluate(operand, scope) for operand in value.operands]
        match value.op, operands:
            case "number", _:
                return literal(value.number)
            case "constant", _:
                return value.name
            case "variable", _:
                return scope[value.name]
            case "call", _:
                return self.call(self.functions[value.name], operands)[0]
            case "take", _:
                return node("Gather", *operands, axis=1)
            case "item", [vector]:
                return node("Gather", vector, literal([value.number]), axis=1)
            case "column", [vector]:
                return node("Unsqueeze", vector, literal([-1]))
            case "join", _:
                return node("Concat", *operands, axis=1)
            case "sum", [terms]:
                return node("ReduceSum", terms, literal([1]), keepdims=int(not value.shape))
            case "prod", [table]:  # before 1.20, onnxruntime has no ReduceProd for doubles
                factors = (
                    node("Gather", table, literal(at), axis=1) for at in range(value.operands[0].shape[0])
                )
                return reduce(partial(node, "Mul"), factors)
            case "min", [terms]:
                return node("ReduceMin", terms, axes=[1], keepdims=int(not value.shape))
            case "all", [flags]:
                least = node("ReduceMin", node("Cast", flags, to=TensorProto.DOUBLE), axes=[1])
                return node("Cast", least, to=TensorProto.BOOL)
            case "add" | "and", _:
                return reduce(partial(node, _OPERATORS[value.op]), operands)
            case "square", [x]:
                return node("Mul", x, x)
            case "clip", [x, low, high]:
                return node("Min", node("Max", x, low), high)
            # onnxruntime has these three only in single precision.
            case "cos", [x]:
                return node("Sin", node("Add", x, literal(np.pi / 2)))
            case "atan", [x]:  # the tangent of what the rough angle lacks is tiny, and so is that angle
                rough = node(
                    "Cast", node("Atan", node("Cast", x, to=TensorProto.FLOAT)), to=TensorProto.DOUBLE
                )
                sine, cosine = node("Sin", rough), node("Sin", node("Add", rough, literal(np.pi / 2)))
                x = node("Min", node("Max", x, literal(-1e300)), literal(1e300))
                lack = node(
                    "Div",
                    node("Sub", node("Mul", x, cosine), sine),
                    node("Add", cosine, node("Mul", x, sine)),
                )
                return node("Add", rough, lack)
            case "erf", [x]:  # 2x/√π · exp(−x²) · Σ (2x²)ⁿ / (2n + 1)!!, which is 1 from x = 6 on
                x = node("Min", node("Max", x, literal(-6.0)), literal(6.0))
                squared, series = node("Mul", x, x), literal(1.0)
                for n in range(110, 0, -1):
                    ratio = node("Mul", squared, literal(2 / (2 * n + 1)))
                    series = node("Add", node("Mul", series, ratio), literal(1.0))
                scaled = node("Mul", x, literal(2 / np.pi**0.5))
                return node("Div", node("Mul", scaled, series), node("Exp", squared))
            case "expm1", [x]:  # tanh(x / 2)·(exp(x) + 1), which loses no digits near 0
                half = node("Tanh", node("Mul", x, literal(0.5)))
                return node("Mul", half, node("Add", node("Exp", x), literal(1.0)))
            case "log1p", [x]:  # the quotient undoes the rounding of 1 + x
                rounded = node("Add", x, literal(1.0))
                corrected = node(
                    "Mul", node("Log", rounded), node("Div", x, node("Sub", rounded, literal(1.0)))
                )
                return node("Where", node("Equal", rounded, literal(1.0)), x, corrected)
        return node(_OPERATORS[value.op], *operands)

    def over_window(self, rows: int, least: int, columns: int) -> list[str]:
        node, literal = self.node, self.literal
        padded = node(
            "Concat", node("Expand", literal(np.nan), literal([rows - least, columns])), "X", axis=0
        )
        window = node("Slice", padded, literal([-rows]), literal([np.iinfo(np.int64).max]), literal([0]))
        outputs = self.call(self.program.entry, [node("Reshape", window, literal([1, rows * columns]))])
        return [node("Reshape", output, literal([-1])) for output in outputs]

    def over_rows(self, columns: int) -> list[str]:
        """Scan equal batches, so that memory does not grow as rows × units. The last batch is padded."""
        node, literal, one = self.node, self.literal, self.literal([1])
        body = self._batch(columns)
        rows = node("Shape", "X", end=1)
        some = node("Max", rows, one)
        size = node("Min", some, literal([self.program.rows_at_once]))
        batches = node("Add", node("Div", node("Sub", some, one), size), one)
        padding = node("Concat", node("Sub", node("Mul", batches, size), rows), literal([columns]), axis=0)
        padded = node("Concat", "X", node("Expand", literal(0.0), padding), axis=0)
        stacked = node("Reshape", padded, node("Concat", batches, size, literal([columns]), axis=0))
        scanned = [f"batched_{value.name}" for value in self.program.entry.results]
        self.nodes.append(helper.make_node("Scan", [stacked], scanned, body=body, num_scan_inputs=1))
        shapes = (literal([-1, *value.shape]) for value in self.program.entry.results)
        return [
            node("Slice", node("Reshape", *each), literal([0]), rows)
            for each in zip(scanned, shapes, strict=True)
        ]

    def _batch(self, columns: int) -> GraphProto:
        entry = self.program.entry
        names = self.call(entry, ["batch"])
        outputs = [
            _tensor(name, ["size", *(value.shape or [1])], value.flag)
            for name, value in zip(names, entry.results, strict=True)
        ]
        nodes, self.nodes = self.nodes, []
        return helper.make_graph(nodes, entry.name, [_tensor("batch", ["size", columns])], outputs)


def _tensor(name: str, shape: list[str | int], flag: bool = False) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.BOOL if flag else TensorProto.DOUBLE, shape)


def render(program: Program, interface: Interface, name: str) -> bytes:
    graph, columns = _Graph(program), len(interface.columns)
    computed = (
        graph.over_window(interface.window, interface.least_rows, columns)
        if interface.window
        else graph.over_rows(columns)
    )
    outputs = []
    for source, value in zip(computed, program.entry.results, strict=True):
        graph.nodes.append(helper.make_node("Identity", [source], [value.name]))
        shape: list[str | int] = [interface.horizon] if interface.horizon else ["rows", *value.shape]
        outputs.append(_tensor(value.name, shape, value.flag))
    usage = [
        f"session = onnxruntime.InferenceSession({name + '.onnx'!r})",
        *(wrap(f"X = numpy.array([{interface.example}])") if interface.example else []),
        'prediction, lower, upper, in_range = session.run(None, {"X": X})',
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "predict", [_tensor("X", ["rows", columns])], outputs, graph.tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fewfit",
        producer_version=__version__,
        doc_string="\n".join(interface.header(usage)),
    )
    inputs = [{"name": column.name, "categories": column.categories} for column in interface.columns]
    helper.set_model_props(model, {"inputs": json.dumps(inputs)})
    return model.SerializeToString()
