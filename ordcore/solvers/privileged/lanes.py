"""Eight numbers that a kernel can hold in vector registers and work on at once.

Numba vectorises long loops, but cannot keep a small block of a matrix in registers. LLVM turns
these operations into the vector instructions of whichever processor it compiles for.

An index is an integer or a tuple of them. It is not checked, and must not be negative.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

WIDTH = 8
# Whether one register holds all the lanes. It changes only the speed.
IS_ONE_REGISTER = "+avx512f" in get_host_cpu_features()
_VECTOR, _LANE = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(32)


class _Lanes(types.Type):
    """Numba's name for the vector."""


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
# A definition's first argument is Numba's typing context, which callers do not pass.
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _index_type(array: Any) -> Any:
    if array.layout != "C" or array.dtype != types.float64:
        raise TypeError(f"Lanes need a C-ordered array of float64, not {array}.")
    return types.intp if array.ndim == 1 else types.UniTuple(types.intp, array.ndim)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index = signature.args[0], arguments[1]
    array = context.make_array(kind)(context, builder, arguments[0])
    indices = [index] if kind.ndim == 1 else cgutils.unpack_tuple(builder, index)
    return cgutils.get_item_pointer(context, builder, kind, array, indices)


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, _LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_LANE, WIDTH)(None))


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    """The WIDTH entries that start at array[index]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _lanes(array, _index_type(array)), generate


@_operation
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Overwrite the WIDTH entries that start at array[index]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.void(array, _index_type(array), _lanes), generate


@_operation
def entry(_: Any, array: Any, index: Any) -> Any:
    """array[index], without the test for a negative index, which would slow an inner loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments))

    return types.float64(array, _index_type(array)), generate


@_operation
def zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@_operation
def times(_: Any, values: Any, by: Any) -> Any:
    """values * by, where `by` is lanes or one number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = arguments[1] if by == _lanes else _repeated(builder, arguments[1])
        return builder.fmul(arguments[0], other, flags=["contract"])

    return _lanes(_lanes, _lanes if by == _lanes else types.float64), generate


@_operation
def add_times(_: Any, total: Any, values: Any, by: Any) -> Any:
    """total + values * by, where `by` is lanes or one number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = arguments[2] if by == _lanes else _repeated(builder, arguments[2])
        product = builder.fmul(arguments[1], other, flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes if by == _lanes else types.float64), generate


@_operation
def add_up(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f64"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.DoubleType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float64(_lanes), generate
