"""Calls from a kernel to SciPy's BLAS and LAPACK.

They are bound by symbol: that compiles far faster than `np.linalg`, can be cached, and reports a
failed factorisation without an exception.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.binding import add_symbol
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

LOWER, PLAIN, RIGHT, TRANSPOSED, UPPER = map(ord, "LNRTU")


def _bind(library: str, name: str) -> Callable[..., int]:
    """The routine takes arrays and numbers. LAPACK's last argument, `info`, is its result."""
    symbol = f"ordcore_{name}"
    add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        addresses = [_address(context, builder, kind, value) for kind, value in given]
        info = cgutils.alloca_once_value(builder, cgutils.int32_t(0))
        if library == "lapack":
            addresses.append(info)
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in addresses])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), addresses)
        return builder.load(info)

    def routine(_: Any, *arguments: Any) -> Any:
        return types.int32(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(routine)


def _address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Fortran takes everything by address. On a little-endian machine, a letter is an integer."""
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer):
        value = context.cast(builder, value, kind, types.int32)
    return cgutils.alloca_once_value(builder, value)


dsymv, dsyrk, dtrsm = _bind("blas", "dsymv"), _bind("blas", "dsyrk"), _bind("blas", "dtrsm")
dpotrf, dpotri = _bind("lapack", "dpotrf"), _bind("lapack", "dpotri")
