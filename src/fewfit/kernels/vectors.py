"""Short vectors for kernels, with ordinary arithmetic: 8 singles or 4 doubles, or twice that under AVX-512.

numba vectorises a plain loop well, but cannot hold a tile of sums in registers, and that is where a matrix
product gets its speed. These are LLVM's generic vectors, which it lowers for whatever CPU it runs on.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

Matrix = NDArray[Any]
intrinsic: Any = _intrinsic  # its own type hint counts the typing context among the caller's arguments

_BYTES = 64 if binding.get_host_cpu_features().get("avx512f") else 32
_CACHE_LINE = 64


def padded(*shape: int, dtype: DTypeLike) -> Matrix:
    """Zeros with room for whole tiles past the last row and column, so that kernels need no edge cases."""
    *stacks, rows, columns = shape
    size = np.dtype(dtype).itemsize
    # An odd number of cache lines in a row keeps one column from crowding into a few cache sets.
    lines = (-(-columns * size // _CACHE_LINE) + 2) | 1
    full = (*stacks, rows + 4, lines * _CACHE_LINE // size)
    memory = np.zeros(int(np.prod(full)) * size + _CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start - _CACHE_LINE].view(dtype).reshape(full)


class Vector(types.Type):
    def __init__(self, dtype: Any, registers: int = 1) -> None:
        self.dtype = dtype
        self.count = registers * 8 * _BYTES // dtype.bitwidth
        super().__init__(name=f"Vector({dtype}, {self.count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _address(context: Any, builder: Any, kinds: Any, values: Any, vector: Vector) -> Any:
    matrix = context.make_array(kinds[0])(context, builder, values[0])
    index = [context.cast(builder, values[axis], kinds[axis], types.intp) for axis in (1, 2)]
    element = cgutils.get_item_pointer(context, builder, kinds[0], matrix, index)
    return builder.bitcast(element, context.get_value_type(vector).as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(blank, context.cast(builder, value, kind, vector.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(
        first, blank, ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)
    )


def _call(builder: Any, name: str, result: Any, vector: Vector, *values: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    full_name = f"llvm.{name}.v{vector.count}f{vector.dtype.bitwidth}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), values, **options
    )


@intrinsic
def lanes(_typing: Any, matrix: Any) -> Any:
    """Count the numbers of this matrix that a vector holds."""
    return types.intp(matrix), lambda context, *_: context.get_constant(
        types.intp, Vector(matrix.dtype).count
    )


def _splatting(registers: int) -> Any:
    @intrinsic
    def splat(_typing: Any, matrix: Any, number: Any) -> Any:
        """A number in every lane, at this matrix's precision."""

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _as_vector(context, builder, values[1], number, signature.return_type)

        return Vector(matrix.dtype, registers)(matrix, number), build

    return splat


def _loading(registers: int) -> Any:
    @intrinsic
    def load(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
        """matrix[row, column : column + registers·lanes]"""

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(
                _address(context, builder, signature.args, values, signature.return_type), align=4
            )

        return Vector(matrix.dtype, registers)(matrix, row, column), build

    return load


splat, load = _splatting(1), _loading(1)
# Two vectors as one. In a long chain of steps, the CPU works on one half while it waits for the other.
splat_two, load_two = _splatting(2), _loading(2)


@intrinsic
def store(_typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """matrix[row, column : column + lanes] = vector"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature.args, values, vector), align=4)

    return types.void(matrix, row, column, vector), build


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        zero = context.get_constant(vector.dtype, -0.0)
        return _call(builder, "vector.reduce.fadd", zero.type, vector, zero, values[0], fastmath=["reassoc"])

    return vector.dtype(vector), build


@intrinsic
def add_totals(_typing: Any, matrix: Any, row: Any, column: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """matrix[row, column : column + 4] += the totals of four vectors, in fewer steps than four sums."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def fold(left: Any, right: Any, lanes: list[int], step: int) -> Any:
            masks = ([lane + shift for lane in lanes] for shift in (0, step))
            kind = ir.VectorType(ir.IntType(32), len(lanes))
            return builder.fadd(*(builder.shuffle_vector(left, right, kind(mask)) for mask in masks))

        # Lanes cross between the 16-byte parts of a register only in the last folds, since that is slow.
        count, part = a.count, 128 // a.dtype.bitwidth
        starts = [start + side for start in range(0, count, part) for side in (0, count)]
        pairs = [start + lane for start in starts for lane in range(0, part, 2)]
        first, second = (fold(values[at], values[at + 1], pairs, 1) for at in (3, 5))
        if part == 4:
            sums = fold(first, second, pairs, 1)
        else:
            sums = fold(
                first, second, [start + lane for start in starts[: count // 2] for lane in (0, 1)], count // 2
            )
        while (half := sums.type.count // 2) >= 4:
            sums = fold(sums, sums, list(range(half)), half)
        place = builder.bitcast(_address(context, builder, signature.args, values, a), sums.type.as_pointer())
        builder.store(builder.fadd(builder.load(place, align=4), sums), place, align=4)

    return types.void(matrix, row, column, a, b, c, d), build


@intrinsic
def sqrt(_typing: Any, vector: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _call(builder, "sqrt", values[0].type, vector, values[0])

    return vector(vector), build


def _lane_by_lane(emit: Callable[[Any, Any, Any], Any], *functions: Any) -> None:
    """Teach a two-argument function to take vectors. A plain number stands for itself in every lane."""

    def result(left: Any, right: Any) -> Vector | None:
        return next((kind for kind in (left, right) if isinstance(kind, Vector)), None)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, vector = zip(values, signature.args, strict=True), signature.return_type
        return emit(builder, *(_as_vector(context, builder, value, kind, vector) for value, kind in pairs))

    # With `overload`, numba would compile a function for each operator and each pair of types.
    for function in functions:
        type_callable(function)(lambda _typing: result)
        for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(function, *kinds)(build)


_FUSE = ["contract"]
_lane_by_lane(lambda code, a, b: code.fadd(a, b, flags=_FUSE), operator.add, operator.iadd)
_lane_by_lane(lambda code, a, b: code.fsub(a, b, flags=_FUSE), operator.sub, operator.isub)
_lane_by_lane(lambda code, a, b: code.fmul(a, b, flags=_FUSE), operator.mul, operator.imul)
_lane_by_lane(lambda code, a, b: code.fdiv(a, b), operator.truediv)
_lane_by_lane(lambda code, a, b: code.select(code.fcmp_ordered("<", b, a), b, a), min)
_lane_by_lane(lambda code, a, b: code.select(code.fcmp_ordered(">", b, a), b, a), max)


@intrinsic
def fetch_and_increment(_typing: Any, counter: Any) -> Any:
    """Return counter[0] and add one to it, in a single step that no other thread can split."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", first, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), build
